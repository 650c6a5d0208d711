"""The recent counts behind the ranking and the tests for change."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from relief.domain.fields import ISSUE, SUB_ISSUE
from relief.queries.view import View, period_start
from relief.store import counts
from relief.store.runs import Run

MEASURES = {
    **{name: name for name in ("complaints", "closed", "relief", "non_monetary", "untimely", "amounts", "amount")},
    "scores": "complaints * serving_score",
    "open_scores": "(complaints - closed) * serving_score",
}
NEARLY_ALL = 0.98


@dataclass
class Counts:
    """For each measure, an array with a row for each of `keys` and a column for each period, newest first."""

    keys: pd.DataFrame
    arrays: dict[str, np.ndarray]

    def __getitem__(self, measure: str) -> np.ndarray:
        return self.arrays[measure]

    def total(self, measure: str, first: int, periods: int) -> np.ndarray:
        return self.arrays[measure][:, first : first + periods].sum(axis=1)


def recent_counts(run: Run, view: View, by_sub_issue: bool = False) -> Counts:
    """For every issue of the view's population, whatever product or issue the view has chosen."""
    return (_by_sub_issue if by_sub_issue else _by_issue)(run, view.population)


@lru_cache(maxsize=32)
def _by_sub_issue(run: Run, population: View) -> Counts:
    level, periods = ", ".join(SUB_ISSUE), len(run.manifest.completeness)
    rows = run.query(
        f"""SELECT {level}, period, dense_rank() OVER (ORDER BY {level}) - 1 AS key,
                   {", ".join(f"sum({value})::DOUBLE AS {name}" for name, value in MEASURES.items())}
            FROM {population.recent_periods(run)} WHERE period < {periods} GROUP BY {level}, period""",
        population.parameters,
    )
    keys = rows.drop_duplicates("key").sort_values("key")[SUB_ISSUE].reset_index(drop=True)
    arrays = {name: np.zeros((len(keys), periods)) for name in MEASURES}
    for name, array in arrays.items():
        array[rows["key"], rows["period"]] = rows[name]
    return Counts(keys, arrays)


@lru_cache(maxsize=32)
def _by_issue(run: Run, population: View) -> Counts:
    parts = _by_sub_issue(run, population)
    keys = parts.keys[ISSUE].drop_duplicates()
    sums = {name: np.add.reduceat(array, keys.index) if len(keys) else array for name, array in parts.arrays.items()}
    return Counts(keys.reset_index(drop=True), sums)


def completeness(run: Run, view: View) -> np.ndarray:
    """How much of each period the view can see. Complaints from a file without its dimension are missing from it."""
    return np.array(run.manifest.completeness) * recorded(run, view)


def recorded(run: Run, view: View) -> np.ndarray:
    """The share of each period's complaints that came from files with every dimension that the view filters by."""
    dimensions = tuple(dimension for dimension, _ in view.where)
    sources = [source for source in run.manifest.reconciliation.in_use if not source.text_only]
    if all(set(dimensions) <= set(source.dimensions or []) for source in sources):
        return np.ones(len(run.manifest.completeness))
    return _recorded(run, replace(view.population, where=()), dimensions)


@lru_cache(maxsize=32)
def _recorded(run: Run, population: View, dimensions: tuple[str, ...]) -> np.ndarray:
    share = np.ones(len(run.manifest.completeness))
    slices = "FROM slices WHERE list_contains($dimensions, dimension) GROUP BY 1 HAVING count(*) = len($dimensions)"
    rows = run.query(
        f"""SELECT {counts.period_of(run.manifest.data_end)} AS period,
                   avg((slice_id IN (SELECT slice_id {slices}))::INT) AS share
            FROM {population.complaints} WHERE received BETWEEN $since AND $through GROUP BY period""",
        population.parameters
        | {
            "dimensions": list(dimensions),
            "since": period_start(run, len(share) - 1),
            "through": run.manifest.data_end,
        },
    )
    share[rows["period"]] = rows["share"].mask(rows["share"] >= NEARLY_ALL, 1)
    return share
