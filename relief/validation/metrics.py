"""Every metric, overall or by segment, from cells with `score`, `flagged`, `closed` and `relief`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relief.stats.auroc import auroc_by, auroc_gain
from relief.stats.intervals import (
    Columns,
    Estimate,
    Z,
    divide,
    estimate,
    normal_interval,
    on_logit_scale,
    proportion,
    wilson,
)

CURVE_SHARES = np.concatenate([np.arange(0.005, 0.2, 0.005), np.linspace(0.2, 1, 41)])
"""The shares of complaints read at which the curve has a point."""


def measure(cells: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """One row for each segment named by the columns `by`, or a single row for all. Only closed complaints count.

    Below, y is 1 for a relief case and 0 otherwise, s is the score, and TP is the number of flagged relief cases
    (true positives). A column that names a method has a 95% interval beside it, in `<column>_low` and `<column>_high`.
    A ratio with nothing to divide by is NaN.

    Column               Formula                                                    Interval
    complaints           n, the number of closed complaints
    relief               sum(y)
    flagged              the number flagged
    event_rate           relief / n                                                 Wilson
    mean_score           mean(s)
    calibration_bias     mean_score - event_rate                                    Wilson, narrowed (see below)
    auroc                P(a relief case outscores another complaint); ties half    DeLong, on the logit scale
    auroc_variance       DeLong's variance of auroc
    gini                 2 * auroc - 1                                              from auroc's
    brier                mean((s - y) ** 2)                                         normal
    brier_skill          1 - brier / (event_rate * (1 - event_rate))
    flag_rate            flagged / n                                                Wilson
    false_positive_rate  (flagged - TP) / (n - relief)                              Wilson
    recall               TP / relief                                                Wilson
    precision            TP / flagged                                               Wilson
    lift                 precision / event_rate                                     delta method, on the log scale

    The error in the calibration bias comes from s - y, which varies less than y does when the scores are any good. So
    its interval is the event rate's, multiplied by sd(s - y) / sd(y) where that is under 1.
    """
    if by:
        cells = cells.dropna(subset=by)
        grouped = cells.groupby(list(by))
        groups, table = grouped.ngroup().to_numpy(), grouped.size().index.to_frame(index=False)
    else:
        groups, table = np.zeros(len(cells), int), pd.DataFrame(index=[0])

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, minlength=len(table))

    closed, relief, score, flag = (cells[name].to_numpy(float) for name in ("closed", "relief", "score", "flagged"))
    n, cases, flagged, true_positives = total(closed), total(relief), total(closed * flag), total(relief * flag)
    rate, mean_score = divide(cases, n), divide(total(closed * score), n)
    brier, brier_squared = (
        divide(total(relief * (1 - score) ** power + (closed - relief) * score**power), n) for power in (2, 4)
    )
    auroc, auroc_variance = (values[: len(table)] for values in auroc_by(score, relief, closed - relief, groups))
    auroc_low, auroc_high = on_logit_scale(auroc, auroc_variance)
    bias = mean_score - rate
    narrowing = np.sqrt(np.clip(divide(brier - bias**2, rate * (1 - rate)), 0, 1))
    below, above = ((limit - rate) * np.nan_to_num(narrowing, nan=1) for limit in wilson(cases, n))
    columns = dict(
        complaints=n.astype(int),
        relief=cases.astype(int),
        flagged=flagged.astype(int),
        **proportion("event_rate", cases, n),
        mean_score=mean_score,
        **estimate("calibration_bias", bias, bias - above, bias - below),
        **estimate("auroc", auroc, auroc_low, auroc_high),
        auroc_variance=auroc_variance,
        **estimate("gini", 2 * auroc - 1, 2 * auroc_low - 1, 2 * auroc_high - 1),
        **estimate("brier", brier, *normal_interval(brier, divide(brier_squared - brier**2, n - 1))),
        brier_skill=1 - divide(brier, rate * (1 - rate)),
        **proportion("flag_rate", flagged, n),
        **proportion("false_positive_rate", flagged - true_positives, n - cases),
        **proportion("recall", true_positives, cases),
        **proportion("precision", true_positives, flagged),
        **_lift(true_positives, flagged, cases, n),
    )
    return table.join(pd.DataFrame(columns))


def _lift(true_positives: np.ndarray, flagged: np.ndarray, cases: np.ndarray, n: np.ndarray) -> Columns:
    """Precision over the base rate. The interval allows for the two rates being measured on the same complaints."""
    lift = divide(true_positives * n, flagged * cases)
    variance = divide(1, true_positives) - divide(flagged + cases - 2 * true_positives, flagged * cases) - divide(1, n)
    factor = np.exp(Z * np.sqrt(np.maximum(variance, 0)))
    high = np.where(true_positives > 0, lift * factor, divide(wilson(true_positives, flagged)[1] * n, cases))
    return estimate("lift", lift, np.where(true_positives > 0, lift / factor, lift), high)


def auroc_within(segments: pd.DataFrame, name: str) -> Columns:
    """AUROC over the pairs of complaints that share a segment, from a table of `measure`."""
    usable = segments.dropna(subset="auroc")
    pairs = usable["relief"] * (usable["complaints"] - usable["relief"]).astype(float)
    share = pairs / pairs.sum()
    # A segment with a single case has no variance estimate, so it gets the largest possible.
    variance = (share**2 * usable["auroc_variance"].fillna(0.25)).sum(min_count=1)
    return Estimate.normal((share * usable["auroc"]).sum(min_count=1), variance).columns(name)


def auroc_above(cells: pd.DataFrame, benchmark: str) -> Estimate:
    """The AUROC of `score` less that of the scores in the column `benchmark`, on the same complaints."""
    score, other, closed, relief = cells[["score", benchmark, "closed", "relief"]].to_numpy(float).T
    return auroc_gain(score, other, relief, closed - relief)


def capacity_curve(cells: pd.DataFrame) -> pd.DataFrame:
    """Precision and recall if complaints are read from the highest score down. No cut-off parts tied scores."""
    read = cells.groupby("score")[["closed", "relief"]].sum()[::-1].cumsum()
    share = divide(read["closed"], cells["closed"].sum())
    curve = pd.DataFrame(
        {
            "cutoff": read.index,
            "share_read": share,
            **proportion("precision", read["relief"], read["closed"]),
            **proportion("recall", read["relief"], cells["relief"].sum()),
        }
    )
    return curve[curve.index.isin(np.searchsorted(share, CURVE_SHARES))]
