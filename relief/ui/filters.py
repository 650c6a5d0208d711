"""The filters. They live in the address, so a link reopens the view, and they follow the reader between pages."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from relief.errors import ReliefError
from relief.report.sections.conduct import name_of
from relief.store.runs import Run
from relief.ui.page import script
from relief.ui.render import literal
from relief.views.ranking import ordered, ranking, with_dollars
from relief.views.view import View, spelled
from relief.vocabulary import DEFAULT_WINDOW, ISSUE, NOT_STATED, WINDOWS

IN_ADDRESS: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}


def choose_view(run: Run, *, window: bool = True) -> View:
    """Draw the shared filters, inside a horizontal container."""
    days = DEFAULT_WINDOW
    if window:
        days = st.selectbox(
            "Window", WINDOWS, WINDOWS.index(days), "{} days".format, key="window", width=120, **IN_ADDRESS
        )
    return View(days, _choose(run, "product", "All products"), _choose(run, "company", "All companies"))


def _choose(run: Run, field: str, everything: str) -> str | None:
    options = run.labels([field])[field].tolist()
    if (linked := st.query_params.get(field)) and linked not in options:
        try:
            st.session_state[field] = spelled(run, field, linked)
        except ReliefError:
            st.warning(literal(f"This run has no {field} named {linked}, so it is not filtered by one."))
    absent = options == [NOT_STATED]
    placeholder = f"No {field} in the data" if absent else everything
    return st.selectbox(
        field.capitalize(), options, None, key=field, placeholder=placeholder, disabled=absent, **IN_ADDRESS
    )


def stop_if_empty(run: Run, view: View) -> None:
    if ranking(run, view).empty:
        st.info("No complaint in the last year matches these filters. Clear the product or the company.")
        st.stop()


def choose_level(run: Run, view: View) -> View:
    has_parts = run.manifest.has("sub_issue")
    help_text = None if has_parts else "The data has no sub-issue column."
    return replace(
        view,
        by_sub_issue=st.toggle("By sub-issue", key="sub_issues", disabled=not has_parts, help=help_text, **IN_ADDRESS),
    )


def priced_ranking(run: Run, view: View) -> pd.DataFrame:
    """The ranking with the reader's assumed amounts, in the order that they chose."""
    with st.popover("Dollars", icon=":material/payments:"):
        by_dollars = st.toggle("Order by dollars", key="by_dollars", **IN_ADDRESS)
        st.caption(
            "Enter the relief that you assume for one case of each product. "
            + (
                "It is used only where the data has too few amounts of its own."
                if run.manifest.has("amount")
                else "The data has no amounts."
            )
        )
        assumed = {
            product: st.number_input(literal(product), 0.0, value=None, step=10.0, key=f"usd {product}", **IN_ADDRESS)
            for product in ranking(run, replace(view, product=None))["product"].unique()
        }
    table = with_dollars(run, view, {product: amount for product, amount in assumed.items() if amount is not None})
    return ordered(table, "expected_dollars") if by_dollars and "expected_dollars" in table else table


def choose_issue(run: Run, view: View) -> View:
    """The view narrowed to one issue, and maybe one of its sub-issues."""
    issues = {name_of(row): row for row in ranking(run, view)[ISSUE].to_dict("records")}
    row = issues[_choose_here("Issue", "issue", list(issues), next(iter(issues)))]
    view = replace(view, product=row["product"], issue=row["issue"])
    parts = ranking(run, replace(view, by_sub_issue=True))["sub_issue"].tolist()
    part = _choose_here("Sub-issue", "sub_issue", parts, None)
    return replace(view, sub_issue=part, by_sub_issue=bool(part))


def _choose_here(label: str, name: str, options: list[str], default: str | None) -> Any:
    """A choice that the address always names, even the default: the top issue today may not be tomorrow's."""

    def remember() -> None:
        if st.session_state[name]:
            st.query_params[name] = st.session_state[name]
        else:
            st.query_params.pop(name, None)

    linked = st.query_params.get(name)
    if default and linked and linked not in options:
        st.toast(literal(f"{linked} is not in this view, so the top issue is shown."))
    st.session_state[name] = linked if linked in options else default
    if st.session_state[name] != linked:
        remember()
    return st.selectbox(label, options, 0 if default else None, key=name, on_change=remember, placeholder="All")


def open_issue(row: pd.Series) -> None:
    address = {"issue": name_of(row[ISSUE]), **row.filter(["sub_issue"])}
    st.switch_page(script("issue"), query_params=address)
