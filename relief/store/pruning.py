"""Deleting runs, and then the history's files that no run reads any more."""

from contextlib import suppress

from filelock import Timeout

from relief import paths
from relief.errors import ReliefError
from relief.store import history, journal, live, pointer
from relief.store.runs import UnreadableRunError, manifest_of, path_of, run_ids


def plan_prune(keep: int) -> list[str]:
    """All but the newest `keep` runs, sparing the live run and any that is signed."""
    pointer.require_sound()
    spared = {live.live_id(), *journal.read("signoffs")["run"]}
    return [run_id for run_id in run_ids()[keep:] if run_id not in spared]


def prune(plan: list[str], who: str) -> None:
    """Delete the runs that the owner was shown, unless one of them has since been published, signed or deleted."""
    with pointer.lock():
        if not set(plan) <= set(plan_prune(0)):
            raise ReliefError("The runs have changed since you were asked, so nothing was deleted.")
        for run_id in plan:
            path_of(run_id).replace(path_of(run_id).with_suffix(pointer.BEING_PRUNED))
        if plan:
            history.request_sweep()
        journal.append("events", who, *({"run": run_id, "event": pointer.PRUNED, "reason": ""} for run_id in plan))
        pointer.recover()
    sweep()


def sweep() -> None:
    """Delete the history's unused files, if a prune or a kill may have left any.

    It is put off while a refresh runs, or while any run is unreadable, as either may need them.
    """
    folder = paths.home() / history.FOLDER
    if not (marks := list(folder.glob("*.sweep"))):
        return
    with suppress(Timeout, UnreadableRunError), history.lock().acquire(timeout=0), pointer.lock():
        pointer.recover()
        used = {segment.path for run_id in run_ids() for segment in manifest_of(run_id).segments}
        for path in [*(set(folder.glob("*.parquet")) - used), *marks]:
            path.unlink(missing_ok=True)
