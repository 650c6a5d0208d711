"""One issue: why it ranks where it does, the complaints behind it, and who is fixing it."""

import streamlit as st

from relief.content import conduct
from relief.content import issue as sections
from relief.content.blocks import Text
from relief.queries.ranking import ranking
from relief.ui import filters
from relief.ui.issue import action, action_on, as_date, breakdown, complaints
from relief.ui.page import open_page
from relief.ui.render import tabs

page = open_page("Issue detail")
run = page.run

with st.container(horizontal=True):
    everything = filters.choose_view(run)
filters.stop_if_empty(run, everything)
with st.container(horizontal=True):
    view = filters.choose_issue(run, everything)

table = conduct.annotated(run, view, ranking(run, view))
row = table.iloc[0]
summary = f"90% range: {row['range']} cases. Team: {row['team']}. Owner: {row['owner'] or 'nobody yet'}. Serving fit."
page.show(conduct.missing_data(run, view), [conduct.headline(view, table), Text(summary, "note")])

tabs(
    "part",
    {
        "Why": lambda: page.show(sections.why(run, view, as_date(action_on(run, view)["fixed"]))),
        "Sub-issues": lambda: page.show(sections.sub_issues(run, view)),
        "Breakdown": lambda: breakdown(page, view),
        "Complaints": lambda: complaints(run, view),
        "Who is fixing it": lambda: action(page, view),
    },
)
