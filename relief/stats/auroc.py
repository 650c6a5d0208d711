"""AUROC on cells, with DeLong's variance.

AUROC is the chance that a relief case outscores another complaint, ties counting half. Each cell has two
placements: the share of other complaints that it outscores, and the share of relief cases that outscore it.
"""

import numpy as np
import pandas as pd

from relief.stats.intervals import divide


def auroc_by(cells: pd.DataFrame, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """AUROC and its variance in each group, numbered from 0."""
    return _delong(cells, groups, *_placements(cells, "score", groups))


def auroc_gain(cells: pd.DataFrame, benchmark: str) -> tuple[float, float]:
    """AUROC above a benchmark's on the same complaints, and the variance of that paired difference."""
    groups = np.zeros(len(cells), int)
    ours, theirs = (np.array(_placements(cells, column, groups)) for column in ("score", benchmark))
    gain, variance = _delong(cells, groups, *(ours - theirs))
    return float(gain[0]), float(variance[0])


def _counts(cells: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return cells["relief"].to_numpy(float), (cells["closed"] - cells["relief"]).to_numpy(float)


def _placements(cells: pd.DataFrame, column: str, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, rank = np.unique(cells[column], return_inverse=True)
    ties, tie = np.unique(groups * len(distinct) + rank, return_inverse=True)
    group_of_tie = ties // max(len(distinct), 1)

    def share_below(counts: np.ndarray) -> np.ndarray:
        in_tie, in_group = np.bincount(tie, counts), np.bincount(groups, counts)
        below = in_tie.cumsum() - in_tie / 2 - (in_group.cumsum() - in_group)[group_of_tie]
        return divide(below, in_group[group_of_tie])[tie]

    cases, others = _counts(cells)
    return share_below(others), 1 - share_below(cases)


def _delong(
    cells: pd.DataFrame, groups: np.ndarray, outscores: np.ndarray, outscored: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, minlength=1)

    cases, others = _counts(cells)
    mean = divide(total(cases * outscores), total(cases))
    variances = [
        divide(total(counts * (placement - mean[groups]) ** 2), total(counts) * (total(counts) - 1))
        for counts, placement in ((cases, outscores), (others, outscored))
    ]
    return mean, variances[0] + variances[1]
