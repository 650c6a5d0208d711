"""The tables that `relief export` writes."""

from collections.abc import Callable, Iterator

import pandas as pd
import pyarrow as pa

from relief.domain.fields import COMPLAINT_NAME
from relief.queries.movers import movers
from relief.queries.ranking import with_dollars
from relief.queries.spreadsheet import from_frame
from relief.queries.view import View
from relief.store.runs import Run

_COMPLAINTS = "complaints JOIN sources USING (source) JOIN months ON month = date_trunc('month', received)"
SCORES = f"""
SELECT {COMPLAINT_NAME} AS complaint_id, model, split,
       if(split = 'recent', serving_score, score) AS score, serving_score,
       if(split = 'recent', serving_score >= serving_cutoff, score >= cutoff)::INT AS flagged,
       outcome, tag_group, received
FROM {_COMPLAINTS} JOIN form_scores USING (form_id)
UNION ALL
SELECT {COMPLAINT_NAME}, model, split, score, serving_score, flagged::INT, outcome, tag_group, received
FROM {_COMPLAINTS} JOIN text_scores USING (source, row)
"""
GATE_COLUMNS = [
    "model",
    "gate",
    "threshold",
    "measured",
    "low",
    "high",
    "critical",
    "result",
    "at_most",
    "noise",
    "note",
]

TABLES: dict[str, Callable[[Run, View], pd.DataFrame]] = {
    "ranking": lambda run, view: with_dollars(run, view, {}),
    "movers": movers,
    "gates": lambda run, view: run.table("gates")[GATE_COLUMNS],
    "terms": lambda run, view: run.query("FROM terms ORDER BY model, weight DESC, term"),
    "coefficients": lambda run, view: run.table("coefficients").drop(columns="key"),
    "backtest": lambda run, view: run.table("backtest_quarters"),
    "left_out": lambda run, view: left_out(run),
}


def left_out(run: Run) -> pd.DataFrame:
    return run.query("SELECT name AS source, row, reason FROM left_out JOIN sources USING (source) ORDER BY ALL")


def export(run: Run, table: str, view: View) -> Iterator[pa.RecordBatch | pa.Table]:
    if table == "scores":
        yield from run.stream(SCORES)
    else:
        yield from_frame(TABLES[table](run, view))
