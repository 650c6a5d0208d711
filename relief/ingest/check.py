"""Read files into a database that is thrown away afterwards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from relief import sql
from relief.domain.reconciliation import Reconciliation
from relief.ingest.clean.staging import Staging
from relief.ingest.formats.source_table import HeaderReader
from relief.ingest.merge.history import write_history
from relief.ingest.sources import files
from relief.rules import Taxonomy


@contextmanager
def scratch_history(
    paths: Sequence[Path], headers: HeaderReader, taxonomy: Taxonomy, company: str | None = None
) -> Iterator[tuple[sql.Connection, Reconciliation]]:
    with TemporaryDirectory(prefix="relief-") as folder, sql.connect(Path(folder, "scratch.duckdb")) as con:
        staging = Staging(Path(folder), headers)
        staging.add_files(files.expand(paths))
        yield con, write_history(con, staging, taxonomy, company)
