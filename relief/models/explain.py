"""A score is a sum of stored coefficients, so it can be recomputed and explained without fitting anything."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from relief.ingest import labels

INTERCEPT = "intercept"
PARTS = ["product", "issue", "company"]


def level_names(forms: pd.DataFrame, fields: Sequence[str]) -> pd.Series:
    names = pd.Series("", forms.index, "str")
    for number, field in enumerate(fields):
        names = names + " / " * bool(number) + forms[field].astype("str")
    return names


def explain(forms: pd.DataFrame, coefficients: pd.DataFrame) -> pd.DataFrame:
    """Each form's `score`, and the `reasons` for it, from the serving weights. A value never seen adds nothing."""
    keys = forms.apply(labels.keys)
    parts = pd.DataFrame(0.0, forms.index, [INTERCEPT, *PARTS])
    for term, rows in coefficients.groupby("term"):
        fields = [] if term == INTERCEPT else term.split()
        # Labels are stored tidy, so their keys differ from them only by case and a final full stop.
        known = rows["level"].str.casefold().str.replace(r"\.+( / |$)", r"\1", regex=True)
        wanted = level_names(keys, fields).str.replace(r"\.+( / |$)", r"\1", regex=True)
        part = next((part for part in reversed(PARTS) if part in term), INTERCEPT)
        parts[part] += wanted.map(rows["serving"].groupby(known).sum()).fillna(0)
    steps = expit(parts.cumsum(axis=1))
    return pd.DataFrame({"score": steps["company"].round(12), "reasons": _reasons(steps)})


def _reasons(steps: pd.DataFrame) -> list[str]:
    """The chance of relief as the product, then the issue, then the company is taken into account."""
    points = np.diff(steps[PARTS].to_numpy()) * 100
    return [
        f"Product {product:.1%}, issue {issue:+.1f} points" + (f", company {company:+.1f}" if company else "")
        for product, (issue, company) in zip(steps["product"], points, strict=True)
    ]
