"""Bring in new data."""

import streamlit as st

from relief.jobs import job
from relief.ui import refresh
from relief.ui.page import open_page
from relief.ui.render import tabs

page = open_page("Refresh", "owner")

progress = job.last_progress()
if progress and progress.state == "running":
    refresh.running()
    st.stop()
if progress:
    refresh.outcome(page, progress)

tabs(
    "source",
    {
        "Upload files": lambda: refresh.from_uploads(page),
        "Repeat the last source": lambda: refresh.from_last_source(page),
        "Download from the Bureau": refresh.from_bureau,
    },
)
