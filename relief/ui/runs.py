"""The owner's controls on the Runs page. Rolling back and pruning first say what they will do, and ask."""

from collections.abc import Callable

import streamlit as st

from relief.content.blocks import Text
from relief.queries.runs import describe, describe_prune, describe_rollback
from relief.store import live, pointer, pruning
from relief.ui.page import Page, acting
from relief.ui.render import literal


def notices(page: Page) -> None:
    if fault := pointer.fault():
        page.show([Text(fault, "bad")])
        if "owner" in page.user.roles and live.live_id() and st.button("Rebuild it from the journal"):
            with acting("owner"):
                pointer.rebuild()
                st.rerun()
    page.show(Text(f"Held: {describe(run_id)}.\n{reasons}", "warning") for run_id, reasons in live.held_runs().items())


def manage(page: Page, readable: list[str]) -> None:
    if "owner" not in page.user.roles:
        st.caption("Only an owner can publish, roll back or prune.")
        return
    if st.button("Roll back to the previous live run", icon=":material/undo:"):
        with acting("owner"):
            plan = live.plan_rollback()
            _ask(describe_rollback(plan), "Yes, roll back", lambda who: live.roll_back(plan, who))
    if others := [run_id for run_id in readable if run_id != live.live_id()]:
        with (
            st.form(f"publish {others}", enter_to_submit=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            run_id, reason = st.selectbox("Run to publish", others, width=240), st.text_input("Reason")
            if st.form_submit_button("Publish"):
                with acting("owner") as user:
                    live.publish(run_id, user.name, reason)
                    st.rerun()
    with st.form("prune"), st.container(horizontal=True, vertical_alignment="bottom"):
        keep = st.number_input("Newest runs to keep", 0, value=5, width=240)
        pressed = st.form_submit_button("Delete the older runs")
        st.caption("The live run and signed runs are always kept.")
    if pressed:
        with acting("owner"):
            if doomed := pruning.plan_prune(keep):
                _ask(describe_prune(doomed), "Yes, delete them", lambda who: pruning.prune(doomed, who))
            else:
                st.info("There is no run to delete.")


@st.dialog("Are you sure?")
def _ask(consequence: str, answer: str, act: Callable[[str], None]) -> None:
    st.markdown(literal(consequence))
    with st.container(horizontal=True):
        cancelled, confirmed = st.button("Cancel"), st.button(answer, type="primary")
    if cancelled:
        st.rerun()
    if confirmed:
        with acting("owner") as user:
            act(user.name)
            st.rerun()
