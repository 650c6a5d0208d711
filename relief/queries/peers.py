"""A company's relief rate against what its peers give on the same mix of issues (indirect standardisation)."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from relief.queries.view import View
from relief.stats.intervals import divide, estimate, proportion, wilson
from relief.store.runs import Run

MONTHS = 12


@dataclass
class Peers:
    months: pd.Series
    overall: pd.DataFrame
    by_issue: pd.DataFrame
    unmatched: int
    """The company's closed complaints on issues where peers have too few to compare."""


@lru_cache(maxsize=32)
def compare_with_peers(run: Run, view: View) -> Peers:
    """On the last twelve mature months, as recent closures are the quick ones."""
    months = run.table("months").query("split != 'recent'")["month"].tail(MONTHS)
    market = replace(view, company=None)
    issues = run.query(
        f"""SELECT product, issue,
                   sum(closed * (company = $own)::INT)::INT AS closed,
                   sum(relief * (company = $own)::INT)::INT AS relief,
                   sum(closed * (company != $own)::INT)::INT AS peer_closed,
                   sum(relief * (company != $own)::INT)::INT AS peer_relief
            FROM {market.cells} WHERE month IN (SELECT unnest($months))
            GROUP BY ALL ORDER BY closed DESC, product, issue""",
        market.parameters | {"own": view.company, "months": months.dt.date.tolist()},
    )
    matched = (issues["peer_closed"] >= run.rules.ranking.min_cases) & (issues["closed"] > 0)
    unmatched, issues = int(issues.loc[~matched, "closed"].sum()), issues[matched].reset_index(drop=True)
    issues = issues.assign(
        **proportion("relief_rate", issues["relief"], issues["closed"]),
        **proportion("peer_rate", issues["peer_relief"], issues["peer_closed"]),
    )
    return Peers(months, _with_difference(_standardised(issues)), _with_difference(issues), unmatched)


def _standardised(issues: pd.DataFrame) -> pd.DataFrame:
    closed, relief = issues["closed"].sum(), issues["relief"].sum()
    mix = divide(issues["closed"], closed)
    peer_rate = mix @ issues["peer_rate"]
    effective = divide(1, (mix**2 / issues["peer_closed"]).sum())
    peers = estimate("peer_rate", peer_rate, *wilson(peer_rate * effective, effective))
    row = {"closed": closed, "relief": relief, **proportion("relief_rate", relief, closed), **peers}
    return pd.DataFrame([{name: float(value) for name, value in row.items()}])


def _with_difference(table: pd.DataFrame) -> pd.DataFrame:
    """Newcombe's interval for the difference of two rates, from their own intervals."""
    own, peers = table["relief_rate"], table["peer_rate"]
    low = own - peers - np.hypot(own - table["relief_rate_low"], table["peer_rate_high"] - peers)
    high = own - peers + np.hypot(table["relief_rate_high"] - own, peers - table["peer_rate_low"])
    verdict = np.select([low > 0, high < 0], ["Above peers", "Below peers"], "No clear difference")
    return table.assign(**estimate("difference", own - peers, low, high), verdict=verdict)
