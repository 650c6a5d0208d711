"""Which run is live. The pointer file lists the published runs, oldest first, and is replaced atomically."""

from contextlib import suppress

from filelock import FileLock

from relief import paths, rules
from relief.domain.fields import METADATA
from relief.errors import ReliefError
from relief.store import journal
from relief.store.runs import Run, UnreadableRunError, open_run, path_of, run_ids


def _published() -> list[str]:
    pointer = paths.home() / "live.txt"
    return pointer.read_text(encoding="ascii", errors="replace").split() if pointer.exists() else []


def _point_to(published: list[str]) -> None:
    paths.replace_text(paths.home() / "live.txt", "\n".join(published) + "\n")


def lock() -> FileLock:
    """Held while the pointer changes, a run is deleted or a run is signed."""
    return FileLock(paths.private_folder() / "live.lock")


def live_id() -> str | None:
    return next(reversed(_published()), None)


def live_run() -> Run:
    if not (run_id := live_id()):
        raise ReliefError(
            "No run is live yet. The owner can start one on the Refresh page or with `relief refresh FILE`."
        )
    return open_run(run_id)


def hold_reasons(run: Run) -> list[str]:
    """Why a run should not replace the live one unseen. A generated or unreadable live run guards nothing."""
    try:
        live = open_run(live_id() or "")
    except UnreadableRunError:
        return []
    return [] if live.manifest.generated else _regressions(run, live)


def _regressions(run: Run, live: Run) -> list[str]:
    new, old = run.manifest, live.manifest
    passed = live.table("gates", METADATA).query("result == 'pass'")["gate"]
    reasons = [
        f"It newly misses the critical gate {gate}." for gate in run.missed_critical(METADATA) if gate in set(passed)
    ]
    if new.generated:
        reasons.append("It is generated, and the live run is real.")
    if new.data_end < old.data_end:
        reasons.append(f"Its data ends on {new.data_end}, earlier than the live run's ({old.data_end}).")
    if new.complaints < (1 - rules.load(rules.Operations).hold_if_fewer_by) * old.complaints:
        reasons.append(f"It has {new.complaints:,} complaints, far fewer than the live run's {old.complaints:,}.")
    return reasons


def offer(run: Run, who: str) -> list[str]:
    """Make a new run live, or hold it and return the reasons."""
    with lock():
        if reasons := hold_reasons(run):
            _record(who, run.id, "held", " ".join(reasons))
        else:
            _publish(run, who, "")
    return reasons


def publish(run_id: str, who: str, reason: str) -> None:
    with lock():
        run = open_run(run_id)
        if run_id == live_id():
            raise ReliefError(f"Run {run_id} is already live.")
        if (reasons := hold_reasons(run)) and not reason.strip():
            raise ReliefError(f"Give a reason for publishing run {run_id}. {' '.join(reasons)}")
        _publish(run, who, reason.strip())


def _publish(run: Run, who: str, reason: str) -> None:
    # Recorded first: no run goes live without its entry, even if the process dies in between.
    _record(who, run.id, "published", reason)
    _point_to([*_published(), run.id])


def roll_back(who: str) -> str:
    """Return to the last run that was live before this one and can still be read."""
    with lock():
        published = _published()
        for position in reversed(range(len(published) - 1)):
            with suppress(UnreadableRunError):
                if (run := open_run(published[position])).id != published[-1]:
                    _record(who, run.id, "rolled back to", f"From {published[-1]}.")
                    _point_to(published[: position + 1])
                    return run.id
    raise ReliefError("There is no earlier live run to roll back to. Publish another run, or refresh.")


def prune(keep: int, who: str) -> list[str]:
    """Delete all but the newest `keep` runs, sparing the live run and any that is signed."""
    with lock():
        spared = {live_id(), *journal.read("signoffs")["run"]}
        pruned = [run_id for run_id in run_ids()[keep:] if run_id not in spared]
        for run_id in pruned:
            path_of(run_id).unlink()
            _record(who, run_id, "pruned", "")
    return pruned


def _record(who: str, run_id: str, event: str, reason: str) -> None:
    journal.append("events", who, {"run": run_id, "event": event, "reason": reason})
