"""The monitoring triggers, month by month, and why the relief rate has moved."""

import pandas as pd

from relief.content import figures
from relief.content.approval import limit, months_of
from relief.content.blocks import Blocks, Heading, Table, Text
from relief.content.columns import write
from relief.store.runs import Run


def tally(results: pd.DataFrame) -> str:
    judged, raised = (results["result"] != "insufficient").sum(), (results["result"] == "triggered").sum()
    return f"Of {len(results)} monthly checks, {judged} could be judged and {raised} triggered."


def triggers(run: Run, model: str) -> Blocks:
    results = run.table("monitoring", model)
    if results.empty:
        yield Text("This model scored no complaint after its training months, so there is nothing to monitor.")
        return
    raised = results[results["result"] == "triggered"]
    lines = [
        f"\u2022 {title}, in {', '.join(write(month, 'month') for month in rows['month'])}. Action: "
        f"{rows['note'].iloc[0]}."
        for title, rows in raised.groupby("title", sort=False)
    ]
    yield Text("\n".join([tally(results), *lines]), "warning" if lines else "plain")
    cells = [
        write(row.result, "result") + ("" if pd.isna(row.measured) else f" ({row.measured:.2f})")
        for row in results.itertuples()
    ]
    plan = results.drop_duplicates("trigger")
    titles = dict(zip("check_" + plan["trigger"], plan["title"], strict=True))
    wide = results.assign(cell=cells).pivot(index="month", columns="trigger", values="cell").add_prefix("check_")
    yield Table(
        "monitoring",
        wide.reset_index().merge(run.table("months")[["month", "split"]]),
        ["month", "split", *titles],
        titles,
    )
    yield Text(
        "Validation and test months use the evaluation fit; recent months use the serving fit. A check is insufficient "
        "while outcomes are not yet in, when cases are too few, or when it misses by no more than chance. The relief "
        "rate and the mix of issues are compared with the validation months.",
        "note",
    )
    yield Heading("The plan")
    actions = [getattr(run.rules.monitoring, trigger).action for trigger in plan["trigger"]]
    plan = plan[["title"]].assign(limit=plan.apply(limit, axis=1), action=actions)
    yield Table(
        "monitoring_plan",
        plan,
        list(plan),
        {"title": "Measure", "limit": "Should stay", "action": "Otherwise"},
    )


def rate_change(run: Run, model: str) -> Blocks:
    splits = run.table("metrics", model).query("scorer == model").set_index("split")
    rates = splits["event_rate"]
    if not splits.at["test", "complaints"] * rates["train"] >= run.rules.monitoring.min_cases:
        yield Text("The test months have too few closed complaints to say why the relief rate moved.")
        return
    effects = run.table("rate_change", model)
    mix, own = (100 * effects[name].sum() for name in ("mix_effect", "rate_effect"))
    yield Heading("Why the relief rate moved")
    yield Text(
        f"The relief rate was {rates['train']:.2%} in the training months ({months_of(run, 'train')}) and "
        f"{rates['test']:.2%} in the test months ({months_of(run, 'test')}). A different mix of issues accounts for "
        f"{mix:+.2f} points, and different rates within issues for {own:+.2f}."
    )
    months = run.table("by_month", model)
    yield figures.lines(
        "Relief rate by month, with 95% intervals", months, "month", {"event_rate": "Observed"}, "Relief rate"
    )
    yield Table("rate_by_month", months, ["month", "split", "complaints", "relief", "event_rate"], folded=True)
    labels = {"mix_effect": "From the mix of issues", "rate_effect": "From rates within issues"}
    yield Table("rate_change", effects, ["product", *labels], labels)
