"""From a file's bytes to its tables. Workbooks and Parquet are read here; JSON and delimited text are handed on."""

import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from relief.errors import ReliefError
from relief.ingest.formats.delimited import read_delimited
from relief.ingest.formats.json_records import read_json
from relief.ingest.formats.source_table import (
    BATCH_ROWS,
    HeaderReader,
    NoComplaintsError,
    SourceTable,
    numbered,
    text_array,
    to_batches,
)
from relief.ingest.sources.files import NOT_TEXT, Content, check_size

MAX_WORKBOOK_BYTES = 2 * 10**9


def read_tables(content: Content, headers: HeaderReader, note: Callable[[str], None]) -> Iterator[SourceTable]:
    magic = content.head(4)
    if magic == b"PAR1":
        yield _read_parquet(content, headers)
    elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        yield from _read_workbook(content, headers, note)
    elif magic.startswith(b"\x1f\x8b"):
        raise ReliefError(f"{content.name} is packed twice over. Unzip it first.")
    else:
        yield _read_text(content, headers)


def _read_text(content: Content, headers: HeaderReader) -> SourceTable:
    if not (encoding := content.encoding()):
        raise ReliefError(f"{content.name} {NOT_TEXT}")
    with content.text(encoding) as stream:
        start = stream.read(2**16).lstrip()
    if not start:
        raise NoComplaintsError(f"{content.name} is empty.")
    if start.startswith("<"):
        raise ReliefError(f"{content.name} is a web page or XML, not a table. Export the data as CSV or xlsx.")
    if re.match(r'[{\[]\s*["{}\]]', start) or re.search(r"\.(nd)?jsonl?(\.gz)?$", content.name, re.IGNORECASE):
        return read_json(content, encoding, headers)
    return read_delimited(content, encoding, headers)


def _read_workbook(content: Content, headers: HeaderReader, note: Callable[[str], None]) -> Iterator[SourceTable]:
    """Every sheet that holds complaints. Others, such as pivot tables, are named and passed over."""
    refusals = []
    with content.open() as stream:
        if zipfile.is_zipfile(stream):
            size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
            check_size(content.name, size, MAX_WORKBOOK_BYTES, "Save it as CSV.")
        stream.seek(0)
        try:
            workbook = CalamineWorkbook.from_filelike(stream)
            titles = workbook.sheet_names
            for title in titles:
                name = f"{content.name} ({title})" if len(titles) > 1 else content.name
                cells = workbook.get_sheet_by_name(title, load_merged_cells=False)
                try:
                    header = headers.check(name, headers.best(cells.iter_rows() if cells.height else []))
                except NoComplaintsError as refusal:
                    refusals.append((cells.height, refusal))
                    if cells.height > 1:
                        note(f"{name} was not read: its {cells.height:,} rows have no header that names complaints.")
                    continue
                rows: Iterator[Any] = islice(cells.iter_rows(preserve_errors=True), header.row, None)
                yield SourceTable(name, to_batches(header, rows, header.row + 1), header.bureau_layout)
        except CalamineError as error:
            raise ReliefError(f"{content.name} is not a workbook that can be read ({error}).") from None
    if len(refusals) == len(titles):
        raise max(refusals, key=lambda refusal: refusal[0])[1]


def _read_parquet(content: Content, headers: HeaderReader) -> SourceTable:
    with content.open() as stream:
        header = headers.check(content.name, headers.match(pq.read_schema(stream).names))
    names = {field: header.names[position] for field, position in header.positions.items()}

    def batches() -> Iterator[pa.RecordBatch]:
        row = 1
        with content.open() as stream:
            table = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            for batch in table.iter_batches(5 * BATCH_ROWS, columns=list(names.values())):
                yield numbered({field: _as_text(batch[name]) for field, name in names.items()}, row)
                row += len(batch)

    return SourceTable(content.name, batches(), header.bureau_layout)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type) or pa.types.is_floating(column.type):
        return text_array(column.to_pylist())
    return pc.cast(column, "string")
