"""Changes in an issue's complaints that chance does not explain, and what a ranking by relief would hide.

A change must hold twice over: in complaints per day, and against the other issues. So neither a busy month for
everyone, nor a wave in another issue, moves an issue. Counts are deflated by how much the issue usually varies,
and the false alarm rate is shared among all the tests made (Bonferroni).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import betainc

from relief.domain.constants import PERIOD_DAYS
from relief.domain.fields import ISSUE
from relief.models.forecast import USUAL_PERIODS, YEAR
from relief.queries.recent import completeness, recent_counts
from relief.queries.view import View, period_end, period_start
from relief.stats.intervals import divide, wilson
from relief.store.runs import Run

SPIKE_PERIODS = 6
MEDIAN_CHI_SQUARE = 0.455
TRIM = 9
CAUTION = 1.6
COLUMNS = [*ISSUE, "direction", "kind", "since", "through", "complaints", "usual", "p_value"]


@dataclass
class _Comparison:
    kind: str
    now: slice
    before: slice


def _exposure(covered: np.ndarray, incomplete: int) -> np.ndarray:
    """The periods that are still filling count as whole, so that only a real excess in them is found."""
    return np.concatenate([np.ones(incomplete), covered[incomplete:]])


def _comparisons(periods: int, covered: np.ndarray, incomplete: int) -> list[_Comparison]:
    """Those for which the data covers some of the later days and half of the earlier ones."""
    recent, exposure = min(periods, SPIKE_PERIODS), _exposure(covered, incomplete)
    spikes = [
        _Comparison("spike", slice(first, first + length), slice(first + length, first + length + USUAL_PERIODS))
        for length in (1, 2)
        for first in range(recent - length + 1)
    ]
    # A fall is judged without the incomplete periods; a rise seen in spite of them is real.
    rise = _Comparison("riser", slice(0, periods), slice(periods, 2 * periods))
    fall = _Comparison(
        "faller", slice(incomplete, incomplete + periods), slice(incomplete + periods, incomplete + 2 * periods)
    )
    return [
        each
        for each in [rise, fall, *spikes]
        if exposure[each.now].any() and exposure[each.before].sum() >= (each.before.stop - each.before.start) / 2
    ]


def kinds_tested(run: Run, view: View) -> set[str]:
    """The kinds of change that the history is long and whole enough to show."""
    return {each.kind for each in _comparisons(view.periods, completeness(run, view), run.manifest.incomplete_periods)}


def rates_comparable(run: Run, view: View) -> bool:
    """Whether the data covers the last two mature windows whole."""
    mature = run.manifest.first_mature_period
    return min(completeness(run, view)[mature : mature + 2 * view.periods], default=0) == 1


@lru_cache(maxsize=64)
def movers(run: Run, view: View) -> pd.DataFrame:
    """One row for each issue that changed, with its strongest evidence. A product filter changes no finding."""
    counts = recent_counts(run, view)
    found = _dated_changes(run, view, counts["complaints"])
    return view.narrow(found.join(counts.keys, on="key"))[COLUMNS].reset_index(drop=True)


@lru_cache(maxsize=64)
def overall_change(run: Run, view: View) -> pd.DataFrame:
    """A row if the complaints in view changed as a whole, which moves no single issue against the others."""
    counts = recent_counts(run, view)
    return _dated_changes(run, view, counts["complaints"][view.narrow(counts.keys).index].sum(axis=0, keepdims=True))


def _dated_changes(run: Run, view: View, complaints: np.ndarray) -> pd.DataFrame:
    manifest = run.manifest
    relabelled = [(manifest.data_end - day).days // PERIOD_DAYS for day in run.rules.taxonomy.form_changes]
    found = find_changes(
        complaints,
        completeness(run, view),
        view.periods,
        run.rules.ranking.false_alarm_rate,
        relabelled,
        manifest.incomplete_periods,
    )
    return found.assign(
        direction=np.where(found["kind"] == "faller", "down", "up"),
        since=[period_start(run, stop - 1) for stop in found["stop"]],
        through=[period_end(run, start) for start in found["start"]],
    )


def find_changes(
    complaints: np.ndarray,
    covered: np.ndarray,
    periods: int,
    false_alarm_rate: float,
    relabelled: list[int],
    incomplete: int = 1,
) -> pd.DataFrame:
    exposure, comparisons = _exposure(covered, incomplete), _comparisons(periods, covered, incomplete)
    level = false_alarm_rate / max(len(comparisons) * (complaints[:, : 2 * periods + 1].sum(axis=1) >= 5).sum(), 1)
    # If a year of earlier periods is there, variability is learnt from those alone, so a spike does not inflate it.
    calm = slice(SPIKE_PERIODS if covered[SPIKE_PERIODS:].sum() >= YEAR else 1, 3 * YEAR)
    dispersion, rows = _dispersion(complaints[:, calm], covered[calm]), []
    for each in comparisons:
        now, before = complaints[:, each.now].sum(axis=1), complaints[:, each.before].sum(axis=1)
        days = exposure[each.now].sum(), exposure[each.before].sum()
        if each.kind == "faller":
            p_values = _p_values(before, now, days[::-1], dispersion, level)
        else:
            p_values = _p_values(now, before, days, dispersion, level)
        for change in relabelled:
            if 0 <= change < each.before.stop:
                starts_or_stops = ~complaints[:, change + 1 :].any(axis=1) | (change > 0) & ~complaints[:, :change].any(
                    axis=1
                )
                p_values[starts_or_stops] = 1
        rows += [
            (
                key,
                each.kind,
                each.now.start,
                each.now.stop,
                int(now[key]),
                before[key] * days[0] / days[1],
                p_values[key],
            )
            for key in np.flatnonzero(p_values <= level)
        ]
    found = pd.DataFrame(rows, columns=["key", "kind", "start", "stop", "complaints", "usual", "p_value"])
    found = found.assign(falls=found["kind"] == "faller", size=(found["complaints"] - found["usual"]).abs())
    found["surprise"] = found["size"] / (found["usual"] + 1) ** 0.5
    strongest = found.sort_values(["falls", "surprise"], ascending=[True, False]).drop_duplicates("key")
    return strongest.sort_values(["falls", "size"], ascending=[True, False]).astype({"key": int})


def _p_values(
    more: np.ndarray, fewer: np.ndarray, days: tuple[float, float], dispersion: np.ndarray, level: float
) -> np.ndarray:
    """The probability of so uneven a split of each issue's complaints. Issues that changed are not compared with."""

    def tail(share: np.ndarray | float) -> np.ndarray:
        return np.where(more > 0, betainc(np.maximum(more, 1) / dispersion, fewer / dispersion + 1, share), 1)

    by_time = tail(days[0] / sum(days))
    steady = np.ones(len(more), bool)
    for _ in range(3):
        others = [(side * steady).sum() - side * steady for side in (more, fewer)]
        # The others' share is itself uncertain, so its upper limit is used.
        share = wilson(others[0] / dispersion, sum(others) / dispersion, z=1)[1]
        p_values = np.maximum(by_time, tail(np.nan_to_num(share)))
        steady = p_values > level
    return p_values


