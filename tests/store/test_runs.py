"""Holding, publishing, rolling back and pruning; and runs that cannot be read."""

import json
import stat
import tarfile

import duckdb
import pytest

from relief.content.comparison import comparison
from relief.queries.runs import run_history
from relief.store import actions, journal, live, signoffs
from relief.store.manifest import FORMAT
from relief.store.runs import open_run, path_of, run_ids
from tests.support import EXPLAINED, RECEIVED, RELIEF, RESPONSE, ROOT, export, refresh, relief, set_rules, write


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame[frame[RECEIVED] > "2026-09-01"], "too short"),
        (lambda frame: frame.replace(RELIEF, EXPLAINED), "0 relief cases"),
        (lambda frame: frame.drop(columns=RESPONSE), "no column for 'Company response to consumer'"),
    ],
)
def test_bad_data_gets_a_plain_message_and_leaves_the_live_run(spoil, message, sample_run, complaints, tmp_path, home):
    assert message in relief("refresh", write(tmp_path / "a.csv", spoil(complaints)), fails=True)
    assert run_ids() == [live.live_id()] == [sample_run.id]
    assert not (home / "scratch").exists()


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda frame: frame[frame[RECEIVED] < "2026-12-20"], "earlier"),
        (lambda frame: frame[frame.index % 8 > 0], "far fewer"),
        (lambda frame: frame.assign(**{RESPONSE: frame[RESPONSE].mask(frame.index % 2 == 0, RELIEF)}), "newly misses"),
        (None, "It is generated"),
    ],
)
def test_a_worse_run_is_held_until_published_with_a_reason(spoil, reason, complaints, tmp_path):
    first = refresh(complaints).id
    message = relief("refresh", write(tmp_path / "b.csv", spoil(complaints)) if spoil else "--sample")
    assert "is held" in message
    assert reason in message
    assert run_history()["state"].tolist() == ["held", "live"]
    second = run_ids()[0]
    assert "Give a reason" in relief("runs", "publish", second, fails=True)
    relief("runs", "publish", second, "--reason", "Agreed")
    assert (live.live_id(), journal.read("events")["reason"].iloc[-1]) == (second, "Agreed")
    relief("runs", "rollback")
    assert live.live_id() == first
    assert "no earlier live run" in relief("runs", "rollback", fails=True)


def test_pruning_spares_the_live_run_and_signed_runs(complaints):
    signed = refresh(complaints)
    signoffs.sign(signed, "metadata", "reject", "No", "", who="v", signed_in=False, render=lambda *_: "report")
    spare = refresh(complaints).id
    set_rules("operations", keep_runs=2)
    second = refresh(complaints).id
    assert spare in run_ids()
    third = refresh(complaints).id
    assert run_ids() == [third, second, signed.id]
    relief("runs", "rollback")
    relief("runs", "prune", "--keep", 0)
    assert run_ids() == [second, signed.id]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 3],
        lambda data: b"junk" * 9000,
        lambda data: data[:20_000] + bytes(len(data) - 20_000),
    ],
)
def test_a_damaged_run_is_named_and_can_be_left_behind(damage, complaints):
    good = refresh(complaints).id
    copy = path_of("20990101-000000-000")
    write(copy, damage(path_of(good).read_bytes()))
    write(copy.parent.parent / "live.txt", f"{good}\n{copy.stem}\n")
    assert "is damaged" in relief("export", "ranking", fails=True)
    assert "live, unreadable" in relief("runs")
    relief("runs", "rollback")
    assert live.live_id() == good


def test_a_newer_format_is_refused(sample_run):
    with duckdb.connect(write(path_of("future"), sample_run.path.read_bytes())) as con:
        con.execute("UPDATE manifest SET json = ?", [json.dumps({"format": FORMAT + 1})])
    assert "Upgrade Relief" in relief("export", "gates", "--run", "future", fails=True)


def test_a_home_written_in_format_1_opens_whole(home):
    with tarfile.open(ROOT / "tests" / "store" / "home-format-1.tar.xz") as archive:
        archive.extractall(home, filter="data")
    run = live.live_run()
    assert (
        export("ranking")["complaints"].sum()
        == export("scores").query("model == 'metadata' and received >= '2026-10-03'").shape[0]
    )
    assert actions.as_table(run)["owner"].tolist() == ["Cards"]
    assert signoffs.signed_report(signoffs.of_run(run)["entry"].item()) == b"The report as signed"
    assert "Rejected by validator" in relief("report")
    relief("refresh", "--add")
    assert live.live_run().manifest.complaints == run.manifest.complaints


def test_a_changed_threshold_heads_the_comparison(complaints):
    before = refresh(complaints)
    set_rules("gates", gates={"ece": {"threshold": 0.5}})
    first = next(comparison(open_run(before.id), refresh(complaints)))
    assert first.tone == "bad"
    assert "ece.threshold: 0.02 to 0.5" in first.text


def test_the_home_is_closed_to_other_accounts(home, complaints):
    home.mkdir(mode=0o755)
    refresh(complaints)
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


@pytest.mark.parametrize("name", ["bank-of-america", "market", "goldman-sachs", "banking-narratives"])
def test_each_real_history_refreshes_and_reports(name, history, run_from):
    run = run_from(history(name))
    assert export("scores").query("model == 'metadata'").shape[0] == run.manifest.reconciliation.read
    assert export("ranking")["expected_relief"].is_monotonic_decreasing
    assert f"Metadata model: {run.manifest.models['metadata'].conclusion}." in relief("report")
