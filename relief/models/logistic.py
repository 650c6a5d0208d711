"""Penalised logistic regression on counts, with an offset.

scikit-learn's has no offset, and its solvers crawl when one cell holds a million complaints and the next holds
one. Newton steps by preconditioned conjugate gradients do not mind. Tests hold the two equal.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

MAX_STEPS = 100
TOLERANCE = 1e-10


def fit_logistic(
    design: sparse.csr_array,
    closed: np.ndarray,
    relief: np.ndarray,
    spread: np.ndarray,
    offset: np.ndarray,
    start: np.ndarray | None = None,
    tolerance: float = TOLERANCE,
) -> np.ndarray:
    """The weights w that minimise log_loss(offset + design @ w) + sum((w / spread) ** 2) / 2.

    Stops when a step promises to improve that by less than `tolerance` of its value.
    """
    seen = closed > 0
    design, closed, relief, offset = design[seen], closed[seen], relief[seen], offset[seen]
    squares, precision = design.power(2), spread**-2.0
    weights = np.zeros(len(spread)) if start is None else start

    def loss(candidate: np.ndarray) -> float:
        return log_loss(offset + design @ candidate, closed, relief) + precision @ candidate**2 / 2

    current = loss(weights)
    for _ in range(MAX_STEPS):
        chance = expit(offset + design @ weights)
        gradient = (closed * chance - relief) @ design + precision * weights
        step = _newton_step(design, squares, closed * chance * (1 - chance), precision, gradient)
        if gradient @ step <= tolerance * (1 + current):
            return weights - step
        while (lower := loss(weights - step)) > current:
            step /= 2
        weights, current = weights - step, lower
    raise ArithmeticError(f"The logistic fit did not converge in {MAX_STEPS} steps.")


def log_loss(log_odds: np.ndarray, closed: np.ndarray, relief: np.ndarray) -> float:
    return float(closed @ np.logaddexp(0, log_odds) - relief @ log_odds)


def _newton_step(
    design: sparse.csr_array,
    squares: sparse.csr_array,
    curvature: np.ndarray,
    precision: np.ndarray,
    gradient: np.ndarray,
) -> np.ndarray:
    """Solve hessian @ step = gradient, scaled to a unit diagonal so that rare and common values weigh alike."""
    scale, transposed = (curvature @ squares + precision) ** -0.5, design.T

    def product(vector: np.ndarray) -> np.ndarray:
        vector = scale * vector
        return scale * (transposed @ (curvature * (design @ vector)) + precision * vector)

    hessian = LinearOperator((len(scale), len(scale)), product, dtype=float)
    return scale * cg(hessian, scale * gradient, rtol=0.05)[0]
