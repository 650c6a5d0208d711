"""Two runs side by side."""

import pandas as pd

from relief.content.approval import months_of
from relief.content.blocks import Blocks, Heading, Table, Text
from relief.domain.constants import METADATA
from relief.queries import runs
from relief.store.runs import Run


def comparison(before: Run, after: Run) -> Blocks:
    rules = runs.changed_rules(before, after)
    thresholds = rules[rules["rule"].str.startswith(("gates.", "monitoring."))]
    if len(thresholds):
        lines = [f"\u2022 {row.rule}: {row.before} to {row.after}" for row in thresholds.itertuples()]
        yield Text("\n".join(["These runs were judged against different thresholds:", *lines]), "bad")
    yield Heading("Data")
    data = pd.DataFrame({"before": _facts(before), "after": _facts(after)}).reset_index(names="fact")
    yield Table("compared_data", data, list(data))
    yield Heading("Rules")
    yield Table("compared_rules", rules, list(rules)) if len(rules) else Text("The rules are the same.")
    yield Heading("Gates")
    gates = runs.compared_gates(before, after)
    columns = [f"{name}_{side}" for name in ("threshold", "measured", "result") for side in ("before", "after")]
    yield Table("compared_gates", gates, ["model", "title", *columns], {"title": "Gate"})
    yield Heading("The top ten of either ranking")
    columns = [f"{name}_{side}" for name in ("rank", "expected_relief") for side in ("before", "after")]
    yield Table("compared_ranking", runs.compared_ranking(before, after), ["issue", "product", *columns])


def _facts(run: Run) -> dict[str, str]:
    manifest = run.manifest
    return {
        "Run": run.id,
        "Source": manifest.request.describe(),
        "Complaints": f"{manifest.complaints:,}",
        "Data through": str(manifest.data_end),
        "Test months": months_of(run, "test"),
        "Conclusion": manifest.models[METADATA].conclusion,
    }
