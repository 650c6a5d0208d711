import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio, equal_opportunity_ratio
from sklearn.metrics import mean_poisson_deviance, roc_auc_score

from relief import rules
from relief.stats.intervals import Estimate, estimate
from relief.validation import calibration, gates
from relief.validation.backtest import deviance
from relief.validation.fairness import tag_audit
from relief.validation.metrics import measure
from tests.support import RECEIVED, RELIEF, RESPONSE, export, new_home, random_cells, refresh, relief, set_rules

# The reference validation's test months: complaints, relief cases, flagged, and flagged with relief.
REFERENCE_GROUPS = {
    "Older American": (477, 71, 69, 28),
    "Older American, Servicemember": (119, 15, 10, 5),
    "No tag": (6577, 398, 301, 117),
    "Servicemember": (732, 48, 25, 10),
}
REFERENCE_PREDICTED = [0.05, 0.19, 0.33, 0.66, 1.44, 2.97, 5.36, 9.21, 16.18, 35.17]
REFERENCE_OBSERVED = [0, 0.13, 0.13, 0.76, 0.63, 3.04, 6.46, 9.49, 15.95, 30.76]


def judged(cells, binned=None, **given):
    ece = calibration.ece(calibration.reliability(cells if binned is None else binned))
    test = measure(cells).assign(**ece.columns("ece") | estimate("auroc_gain", 0.05, 0.04, 0.06) | given)
    findings = gates.Findings(
        rules.load(rules.GateRules),
        gates.Performance.from_row(test.iloc[0]),
        tag_audit(cells, 20)[0],
        None,
    )
    return gates.judge("narrative", findings).set_index("gate")


def test_the_reference_reports_figures_and_conclusion():
    cells = pd.DataFrame(
        [
            (group, "Any", float(flag), flag, *counts)
            for group, (n, cases, flagged, true_positives) in REFERENCE_GROUPS.items()
            for flag, counts in ((True, (flagged, true_positives)), (False, (n - flagged, cases - true_positives)))
        ],
        columns=["tag_group", "product", "score", "flagged", "closed", "relief"],
    )
    closed = np.repeat([791, 790], 5)
    bins = pd.DataFrame({"score": np.array(REFERENCE_PREDICTED) / 100, "closed": closed})
    bins["relief"] = (closed * np.array(REFERENCE_OBSERVED) / 100).round().astype(int)
    # Its two AUROCs cannot be derived from counts, so they are given as it states them.
    table = judged(cells, bins, **Estimate(0.8688).columns("auroc"), **Estimate(0.014).columns("auroc_gain"))
    assert table["measured"][["lift", "flag_rate_ratio", "ece"]].round(4).tolist() == [5.8702, 0.2361, 0.0073]
    assert table.query("result != 'pass'")["result"].to_dict() == {"auroc_gain": "fail", "flag_rate_ratio": "fail"}
    assert "Older American, Servicemember" in table.at["flag_rate_ratio", "note"]
    assert gates.conclusion(table) == "not approved"


