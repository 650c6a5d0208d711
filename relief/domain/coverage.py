"""The days that a history really covers: its start and end without stray dates, and the days missing in between."""

from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

import numpy as np
import pandas as pd

STRAY_SHARE = 0.02
STRAY_PACE = 0.1
STRAY_DAYS = 14
MISSING_PACE = 0.05
MIN_MISSING_DAYS = 8
ENOUGH_TO_TELL = 30
"""With fewer complaints than this, a stretch of days may be busy or empty by chance."""


@dataclass(frozen=True)
class DateCoverage:
    start: date
    end: date
    missing: tuple[tuple[date, date], ...] = ()
    """The first and last day of each stretch that is missing from the data."""

    def days_covered(self, first: date, last: date) -> int:
        def shared(since: date, through: date) -> int:
            return max((min(last, through) - max(first, since)).days + 1, 0)

        return shared(self.start, self.end) - sum(shared(*stretch) for stretch in self.missing)

    def share_of_months(self, months: pd.DatetimeIndex) -> np.ndarray:
        days = [self.days_covered(month.date(), (month + pd.offsets.MonthEnd()).date()) for month in months]
        return np.array(days) / months.days_in_month.to_numpy()


def find_coverage(daily: pd.Series) -> DateCoverage:
    """`daily` holds the complaints received on each date."""
    origin = min(daily.index)
    counts = np.bincount([(day - origin).days for day in daily.index], daily.to_numpy(float))
    first, last = len(counts) - 1 - _last_busy_day(counts[::-1]), _last_busy_day(counts)
    start = origin + timedelta(first)
    missing = [
        (start + timedelta(since), start + timedelta(through))
        for since, through in _missing_days(counts[first : last + 1])
    ]
    return DateCoverage(start, origin + timedelta(last), tuple(missing))


def _sums(counts: np.ndarray, days: int) -> np.ndarray:
    """The total of the `days` days that end on each day."""
    return np.convolve(counts, np.ones(days))[: len(counts)]


def _last_busy_day(counts: np.ndarray) -> int:
    """The day after which complaints only trickle in, if they do so for more than a fortnight."""
    total = counts.cumsum()
    anchor = np.searchsorted(total, (1 - STRAY_SHARE) * total[-1])
    pace = _sums(counts, 180)[anchor] / 180
    # A week at something like the usual pace is data, however long the silence before it.
    full_week = (_sums(counts, 7) >= max(7 * pace / 2, ENOUGH_TO_TELL)) & (_sums(counts > 0, 7) >= 3)
    anchor = np.flatnonzero(full_week & (counts > 0)).max(initial=anchor)
    surplus = total[anchor:] - STRAY_PACE * pace * np.arange(len(counts) - anchor)
    busy, last = int(anchor + surplus.argmax()), len(counts) - 1
    return busy if last - busy > STRAY_DAYS else last


def _missing_days(counts: np.ndarray) -> list[tuple[int, int]]:
    """Stretches with next to no complaints, where the pace before, after and overall would have brought many."""
    monthly = _sums(counts, 30)
    pace = np.median(monthly[monthly > 0]) / 30
    width = max(MIN_MISSING_DAYS, ceil(ENOUGH_TO_TELL / pace))
    sums = _sums(counts, width)
    usual = np.minimum(np.maximum.accumulate(sums), np.maximum.accumulate(sums[::-1])[::-1]).clip(max=pace * width)
    quiet_ends = (usual >= ENOUGH_TO_TELL) & (sums <= MISSING_PACE * usual)
    missing = _sums(quiet_ends[::-1], width)[::-1] > 0
    stretches = []
    for start, stop in np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2):
        empty = start + np.flatnonzero(counts[start:stop] == 0)
        if len(empty) >= MIN_MISSING_DAYS // 2:
            stretches.append((int(empty[0]), int(empty[-1])))
    return stretches
