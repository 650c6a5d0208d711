"""A complaint that appears twice counts once, by ID."""

import numpy as np
import pandas as pd

from relief import sql
from relief.errors import ReliefError
from relief.vocabulary import COMPLAINT_ID

FINGERPRINT = "coalesce(id_number, (hash(lower(id_text)) >> 1)::BIGINT)"
HAS_ID = "(id_number IS NOT NULL OR id_text IS NOT NULL)"

COPIES = f"""
CREATE TEMP TABLE copies AS
SELECT dated.*, {COMPLAINT_ID} AS complaint_id, coalesce(id_number::TEXT, lower(id_text)) AS identity,
       sources.name, sources.text_only,
       row_number() OVER (
           PARTITION BY identity
           ORDER BY text_only, status IN ('open', 'untimely'), data_end DESC, source DESC,
                    status, form_id, received, row
       ) AS place
FROM dated JOIN sources USING (source)
SEMI JOIN repeated_ids ON {FINGERPRINT} = repeated_ids.id
WHERE {HAS_ID}
"""

PAIRS = """
CREATE TEMP VIEW pairs AS
SELECT kept, other, kept_form, other_form, abs(kept.received - other.received) AS days_apart
FROM copies kept
JOIN copies other ON kept.identity = other.identity AND kept.place = 1 AND other.place > 1
JOIN forms kept_form ON kept_form.form_id = kept.form_id
JOIN forms other_form ON other_form.form_id = other.form_id
"""

# A later extract may relabel a complaint, and systems date one a few days apart. Both at once is another complaint.
PLAINLY_DIFFERENT = """
SELECT kept.complaint_id, kept.name, kept.row, kept.received, kept_form.product, kept_form.issue,
       other.name, other.row, other.received, other_form.product, other_form.issue
FROM pairs
WHERE days_apart > 365
   OR days_apart > 7 AND (
          kept_form.product != other_form.product OR kept_form.issue != other_form.issue
          OR kept_form.company != other_form.company AND 'Not stated' NOT IN (kept_form.company, other_form.company))
   OR kept_form.product != other_form.product AND kept_form.issue != other_form.issue
      AND (days_apart > 0 OR kept.source = other.source)
ORDER BY ALL LIMIT 1
"""

CONFLICTS = """
SELECT count(DISTINCT kept.identity) FROM pairs
WHERE kept.status != other.status AND other.status NOT IN ('open', 'untimely')
   OR kept_form.product != other_form.product OR kept_form.issue != other_form.issue
"""

# The winning copy borrows what it lacks from the others.
MERGED = """
CREATE TEMP TABLE merged AS
SELECT kept.* REPLACE (best.tag_group AS tag_group, best.amount AS amount, best.text IS NOT NULL AS has_narrative),
       best.text
FROM copies kept JOIN (
    SELECT identity, arg_min(tag_group, place) AS tag_group, arg_min(amount, place) AS amount,
           arg_min({'source': source, 'row': row}, place) FILTER (has_narrative) AS text
    FROM copies GROUP BY identity
) best USING (identity)
WHERE place = 1
"""


def merge_copies(con: sql.Connection) -> int:
    """Write `copies` (every row whose ID recurs) and `merged` (one for each ID); return the conflicts."""
    # Sorting 8 bytes a row finds the few that recur several times faster than grouping them all.
    ids = con.sql(f"SELECT {FINGERPRINT} AS id FROM staged WHERE {HAS_ID}").to_arrow_table()["id"].to_numpy()
    ids = np.sort(ids)
    sql.save(con, "repeated_ids", pd.DataFrame({"id": np.unique(ids[1:][ids[1:] == ids[:-1]])}), temporary=True)
    del ids
    con.execute(COPIES)
    con.execute(PAIRS)
    for clash in con.sql(PLAINLY_DIFFERENT).fetchall():
        place = "{}, row {:,} ({}, {}, {})"
        raise ReliefError(
            f"The ID {clash[0]} is on two different complaints: {place.format(*clash[1:6])} and "
            f"{place.format(*clash[6:])}. Correct one of the IDs."
        )
    con.execute(MERGED)
    return sql.one(con, CONFLICTS)
