"""A model's scores on cells, and its operating point."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from relief.models.flags import OperatingPoint


def cutoff(scores: np.ndarray, complaints: np.ndarray, flag_rate: float) -> float:
    """The score at or above which the share flagged comes nearest to `flag_rate`. Tied scores are never parted."""
    distinct, index = np.unique(-scores, return_inverse=True)
    share = np.bincount(index, complaints).cumsum() / complaints.sum()
    return float(-distinct[np.abs(share - flag_rate).argmin()])


@dataclass
class Scored:
    """One model's scores.

    `cells` has the counts, form_id, month, split, product, issue, company, tag_group, score and serving_score.
    """

    model: str
    cells: pd.DataFrame
    flag_rate: float
    cutoff: float = field(init=False)
    serving_cutoff: float = field(init=False)

    def __post_init__(self) -> None:
        cells = self.cells
        recent = cells["split"] == "recent"
        validation = cells["split"] == "validation"
        if not validation.any():  # Narratives may be missing from those months.
            validation = cells["split"] == "train"
        mature = cells["month"].where(~recent)
        latest = mature.isin(mature.drop_duplicates().nlargest(cells.loc[validation, "month"].nunique()))
        self.cutoff = self._cutoff(cells[validation], "score")
        self.serving_cutoff = self._cutoff(cells[latest], "serving_score")
        point = OperatingPoint(self.cutoff, self.serving_cutoff)
        score, flagged = point.apply(recent, cells["score"], cells["serving_score"])
        self.cells = cells.assign(score=score, flagged=flagged)

    def _cutoff(self, cells: pd.DataFrame, column: str) -> float:
        return cutoff(cells[column].to_numpy(), cells["complaints"].to_numpy(), self.flag_rate)

    def closed(self, *splits: str) -> pd.DataFrame:
        """The cells of these splits that have an outcome."""
        return self.cells[self.cells["split"].isin(splits) & (self.cells["closed"] > 0)]
