"""What the words in the outcome, tag, timeliness, amount and ID columns mean. Nothing unknown is guessed."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relief.domain.fields import NO_TAG
from relief.domain.labels import is_blank, key, tidy
from relief.errors import ReliefError
from relief.rules import ColumnRules

BUREAU_OUTCOMES = {
    "closed with monetary relief": "relief",
    "closed with relief": "relief",
    "closed with non-monetary relief": "non_monetary",
    "closed with explanation": "no_relief",
    "closed without relief": "no_relief",
    "closed": "no_relief",
    "in progress": "open",
    "untimely response": "untimely",
}
BUREAU_TAGS = {"older american": "Older American", "servicemember": "Servicemember", key(NO_TAG): NO_TAG}
LATE = dict.fromkeys(["no", "n", "false", "f", "0", "0.0", "late", "untimely"], True) | dict.fromkeys(
    ["yes", "y", "true", "t", "1", "1.0", "on time", "timely"], False
)


def status(word: str, rules: ColumnRules) -> str | None:
    """How a complaint stands, or None for a word that no rule explains."""
    known = BUREAU_OUTCOMES | {key(own): meaning for own, meaning in rules.outcomes.items()}
    return known.get(key(word), "open" if is_blank(word) else None)


def tag_group(word: str, rules: ColumnRules) -> str | None:
    """The tag group, or None for a word that no rule explains."""
    known = BUREAU_TAGS | {key(own): group for own, group in rules.tags.items()}
    parts = [word] if key(word) in known else re.split("[,;|]", word)
    groups = [known.get(key(part), "") for part in parts if not is_blank(part)]
    if "" in groups:
        return None
    return ", ".join(sorted({tag for group in groups for tag in group.split(", ")} - {NO_TAG})) or NO_TAG


def is_late(word: str, rules: ColumnRules) -> bool | None:
    """None for an empty value, or a word that no rule explains."""
    known = {key(own): meaning == "late" for own, meaning in rules.timely.items()}
    return (LATE | known).get(key(word))


_POINT_DECIMAL = re.compile(r"-?(\d{1,3}(,\d{3})+|\d*)(\.\d+)?(e[-+]?\d+)?")
_COMMA_DECIMAL = re.compile(r"-?(\d{1,3}(\.\d{3})+|\d+)(,\d{1,2})?")


def amounts(words: Sequence[str], rows: Iterable[int], name: str) -> list[float | None]:
    """Dollar amounts, with the decimal mark and the sign decided for the whole column. NaN marks what is no number."""
    texts = ["" if is_blank(word) else _bare_number(word) for word in words]
    points = [text for text in texts if _POINT_DECIMAL.fullmatch(text)]
    commas = [text for text in texts if _COMMA_DECIMAL.fullmatch(text)]
    only_points, only_commas = set(points) - set(commas) - {""}, set(commas) - set(points)
    unsettled = [text for text in points if "." in text and not only_points and not only_commas]
    if unsettled or (only_points and only_commas):
        examples = unsettled[:1] or [min(only_points), min(only_commas)]
        raise ReliefError(
            f"{name}: it is unclear which mark separates the cents in amounts such as {' and '.join(examples)}. "
            "Write them all like 1234.50."
        )
    readable = set(commas if only_commas else points)
    marks = str.maketrans(",", ".", ".") if only_commas else str.maketrans("", "", ",")
    numbers = {text: float(text.translate(marks)) for text in readable if text}
    # A ledger writes what was paid out as negative.
    balance = sum(count * np.sign(numbers.get(text, 0)) for text, count in zip(texts, rows, strict=True))
    sign = -1 if balance < 0 else 1
    return [sign * numbers.get(text, float("nan")) if text else None for text in texts]


def _bare_number(word: str) -> str:
    text = re.sub(r"usd|us\$|[$ ]", "", tidy(word).casefold())
    text = re.sub(r"^\((.*)\)$", r"-\1", text)
    return "0" if text == "-" else text if re.search(r"\d", text) else "?"


def complaint_ids(column: pa.Array, name: str) -> tuple[pa.Array, pa.Array]:
    """Each ID's number, if it is one, and its text, if the number does not spell it.

    Numbers are far cheaper to store and compare, and still match after a spreadsheet drops their leading zeros.
    """
    if pc.all(pc.ascii_is_decimal(column)).as_py() is False:
        texts = column.to_pylist()
        column = pa.array([None if is_blank(text or "") else _whole(tidy(text), name) for text in texts], "string")
    numeric = pc.and_(pc.ascii_is_decimal(column), pc.less(pc.binary_length(column), 19))
    spelled = pc.and_not(numeric, pc.starts_with(column, "0"))
    return pc.if_else(numeric, column, None).cast("int64"), pc.if_else(spelled, None, column)


def _whole(text: str, name: str) -> str:
    if re.fullmatch(r"\d{1,3}([,. ]\d{3})+", text):
        return re.sub(r"\D", "", text)
    if (rounded := re.fullmatch(r"\d\.?(\d*)E\+(\d+)", text)) and len(rounded[1]) < int(rounded[2]):
        raise ReliefError(
            f"{name}: a spreadsheet has rounded the complaint IDs, as in {text}, so complaints cannot be told apart. "
            "Export the file again, with that column as text."
        )
    if re.fullmatch(r"\d+\.0+|\d(\.\d+)?[eE]\+\d\d?", text):
        return str(int(Decimal(text)))
    return text
