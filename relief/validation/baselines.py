"""What a gate compares with, chosen once for the gate and for the page that explains it."""

import pandas as pd

from relief.domain.fields import METADATA


def best_baseline(backtest: pd.DataFrame) -> pd.Series:
    return backtest.loc[backtest.loc[backtest["method"] != METADATA, "deviance"].idxmin()]


def left_out_note(groups: pd.DataFrame, min_relief: int) -> str:
    """Names the groups too small to compare, if any. One group's name holds a comma, so they are quoted."""
    names = ", ".join(f"\u201c{name}\u201d" for name in groups.loc[~groups["counted"], "tag_group"])
    return names and f"Left out of the comparison, with under {min_relief} relief cases: {names}."
