"""All the evidence for one model, as the tables that a run stores."""

from typing import Any

import numpy as np
import pandas as pd

from relief.domain.fields import METADATA
from relief.models.scored import Scored
from relief.rules import RunRules
from relief.stats.auroc import auroc_gain
from relief.stats.intervals import normal
from relief.validation import calibration, gates, monitoring
from relief.validation.fairness import tag_audit
from relief.validation.metrics import auroc_within, capacity_curve, measure

TRAINING_MONTHS_SHOWN = 12


def evidence(
    scored: Scored, benchmarks: dict[str, np.ndarray], end: pd.Timestamp, rules: RunRules
) -> dict[str, pd.DataFrame]:
    """`benchmarks` holds each other model's score for each form."""
    test = scored.closed("test")
    test = test.assign(**{name: scores[test["form_id"]] for name, scores in benchmarks.items()})
    own = {split: _overall(scored.closed(split)) for split in ("train", "validation", "test")}
    own["test"] |= _within(test) | calibration.slope_and_intercept(test)
    if scored.model != METADATA:
        own["test"] |= normal("auroc_gain", *auroc_gain(test, METADATA))
    metrics = [{"scorer": scored.model, "split": split} | values for split, values in own.items()]
    for benchmark in benchmarks:
        theirs = test.assign(score=test[benchmark], flagged=False)
        metrics.append({"scorer": benchmark, "split": "test"} | _overall(theirs) | _within(theirs))
    groups, groups_by_product = tag_audit(test, rules.gates.min_group_relief)
    mature = scored.closed("train", "validation", "test")
    shown = mature["month"] > mature.loc[mature["split"] == "train", "month"].max() - pd.DateOffset(
        months=TRAINING_MONTHS_SHOWN
    )
    tables = {
        "metrics": pd.DataFrame(metrics),
        "reliability": calibration.reliability(test),
        "capacity_curve": capacity_curve(test),
        "by_month": measure(mature[shown], ["month", "split"]),
        "by_product": measure(test, ["product"]),
        "by_company": measure(test, ["company"]),
        "flagged_tail": measure(test[test["flagged"]]),
        "by_tag": groups,
        "by_product_and_tag": groups_by_product,
        "monitoring": monitoring.monitor(scored.cells, end, rules.monitoring),
        "rate_change": monitoring.rate_change(scored.cells),
    }
    return {name: table.assign(model=scored.model) for name, table in tables.items()}


def gate_table(model: str, tables: dict[str, pd.DataFrame], backtest: pd.DataFrame, rules: RunRules) -> pd.DataFrame:
    """The gates, judged from the model's evidence and the ranking's backtest."""
    test = tables["metrics"].query("scorer == model and split == 'test'").to_dict("records")[0]
    return gates.judge(model, gates.Findings(rules.gates, test, tables["by_tag"], backtest)).assign(model=model)


def _overall(cells: pd.DataFrame) -> dict[str, Any]:
    tied = cells.groupby(["score", "flagged"], as_index=False)[["closed", "relief"]].sum()
    return measure(tied).to_dict("records")[0] | calibration.ece(calibration.reliability(tied))


def _within(cells: pd.DataFrame) -> dict[str, float]:
    product, company = (
        auroc_within(measure(cells, [field]), f"auroc_within_{field}") for field in ("product", "company")
    )
    return product | company
