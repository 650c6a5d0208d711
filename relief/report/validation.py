"""The validation report: the evidence on the pages, with an account of each model."""

from collections.abc import Iterable
from itertools import chain

import pandas as pd

from relief.report.blocks import Block, Blocks, Heading, Text
from relief.report.columns import MODELS
from relief.report.html import document
from relief.report.sections import account, data, fairness, monitoring, performance, trust
from relief.report.sections.performance import Section
from relief.store.runs import Run
from relief.vocabulary import METADATA


def validation_report(run: Run, signoffs: pd.DataFrame) -> str:
    def each_model(*sections: Section) -> Blocks:
        for model in run.manifest.models:
            if len(run.manifest.models) > 1:
                yield Heading(MODELS[model], model=True)
            for section in sections:
                yield from section(run, model)

    chapters: dict[str, Iterable[Block]] = {
        "Model card": each_model(lambda run, model: account.model_card(run, model, signoffs)),
        "Purpose and scope": [Text(account.PURPOSE)],
        "Conceptual soundness": each_model(account.soundness),
        "Data and assumptions": chain(
            data.reconciliation(run.manifest.reconciliation), data.months(run), data.unseen_labels(run)
        ),
        "Development evidence": each_model(performance.development),
        "Outcomes analysis": chain(
            [trust.which_fit(run)],
            each_model(
                performance.calibration,
                performance.operating_point,
                performance.capacity,
                performance.segments,
            ),
        ),
        "Fairness": each_model(fairness.tag_audit),
        "Benchmarking": chain(
            each_model(performance.benchmarks), [Heading("The ranking")], performance.backtest(run, METADATA)
        ),
        "Limitations": account.limitations(run),
        "Ongoing monitoring plan": each_model(monitoring.triggers, monitoring.rate_change),
        "Effective challenge": account.effective_challenge(run),
        "Gates": each_model(trust.gate_table),
        "Validation conclusion": each_model(
            lambda run, model: chain(trust.conclusion(run, model, signoffs), trust.signoff_table(signoffs, model))
        ),
        "Integration contract": each_model(lambda run, model: account.contract(run, model, signoffs)),
        "Lineage": data.lineage(run),
    }
    return document(run, "Validation report: monetary relief on consumer complaints", chapters)
