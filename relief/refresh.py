"""A refresh from start to end: settle what to read, build a run in scratch space, then publish or hold it."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import duckdb

from relief import __version__, paths, rules, sql
from relief.domain.fields import METADATA, SEED
from relief.errors import ReliefError
from relief.ingest.clean.staging import Staging
from relief.ingest.formats.source_table import HeaderReader
from relief.ingest.merge.history import write_history
from relief.ingest.merge.previous import carry
from relief.ingest.sources import bureau, files, sample
from relief.jobs import job
from relief.store import live
from relief.store.manifest import Manifest, Request, read_challenges
from relief.store.runs import Run, open_run, path_of
from relief.train import train
from relief.validation.gates import check_rules

SPARE_BYTES = 50 * 10**6
DISK_FULL = "The disk is full, so the refresh stopped. The live run is untouched. Free some space, or prune old runs."


def refresh(request: Request, who: str) -> job.Progress:
    """Build a run and offer it. Whatever goes wrong, the live run is left alone."""
    with _disk_errors(), job.exclusive(who) as progress, _disk_errors():
        scratch = job.scratch()
        progress.stage("Checking the rules and the source")
        run_rules, operations = rules.load_run_rules(), rules.load(rules.Operations)
        check_rules(run_rules.gates)
        repeating = request.is_repeat
        request, base = _settle(request)
        with sql.connect(scratch / "run.duckdb") as con:
            inputs = files.expand(request.files + (_new_files(request, base) if base and repeating else []))
            staging = Staging(scratch, HeaderReader(run_rules.columns))
            _read(request, inputs, base, staging, operations, progress)
            if base:
                if company := base.manifest.request.company:
                    staging.assume_company(company)
                carry(staging, base.manifest.reconciliation.sources, base.stream, repeating=repeating)
            if request.narratives and not request.sample:
                _add_narratives(request, staging, operations, progress)
            progress.stage("Merging into one history")
            reconciliation = write_history(con, staging, run_rules.taxonomy, request.company)
            results = train(con, run_rules, request.as_of, progress)
            progress.stage("Saving the run")
            created = datetime.now(UTC)
            manifest = Manifest(
                id=f"{created:%Y%m%d-%H%M%S}-{created.microsecond // 1000:03}",
                created=created,
                started_by=who,
                code_version=__version__,
                seed=SEED,
                request=request.model_copy(update={"company": reconciliation.company}),
                reconciliation=reconciliation,
                rules=run_rules.model_dump(mode="json"),
                challenges=read_challenges(),
                **results,
            )
            con.execute("CREATE TABLE manifest AS SELECT ? AS json", [manifest.model_dump_json()])
            con.execute("CHECKPOINT")
        _store(scratch / "run.duckdb", manifest.id)
        held = live.offer(open_run(manifest.id), who)
        progress.state, progress.message = "held" if held else "done", _outcome(manifest, held)
        if operations.keep_runs:
            live.prune(operations.keep_runs, "the retention rule")
    return progress


def _settle(request: Request) -> tuple[Request, Run | None]:
    """The request with what it leaves unsaid taken from the live run, and the run whose history it extends."""
    if request.sample and (request.files or request.bureau or request.add):
        raise ReliefError("The generated sample never mixes with real data. Use --sample alone.")
    if request.is_repeat:
        if not live.live_id():
            raise ReliefError("There is no live run to repeat. Name a file, or use --bureau or --sample.")
        last = live.live_run().manifest.request.repeated()
        present = [path for path in last.files if path.exists()]
        if present != last.files and not last.add:
            raise ReliefError(
                f"The live run's source ({last.describe()}) is no longer all there. Name the files, or rebuild from "
                "the history stored in the run with: relief refresh --add"
            )
        changes = {"files": present, "as_of": request.as_of, "company": request.company or last.company}
        request = last.model_copy(update=changes | {"narratives": request.narratives or last.narratives})
    if not request.add:
        return request, None
    base = live.live_run() if live.live_id() else None
    if base and not base.manifest.generated:
        return request.extending(base.manifest.request), base
    if not (request.files or request.bureau):
        raise ReliefError("There is no real history to rebuild from yet. Name a file, or use --bureau.")
    return request.model_copy(update={"add": False}), None


def _new_files(request: Request, base: Run) -> list[Path]:
    """What has appeared or changed where the history's earlier files came from."""
    stored = {source.sha256 for source in base.manifest.reconciliation.sources}
    return [file for path in request.watched for file in files.found_at(path) if files.sha256(file) not in stored]


def _read(
    request: Request,
    inputs: list[Path],
    base: Run | None,
    staging: Staging,
    operations: rules.Operations,
    progress: job.Progress,
) -> None:
    staging.on_rows = lambda rows: progress.note(f"{rows:,} rows")
    downloads = []
    if request.sample:
        inputs = [staging.folder / "generated-sample.parquet"]
        sample.generate().to_parquet(inputs[0])
    if request.bureau:
        progress.stage("Downloading from the Bureau")
        downloads = [bureau.bulk_file(operations.bureau, partial(_note_bytes, progress))]
    _check_disk(inputs + downloads, base)
    progress.stage("Reading complaints")
    staging.add_files(inputs, optional=not request.files)
    with bureau.distrusting(downloads, operations.bureau.bulk_url):
        staging.add_files(downloads)


def _add_narratives(request: Request, staging: Staging, operations: rules.Operations, progress: job.Progress) -> None:
    progress.stage("Adding narratives from the Bureau's archive")
    end = request.as_of or staging.data_end()
    archives = bureau.narrative_archives(operations.bureau, end, partial(_note_bytes, progress))
    _check_disk(archives, None)
    with bureau.distrusting(archives, operations.bureau.archive_url):
        staging.add_files(archives, text_only=True)


def _note_bytes(progress: job.Progress, done: int, total: int) -> None:
    progress.note(f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB")


def _check_disk(inputs: list[Path], base: Run | None) -> None:
    """Scratch files and the run together take less room than the unpacked input."""
    unpacked = sum(content.size for path in inputs for content in files.unpack(path))
    needed = SPARE_BYTES + unpacked + (4 * base.path.stat().st_size if base else 0)
    if needed > (free := shutil.disk_usage(paths.home()).free):
        raise ReliefError(
            f"The disk is too full: this refresh may need {needed / 1e6:,.0f} MB and {free / 1e6:,.0f} MB are free. "
            "Free some space, or prune old runs."
        )


@contextmanager
def _disk_errors() -> Iterator[None]:
    full = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
    try:
        yield
    except (OSError, duckdb.Error) as error:
        if any(words in str(error) for words in full):
            raise ReliefError(DISK_FULL) from None
        raise


def _store(built: Path, run_id: str) -> None:
    paths.private_folder("runs")
    with built.open("rb+") as stream:
        os.fsync(stream.fileno())
    built.replace(path_of(run_id))


def _outcome(manifest: Manifest, held: list[str]) -> str:
    lines = [f"{manifest.reconciliation.equation()}.", *manifest.reconciliation.warnings(), *manifest.date_warnings()]
    lines.append(
        f"Data through {manifest.data_end}. The metadata model is {manifest.models[METADATA].conclusion} by its gates."
    )
    if not held:
        return "\n".join([*lines, f"Run {manifest.id} is live."])
    publish = f'To publish it, use the Runs page or: relief runs publish {manifest.id} --reason "..."'
    return "\n".join([*lines, f"Run {manifest.id} is held, and the live run is unchanged.", *held, publish])
