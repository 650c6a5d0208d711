"""Every run: compare two, publish one, roll back or prune."""

import streamlit as st

from relief.content.blocks import Table
from relief.content.comparison import comparison
from relief.queries.runs import run_history
from relief.store import journal, live
from relief.store.runs import open_run
from relief.ui.page import acting, open_page
from relief.ui.render import tabs

page = open_page("Runs")
history = run_history()
if history.empty:
    st.info("There are no runs yet. The owner can start one on the Refresh page.")
    st.stop()
readable = history.loc[history["conclusion"].notna(), "run"].tolist()


def manage() -> None:
    if "owner" not in page.user.roles:
        st.caption("Only an owner can publish, roll back or prune.")
        return
    # The live run is in the key, so a click meant for one state of affairs does nothing in another.
    if st.button("Roll back to the previous live run", icon=":material/undo:", key=f"back {live.live_id()}"):
        with acting("owner") as user:
            live.roll_back(user.name)
            st.rerun()
    if others := [run_id for run_id in readable if run_id != live.live_id()]:
        with st.form(f"publish {others}"), st.container(horizontal=True, vertical_alignment="bottom"):
            run_id, reason = st.selectbox("Run to publish", others, width=240), st.text_input("Reason")
            if st.form_submit_button("Publish"):
                with acting("owner") as user:
                    live.publish(run_id, user.name, reason)
                    st.rerun()
    with st.form("prune"), st.container(horizontal=True, vertical_alignment="bottom"):
        keep = st.number_input("Newest runs to keep", 0, value=5, width=240)
        if st.form_submit_button("Delete the older runs"):
            with acting("owner") as user:
                live.prune(keep, user.name)
                st.rerun()
        st.caption("The live run and signed runs are always kept.")


def compare() -> None:
    if len(readable) < 2:
        st.info("There is only one run. After the next refresh, compare them here.")
        return
    with st.container(horizontal=True):
        chosen = st.selectbox("Before", readable, 1), st.selectbox("After", readable)
    page.show(comparison(*map(open_run, chosen)))


page.show([Table("runs", history, [name for name in history if name != "megabytes"] + ["megabytes"], limit=20)])
events = Table(
    "events", journal.read("events")[::-1], ["at", "who", "event", "run", "reason"], {"at": "When"}, limit=50
)
tabs("task", {"Manage": manage, "Compare two runs": compare, "Log": lambda: page.show([events])})
