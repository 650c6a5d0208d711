"""Staged rows become one history: each complaint once, and every other row accounted for."""

import json
from typing import get_args

import pandas as pd

from relief import sql
from relief.domain.fields import FORM, Status, TagGroup
from relief.domain.reconciliation import DUPLICATE, ROW_NUMBERS_SHOWN, LeftOut, Reconciliation
from relief.errors import ReliefError
from relief.ingest.clean.codebook import CODED
from relief.ingest.clean.staging import Staging
from relief.ingest.merge.duplicates import merge_copies
from relief.ingest.merge.forms import write_forms
from relief.rules import Taxonomy

COLUMNS = (
    "source, row, id_number, id_text, received, filing_id, form_id, response_id, status, tag_group, late, amount, "
    "has_narrative"
)

DATED = f"""
CREATE TEMP VIEW dated AS
SELECT source, row, id_number, id_text, d.meaning AS received, filing_id, form_id, response AS response_id,
       r.meaning AS status, t.meaning AS tag_group, l.meaning AS late, a.meaning AS amount, has_narrative,
       {", ".join(FORM)}
FROM staged
JOIN filing_codes USING ({", ".join(FORM)})
JOIN received_codes d ON d.code = staged.received AND d.meaning IS NOT NULL
JOIN response_codes r ON r.code = staged.response
JOIN tags_codes t ON t.code = staged.tags
JOIN timely_codes l ON l.code = staged.timely
JOIN amount_codes a ON a.code = staged.amount
"""

HISTORY = f"""
CREATE TABLE history AS
SELECT {COLUMNS} FROM dated ANTI JOIN copies USING (source, row) ANTI JOIN text_only USING (source)
UNION ALL
SELECT {COLUMNS} FROM merged JOIN filing_codes USING ({", ".join(FORM)}) WHERE NOT text_only
"""

# Form letters open alike once case, masking, numbers and punctuation are gone.
NARRATIVES = """
CREATE MACRO letters(text) AS regexp_replace(lower(text), 'x{2,}|[^\\pL]+', '', 'g');
CREATE TABLE narratives AS
SELECT *, md5_number_lower(left(letters(left(narrative, 500)), 200)) AS letter
FROM (
    SELECT * FROM texts ANTI JOIN copies USING (source, row)
    SEMI JOIN (FROM history WHERE has_narrative) USING (source, row)
    UNION ALL
    SELECT merged.source, merged.row, narrative
    FROM texts JOIN merged ON merged.text.source = texts.source AND merged.text.row = texts.row AND NOT text_only
)
"""

LEFT_OUT = f"""
CREATE TABLE left_out AS
SELECT source, row, CASE WHEN NOT d.blank THEN 'date received cannot be read'
                         WHEN p.blank AND i.blank AND r.blank AND id_number IS NULL AND id_text IS NULL
                             AND NOT has_narrative THEN 'empty row'
                         ELSE 'no date received' END AS reason
FROM staged
JOIN received_codes d ON d.code = staged.received AND d.meaning IS NULL
JOIN product_codes p ON p.code = staged.product
JOIN issue_codes i ON i.code = staged.issue
JOIN response_codes r ON r.code = staged.response
UNION ALL
SELECT source, row, '{DUPLICATE}' FROM copies WHERE place > 1
UNION ALL
SELECT source, row, 'only in the narrative archive'
FROM dated SEMI JOIN text_only USING (source) ANTI JOIN (FROM copies WHERE place > 1) USING (source, row)
"""

OTHER_COMPANIES = """
SELECT source, row, 'another company' AS reason FROM staged
SEMI JOIN (FROM received_codes WHERE meaning IS NOT NULL) d ON d.code = staged.received
ANTI JOIN filing_codes USING (company)
"""

TOTALS = """
SELECT count(*) AS complaints, min(received) AS first_received, max(received) AS last_received,
       count(*) FILTER (status = 'relief') AS monetary_relief,
       count(*) FILTER (status IN ('open', 'untimely')) AS no_outcome,
       count(*) FILTER (has_narrative) AS with_narrative,
       count(*) FILTER (tag_group != 'No tag'::TAG_GROUP) AS tagged
FROM history
"""

TYPES = {
    "received": "DATE",
    "response": "STATUS",
    "tags": "TAG_GROUP",
    "timely": "BOOLEAN",
    "amount": "DOUBLE",
}
REMEDIES = {
    "response": "the outcome {word} is not known. Add this line to rules/columns.yaml under \"outcomes:\", with "
    "one meaning: {word}: relief | non_monetary | no_relief | open | untimely",
    "tags": "the tag {word} is not known. Add this line to rules/columns.yaml under \"tags:\", with one meaning: "
    "{word}: Older American | Servicemember | No tag",
    "timely": "the timeliness {word} is not known. Add this line to rules/columns.yaml under \"timely:\", with one "
    "meaning: {word}: on_time | late",
    "amount": "the amount {word} is not a number. Write it like 1234.50, or leave it empty.",
}  # fmt: skip


