"""A table found in a file: how its header is recognised, and the batches that every reader yields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa

from relief.domain.fields import BUILT_IN_DIMENSIONS, FIELDS, dimension_name, squash, with_role
from relief.errors import ReliefError
from relief.rules import ColumnRules

HEADER_SEARCH_ROWS = 50
BATCH_ROWS = 10_000
REQUIRED = {name: field.required_as for name, field in FIELDS.items() if field.required_as}
NOT_NEEDED_TO_SCORE = with_role("outcome", "audit group", "dimension")
BUREAU_LAYOUT = {"datereceived", "product", "subproduct", "issue", "subissue", "company", "datesenttocompany"}


class NoComplaintsError(ReliefError):
    """The table is about something else."""


@dataclass
class SourceTable:
    name: str
    batches: Iterator[pa.RecordBatch]
    """Text columns named by field, and `row`: the number that a spreadsheet would show."""
    bureau_layout: bool = False
    stated_total: int | None = None
    """The number of complaints that the file says its search found. It is known once the batches are read."""


def dimension_column(name: str) -> str:
    """What a dimension's column is called while it is read. Whatever its header, that is safe in SQL."""
    return f"dimension_{squash(name).encode().hex()}"


@dataclass
class Header:
    names: Sequence[str]
    positions: dict[str, int]
    row: int = 0

    @property
    def bureau_layout(self) -> bool:
        return set(map(squash, self.names)) >= BUREAU_LAYOUT


@dataclass
class HeaderReader:
    rules: ColumnRules
    needs_outcome: bool = True

    @cached_property
    def _wanted(self) -> list[tuple[str, str]]:
        """Squashed headers and their fields, in order of preference: the bank's own before the Bureau's."""
        own = {squash(name): field for name, field in self.rules.columns.items()}
        built_in = [(header, name) for name, field in FIELDS.items() for header in field.spellings if header not in own]
        dimensions = [(squash(name), dimension_column(dimension_name(name))) for name in self.rules.dimensions]
        return (dimensions if self.needs_outcome else []) + [
            (header, dimension_column(field) if field in BUILT_IN_DIMENSIONS else field)
            for header, field in [*own.items(), *built_in]
            if self.needs_outcome or field not in NOT_NEEDED_TO_SCORE
        ]

    def match(self, names: Sequence[Any]) -> Header:
        squashed = [squash(str(name)) for name in names]
        positions: dict[str, int] = {}
        for header, field in self._wanted:
            if header in squashed:
                positions.setdefault(field, squashed.index(header))
        return Header([str(name) for name in names], positions)

    def check(self, name: str, header: Header) -> Header:
        squashed = list(map(squash, header.names))
        unasked = set(map(dimension_column, BUILT_IN_DIMENSIONS))
        for field, position in list(header.positions.items()):
            if squashed.count(squashed[position]) > 1 and field in unasked:
                del header.positions[field]  # The file is still good without this filter.
            elif squashed.count(squashed[position]) > 1:
                raise ReliefError(f"{name} has two columns named '{header.names[position]}'. Remove one.")
        missing = [f for f in REQUIRED if f not in header.positions and (f != "response" or self.needs_outcome)]
        if not missing:
            return header
        found = ", ".join(repr(column[:40]) for column in header.names[:25] if column) or "none"
        lists_complaints = len(missing) == 1 and header.positions.keys() & {"received", "complaint_id"}
        kind = ReliefError if lists_complaints else NoComplaintsError
        raise kind(
            f"{name} has no column for {', '.join(repr(REQUIRED[field]) for field in missing)}. Its columns are: "
            f"{found}. If it holds complaints under other names, add each to rules/columns.yaml under "
            f'"columns:", as in "Your header": {missing[0]}'
        )

    def best(self, rows: Iterable[Sequence[Any]]) -> Header:
        """The first of the top rows that names the most fields, so that titles above it are passed over."""
        headers = [self.match(row) for row in islice(rows, HEADER_SEARCH_ROWS)]
        for number, header in enumerate(headers, 1):
            header.row = number
        return max(headers, key=lambda header: len(header.positions), default=Header([], {}))


def to_batches(header: Header, rows: Iterator[Sequence[Any]], first_row: int) -> Iterator[pa.RecordBatch]:
    """Batches from rows of Python values, each as wide as the header."""
    while chunk := list(islice(rows, BATCH_ROWS)):
        columns = {field: text_array(row[i] for row in chunk) for field, i in header.positions.items()}
        yield numbered(columns, first_row)
        first_row += len(chunk)


def text_array(values: Iterable[Any]) -> pa.Array:
    return pa.array([value if value is None or type(value) is str else _text(value) for value in values], "string")


def _text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def numbered(columns: dict[str, pa.Array], first_row: int) -> pa.RecordBatch:
    size = len(next(iter(columns.values())))
    return pa.record_batch(columns | {"row": pa.arange(first_row, first_row + size)})
