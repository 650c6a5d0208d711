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
    """Each form's values of these fields, joined by slashes."""
    if not fields:
        return pd.Series("", forms.index, "str")
    names = forms[fields[0]].astype("str").rename(None)
    for field in fields[1:]:
        names = names + " / " + forms[field].astype("str")
    return names


def serving_weights(coefficients: pd.DataFrame) -> Weights:
    return {
        term: dict(zip(rows["key"].tolist(), rows["serving"].tolist(), strict=True))
        for term, rows in coefficients.groupby("term")
    }


def explain(forms: pd.DataFrame, weights: Weights) -> pd.DataFrame:
    """Each form's `score`, the `reasons` for it, and its `unseen` fields, whose values add nothing.

    The reasons give the probability of relief for the product alone, and how the issue and then the company move it.
    """
    keys, log_odds = forms.apply(labels.keys), np.zeros((len(forms), len(PARTS)))
    trained_on: dict[str, np.ndarray] = {}
    for term, known in weights.items():
        part = max(number for number, name in enumerate(PARTS) if name in term)
        fields = [] if term == INTERCEPT else term.split()
        added = np.array([known.get(level, 0) for level in level_names(keys, fields).tolist()])
        log_odds[:, part] += added
        trained_on |= {field: trained_on.get(field, False) | (added != 0) for field in fields}
    parts = [field for field in PARTS if field in trained_on]
    unseen = [", ".join(field for field in parts if not trained_on[field][row]) for row in range(len(forms))]
    probabilities = expit(log_odds.cumsum(axis=1))
    reasons = [
        _reason(product, issue, company, new)
        for (_, product, issue, company), new in zip(probabilities.tolist(), unseen, strict=True)
    ]
    return pd.DataFrame({"score": probabilities[:, -1].round(12), "reasons": reasons, "unseen": unseen}, forms.index)


def _reason(product: float, issue: float, company: float, unseen: str) -> str:
    """The first three arguments are the probability of relief once that part of the form is taken into account."""
    reason = f"Product {product:.1%}, issue {100 * (issue - product):+z.1f} points"
    if company != issue:
        reason += f", company {100 * (company - issue):+z.1f}"
    if unseen:
        reason += f"; no history for its {unseen}"
    return reason
