"""Gates are data, judged by one routine. To add one, add it to GATES and give it a threshold in the rules."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

import pandas as pd

from relief.domain.constants import METADATA, SEED
from relief.domain.fields import NO_TAG
from relief.errors import ReliefError
from relief.rules import GateRules
from relief.stats.intervals import BiasedEstimate, Estimate
from relief.stats.ratios import lowest_over_highest
from relief.validation.baselines import best_baseline, left_out_note

Result = Literal["pass", "fail", "insufficient"]


@dataclass(frozen=True)
class Performance:
    """The figures that the gates need from a model's metrics on the test months."""

    relief: int
    flagged: int
    auroc: Estimate
    auroc_gain: Estimate
    lift: Estimate
    ece: BiasedEstimate

    @classmethod
    def from_row(cls, row: pd.Series) -> Self:
        """From a row of the `metrics` table."""
        return cls(
            relief=int(row["relief"]),
            flagged=int(row["flagged"]),
            auroc=Estimate.from_row(row, "auroc"),
            auroc_gain=Estimate.from_row(row, "auroc_gain"),
            lift=Estimate.from_row(row, "lift"),
            ece=BiasedEstimate.from_row(row, "ece"),
        )


@dataclass
class Findings:
    """What the gates of one model are measured from."""

    rules: GateRules
    test: Performance
    tag_groups: pd.DataFrame
    backtest: pd.DataFrame


@dataclass
class Reading:
    """What was measured for one gate or monitoring trigger, before it is compared with its threshold."""

    measured: float = math.nan
    low: float = math.nan
    high: float = math.nan
    noise: float = math.nan
    """For a measure that small samples bias: the value that a faultless model would beat 19 times in 20."""
    lacking: str = ""
    """Why there is too little evidence to judge, if there is."""
    note: str = ""


@dataclass
class GateKind:
    title: str
    read: Callable[[Findings], Reading]
    at_most: bool = False
    applies: Callable[[str], bool] = lambda model: True


def _reading(figure: Estimate, findings: Findings) -> Reading:
    """A figure from the test months, which counts only if they have enough relief cases."""
    noise = figure.noise if isinstance(figure, BiasedEstimate) else math.nan
    reading = Reading(figure.value, figure.low, figure.high, noise)
    relief, needed = findings.test.relief, findings.rules.min_relief
    if relief < needed:
        return replace(reading, lacking=f"The test months have {relief:,} relief cases; {needed:,} are needed.")
    return reading


def _auroc(findings: Findings) -> Reading:
    return _reading(findings.test.auroc, findings)


def _ece(findings: Findings) -> Reading:
    return _reading(findings.test.ece, findings)


def _lift(findings: Findings) -> Reading:
    reading, flagged, needed = _reading(findings.test.lift, findings), findings.test.flagged, findings.rules.min_flagged
    if flagged < needed and not reading.lacking:
        return replace(reading, lacking=f"The test months have {flagged} flagged complaints; {needed} are needed.")
    return reading


def _gain(findings: Findings) -> Reading:
    reading, needed = _reading(findings.test.auroc_gain, findings), findings.rules.min_relief_for_close_gain
    close = reading.low < findings.rules.gates["auroc_gain"].threshold < reading.high
    if close and findings.test.relief < needed and not reading.lacking:
        return replace(
            reading,
            lacking=f"{findings.test.relief} relief cases cannot settle so close a call; {needed} are needed.",
        )
    return reading


def _demographic_parity_ratio(findings: Findings) -> Reading:
    """The lowest flag rate over the highest, among tag groups: Fairlearn's `demographic_parity_ratio`."""
    return _ratio_among_groups(findings, "flag_rate", "complaints")


def _equal_opportunity_ratio(findings: Findings) -> Reading:
    """The lowest recall over the highest, among tag groups: Fairlearn's `equal_opportunity_ratio`."""
    return _ratio_among_groups(findings, "recall", "relief")


