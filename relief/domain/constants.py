"""The models' names, the units of time and the random seed, which every layer shares."""

METADATA = "metadata"
BENCHMARKS = ["plain", "base_rate"]

PERIOD_DAYS = 15
"""Recent history is counted in periods of this many days, back from the data's end.

The Bureau publishes a complaint up to 15 days after receiving it, so period 0 is always incomplete.
"""

WINDOWS = [30, 90, 180, 360]
DEFAULT_WINDOW = 90
SEED = 20270102
