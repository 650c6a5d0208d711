"""Shared by the gates and the pages that explain them, so that both name the same baseline and groups."""

import pandas as pd

from relief.domain.constants import METADATA


def best_baseline(backtest: pd.DataFrame) -> pd.Series:
    return backtest.loc[backtest.loc[backtest["method"] != METADATA, "deviance"].idxmin()]


def left_out_note(groups: pd.DataFrame, min_relief: int) -> str:
    """Names the groups too small to compare, if any. One group's name holds a comma, so they are quoted."""
    names = ", ".join(f"\u201c{name}\u201d" for name in groups.loc[~groups["counted"], "tag_group"])
    if not names:
        return ""
    return f"Left out of the comparison, with under {min_relief} relief cases: {names}."
