"""What do we read first? Open complaints, sized to the team's capacity."""

import streamlit as st

from relief import rules
from relief.ui import filters
from relief.ui.page import open_page
from relief.ui.render import download, grid
from relief.views.queue import MAX_CAPACITY, queue

page = open_page("Queue")
run = page.run

with st.container(horizontal=True):
    view = filters.choose_view(run)
    default = min(rules.load(rules.Routing).capacity, MAX_CAPACITY)
    capacity = st.number_input(
        "Capacity", 1, MAX_CAPACITY, default, 10, key="capacity", width=140, **filters.IN_ADDRESS
    )

table, waiting = queue(run, view, capacity)
if table.empty:
    st.info(
        "No complaint is open under these filters. To score complaints that are not in this run, use `relief score "
        "FILE`."
    )
    st.stop()

st.markdown(
    f"Read these {len(table):,} of {waiting:,} open complaints first. About {table['score'].sum():,.1f} of them "
    "should end in monetary relief."
)
columns = ["complaint_id", "age_days", "score", "team", "issue", "product", "reasons", "sub_issue", "status"]
grid(table, columns, rows=14)
download("queue", lambda: table, generated=run.manifest.generated)
st.caption(
    "This orders reading and never decides relief. Chances come from the serving fit and the form alone; ties go to "
    "the oldest. Age is counted to the data's last day. Every complaint in progress is considered, and untimely ones "
    "from the window."
)
