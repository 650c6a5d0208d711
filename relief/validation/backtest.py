"""The ranking, replayed quarter by quarter with only the outcomes that were known then."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
from scipy.special import xlogy

from relief.domain.constants import DEFAULT_WINDOW, METADATA, PERIOD_DAYS, SEED, WINDOWS
from relief.models import forecast
from relief.models.cells import Cells
from relief.models.forecast import YEAR
from relief.models.metadata import FormModel
from relief.models.split import MIN_MONTHS, MIN_TRAINING_CASES, counted_months, mature_months
from relief.rules import RunRules
from relief.stats.intervals import Columns, divide
from relief.stats.ratios import ratio_of_sums

QUARTER = DEFAULT_WINDOW // PERIOD_DAYS
METHODS = [METADATA, "volume", "last_count", "pivot"]
FLOOR = 0.1
"""Added to every forecast, so that one of zero has a finite deviance."""
TOLERANCE = 1e-6
"""Looser than the stored fits', for speed. On 20 million complaints, scores end about 1e-4 from the optimum's."""


@dataclass
class Backtest:
    quarters: pd.DataFrame
    """A row for each origin and method. `caught` counts the relief cases in the ten issues that it ranked highest."""
    summary: pd.DataFrame
    """A row for each method, over all quarters."""
    overdispersion: dict[int, float | None]
    """The likely range's overdispersion for each window, or None where too few forecasts were made to estimate it."""


def backtest(model: FormModel, last_mature: pd.Timestamp, rules: RunRules) -> Backtest:
    columns = dict.fromkeys(["origin", "window", "actual", "with_bursts", *METHODS], float)
    made = list(_forecasts(model, model.cells.periods_since(last_mature), rules))
    forecasts = pd.concat(made, ignore_index=True) if made else pd.DataFrame(columns=list(columns)).astype(columns)
    sizeable = forecasts[forecasts[METADATA] * DEFAULT_WINDOW / forecasts["window"] >= rules.ranking.sizeable_cases]

    def overdispersion(window: int, origin: float = -np.inf) -> float | None:
        """Estimated from the forecasts whose outcomes were known at `origin`, or by default from all."""
        settled = sizeable["origin"] - (window + rules.model.maturity.days) / PERIOD_DAYS >= origin
        known = sizeable[(sizeable["window"] == window) & settled]
        return forecast.learn_overdispersion(*known[[METADATA, "with_bursts", "actual"]].to_numpy().T)

    rows = []
    for origin, quarter in forecasts[forecasts["window"] == DEFAULT_WINDOW].groupby("origin"):
        ranged = quarter[quarter.index.isin(sizeable.index)]
        known = overdispersion(DEFAULT_WINDOW, origin) or rules.ranking.assumed_overdispersion
        low, high = forecast.likely_range(ranged[METADATA].to_numpy(), ranged["with_bursts"].to_numpy(), known)
        shared = {"ranged": len(ranged), "held": ranged["actual"].between(low, high).sum()}
        day = pd.Timestamp(model.cells.date_coverage.end - timedelta(int(origin) * PERIOD_DAYS))
        rows += [{"origin": day, "method": method, **_errors(quarter, method), **shared} for method in METHODS]
    quarters = pd.DataFrame(rows, columns=["origin", "method", "deviance", "caught", "relief", "ranged", "held"])
    return Backtest(
        quarters.sort_values("origin"), _summarise(quarters), {window: overdispersion(window) for window in WINDOWS}
    )


def deviance(actual: pd.Series, expected: pd.Series) -> float:
    """Mean Poisson deviance."""
    expected = expected + FLOOR
    return float(2 * (xlogy(actual, actual / expected) - actual + expected).mean())


def _errors(quarter: pd.DataFrame, method: str) -> dict[str, float]:
    actual = quarter["actual"]
    top_ten = quarter[method].round(9).nlargest(10).index
    return {
        "deviance": deviance(actual, quarter[method]),
        "caught": actual[top_ten].sum(),
        "relief": actual.sum(),
    }


