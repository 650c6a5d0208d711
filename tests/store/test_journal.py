import hashlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from relief.content.approval import approval_status
from relief.errors import ReliefError
from relief.report.validation import validation_report
from relief.store import actions, journal, signoffs
from tests.support import refresh, relief, set_rules

FEES = {"product": "Credit card", "issue": "Fees or interest"}


def sign(run, decision="approve", override="", who="validator@example.com", findings="Checked"):
    signoffs.sign(run, "metadata", decision, findings, override, who=who, signed_in=True, render=validation_report)


def test_saves_made_at_once_all_stand(sample_run):
    changes = [{"owner": "Cards"}, {"status": "Fixed"}, *({"note": f"Note {number}"} for number in range(20))]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda change: actions.record(sample_run, "someone", FEES, change), changes))
    assert actions.as_table(sample_run)[["owner", "status"]].to_numpy().tolist() == [["Cards", "Fixed"]]
    assert len(actions.history(sample_run)) == len(changes)


@pytest.mark.parametrize(
    "condition", [{}, {"sub_product": ["Store credit card", "General-purpose credit card or charge card"]}]
)
def test_actions_survive_a_refresh_and_a_rename(condition, complaints):
    actions.record(refresh(complaints), "someone", FEES, {"owner": "Cards"})
    set_rules("taxonomy", renames=[{"when": {"issue": [FEES["issue"]]} | condition, "then": {"issue": "Charges"}}])
    assert actions.as_table(refresh(complaints))[["issue", "owner"]].to_numpy().tolist() == [["Charges", "Cards"]]


def test_actions_on_the_sample_stay_with_it(sample_run, complaints):
    actions.record(sample_run, "someone", FEES, {"owner": "Cards"})
    assert actions.as_table(refresh(complaints)).empty


def test_a_signoff_keeps_its_report_and_does_not_carry_over(complaints):
    run = refresh(complaints)
    sign(run)
    entry = signoffs.of_run(run).iloc[0]
    report = signoffs.signed_report(entry["entry"])
    assert hashlib.sha256(report).hexdigest() == entry["report_sha256"]
    assert b"Approved by validator@example.com" in report
    assert "Approved by validator@example.com" in approval_status(run, signoffs.of_run(run)).text
    assert signoffs.of_run(refresh(complaints)).empty


def test_signing_needs_findings_another_person_and_a_reason_to_override(complaints):
    set_rules("gates", gates={"auroc": {"threshold": 0.99}})
    run = refresh(complaints, "--by", "owner@example.com")
    for refused, message in [
        ({"who": "Owner@example.com"}, "You started"),
        ({"findings": " "}, "findings"),
        ({}, "written reason"),
    ]:
        with pytest.raises(ReliefError, match=message):
            sign(run, **refused)
    sign(run, override="Accepted for a month")
    assert "overriding a critical gate" in approval_status(run, signoffs.of_run(run)).text
    assert "Accepted for a month" in relief("report")


def test_a_rejection_comes_before_what_the_gates_say(sample_run):
    sign(sample_run, "reject")
    assert approval_status(sample_run, signoffs.of_run(sample_run)).text.startswith("Rejected by")
    assert "Rejected" in relief("runs")


def test_the_journal_is_append_only_and_refuses_a_newer_format(sample_run, home):
    with closing(sqlite3.connect(home / "journal.sqlite", isolation_level=None)) as con:
        for statement in ("DELETE FROM events", "UPDATE events SET who = 'x'"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                con.execute(statement)
        con.execute(f"PRAGMA user_version = {journal.FORMAT + 1}")
    assert "Upgrade Relief" in relief("runs", fails=True)
