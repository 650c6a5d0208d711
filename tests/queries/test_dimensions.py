"""Dimensions filter and explain. They never move a score."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from relief.content import conduct, states
from relief.content.breakdown import by_dimension
from relief.ingest.sources import sample
from relief.queries import issue
from relief.queries.breakdown import breakdown
from relief.queries.queue import queue
from relief.queries.ranking import ranking
from relief.queries.view import View
from relief.report.brief import brief
from relief.store import live
from tests.support import (
    HEADER,
    ID,
    RECEIVED,
    RELIEF,
    RESPONSE,
    ROWS,
    add,
    as_csv,
    between,
    check,
    export,
    new_home,
    refresh,
    relief,
    set_rules,
    stored,
    write,
)

CALIFORNIA = (("state", ("CA",)),)
BRANCH = 'Branch\'s "name", =1'


def test_shuffling_a_dimension_moves_no_score(complaints):
    def results(frame, name):
        new_home(name)
        set_rules("columns", dimensions=["Branch"])
        assert refresh(frame).manifest.dimensions == ["state", "channel", "Branch"]
        return (
            export("scores").sort_values(["model", "complaint_id"], ignore_index=True),
            export("ranking"),
            export("gates"),
        )

    telling = complaints.assign(Branch=complaints[RESPONSE], State=np.where(complaints[RESPONSE] == RELIEF, "CA", "TX"))
    shuffle = np.random.default_rng(0).permutation
    shuffled = telling.assign(**{name: shuffle(telling[name]) for name in ("Branch", "State", "Submitted via")})
    for before, after in zip(results(telling, "telling"), results(shuffled, "shuffled"), strict=True):
        pd.testing.assert_frame_equal(before, after, check_exact=True)


def test_every_view_under_a_filter_equals_a_count_of_the_file(complaints):
    set_rules("columns", dimensions=[BRANCH])
    complaints[BRANCH] = np.where(complaints.index % 3, "North", "it's = south")
    run = refresh(
        complaints.assign(State=complaints["State"].mask(complaints.index % 7 == 0, complaints["State"].str.lower()))
    )
    rows = complaints[complaints["State"].isin(["CA", "TX"]) & (complaints[BRANCH] != "North")]
    options = ["--where", "State=ca", "--where", "state=TX", "--where", "branchs name 1=IT'S = South"]
    listed = export("complaints", *options)
    assert (set(listed["complaint_id"]), set(listed[BRANCH])) == (set(rows[ID]), {"it's = south"})
    recent = rows[rows[RECEIVED] > "2026-10-02"]
    assert len(export("complaints", *options, "--window", 90)) == len(recent)
    table = export("ranking", *options).query("complaints > 0").set_index(["product", "issue"]).sort_index()
    assert table["complaints"].tolist() == recent.groupby(["Product", "Issue"]).size().tolist()
    assert table["relief_so_far"].sum() == (recent[RESPONSE] == RELIEF).sum()

    view = View(where=(("state", ("CA", "TX")), (BRANCH, ("it's = south",))))
    assert issue.count_complaints(run, view, "")[0] == len(recent)
    assert issue.by_month(run, view)["complaints"].sum() == len(rows)
    assert set(queue(run, view, 500)[0].query("status == 'open'")["complaint_id"]) == set(
        rows.loc[rows[RESPONSE] == "In progress", ID]
    )
    assert "state CA or TX" in brief(run, view, ranking(run, view))


def test_the_values_of_a_dimension_add_up_to_the_whole(sample_run):
    parts = [ranking(sample_run, View(where=(("channel", (value,)),))) for value in sample_run.values("channel")]
    summed = ["complaints", "relief_so_far", "still_open", "window_relief"]
    assert pd.concat(parts)[summed].sum().tolist() == pytest.approx(ranking(sample_run, View())[summed].sum().tolist())


def test_a_planted_concentration_is_found_and_no_other(sample_run):
    found = {
        (row.issue, value)
        for row in ranking(sample_run, View()).itertuples()
        for value in breakdown(sample_run, View(product=row.product, issue=row.issue), "state").query("concentrated")[
            "value"
        ]
    }
    assert found == {(sample.SPIKE_ISSUE, sample.SPIKE_STATE)}
    view = View(issue=sample.SPIKE_ISSUE, where=CALIFORNIA)
    chart = next(block for block in by_dimension(sample_run, view, "state") if hasattr(block, "figure"))
    on_map = sum(count or 0 for row in chart.figure["data"][0]["z"] for count in row)
    assert on_map == ranking(sample_run, View(issue=sample.SPIKE_ISSUE))["complaints"].item()


def test_the_map_has_every_state_once_by_code_or_name():
    tiles = [code for code in states.TILES.split() if code != ".."]
    assert sorted(tiles) == sorted(set(states.CODES.values()))
    assert len(tiles) == 52
    assert states.on_map(pd.Series(["new york", "DC", "Ohio"])).tolist() == ["NY", "DC", "OH"]


def test_a_dimension_that_only_newer_files_have_is_no_rise(complaints):
    whole = ranking(refresh(complaints), View(where=(("channel", ("Web",)),)))["expected_relief"].sum()
    new_home("later")
    refresh(between(complaints, "2025-01-01", "2026-11-01").drop(columns="Submitted via"))
    add(between(complaints, "2026-11-02", "2026-12-31"))
    run, view = live.live_run(), View(where=(("channel", ("Web",)),))
    assert ranking(run, view)["expected_relief"].sum() == pytest.approx(whole, rel=0.1)
    assert export("movers", "--where", "channel=Web").empty
    assert (
        f"{(complaints[RECEIVED] <= '2026-11-01').sum():,} complaints, received"
        in next(conduct.missing_data(run, view)).text
    )
    assert issue.by_month(run, view)["month"].dt.month.tolist() == [11, 12]
    assert issue.around_fix(run, view, date(2026, 11, 10))["side"].tolist() == ["After"]
    assert stored()["channel"].count() == (complaints[RECEIVED] > "2026-11-01").sum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ranking", "--where", "branch=A"], 'no dimension "branch". It has: state, channel.'),
        (["ranking", "--where", "state=CAA"], 'No state is named "CAA". Did you mean: "CA"'),
        (["ranking", "--where", "CA"], "DIMENSION=VALUE"),
        (["ranking", "--where", "state!=CA"], "DIMENSION=VALUE"),
        (["gates", "--where", "state=CA"], "--where is for: ranking, movers, complaints"),
    ],
)
def test_a_filter_that_cannot_apply_is_refused(arguments, message, sample_run):
    assert message in relief("export", *arguments, fails=True)


@pytest.mark.parametrize("header", ["Product", "Tags", "Paid", "Consumer complaint narrative", "?"])
def test_a_column_has_one_role(header, tmp_path):
    set_rules("columns", columns={"Paid": "amount"}, dimensions=[header])
    assert f"dimensions: '{header}'" in relief("check", write(tmp_path / "a.csv", as_csv()), fails=True)


def test_codes_that_a_spreadsheet_rewrote_are_one_value_and_any_name_will_do(complaints):
    set_rules("columns", dimensions=["Status", "Complaints"])
    refresh(complaints.assign(Status="007", Complaints="NA"))
    assert "0 updated" in add(complaints[:500].assign(Status=7.0, Complaints="NA"))
    listed = export("complaints", "--where", "status=7", "--where", "complaints=na")
    assert (len(listed), listed["Status (dimension)"].nunique()) == (len(complaints), 1)
    table = list(by_dimension(live.live_run(), View(issue="Fees or interest"), "Complaints"))[-1].shown
    assert table.columns.is_unique


def test_a_filter_changes_no_price(complaints):
    set_rules("columns", columns={"Paid": "amount"})
    refresh(complaints.assign(Paid=np.where(complaints[RESPONSE] == RELIEF, 40, 0)))
    assert export("ranking", "--where", "state=WI")["dollars_per_case"][0] == 40


def test_only_dimensions_with_values_are_offered_and_a_misspelt_one_is_named(tmp_path):
    set_rules("columns", dimensions=["Brnach"])
    found = check(write(tmp_path / "a.csv", as_csv([[*row, "", "Web"] for row in ROWS], [*HEADER, "State", "Channel"])))
    assert found["dimensions"] == ["channel"]
    assert 'from "Brnach", but no file has that column' in found["notes"][0]


def test_a_real_bank_filtered_to_one_state_has_the_workbooks_counts(history, run_from):
    run_from(history("bank-of-america"))
    rows = pd.read_excel(history("bank-of-america"), engine="calamine").query("State == 'MI'")
    recent = rows[pd.to_datetime(rows[RECEIVED]) > pd.Timestamp("2023-08-28") - pd.Timedelta(days=360)]
    table = export("ranking", "--where", "state=MI", "--window", 360)
    assert (table["complaints"].sum(), table["relief_so_far"].sum()) == (
        len(recent),
        (recent[RESPONSE] == RELIEF).sum(),
    )
    assert set(export("complaints", "--where", "state=MI")["complaint_id"]) == set(rows[ID].astype(str))
