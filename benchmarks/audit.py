"""Time the tag audit beside Fairlearn's MetricFrame with 1,000 resamples, on 7,905 generated complaints.

python -m benchmarks.audit
"""

import time

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate

from relief.validation.fairness import tag_audit

ROWS = 7905

random = np.random.default_rng(0)
score = random.beta(0.5, 7, ROWS)
cells = pd.DataFrame(
    {
        "score": score,
        "closed": 1,
        "relief": (random.random(ROWS) < score).astype(int),
        "flagged": (score > np.quantile(score, 0.95)).astype(int),
        "tag_group": random.choice(list("abcd"), ROWS, p=[0.83, 0.09, 0.06, 0.02]),
        "product": random.choice(list("uvwxyz"), ROWS),
    }
)

start = time.perf_counter()
tag_audit(cells, 20)
ours = time.perf_counter() - start
MetricFrame(
    metrics={"flag_rate": selection_rate, "false_positive_rate": false_positive_rate, "recall": true_positive_rate},
    y_true=cells["relief"],
    y_pred=cells["flagged"],
    sensitive_features=cells["tag_group"],
    n_boot=1000,
    ci_quantiles=[0.025, 0.975],
    random_state=0,
)
theirs = time.perf_counter() - start - ours
print(f"Relief {ours:.3f} s, Fairlearn {theirs:.1f} s: {theirs / ours:,.0f} times faster")
