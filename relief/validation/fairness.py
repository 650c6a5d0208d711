"""The tag audit. Tags are used here and never as features."""

import numpy as np
import pandas as pd

from relief.domain import labels
from relief.rules import Proxies
from relief.validation.metrics import measure


def tag_audit(cells: pd.DataFrame, min_group_relief: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Metrics by tag group, and by product and tag group.

    `mix_flag_rate` is a group's flag rate if, within each product, it were flagged as often as everyone is.
    """
    groups, within = measure(cells, ["tag_group"]), measure(cells, ["product", "tag_group"])
    by_product = within.groupby("product")[["flagged", "complaints"]].transform("sum")
    expected = (within["complaints"] * by_product["flagged"] / by_product["complaints"]).groupby(within["tag_group"])
    return groups.assign(
        mix_flag_rate=expected.sum().to_numpy() / groups["complaints"],
        counted=groups["relief"] >= min_group_relief,
    ), within


def proxy_values(forms: pd.DataFrame, complaints: np.ndarray, features: list[str], proxies: Proxies) -> pd.DataFrame:
    """The labels in use that say something about who the consumer is."""
    rows = [
        (field, label, basis, int(count))
        for field in features
        if field != "company"
        for label, count in pd.Series(complaints).groupby(forms[field]).sum().items()
        for phrase, basis in proxies.form_values.items()
        if count and labels.key(phrase) in labels.key(label)
    ]
    return pd.DataFrame(rows, columns=["field", "label", "basis", "complaints"]).astype(
        {"field": "str", "label": "str", "basis": "str", "complaints": int}
    )
