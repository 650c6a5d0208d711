"""The complaints that a filter by dimension cannot see, because their file had no such column."""

from dataclasses import replace
from datetime import date
from functools import lru_cache

import pandas as pd

from relief.queries.view import View
from relief.store.runs import Run

NEARLY_ALL = 0.98


def unrecorded(run: Run, view: View) -> pd.Series:
    """How many there are, by day received."""
    return _by_day(run, view.population)["unrecorded"]


def recorded_share(run: Run, view: View, first: date, last: date) -> float:
    """The share of these days' complaints that the filter can see. Nearly all counts as all."""
    complaints, unseen = (
        _by_day(run, view.population).loc[pd.Timestamp(first) : pd.Timestamp(last)].to_numpy().sum(axis=0)
    )
    share = 1 - unseen / max(complaints, 1)
    return 1.0 if share >= NEARLY_ALL else float(share)


def unrecorded_warning(run: Run, view: View) -> str:
    days = unrecorded(run, view)
    if not days.any():
        return ""
    first, last = days.index[days > 0][[0, -1]]
    return (
        f"{days.sum():,} complaints, received {first:%Y-%m-%d} to {last:%Y-%m-%d}, came from files without "
        f"{' or '.join(dimension for dimension, _ in view.where)}, so this filter leaves them out of every count. "
        "Expected cases allow for that. Adding those files again, with that column, brings them in."
    )


@lru_cache(maxsize=32)
def _by_day(run: Run, population: View) -> pd.DataFrame:
    dimensions = [dimension for dimension, _ in population.where]
    sources = [source for source in run.manifest.reconciliation.in_use if not source.text_only]
    if all(set(dimensions) <= set(source.dimensions or []) for source in sources):
        return pd.DataFrame({"complaints": 0, "unrecorded": 0}, pd.DatetimeIndex([]))
    everyone = replace(population, where=())
    slices = "FROM slices WHERE list_contains($dimensions, dimension) GROUP BY 1 HAVING count(*) = len($dimensions)"
    return run.query(
        f"""SELECT received, count(*) AS complaints,
                   count(*) FILTER (slice_id NOT IN (SELECT slice_id {slices})) AS unrecorded
            FROM {everyone.complaints} GROUP BY received ORDER BY received""",
        everyone.parameters | {"dimensions": dimensions},
    ).set_index("received")