def write_history(
    con: sql.Connection, staging: Staging, taxonomy: Taxonomy, company: str | None = None
) -> Reconciliation:
    """Write the tables `history`, `narratives`, `forms`, `filings`, `responses`, `sources` and `left_out`."""
    _expose(con, staging)
    company = write_forms(con, staging, taxonomy, company, "staged")
    _refuse_unknown_words(con, staging)
    con.execute(DATED)
    conflicts = merge_copies(con)
    if sql.one(con, f"SELECT count(*) FROM merged ANTI JOIN filing_codes USING ({', '.join(FORM)})"):
        write_forms(con, staging, taxonomy, company, "(FROM staged UNION ALL BY NAME FROM merged)")  # Borrowed labels.
    for statement in (HISTORY, NARRATIVES, LEFT_OUT):
        con.execute(statement)
    con.execute("CREATE TABLE responses AS SELECT code AS response_id, word AS response FROM response_codes")
    return _reconcile(con, staging, company, conflicts)


def _expose(con: sql.Connection, staging: Staging) -> None:
    con.execute(f"CREATE TYPE STATUS AS ENUM {get_args(Status)}; CREATE TYPE TAG_GROUP AS ENUM {get_args(TagGroup)}")
    for view, prefix in {"staged": "rows", "texts": "texts"}.items():
        con.register(view, con.read_parquet([str(path) for path in staging.folder.glob(f"{prefix}-*.parquet")]))
    for field in CODED:
        sql.save(con, f"{field}_codes", staging.codes(field).astype({"code": "int32"}), temporary=True)
        if field in TYPES:
            con.execute(f"ALTER TABLE {field}_codes ALTER meaning TYPE {TYPES[field]}")
    sources = pd.DataFrame(
        [source.model_dump(include={"name", "text_only", "carried", "data_end"}) for source in staging.sources]
    )
    sql.save(con, "sources", sources.reset_index(names="source"))
    con.execute("CREATE TEMP TABLE text_only AS SELECT source FROM sources WHERE text_only")


def _refuse_unknown_words(con: sql.Connection, staging: Staging) -> None:
    for field, remedy in REMEDIES.items():
        unknown = con.sql(f"""
            SELECT source, row, c.word FROM staged
            JOIN {field}_codes c ON c.code = staged.{field} AND c.meaning IS NULL AND NOT c.blank
            JOIN received_codes d ON d.code = staged.received AND d.meaning IS NOT NULL
            SEMI JOIN filing_codes USING (company)
            QUALIFY row_number() OVER (PARTITION BY c.word ORDER BY source, row) = 1
            ORDER BY ALL LIMIT 10
        """).fetchall()
        if unknown:
            source, row, _ = unknown[0]
            first, *others = (json.dumps(word.strip()[:80], ensure_ascii=False) for *_, word in unknown)
            raise ReliefError(
                f"{staging.sources[source].name}, row {row:,}: {remedy.format(word=first)}"
                + (f" (likewise {', '.join(others)})" if others else "")
            )


def _reconcile(con: sql.Connection, staging: Staging, company: str | None, conflicts: int) -> Reconciliation:
    rows = f"(FROM left_out UNION ALL {OTHER_COMPANIES})" if company else "left_out"
    left_out = [
        LeftOut(source=staging.sources[source].name, reason=reason, count=count, rows=first)
        for source, reason, count, first in con.sql(
            f"SELECT source, reason, count(*), min(row, {ROW_NUMBERS_SHOWN}) FROM {rows} GROUP BY ALL ORDER BY ALL"
        ).fetchall()
    ]
    totals = con.sql(TOTALS).to_arrow_table().to_pylist()[0]
    if not totals["complaints"]:
        raise ReliefError("No complaint with a date received is left to work with.")
    duplicates = sum(entry.count for entry in left_out if entry.reason == DUPLICATE)
    result = Reconciliation(
        **totals,
        read=sum(source.read for source in staging.sources),
        duplicates=duplicates,
        set_aside=sum(entry.count for entry in left_out) - duplicates,
        conflicts=conflicts,
        left_out=left_out,
        sources=staging.sources,
        notes=staging.notes + _unmatched_headers(staging),
        company=company,
    )
    if result.read != result.complaints + result.duplicates + result.set_aside:
        raise ReliefError(f"The rows do not add up, so nothing was stored. Expected {result.equation()}.")
    return result


def _unmatched_headers(staging: Staging) -> list[str]:
    found = {field for source in staging.sources for field in source.fields}
    return [
        f'rules/columns.yaml reads {field} from "{header}", but no file has that column.'
        for header, field in staging.headers.rules.columns.items()
        if field not in found and staging.headers.needs_outcome
    ]
