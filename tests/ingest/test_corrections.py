"""What is added later corrects what is stored, and says so beforehand."""

import numpy as np
import pandas as pd
import pytest

from relief.content import data
from relief.ingest.merge import segments
from relief.ingest.sources import sample
from relief.store import live
from relief.store.runs import open_run, run_ids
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
    new_home,
    refresh,
    relief,
    set_rules,
    status,
    stored,
    write,
)


@pytest.fixture
def may(complaints):
    return between(complaints, "2026-05-01", "2026-05-31").copy()


@pytest.fixture
def refunded(may):
    """Forty of May's complaints, whose outcome has changed to relief."""
    return may[may[RESPONSE] == EXPLAINED].head(40).assign(**{RESPONSE: RELIEF})


def test_a_correction_changes_the_outcome_amount_labels_and_date_together(complaints, may, refunded, tmp_path):
    set_rules("columns", columns={"Paid": "amount"})
    refresh(complaints.assign(Paid=np.where(complaints[RESPONSE] == RELIEF, "20", "")))
    moved = refunded.assign(Paid="75", Issue="Junk fee", **{RECEIVED: refunded[RECEIVED] - pd.Timedelta(days=2)})
    refused = may[may[RESPONSE] == RELIEF].head(3).assign(Paid="", **{RESPONSE: EXPLAINED})
    path, runs = write(tmp_path / "may.csv", pd.concat([moved, refused])), run_ids()
    changes = check(path, "--add")["changes"]
    assert run_ids() == runs
    assert (changes["new"], changes["updated"], changes["unchanged"]) == (0, 43, 0)
    counts = {each["field"]: each["count"] for each in changes["by_field"]}
    assert counts == {"outcome": 43, "received": 40, "issue": 40, "amount": 43}

    relief("refresh", path, "--add")
    now = stored()
    assert len(now) == len(complaints)
    assert now.loc[moved[ID], ["outcome", "amount", "issue"]].drop_duplicates().to_numpy().tolist() == [
        [1, 75, "Junk fee"]
    ]
    assert now.loc[moved[ID], "received"].tolist() == moved[RECEIVED].astype(str).tolist()
    assert now.loc[refused[ID], "amount"].isna().all()
    assert set(export("changed_dates")["complaint_id"]) == set(moved[ID])


@pytest.mark.parametrize("upload_first", [False, True])
def test_a_correction_in_a_watched_folder_outlasts_any_number_of_repeats(
    upload_first, complaints, may, refunded, tmp_path
):
    folder = tmp_path / "extracts"
    folder.mkdir()
    write(folder / "history.csv", complaints)
    relief("refresh", folder)
    if upload_first:
        add(may)
    write(folder / "corrected.csv", refunded)
    relief("refresh")
    corrected, ranking, segments = stored(), export("ranking"), live.live_run().manifest.segments
    assert corrected.loc[refunded[ID], "outcome"].sum() == 40
    for _ in range(2):
        relief("refresh")
        assert (stored().equals(corrected), export("ranking").equals(ranking)) == (True, True)
        assert live.live_run().manifest.segments == segments


def test_a_repeat_loses_nothing_when_a_folders_files_are_overwritten_or_tidied_away(complaints, refunded, tmp_path):
    (folder := tmp_path / "extracts").mkdir()
    write(folder / "history.csv", between(complaints, "2025-01-01", "2026-10-31"))
    relief("refresh", folder)
    for month, corrections in {"2026-11-30": refunded[:30], "2026-12-31": refunded[30:]}.items():
        write(folder / "latest.csv", between(complaints, month[:8] + "01", month))
        write(folder / "corrections.csv", corrections)
        assert "is live" in relief("refresh")
    (folder / "history.csv").unlink()
    relief("refresh")
    assert (len(stored()), stored().loc[refunded[ID], "outcome"].sum()) == (len(complaints), 40)


def test_a_list_of_corrections_read_with_what_it_corrects_is_refused_and_not_lost(complaints, refunded, tmp_path):
    files = write(tmp_path / "all.csv", complaints), write(tmp_path / "fixes.csv", refunded)
    assert "fixes.csv and all.csv disagree on 40 complaints" in relief("check", *files, fails=True)


def test_a_second_system_with_the_same_numbers_product_and_month_overwrites_nothing(complaints):
    cards = complaints.query("Product == 'Credit card'")
    refresh(complaints)
    taken, others = between(cards, "2026-12-01", "2026-12-20")[ID][:15], between(cards, "2026-12-21", "2026-12-31")[:15]
    assert "15 new, 0 updated" in add(others.assign(**{ID: taken.to_numpy()}))


