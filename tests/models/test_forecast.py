from datetime import date, timedelta

import numpy as np
import pytest
from scipy.stats import nbinom

from relief import rules
from relief.domain.coverage import DateCoverage
from relief.models import forecast


def expected(complaints, days=999, missing_days=()):
    complaints, end = np.array([complaints], float), date(2026, 12, 31)
    completeness = forecast.completeness(complaints, DateCoverage(end - timedelta(days - 1), end, missing_days), end)
    pace = rules.load(rules.RankingRules).pace
    return [value.item() for value in forecast.expected_relief(complaints * 0.2, complaints, completeness, 90, pace)]


def test_a_steady_pace_is_carried_forward_despite_incomplete_or_missing_periods():
    assert expected([50] * 24)[0] == pytest.approx(60)
    assert expected([10] + [50] * 23)[0] == pytest.approx(60)
    assert expected([50, 50, 0, 20] + [50] * 20, missing_days=[(date(2026, 11, 8), date(2026, 12, 1))])[
        0
    ] == pytest.approx(60)
    assert expected([50] * 8 + [0] * 16, days=120)[0] == pytest.approx(60)


def test_one_issues_wave_does_not_decide_how_complete_the_newest_period_is():
    end, complaints = date(2026, 12, 31), np.array([[40] + [50] * 23] * 6, float)
    for wave in (slice(1, 5), slice(0, 1)):
        waved = complaints.copy()
        waved[0, wave] = 2000
        assert forecast.completeness(waved, DateCoverage(end - timedelta(999), end, ()), end)[0] == 0.8


def test_a_burst_is_discounted_but_widens_the_range():
    damped, face_value = expected([50, 1000] + [50] * 22)
    assert 60 < damped < face_value / 2


def test_a_burst_that_straddles_two_periods_is_measured_whole():
    complaints = np.array([[12, 12, 30, 28] + [12] * 20, [12, 16, 18, 9] + [12] * 20], float)
    assert forecast.largest_burst(complaints, np.ones(24), 6, rules.load(rules.RankingRules).pace).tolist() == [34, 0]


def test_the_range_is_the_negative_binomials():
    means = np.array([0.01, 3.0, 40.0, 5000.0])
    variance = means + 0.25 * means**1.5
    low, high = nbinom.interval(0.9, means**2 / (variance - means), means / variance)
    assert np.array(forecast.likely_range(means, means, 0.5)).tolist() == [low.tolist(), [1, *high[1:]]]


def test_the_overdispersion_is_learnt():
    means = np.full(4000, 200.0)
    size = np.sqrt(means) / 0.8**2
    actual = np.random.default_rng(0).negative_binomial(size, size / (size + means))
    assert forecast.learn_overdispersion(means, means, actual) == pytest.approx(0.8, abs=0.06)
    assert forecast.learn_overdispersion(means[:5], means[:5], actual[:5]) is None
