"""The tag audit. Tags are used here and never as features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from relief.domain import labels
from relief.domain.fields import SEED
from relief.rules import Proxies
from relief.stats.intervals import divide, wilson
from relief.validation.calibration import SIMULATIONS
from relief.validation.metrics import measure


def tag_audit(cells: pd.DataFrame, min_group_relief: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Metrics by tag group, and by product and tag group.

    `mix_flag_rate` is a group's flag rate if, within each product, it were flagged as often as everyone is.
    """
    groups, within = measure(cells, ["tag_group"]), measure(cells, ["product", "tag_group"])
    by_product = within.groupby("product")[["flagged", "complaints"]].transform("sum")
    expected = (within["complaints"] * by_product["flagged"] / by_product["complaints"]).groupby(within["tag_group"])
    return groups.assign(
        mix_flag_rate=expected.sum().to_numpy() / groups["complaints"],
        counted=groups["relief"] >= min_group_relief,
    ), within


@dataclass
class Ratio:
    value: float
    low: float
    high: float
    noise: float
    """Groups with one true rate would stay above this 19 times in 20."""


def lowest_over_highest(cases: np.ndarray, totals: np.ndarray) -> Ratio:
    """The lowest rate over the highest, with an interval that holds for every pair of groups at once.

    Each pair's interval comes from the two Wilson intervals (Donner and Zou's MOVER), with Bonferroni's correction.
    """
    rates, pairs = cases / totals, len(cases) * (len(cases) - 1) / 2
    low, high = wilson(cases, totals, float(ndtri(1 - 0.025 / pairs)))
    product = np.outer(rates, rates)
    tops, bottoms = low * (2 * rates - low), high * (2 * rates - high)
    pair_lows = divide(tops[:, None], product + np.sqrt(np.maximum(product**2 - np.outer(tops, bottoms), 0)))
    pair_lows = np.nan_to_num(pair_lows)[~np.eye(len(cases), dtype=bool)]
    draws = np.random.default_rng(SEED).binomial(totals, cases.sum() / totals.sum(), (SIMULATIONS, len(cases))) / totals
    by_chance = np.nan_to_num(divide(draws.min(axis=1), draws.max(axis=1)))
    return Ratio(
        value=float(divide(rates.min(), rates.max())),
        low=float(pair_lows.min()),
        high=float(1 / max(pair_lows.max(), 1)),
        noise=float(np.quantile(by_chance, 0.05)),
    )


def proxy_values(forms: pd.DataFrame, complaints: np.ndarray, features: list[str], proxies: Proxies) -> pd.DataFrame:
    """The labels in use that say something about who the consumer is."""
    rows = [
        (field, label, basis, int(count))
        for field in features
        if field != "company"
        for label, count in pd.Series(complaints).groupby(forms[field]).sum().items()
        for phrase, basis in proxies.form_values.items()
        if count and labels.key(phrase) in labels.key(label)
    ]
    return pd.DataFrame(rows, columns=["field", "label", "basis", "complaints"]).astype(
        {"field": "str", "label": "str", "basis": "str", "complaints": int}
    )
