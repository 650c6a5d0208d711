"""The days that a history really covers: its start and end without stray dates, and the days missing in between."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

import numpy as np
import pandas as pd

STRAY_SHARE = 0.02
STRAY_PACE = 0.1
STRAY_DAYS = 14
MISSING_PACE = 0.05
MIN_MISSING_DAYS = 7
STRETCHES_NAMED = 3
MIN_DAYS_BETWEEN_EXTRACTS = 5
"""Longer than a weekend with a holiday on either side."""
ENOUGH_BETWEEN_EXTRACTS = 8
"""Where this many complaints are expected, none arrive by chance about once in 3,000 times."""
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

    def warning(self, since: date = date.min) -> str:
        """Names the missing days that reach `since` or later, if there are any."""
        stretches = [f"{first} to {last}" for first, last in self.missing if last >= since]
        named = ", ".join(stretches[-STRETCHES_NAMED:])
        if len(stretches) > STRETCHES_NAMED:
            named += f" and {len(stretches) - STRETCHES_NAMED} earlier"
        advice = "Those days are taken to be missing, not quiet. Add any extract that is missing."
        return f"The data has next to no complaints from {named}. {advice}" if stretches else ""


def find_coverage(daily: pd.Series, extracts: Iterable[tuple[date, date]] = ()) -> DateCoverage:
    """`daily` holds the complaints received on each date, and `extracts` the first and last day of each file."""
    origin = min(daily.index)
    counts = np.bincount([(day - origin).days for day in daily.index], daily.to_numpy(float))
    first, last = len(counts) - 1 - _last_busy_day(counts[::-1]), _last_busy_day(counts)
    start = origin + timedelta(first)
    counts = counts[first : last + 1]
    exported = [((since - start).days, (through - start).days) for since, through in extracts]
    missing = _stretches(_lulls(counts) | _between_extracts(counts, exported))
    dated = [(start + timedelta(since), start + timedelta(stop - 1)) for since, stop in missing]
    return DateCoverage(start, origin + timedelta(last), tuple(dated))


def extract_dates(daily: pd.Series) -> tuple[date, date]:
    """A file's first and last day. In a short file even one mistyped year is a large share, so it is trimmed too.

    That is any date beyond an empty stretch longer than a fortnight and than the middle 80% of the file's rows.
    """
    coverage = find_coverage(daily)
    daily = daily.groupby(level=0).sum()[coverage.start : coverage.end]
    days, total = np.array([day.toordinal() for day in daily.index]), daily.cumsum().to_numpy()
    low, high = np.searchsorted(total, [0.1 * total[-1], 0.9 * total[-1]])
    breaks = np.flatnonzero(np.diff(days) > max(STRAY_DAYS, days[high] - days[low]))
    first, last = breaks[breaks < low].max(initial=-1) + 1, breaks[breaks >= high].min(initial=len(days) - 1)
    return daily.index[first], daily.index[last]


def _stretches(days: np.ndarray) -> list[list[int]]:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(days, prepend=False, append=False)).reshape(-1, 2).tolist()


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


def _usual_pace(counts: np.ndarray) -> float:
    monthly = _sums(counts, 30)
    return float(np.median(monthly[monthly > 0]) / 30)


def _lulls(counts: np.ndarray) -> np.ndarray:
    """The days with next to no complaints, where the pace before, after and overall would have brought many."""
    pace = _usual_pace(counts)
    width = max(MIN_MISSING_DAYS, ceil(ENOUGH_TO_TELL / pace))
    sums = _sums(counts, width)
    usual = np.minimum(np.maximum.accumulate(sums), np.maximum.accumulate(sums[::-1])[::-1]).clip(max=pace * width)
    quiet_ends = (usual >= ENOUGH_TO_TELL) & (sums <= MISSING_PACE * usual)
    missing = np.zeros(len(counts), bool)
    for start, stop in _stretches(_sums(quiet_ends[::-1], width)[::-1] > 0):
        empty = start + np.flatnonzero(counts[start:stop] == 0)
        if len(empty) > MIN_MISSING_DAYS // 2:
            missing[empty[0] : empty[-1] + 1] = True
    return missing


def _between_extracts(counts: np.ndarray, extracts: list[tuple[int, int]]) -> np.ndarray:
    """The empty days that no extract reaches. As a file was skipped there, less evidence is needed than for a lull."""
    missing = (counts == 0) & bool(extracts)
    for first, last in extracts:
        missing[max(first, 0) : max(last + 1, 0)] = False
    shortest = max(MIN_DAYS_BETWEEN_EXTRACTS, ENOUGH_BETWEEN_EXTRACTS / _usual_pace(counts))
    for start, stop in _stretches(missing):
        missing[start:stop] = stop - start >= shortest
    return missing
