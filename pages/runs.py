"""Every run: compare two, publish one, roll back or prune."""

import streamlit as st

from relief.content.blocks import Table
from relief.content.comparison import comparison
from relief.queries.runs import run_history
from relief.store import journal
from relief.store.runs import open_run
from relief.ui.page import open_page
from relief.ui.render import tabs
from relief.ui.runs import manage, notices

page = open_page("Runs")
notices(page)
history = run_history()
if history.empty:
    st.info("There are no runs yet. The owner can start one on the Refresh page.")
    st.stop()
readable = history.loc[history["conclusion"].notna(), "run"].tolist()


def compare() -> None:
    if len(readable) < 2:
        st.info("There is only one run. After the next refresh, compare them here.")
        return
    with st.container(horizontal=True):
        chosen = st.selectbox("Before", readable, 1), st.selectbox("After", readable)
    page.show(comparison(*map(open_run, chosen)))


page.show([Table("runs", history, [name for name in history if name != "megabytes"] + ["megabytes"], limit=20)])
events = Table(
    "events",
    journal.read("events")[::-1],
    ["at", "who", "event", "run", "previous_run", "reason"],
    {"at": "When", "previous_run": "In place of"},
    limit=50,
)
tabs(
    "task", {"Manage": lambda: manage(page, readable), "Compare two runs": compare, "Log": lambda: page.show([events])}
)
