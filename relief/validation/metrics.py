"""Every metric, overall or by segment, from cells with `score`, `flagged`, `closed` and `relief`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relief.stats.auroc import auroc_by
from relief.stats.intervals import Z, divide, estimate, normal, on_logit_scale, proportion, wilson

CURVE_SHARES = np.concatenate([np.arange(0.005, 0.2, 0.005), np.linspace(0.2, 1, 41)])


def measure(cells: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """One row for each segment, or a single row for all. Each estimate has `_low` and `_high` beside it."""
    if by:
        cells = cells.dropna(subset=by)
        grouped = cells.groupby(list(by))
        groups, table = grouped.ngroup().to_numpy(), grouped.size().index.to_frame(index=False)
    else:
        groups, table = np.zeros(len(cells), int), pd.DataFrame(index=[0])

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, minlength=len(table))

    closed, relief, score, flag = (cells[name].to_numpy(float) for name in ("closed", "relief", "score", "flagged"))
    n, cases, flagged, caught = total(closed), total(relief), total(closed * flag), total(relief * flag)
    rate, mean_score = divide(cases, n), divide(total(closed * score), n)
    brier, brier_squared = (
        divide(total(relief * (1 - score) ** power + (closed - relief) * score**power), n) for power in (2, 4)
    )
    auroc, auroc_variance = (values[: len(table)] for values in auroc_by(cells, groups))
    auroc_low, auroc_high = on_logit_scale(auroc, auroc_variance)
    # Scores explain part of the outcomes' variance, which narrows the gap's interval below the rate's.
    explained = np.sqrt(np.clip(divide(brier - (mean_score - rate) ** 2, rate * (1 - rate)), 0, 1))
    below, above = ((limit - rate) * np.nan_to_num(explained, nan=1) for limit in wilson(cases, n))
    columns = dict(
        complaints=n.astype(int),
        relief=cases.astype(int),
        flagged=flagged.astype(int),
        **proportion("event_rate", cases, n),
        mean_score=mean_score,
        **estimate("gap", mean_score - rate, mean_score - rate - above, mean_score - rate - below),
        **estimate("auroc", auroc, auroc_low, auroc_high),
        auroc_variance=auroc_variance,
        **estimate("gini", 2 * auroc - 1, 2 * auroc_low - 1, 2 * auroc_high - 1),
        **normal("brier", brier, divide(brier_squared - brier**2, n - 1)),
        brier_skill=1 - divide(brier, rate * (1 - rate)),
        **proportion("flag_rate", flagged, n),
        **proportion("false_positive_rate", flagged - caught, n - cases),
        **proportion("recall", caught, cases),
        **proportion("precision", caught, flagged),
        **_lift(caught, flagged, cases, n),
    )
    return table.join(pd.DataFrame(columns))


def _lift(caught: np.ndarray, flagged: np.ndarray, cases: np.ndarray, n: np.ndarray) -> dict[str, np.ndarray]:
    """Precision over the base rate. The delta method on its logarithm allows for their sharing complaints."""
    lift = divide(caught * n, flagged * cases)
    variance = divide(1, caught) - divide(flagged + cases - 2 * caught, flagged * cases) - divide(1, n)
    factor = np.exp(Z * np.sqrt(np.maximum(variance, 0)))
    high = np.where(caught > 0, lift * factor, divide(wilson(caught, flagged)[1] * n, cases))
    return estimate("lift", lift, np.where(caught > 0, lift / factor, lift), high)


def auroc_within(segments: pd.DataFrame, name: str) -> dict[str, float]:
    """AUROC over the pairs of complaints that share a segment, from a table of `measure`."""
    usable = segments.dropna(subset="auroc")
    pairs = usable["relief"] * (usable["complaints"] - usable["relief"]).astype(float)
    share = pairs / pairs.sum()
    # A segment with a single case has no variance estimate, so it gets the largest possible.
    variance = (share**2 * usable["auroc_variance"].fillna(0.25)).sum(min_count=1)
    return normal(name, (share * usable["auroc"]).sum(min_count=1), variance)


def capacity_curve(cells: pd.DataFrame) -> pd.DataFrame:
    """Precision and recall on reading from the top score down, at cut-offs that keep ties together."""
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
