"""What the reader has chosen to look at, and the recent counts behind it."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd

from relief.domain import labels
from relief.domain.fields import DEFAULT_WINDOW, ISSUE, PERIOD_DAYS, SUB_ISSUE
from relief.store.runs import Run

MEASURES = {
    **{name: name for name in ("complaints", "closed", "relief", "non_monetary", "untimely", "amounts", "amount")},
    "scores": "complaints * serving_score",
    "open_scores": "(complaints - closed) * serving_score",
}


@dataclass(frozen=True)
class View:
    window: int = DEFAULT_WINDOW
    product: str | None = None
    company: str | None = None
    by_sub_issue: bool = False
    issue: str | None = None
    sub_issue: str | None = None

    @property
    def periods(self) -> int:
        return self.window // PERIOD_DAYS

    @property
    def level(self) -> list[str]:
        return SUB_ISSUE if self.by_sub_issue else ISSUE

    @property
    def chosen(self) -> dict[str, str]:
        return {field: value for field in ("company", *SUB_ISSUE) if (value := getattr(self, field))}

    @property
    def forms(self) -> str:
        """SQL for the forms in view, to be run with `chosen` as its parameters."""
        return f"(FROM scored_forms WHERE {' AND '.join(f'{field} = ${field}' for field in self.chosen) or 'true'})"

    def narrow(self, table: pd.DataFrame) -> pd.DataFrame:
        for field in self.chosen.keys() & set(table):
            table = table[table[field] == self.chosen[field]]
        return table

    def describe(self, run: Run) -> str:
        scope = ", ".join(self.chosen.values()) or "All products and companies"
        return f"{scope}; complaints received {period_start(run, self.periods - 1)} to {run.manifest.data_end}"


def period_end(run: Run, period: int) -> date:
    return run.manifest.data_end - timedelta(PERIOD_DAYS * int(period))


def period_start(run: Run, period: int) -> date:
    """Never before the data does."""
    return max(period_end(run, period) - timedelta(PERIOD_DAYS - 1), run.manifest.data_start)


def spelled(run: Run, field: str, typed: str | None) -> str | None:
    """A typed product or company as the run spells it."""
    return labels.find(field, typed, run.labels([field])[field]) if typed else None


@dataclass
class Counts:
    """For each measure, an array with a row for each of `keys` and a column for each period, newest first."""

    keys: pd.DataFrame
    arrays: dict[str, np.ndarray]

    def __getitem__(self, measure: str) -> np.ndarray:
        return self.arrays[measure]

    def total(self, measure: str, first: int, periods: int) -> np.ndarray:
        return self.arrays[measure][:, first : first + periods].sum(axis=1)


@lru_cache(maxsize=32)
def recent_counts(run: Run, company: str | None, by_sub_issue: bool) -> Counts:
    view, periods = View(company=company, by_sub_issue=by_sub_issue), len(run.manifest.coverage)
    rows = run.query(
        f"""SELECT {", ".join(view.level)}, period, dense_rank() OVER (ORDER BY {", ".join(view.level)}) - 1 AS key,
                   {", ".join(f"sum({value})::DOUBLE AS {name}" for name, value in MEASURES.items())}
            FROM periods JOIN {view.forms} USING (form_id) WHERE period < {periods}
            GROUP BY {", ".join(view.level)}, period""",
        view.chosen,
    )
    keys = rows.drop_duplicates("key").sort_values("key")[view.level].reset_index(drop=True)
    arrays = {name: np.zeros((len(keys), periods)) for name in MEASURES}
    for name, array in arrays.items():
        array[rows["key"], rows["period"]] = rows[name]
    return Counts(keys, arrays)
