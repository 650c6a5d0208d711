"""A score is a sum of stored coefficients, so it can be recomputed and explained without fitting anything."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from relief.ingest import labels

INTERCEPT = "intercept"
PARTS = [INTERCEPT, "product", "issue", "company"]

Weights = Mapping[str, Mapping[str, float]]
"""For each term, the weight of each level, by its key."""


def level_names(forms: pd.DataFrame, fields: Sequence[str]) -> pd.Series:
    names = pd.Series("", forms.index, "str")
    for number, field in enumerate(fields):
        names = names + " / " * bool(number) + forms[field].astype("str")
    return names


def serving_weights(coefficients: pd.DataFrame) -> Weights:
    return {
        term: dict(zip(rows["key"].tolist(), rows["serving"].tolist(), strict=True))
        for term, rows in coefficients.groupby("term")
    }


def explain(forms: pd.DataFrame, weights: Weights) -> pd.DataFrame:
    """Each form's `score` and the `reasons` for it. A value that the model never saw adds nothing.

    The reasons follow the chance of relief as the product, then the issue, then the company is taken into account.
    """
    keys, log_odds = forms.apply(labels.keys), np.zeros((len(forms), len(PARTS)))
    for term, known in weights.items():
        part = max(number for number, name in enumerate(PARTS) if name in term)
        levels = level_names(keys, [] if term == INTERCEPT else term.split()).tolist()
        log_odds[:, part] += [known.get(level, 0) for level in levels]
    chances = expit(log_odds.cumsum(axis=1))
    reasons = [
        f"Product {product:.1%}, issue {100 * (issue - product):+z.1f} points"
        + f", company {100 * (company - issue):+z.1f}" * (company != issue)
        for _, product, issue, company in chances.tolist()
    ]
    return pd.DataFrame({"score": chances[:, -1].round(12), "reasons": reasons}, forms.index)
