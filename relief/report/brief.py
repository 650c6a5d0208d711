"""The committee brief: the current view on one or two pages."""

import pandas as pd

from relief import rules
from relief.content import approval, conduct
from relief.content.blocks import Blocks, Table, Text
from relief.domain.constants import METADATA
from relief.queries.ranking import TOP
from relief.queries.view import View
from relief.report.html import document
from relief.store import signoffs
from relief.store.runs import Run

ROWS = 5


def brief(run: Run, view: View, table: pd.DataFrame) -> str:
    """`table` is the ranking as the reader has priced and ordered it."""
    chapters = {
        "Top issues": _top_issues(run, view, table),
        "What changed": conduct.changes(run, view, ROWS),
        "What the ranking would hide": conduct.hidden_harm(run, view, ROWS),
        "Actions": conduct.open_actions(run, view, ROWS),
        "Model status": approval.conclusion(run, METADATA, signoffs.of_run(run)),
    }
    return document(run, "Complaint relief: committee brief", chapters, compact=True)


def _top_issues(run: Run, view: View, table: pd.DataFrame) -> Blocks:
    yield Text(f"{view.describe(run)}. The totals cover every issue in view.")
    stale = approval.staleness(run, rules.load(rules.Operations).stale_after_days)
    yield from (Text(warning, "warning") for warning in (stale, approval.held_notice()) if warning)
    yield from conduct.missing_data(run, view)
    yield conduct.headline(view, table)
    columns = [*conduct.leading_columns(view, table), "complaints", "relief_rate"]
    yield Table("ranking", conduct.annotated(run, view, table), columns, limit=TOP)
    yield conduct.how_to_read(run, view)
