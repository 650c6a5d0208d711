"""JSON Lines, a JSON array, and the response of the Bureau's search API."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from relief.errors import ReliefError
from relief.ingest.formats.source_table import BATCH_ROWS, HeaderReader, SourceTable, to_batches
from relief.ingest.sources.files import Content, check_size

MAX_JSON_DOCUMENT_BYTES = 250 * 10**6


def read_json(content: Content, encoding: str, headers: HeaderReader) -> SourceTable:
    def records() -> Iterator[dict[str, Any]]:
        for document in _documents(content, encoding):
            match document:
                case {"hits": {"total": {"value": int(total)} | int(total)}}:
                    table.stated_total = total
            yield from _records_in(document)

    table = SourceTable(content.name, _batches(content.name, records(), headers))
    return table


def _documents(content: Content, encoding: str) -> Iterator[Any]:
    """Each line, or else the whole file, as a JSON value."""
    with content.text(encoding) as stream:
        lines = (line for line in iter(lambda: stream.readline(MAX_JSON_DOCUMENT_BYTES), "") if line.strip())
        first = next(lines)
        try:
            document = json.loads(first)
        except json.JSONDecodeError:
            whole = first + stream.read(MAX_JSON_DOCUMENT_BYTES)
            check_size(content.name, len(whole), MAX_JSON_DOCUMENT_BYTES, "Save it as JSON Lines or CSV.")
            document = _parse_json(content.name, whole, 1)
        yield document
        for number, line in enumerate(lines, 2):
            yield _parse_json(content.name, line, number)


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


def _batches(name: str, records: Iterator[dict[str, Any]], headers: HeaderReader) -> Iterator[pa.RecordBatch]:
    """Records may leave out their empty keys, so the header is every key seen so far."""
    keys: dict[str, None] = {}
    row = 1
    while chunk := list(islice(records, BATCH_ROWS)):
        keys.update({key: None for record in chunk for key in record})
        header = headers.check(name, headers.match(list(keys)))
        yield from to_batches(header, ([record.get(key) for key in keys] for record in chunk), row)
        row += len(chunk)
