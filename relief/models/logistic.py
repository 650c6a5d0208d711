"""Penalised logistic regression on counts, with an offset.

scikit-learn's has no offset, and its solvers crawl when one cell holds a million complaints and the next holds
one. Newton steps by preconditioned conjugate gradients do not mind. Tests hold the two equal.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, splu
from scipy.special import expit

MAX_STEPS = 100
TOLERANCE = 1e-10
HEAVY = 30
MAX_HEAVY_COLUMNS = 1500


def fit_logistic(
    design: sparse.csr_array,
    closed: np.ndarray,
    relief: np.ndarray,
    prior_sd: np.ndarray,
    offset: np.ndarray,
    start: np.ndarray | None = None,
    tolerance: float = TOLERANCE,
) -> np.ndarray:
    """The weights w that minimise log_loss(offset + design @ w) + sum((w / prior_sd) ** 2) / 2.

    Stops when a step promises to improve that by less than `tolerance` of its value.
    """
    seen = closed > 0
    design, closed, relief, offset = design[seen], closed[seen], relief[seen], offset[seen]
    used = np.flatnonzero(np.bincount(design.indices))
    weights = np.zeros(len(prior_sd))
    if used.size:
        first = weights[used] if start is None else start[used]
        weights[used] = _minimise(design[:, used], closed, relief, prior_sd[used] ** -2.0, offset, first, tolerance)
    return weights


def _minimise(
    design: sparse.csr_array,
    closed: np.ndarray,
    relief: np.ndarray,
    precision: np.ndarray,
    offset: np.ndarray,
    weights: np.ndarray,
    tolerance: float,
) -> np.ndarray:

    def loss(candidate: np.ndarray) -> float:
        return log_loss(offset + design @ candidate, closed, relief) + precision @ candidate**2 / 2

    current, guess = loss(weights), None
    for _ in range(MAX_STEPS):
        probability = expit(offset + design @ weights)
        gradient = (closed * probability - relief) @ design + precision * weights
        curvature = closed * probability * (1 - probability)
        guess = guess or _rough_inverse(design, curvature, precision)
        step = _newton_step(design, curvature, precision, gradient, guess)
        if gradient @ step <= tolerance * (1 + current):
            return weights - step
        while (lower := loss(weights - step)) > current:
            step /= 2
        if lower < 0.95 * current:  # Still far off, so the curvature has changed.
            guess = None
        weights, current = weights - step, lower
    raise ArithmeticError(f"The logistic fit did not converge in {MAX_STEPS} steps.")


def log_loss(log_odds: np.ndarray, closed: np.ndarray, relief: np.ndarray) -> float:
    return float(closed @ np.logaddexp(0, log_odds) - relief @ log_odds)


def _newton_step(
    design: sparse.csr_array, curvature: np.ndarray, precision: np.ndarray, gradient: np.ndarray, guess: LinearOperator
) -> np.ndarray:
    transposed = design.T

    def hessian(vector: np.ndarray) -> np.ndarray:
        return transposed @ (curvature * (design @ vector)) + precision * vector

    return cg(LinearOperator(guess.shape, hessian, dtype=float), gradient, rtol=0.03, M=guess)[0]


def _rough_inverse(design: sparse.csr_array, curvature: np.ndarray, precision: np.ndarray) -> LinearOperator:
    """The Hessian's inverse: exact among the few columns whose data far outweighs their prior, diagonal elsewhere.

    Those columns overlap (a big issue within a big product) and are what would otherwise slow the solver.
    """
    diagonal = curvature @ design.power(2) + precision
    weight = diagonal / precision
    heavy = np.argsort(-weight, kind="stable")[: np.clip((weight > HEAVY).sum(), 1, MAX_HEAVY_COLUMNS)]
    block = design[:, heavy]
    exact = splu(
        (block.T.multiply(curvature) @ block + sparse.diags_array(precision[heavy])).tocsc(),
        "MMD_AT_PLUS_A",
        0,
        options={"SymmetricMode": True},
    )

    def solve(vector: np.ndarray) -> np.ndarray:
        result = vector / diagonal
        result[heavy] = exact.solve(vector[heavy])
        return result

    return LinearOperator((len(diagonal), len(diagonal)), solve, dtype=float)
