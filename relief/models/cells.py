"""Complaints counted into cells. Fitting and measuring on counts is exact, and far cheaper than on rows."""

import math
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from relief import sql
from relief.domain.coverage import STRAY_DAYS, DateCoverage, find_coverage
from relief.domain.fields import COMPLAINT_ID, FORM, ISSUE, PERIOD_DAYS
from relief.errors import ReliefError

# The history stays whole in the run, so that a later `--add` loses nothing to an as-of date.
COMPLAINTS = f"""
CREATE VIEW complaints AS
SELECT *, {COMPLAINT_ID} AS complaint_id,
       CASE WHEN status = 'relief' THEN 1 WHEN status IN ('non_monetary', 'no_relief') THEN 0 END AS outcome
FROM ({{rows}})
"""
AS_OF = """
SELECT * REPLACE (if(received > '{known}', 'open'::STATUS, status) AS status,
                  late AND received <= '{known}' AS late, if(received > '{known}', NULL, amount) AS amount)
FROM history WHERE received <= '{as_of}'
"""

COUNTS = "count(*)::INT AS complaints, count(outcome)::INT AS closed, count(*) FILTER (outcome = 1)::INT AS relief"
CELLS = f"""
CREATE TABLE cells AS
SELECT form_id, date_trunc('month', received)::DATE AS month, tag_group, {COUNTS},
       count(*) FILTER (status = 'open')::INT AS in_progress
FROM complaints GROUP BY ALL ORDER BY form_id, month, tag_group
"""
PERIODS = f"""
CREATE TABLE periods AS
SELECT form_id, (($end - received) // {PERIOD_DAYS})::INT AS period, {COUNTS},
       count(*) FILTER (status = 'non_monetary')::INT AS non_monetary,
       count(*) FILTER (late OR status = 'untimely')::INT AS untimely,
       count(amount) FILTER (outcome = 1)::INT AS amounts, coalesce(sum(amount) FILTER (outcome = 1), 0) AS amount
FROM complaints WHERE received BETWEEN $start AND $end GROUP BY ALL ORDER BY form_id, period
"""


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


def count_cells(con: sql.Connection, as_of: date | None, hidden_days: int) -> Cells:
    """Write the view `complaints` and the tables `cells` and `periods`, and load the counts."""
    rows = AS_OF.format(as_of=as_of, known=as_of - timedelta(hidden_days)) if as_of else "FROM history"
    con.execute(COMPLAINTS.format(rows=rows))
    daily = pd.Series(dict(con.sql("SELECT received, count(*) FROM complaints GROUP BY ALL").fetchall()))
    if daily.empty:
        raise ReliefError(f"No complaint was received by {as_of}. Choose a later --as-of date.")
    _refuse_monthly_dates(daily)
    date_coverage = find_coverage(daily)
    if (
        as_of
        and (as_of - date_coverage.end).days <= STRAY_DAYS
        and sql.one(con, "SELECT max(received) FROM history") > as_of
    ):
        date_coverage = replace(date_coverage, end=as_of)
    con.execute(CELLS)
    con.execute(PERIODS, {"start": date_coverage.start, "end": date_coverage.end})
    return Cells(
        forms=con.sql(f"SELECT {', '.join(FORM)} FROM forms ORDER BY form_id").df().astype("category"),
        by_month=con.sql("FROM cells ORDER BY form_id, month, tag_group").df(),
        by_period=con.sql("SELECT form_id, period, complaints, closed, relief FROM periods").df(),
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
