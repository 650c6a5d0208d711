"""A score is a sum of stored coefficients, so it can be recomputed and explained without fitting anything."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from relief.domain import labels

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
    """Each form's `score`, the `reasons` for it, and its `unseen` fields, whose values add nothing.

    The reasons follow the chance of relief as the product, then the issue, then the company is taken into account.
    """
    keys, log_odds = forms.apply(labels.keys), np.zeros((len(forms), len(PARTS)))
    learnt: dict[str, np.ndarray] = {}
    for term, known in weights.items():
        part = max(number for number, name in enumerate(PARTS) if name in term)
        fields = [] if term == INTERCEPT else term.split()
        added = np.array([known.get(level, 0) for level in level_names(keys, fields).tolist()])
        log_odds[:, part] += added
        learnt |= {field: learnt.get(field, False) | (added != 0) for field in fields}
    unseen = [
        ", ".join(field for field in PARTS if field in learnt and not learnt[field][row]) for row in range(len(forms))
    ]
    chances = expit(log_odds.cumsum(axis=1))
    reasons = [
        f"Product {product:.1%}, issue {100 * (issue - product):+z.1f} points"
        + f", company {100 * (company - issue):+z.1f}" * (company != issue)
        + f"; no history for its {new}" * bool(new)
        for (_, product, issue, company), new in zip(chances.tolist(), unseen, strict=True)
    ]
    return pd.DataFrame({"score": chances[:, -1].round(12), "reasons": reasons, "unseen": unseen}, forms.index)
