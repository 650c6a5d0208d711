"""Filters on any dimension, the weekly add, and a home from an earlier release, in a real browser."""

import re

from playwright.sync_api import expect

from relief.store import live
from relief.store.runs import run_ids
from tests.browser.driving import PAGES, TOKEN, choose, click, download, open_every_tab, sees, visit
from tests.support import (
    EXPLAINED,
    ID,
    RECEIVED,
    RELIEF,
    RESPONSE,
    add,
    between,
    export,
    refresh,
    relief,
    set_rules,
    status,
    write,
)


def test_filters_on_dimensions_follow_the_reader_and_live_in_the_address(complaints, serve, visitor):
    set_rules("columns", dimensions=["Model"])
    refresh(complaints.drop(columns=["Company", "Submitted via"]).assign(Model=complaints["Company"]))
    url, tab = serve(), visitor()
    visit(tab, f"{url}/?token={TOKEN}")
    expect(tab.get_by_role("combobox")).to_have_count(4)  # The window, the product and the two dimensions.
    choose(tab, "State", "CA")
    choose(tab, "Model", "Quillon Savings")
    ranking = export("ranking", "--where", "state=CA", "--where", "model=Quillon Savings")
    sees(tab, expected := f"{ranking['expected_relief'].sum():,.1f}")
    assert "state CA; Model Quillon Savings" in download(tab, "Brief")
    colleague = visitor()
    visit(colleague, f"{tab.url}&token={TOKEN}")
    sees(colleague, expected)

    click(tab, "Queue", "link")
    waiting = complaints.query("State == 'CA' and Company == 'Quillon Savings'")[RESPONSE] == "In progress"
    sees(tab, f"of {waiting.sum()} open complaints")
    click(tab, "Issue detail", "link")
    click(tab, "Breakdown", "tab")
    expect(tab.locator(".heatmap-label").get_by_text("WY")).to_be_visible()
    visit(tab, f"{url}/?channel=Web")
    sees(tab, 'This run has no dimension "channel"')
    visit(tab, f"{url}/?where+MODEL=quillon+savings&state=CA")
    sees(tab, expected)


def test_a_format_1_home_opens_on_every_page(format_1_home, serve, visitor):
    url, tab = serve(), visitor()
    for page in PAGES:
        visit(tab, f"{url}/{page}?token={TOKEN}")
        sees(tab, live.live_id())
        open_every_tab(tab)
    for page, text in {
        "": "Rejected by validator",
        "issue?part=Breakdown": "A refresh that reads its files again",
    }.items():
        visit(tab, f"{url}/{page}")
        sees(tab, text)


def test_the_owner_sees_what_an_add_will_do_and_drops_what_is_missing(complaints, serve, visitor, tmp_path):
    refresh(between(complaints, "2025-01-01", "2026-11-30"))
    extract = between(complaints, "2026-09-01", "2026-12-31").sort_values(RECEIVED)
    extract = extract.drop(extract.index[100:107])
    corrected = extract.index[extract[RESPONSE] == EXPLAINED][:12]
    extract.loc[corrected, RESPONSE] = RELIEF
    url, tab = serve(), visitor()
    visit(tab, f"{url}/refresh?token={TOKEN}")
    tab.locator("input[type=file]").set_input_files(write(tmp_path / "autumn.csv", extract))
    sees(tab, "What adding will do")
    expect(tab.get_by_test_id("stMetric").filter(has_text="Updated")).to_contain_text("12")
    sees(tab, extract.loc[corrected[0], ID])
    tab.get_by_text("Drop the 7 missing complaints").click()
    sees(tab, "They are dropped")
    tab.get_by_role("button", name="Start the refresh").click()
    sees(tab, re.compile(r"7 dropped.*is live", re.DOTALL))
    assert status()["complaints"] == len(complaints) - 7
    visit(tab, f"{url}/data")
    expect(tab.get_by_role("row").filter(has_text="complaints.csv").first).to_contain_text(
        f"{(complaints[RECEIVED] <= '2026-11-30').sum():,}"
    )


def test_readers_see_a_held_run_and_nothing_is_deleted_or_rolled_back_unasked(complaints, serve, visitor, home):
    first = refresh(complaints).id
    relief("refresh")
    add(between(complaints, "2026-10-01", "2026-12-31").drop(columns=ID))
    before, url, tab = (run_ids(), live.live_id()), serve(), visitor()
    visit(tab, f"{url}/?token={TOKEN}")
    assert "A newer run is held" in download(tab, "Brief")
    click(tab, "A newer run is held", "link")
    sees(tab, "would count twice")

    tab.get_by_role("spinbutton", name="Newest runs to keep").fill("1")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("dialog")).to_contain_text(f"rolled back to: {first}.")
    click(tab, "Cancel")
    click(tab, "Roll back")
    expect(tab.get_by_role("dialog")).to_contain_text(f"Everyone will see run {first}")
    click(tab, "Cancel")
    assert (run_ids(), live.live_id()) == before

    (home / "live.txt").unlink()
    click(tab, "Delete the older runs")
    sees(tab, "live.txt, which names the live run, is missing")
    click(tab, "Rebuild it from the journal")
    click(tab, "Delete the older runs")
    click(tab, "Yes, delete them")
    expect(tab.get_by_role("dialog")).to_have_count(0)
    assert run_ids() == before[0][:2]
