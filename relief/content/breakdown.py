"""Where an issue's complaints come from: by state, channel or any other dimension."""

from relief.content import figures, states
from relief.content.blocks import Blocks, Table, Text
from relief.content.columns import counted, listed, write
from relief.queries.breakdown import breakdown
from relief.queries.view import View
from relief.store.runs import Run

CHARTED, LISTED, NAMED = 10, 15, 3


def by_dimension(run: Run, view: View, dimension: str) -> Blocks:
    table = breakdown(run, view, dimension)
    if table.empty:
        yield Text(f"No complaint about this issue in the last {view.window} days came from a file with {dimension}.")
        return
    concentrated = [
        f"{row.value} ({write(row.share_of_issue, 'share_of_issue')} of this issue, "
        f"{write(row.share_of_others, 'share_of_others')} of other complaints)"
        for row in table[table["concentrated"]].head(NAMED).itertuples()
    ]
    if others := table["concentrated"].sum() - len(concentrated):
        concentrated.append(f"{others} more")
    if concentrated:
        yield Text(f"This issue is concentrated in {listed(concentrated)}.")
    elif table["complaints"].max() < run.rules.ranking.min_cases:
        yield Text(f"There are too few complaints to say whether this issue is concentrated by {dimension}.")
    elif table["share_of_others"].notna().any():
        yield Text(f"No {dimension} has more than its share of this issue, beyond chance.")
    if view != view.without(dimension):
        yield Text(f"This shows every {dimension}, not only the one that the page is filtered to.", "note")

    title = f"{counted(table['complaints'].sum(), 'complaint')} in the last {view.window} days, by {dimension}"
    labels = {
        "value": f"By {dimension}",
        "share_of_issue": "Share of this issue",
        "share_of_others": "Share of other complaints",
    }
    unmapped = table.loc[states.on_map(table["value"]).isna(), "complaints"].sum()
    if dimension == "state" and unmapped < table["complaints"].sum() / 2:
        yield states.state_map(title, table)
        if unmapped:
            yield Text(f"Not on the map: {counted(unmapped, 'complaint')} with another place, or none.", "note")
    else:
        top, series = table.head(CHARTED), {name: labels[name] for name in ("share_of_issue", "share_of_others")}
        yield figures.dots(title, top, top["value"].tolist(), series, "Share of complaints")
    columns = ["value", "complaints", "share_of_issue", "share_of_others", "closed", "relief_rate"]
    yield Table("breakdown", table, columns, labels, limit=LISTED)
