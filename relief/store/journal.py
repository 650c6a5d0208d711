"""What people decided: who is fixing an issue, sign-offs, and what was done with runs. Entries are only added."""

import getpass
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any, Literal

import pandas as pd

from relief import paths
from relief.errors import ReliefError

FORMAT = 1

Table = Literal["actions", "signoffs", "events"]
COLUMNS: dict[Table, str] = {
    "actions": "generated INTEGER, product TEXT, issue TEXT, sub_issue TEXT, field TEXT, value TEXT",
    "signoffs": "run TEXT, model TEXT, decision TEXT, findings TEXT, override TEXT, report_sha256 TEXT, report BLOB",
    "events": "run TEXT, event TEXT, reason TEXT",
}


def local_user() -> str:
    return getpass.getuser()


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"


@contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    path = paths.private_folder() / "journal.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=30)) as con, con:
            (found,) = con.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise ReliefError(
                    f"The journal has format {found}, and this version of Relief reads up to {FORMAT}. Upgrade Relief."
                )
            if not found:
                con.executescript(f"BEGIN IMMEDIATE; {_schema()} PRAGMA user_version = {FORMAT}; COMMIT;")
            yield con
    except sqlite3.DatabaseError as error:
        raise ReliefError(
            f"The journal cannot be used ({error}). Check that the disk has room; if the file is damaged, restore "
            "journal.sqlite from a backup."
        ) from None


def _schema() -> str:
    return "".join(
        f"CREATE TABLE IF NOT EXISTS {table} (entry INTEGER PRIMARY KEY, at TEXT, who TEXT, {columns});"
        + "".join(
            f"CREATE TRIGGER IF NOT EXISTS no_{change}_{table} BEFORE {change} ON {table} "
            "BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;"
            for change in ("update", "delete")
        )
        for table, columns in COLUMNS.items()
    )


def append(table: Table, who: str, *entries: dict[str, Any]) -> None:
    """Add the entries together, or not at all."""
    with _connect() as con:
        for entry in entries:
            row = {"at": now(), "who": who} | entry
            con.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
                [*row.values()],
            )


def read(table: Table, **where: Any) -> pd.DataFrame:
    """Entries, oldest first, without the stored reports."""
    columns = [column.split()[0] for column in COLUMNS[table].split(", ") if "BLOB" not in column]
    names = ["entry", "at", "who", *columns]
    condition = " AND ".join(f"{name} = :{name}" for name in where) or "1"
    with _connect() as con:
        rows = con.execute(f"SELECT {', '.join(names)} FROM {table} WHERE {condition} ORDER BY entry", where)
        return pd.DataFrame(rows.fetchall(), columns=names)


def version(table: Table) -> tuple:
    """Changes whenever an entry is added."""
    with _connect() as con:
        return con.execute(f"SELECT max(entry), at FROM {table}").fetchone()


def stored_report(entry: int) -> tuple[bytes, str]:
    """A sign-off's compressed report, and the hash that the report had when signed."""
    with _connect() as con:
        return con.execute("SELECT report, report_sha256 FROM signoffs WHERE entry = ?", [int(entry)]).fetchone()
