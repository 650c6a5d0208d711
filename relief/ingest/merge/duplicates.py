"""A complaint that appears twice counts once, by ID."""

from relief import sql
from relief.domain.fields import COMPLAINT_ID, FORM
from relief.errors import ReliefError

FINGERPRINT = "coalesce(id_number, (hash(lower(id_text)) >> 1)::BIGINT)"
HAS_ID = "(id_number IS NOT NULL OR id_text IS NOT NULL)"

# Sorting 8 bytes a row finds the few that recur several times faster than grouping them all.
REPEATED_IDS = f"""
CREATE TEMP TABLE repeated_ids AS
SELECT id FROM (SELECT {FINGERPRINT} AS id FROM staged WHERE {HAS_ID}) QUALIFY id = lag(id) OVER (ORDER BY id)
"""

COPIES = f"""
CREATE TEMP TABLE copies AS
SELECT dated.*, {COMPLAINT_ID} AS complaint_id, coalesce(id_number::TEXT, lower(id_text)) AS identity,
       sources.name, sources.text_only,
       row_number() OVER (
           PARTITION BY identity
           ORDER BY text_only, status IN ('open', 'untimely'), data_end DESC, carried, source DESC,
                    status, form_id, received, row
       ) AS place
FROM dated JOIN sources USING (source)
SEMI JOIN repeated_ids ON {FINGERPRINT} = repeated_ids.id
WHERE {HAS_ID}
"""

# Two labels differ only if both are stated, and they differ both as filed and once renamed.
DIFFERS = """
(kept_form.{0} != other_form.{0} AND lower(kept_filing.{0}) != lower(other_filing.{0})
 AND 'Not stated' NOT IN (kept_form.{0}, other_form.{0})) AS new_{0}
"""
PAIRS = f"""
CREATE TEMP VIEW pairs AS
SELECT kept, other, kept_form, other_form, other_filing, abs(kept.received - other.received) AS days_apart,
       {", ".join(DIFFERS.format(field) for field in ("product", "issue", "company"))},
       new_product::INT + new_issue::INT + new_company::INT AS differences
FROM copies kept
JOIN copies other ON kept.identity = other.identity AND kept.place = 1
JOIN forms kept_form ON kept_form.form_id = kept.form_id
JOIN forms other_form ON other_form.form_id = other.form_id
JOIN filings kept_filing ON kept_filing.filing_id = kept.filing_id
JOIN filings other_filing ON other_filing.filing_id = other.filing_id
"""

# A later extract may relabel a complaint or rename its company, and systems date one a few days apart.
PLAINLY_DIFFERENT = """
SELECT kept.complaint_id, kept.name, kept.row, kept.received, kept_form.product, kept_form.issue, kept_form.company,
       other.name, other.row, other.received, other_form.product, other_form.issue, other_form.company
FROM pairs
WHERE days_apart > 31 OR days_apart > 7 AND differences > 0 OR differences = 3
   OR (new_company OR differences = 2) AND (days_apart > 0 OR kept.source = other.source)
ORDER BY ALL LIMIT 1
"""

CONFLICTS = """
SELECT count(DISTINCT kept.identity) FROM pairs
WHERE kept.status != other.status AND other.status NOT IN ('open', 'untimely') OR differences > 0
"""

# The winning copy borrows what it lacks from the others: a sub-product or sub-issue only if its parent is the same.
LENDABLE = dict.fromkeys(FORM, "true") | {"sub_product": "NOT new_product", "sub_issue": "NOT new_issue"}
LABELS = ", ".join(
    f"coalesce(arg_min(other.{field}, other.place) FILTER (other_filing.{field} != 'Not stated' AND {lendable}), "
    f"any_value(kept.{field})) AS {field}"
    for field, lendable in LENDABLE.items()
)
MERGED = f"""
CREATE TEMP TABLE merged AS
SELECT source, row, id_number, id_text, received, response_id, status, text_only, best.* EXCLUDE (identity),
       text IS NOT NULL AS has_narrative
FROM copies JOIN (
    SELECT kept.identity, {LABELS}, arg_min(other.tag_group, other.place) AS tag_group,
           arg_min(other.amount, other.place) AS amount, arg_min(other.late, other.place) AS late,
           arg_min({{'source': other.source, 'row': other.row}}, other.place) FILTER (other.has_narrative) AS text
    FROM pairs GROUP BY kept.identity
) best USING (identity)
WHERE place = 1
"""


def merge_copies(con: sql.Connection) -> int:
    """Write `copies` (every row whose ID recurs) and `merged` (one for each ID); return the conflicts."""
    for statement in (REPEATED_IDS, COPIES, PAIRS):
        con.execute(statement)
    for clash in con.sql(PLAINLY_DIFFERENT).fetchall():
        place = "{}, row {:,} ({}, {}, {}, {})"
        raise ReliefError(
            f"The ID {clash[0]} is on two different complaints: {place.format(*clash[1:7])} and "
            f"{place.format(*clash[7:])}. Correct one of the IDs."
        )
    con.execute(MERGED)
    return sql.one(con, CONFLICTS)
