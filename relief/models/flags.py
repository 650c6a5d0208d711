"""Which score counts for a complaint, and whether it is flagged. Training, exports and scoring all ask here."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class OperatingPoint:
    cutoff: ArrayLike
    serving_cutoff: ArrayLike

    def apply(self, recent: ArrayLike, score: ArrayLike, serving_score: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The score in use and its flag: by the serving fit in recent months, and the evaluation fit in the others."""
        used = np.where(recent, serving_score, score)
        return used, used >= np.where(recent, self.serving_cutoff, self.cutoff)