def _dispersion(complaints: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """Each issue's variance over its mean, from differences between neighbouring periods, the largest trimmed.

    No issue is taken to be steadier than the typical one, and the excess over pure chance is enlarged: it is
    estimated from few periods, and lumpy counts have long tails.
    """
    whole = (covered[:-1] == 1) & (covered[1:] == 1)
    newer, older = complaints[:, :-1][:, whole], complaints[:, 1:][:, whole]
    active = (newer + older).any(axis=1)
    if not active.any():
        return np.ones(len(complaints))
    squares = np.nan_to_num(divide((newer - older) ** 2, newer + older))
    typical = np.maximum(np.median(squares, axis=1, keepdims=True) / MEDIAN_CHI_SQUARE, 1)
    own = np.nan_to_num(divide(np.minimum(squares, TRIM * typical).sum(axis=1), (newer + older > 0).sum(axis=1)))
    return 1 + CAUTION * (np.maximum(own, max(np.median(own[active]), 1)) - 1)


@lru_cache(maxsize=64)
def blind_spots(run: Run, view: View) -> pd.DataFrame:
    """Harm that brings no monetary relief, and so no rank. Rates are compared on mature windows only."""
    counts, periods, enough = (
        recent_counts(run, view),
        view.periods,
        run.rules.ranking.min_cases,
    )
    mature = run.manifest.first_mature_period
    (volume, closed, relief), (was_volume, was_closed, was_relief) = (
        [counts.total(name, first, periods) for name in ("complaints", "closed", "relief")]
        for first in (mature, mature + periods)
    )
    rate, was_rate = divide(relief, closed), divide(was_relief, was_closed)
    share = np.nan_to_num(divide(was_closed, closed + was_closed))
    rate_fell = betainc(np.maximum(was_relief, 1), relief + 1, share) < 0.05
    complaints, paid, non_monetary, late = (
        counts.total(name, 0, periods) for name in ("complaints", "relief", "non_monetary", "untimely")
    )
    signals = {
        "More complaints, lower relief rate": (
            rates_comparable(run, view) & (volume > was_volume) & (was_relief >= enough) & rate_fell,
            lambda i: (
                f"{was_volume[i]:,.0f} to {volume[i]:,.0f} complaints and {was_rate[i]:.0%} to {rate[i]:.0%} relief, "
                f"over the last two mature windows (to {period_end(run, mature)})"
            ),
        ),
        "Mostly non-monetary relief": (
            (non_monetary >= enough) & (non_monetary > paid),
            lambda i: f"{non_monetary[i]:,.0f} closed with non-monetary relief, {paid[i]:,.0f} with monetary",
        ),
        "Untimely responses": (
            late >= enough,
            lambda i: f"{late[i]:,.0f} of {complaints[i]:,.0f} complaints",
        ),
    }
    rows = [
        (*counts.keys.iloc[i], signal, describe(i))
        for signal, (raised, describe) in signals.items()
        for i in sorted(np.flatnonzero(raised), key=lambda i: -complaints[i])
    ]
    return view.narrow(pd.DataFrame(rows, columns=[*ISSUE, "signal", "evidence"]))
