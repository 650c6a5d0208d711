"""Open a run of any released format as if it had today's."""

import json
from collections import defaultdict
from pathlib import Path

from relief import rules, sql
from relief.errors import ReliefError
from relief.store import history
from relief.store.manifest import FORMAT, Manifest
from relief.store.tables import TABLES, as_declared
from relief.store.upgrades import RUN_STEPS

STORED_COLUMNS = """
SELECT table_name, column_name FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_oid, table_oid)
WHERE database_name = 'file'
"""


class UnreadableRunError(ReliefError):
    pass


def attach(con: sql.Connection, path: Path) -> Manifest:
    """Attach a run's file as the database `file`, and return its manifest, upgraded but for its `format`."""
    con.execute(f"ATTACH {sql.quoted(path)} AS file (READ_ONLY, TYPE duckdb)")
    stored = json.loads(sql.one(con, "SELECT json FROM file.manifest"))
    if stored["format"] > FORMAT:
        raise UnreadableRunError(
            f"Run {path.stem} has format {stored['format']}, and this version of Relief reads up to {FORMAT}. "
            "Upgrade Relief, or publish an older run."
        )
    for version in range(stored["format"], FORMAT):
        stored = RUN_STEPS[version].manifest(stored)
    return Manifest.model_validate(stored | {"rules": rules.from_stored(stored["rules"])})


def create_views(con: sql.Connection, manifest: Manifest, schema: str) -> set[str]:
    """Give `schema` a view of the attached run for each declared table, and return the tables that the run lacks."""
    columns: dict[str, set[str]] = defaultdict(set)
    for table, column in con.sql(STORED_COLUMNS).fetchall():
        columns[table].add(column)
    found = {table: f"file.{table}" for table in columns}
    changed = history.readers(manifest.segments, [sql.literal_path(segment.path) for segment in manifest.segments])
    for version in range(manifest.format, FORMAT):
        step, earlier = RUN_STEPS[version], found | changed
        for name, query in step.lookups.items():
            earlier[name] = f"{schema}.{name}_{version}"
            con.execute(f"CREATE TABLE {earlier[name]} AS {query.format(**earlier)}")
        changed |= {table: f"({query.format(**earlier)})" for table, query in step.tables.items()}
    columns |= {table: set(con.sql(f"FROM {rows}").columns) for table, rows in changed.items()}
    found |= changed
    views = [f"CREATE VIEW {schema}.{t} AS {as_declared(t, found.get(t, ''), columns[t])}" for t in TABLES]
    con.execute("; ".join(views))
    return TABLES.keys() - found.keys()
