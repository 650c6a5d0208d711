"""From a file's bytes to its sheets: workbooks, Parquet and JSON here, delimited text next policy."""

import json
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
from relief.ingest.formats.source_table import (
    BATCH_ROWS,
    HeaderReader,
    NoComplaintsError,
    SourceTable,
    numbered,
    text_array,
    to_batches,
)
from relief.ingest.sources.files import Content, check_size

MAX_WORKBOOK_BYTES = 2 * 10**9
MAX_JSON_DOCUMENT_BYTES = 250 * 10**6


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
    encoding = content.encoding()
    with content.text(encoding) as stream:
        start = stream.read(2**16).lstrip()
    if not start:
        raise NoComplaintsError(f"{content.name} is empty.")
    if start.startswith("<"):
        raise ReliefError(f"{content.name} is a web page or XML, not a table. Export the data as CSV or xlsx.")
    if re.match(r'[{\[]\s*["{}\]]', start) or re.search(r"\.(nd)?jsonl?(\.gz)?$", content.name, re.IGNORECASE):
        return SourceTable(content.name, _json_batches(content.name, _json_records(content, encoding), headers))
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


def _json_records(content: Content, encoding: str) -> Iterator[Any]:
    """The records of JSON Lines, of one array, or of the search API's response."""
    with content.text(encoding) as stream:
        lines = (line for line in iter(lambda: stream.readline(MAX_JSON_DOCUMENT_BYTES), "") if line.strip())
        first = next(lines)
        try:
            document = json.loads(first)
        except json.JSONDecodeError:
            whole = first + stream.read(MAX_JSON_DOCUMENT_BYTES)
            check_size(content.name, len(whole), MAX_JSON_DOCUMENT_BYTES, "Save it as JSON Lines or CSV.")
            document = _parse_json(content.name, whole, 1)
        yield from _records_in(document)
        for number, line in enumerate(lines, 2):
            yield from _records_in(_parse_json(content.name, line, number))


def _parse_json(name: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise ReliefError(f"{name} is cut off or is not valid JSON at line {line:,}: {error.msg}.") from None


def _records_in(document: Any) -> list[Any]:
    while isinstance(document, dict) and "hits" in document:
        document = document["hits"]
    records = document if isinstance(document, list) else [document]
    return [record.get("_source", record) if isinstance(record, dict) else {} for record in records]


def _json_batches(name: str, records: Iterator[dict[str, Any]], headers: HeaderReader) -> Iterator[pa.RecordBatch]:
    """Records may leave out their empty keys, so the header is every key seen so far."""
    keys: dict[str, None] = {}
    row = 1
    while chunk := list(islice(records, BATCH_ROWS)):
        keys.update({key: None for record in chunk for key in record})
        header = headers.check(name, headers.match(list(keys)))
        yield from to_batches(header, ([record.get(key) for key in keys] for record in chunk), row)
        row += len(chunk)
