"""How often a publication lag past 15 days is noticed, on real complaints given simulated lags, week after week.

python -m benchmarks.lag FILE...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from relief import rules
from relief.domain.constants import PERIOD_DAYS
from relief.domain.coverage import DateCoverage
from relief.ingest.check import scratch_history
from relief.ingest.plan import Plan
from relief.models.forecast import YEAR, count_incomplete
from relief.store.manifest import Request

LONGEST_LAGS = [1, 15, 30, 45, 60]


def main(path: Path) -> None:
    with scratch_history(Plan(Request(files=[path])), rules.load_run_rules()) as (con, found):
        rows = con.sql("""
            SELECT received, dense_rank() OVER (ORDER BY product, issue) - 1 AS issue
            FROM history JOIN forms USING (form_id) ORDER BY ALL
        """).df()
    (first, last), random, shares = found.extracts[0], np.random.default_rng(0), {}
    for longest in LONGEST_LAGS:
        lags, noticed = random.integers(longest, size=len(rows)), []
        for end in pd.date_range(first, last, freq="7D")[25:]:
            age = (end - rows["received"]).dt.days.to_numpy()
            seen, counts = (age >= lags) & (age < YEAR * PERIOD_DAYS), np.zeros((rows["issue"].max() + 1, YEAR))
            np.add.at(counts, (rows["issue"][seen], age[seen] // PERIOD_DAYS), 1)
            noticed.append(count_incomplete(counts, DateCoverage(first, end.date()), PERIOD_DAYS) > 1)
        shares[f"under {longest} days"] = f"{np.mean(noticed):.0%}"
    print(path.name, f"{len(noticed)} weeks", shares)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(Path(argument))
