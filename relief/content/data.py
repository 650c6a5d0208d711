"""What was read, what became of every row, and how the months were used."""

import pandas as pd

from relief.content import figures
from relief.content.blocks import Blocks, Facts, Heading, Table, Text
from relief.content.columns import counted
from relief.domain.reconciliation import Reconciliation
from relief.store.runs import Run

UNSEEN_SHOWN = 20
SPLITS = {"train": "Train", "recent": "Recent or immature", "validation": "Validation", "test": "Test"}


def reconciliation(found: Reconciliation) -> Blocks:
    yield Text(f"{found.equation()}. {found.contents()}")
    yield from (Text(warning, "warning") for warning in found.warnings())
    if found.left_out:
        entries = pd.DataFrame(entry.model_dump() | {"rows": entry.first_rows()} for entry in found.left_out)
        yield Table("left_out_summary", entries, list(entries), {"rows": "Row numbers"})
    if missing := found.missing():
        yield Text(" ".join(missing), "note")


def months(run: Run) -> Blocks:
    table, manifest = run.table("months"), run.manifest
    table["open_share"] = 1 - table["closed"] / table["complaints"]
    parts = table.groupby("split").agg(
        first=("month", "min"),
        last=("month", "max"),
        **{name: (name, "sum") for name in ("complaints", "closed", "relief")},
    )
    parts = parts.reindex(["train", "validation", "test", "recent"]).dropna().reset_index()
    yield Heading("The split")
    maturity = manifest.rules["model"]["maturity"]
    yield Text(
        f"Only mature months teach or test a model: those that ended at least {maturity['days']} days before the data "
        f"does, with at least {maturity['settled_share']:.0%} of their complaints no longer in progress. Others count "
        "as recent."
    )
    parts["relief_rate"] = parts["relief"] / parts["closed"]
    yield Table("split", parts, list(parts), {"first": "From", "last": "To"})
    if manifest.request.as_of:
        later = manifest.reconciliation.complaints - manifest.complaints
        yield Text(
            f"This run is as of {manifest.request.as_of}: it ignores {counted(later, 'later complaint')} and the "
            f"outcomes of its last {maturity['days']} days.",
            "warning",
        )
    yield from (Text(warning, "warning") for warning in manifest.date_warnings())
    shown = manifest.within_coverage(table)
    kinds = shown["split"].map(SPLITS).astype(pd.CategoricalDtype(list(SPLITS.values())))
    yield figures.monthly_volume("Complaints by month, and how each month is used", shown, kinds)
    yield figures.lines(
        "Share of each month's complaints with no outcome yet",
        shown,
        "month",
        {"open_share": "Open"},
        "Open share",
    )
    yield Table("months", table, ["month", "split", "complaints", "closed", "relief", "open_share"], folded=True)


def unseen_labels(run: Run) -> Blocks:
    unseen = run.table("unseen_labels")
    yield Heading("Labels that the model has never seen")
    if unseen.empty:
        yield Text("Every label appears among the closed complaints of the mature months.")
        return
    yield Text(
        "No closed complaint of a mature month has "
        f"{'this label' if len(unseen) == 1 else f'these {len(unseen):,} labels'}, so such complaints are scored from "
        "the rest of their form. If one is a rename, add it to rules/taxonomy.yaml."
    )
    yield Table("unseen_labels", unseen, ["field", "label", "complaints"], limit=UNSEEN_SHOWN)


def lineage(run: Run) -> Blocks:
    manifest = run.manifest
    yield Facts(
        {
            "Source": manifest.request.describe(),
            "Built": f"{manifest.created:%Y-%m-%d %H:%M} UTC by {manifest.started_by}",
            "Code": f"Relief {manifest.code_version}, run format {manifest.format}, random seed {manifest.seed}",
        }
    )
    sources = pd.DataFrame(source.model_dump(exclude={"fields"}) for source in manifest.reconciliation.sources)
    labels = {"name": "File", "read": "Rows read", "carried": "From an earlier run", "sha256": "SHA-256"}
    yield Table("sources", sources, ["name", "read", "data_end", "carried", "sha256"], labels)
