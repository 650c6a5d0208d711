"""All the evidence for one model, as the tables that a run stores."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from relief.domain.constants import METADATA
from relief.models.scored import Scored
from relief.rules import RunRules
from relief.validation import calibration, gates, monitoring
from relief.validation.fairness import tag_audit
from relief.validation.metrics import auroc_above, auroc_within, capacity_curve, measure

TRAINING_MONTHS_SHOWN = 12


@dataclass(frozen=True)
class Evidence:
    """One model's rows of the stored tables that have these names. They cover the test months unless noted."""

    metrics: pd.DataFrame
    """A row for the model in each split, and one for each benchmark on the model's test complaints."""
    reliability: pd.DataFrame
    capacity_curve: pd.DataFrame
    by_month: pd.DataFrame
    """The last training months, and every validation and test month."""
    by_product: pd.DataFrame
    by_company: pd.DataFrame
    flagged_tail: pd.DataFrame
    """The flagged complaints alone."""
    by_tag: pd.DataFrame
    by_product_and_tag: pd.DataFrame
    monitoring: pd.DataFrame
    """Every month after training."""
    rate_change: pd.DataFrame
    """From the training months to the test months."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def evidence(scored: Scored, benchmarks: dict[str, np.ndarray], end: pd.Timestamp, rules: RunRules) -> Evidence:
    """`benchmarks` holds each other model's score for each form."""
    test = scored.closed("test")
    test = test.assign(**{name: scores[test["form_id"]] for name, scores in benchmarks.items()})
    by_tag, by_product_and_tag = tag_audit(test, rules.gates.min_group_relief)
    mature = scored.closed("train", "validation", "test")
    last_trained_on = mature.loc[mature["split"] == "train", "month"].max()
    shown = mature["month"] > last_trained_on - pd.DateOffset(months=TRAINING_MONTHS_SHOWN)
    found = Evidence(
        metrics=_metrics(scored, test, list(benchmarks)),
        reliability=calibration.reliability(test),
        capacity_curve=capacity_curve(test),
        by_month=measure(mature[shown], ["month", "split"]),
        by_product=measure(test, ["product"]),
        by_company=measure(test, ["company"]),
        flagged_tail=measure(test[test["flagged"]]),
        by_tag=by_tag,
        by_product_and_tag=by_product_and_tag,
        monitoring=monitoring.monitor(scored.cells, end, rules.monitoring),
        rate_change=monitoring.rate_change(scored.cells),
    )
    return Evidence(**{name: table.assign(model=scored.model) for name, table in found.tables().items()})


def gate_table(model: str, found: Evidence, backtest: pd.DataFrame, rules: RunRules) -> pd.DataFrame:
    """The gates, judged from the model's evidence and the ranking's backtest."""
    test = gates.Performance.from_row(found.metrics.query("scorer == model and split == 'test'").iloc[0])
    return gates.judge(model, gates.Findings(rules.gates, test, found.by_tag, backtest)).assign(model=model)


def _metrics(scored: Scored, test: pd.DataFrame, benchmarks: list[str]) -> pd.DataFrame:
    """`test` has a column of scores for each benchmark."""
    slope, intercept = calibration.slope_and_intercept(test)
    own = _with_auroc_within(scored.model, test).assign(**slope.columns("slope"), **intercept.columns("intercept"))
    if scored.model != METADATA:
        own = own.assign(**auroc_above(test, METADATA).columns("auroc_gain"))
    earlier = [_overall(scored.model, split, scored.closed(split)) for split in ("train", "validation")]
    others = [_with_auroc_within(name, test.assign(score=test[name], flagged=False)) for name in benchmarks]
    return pd.concat([*earlier, own, *others], ignore_index=True)


def _overall(scorer: str, split: str, cells: pd.DataFrame) -> pd.DataFrame:
    """One row of `measure`, with the expected calibration error."""
    tied = cells.groupby(["score", "flagged"], as_index=False)[["closed", "relief"]].sum()
    ece = calibration.ece(calibration.reliability(tied))
    return pd.DataFrame({"scorer": [scorer], "split": [split]}).join(measure(tied)).assign(**ece.columns("ece"))


def _with_auroc_within(scorer: str, test: pd.DataFrame) -> pd.DataFrame:
    """The test months' row, which also has AUROC within product and within company."""
    row = _overall(scorer, "test", test)
    for field in ("product", "company"):
        row = row.assign(**auroc_within(measure(test, [field]), f"auroc_within_{field}"))
    return row
