"""What do we read first? Open complaints, sized to the team's capacity."""

import streamlit as st

from relief import rules
from relief.content.conduct import missing_data
from relief.queries.queue import MAX_QUEUE_SIZE, queue
from relief.queries.ranking import ranking
from relief.ui import filters, url_state
from relief.ui.page import open_page
from relief.ui.render import download, grid

page = open_page("Queue")
run = page.run

with st.container(horizontal=True):
    view = filters.choose_view(run)
    default = min(rules.load(rules.Routing).queue_size, MAX_QUEUE_SIZE)
    chosen = url_state.kept("capacity", url_state.number(int, 1, MAX_QUEUE_SIZE), default)
    queue_size = st.number_input("Capacity", 1, MAX_QUEUE_SIZE, step=10, width=140, **chosen)

page.show(missing_data(run, view))
table, waiting = queue(run, view, queue_size)
if table.empty:
    st.info(
        "No complaint is open under these filters. To score complaints that are not in this run, use `relief score "
        "FILE`."
    )
    st.stop()

older = waiting - ranking(run, view)["still_open"].sum()
earlier = f"{older:,} of the {waiting:,} were received outside the window." if older else ""
st.markdown(
    f"Read these {len(table):,} of {waiting:,} open complaints first. About {table['score'].sum():,.1f} of them "
    f"should end in monetary relief. {earlier}"
)
varying = [name for name in ("sub_issue", "sub_product", "company", "status") if table[name].nunique() > 1]
grid(table, ["complaint_id", "age_days", "score", "team", "issue", "product", "reasons", *varying], rows=14)
download("queue", lambda: table, generated=run.manifest.generated)
st.caption(
    "This orders reading and never decides relief. Chances come from the serving fit and the form alone; ties go to "
    "the oldest. Age is counted to the data's last day. Every complaint in progress is considered, and untimely ones "
    "from the window. The product's chance is that of its sub-product. Scroll sideways for the rest of each form."
)