@pytest.mark.parametrize("model", ["metadata", "narrative"])
def test_gates_can_be_recomputed_from_the_exported_scores(sample_run, model):
    scores = export("scores").query("split == 'test'").dropna(subset="outcome")
    rows = scores[scores["model"] == model]
    bins = (10 * (rows["score"].rank() - 0.5) // len(rows)).astype(int)
    groups = rows.groupby("tag_group").filter(lambda group: group["outcome"].sum() >= 20)
    flag_rates, recalls = (
        part.groupby("tag_group")["flagged"].mean() for part in (groups, groups.query("outcome == 1"))
    )
    auroc = roc_auc_score(rows["outcome"], rows["score"])
    metadata = scores.query("model == 'metadata'").set_index("complaint_id")["score"][rows["complaint_id"]]
    recomputed = {
        "auroc": auroc,
        "auroc_gain": auroc - roc_auc_score(rows["outcome"], metadata),
        "lift": rows.query("flagged == 1")["outcome"].mean() / rows["outcome"].mean(),
        "ece": (rows["score"] - rows["outcome"]).groupby(bins).sum().abs().sum() / len(rows),
        "flag_rate_ratio": flag_rates.min() / flag_rates.max(),
        "recall_ratio": recalls.min() / recalls.max(),
    }
    stored = export("gates").query("model == @model and gate != 'ranking_skill'").set_index("gate")["measured"].dropna()
    assert len(stored) >= 4
    assert stored.to_dict() == pytest.approx({gate: recomputed[gate] for gate in stored.index}, abs=1e-9)


def test_the_fairness_gates_are_fairlearns_ratios():
    rows = random_cells(0, 6000)
    measured = judged(rows)["measured"]
    for gate, ratio in {"flag_rate_ratio": demographic_parity_ratio, "recall_ratio": equal_opportunity_ratio}.items():
        theirs = ratio(rows["relief"], rows["flagged"].astype(int), sensitive_features=rows["tag_group"])
        assert measured[gate] == pytest.approx(theirs)


def test_a_planted_disparity_between_tag_groups_fails():
    cells = random_cells(0, 6000)
    assert judged(cells).at["flag_rate_ratio", "result"] == "pass"
    cells["flagged"] &= (cells["tag_group"] != "Servicemember") | (cells.index % 4 == 0)
    assert judged(cells)["result"][["flag_rate_ratio", "recall_ratio"]].tolist() == ["fail", "fail"]


def test_noise_alone_seldom_fails_the_calibration_gate_but_real_error_does():
    results = pd.Series(judged(random_cells(seed, 750)).at["ece", "result"] for seed in range(60)).value_counts()
    assert results["insufficient"] > 40
    assert results.get("fail", 0) <= 6
    assert judged(random_cells(0, 750).eval("score = score / 2")).at["ece", "result"] == "fail"


def test_too_little_evidence_never_passes():
    assert set(judged(random_cells(0, 60))["result"]) == {"insufficient"}
    untagged = judged(random_cells(0, 3000).assign(tag_group=None))
    assert untagged.at["flag_rate_ratio", "result"] == "insufficient"
    assert gates.conclusion(untagged.assign(critical=False)) == "approved with conditions"
    assert gates.conclusion(untagged.assign(result="pass")) == "approved"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"gates": {"auroc": {"threshold": "high"}}},
            "gates.yaml: gates.auroc.threshold: Input should be a valid number",
        ),
        ({"gates": {"auroc": {"treshold": 1}}}, "allowed here: threshold, critical"),
        ({"gates": {"aurc": {"threshold": 1, "critical": True}}}, "no such gate; allowed: auroc_gain"),
    ],
)
def test_a_bad_rule_is_refused_with_its_file_and_key(settings, message):
    set_rules("gates", **settings)
    assert message in relief("refresh", "--sample", fails=True)


def test_deviance_agrees_with_scikit_learn():
    actual, expected = pd.Series([0, 3, 10]), pd.Series([0, 4.5, 7])
    assert deviance(actual, expected) == pytest.approx(mean_poisson_deviance(actual, expected + 0.1))


def test_the_backtest_forecast_is_the_ranking_that_a_run_of_that_day_would_have_shown(complaints):
    quarter = refresh(complaints).table("backtest_quarters").query("method == 'metadata'").iloc[-1]
    ahead = complaints[(complaints[RECEIVED] - quarter["origin"]).dt.days.between(1, 90)]
    actual = (ahead[RESPONSE] == RELIEF).groupby([ahead["Product"], ahead["Issue"]]).sum()
    new_home("then")
    refresh(complaints, "--as-of", quarter["origin"].date())
    shown = export("ranking").set_index(["product", "issue"])["expected_relief"]
    assert quarter["deviance"] == pytest.approx(deviance(actual.reindex(shown.index, fill_value=0), shown), abs=1e-3)


def test_monitoring_triggers_on_a_planted_shift_and_splits_it_into_mix_and_rate(complaints):
    assert "triggered" not in set(refresh(complaints).table("monitoring")["result"])
    complaints.loc[complaints[RECEIVED].between("2026-10-01", "2026-10-31") & (complaints.index % 3 == 0), RESPONSE] = (
        RELIEF
    )
    complaints.loc[(complaints[RECEIVED] >= "2026-12-01") & (complaints["Product"] == "Credit card"), "Issue"] = "New"
    new_home("shifted")
    run = refresh(complaints)
    raised = run.table("monitoring").query("result == 'triggered'")
    assert {(row.month.month, row.trigger) for row in raised.itertuples()} >= {(10, "base_rate"), (12, "input_drift")}
    rates = run.table("metrics").query("scorer == 'metadata'").set_index("split")["event_rate"]
    mix, own = run.table("rate_change")[["mix_effect", "rate_effect"]].sum()
    assert mix + own == pytest.approx(rates["test"] - rates["train"])
    assert own > 5 * abs(mix)
