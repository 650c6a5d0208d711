"""95% intervals in closed form."""

from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtri

Z = float(ndtri(0.975))


def divide(top: Any, bottom: Any) -> np.ndarray:
    """The ratio, or NaN where there is nothing to divide by."""
    return np.asarray(top, float) / np.where(np.asarray(bottom) > 0, bottom, np.nan)


def wilson(cases: Any, total: Any, z: float = Z) -> tuple[np.ndarray, np.ndarray]:
    rate, inverse = divide(cases, total), divide(z**2, total)
    centre, half = rate + inverse / 2, np.sqrt(inverse * rate * (1 - rate) + inverse**2 / 4)
    return np.clip((centre - half) / (1 + inverse), 0, rate), np.clip((centre + half) / (1 + inverse), rate, 1)


def proportion(name: str, cases: Any, total: Any) -> dict[str, np.ndarray]:
    return estimate(name, divide(cases, total), *wilson(cases, total))


def on_logit_scale(value: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An interval for a value between 0 and 1 that stays between them. There is none at either end."""
    half = Z * divide(np.sqrt(variance), value * (1 - value))
    return expit(logit(value) - half), expit(logit(value) + half)


def estimate(name: str, value: Any, low: Any, high: Any) -> dict[str, Any]:
    """The three columns that hold a figure and its interval, in every table."""
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def normal(name: str, value: Any, variance: Any) -> dict[str, Any]:
    half = Z * np.sqrt(np.maximum(variance, 0))
    return estimate(name, value, value - half, value + half)