def test_reading_a_file_again_does_not_revive_a_complaint_that_was_moved_and_relabelled(complaints, may, home):
    refresh(complaints)
    may.iloc[:2, [may.columns.get_loc(RECEIVED), may.columns.get_loc("Issue")]] = pd.Timestamp("2026-09-01"), "Appeal"
    assert "0 new, 2 updated" in add(may)
    assert "0 new, 0 updated" in relief("refresh", home / "inputs" / "complaints.csv", "--add")


def test_an_older_export_never_reopens_or_relabels_a_closed_complaint(complaints, may):
    refresh(complaints)
    before = stored()
    closed = may[may[RESPONSE].str.startswith("Closed")]
    said = add(closed.assign(Issue="Not yet sorted", **{RESPONSE: "In progress"}))
    assert f"which stay closed: {len(closed)}" in said
    assert "is live" in said
    pd.testing.assert_frame_equal(stored(), before)


def test_the_time_of_the_last_change_decides_and_can_reopen(complaints, refunded):
    set_rules("columns", columns={"Changed": "updated"})
    refresh(complaints.assign(Changed="2026-12-31 12:00"))
    assert "do not correct it: 40" in add(refunded.assign(Changed="2026-12-31 11:59"), name="older.csv")
    assert stored().loc[refunded[ID], "outcome"].sum() == 0
    add(refunded.assign(Changed="2026-12-31 12:01", **{RESPONSE: "In progress"}), name="newer.csv")
    assert set(stored().loc[refunded[ID], "status"]) == {"open"}


def test_an_old_extract_sent_again_mends_its_row_and_leaves_later_corrections(complaints):
    refresh(between(complaints, "2025-01-01", "2026-12-10"))
    week = between(complaints, "2026-12-11", "2026-12-17").sort_values(RECEIVED).assign(**{RESPONSE: EXPLAINED})
    mistyped = week.assign(**{RECEIVED: week[RECEIVED].mask(week[ID] == week[ID].iloc[9], "2062-12-12")})
    assert "date received is in the future: 1" in add(mistyped, name="week.csv")
    paid = week.tail(5).assign(**{RESPONSE: RELIEF})
    add(pd.concat([paid, between(complaints, "2026-12-18", "2026-12-24")]), name="next.csv")
    assert "the corrections stand: 5" in add(week, name="week.csv")
    assert stored().loc[week[ID], "outcome"].tolist() == [0] * (len(week) - 5) + [1] * 5


def test_missing_complaints_are_reported_kept_and_dropped_only_on_request(complaints, may, home):
    refresh(complaints)
    withdrawn = may.sort_values(RECEIVED)[ID][20:26]
    extract = may[~may[ID].isin(withdrawn)]
    assert f"0 new, 0 updated, {len(extract)} unchanged, 6 missing." in add(extract)
    assert status()["complaints"] == len(complaints)
    assert "6 dropped" in add(extract, "--drop-missing")
    relief("refresh", home / "inputs" / "complaints.csv", "--add")
    assert set(complaints[ID]) - set(stored().index) == set(withdrawn), "Reading the first file again revives none"
    assert "needs --add" in relief("refresh", "--drop-missing", fails=True)


def test_a_second_source_that_numbers_alike_keeps_its_own_complaints_week_after_week(complaints):
    refresh(complaints)
    taken = between(complaints, "2025-05-01", "2025-12-31").query("Product != 'Mortgage'")[ID].tolist()
    own = pd.DataFrame(
        {ID: taken[:8], RECEIVED: pd.date_range("2026-12-24", periods=8), "Product": "Mortgage", "Issue": "Escrow"}
    )
    assert "5 IDs that complaints.csv also uses" in add(own[:5].assign(**{RESPONSE: "In progress"}), name="one.csv")
    assert "3 new, 2 updated" in add(own[3:].assign(**{RESPONSE: RELIEF}), name="two.csv")
    assert f"0 new, 0 updated, {len(complaints):,} unchanged" in add(complaints[::-1], name="again.csv")
    assert stored().query("issue == 'Escrow'")["status"].value_counts().to_dict() == {"relief": 5, "open": 3}
    assert status()["complaints"] == len(complaints) + 8


def test_every_extract_keeps_its_account_and_two_of_one_name_are_told_apart(complaints):
    parts = [between(complaints, *days) for days in [("2025-01-01", "2026-10-31"), ("2026-10-15", "2026-11-30")]]
    refresh(parts[0], name="extract.csv")
    add(parts[1])
    relief("refresh", "--add")
    table = next(data.extracts(live.live_run())).frame
    assert table["name"].tolist() == ["extract.csv (file 2)", "extract.csv (file 1)"]
    assert table["read"].tolist() == [len(parts[1]), len(parts[0])]
    assert table["new"].tolist() == [(parts[1][RECEIVED] > "2026-10-31").sum(), len(parts[0])]


