"""Open complaints in the order worth reading, each with its reasons and its team. Tags never appear."""

from functools import lru_cache

import numpy as np
import pandas as pd

from relief import rules
from relief.domain import labels
from relief.domain.fields import COMPLAINT_NAME, FORM, SUB_ISSUE
from relief.models.explain import Weights, explain, serving_weights
from relief.queries.view import View, period_start
from relief.store.runs import Run

MAX_QUEUE_SIZE = 5000

# An untimely complaint may never close, so it is queued only if it was received within the window.
OPEN = """
FROM {complaints} WHERE status = 'open' OR status = 'untimely' AND received >= $since
"""


def queue(run: Run, view: View, queue_size: int) -> tuple[pd.DataFrame, int]:
    """The first `queue_size` complaints, highest score first and then oldest, and how many are waiting in all."""
    table, waiting = _queue(run, view, min(queue_size, MAX_QUEUE_SIZE))
    return table.assign(team=teams(table)), waiting


@lru_cache(maxsize=32)
def _queue(run: Run, view: View, queue_size: int) -> tuple[pd.DataFrame, int]:
    rows, parameters = (
        OPEN.format(complaints=view.complaints),
        view.parameters | {"since": period_start(run, view.periods - 1)},
    )
    table = run.query(
        f"""WITH found AS MATERIALIZED (SELECT * {rows})
            SELECT {COMPLAINT_NAME} AS complaint_id, received, greatest($end - received, 0) AS age_days,
                   {", ".join(FORM)}, status::TEXT AS status, serving_score AS score,
                   (SELECT count(*) FROM found) AS waiting
            FROM (FROM found ORDER BY serving_score DESC, received, source, row LIMIT {int(queue_size)})
            JOIN sources USING (source) ORDER BY score DESC, received, source, row""",
        parameters | {"end": run.manifest.data_end},
    )
    waiting = int(max(table.pop("waiting"), default=0))
    return table.assign(reasons=explain(table[FORM], stored_weights(run))["reasons"]), waiting


@lru_cache(maxsize=4)
def stored_weights(run: Run) -> Weights:
    return serving_weights(run.query("SELECT term, key, serving FROM coefficients"))


def teams(forms: pd.DataFrame) -> pd.Series:
    """The team of the first route that matches each row."""
    routing = rules.load(rules.Routing)
    keys = {
        field: np.array([labels.key(label) for label in forms[field].tolist()]) for field in SUB_ISSUE if field in forms
    }
    team = np.full(len(forms), routing.default_team, object)
    for route in reversed(routing.routes):
        matches = np.ones(len(forms), bool)
        for field, label in route.model_dump(exclude={"team"}, exclude_none=True).items():
            matches &= keys.get(field, "") == labels.key(label)
        team[matches] = route.team
    return pd.Series(team, forms.index, "str")
