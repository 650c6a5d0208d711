"""Write the run's `filings`, `forms`, `slices` and `responses`: the entries in use, as they are shown."""

import pandas as pd

from relief.domain import labels
from relief.domain.fields import NOT_STATED
from relief.ingest.merge.state import Merge
from relief.store import tables

_ORDER = ["company", "product", "issue", "sub_issue", "sub_product"]


def write_labels(merge: Merge) -> list[str]:
    """Return the dimensions that have values. Forms are numbered in sorted order, so no result depends on row order."""
    con, dictionaries = merge.con, merge.dictionaries
    complaints = _in_use(merge, "filing_id")
    forms = dictionaries.filings.renamed.loc[complaints.index].apply(labels.one_spelling, complaints=complaints)
    form_ids = forms.groupby(_ORDER).ngroup()
    filings = dictionaries.filings.rows.loc[complaints.index].assign(form_id=form_ids)
    tables.write(con, "filings", filings.reset_index(names="filing_id"))
    tables.write(con, "forms", forms.assign(form_id=form_ids).drop_duplicates("form_id").sort_values("form_id"))

    statuses = dictionaries.require_known(_in_use(merge, "response_id").index)
    responses = dictionaries.responses.rows.loc[statuses.index].assign(status=statuses)
    tables.write(con, "responses", responses.reset_index(names="response_id"))

    complaints, stated = _in_use(merge, "slice_id"), []
    for dimension, filed in dictionaries.slices.rows.loc[complaints.index].items():
        filed = filed.dropna()
        values = pd.DataFrame(
            {"filed": filed, "value": labels.one_spelling(filed, complaints[filed.index], labels.value_key)}
        )
        tables.write(con, "slices", values.assign(dimension=dimension).reset_index(names="slice_id"))
        if dimension in merge.rules.columns.dimension_names and (filed != NOT_STATED).any():
            stated.append(dimension)
    return stated


def _in_use(merge: Merge, key: str) -> pd.Series:
    """The complaints that have each entry of a dictionary."""
    counts = merge.con.sql(f"SELECT {key}, count(*) AS n {tables.CURRENT_RECORDS.format('')} GROUP BY 1 ORDER BY 1")
    return counts.df().set_index(key)["n"]
