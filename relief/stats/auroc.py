"""AUROC from counts, with DeLong's variance.

AUROC is the probability that a positive outscores a negative, ties counting half. Each row of counts has a score and
two placements: the share of negatives that it outscores, and the share of positives that outscore it.
"""

import numpy as np

from relief.stats.intervals import Estimate, divide


def auroc_by(
    scores: np.ndarray, positives: np.ndarray, negatives: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """AUROC and its variance in each group, numbered from 0."""
    return _delong(positives, negatives, groups, *_placements(scores, positives, negatives, groups))


def auroc_gain(scores: np.ndarray, other_scores: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> Estimate:
    """The AUROC of `scores` less that of `other_scores`, with an interval for that paired difference."""
    groups = np.zeros(len(scores), int)
    ours, theirs = (np.array(_placements(each, positives, negatives, groups)) for each in (scores, other_scores))
    gain, variance = _delong(positives, negatives, groups, *(ours - theirs))
    return Estimate.normal(float(gain[0]), float(variance[0]))


def _placements(
    scores: np.ndarray, positives: np.ndarray, negatives: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    distinct, rank = np.unique(scores, return_inverse=True)
    ties, tie = np.unique(groups * len(distinct) + rank, return_inverse=True)
    group_of_tie = ties // max(len(distinct), 1)

    def share_below(counts: np.ndarray) -> np.ndarray:
        in_tie, in_group = np.bincount(tie, counts), np.bincount(groups, counts)
        below = in_tie.cumsum() - in_tie / 2 - (in_group.cumsum() - in_group)[group_of_tie]
        return divide(below, in_group[group_of_tie])[tie]

    return share_below(negatives), 1 - share_below(positives)


def _delong(
    positives: np.ndarray, negatives: np.ndarray, groups: np.ndarray, outscores: np.ndarray, outscored: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, minlength=1)

    mean = divide(total(positives * outscores), total(positives))
    variances = [
        divide(total(counts * (placement - mean[groups]) ** 2), total(counts) * (total(counts) - 1))
        for counts, placement in ((positives, outscores), (negatives, outscored))
    ]
    return mean, variances[0] + variances[1]
