"""Is it just us? One company against its peers on the same mix of issues."""

import streamlit as st

from relief.content.conduct import missing_data
from relief.content.issue import peers
from relief.ui import filters
from relief.ui.page import open_page

page = open_page("Peers")
run = page.run

with st.container(horizontal=True):
    view = filters.choose_view(run, window=False)

if len(run.labels(["company"])) < 2:
    st.info(
        "This run has no other company to compare with. The owner can refresh from a file with many, such as the "
        "Bureau's database."
    )
elif not view.company:
    st.info("Choose a company to compare its relief rate with what its peers give on the same mix of issues.")
else:
    page.show(missing_data(run, view), peers(run, view))
