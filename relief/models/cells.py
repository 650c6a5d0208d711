"""Complaints counted into cells. Fitting and measuring on counts is exact, and far cheaper than on rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from relief import sql
from relief.domain.constants import PERIOD_DAYS
from relief.domain.coverage import STRAY_DAYS, DateCoverage, find_coverage
from relief.domain.fields import FORM, ISSUE
from relief.errors import ReliefError
from relief.store import counts, tables

PERIODS_FOR_PAGES = 72
"""Three years: the longest window, the one before it, and a year in which to learn how much each issue varies."""


@dataclass
class Cells:
    forms: pd.DataFrame
    """One row for each form, indexed by its number."""
    by_month: pd.DataFrame
    """Counts by form, month and tag group."""
    by_period: pd.DataFrame
    """Counts by form and 15-day period."""
    date_coverage: DateCoverage
    strays: int

    @cached_property
    def months(self) -> pd.DataFrame:
        """Each month's counts, and the share of its days that the data has `covered`."""
        months = self.by_month.groupby("month")[["complaints", "closed", "relief", "in_progress"]].sum()
        return months.assign(covered=self.date_coverage.share_of_months(months.index))

    def weighted(self, weights: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each form's closed complaints and relief cases, summed over months with these weights."""
        vector = weights.reindex(self.months.index, fill_value=0).to_numpy(float)
        return self._matrices[0] @ vector, self._matrices[1] @ vector

    @cached_property
    def _matrices(self) -> list[sparse.csr_array]:
        place = self.by_month["form_id"], self.months.index.get_indexer(self.by_month["month"])
        shape = len(self.forms), len(self.months)
        return [sparse.csr_array((self.by_month[count].astype(float), place), shape) for count in ("closed", "relief")]

    @cached_property
    def issues(self) -> sparse.csr_array:
        """Multiplying by it sums forms into their issues."""
        issue_of = self.forms.groupby(ISSUE).ngroup().to_numpy()
        return sparse.csr_array((np.ones(len(issue_of)), (issue_of, np.arange(len(issue_of)))))

    def per_period(self, count: str, periods: int) -> sparse.csc_array:
        """One count, with a row for each form and a column for each of the newest periods."""
        rows = self.by_period[(self.by_period["period"] < periods) & (self.by_period[count] > 0)]
        return sparse.csc_array(
            (rows[count].astype(float), (rows["form_id"], rows["period"])), (len(self.forms), periods)
        )

    def periods_since(self, month: pd.Timestamp) -> int:
        """The newest period that ends within or before this month."""
        return math.ceil((self.date_coverage.end - (month + pd.offsets.MonthEnd()).date()).days / PERIOD_DAYS)


def count_cells(
    con: sql.Connection, as_of: date | None, hidden_days: int, extracts: Iterable[tuple[date, date]] = ()
) -> Cells:
    """Write the tables `cells` and `periods`, and load the counts. `extracts` has each file's first and last day."""
    tables.create_views(con, as_of, hidden_days)
    every_day = counts.by_day(con)
    daily = every_day[every_day.index <= (as_of or date.max)]
    if daily.empty:
        raise ReliefError(f"No complaint was received by {as_of}. Choose a later --as-of date.")
    _refuse_monthly_dates(daily)
    date_coverage = find_coverage(daily, extracts)
    if as_of and (as_of - date_coverage.end).days <= STRAY_DAYS and len(daily) < len(every_day):
        date_coverage = replace(date_coverage, end=as_of)
    tables.write(con, "cells", f"{counts.by_month('complaints')} ORDER BY form_id, month, tag_group")
    by_period = counts.by_period("complaints", date_coverage.start, date_coverage.end)
    con.execute(f"CREATE TEMP TABLE all_periods AS {by_period}")
    tables.write(con, "periods", f"FROM all_periods WHERE period < {PERIODS_FOR_PAGES} ORDER BY form_id, period")
    return Cells(
        forms=con.sql(f"SELECT {', '.join(FORM)} FROM forms ORDER BY form_id").df().astype("category"),
        by_month=con.sql("FROM cells ORDER BY form_id, month, tag_group").df(),
        by_period=con.sql("SELECT form_id, period, complaints, closed, relief FROM all_periods").df(),
        date_coverage=date_coverage,
        strays=int(daily[daily.index > date_coverage.end].sum()),
    )


def _refuse_monthly_dates(daily: pd.Series) -> None:
    busiest_days = daily.groupby(pd.DatetimeIndex(daily.index).to_period("M")).max()
    if daily.sum() >= 5 * len(busiest_days) >= 15 and busiest_days.sum() >= 0.95 * daily.sum():
        raise ReliefError(
            f"Each month's complaints share one date received, such as {daily.idxmax()}. The ranking counts days, so "
            "it needs the day on which each was received. Export the full dates, and check date_order in "
            "rules/columns.yaml."
        )
