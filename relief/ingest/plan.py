"""Settle what a refresh reads and what it builds on, from its request and the live run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from relief.errors import ReliefError
from relief.ingest.sources import files
from relief.store import history, journal, live, pointer
from relief.store.manifest import Request
from relief.store.runs import Run, UnreadableRunError, manifest_of, open_run, run_ids


@dataclass
class Plan:
    request: Request
    """With whatever it left unsaid taken from the live run."""
    previous: Run | None = None
    """The run whose history the files add to or replace."""
    repeating: bool = False
    live_id: str | None = None

    def unreachable(self) -> list[str]:
        """A note for each folder or file that a repeat should read, and which has gone."""
        watched = self.request.watched if self.repeating else []
        return [f"{path} is no longer there, so nothing was read from it." for path in watched if not path.exists()]

    def rolled_back(self) -> dict[str, str]:
        """In a repeat: the hashes of the files in runs that the owner has rolled back from, each with its run."""
        abandoned = set(journal.read("events", event=pointer.ROLLED_BACK)["previous_run"]) if self.repeating else set()
        found: dict[str, str] = {}
        for run_id in abandoned.intersection(run_ids()):
            with suppress(UnreadableRunError):
                found |= {source.sha256: run_id for source in manifest_of(run_id).reconciliation.in_use}
        return found

    def inputs(self) -> list[Path]:
        """The files named and, in a repeat, whatever is new where the history's earlier files came from."""
        watched = []
        if self.repeating and self.previous:
            # A file that was read before dimensions were kept has those to add.
            in_use = self.previous.manifest.reconciliation.in_use
            known = {source.sha256 for source in in_use} - {each.sha256 for each in in_use if each.dimensions is None}
            found = [file for path in self.request.watched for file in files.found_at(path)]
            watched = [file for file in found if history.sha256(file) not in known]
        return files.expand(self.request.files + watched)


def make_plan(request: Request) -> Plan:
    if request.sample and (request.files or request.bureau or request.add):
        raise ReliefError("The generated sample never mixes with real data. Use --sample alone.")
    if request.drop_missing and not (request.add and (request.files or request.bureau)):
        raise ReliefError(
            "--drop-missing needs --add and a file, whose dates say where to look for missing complaints."
        )
    repeating, live_id = request.is_repeat, live.live_id()
    if repeating:
        request = _repeat(request)
    if not request.add:
        return Plan(request, _replaceable(live_id, request), repeating, live_id)
    pointer.require_sound()
    previous = _intact(live_id) if live_id else None
    if previous and not previous.manifest.generated:
        return Plan(request.extending(previous.manifest.request), previous, repeating, live_id)
    if not (request.files or request.bureau):
        raise ReliefError("There is no real history to rebuild from yet. Name a file, or use --bureau.")
    return Plan(request.model_copy(update={"add": False, "drop_missing": False}), live_id=live_id)


def _repeat(request: Request) -> Request:
    if not live.live_id():
        raise ReliefError("There is no live run to repeat. Name a file, or use --bureau or --sample.")
    last = live.live_run().manifest.request.repeated()
    present = [path for path in last.files if files.found_at(path)]
    if present != last.files and not last.add:
        raise ReliefError(
            f"The live run's source ({last.describe()}) is no longer all there. Name the files, or rebuild from "
            "the stored history with: relief refresh --add"
        )
    # One file is a snapshot, and replaces the history. Several are extracts, which may be overwritten or tidied away.
    extracts = len(last.files) + last.bureau > 1 or any(path.is_dir() for path in last.files)
    changes = {"files": present, "as_of": request.as_of, "company": request.company or last.company}
    return last.model_copy(
        update=changes | {"narratives": request.narratives or last.narratives, "add": last.add or extracts}
    )


def _intact(run_id: str) -> Run:
    """The run may have been opened a while ago, and damage since then must not be passed on to the next."""
    run = open_run(run_id)
    run.require_intact()
    return run


def _replaceable(live_id: str | None, request: Request) -> Run | None:
    """Even a history that is being replaced is built on, so that the complaints it has are not stored again."""
    with suppress(UnreadableRunError):
        if live_id and (run := _intact(live_id)).manifest.generated == request.sample:
            return run
    return None
