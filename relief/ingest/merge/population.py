"""Whether new files are plainly about another population than the history.

A crisis adds complaints to the usual ones, and must reach the team. So a change in the mix alone is no concern. These
are: the usual complaints stop, every product multiplies, days long past gain many, or the labels are strangers.
"""

from collections.abc import Iterator
from datetime import date, timedelta

import pandas as pd

from relief.domain.constants import PERIOD_DAYS
from relief.ingest.merge.state import Merge
from relief.store.manifest import Manifest
from relief.store.tables import CURRENT_RECORDS

ENOUGH = 20
"""Fewer complaints than this say little about where they came from."""
USUAL_DAYS = 180
SETTLED_DAYS = 60
"""By this age nearly every complaint has been published."""
MIN_NEW_DAYS = 5
PACE_FACTOR = 3
LATE_SHARE = 0.1
STRANGER_SHARES = {"company": 0.5, "product": 0.8, "issue": 0.75}
LONGEST_SKIP_DAYS = 120
"""A skipped month or quarter is named and allowed for. A longer hole is more likely a wrong year."""

ADVICE = "If it is the wrong file, leave this run unpublished, and take the file out of any folder that is read."


def another_population(merge: Merge, previous: Manifest) -> list[str]:
    old = previous.reconciliation.extracts
    new = [source.dates for source in merge.fresh if source.dates]
    if not (old and new):
        return []
    end = max(last for _, last in old)
    since = min(end - timedelta(USUAL_DAYS + SETTLED_DAYS), *(first for first, _ in new))
    before, after = (_daily(merge, table, since) for table in ("stored", f"({CURRENT_RECORDS.format('')})"))
    new_days = pd.DatetimeIndex(sorted({day for dates in new for day in pd.date_range(*dates)}))
    names = ", ".join(merge.names[source.number] for source in merge.fresh[:3])
    later = new_days[new_days > pd.Timestamp(end)]
    if len(later) and (skipped := (later[0].date() - end).days - 1) > LONGEST_SKIP_DAYS:
        return [
            f"The history ends on {end} and {names} goes on from {later[0]:%Y-%m-%d}, which leaves {skipped:,} days "
            "with no complaints. Check the year of its dates, or add the extracts in between first."
        ]
    signs = [
        *_strangers(merge),
        *_changed_pace(before, after, new_days, end),
        *_late_additions(merge, before, after, new_days, end, previous),
    ]
    return [f"{names} looks like another population than the history. {' '.join(signs)} {ADVICE}"] if signs else []


def _daily(merge: Merge, table: str, since: date) -> pd.DataFrame:
    """Complaints, with a row for each day and a column for each product."""
    counts = merge.con.sql(f"""
        SELECT received, coalesce(product, '') AS product, count(*) AS n
        FROM {table} JOIN filing_labels USING (filing_id) WHERE received >= '{since}' GROUP BY ALL
    """).df()
    return counts.pivot(index="received", columns="product", values="n").fillna(0).sort_index()


def _strangers(merge: Merge) -> Iterator[str]:
    for field, share in STRANGER_SHARES.items():
        known = f"SELECT {field} FROM filing_labels SEMI JOIN memory.previous.filings USING (filing_id)"
        stated, unknown, commonest = merge.con.sql(f"""
            SELECT count(*), count(*) FILTER (stranger), mode({field}) FILTER (stranger) FROM (
                SELECT {field}, {field} NOT IN ({known} WHERE {field} IS NOT NULL) AS stranger
                FROM added JOIN filing_labels USING (filing_id)
                WHERE {field} IS NOT NULL AND EXISTS ({known} WHERE {field} IS NOT NULL)
            )
        """).fetchall()[0]
        if unknown >= max(ENOUGH, share * stated):
            yield (
                f"{unknown:,} of its {stated:,} new complaints have a label that the history has never had as its "
                f'{field}, such as "{commonest}". Check that column; if it is only a new name, add it to '
                "rules/taxonomy.yaml."
            )


def _changed_pace(before: pd.DataFrame, after: pd.DataFrame, new_days: pd.DatetimeIndex, end: date) -> Iterator[str]:
    """What the files bring, against what the history's pace would bring in the days that they add to it.

    Complaints published late fill the history's last weeks as the new days fall short, so both are counted.
    """
    days, last = (new_days > pd.Timestamp(end)).sum(), pd.Timestamp(end)
    recent = before[last - pd.Timedelta(days=USUAL_DAYS - 1) : last]
    if days < MIN_NEW_DAYS or recent.empty:
        return
    expected = recent.sum() / ((last - recent.index[0]).days + 1) * days
    gained = after.sub(before, fill_value=0).fillna(0)[last - pd.Timedelta(days=SETTLED_DAYS) :].sum()
    ratios, weights = gained[expected.index] / expected, expected / expected.sum()
    stopped, multiplied = ratios < 1 / PACE_FACTOR, ratios > PACE_FACTOR
    if expected[stopped].sum() >= ENOUGH and weights[stopped].sum() > 0.5:
        product = expected[stopped].idxmax()
    elif gained.sum() >= ENOUGH * PACE_FACTOR and weights[multiplied].sum() > 0.9:
        product = expected[multiplied].idxmax()
    else:
        return
    yield (
        f'For the {days:,} days after {end}, it brings {gained[product]:,.0f} complaints about "{product}", where the '
        f"history's pace would bring about {expected[product]:,.0f}. If those days come in several files, add them "
        "together."
    )


def _late_additions(
    merge: Merge, before: pd.DataFrame, after: pd.DataFrame, new_days: pd.DatetimeIndex, end: date, previous: Manifest
) -> Iterator[str]:
    """A file that has some of the history's complaints is from its system, and is given the benefit of a long lag."""
    related = merge.con.sql("(SELECT 1 FROM identical) UNION ALL (SELECT 1 FROM revised) LIMIT 1").fetchall()
    lag = max(previous.incomplete_periods * PERIOD_DAYS, merge.rules.ranking.publication_lag_days)
    settled = pd.Timestamp(end - timedelta(max(lag, SETTLED_DAYS) if related else lag))
    days = before.index.intersection(new_days[new_days <= settled])
    had, has = (counts.reindex(days).sum().sum() for counts in (before, after))
    if has - had >= max(ENOUGH, LATE_SHARE * had):
        yield (
            f"It adds {has - had:,.0f} complaints to days up to {days.max():%Y-%m-%d}, for which the history already "
            f"had {had:,.0f}."
        )
