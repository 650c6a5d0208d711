"""Whatever happens to a refresh, the live run and the journal stay intact and the next refresh works."""

import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from relief.jobs import job
from relief.store import actions, live
from relief.store.runs import open_run, run_ids
from tests.support import export, refresh, relief

KILLS = 50


@pytest.fixture
def still_whole(complaints, home):
    """Makes a live run with a journal entry; calling the result checks that both are still there."""
    actions.record(
        refresh(complaints), "someone", {"product": "Credit card", "issue": "Fees or interest"}, {"owner": "A"}
    )
    ranking = export("ranking")

    def check():
        assert export("ranking").equals(ranking)
        assert actions.as_table(live.live_run())["owner"].tolist() == ["A"]
        with closing(sqlite3.connect(home / "journal.sqlite")) as con:
            assert con.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

    yield check
    relief("refresh")
    check()
    assert not (home / "scratch").exists()
    assert all(open_run(run_id).manifest.complaints == len(complaints) for run_id in run_ids())


def announce_and_refresh(home, pipe):
    os.environ["RELIEF_HOME"] = str(home)
    pipe.send("starting")
    relief("refresh")


def test_kill_9_at_any_point(still_whole, home):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["relief.refresh", __name__])

    def run_for(seconds):
        ours, theirs = context.Pipe()
        process = context.Process(target=announce_and_refresh, args=(home, theirs))
        process.start()
        ours.recv()
        start = time.monotonic()
        process.join(seconds)
        process.kill()
        process.join()
        return time.monotonic() - start, process.exitcode

    length, code = run_for(None)
    assert code == 0
    codes = []
    for point in range(KILLS):
        codes.append(run_for(length * point / (KILLS - 1))[1])
        still_whole()
    assert set(codes) - {0} == {-signal.SIGKILL}


def test_running_out_of_room_midway(still_whole):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    result = subprocess.run([*job.COMMAND, "refresh"], capture_output=True, text=True, preexec_fn=limit)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("Error: The disk is full")
    still_whole()


def test_free_disk_is_checked_first(still_whole):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
        assert "too full" in relief("refresh", fails=True)


def test_only_one_refresh_runs_at_a_time(still_whole):
    with job.exclusive("someone"):
        result = subprocess.run([*job.COMMAND, "refresh"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, f"Error: {job.BUSY}\n")


def test_a_refresh_started_from_the_page_can_be_cancelled(still_whole, home):
    before = run_ids()
    job.start(["--sample"], "owner@example.com")
    progress = job.last_progress()
    assert (progress.who, progress.state) == ("owner@example.com", "running")
    assert os.getsid(progress.pid) != os.getsid(0)
    job.cancel()
    assert (job.last_progress().state, run_ids()) == ("cancelled", before)
    assert not (home / "scratch").exists()


def test_ctrl_c_in_a_query_stops_without_a_traceback(still_whole):
    def interrupted(con, *_):
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        con.execute("SELECT sum(hash(range)) FROM range(500_000_000)")

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("relief.refresh.train", interrupted)
        assert relief("refresh", fails=True).endswith("Aborted!\n")
    signal.signal(signal.SIGALRM, before)
    assert job.last_progress().state == "cancelled"


def test_a_backup_restores(still_whole, home, tmp_path):
    archive = shutil.make_archive(tmp_path / "backup", "gztar", home)
    shutil.rmtree(home)
    shutil.unpack_archive(archive, home, filter="data")
    still_whole()
