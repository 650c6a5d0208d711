"""One issue up close: its months, what its change is made of, its complaints, and either side of a fix."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd

from relief.queries.recent import completeness, recent_counts
from relief.queries.recorded import recorded_share
from relief.queries.view import View, complete_through, period_start
from relief.stats.decomposition import split_change
from relief.stats.intervals import divide, proportion
from relief.store.runs import Run

MONTHS_SHOWN = 36
PAGE_SIZE = 10
FIX_DAYS = 90
NEARLY_WHOLE = 0.8


@lru_cache(maxsize=64)
def by_month(run: Run, view: View) -> pd.DataFrame:
    """Counts, with the relief that the serving fit expects of the closed complaints, for the last three years."""
    counts = run.query(
        f"""SELECT month, sum(complaints)::INT AS complaints, sum(closed)::INT AS closed, sum(relief)::INT AS relief,
                   sum(closed * serving_score) AS expected_of_closed
            FROM {view.cells} GROUP BY month""",
        view.parameters,
    )
    months = run.manifest.within_coverage(run.table("months")[["month", "split", "covered"]])
    table = months.tail(MONTHS_SHOWN).merge(counts, how="left").fillna(0)
    month_ends = table["month"] + pd.offsets.MonthEnd()
    partial = (month_ends > pd.Timestamp(complete_through(run))) | (table.pop("covered") < NEARLY_WHOLE)
    seen = np.array(
        [recorded_share(run, view, first, last) for first, last in zip(table["month"], month_ends, strict=True)]
    )
    table, partial = table[seen > 0], (partial | (seen < 1))[seen > 0]
    return table.assign(complete=~partial, mature=table["split"] != "recent").drop(columns="split")


@dataclass
class Change:
    """The last complete window against the one before. Relief includes that expected from open complaints."""

    through: date
    complaints: tuple[float, float]
    relief: tuple[float, float]
    from_volume: float
    from_probability: float


def change(run: Run, view: View) -> Change | None:
    """None if the history does not cover two complete windows."""
    newest = run.manifest.incomplete_periods
    if completeness(run, view)[newest : newest + 2 * view.periods].min() < 1:
        return None
    counts = recent_counts(run, view, by_sub_issue=True)
    rows = view.narrow(counts.keys).index

    def total(measure: str) -> pd.Series:
        return pd.Series(
            [counts.total(measure, first, view.periods)[rows].sum() for first in (newest + view.periods, newest)]
        )

    complaints, relief = total("complaints"), total("relief") + total("open_scores")
    probability = (relief / complaints).ffill().bfill().fillna(0)
    parts = split_change(complaints[0], probability[0], complaints[1], probability[1])
    return Change(complete_through(run), tuple(complaints), tuple(relief), *parts)


def around_fix(run: Run, view: View, fixed: date) -> pd.DataFrame:
    """Up to 90 days either side of a fix, as far as the data is complete and the filter can see all of it."""
    first = max(fixed - timedelta(FIX_DAYS), run.manifest.data_start)
    last = min(fixed + timedelta(FIX_DAYS - 1), complete_through(run))
    sides = {"Before": (first, min(fixed - timedelta(1), last)), "After": (max(fixed, first), last)}
    rows = [
        run.query(
            f"""SELECT $side AS side, $since AS since, $through AS through, count(*) AS complaints,
                       count(outcome) AS closed, count(*) FILTER (outcome = 1) AS relief
                FROM {view.complaints} WHERE received BETWEEN $since AND $through""",
            view.parameters | {"side": side, "since": since, "through": through},
        ).assign(days=days)
        for side, (since, through) in sides.items()
        if (days := run.manifest.date_coverage.days_covered(since, through))
        and recorded_share(run, view, since, through) == 1
    ]
    if not rows:
        return pd.DataFrame()
    table = pd.concat(rows, ignore_index=True)
    return table.assign(
        per_30_days=30 * divide(table["complaints"], table["days"]),
        **proportion("relief_rate", table["relief"], table["closed"]),
    )


def _matching(run: Run, view: View, search: str, *, collapse: bool = True) -> tuple[str, dict]:
    """SQL for the window's matching complaints, with their form letter's `copies`. Collapsing keeps the newest."""
    found = "contains(lower(concat_ws(' ', complaint_id, sub_product, sub_issue, company, narrative)), lower($search))"
    rows = f"""
        SELECT source, row, complaint_id, received, sub_product, sub_issue, company,
               status::TEXT AS status, narrative, letter
        FROM {view.complaints} LEFT JOIN narratives USING (text_id)
        WHERE received BETWEEN $since AND $through AND {found if search else "true"}"""
    query = f"""
        WITH found AS MATERIALIZED ({rows})
        SELECT * EXCLUDE (letter), 1 AS copies FROM found WHERE letter IS NULL
        UNION ALL
        SELECT * EXCLUDE (letter), count(*) OVER (PARTITION BY letter) FROM found WHERE letter IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY letter ORDER BY received DESC, source, row) = 1 OR {not collapse}"""
    dates = {
        "since": period_start(run, view.periods - 1),
        "through": run.manifest.data_end,
    }
    return query, view.parameters | dates | ({"search": search} if search else {})


@lru_cache(maxsize=64)
def count_complaints(run: Run, view: View, search: str) -> tuple[int, int]:
    """How many complaints match, and how many entries they make once form letters are collapsed."""
    query, parameters = _matching(run, view, search)
    counted = run.query(f"SELECT coalesce(sum(copies), 0)::INT, count(*) FROM ({query})", parameters)
    return int(counted.iloc[0, 0]), int(counted.iloc[0, 1])


def complaints(
    run: Run, view: View, search: str, offset: int = 0, limit: int = PAGE_SIZE, *, collapse: bool = True
) -> pd.DataFrame:
    query, parameters = _matching(run, view, search, collapse=collapse)
    ordered = f"SELECT * EXCLUDE (source, row) FROM ({query}) ORDER BY received DESC, source, row"
    return run.query(f"{ordered} LIMIT {int(limit)} OFFSET {int(offset)}", parameters)
