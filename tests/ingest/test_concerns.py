"""Data that looks wrong is held, with the reason. Data that is only unusual is not."""

import numpy as np
import pandas as pd
import pytest

from relief.ingest.sources import sample
from relief.jobs import job
from relief.store import live
from tests.support import (
    EXPLAINED,
    ID,
    RECEIVED,
    RELIEF,
    RESPONSE,
    TEXT,
    add,
    between,
    check,
    export,
    refresh,
    relief,
    set_rules,
    status,
    write,
)


def renumbered(frame):
    return frame.assign(**{ID: "X" + frame[ID]})


def another_draw(first, last, rows=9000):
    return renumbered(between(sample.generate(rows, seed=1, spike=0).drop(columns=TEXT), first, last))


@pytest.fixture
def concerns(complaints, run_from, tmp_path, tmp_path_factory):
    """The history ends with November. Calling the result gives what would hold an add."""
    source = tmp_path_factory.getbasetemp() / "through-november.csv"
    run_from(write(source, between(complaints, "2025-01-01", "2026-11-30")))
    return lambda frame: " ".join(check(write(tmp_path / "extract.csv", frame), "--add")["concerns"])


def december(frame):
    return between(frame, "2026-12-01", "2026-12-31")


def autumn(frame):
    return between(frame, "2026-09-01", "2026-12-31")


WRONG = {
    "no IDs to match": lambda frame: autumn(frame).drop(columns=ID),
    "Their IDs are different": lambda frame: renumbered(autumn(frame)),
    "in the future": lambda frame: december(frame).assign(**{RECEIVED: frame[RECEIVED] + pd.DateOffset(years=60)}),
    "has never had as its issue": lambda frame: december(frame).assign(Issue=frame["Sub-product"]),
    "There are no IDs to match": lambda frame: autumn(frame).assign(**{ID: frame[ID].mask(frame.index % 100 == 0)}),
    "The issue is blank": lambda frame: december(frame).assign(Issue=""),
    "It blanks the state": lambda frame: autumn(frame).assign(State=""),
    "changes the outcome of": lambda frame: autumn(frame).replace(EXPLAINED, RELIEF),
    "takes monetary relief away": lambda frame: between(frame, "2026-06-01", "2026-12-31").replace(RELIEF, EXPLAINED),
    "changes the date received": lambda frame: autumn(frame).assign(
        **{RECEIVED: frame[RECEIVED] - pd.Timedelta(days=1)}
    ),
    "has never had as its company": lambda frame: december(frame).assign(Company="Other Bank"),
    "has never had as its product": lambda frame: december(frame).assign(Product="Baggage"),
    "the history's pace would bring": lambda frame: december(frame).query("Product == 'Mortgage'"),
    "where the history's pace": lambda frame: another_draw("2026-12-01", "2026-12-31", 60_000),
    "for which the history already had": lambda frame: another_draw("2026-03-01", "2026-05-31"),
    "looks like an older export": lambda frame: between(frame, "2026-08-01", "2026-08-31").assign(
        **{RESPONSE: lambda rows: np.where(rows[RECEIVED] > "2026-08-03", "In progress", EXPLAINED)}
    ),
}
UNUSUAL = {
    "the next month": december,
    "an overlap with IDs": autumn,
    "the next month without IDs": lambda frame: december(frame).drop(columns=ID),
    "a crisis in one product": lambda frame: pd.concat(
        [december(frame), another_draw("2026-12-01", "2026-12-31", 200_000).query("Product == 'Credit card'")]
    ),
    "only what was published since": lambda frame: pd.concat(
        [december(frame), another_draw("2026-11-18", "2026-11-30")]
    ),
    "a month after a skipped one": lambda frame: between(frame, "2026-12-20", "2026-12-31"),
}


@pytest.mark.parametrize("reason", WRONG)
def test_a_wrong_extract_is_named(reason, concerns, complaints):
    assert reason in concerns(WRONG[reason](complaints))


@pytest.mark.parametrize("kind", UNUSUAL)
def test_a_sound_extract_raises_nothing(kind, concerns, complaints):
    assert concerns(UNUSUAL[kind](complaints)) == ""


