"""One issue, and one company against its peers."""

from dataclasses import replace
from datetime import date

import pandas as pd

from relief.content import figures
from relief.content.blocks import Blocks, Table, Text
from relief.content.columns import counted, with_interval, write
from relief.content.conduct import annotated, change_sentence, name_of
from relief.queries import issue
from relief.queries.movers import movers
from relief.queries.peers import compare_with_peers
from relief.queries.ranking import ranking
from relief.queries.view import View
from relief.store.runs import Run

PEER_ISSUES_SHOWN = 15


def why(run: Run, view: View, fixed: date | None) -> Blocks:
    for row in movers(run, view).itertuples():
        yield Text(("For the whole issue: " if view.sub_issue else "") + change_sentence(row, "complaints"))
    if ranking(run, view)["burst"].any():
        yield Text(
            "This window rests on one rush of complaints. The forecast discounts the part far beyond the usual pace."
        )
    if change := issue.change(run, view):
        (was, now), (relief_was, relief_now) = change.complaints, change.relief
        yield Text(
            f"In the {view.window} days to {change.through}, the last complete ones, complaints went from {was:,.0f} "
            f"to {now:,.0f} and relief cases, with those expected from open complaints, from {relief_was:,.1f} to "
            f"{relief_now:,.1f}. The number of complaints accounts for {change.from_volume:+,.1f} cases and the "
            f"chance of relief for {change.from_probability:+,.1f}."
        )
    else:
        yield Text("The data in view does not cover two complete windows, so no change is shown. Try a shorter window.")
    months = issue.by_month(run, view)
    kinds = (
        months["complete"]
        .map({True: "Complete", False: "Incomplete"})
        .astype(pd.CategoricalDtype(["Complete", "Incomplete"]))
    )
    charted = fixed and months["month"].min().date() <= fixed <= run.manifest.data_end
    yield figures.monthly_volume("Complaints by month", months, kinds, fixed if charted else None)
    series = {
        "relief": "Actual",
        "expected_of_closed": "Expected by the serving fit, which learnt from these months",
    }
    yield figures.lines(
        "Relief cases in mature months, actual and expected",
        months[months["mature"]],
        "month",
        series,
        "Relief cases",
    )
    yield Table("issue_months", months, ["month", "complaints", "closed", "relief", "expected_of_closed"], folded=True)


def sub_issues(run: Run, view: View) -> Blocks:
    if not run.manifest.has("sub_issue"):
        yield Text("The data has no sub-issue column.")
        return
    parts = replace(view, by_sub_issue=True, sub_issue=None)
    columns = [
        "sub_issue",
        "expected_relief",
        "range",
        "complaints",
        "relief_rate",
        "relief_so_far",
        "still_open",
        "team",
        "owner",
    ]
    yield Table("sub_issues", annotated(run, parts, ranking(run, parts)), columns)


def around_fix(run: Run, view: View, fixed: date) -> Blocks:
    sides = issue.around_fix(run, view, fixed)
    if len(sides) < 2:
        yield Text(f"The data in view is not complete on one side of {fixed}, so there is no before and after.")
        return
    columns = ["side", "since", "through", "complaints", "per_30_days", "closed", "relief_rate"]
    yield Table("around_fix", sides, columns, {"side": "Fix", "since": "From", "through": "To"})
    yield Text(
        "A difference here does not show that the fix caused it. Recent complaints that have closed are the quick "
        "ones, so a recent relief rate may still move.",
        "note",
    )


def peers(run: Run, view: View) -> Blocks:
    found = compare_with_peers(run, view)
    dates = f"{write(found.months.iloc[0], 'month')} to {write(found.months.iloc[-1], 'month')}"
    if found.by_issue.empty:
        yield Text(f"{view.company} has no closed complaints in {dates} on issues where peers have enough to compare.")
        return
    overall = found.overall.iloc[0]
    yield Text(
        f"{overall['verdict']}. {view.company} gave monetary relief on {with_interval(overall, 'relief_rate')} of "
        f"{counted(overall['closed'], 'closed complaint')}. On the same mix of issues, peers gave it on "
        f"{with_interval(overall, 'peer_rate')}."
    )
    yield Text(
        "A low rate is not good news in itself: it may mean refusing too often. Companies also differ in what they "
        "call relief.",
        "warning",
    )
    shown = found.by_issue.head(PEER_ISSUES_SHOWN)
    series = {"relief_rate": "This company", "peer_rate": "Peers"}
    yield figures.dots(
        "Relief rate on the company's commonest issues, with 95% intervals",
        shown,
        [name_of(row) for _, row in shown.iterrows()],
        series,
        "Relief rate",
    )
    yield Table(
        "peers",
        found.by_issue,
        ["issue", "product", "closed", *series, "difference"],
        series,
        limit=PEER_ISSUES_SHOWN,
    )
    yield Text(
        f"Complaints received {dates}, the last mature months, whatever the window. Peers are all other companies in "
        f"this run. {counted(found.unmatched, 'complaint')} on issues with too few peer complaints left out. Among "
        "this many issues, about one interval in twenty will miss by chance.",
        "note",
    )
