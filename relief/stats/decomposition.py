"""A change in a product of two things, split exactly between them."""

from typing import Any


def split_change(size_before: Any, rate_before: Any, size_after: Any, rate_after: Any) -> tuple[Any, Any]:
    """The parts of `size * rate`'s change due to size and to rate, each taken at the other's midpoint."""
    return (
        (size_after - size_before) * (rate_before + rate_after) / 2,
        (rate_after - rate_before) * (size_before + size_after) / 2,
    )
