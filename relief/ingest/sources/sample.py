"""A generated sample in the Bureau's layout, for a first run and for tests.

Planted in it: a spike in overdraft complaints in the last month, mostly from one state; one company that gives less
relief than its peers; a phrase that raises the chance of relief; and older consumers who complain more about
scams.
"""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit, logit

from relief.domain.constants import SEED

END = date(2026, 12, 31)
DAYS = 1096
SPIKE_ISSUE = "Problem caused by your funds being low"
SPIKE_DAYS = 28
SPIKE_STATE = "OH"


def generate(rows: int = 24_000, *, seed: int = SEED, spike: int = 120, text_signal: float = 2.0) -> pd.DataFrame:
    """`spike` is a number of extra complaints; `text_signal` is the phrase's effect on the log-odds of relief."""
    random = np.random.default_rng(seed)
    recipe = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    forms = _forms(recipe)
    spiking = forms[forms["Issue"] == SPIKE_ISSUE]
    drawn = pd.concat(
        [
            pool.take(random.choice(len(pool), size, p=pool["share"] / pool["share"].sum()))
            for pool, size in [(forms, rows - spike), (spiking, spike)]
        ],
        ignore_index=True,
    )
    age = np.concatenate([random.integers(DAYS, size=rows - spike), random.integers(SPIKE_DAYS, size=spike)])
    has_signal = random.random(rows) < 0.15
    relief = random.random(rows) < expit(drawn["log_odds"] + text_signal * (has_signal - 0.25))
    response = np.select(
        [
            age < random.integers(60, size=rows),
            random.random(rows) < 0.004,
            relief,
            random.random(rows) < 0.12,
        ],
        [
            "In progress",
            "Untimely response",
            "Closed with monetary relief",
            "Closed with non-monetary relief",
        ],
        "Closed with explanation",
    )
    older = random.random(rows) < np.where(drawn["Issue"] == "Fraud or scam", 0.3, 0.11)
    serving = random.random(rows) < np.where(drawn["Sub-product"] == "VA mortgage", 0.8, 0.09)
    in_spike = np.arange(rows) >= rows - spike
    tags = np.array([None, "Older American", "Servicemember", "Older American, Servicemember"])
    return drawn.drop(columns=["share", "log_odds"]).assign(
        **{
            "Date received": pd.Timestamp(END) - pd.to_timedelta(age, "D"),
            "Consumer complaint narrative": _narratives(recipe, drawn, has_signal, random),
            "Tags": tags[older + 2 * serving],
            "Company response to consumer": response,
            "Timely response?": np.where((response == "Untimely response") | (random.random(rows) < 0.01), "No", "Yes"),
            "Complaint ID": [f"S{number:06}" for number in range(1, rows + 1)],
            "State": np.where(
                in_spike & (random.random(rows) < 0.6), SPIKE_STATE, _draw(recipe["states"], rows, random)
            ),
            "Submitted via": _draw(recipe["channels"], rows, random),
        }
    )


def _draw(shares: dict[str, int], rows: int, random: np.random.Generator) -> np.ndarray:
    return random.choice(list(shares), rows, p=np.array(list(shares.values())) / sum(shares.values()))


def _forms(recipe: dict) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Product": product,
            "Sub-product": sub_product,
            "Issue": issue,
            "Sub-issue": sub_issue,
            "Company": company,
            "share": share * company_share * sub_share / sum(details["sub_products"].values()),
            "log_odds": logit(probability) + shift,
        }
        for product, details in recipe["products"].items()
        for sub_product, sub_share in details["sub_products"].items()
        for issue, sub_issue, share, probability in details["issues"]
        for company, (company_share, shift) in recipe["companies"].items()
    )


def _narratives(recipe: dict, forms: pd.DataFrame, has_signal: np.ndarray, random: np.random.Generator) -> pd.Series:
    parts = [random.choice(options, len(forms)) for options in recipe["phrases"]]
    parts.append(np.where(has_signal, recipe["signal"], ""))
    texts = pd.Series([" ".join(filter(None, phrases)) for phrases in zip(*parts, strict=True)])
    form_letter = forms["Product"].str.startswith("Credit reporting") & (random.random(len(forms)) < 0.35)
    return texts.mask(form_letter, recipe["form_letter"]).where(random.random(len(forms)) < 0.45)
