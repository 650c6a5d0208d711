"""Estimates with their 95% intervals, and the intervals that have a closed form."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri

Z = float(ndtri(0.975))
SIMULATIONS = 2000
"""Draws for each limit that is simulated or resampled."""

Columns = dict[str, ArrayLike]
"""Columns by name, to put in a table."""


@dataclass(frozen=True)
class Estimate:
    """One figure and its 95% interval. NaN stands for what cannot be measured."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def normal(cls, value: float, variance: float) -> Self:
        return cls(value, *map(float, normal_interval(value, variance)))

    @classmethod
    def from_row(cls, row: pd.Series, name: str) -> Self:
        """The inverse of `columns`. A column that the row lacks gives NaN."""
        return cls(*(row.get(column, math.nan) for column in cls().columns(name)))

    def columns(self, name: str) -> Columns:
        return estimate(name, self.value, self.low, self.high)


@dataclass(frozen=True)
class BiasedEstimate(Estimate):
    """A figure that looks bad in a small sample even when nothing is wrong."""

    noise: float = math.nan
    """When nothing is wrong, the figure is better than this 19 times in 20."""

    def columns(self, name: str) -> Columns:
        return super().columns(name) | {f"{name}_noise": self.noise}


def estimate(name: str, value: ArrayLike, low: ArrayLike, high: ArrayLike) -> Columns:
    """The three columns that hold a figure and its interval, in every table."""
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def proportion(name: str, cases: ArrayLike, total: ArrayLike) -> Columns:
    """The columns for `cases / total`, with Wilson's interval."""
    return estimate(name, divide(cases, total), *wilson(cases, total))


def divide(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """The ratio, or NaN where there is nothing to divide by."""
    return np.asarray(top, float) / np.where(np.asarray(bottom) > 0, bottom, np.nan)


def wilson(cases: ArrayLike, total: ArrayLike, z: float = Z) -> tuple[np.ndarray, np.ndarray]:
    rate, inverse = divide(cases, total), divide(z**2, total)
    centre, half = rate + inverse / 2, np.sqrt(inverse * rate * (1 - rate) + inverse**2 / 4)
    return np.clip((centre - half) / (1 + inverse), 0, rate), np.clip((centre + half) / (1 + inverse), rate, 1)


def normal_interval(value: float | np.ndarray, variance: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    half = Z * np.sqrt(np.maximum(variance, 0))
    return value - half, value + half


def on_logit_scale(value: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A normal interval for the value's logit, so that it stays between 0 and 1. It is NaN for a value of 0 or 1."""
    half = Z * divide(np.sqrt(variance), value * (1 - value))
    return expit(logit(value) - half), expit(logit(value) + half)