def test_a_held_run_is_shown_to_everyone_and_dropping_the_overlap_mends_it(complaints, tmp_path):
    rows = complaints.drop(columns=ID)
    first = refresh(between(rows, "2025-01-01", "2026-11-30")).id
    assert "is held" in add(autumn(rows))
    found = status()
    assert (found["run"], len(found["held"]), found["approval"]["decision"]) == (first, 1, None)
    assert "would count twice" in relief("status")
    assert "Give a reason" in relief("runs", "publish", found["held"][0], fails=True)
    add(autumn(rows), "--drop-missing")
    assert (status()["complaints"], status()["held"]) == (len(rows), [])


def test_an_overlap_within_the_first_refresh_is_held_too(complaints, tmp_path):
    rows = complaints.drop(columns=ID)
    files = (
        write(tmp_path / "a.csv", between(rows, "2025-01-01", "2026-11-30")),
        write(tmp_path / "b.csv", autumn(rows)),
    )
    assert "is held" in relief("refresh", *files)
    assert "the first was held" in relief("export", "ranking", fails=True)


def test_another_spelling_of_the_company_is_named_and_a_rename_mends_it(complaints):
    refresh(between(complaints, "2025-01-01", "2026-11-30"), "--company", "Quillon Savings")
    extract = december(complaints).replace("Quillon Savings", "Quillon Savings, N.A.")
    assert 'they name the company "Quillon Savings, N.A."' in add(extract)
    set_rules(
        "taxonomy", renames=[{"when": {"company": ["Quillon Savings, N.A."]}, "then": {"company": "Quillon Savings"}}]
    )
    add(extract)
    assert status()["complaints"] == (complaints["Company"] == "Quillon Savings").sum()


def test_a_week_in_the_wrong_year_is_held(complaints):
    earlier = complaints.assign(**{RECEIVED: complaints[RECEIVED] - pd.DateOffset(years=1)})
    refresh(between(earlier, "2024-01-01", "2025-11-30"))
    assert "Check the year of its dates" in add(between(complaints, "2026-12-01", "2026-12-07"))


def test_a_file_about_one_product_does_not_drop_the_others_unseen(complaints):
    refresh(complaints)
    assert "products that the files do not have" in add(
        december(complaints).query("Product == 'Mortgage'"), "--drop-missing"
    )
    assert status()["complaints"] == len(complaints)


def test_a_schedule_does_not_bring_back_a_file_that_was_rolled_back(complaints, tmp_path):
    (folder := tmp_path / "extracts").mkdir()
    write(folder / "history.csv", between(complaints, "2025-01-01", "2026-11-30"))
    relief("refresh", folder)
    write(folder / "december.csv", december(complaints))
    assert "is live" in relief("refresh")
    add(autumn(complaints).drop(columns=ID))
    relief("runs", "rollback")
    assert "which is no longer live" in relief("status")
    assert "december.csv was part of run" in relief("refresh")
    assert status()["data_end"] == "2026-11-30"


def test_a_refresh_does_not_undo_a_rollback_made_while_it_ran(complaints, monkeypatch):
    first = refresh(between(complaints, "2025-01-01", "2026-10-31")).id
    add(between(complaints, "2026-11-01", "2026-11-30"))

    def stage(progress, name):
        if name == "Validating":
            live.roll_back(live.plan_rollback(), "owner")

    monkeypatch.setattr(job.Progress, "stage", stage)
    assert "which is no longer live" in add(december(complaints))
    assert live.live_id() == first


def test_corrections_go_live_even_if_the_model_then_fails_a_gate_but_a_changed_gate_is_held(complaints):
    refresh(complaints)
    unlikely = between(complaints, "2026-07-01", "2026-10-31").query("Product.str.startswith('Credit reporting')")
    assert "Critical gates that it newly misses" in add(unlikely.head(150).assign(**{RESPONSE: RELIEF}))
    relief("runs", "rollback")
    set_rules("gates", gates={"auroc": {"threshold": 0.99}})
    assert "It newly misses the critical gate auroc" in relief("refresh")


def test_one_real_bank_added_to_another_is_held(history, run_from):
    run_from(history("bank-of-america"))
    assert "looks like another population" in check(history("goldman"), "--add")["concerns"][0]


def test_a_real_bank_shows_each_renamed_sub_issue_once(history, run_from):
    run_from(history("goldman"))
    opened = export("ranking", "--sub-issues").query("sub_issue.str.startswith('Card opened')")
    assert opened["sub_issue"].tolist() == ["Card opened without my consent or knowledge"]
    assert not opened["burst"].item()
