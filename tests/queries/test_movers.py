import numpy as np
import pandas as pd
import pytest

from relief.content import conduct
from relief.content.blocks import Text
from relief.ingest.sources import sample
from relief.queries.movers import blind_spots, find_changes, overall_change
from relief.queries.ranking import ranking
from relief.queries.recent import recent_counts
from relief.queries.view import View
from tests.support import EXPLAINED, ID, RECEIVED, RESPONSE, export, refresh, relief

RATES = np.geomspace(0.2, 300, 60)[:, None] * np.ones(72)


def changes(complaints, periods=6, relabelled=()):
    found = find_changes(complaints.astype(float), np.ones(72), periods, 0.05, list(relabelled))
    return dict(zip(found["key"], found["kind"], strict=True))


@pytest.mark.parametrize("periods", [2, 6, 24])
@pytest.mark.parametrize("null", ["steady", "lumpy", "busy spells", "incomplete"])
def test_with_no_change_at_most_one_refresh_in_ten_raises_anything(null, periods):
    random = np.random.default_rng(0)
    draw = {
        "steady": lambda: random.poisson(RATES),
        "lumpy": lambda: random.negative_binomial(RATES / 2, 1 / 3),
        "busy spells": lambda: random.poisson(RATES * random.lognormal(0, 0.4, 72)),
        "incomplete": lambda: random.poisson(RATES * np.r_[0.2, np.ones(71)]),
    }[null]
    assert np.mean([bool(changes(draw(), periods)) for _ in range(100)]) <= 0.1


def test_planted_changes_are_found_and_move_no_other_issue():
    rates = RATES.copy()
    rates[59, 2] *= 20
    rates[50, :6] *= 1.6
    rates[45, :7] *= 0.4
    assert changes(np.random.default_rng(0).poisson(rates)) == {59: "spike", 50: "riser", 45: "faller"}


def test_a_spike_in_the_newest_period_is_dated_to_it_even_if_nothing_else_has_arrived():
    counts = RATES.round()
    counts[:, 0], counts[40, 0] = 0, 2000
    found = find_changes(counts, np.r_[0, np.ones(71)], 6, 0.05, [])
    assert found[["key", "start", "stop"]].to_numpy().tolist() == [[40, 0, 1]]


def test_an_issue_that_starts_or_stops_with_a_form_change_is_no_change():
    counts = RATES.round()
    counts[50, :4], counts[51, 5:] = 0, 0
    assert changes(counts).keys() == {50, 51}
    assert not changes(counts, relabelled=[4])


def test_a_renamed_product_is_no_change(complaints):
    old = (complaints[RECEIVED] < "2026-11-01") & (complaints["Product"] == "Checking or savings account")
    refresh(complaints.assign(Product=complaints["Product"].mask(old, "Bank account or service")))
    assert export("movers").empty


def test_the_samples_planted_spike_is_found_and_marked_as_a_burst(sample_run):
    assert export("movers")[["issue", "direction"]].to_numpy().tolist() == [[sample.SPIKE_ISSUE, "up"]]
    assert export("ranking").query("burst")["issue"].tolist() == [sample.SPIKE_ISSUE]


def test_a_wave_across_all_issues_is_reported_once_and_moves_none(complaints):
    wave = complaints[complaints[RECEIVED].between("2026-11-17", "2026-12-01")]
    run = refresh(pd.concat([complaints, wave.assign(**{ID: "X" + wave[ID]})]))
    assert export("movers").empty
    assert overall_change(run, View())[["kind", "complaints"]].to_numpy().tolist() == [["spike", 2 * len(wave)]]


def test_what_could_not_be_tested_is_not_reported_as_absent(complaints):
    run = refresh(complaints[complaints[RECEIVED] >= "2026-01-01"].drop(columns="Timely response?"))
    assert conduct.summary_of_changes(run, View()).startswith("No single issue moved beyond chance.")
    year = View(360)
    assert conduct.summary_of_changes(run, year).startswith(
        "No single issue shows a spike beyond chance. Too little earlier data to judge rises and falls"
    )
    assert not ranking(run, year)["new_entry"].any()
    said = " ".join(block.text for block in conduct.hidden_harm(run, year) if isinstance(block, Text))
    assert "to look for more complaints with a lower relief rate or many untimely responses" in said


def test_refusing_relief_is_pointed_out(complaints):
    extra = complaints[(complaints["Issue"] == "Managing an account") & (complaints[RECEIVED] >= "2026-08-01")]
    more = pd.concat([complaints.drop(extra.index), extra, extra.assign(**{ID: "X" + extra[ID]})], ignore_index=True)
    more.loc[more[ID].isin([*extra[ID], *("X" + extra[ID])]), [RESPONSE, "Timely response?"]] = EXPLAINED, "No"
    found = blind_spots(refresh(more), View()).query("issue == 'Managing an account'")
    assert set(found["signal"]) == {"More complaints, lower relief rate", "Untimely responses"}


def test_the_january_2025_filing_wave_is_a_spike(history):
    relief("refresh", history("banking-narratives"), "--as-of", "2025-01-31")
    assert export("movers").iloc[0][["issue", "kind"]].tolist() == ["Other transaction problem", "spike"]


@pytest.mark.parametrize("name", ["bank-of-america", "market"])
def test_on_real_counts_a_planted_spike_is_found_and_shuffled_dates_raise_few(name, history, run_from):
    run, random = run_from(history(name)), np.random.default_rng(0)
    counts, covered = recent_counts(run, View())["complaints"].copy(), np.array(run.manifest.completeness)
    table = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
    assert np.mean([len(find_changes(random.poisson(table), covered, 6, 0.05, [])) > 0 for _ in range(100)]) <= 0.1
    tenth = np.argsort(-counts.sum(axis=1))[9]
    assert tenth not in set(find_changes(counts, covered, 6, 0.05, [])["key"])
    counts[tenth, 1] += 4 * counts[tenth, :24].mean()
    assert tenth in set(find_changes(counts, covered, 6, 0.05, [])["key"])
