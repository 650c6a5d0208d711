"""Do the scores mean what they say?"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from relief.domain.fields import SEED
from relief.models.logistic import fit_logistic
from relief.stats.intervals import estimate, normal, proportion

BINS = 10
SIMULATIONS = 2000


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


def ece(bins: pd.DataFrame) -> dict[str, float]:
    """Expected calibration error: the mean absolute gap between the bins' scores and rates, weighted by count.

    `ece_noise` is what perfect scores would stay under 19 times in 20. The measured error is within the noise in
    the rates of the true one, by the triangle inequality, which gives a cautious interval.
    """
    if bins.empty:
        return estimate("ece", np.nan, np.nan, np.nan) | {"ece_noise": np.nan}
    counts = bins["complaints"].to_numpy()

    def noise(rates: pd.Series) -> float:
        draws = np.random.default_rng(SEED).binomial(counts, rates, (SIMULATIONS, len(bins)))
        return float(np.quantile(np.abs(draws - counts * rates.to_numpy()).sum(axis=1) / counts.sum(), 0.95))

    error = float(np.average((bins["mean_score"] - bins["event_rate"]).abs(), weights=counts))
    margin = noise((bins["relief"] + 0.5) / (counts + 1))
    return estimate("ece", error, max(0, error - margin), error + margin) | {"ece_noise": noise(bins["mean_score"])}


def slope_and_intercept(cells: pd.DataFrame) -> dict[str, float]:
    """The slope of outcomes on the scores' log-odds (ideally 1), and the intercept with the slope at 1 (ideally 0)."""
    tied = cells.groupby("score")[["closed", "relief"]].sum()
    closed, relief = tied["closed"].to_numpy(float), tied["relief"].to_numpy(float)
    if len(tied) < 2 or not 0 < relief.sum() < closed.sum():
        return normal("slope", np.nan, np.nan) | normal("intercept", np.nan, np.nan)
    log_odds = logit(tied.index.to_numpy().clip(1e-12, 1 - 1e-12))

    def last_weight(*columns: np.ndarray) -> tuple[float, float]:
        design, prior_sd = np.column_stack(columns), np.full(len(columns), 1000.0)
        weights = fit_logistic(sparse.csr_array(design), closed, relief, prior_sd, log_odds)
        probability = expit(log_odds + design @ weights)
        information = design.T * (closed * probability * (1 - probability)) @ design + np.diag(prior_sd**-2)
        return weights[-1], np.linalg.inv(information)[-1, -1]

    ones = np.ones(len(tied))
    change, variance = last_weight(ones, log_odds)
    return normal("slope", 1 + change, variance) | normal("intercept", *last_weight(ones))
