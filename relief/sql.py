"""DuckDB plumbing."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

Connection = duckdb.DuckDBPyConnection

OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
MEMORY_LIMIT = "1GB"
BLOCK_BYTES = 32 * 1024
"""The smallest that DuckDB can bit-pack. Each table takes a block, so at the default a small run fills 7 MB."""


@contextmanager
def connect(path: Path) -> Iterator[Connection]:
    """Open a new database that spills beside itself when it outgrows its memory."""
    settings: dict[str, Any] = {
        "memory_limit": MEMORY_LIMIT,
        "preserve_insertion_order": False,
        "temp_directory": f"{path}.tmp",
    }
    con = duckdb.connect(config=OFFLINE | settings)
    with using(con):
        con.execute(f"ATTACH {quoted(path)} AS run (BLOCK_SIZE {BLOCK_BYTES}); USE run")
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


def save(con: Connection, name: str, frame: pd.DataFrame) -> None:
    """Keep a frame as a temporary table."""
    con.register("frame", frame)
    con.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM frame")
    con.unregister("frame")


def quoted(text: str | Path) -> str:
    """A string literal, for statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def literal_path(path: Path) -> str:
    """A string literal for a file to read. DuckDB would take brackets in a folder's name for a pattern."""
    return quoted(glob.escape(str(path)))


def one(con: Connection, query: str, parameters: Any = None) -> Any:
    """The first value of a query's first row, or None if it has no rows."""
    rows = con.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None
