"""The validation report: the evidence on the pages, with an account of each model."""

from collections.abc import Iterable
from itertools import chain

import pandas as pd

from relief.content import approval, data, fairness, model_card, monitoring, performance
from relief.content.blocks import Block, Blocks, Heading, Text
from relief.content.columns import MODELS
from relief.content.performance import Section
from relief.domain.constants import METADATA
from relief.report.html import document
from relief.store.runs import Run


def validation_report(run: Run, signoffs: pd.DataFrame) -> str:
    def each_model(*sections: Section) -> Blocks:
        for model in run.manifest.models:
            if len(run.manifest.models) > 1:
                yield Heading(MODELS[model], model=True)
            for section in sections:
                yield from section(run, model)

    chapters: dict[str, Iterable[Block]] = {
        "Model card": each_model(lambda run, model: model_card.model_card(run, model, signoffs)),
        "Purpose and scope": [Text(model_card.PURPOSE)],
        "Conceptual soundness": each_model(model_card.soundness),
        "Data and assumptions": chain(
            data.reconciliation(run.manifest.reconciliation),
            data.concerns(run.manifest.reconciliation, data.WAS_HELD),
            data.extracts(run),
            data.months(run),
            data.unseen_labels(run),
        ),
        "Development evidence": each_model(performance.development),
        "Outcomes analysis": chain(
            [approval.which_fit(run)],
            each_model(
                performance.calibration,
                performance.operating_point,
                performance.capacity_curve,
                performance.segments,
            ),
        ),
        "Fairness": each_model(fairness.tag_audit),
        "Benchmarking": chain(
            each_model(performance.benchmarks), [Heading("The ranking")], performance.backtest(run, METADATA)
        ),
        "Limitations": model_card.limitations(run),
        "Ongoing monitoring plan": each_model(monitoring.triggers, monitoring.rate_change),
        "Effective challenge": model_card.effective_challenge(run),
        "Gates": each_model(approval.gate_table),
        "Validation conclusion": each_model(
            lambda run, model: chain(approval.conclusion(run, model, signoffs), approval.signoff_table(signoffs, model))
        ),
        "Integration contract": each_model(lambda run, model: model_card.contract(run, model, signoffs)),
        "Lineage": data.lineage(run),
    }
    return document(run, "Validation report: monetary relief on consumer complaints", chapters)
