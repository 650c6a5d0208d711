"""Calibration: whether complaints scored at 10% end in relief 10% of the time."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from relief.domain.constants import SEED
from relief.models.logistic import fit_logistic
from relief.stats.intervals import SIMULATIONS, BiasedEstimate, Estimate, proportion

BINS = 10


def reliability(cells: pd.DataFrame) -> pd.DataFrame:
    """Ten bins of equal count. Tied scores stay together, in the bin that holds their middle."""
    tied = cells.groupby("score")[["closed", "relief"]].sum()
    middle = tied["closed"].cumsum() - tied["closed"] / 2
    tied = tied.assign(bin=(BINS * middle // tied["closed"].sum()).astype(int) + 1, scores=tied.index * tied["closed"])
    bins = tied.groupby("bin", as_index=False).sum()
    return bins[["bin"]].assign(
        complaints=bins["closed"],
        relief=bins["relief"],
        mean_score=bins["scores"] / bins["closed"],
        **proportion("event_rate", bins["relief"], bins["closed"]),
    )


def ece(bins: pd.DataFrame) -> BiasedEstimate:
    """Expected calibration error: the mean of |mean score - event rate| over the bins, weighted by their counts.

    `noise` is simulated from perfectly calibrated scores. The interval is plus and minus the simulated sampling error
    in the bins' rates. That is cautious: by the triangle inequality, the true error can be no further away.
    """
    if bins.empty:
        return BiasedEstimate()
    counts = bins["complaints"].to_numpy()

    def noise(rates: pd.Series) -> float:
        draws = np.random.default_rng(SEED).binomial(counts, rates, (SIMULATIONS, len(bins)))
        return float(np.quantile(np.abs(draws - counts * rates.to_numpy()).sum(axis=1) / counts.sum(), 0.95))

    error = float(np.average((bins["mean_score"] - bins["event_rate"]).abs(), weights=counts))
    margin = noise((bins["relief"] + 0.5) / (counts + 1))
    return BiasedEstimate(error, max(0, error - margin), error + margin, noise(bins["mean_score"]))


def slope_and_intercept(cells: pd.DataFrame) -> tuple[Estimate, Estimate]:
    """The slope of outcomes on the scores' log-odds (ideally 1), and the intercept with the slope at 1 (ideally 0)."""
    tied = cells.groupby("score")[["closed", "relief"]].sum()
    closed, relief = tied["closed"].to_numpy(float), tied["relief"].to_numpy(float)
    if len(tied) < 2 or not 0 < relief.sum() < closed.sum():
        return Estimate(), Estimate()
    log_odds = logit(tied.index.to_numpy().clip(1e-12, 1 - 1e-12))

    def last_weight(*columns: np.ndarray) -> tuple[float, float]:
        """The last column's weight and its variance, with the log-odds as offset and next to no penalty."""
        design, prior_sd = np.column_stack(columns), np.full(len(columns), 1000.0)
        weights = fit_logistic(sparse.csr_array(design), closed, relief, prior_sd, log_odds)
        probability = expit(log_odds + design @ weights)
        information = design.T * (closed * probability * (1 - probability)) @ design + np.diag(prior_sd**-2)
        return weights[-1], np.linalg.inv(information)[-1, -1]

    ones = np.ones(len(tied))
    change, variance = last_weight(ones, log_odds)
    return Estimate.normal(1 + change, variance), Estimate.normal(*last_weight(ones))
