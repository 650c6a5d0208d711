"""The distinct ways that complaints were filed, and the forms that they are once cleaned and renamed."""

import pandas as pd

from relief import sql
from relief.domain import labels
from relief.domain.fields import FORM, NOT_STATED
from relief.errors import ReliefError
from relief.ingest.clean.staging import Staging
from relief.rules import Taxonomy

_ORDER = ["company", "product", "issue", "sub_issue", "sub_product"]


def write_forms(
    con: sql.Connection, staging: Staging, taxonomy: Taxonomy, company: str | None, rows: str
) -> str | None:
    """Write the `filings` (labels as filed) and `forms` (as they are now) of `rows`; return the company's own spelling.

    Both are numbered in sorted order, so nothing downstream depends on the order of rows.
    """
    coded = con.sql(f"SELECT {', '.join(FORM)}, count(*) AS complaints FROM {rows} GROUP BY ALL").df()
    filed = pd.DataFrame({field: _labels(staging, field).take(coded[field]).array for field in FORM})
    current = labels.rename(filed, taxonomy)
    if company:
        for source in staging.sources:
            if "company" not in source.fields:
                raise ReliefError(f"{source.name} has no company column, so it cannot be narrowed to one company.")
        chosen = _about(company, filed["company"], current["company"])
        coded, filed, current = coded[chosen], filed[chosen], current[chosen]
    current = current.apply(labels.one_spelling, complaints=coded["complaints"])
    ids = {"filing_id": filed.groupby(_ORDER).ngroup(), "form_id": current.groupby(_ORDER).ngroup()}
    ids = {name: numbers.astype("int32") for name, numbers in ids.items()}
    sql.save(con, "filing_codes", coded.assign(**ids), temporary=True)
    sql.save(con, "filings", filed.assign(**ids).drop_duplicates("filing_id"))
    sql.save(con, "forms", current.assign(form_id=ids["form_id"]).drop_duplicates("form_id"))
    return current["company"].iloc[0] if company else None


def _about(company: str, filed: pd.Series, current: pd.Series) -> pd.Series:
    """Which forms are about this company, under any of its names."""
    wanted, now = labels.key(labels.find("company", company, pd.concat([filed, current]))), labels.keys(current)
    return now.isin([wanted, *now[labels.keys(filed) == wanted]])


def _labels(staging: Staging, field: str) -> pd.Series:
    codes = staging.codes(field)
    return codes["word"].map(labels.tidy).mask(codes["blank"], NOT_STATED)
