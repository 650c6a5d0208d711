"""The runs in the home, and what differs between two of them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from relief.domain.constants import METADATA
from relief.domain.fields import ISSUE
from relief.queries.ranking import TOP, ranking
from relief.queries.view import View
from relief.store import journal, live, signoffs
from relief.store.runs import Run, UnreadableRunError, manifest_of, path_of, run_ids

COLUMNS = [
    "run",
    "state",
    "created",
    "who",
    "source",
    "data_end",
    "complaints",
    "conclusion",
    "signed",
    "megabytes",
    "reason",
]


def run_history() -> pd.DataFrame:
    live_id, events, signed = live.live_id(), journal.read("events"), journal.read("signoffs")
    latest = events.drop_duplicates("run", keep="last").set_index("run")
    rows = []
    for run_id in run_ids():
        event, reason = latest.loc[run_id, ["event", "reason"]] if run_id in latest.index else ("", "")
        state = "live" if run_id == live_id else {"held": "held", "": "never published"}.get(event, "was live")
        row = {"run": run_id, "state": state, "reason": reason}
        row["signed"] = _decisions(signed[signed["run"] == run_id])
        row["megabytes"] = path_of(run_id).stat().st_size / 1e6
        try:
            manifest = manifest_of(run_id)
        except UnreadableRunError as error:
            rows.append(row | {"state": f"{state}, unreadable", "reason": str(error)})
            continue
        details = {
            "created": f"{manifest.created:%Y-%m-%d %H:%M} UTC",
            "who": manifest.started_by,
            "source": manifest.request.describe(),
            "conclusion": manifest.models[METADATA].conclusion,
        }
        rows.append(row | details | manifest.model_dump(include={"data_end", "complaints"}))
    return pd.DataFrame(rows, columns=COLUMNS)


def describe(run_id: str) -> str:
    """A run as an owner would recognise it."""
    try:
        manifest = manifest_of(run_id)
    except UnreadableRunError:
        return f"run {run_id} (unreadable)"
    return (
        f"run {run_id} ({manifest.complaints:,} complaints through {manifest.data_end}, from "
        f"{manifest.request.describe()})"
    )


def describe_rollback(plan: list[str]) -> str:
    return (
        f"Everyone will see {describe(plan[-1])}, in place of {describe(live.live_id() or '')}. Later adds will build "
        "on it, without what was added since. Nothing is deleted."
    )


def describe_prune(plan: list[str]) -> str:
    return (
        f"This deletes {len(plan)} of the {len(run_ids())} runs for good, and they can no longer be opened or rolled "
        f"back to: {', '.join(plan)}. The live run and signed runs are kept."
    )


def _decisions(signed: pd.DataFrame) -> str:
    decisions = signoffs.standing(signed, METADATA)["decision"].map(signoffs.DECISIONS).unique()
    return ", ".join(decisions) or ("Challenger only" if len(signed) else "No")


def changed_rules(before: Run, after: Run) -> pd.DataFrame:
    old, new = (dict(_flatten(run.rules.model_dump(mode="json"))) for run in (before, after))
    rows = [(key, str(old.get(key, "")), str(new.get(key, ""))) for key in old | new if old.get(key) != new.get(key)]
    return pd.DataFrame(rows, columns=["rule", "before", "after"], dtype="str")


def _flatten(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flatten(item, f"{key}.{name}".lstrip("."))
    else:
        yield key, value


def compared_gates(before: Run, after: Run) -> pd.DataFrame:
    old, new = (run.table("gates")[["model", "title", "threshold", "measured", "result"]] for run in (before, after))
    return old.merge(new, how="outer", on=["model", "title"], suffixes=("_before", "_after"))


def compared_ranking(before: Run, after: Run) -> pd.DataFrame:
    """The issues in the top ten of either run."""
    old, new = (ranking(run, View())[[*ISSUE, "rank", "expected_relief"]] for run in (before, after))
    both = old.merge(new, how="outer", on=ISSUE, suffixes=("_before", "_after"))
    return both[both[["rank_before", "rank_after"]].min(axis=1) <= TOP].sort_values("rank_after")
