"""Penalised logistic regression on counts, with an offset.

It takes Newton steps, each solved by preconditioned conjugate gradients. scikit-learn has no offset, and both it and
glum are too slow on a national history: see benchmarks/solver.py. A test checks that it agrees with scikit-learn.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, splu
from scipy.special import expit

MAX_STEPS = 100
TOLERANCE = 1e-10
"""On 20 million complaints it leaves the metadata model's scores within 1e-6 of the optimum's."""
HEAVY = 30
"""A column is heavy when its diagonal entry in the Hessian is over this many times its prior's precision."""
MAX_HEAVY_COLUMNS = 1500
"""This and HEAVY set the size of the preconditioner's exact block, which affects speed and not the optimum."""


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

    Stops when the next step is predicted to lower that by less than `tolerance` of its value.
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

    current, preconditioner = loss(weights), None
    for _ in range(MAX_STEPS):
        probability = expit(offset + design @ weights)
        gradient = (closed * probability - relief) @ design + precision * weights
        curvature = closed * probability * (1 - probability)
        preconditioner = preconditioner or _preconditioner(design, curvature, precision)
        step = _newton_step(design, curvature, precision, gradient, preconditioner)
        if gradient @ step <= tolerance * (1 + current):
            return weights - step
        while (lower := loss(weights - step)) > current:
            step /= 2
        if lower < 0.95 * current:  # A large step changes the curvature, so the preconditioner is out of date.
            preconditioner = None
        weights, current = weights - step, lower
    raise ArithmeticError(f"The logistic fit did not converge in {MAX_STEPS} steps.")


def log_loss(log_odds: np.ndarray, closed: np.ndarray, relief: np.ndarray) -> float:
    return float(closed @ np.logaddexp(0, log_odds) - relief @ log_odds)


def _newton_step(
    design: sparse.csr_array,
    curvature: np.ndarray,
    precision: np.ndarray,
    gradient: np.ndarray,
    preconditioner: LinearOperator,
) -> np.ndarray:
    transposed = design.T

    def hessian(vector: np.ndarray) -> np.ndarray:
        return transposed @ (curvature * (design @ vector)) + precision * vector

    return cg(LinearOperator(preconditioner.shape, hessian, dtype=float), gradient, rtol=0.03, M=preconditioner)[0]


def _preconditioner(design: sparse.csr_array, curvature: np.ndarray, precision: np.ndarray) -> LinearOperator:
    """An approximate inverse of the Hessian: exact among the heavy columns, and diagonal elsewhere.

    Heavy columns are strongly correlated (a big issue within a big product), which slows conjugate gradients.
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
