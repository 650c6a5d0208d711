import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from relief.stats.intervals import Z, wilson
from relief.stats.ratios import lowest_over_highest
from relief.validation import calibration
from relief.validation.fairness import tag_audit
from relief.validation.metrics import auroc_above, auroc_within, capacity_curve, measure
from tests.support import random_cells

seeds = st.integers(0, 1000)


def grouped(rows):
    return rows.groupby(["score", "flagged", "tag_group", "product"], as_index=False)[["closed", "relief"]].sum()


@given(seeds)
def test_metrics_on_cells_agree_with_scikit_learn_on_rows(seed):
    rows = random_cells(seed)
    ours, outcome = measure(grouped(rows)).iloc[0], rows["relief"]
    theirs = {
        "auroc": metrics.roc_auc_score(outcome, rows["score"]),
        "brier": metrics.brier_score_loss(outcome, rows["score"]),
        "precision": metrics.precision_score(outcome, rows["flagged"]),
        "recall": metrics.recall_score(outcome, rows["flagged"]),
        "lift": metrics.precision_score(outcome, rows["flagged"]) / outcome.mean(),
    }
    assert ours[list(theirs)].to_dict() == pytest.approx(theirs, abs=1e-9)
    precision, recall, cutoffs = metrics.precision_recall_curve(outcome, rows["score"])
    curve = capacity_curve(grouped(rows))
    at = np.searchsorted(cutoffs, curve["cutoff"])
    assert pytest.approx(np.array([precision[at], recall[at]]), abs=1e-9) == curve[["precision", "recall"]].to_numpy().T


@pytest.mark.parametrize("seed", range(3))
def test_the_tag_audit_agrees_with_fairlearn(seed):
    rows = random_cells(seed, 1500)
    ours = tag_audit(grouped(rows), 20)[0].set_index("tag_group")
    on_flags = {"flag_rate": selection_rate, "false_positive_rate": false_positive_rate, "recall": metrics.recall_score}
    on_scores = {
        "auroc": metrics.roc_auc_score,
        "calibration_bias": lambda outcome, score: score.mean() - outcome.mean(),
    }
    for chosen, predicted in ((on_flags, rows["flagged"].astype(int)), (on_scores, rows["score"])):
        theirs = MetricFrame(
            metrics=chosen, y_true=rows["relief"], y_pred=predicted, sensitive_features=rows["tag_group"]
        )
        assert ours[list(chosen)].to_numpy() == pytest.approx(theirs.by_group.to_numpy(), abs=1e-9)


def test_delongs_paired_variance_against_all_pairs():
    rows = random_cells(1, 200).assign(other=random_cells(2, 200)["score"])
    cases, others = rows[rows["relief"] == 1], rows[rows["relief"] == 0]
    wins = [
        np.sign(np.subtract.outer(cases[name].to_numpy(), others[name].to_numpy())) / 2 for name in ("score", "other")
    ]
    difference = wins[0] - wins[1]
    variance = difference.mean(1).var(ddof=1) / len(cases) + difference.mean(0).var(ddof=1) / len(others)
    gain = auroc_above(rows, "other")
    assert (gain.value, gain.high - gain.value) == pytest.approx((difference.mean(), Z * np.sqrt(variance)))


def test_the_docstring_of_measure_lists_every_column():
    columns = {column.removesuffix("_low").removesuffix("_high") for column in measure(random_cells(0))}
    assert columns <= {line.split()[0] for line in measure.__doc__.splitlines() if line.strip()}


def test_auroc_within_counts_only_pairs_of_one_product():
    cells = pd.DataFrame(
        {
            "product": list("aabb"),
            "score": [0.1, 0.2, 0.8, 0.9],
            "closed": [3, 1, 1, 1],
            "relief": [0, 1, 1, 0],
            "flagged": False,
        }
    )
    assert auroc_within(measure(cells, ["product"]), "within")["within"] == 3 / 4


def test_wilsons_interval_agrees_with_scipy():
    assert wilson(7, 40) == pytest.approx(tuple(binomtest(7, 40).proportion_ci(method="wilson")))


def test_slope_agrees_with_scikit_learn():
    rows = random_cells(0, 2000)
    theirs = LogisticRegression(C=1e12, tol=1e-12).fit(logit(rows[["score"]]), rows["relief"]).coef_.item()
    assert calibration.slope_and_intercept(rows)[0].value == pytest.approx(theirs, abs=1e-5)


@given(seeds)
def test_bins_keep_ties_together_and_ignore_row_order(seed):
    rows = random_cells(seed, levels=6)
    bins = calibration.reliability(rows)
    pd.testing.assert_frame_equal(bins, calibration.reliability(grouped(rows[::-1])))
    assert set(bins["complaints"].cumsum()) <= set(rows["score"].value_counts().sort_index().cumsum())


def test_intervals_cover_about_95_times_in_100():
    def estimates(seed, size):
        rows = random_cells(seed, size).assign(coarse=lambda rows: rows["score"].round(1))
        slope, intercept = calibration.slope_and_intercept(rows)
        found = measure(rows).iloc[0].to_dict() | slope.columns("slope") | intercept.columns("intercept")
        return found | auroc_above(rows, "coarse").columns("gain") | auroc_within(measure(rows, ["product"]), "within")

    truth, trials = estimates(999, 1_000_000), pd.DataFrame(estimates(seed, 1500) for seed in range(400))
    for name in [
        "auroc",
        "within",
        "gain",
        "brier",
        "calibration_bias",
        "lift",
        "precision",
        "recall",
        "slope",
        "intercept",
    ]:
        covered = (trials[f"{name}_low"] <= truth[name]) & (truth[name] <= trials[f"{name}_high"])
        assert 0.92 <= covered.mean() <= 0.98, name


@pytest.mark.parametrize("rates", [(0.1, 0.2), (0.1, 0.1, 0.1), (0.05, 0.1, 0.2)])
def test_the_ratios_interval_covers_at_least_95_times_in_100(rates):
    totals, random = np.array([3000, 400, 300][: len(rates)]), np.random.default_rng(0)
    ratios = [lowest_over_highest(random.binomial(totals, rates), totals, seed=0) for _ in range(400)]
    assert np.mean([ratio.low <= min(rates) / max(rates) <= ratio.high for ratio in ratios]) >= 0.93
    assert np.mean([ratio.high - ratio.low for ratio in ratios]) < 0.6
