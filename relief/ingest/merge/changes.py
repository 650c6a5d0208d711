"""Count what each file does to the stored complaints: new, updated by field, unchanged and missing."""

from collections import defaultdict
from collections.abc import Collection

from relief import sql
from relief.domain.fields import COMPLAINT_NAME, NOT_STATED, STATUS_WORDS
from relief.domain.sources import Changes, Example, FieldChange
from relief.ingest.merge import versions
from relief.ingest.merge.identity import ID_OF_ONE
from relief.ingest.merge.state import Merge

EXAMPLES = 3
MISSING_EXAMPLES = 5


def count_changes(merge: Merge, kept: dict[int, int]) -> dict[int, Changes]:
    """By source, given how many of each one's rows were `kept`. Also writes the view `edits`."""
    con = merge.con
    con.execute(f"CREATE TEMP VIEW edits AS {versions.side_by_side(merge, 'revised', 'other', 'result')}")
    changes = {source: Changes(new=rows) for source, rows in kept.items()}
    for source, pairs in con.sql("""
        SELECT source, sum(pairs) FROM (SELECT source, pairs FROM identical UNION ALL SELECT one.source, 1 FROM revised)
        GROUP BY ALL
    """).fetchall():
        changes[source].new -= pairs
        changes[source].unchanged = pairs
    _count_updates(merge, changes)
    for source, missing, dropped, examples in con.sql(f"""
        SELECT missing_from, count(missing_from), count(*) FILTER (dropped),
               min({COMPLAINT_NAME}, {MISSING_EXAMPLES}) FILTER (missing_from IS NOT NULL)
        FROM absent JOIN sources USING (source) GROUP BY ALL
    """).fetchall():
        # What is dropped outside every file's dates is put down to the last file read.
        found = changes.setdefault(max(kept, default=-1) if source is None else source, Changes())
        found.missing += missing
        found.dropped += dropped
        found.missing_examples += examples or []
    return changes


def _count_updates(merge: Merge, changes: dict[int, Changes]) -> None:
    fields = versions.shown_fields(merge)
    differs = {column: f"before.{column} IS DISTINCT FROM after.{column}" for column in fields.values()}
    per_field = [
        f"row(count(*) FILTER ({test}), arg_min([{ID_OF_ONE}, before.{c}::TEXT, after.{c}::TEXT], one.row, {EXAMPLES}) "
        f"FILTER ({test}))"
        for c, test in differs.items()
    ]
    query = f"SELECT one.source, count(*), {', '.join(per_field)} FROM edits WHERE {' OR '.join(differs.values())}"
    for source, updated, *found in merge.con.sql(f"{query} GROUP BY one.source").fetchall():
        changes[source].updated = updated
        changes[source].unchanged -= updated
        changes[source].by_field = [
            FieldChange(field=field, count=count, examples=[_example(field, *each) for each in examples])
            for field, (count, examples) in zip(fields, found, strict=True)
            if count
        ]


def _example(field: str, complaint_id: str, before: str | None, after: str | None) -> Example:
    if field == "narrative":  # An account is kept for ever, so it quotes no one's words.
        before, after = "Earlier text" if before else None, "New text" if after else None
    if field == "outcome":
        before, after = STATUS_WORDS.get(before or ""), STATUS_WORDS.get(after or "")
    return Example(complaint_id=complaint_id, before=before or NOT_STATED, after=after or NOT_STATED)


def total(each: Collection[Changes]) -> Changes:
    by_field: dict[str, list[FieldChange]] = defaultdict(list)
    for change in (change for changes in each for change in changes.by_field):
        by_field[change.field].append(change)
    return Changes(
        new=sum(changes.new for changes in each),
        updated=sum(changes.updated for changes in each),
        unchanged=sum(changes.unchanged for changes in each),
        missing=sum(changes.missing for changes in each),
        dropped=sum(changes.dropped for changes in each),
        missing_examples=[name for changes in each for name in changes.missing_examples][:MISSING_EXAMPLES],
        by_field=[
            FieldChange(
                field=field,
                count=sum(part.count for part in parts),
                examples=[example for part in parts for example in part.examples][:EXAMPLES],
            )
            for field, parts in by_field.items()
        ],
    )


def note_changed_dates(merge: Merge, shown: int = 50) -> int:
    """Name the IDs that came back with another date, and return how many did."""
    count = sql.one(merge.con, "SELECT count(DISTINCT complaint_id) FROM changed_dates")
    listed = merge.con.sql(f"""
        SELECT concat(complaint_id, ' (', min(other_received), ' and ', max(received), ')') FROM changed_dates
        GROUP BY complaint_id ORDER BY min(row(source, row)) LIMIT {shown}
    """).fetchall()
    if count:
        rest = " After the refresh, relief export changed_dates lists them all." if count > shown else ""
        merge.notes.append(
            f"IDs that came back with another date received: {count:,}. Each is counted once, as the newer version "
            f"has it. {', '.join(text for (text,) in listed)}.{rest}"
        )
    return count
