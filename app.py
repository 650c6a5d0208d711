"""Navigation, grouped by who uses each page."""

import streamlit as st

from relief.ui.page import script

PAGES = {
    "": {"issues": "Issues", "issue": "Issue detail", "peers": "Peers", "queue": "Queue"},
    "Validation": {
        "calibration": "Calibration",
        "fairness": "Fairness",
        "gates": "Gates",
        "monitoring": "Monitoring",
    },
    "Owner": {"data": "Data", "refresh": "Refresh", "runs": "Runs"},
}

st.set_page_config(layout="wide")
groups = {
    group: [st.Page(script(name), title=title) for name, title in pages.items()] for group, pages in PAGES.items()
}
st.navigation(groups, position="top").run()
