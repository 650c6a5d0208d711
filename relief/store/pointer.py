"""live.txt, which lists the published runs, oldest first. The last is live.

A change is prepared on disk, recorded in the journal, and then completed. The journal's entry is what makes it so:
after a kill, `recover` completes a change that has one and undoes a change that has none.
"""

import re
from pathlib import Path

from filelock import FileLock

from relief import paths
from relief.errors import ReliefError
from relief.store import journal
from relief.store.runs import run_ids

RUN_ID = re.compile(r"\d{8}-\d{6}-\d{3}")
PUBLISHED, ROLLED_BACK, HELD, PRUNED = "published", "rolled back to", "held", "pruned"
BEING_PRUNED = ".pruning"


def lock() -> FileLock:
    """Held while the pointer changes, a run is deleted or a run is signed."""
    return FileLock(paths.private_folder() / "live.lock", is_singleton=True)


def _file(suffix: str = ".txt") -> Path:
    return paths.home() / f"live{suffix}"


def _read(path: Path) -> list[str]:
    """Nothing, if the file is missing or damaged."""
    listed = path.read_text(encoding="ascii", errors="replace").split() if path.exists() else []
    return listed if all(map(RUN_ID.fullmatch, listed)) else []


def _journalled() -> list[str]:
    """What the pointer should hold, by the journal's events."""
    published: list[str] = []
    for event in journal.read("events").itertuples():
        if event.event == ROLLED_BACK and event.run in published:
            del published[len(published) - published[::-1].index(event.run) :]
        elif event.event in (PUBLISHED, ROLLED_BACK):
            published.append(event.run)
    return published


def published() -> list[str]:
    """If the pointer is missing or damaged, readers go on with the journal's account of it."""
    recover()
    return _read(_file()) or _journalled()


def move(to: list[str], who: str, event: str, reason: str) -> None:
    previous = next(reversed(published()), None)
    paths.write_text(_file(".draft"), "\n".join(to) + "\n")
    journal.append("events", who, {"run": to[-1], "event": event, "reason": reason, "previous_run": previous})
    _file(".draft").replace(_file())


def _interrupted_prunes() -> list[Path]:
    return list((paths.home() / "runs").glob(f"*{BEING_PRUNED}"))


def recover() -> None:
    draft = _file(".draft")
    if not (draft.exists() or _interrupted_prunes()):
        return
    with lock():
        if _read(draft) and _read(draft)[-1:] == _journalled()[-1:]:
            draft.replace(_file())
        draft.unlink(missing_ok=True)
        pruned = set(journal.read("events", event=PRUNED)["run"])
        for path in _interrupted_prunes():
            if path.stem in pruned:
                path.unlink()
            else:
                path.replace(path.with_suffix(".duckdb"))


def fault() -> str:
    """What is wrong with the pointer, if anything, and how to put it right."""
    if not paths.home().exists():
        return ""
    with lock():
        recover()
        pointed, journalled, known = _read(_file()), _journalled(), set(journal.read("events")["run"])
    if pointed:
        # A journal restored from an older backup has not heard of the newest runs.
        sound = pointed[-1:] == journalled[-1:] or (pointed[-1] in run_ids() and pointed[-1] not in known)
    else:
        sound = not (journalled or _file().exists() or (run_ids() and not known))
    if sound:
        return ""
    remedy = (
        f"By the journal, run {journalled[-1]} is live. Rebuild the file from the journal, on the Runs page or with: "
        "relief runs repair"
        if journalled
        else "The journal names no live run either. Publish the right one, or refresh without adding."
    )
    state = "disagrees with the journal" if pointed else "is damaged" if _file().exists() else "is missing"
    return f"live.txt, which names the live run, {state}, so nothing can be added or pruned. {remedy}"


def require_sound() -> None:
    if problem := fault():
        raise ReliefError(problem)


def rebuild() -> str:
    """Write the pointer afresh from the journal, and return the live run."""
    with lock():
        recover()
        if not (journalled := _journalled()):
            raise ReliefError("The journal names no live run. Publish one, or refresh.")
        paths.replace_text(_file(), "\n".join(journalled) + "\n")
    return journalled[-1]
