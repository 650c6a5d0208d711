"""Which months are mature, and which of them train, set the operating point and test."""

from datetime import date

import pandas as pd

from relief.errors import ReliefError
from relief.rules import Maturity, ModelRules, SplitRules

MIN_MONTHS = 3
MIN_TRAINING_CASES = 5
MIN_COVERED = 0.5
"""A month with a smaller share of its days in the data is not counted, and joins the part of the split after it."""


def mature_months(months: pd.DataFrame, end: date, rules: Maturity) -> pd.DatetimeIndex:
    """Months that ended long enough before `end` and are nearly all settled."""
    old_enough = months.index + pd.offsets.MonthEnd() + pd.Timedelta(days=rules.days) <= pd.Timestamp(end)
    settled = months["complaints"] - months["in_progress"] >= rules.settled_share * months["complaints"]
    mature = months.index[old_enough & settled]
    return mature[mature <= counted_months(months, mature).max()]


def counted_months(months: pd.DataFrame, among: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return among[months.loc[among, "covered"] >= MIN_COVERED]


def split_months(months: pd.DataFrame, end: date, rules: ModelRules) -> pd.Series:
    """Each month's part: train, validation, test, or recent for one that is not mature."""
    mature = mature_months(months, end, rules.maturity)
    counted = counted_months(months, mature)
    if len(counted) < MIN_MONTHS:
        raise ReliefError(
            f"The history is too short: it has {len(counted)} mature months and needs {MIN_MONTHS}. A month is mature "
            f"when it ended {rules.maturity.days} days before the data does ({end}) and nearly all of its "
            "complaints are closed. Add earlier complaints, or add these to the live history with --add."
        )
    split = pd.Series("recent", months.index, name="split")
    for part, chosen in _parts(counted, rules.split).items():
        if chosen.empty:
            raise ReliefError(
                f"The split in rules/model.yaml leaves no {part} month. The mature months run from "
                f"{mature[0]:%B %Y} to {mature[-1]:%B %Y}."
            )
        split[mature[(mature <= chosen[-1]) & (split[mature] == "recent")]] = part
    closed, relief = months.loc[split == "train", ["closed", "relief"]].sum()
    if min(relief, closed - relief) < MIN_TRAINING_CASES:
        raise ReliefError(
            f"The training months have {relief:,} relief cases among {closed:,} closed complaints. A model needs at "
            f"least {MIN_TRAINING_CASES} complaints with monetary relief and {MIN_TRAINING_CASES} without. Add more "
            "history, or check the outcomes in rules/columns.yaml."
        )
    return split


def _parts(mature: pd.DatetimeIndex, rules: SplitRules) -> dict[str, pd.DatetimeIndex]:
    if rules.validation_from and rules.test_from:
        validation, test = mature.searchsorted(
            [pd.Timestamp(day.replace(day=1)) for day in (rules.validation_from, rules.test_from)]
        )
    else:
        scale = min(1, len(mature) / (2 * (rules.test_months + rules.validation_months)))
        test = len(mature) - max(1, round(rules.test_months * scale))
        validation = test - max(1, round(rules.validation_months * scale))
    return {
        "train": mature[: max(validation, 0)],
        "validation": mature[validation:test],
        "test": mature[test:],
    }