def _forecasts(model: FormModel, newest: int, rules: RunRules) -> Iterator[pd.DataFrame]:
    """For each origin and window: every active issue's forecasts and the relief that followed.

    An origin is the day on which a forecast is made, counted in periods back from the data's end.
    """
    cells, issues = model.cells, model.cells.issues
    origins = newest + QUARTER * np.arange(rules.ranking.backtest_quarters, 0, -1)
    by_form, relief, closed = (
        cells.per_period(count, origins[0] + YEAR) for count in ("complaints", "relief", "closed")
    )
    complaints, relief = (issues @ by_form).toarray(), (issues @ relief).toarray()
    totals, closed = complaints.sum(axis=0), closed.sum(axis=0)
    completeness_now = forecast.completeness(complaints, cells.date_coverage, cells.date_coverage.end)
    fit = None
    for origin in origins:
        day = cells.date_coverage.end - timedelta(int(origin) * PERIOD_DAYS)
        mature, past = mature_months(cells.months, day, rules.model.maturity), slice(origin, origin + YEAR)
        relief_trained_on = cells.months.loc[mature, "relief"].sum()
        counted = counted_months(cells.months, mature)
        completeness_then = forecast.completeness(complaints[:, past], cells.date_coverage, day)
        if len(counted) < MIN_MONTHS or relief_trained_on < MIN_TRAINING_CASES or not completeness_then[:QUARTER].any():
            continue
        fit = model.fit(mature, fit, TOLERANCE)
        scores = (issues.multiply(fit.scores) @ by_form[:, past]).toarray()
        last_quarter = slice(origin, origin + QUARTER)
        volume = complaints[:, last_quarter].sum(axis=1) / completeness_now[last_quarter].mean()
        baselines = _baselines(cells, counted, volume)
        for window in WINDOWS:
            ahead = slice(origin - window // PERIOD_DAYS, origin)
            known = closed[ahead].sum() >= rules.model.maturity.settled_share * totals[ahead].sum() > 0
            if ahead.start < newest or not known or completeness_now[ahead].min() < 1:
                continue
            expected, with_bursts = forecast.expected_relief(
                scores, complaints[:, past], completeness_then, window, rules.ranking.pace
            )
            actual = relief[:, ahead].sum(axis=1)
            frame = pd.DataFrame({METADATA: expected, "with_bursts": with_bursts, "actual": actual, **baselines})
            yield frame[complaints[:, past].any(axis=1) | (actual > 0)].assign(origin=origin, window=window)


def _baselines(cells: Cells, mature: pd.DatetimeIndex, volume: np.ndarray) -> dict[str, np.ndarray]:
    """What a team would forecast for the next 90 days without a model."""
    closed, relief = (cells.issues @ counts for counts in cells.weighted(pd.Series(1, mature[-12:])))
    overall = relief.sum() / max(closed.sum(), 1)
    last_quarter = cells.issues @ cells.weighted(pd.Series(1, mature[-3:]))[1]
    return {
        "volume": volume * overall,
        "last_count": last_quarter
        * DEFAULT_WINDOW
        / (cells.months.loc[mature[-3:], "covered"] @ mature[-3:].days_in_month),
        "pivot": volume * np.nan_to_num(divide(relief, closed), nan=overall),
    }


def _summarise(quarters: pd.DataFrame) -> pd.DataFrame:
    """Each baseline against the metadata model. Intervals resample whole quarters, paired within each ratio."""
    count = quarters["origin"].nunique()
    by_method = {method: rows.sort_values("origin") for method, rows in quarters.groupby("method")}

    def ratio(name: str, top: pd.Series, bottom: pd.Series) -> Columns:
        return ratio_of_sums(top.to_numpy(), bottom.to_numpy(), SEED).columns(name)

    summary = []
    for method in METHODS if count else ():
        ours, rows = by_method[METADATA], by_method[method]
        summary.append(
            {"method": method, "quarters": count, "deviance": rows["deviance"].mean()}
            | ratio("top_ten_share", rows["caught"], rows["relief"])
            | (
                ratio("range_held", rows["held"], rows["ranged"])
                if method == METADATA
                else ratio("ratio", ours["deviance"], rows["deviance"])
                | ratio("top_ten_gain", ours["caught"] - rows["caught"].to_numpy(), rows["relief"])
            )
        )
    return pd.DataFrame(summary) if summary else pd.DataFrame({"method": pd.array([], "str")})
