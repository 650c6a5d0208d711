"""Read files into a database that is thrown away afterwards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from relief import sql
from relief.ingest import files
from relief.ingest.history import write_history
from relief.ingest.reconciliation import Reconciliation
from relief.ingest.sheet import HeaderReader
from relief.ingest.staging import Staging
from relief.rules import Taxonomy


@contextmanager
def scratch_history(
    paths: Sequence[Path], headers: HeaderReader, taxonomy: Taxonomy, company: str | None = None
) -> Iterator[tuple[sql.Connection, Reconciliation]]:
    with TemporaryDirectory(prefix="relief-") as folder, sql.connect(Path(folder, "scratch.duckdb")) as con:
        staging = Staging(Path(folder), headers)
        staging.add_files(files.expand(paths))
        yield con, write_history(con, staging, taxonomy, company)
