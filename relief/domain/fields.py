"""The names and constants that every layer shares."""

from typing import Literal, get_args

Feature = Literal["product", "sub_product", "issue", "sub_issue", "company"]
Status = Literal["relief", "non_monetary", "no_relief", "open", "untimely"]
TagGroup = Literal["No tag", "Older American", "Older American, Servicemember", "Servicemember"]
FieldName = Literal[Feature, "complaint_id", "received", "response", "tags", "timely", "amount", "narrative"]

FORM: list[str] = list(get_args(Feature))
"""What the consumer chose when filing. One combination of these values is a form."""

ISSUE = ["product", "issue"]
SUB_ISSUE = ["product", "issue", "sub_issue"]
NOT_STATED = "Not stated"
NO_TAG = "No tag"

METADATA = "metadata"
BENCHMARKS = ["plain", "base_rate"]

PERIOD_DAYS = 15
"""Recent history is counted in periods of this many days, back from the data's end.

The Bureau publishes a complaint up to 15 days after receiving it, so period 0 is the incomplete one.
"""

WINDOWS = [30, 90, 180, 360]
DEFAULT_WINDOW = 90
SEED = 20270102

COMPLAINT_ID = "coalesce(id_text, id_number::TEXT)"
COMPLAINT_NAME = f"coalesce({COMPLAINT_ID}, concat(sources.name, ' row ', row))"
"""SQL for a complaint's ID or, if it has none, its place in its file."""
