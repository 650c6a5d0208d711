"""No sentence may contradict its numbers."""

import html
import re

import pandas as pd
import pytest

from relief.content.columns import write
from relief.content.fairness import disparity_sentences
from relief.ingest.sources import sample
from relief.validation.challenges import read_challenges
from tests.support import EXPLAINED, RECEIVED, RELIEF, RESPONSE, TEXT, export, refresh, relief, set_rules

CHAPTERS = [
    "Model card",
    "Purpose and scope",
    "Conceptual soundness",
    "Data and assumptions",
    "Development evidence",
    "Outcomes analysis",
    "Benchmarking",
    "Limitations",
    "Ongoing monitoring plan",
    "Effective challenge",
    "Gates",
    "Validation conclusion",
    "Integration contract",
    "Lineage",
]


def report_text():
    page = re.sub(r"<(script|style)>.*?</\1>", "", relief("report"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def assert_sentences_match_their_numbers(text):
    claims = re.findall(r"scores (run high|run low): they average ([\d.]+)% against ([\d.]+)%", text)
    assert all((float(scores) > float(observed)) == (claim == "run high") for claim, scores, observed in claims)
    assert not re.search(r"\b(nan|None|inf)\b", text)
    for gate in export("gates").itertuples():
        assert gate.result != "fail" or f"failed at {gate.measured:.3f}" in text


def test_a_passing_run():
    lenient = {"ece": 0.2, "flag_rate_ratio": 0.01, "recall_ratio": 0.01, "ranking_skill": 5}
    set_rules("gates", min_group_relief=10, gates={gate: {"threshold": value} for gate, value in lenient.items()})
    relief("refresh", "--sample")
    text = report_text()
    assert set(export("gates")["result"]) == {"pass"}
    assert "Metadata model: approved. Every gate passed." in text
    assert "which clears the gain" in text
    assert "not approved" not in text.replace(
        text[text.rindex("Effective challenge") : text.rindex("Validation conclusion")], ""
    )
    assert all(chapter in text for chapter in CHAPTERS)
    assert "Generated sample" in text
    assert_sentences_match_their_numbers(text)


def test_a_failing_run():
    frame = sample.generate(12_000, text_signal=0)
    frame.loc[(frame[RECEIVED] >= "2026-07-01") & (frame.index % 2 == 0), RESPONSE] = RELIEF
    refresh(frame)
    text = report_text()
    assert "Metadata model: not approved. A critical gate did not pass." in text
    assert "scores run low" in text
    assert "The fall is beyond chance" in text
    assert "clears the gain" not in text
    assert "Every gate passed" not in text
    assert_sentences_match_their_numbers(text)


def test_test_months_without_relief_or_tags_claim_nothing(complaints):
    complaints.loc[complaints[RECEIVED] >= "2026-07-01", RESPONSE] = EXPLAINED
    refresh(complaints.drop(columns="Tags"))
    text = report_text()
    assert "0 relief cases, so this cannot be measured" in text
    assert "fairness was not audited and nothing is claimed" in text
    assert_sentences_match_their_numbers(text)


def test_labels_stay_text(complaints):
    refresh(complaints.replace("Credit card", "</script><img src=x>").assign(**{TEXT: ""}))
    assert "<img src=x>" not in relief("report")


def test_every_challenge_reaches_the_report(sample_run):
    text, challenges = report_text(), read_challenges()
    assert len(challenges) > 2
    assert all(each.title in text and each.changed in text for each in challenges)


@pytest.mark.parametrize(("mix", "share"), [((0.05, 0.1), "50%"), ((0.1, 0.05), "none"), ((0, 0.2), "all")])
def test_gaps_between_tag_groups_and_the_share_due_to_product_mix(mix, share):
    groups = pd.DataFrame(
        {
            "tag_group": ["a", "b"],
            "flag_rate": [0.05, 0.15],
            "mix_flag_rate": mix,
            "flag_rate_low": 0,
            "flag_rate_high": 1,
            "recall": [0.5, 0.1],
            "recall_low": [0.4, 0],
            "recall_high": [0.6, 0.2],
        }
    )
    flags, recall = disparity_sentences(groups)
    assert "Their intervals overlap." in flags
    assert f"account for {share} of that gap" in flags
    assert recall.endswith("50.0% for \u201ca\u201d and 10.0% for \u201cb\u201d. Their intervals do not overlap.")


def test_a_small_negative_number_is_not_written_as_minus_zero():
    assert (write(-0.001, "slope"), write(-0.00001, "calibration_bias")) == ("0.00", "+0.0%")
