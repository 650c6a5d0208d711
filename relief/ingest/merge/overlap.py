"""Complaints that a new file repeats without their IDs, or under other IDs, and which would count twice.

A row's lookalikes are the earlier sources' rows with its day, product, issue and company. Without IDs, lookalikes are
taken for repeats. With IDs, a busy history has many by chance, so the same rows are also set against the days a week
before and after, where any lookalike is chance.
"""

from collections.abc import Iterator
from math import sqrt

import pandas as pd

from relief import sql
from relief.domain.sources import Source
from relief.ingest.merge.identity import HAS_ID
from relief.ingest.merge.state import Merge

MIN_REPEATS_WITHOUT_IDS = 2
MIN_REPEATS_WITH_IDS = 10
MIRRORED_SHARE = 0.9
"""Independent counts are equal for at most 37% of rows, which is when one complaint a day is expected."""

IDENTIFIED, BLANK_ID, NO_ID_COLUMN = range(3)
_COUNTED = ["same_day", "week_before", "week_after", "unidentified"]
_KEYED = f"""
SELECT source, received, key,
       CASE WHEN {HAS_ID} AND NOT ({{1}}) THEN {IDENTIFIED}
            WHEN has_ids THEN {BLANK_ID} ELSE {NO_ID_COLUMN} END AS kind
FROM {{0}} JOIN source_order USING (source) JOIN filing_keys USING (filing_id)
"""
# A stored complaint that is missing from the file may be there with its ID left blank.
_MISSING = "(source, row) IN (SELECT (source, row) FROM absent WHERE missing_from IS NOT NULL)"
CELLS = f"""
CREATE TEMP TABLE filing_keys AS SELECT filing_id, hash({{labels}}) AS key FROM filing_labels;
CREATE TEMP TABLE own AS
SELECT *, count(*) AS n FROM ({_KEYED.format("added", "false")})
SEMI JOIN shared_days USING (source, received) GROUP BY ALL;
CREATE TEMP TABLE probes AS
SELECT *, received + shift AS day
FROM (SELECT *, unnest([-7, 0, 7]) AS shift FROM own JOIN source_order USING (source));
CREATE TEMP TABLE others AS
SELECT *, count(*) AS n FROM ({_KEYED.format("history", _MISSING)})
SEMI JOIN (SELECT key, day AS received FROM probes) USING (key, received) GROUP BY ALL
"""
LOOKALIKES = f"""
WITH found AS (
    SELECT probes.source, probes.received, probes.key, probes.kind,
           sum(other.n) FILTER (shift = 0) AS same_day, sum(other.n) FILTER (shift < 0) AS week_before,
           sum(other.n) FILTER (shift > 0) AS week_after,
           sum(other.n) FILTER (shift = 0 AND probes.kind + other.kind >= {NO_ID_COLUMN}) AS unidentified
    FROM probes JOIN (FROM others JOIN source_order USING (source)) other
        ON other.key = probes.key AND other.received = day
    WHERE other.position < probes.position AND other.first_version != probes.first_version
    GROUP BY ALL
)
SELECT source, min(received) FILTER (same_day > 0) AS first, max(received) FILTER (same_day > 0) AS last,
       sum(n) AS rows, {", ".join(f"sum(least(n, coalesce({kind}, 0))) AS {kind}" for kind in _COUNTED)},
       coalesce(sum(n) FILTER (same_day = n), 0) AS mirrored
FROM own LEFT JOIN found USING (source, received, key, kind) GROUP BY source, kind ORDER BY source, kind
"""


def overlaps(merge: Merge) -> Iterator[str]:
    in_order = sorted(merge.sources, key=lambda source: (source.arrival, source.number))
    shared = _shared_days(merge, in_order)
    if shared.empty:
        return
    sql.save(merge.con, "shared_days", shared)
    facts = [(source.number, source.first_version, "complaint_id" in source.fields) for source in in_order]
    order = pd.DataFrame(facts, columns=["source", "first_version", "has_ids"]).reset_index(names="position")
    sql.save(merge.con, "source_order", order)
    named = all("company" in source.fields for source in in_order if not source.replaced)
    merge.con.execute(CELLS.format(labels="product, issue, company" if named else "product, issue"))
    for found in merge.con.sql(LOOKALIKES).df().itertuples():
        if found.unidentified >= max(MIN_REPEATS_WITHOUT_IDS, found.rows / 2):
            count, why = found.unidentified, "There are no IDs to match them by"
        elif found.same_day >= MIN_REPEATS_WITH_IDS and _beyond_chance(found):
            count, why = found.same_day, "Their IDs are different"
        else:
            continue
        yield (
            f"{merge.names[found.source]} seems to repeat {count:,.0f} complaints from another file, received "
            f"{found.first:%Y-%m-%d} to {found.last:%Y-%m-%d}. {why}, so they would count twice. Export it without "
            "those days, or add it and drop the missing complaints (--add --drop-missing), so that it replaces them."
        )


def _beyond_chance(found: pd.Series) -> bool:
    """Far fewer rows lack a lookalike than a week away, or the two files have the same counts almost everywhere."""
    unlike, by_chance = found.rows - found.same_day, found.rows - max(found.week_before, found.week_after)
    fewer = unlike <= by_chance / 3 and by_chance - unlike >= 3 * sqrt(by_chance + unlike) > 0
    return fewer or found.mirrored >= MIRRORED_SHARE * found.rows


def _shared_days(merge: Merge, in_order: list[Source]) -> pd.DataFrame:
    """Each new source's days that a source before it also covers."""
    covered, shared = pd.DatetimeIndex([]), []
    fresh = {source.number for source in merge.fresh}
    for source in in_order:
        if source.dates and not source.text_only:
            days = pd.date_range(*source.dates)
            if source.number in fresh:
                shared += [(source.number, day.date()) for day in days.intersection(covered)]
            covered = covered.union(days)
    return pd.DataFrame(shared, columns=["source", "received"])