def _ratio_among_groups(findings: Findings, rate: str, total: str) -> Reading:
    """`rate` and its denominator `total` are columns of the tag audit. Groups with few relief cases are left out."""
    groups, needed = findings.tag_groups, findings.rules.min_group_relief
    if not (groups["tag_group"] != NO_TAG).any():
        return Reading(lacking="No closed complaint in the test months has a tag.")
    counted, note = groups[groups["counted"]], left_out_note(groups, needed)
    if len(counted) < 2:
        return Reading(lacking="Fewer than two tag groups have enough relief cases.", note=note)
    ratio = lowest_over_highest((counted[rate] * counted[total]).round().to_numpy(), counted[total].to_numpy(), SEED)
    return Reading(ratio.value, ratio.low, ratio.high, ratio.noise, note=note)


def _ranking_skill(findings: Findings) -> Reading:
    backtest, needed = findings.backtest, findings.rules.min_quarters
    quarters = 0 if backtest.empty else backtest["quarters"].iloc[0]
    lacking = f"The history allows {quarters} of the {needed} backtest quarters needed." if quarters < needed else ""
    if backtest.empty:
        return Reading(lacking=lacking)
    best = best_baseline(backtest)
    return Reading(best["ratio"], best["ratio_low"], best["ratio_high"], lacking=lacking)


GATES = {
    "auroc_gain": GateKind("AUROC above the metadata model", _gain, applies=lambda model: model != METADATA),
    "lift": GateKind("Lift at the operating point", _lift),
    "auroc": GateKind("AUROC", _auroc),
    "flag_rate_ratio": GateKind("Lowest over highest flag rate by tag", _demographic_parity_ratio),
    "ece": GateKind("Expected calibration error", _ece, at_most=True),
    "recall_ratio": GateKind("Lowest over highest recall by tag", _equal_opportunity_ratio),
    "ranking_skill": GateKind(
        "Ranking error over the best baseline's",
        _ranking_skill,
        at_most=True,
        applies=lambda model: model == METADATA,
    ),
}


def check_rules(rules: GateRules) -> None:
    for name in rules.gates.keys() - GATES.keys():
        raise ReliefError(f"rules/gates.yaml: gates.{name}: there is no such gate; allowed: {', '.join(GATES)}.")
    for name in GATES.keys() - rules.gates.keys():
        raise ReliefError(f"rules/gates.yaml: gates.{name}: it needs a threshold, and whether it is critical.")


def judge(model: str, findings: Findings) -> pd.DataFrame:
    rows = []
    for name, kind in GATES.items():
        if kind.applies(model):
            rule, reading = findings.rules.gates[name], kind.read(findings)
            result, reason = verdict(reading, rule.threshold, at_most=kind.at_most)
            spans = "The interval spans the threshold." if reading.low < rule.threshold < reading.high else ""
            rows.append(
                {
                    "gate": name,
                    "title": kind.title,
                    "at_most": kind.at_most,
                    **rule.model_dump(),
                    **asdict(reading),
                }
                | {"result": result, "note": " ".join(filter(None, [reason, spans, reading.note]))}
            )
    return pd.DataFrame(rows).drop(columns="lacking")


def verdict(reading: Reading, threshold: float, *, at_most: bool) -> tuple[Result, str]:
    """The result, and the reason if it is `insufficient`."""
    if reading.lacking or math.isnan(reading.measured):
        return "insufficient", reading.lacking or "It cannot be measured on these complaints."
    sign = -1 if at_most else 1
    if sign * reading.measured >= sign * threshold:
        return "pass", ""
    if sign * reading.measured >= sign * reading.noise:
        return "insufficient", "It misses, but by no more than chance alone would with so few complaints."
    return "fail", ""


def conclusion(gates: pd.DataFrame) -> str:
    missed = gates[gates["result"] != "pass"]
    if missed["critical"].any():
        return "not approved"
    return "approved with conditions" if len(missed) else "approved"
