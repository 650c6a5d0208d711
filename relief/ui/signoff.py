"""The report's downloads and the validator's form."""

from functools import partial

import pandas as pd
import streamlit as st

from relief.content.approval import signoff_table
from relief.report.validation import validation_report
from relief.store import signoffs
from relief.ui.page import Page, acting
from relief.ui.render import literal


def report_and_signoffs(page: Page, signed: pd.DataFrame) -> None:
    run = page.run
    offer = partial(st.download_button, mime="text/html", on_click="ignore", icon=":material/description:")
    offer("Download the validation report", partial(validation_report, run, signed), f"validation-{run.id}.html")
    page.show(signoff_table(signed, page.model))
    for row in signed[signed["model"] == page.model].itertuples():
        name = f"validation-{run.id}-signed-{row.entry}.html"
        offer(
            literal(f"The report as signed by {row.who}, {row.at}"),
            partial(signoffs.signed_report, row.entry),
            name,
            key=name,
        )
        st.caption(f"SHA-256 {row.report_sha256}")


def form(page: Page, signed: pd.DataFrame) -> None:
    run, model = page.run, page.model
    if "validator" not in page.user.roles:
        st.caption("Only a validator can sign.")
        return
    # Every widget's key holds the run ID, so a form filled in for one run cannot be submitted for the next.
    key = f"sign {run.id} {model} {len(signed[signed['who'] == page.user.name])}"
    with st.form(key):
        decision = st.radio(
            "Decision", list(signoffs.DECISIONS), None, str.capitalize, horizontal=True, key=f"{key} decision"
        )
        findings, override = st.text_area("Findings", key=f"{key} findings"), ""
        if run.missed_critical(model):
            override = st.text_area("Reason for overriding a critical gate, needed to approve", key=f"{key} override")
        st.caption("A sign-off cannot be changed or removed, and applies to this model of this run only.")
        if st.form_submit_button("Sign", type="primary"):
            with acting("validator") as user:
                signoffs.sign(
                    run,
                    model,
                    decision or "",
                    findings,
                    override,
                    who=user.name,
                    signed_in=user.signed_in,
                    render=validation_report,
                )
                st.rerun()