@pytest.mark.parametrize("adding", [True, False])
def test_a_complaint_and_its_text_are_stored_once_and_old_runs_stay_whole(adding, complaints, refunded, home):
    complaints[TEXT] = ("Text of " + complaints[ID]).where(complaints.index % 10 == 0)
    earlier = between(complaints, "2025-01-01", "2026-11-30")
    first, before = refresh(earlier).id, stored()
    complaints.loc[refunded.index, RESPONSE] = RELIEF
    refresh(complaints[::-1], *["--add"] * adding)
    rows = {
        name: len(pd.read_parquet(list((home / "history").glob(f"*.{name}.*")))) for name in ("records", "narratives")
    }
    assert rows == {"records": len(complaints) + len(refunded), "narratives": complaints[TEXT].count()}
    relief("runs", "rollback")
    assert live.live_id() == first
    pd.testing.assert_frame_equal(stored(), before)


def test_pruning_deletes_only_the_files_that_no_run_reads(complaints, home, monkeypatch):
    monkeypatch.setattr(segments, "MAX_RECORD_FILES", 2)
    complaints[TEXT] = ("Text of " + complaints[ID]).where(complaints.index % 10 == 0)
    refresh(between(complaints, "2025-01-01", "2026-10-31"))
    for month in ("2026-11-30", "2026-12-31"):
        add(between(complaints, month[:8] + "01", month))
    before = stored()
    relief("runs", "prune", "--keep", 1)
    assert [path.name.split(".")[1] for path in sorted((home / "history").iterdir())] == [
        *["narratives"] * 3,
        "records",
    ]
    pd.testing.assert_frame_equal(stored(), before)


def drafted(truth, random):
    """An earlier state of some complaints: still open, or with a wrong outcome, amount, label, place or date."""
    draft, fault = truth.copy(), random.integers(40, size=len(truth))
    closed = truth[RESPONSE].str.startswith("Closed")
    draft.loc[(fault < 8) & closed, [RESPONSE, "Paid"]] = "In progress", ""
    draft.loc[(fault == 8) & closed, [RESPONSE, "Paid"]] = RELIEF, "999"
    draft.loc[fault == 9, ["Issue", "Sub-issue"]] = "Unsorted", "Also unsorted"
    draft.loc[fault == 10, ["State", "Tags"]] = "ZZ", "Servicemember"
    draft.loc[fault == 11, RECEIVED] -= pd.Timedelta(days=2)
    return draft


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_extracts_that_correct_each_other_give_the_run_of_one_clean_file(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(segments, "MAX_SUPERSEDED_SHARE", random.choice([0.02, 0.25]))
    truth = between(sample.generate(5000, seed=seed, spike=0), "2025-05-01", "2026-12-31")
    truth = truth.assign(
        Paid=np.where(truth[RESPONSE] == RELIEF, random.integers(500, size=len(truth)).astype(str), "")
    )
    set_rules("columns", columns={"Paid": "amount"})
    ends = sorted(pd.Timestamp("2026-12-31") - pd.to_timedelta([0, *random.choice(range(5, 200), 3, False)], "D"))
    # Each extract has its last 60 days in draft, and the next reaches back over them.
    start = truth[RECEIVED].min()
    for number, end in enumerate(ends):
        extract, unsettled = between(truth, start, end), end - pd.Timedelta(days=60)
        if end != ends[-1]:
            recent = extract[RECEIVED] > unsettled
            extract = pd.concat([extract[~recent], drafted(extract[recent], random)])
        if number and random.random() < 0.5:  # A slimmer extract, after one with the column for its new complaints.
            add(truth[truth[RECEIVED].between(ends[number - 1], end, "right")].assign(**{RESPONSE: "In progress"}))
            extract = extract.drop(columns=TEXT)
        assert "is live" in add(extract.sample(frac=1, random_state=seed))
        start = unsettled - pd.Timedelta(days=int(random.integers(30)))

    def results():
        tables = {name: export(name) for name in ("ranking", "gates", "movers", "coefficients", "backtest")}
        return tables | {
            "complaints": stored(),
            "scores": export("scores").sort_values(["model", "complaint_id"], ignore_index=True),
        }

    added = results()
    new_home("clean")
    set_rules("columns", columns={"Paid": "amount"})
    refresh(truth)
    for name, table in results().items():
        pd.testing.assert_frame_equal(added[name], table, obj=name)


def test_a_replaced_history_keeps_nothing_of_the_old_one(complaints):
    refresh(complaints.assign(**{TEXT: "Old text"}).head(900).pipe(lambda old: pd.concat([old, complaints[900:]])))
    run = refresh(complaints.drop(columns=["State", "Tags"]), name="other.csv")
    assert (run.manifest.has("tags"), run.manifest.dimensions) == (False, ["channel"])
    assert stored()["narrative"].isna().all()
    assert open_run(run_ids()[1]).manifest.reconciliation.with_narrative == 900
