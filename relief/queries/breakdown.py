"""One issue's complaints by the values of a dimension, against all other issues'."""

from functools import lru_cache

import pandas as pd
from scipy.special import betainc

from relief.queries.view import View, period_start
from relief.stats.intervals import divide, proportion, wilson
from relief.store.runs import Run


@lru_cache(maxsize=64)
def breakdown(run: Run, view: View, dimension: str) -> pd.DataFrame:
    """A row for each `value` with complaints in the window, most first. Any filter on this dimension is lifted.

    `share_of_issue` is the value's share of the issue's complaints, and `share_of_others` its share of all others.
    It is `concentrated` if the first is the larger beyond chance, with the false alarm rate shared among the values.
    """
    view = view.without(dimension)
    others = view.population
    in_issue = " AND ".join(f"{field} = ${field}" for field in view.chosen)
    table = run.query(
        f"""SELECT value, sum(complaints)::INT AS complaints, sum(closed)::INT AS closed, sum(relief)::INT AS relief,
                   sum(others)::INT AS others
            FROM (
                SELECT slice_id, count(*) FILTER (in_issue) AS complaints, count(*) FILTER (NOT in_issue) AS others,
                       count(outcome) FILTER (in_issue) AS closed,
                       count(*) FILTER (in_issue AND outcome = 1) AS relief
                FROM (SELECT *, {in_issue} AS in_issue FROM {others.complaints})
                WHERE received BETWEEN $since AND $through GROUP BY slice_id
            ) JOIN (FROM slices WHERE dimension = $by) USING (slice_id)
            GROUP BY value ORDER BY complaints DESC, value""",
        view.parameters
        | {"by": dimension, "since": period_start(run, view.periods - 1), "through": run.manifest.data_end},
    )
    complaints, total, others_total = table["complaints"], table["complaints"].sum(), table["others"].sum()
    # The others' share is itself uncertain, so its upper limit is what the issue's must exceed.
    p_values = betainc(complaints.clip(lower=1), total - complaints + 1, wilson(table["others"], others_total, z=1)[1])
    rules = run.rules.ranking
    table = table.assign(
        share_of_issue=divide(complaints, total),
        share_of_others=divide(table["others"], others_total),
        **proportion("relief_rate", table["relief"], table["closed"]),
        concentrated=(p_values * len(table) < rules.false_alarm_rate) & (complaints >= rules.min_cases),
    )
    return table[complaints > 0].drop(columns="others")
