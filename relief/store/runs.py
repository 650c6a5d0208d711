"""Reading runs. Each is one DuckDB file that never changes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from relief import paths, sql
from relief.errors import ReliefError
from relief.models.explain import Weights, serving_weights
from relief.rules import RankingRules, Taxonomy
from relief.store.manifest import FORMAT, Manifest

BATCH_ROWS = 100_000


class UnreadableRunError(ReliefError):
    pass


class Run:
    def __init__(self, path: Path) -> None:
        self.id, self.path = path.stem, path
        with self._reading():
            self._con = duckdb.connect(path, read_only=True, config=sql.OFFLINE | {"memory_limit": "2GB"})
        with self.cursor() as cursor:
            stored = json.loads(sql.one(cursor, "SELECT json FROM manifest"))
        if stored["format"] > FORMAT:
            raise UnreadableRunError(
                f"Run {self.id} has format {stored['format']}, and this version of Relief reads up to {FORMAT}. "
                "Upgrade Relief, or publish an older run."
            )
        self.manifest = Manifest.model_validate(stored)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.BinderException, duckdb.ParserException, duckdb.OutOfMemoryException):
            raise  # The fault is the query's, not the file's.
        except duckdb.Error as error:
            raise UnreadableRunError(
                f"Run {self.id} is damaged and cannot be read. The owner can roll back to an earlier run, on the "
                "Runs page or with `relief runs rollback`, or refresh from the files again."
            ) from error

    @contextmanager
    def cursor(self) -> Iterator[sql.Connection]:
        """A connection of the caller's own, as threads that share one break each other's results."""
        with self._reading(), sql.using(cursor := self._con.cursor()):
            yield cursor

    def query(self, query: str, parameters: Any = None) -> pd.DataFrame:
        with self.cursor() as cursor:
            return cursor.execute(query, parameters).df()

    def stream(self, query: str, parameters: Any = None) -> Iterator[pa.RecordBatch]:
        with self.cursor() as cursor:
            yield from cursor.sql(query, params=parameters).to_arrow_reader(BATCH_ROWS)

    def table(self, name: str, model: str | None = None) -> pd.DataFrame:
        """A small stored table, or one model's rows of it, in the order written."""
        table = _cached(self, f"FROM {name} ORDER BY rowid")
        return table[table["model"] == model].reset_index(drop=True) if model else table.copy(deep=False)

    def missed_critical(self, model: str) -> list[str]:
        return self.table("gates", model).query("critical and result != 'pass'")["gate"].tolist()

    def labels(self, fields: Sequence[str]) -> pd.DataFrame:
        """The combinations of these form fields that complaints in use have, sorted."""
        return _cached(
            self,
            f"SELECT DISTINCT {', '.join(fields)} FROM forms SEMI JOIN cells USING (form_id) ORDER BY ALL",
        )

    @cached_property
    def weights(self) -> Weights:
        return serving_weights(self.query("SELECT term, key, serving FROM coefficients"))

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy.model_validate(self.manifest.rules["taxonomy"])

    @cached_property
    def ranking_rules(self) -> RankingRules:
        return RankingRules.model_validate(self.manifest.rules["ranking"])


@lru_cache(maxsize=128)
def _cached(run: Run, query: str) -> pd.DataFrame:
    return run.query(query)


def path_of(run_id: str) -> Path:
    return paths.home() / "runs" / f"{run_id}.duckdb"


def run_ids() -> list[str]:
    """Newest first."""
    return sorted((path.stem for path in (paths.home() / "runs").glob("*.duckdb")), reverse=True)


def open_run(run_id: str) -> Run:
    return _open(*_version(run_id))


def manifest_of(run_id: str) -> Manifest:
    """For listing many runs without keeping them open."""
    return _manifest(*_version(run_id))


def _version(run_id: str) -> tuple[Path, int, int]:
    if run_id not in run_ids():
        raise UnreadableRunError(f"There is no run {run_id}. The Runs page and `relief runs` list those that exist.")
    status = path_of(run_id).stat()
    return path_of(run_id), status.st_mtime_ns, status.st_size


@lru_cache(maxsize=4)
def _open(path: Path, *version: int) -> Run:
    return Run(path)


@lru_cache(maxsize=1024)
def _manifest(path: Path, *version: int) -> Manifest:
    return Run(path).manifest
