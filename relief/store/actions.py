"""Who is fixing an issue. Each save appends only the fields that it changed, so two people's saves both stand."""

import pandas as pd

from relief.ingest import labels
from relief.store import journal
from relief.store.runs import Run
from relief.vocabulary import SUB_ISSUE

FIELDS = ["owner", "status", "due", "fixed"]
STATUSES = ["Not started", "Investigating", "Fix under way", "Fixed", "Accepted"]
WHOLE_ISSUE = ""
"""The sub-issue of an action that covers them all."""

CURRENT_LABELS = """
SELECT DISTINCT filings.product AS filed_product, filings.issue AS filed_issue, forms.product, forms.issue
FROM filings JOIN forms USING (form_id) ORDER BY ALL
"""


def record(run: Run, who: str, subject: dict[str, str], changes: dict[str, str]) -> None:
    """`subject` names the product, issue and sub-issue; `changes` gives new values for FIELDS, or a `note`."""
    shared = {"generated": run.manifest.generated, "sub_issue": WHOLE_ISSUE} | subject
    journal.append("actions", who, *(shared | {"field": field, "value": value} for field, value in changes.items()))


def history(run: Run) -> pd.DataFrame:
    """Every entry, oldest first, under the labels that this run uses. Those made on the sample stay with it."""
    entries = journal.read("actions", generated=run.manifest.generated)
    if entries.empty:
        return entries
    known = run.labels(SUB_ISSUE)
    entries = labels.rename(entries, run.taxonomy)
    for field in SUB_ISSUE:
        spelling = {labels.key(label): label for label in known[field].unique()}
        entries[field] = labels.keys(entries[field]).map(spelling).fillna(entries[field])
    return _follow_splits(run, entries, known)


def _follow_splits(run: Run, entries: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """An issue that was renamed by its sub-product hands its entries to each of its successors."""
    gone = ~entries.set_index(["product", "issue"]).index.isin(known.set_index(["product", "issue"]).index)
    if not gone.any():
        return entries
    orphans = entries[gone].rename(columns={"product": "filed_product", "issue": "filed_issue"})
    heirs = orphans.merge(run.query(CURRENT_LABELS), how="left")
    heirs = heirs.fillna({"product": heirs["filed_product"], "issue": heirs["filed_issue"]})
    return pd.concat([entries[~gone], heirs[entries.columns]]).sort_values("entry", ignore_index=True)


def current(run: Run) -> pd.DataFrame:
    """The latest value of each field, and the latest note, for each issue that has any."""
    latest = history(run).drop_duplicates([*SUB_ISSUE, "field"], keep="last")
    table = latest.pivot(index=SUB_ISSUE, columns="field", values="value").reindex(columns=[*FIELDS, "note"])
    return table.rename_axis(columns=None).reset_index().astype("str").fillna("")
