"""Complaints that a new file repeats without their IDs, or under other IDs, and which would count twice.

A row's lookalikes are the earlier sources' rows with its day, product, issue and company. Without IDs, lookalikes are
taken for repeats. With IDs, a busy history has many by chance, so the same rows are also set against the days a week
before and after, where any lookalike is chance.
"""

from collections.abc import Iterator
from datetime import timedelta
from math import sqrt

import pandas as pd

from relief import sql
from relief.ingest.merge.identity import HAS_ID
from relief.ingest.merge.state import Merge

MIN_REPEATS_WITHOUT_IDS = 2
MIN_REPEATS_WITH_IDS = 10
MIRRORED_SHARE = 0.9
"""Independent counts are equal for at most 37% of rows, which is when one complaint a day is expected."""

IDENTIFIED, BLANK_ID, NO_ID_COLUMN = range(3)
_COUNTED = ["same_day", "week_before", "week_after", "unidentified"]
LOOKALIKES = f"""
WITH keyed AS NOT MATERIALIZED (
    SELECT source, first_version, arrival, received, key,
           CASE WHEN {HAS_ID} THEN {IDENTIFIED} WHEN list_contains($with_ids, source) THEN {BLANK_ID}
                ELSE {NO_ID_COLUMN} END AS kind
    FROM history JOIN sources USING (source) JOIN (SELECT form_id, hash({{labels}}) AS key FROM forms) USING (form_id)
    WHERE received BETWEEN $first AND $last
), own AS (
    SELECT *, count(*) AS n FROM keyed SEMI JOIN shared_days USING (source, received) GROUP BY ALL
), found AS (
    SELECT own.source, own.received, own.key, own.kind,
           count(*) FILTER (shift = 0) AS same_day, count(*) FILTER (shift < 0) AS week_before,
           count(*) FILTER (shift > 0) AS week_after,
           count(*) FILTER (shift = 0 AND own.kind + other.kind >= {NO_ID_COLUMN}) AS unidentified
    FROM (SELECT *, unnest([-7, 0, 7]) AS shift FROM own) own
    JOIN keyed other ON other.key = own.key AND other.received = own.received + shift
    WHERE (other.arrival, other.source) < (own.arrival, own.source) AND other.first_version != own.first_version
    GROUP BY ALL
)
SELECT source, min(received) FILTER (same_day > 0) AS first, max(received) FILTER (same_day > 0) AS last,
       sum(n) AS rows, {", ".join(f"sum(least(n, coalesce({kind}, 0))) AS {kind}" for kind in _COUNTED)},
       coalesce(sum(n) FILTER (same_day = n), 0) AS mirrored
FROM own LEFT JOIN found USING (source, received, key, kind) GROUP BY source, kind ORDER BY source, kind
"""


def overlaps(merge: Merge) -> Iterator[str]:
    shared = _shared_days(merge)
    if shared.empty:
        return
    sql.save(merge.con, "shared_days", shared)
    in_use = [source for source in merge.sources if not (source.replaced or source.text_only)]
    labels = "product, issue, company" if all("company" in source.fields for source in in_use) else "product, issue"
    parameters = {
        "with_ids": [source.number for source in merge.sources if "complaint_id" in source.fields] or [-1],
        "first": shared["received"].min() - timedelta(7),
        "last": shared["received"].max() + timedelta(7),
    }
    for found in merge.con.execute(LOOKALIKES.format(labels=labels), parameters).df().itertuples():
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


def _shared_days(merge: Merge) -> pd.DataFrame:
    """Each new source's days that a source before it also covers."""
    covered, shared = pd.DatetimeIndex([]), []
    fresh = {source.number for source in merge.fresh}
    for source in sorted(merge.sources, key=lambda source: (source.arrival, source.number)):
        if source.dates and not source.text_only:
            days = pd.date_range(*source.dates)
            if source.number in fresh:
                shared += [(source.number, day.date()) for day in days.intersection(covered)]
            covered = covered.union(days)
    return pd.DataFrame(shared, columns=["source", "received"])
