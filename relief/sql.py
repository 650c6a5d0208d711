"""DuckDB plumbing shared by the layers that write a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

Connection = duckdb.DuckDBPyConnection

OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
MEMORY_LIMIT = "1GB"


@contextmanager
def connect(path: Path) -> Iterator[Connection]:
    """Open a new database that spills beside itself when it outgrows its memory."""
    con = duckdb.connect(path, config=OFFLINE | {"memory_limit": MEMORY_LIMIT, "preserve_insertion_order": False})
    with using(con):
        yield con


@contextmanager
def using(con: Connection) -> Iterator[None]:
    """Use a connection quietly, then close it. DuckDB turns Ctrl-C into an error, which is turned back."""
    with con:
        con.execute("SET enable_progress_bar = false")
        try:
            yield
        except RuntimeError as error:
            if str(error) != "Query interrupted":
                raise
            con.interrupt()
            raise KeyboardInterrupt from None


def save(con: Connection, name: str, frame: pd.DataFrame, *, temporary: bool = False) -> None:
    con.register("frame", frame)
    con.execute(f"CREATE OR REPLACE {'TEMP' * temporary} TABLE {name} AS FROM frame")
    con.unregister("frame")


def append(con: Connection, name: str, frame: pd.DataFrame) -> None:
    con.register("frame", frame)
    con.execute(f"INSERT INTO {name} BY NAME FROM frame")
    con.unregister("frame")


def one(con: Connection, query: str, parameters: Any = None) -> Any:
    """The first value of a query's first row, or None if it has no rows."""
    rows = con.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None
