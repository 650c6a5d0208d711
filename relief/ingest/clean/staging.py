"""The one pass over the files.

Each batch is coded and written to Parquet, with narratives in a file of their own, so memory stays flat.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from relief.domain.coverage import find_coverage
from relief.domain.labels import is_blank
from relief.domain.reconciliation import Source
from relief.errors import ReliefError
from relief.ingest.clean import dates, values
from relief.ingest.clean.codebook import CODED, ROWS, TEXTS, Codebook, encode
from relief.ingest.formats.readers import read_tables
from relief.ingest.formats.source_table import HeaderReader, NoComplaintsError, SourceTable
from relief.ingest.sources import files

READ_AHEAD = 4


@dataclass
class Staging:
    folder: Path
    headers: HeaderReader
    on_rows: Callable[[int], None] = lambda rows: None

    def __post_init__(self) -> None:
        self.sources: list[Source] = []
        self.notes: list[str] = []
        self.meanings: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def codes(self, field: str) -> pd.DataFrame:
        """Each code of a field, with the `word` as written and its `meaning`."""
        return pd.concat(self.meanings[field], ignore_index=True)

    def add_files(self, paths: Sequence[Path], *, text_only: bool = False, optional: bool = False) -> None:
        """Unless the files are `optional`, one of them at least must hold complaints."""
        before = len(self.sources)
        passed_over: list[NoComplaintsError] = []
        with ThreadPoolExecutor(1) as pool:
            for path in paths:
                contents, size = files.unpack(path), path.stat().st_size
                digest = pool.submit(files.sha256, path)
                twins = [source.sha256 for source in self.sources if source.size == size]
                if twins and digest.result() in twins:
                    self.notes.append(f"{path.name} is identical to a file already read, so it was not read again.")
                    continue
                file = Source(name=path.name, size=size, path=path, text_only=text_only)
                added = [source for content in contents for source in self._add_tables(content, file, passed_over)]
                if added and not any(source.data_end for source in added):
                    raise ReliefError(f"{path.name} has a header but no complaints.")
                for source in added:
                    source.sha256 = digest.result()
        if passed_over and len(self.sources) == before and not optional:
            raise passed_over[0]

    def _add_tables(
        self, content: files.Content, file: Source, passed_over: list[NoComplaintsError]
    ) -> Iterator[Source]:
        """A .txt may be a spreadsheet's export, or only a read-me beside the data."""
        try:
            with files.reading(content.name):
                for table in read_tables(content, self.headers, self.notes.append):
                    yield self.add(table, file.model_copy(update={"name": table.name}))
        except NoComplaintsError as refusal:
            if not content.name.lower().endswith(".txt"):
                raise
            passed_over.append(refusal)
            self.notes.append(f"{content.name} was not read: it has no header that names complaints.")

    def assume_company(self, company: str) -> None:
        """Files with no company column are about the company to which their history is narrowed."""
        for source, codes in zip(self.sources, self.meanings["company"], strict=True):
            if "company" not in source.fields:
                codes["word"], codes["blank"], source.fields = company, False, [*source.fields, "company"]
                self.notes.append(f"{source.name} has no company column, and is taken to be about {company}.")

    def add(self, table: SourceTable, source: Source) -> Source:
        number = len(self.sources)
        books = {field: Codebook(sum(map(len, self.meanings[field]))) for field in CODED}
        per_code = dict.fromkeys(["received", "amount"], np.zeros(1, int))
        fields: set[str] = set()
        plain = {"use_dictionary": False, "write_statistics": False}
        with (
            pq.ParquetWriter(self.folder / f"rows-{number}.parquet", ROWS, compression="none", **plain) as row_file,
            pq.ParquetWriter(self.folder / f"texts-{number}.parquet", TEXTS, **plain) as text_file,
        ):
            for batch in _read_ahead(table.batches):
                rows, texts = encode(batch, number, table.name, books)
                row_file.write_batch(rows)
                if len(texts):
                    text_file.write_batch(texts)
                for field, earlier in per_code.items():
                    counts = np.bincount(rows[field].to_numpy() - books[field].first, minlength=len(books[field].known))
                    counts[: len(earlier)] += earlier
                    per_code[field] = counts
                fields.update(batch.schema.names)
                self.on_rows(int(per_code["received"].sum()))
        source.read = int(per_code["received"].sum())
        source.fields = source.fields or sorted(fields - {"row"})
        self.sources.append(source)
        self._interpret(books, source, table, per_code["amount"])
        self._find_coverage(source, per_code["received"])
        return source

    def _interpret(
        self, books: dict[str, Codebook], source: Source, table: SourceTable, per_amount: np.ndarray
    ) -> None:
        rules = self.headers.rules
        words = {field: book.known.to_pylist() for field, book in books.items()}
        meanings = {
            "received": pd.array(self._read_dates(words["received"], table), "date32[pyarrow]"),
            "response": [values.status(word, rules) for word in words["response"]],
            "tags": [
                values.tag_group(word, rules) if word or "tags" in source.fields else None for word in words["tags"]
            ],
            "timely": pd.array([values.is_late(word, rules) for word in words["timely"]], "boolean"),
            "amount": np.array(values.amounts(words["amount"], per_amount, table.name), float),
        }
        for field, book in books.items():
            frame = pd.DataFrame({"word": words[field], "meaning": meanings.get(field)})
            frame = frame.assign(code=frame.index + book.first, blank=frame["word"].map(is_blank))
            self.meanings[field].append(frame)

    def _read_dates(self, words: list[str], table: SourceTable) -> list[date | None]:
        stated = self.headers.rules.date_order
        bureaus = "month_first" if table.bureau_layout and any("/" in word for word in words) else None
        days = dates.read_dates(words, table.name, stated or bureaus)
        if stated and bureaus and days != dates.read_dates(words, table.name, bureaus):
            raise ReliefError(
                f"{table.name}: no date settles which part is the day. Its layout is the Bureau's, which puts the "
                f"month first, but rules/columns.yaml says {stated}. Write its dates like 2026-01-31."
            )
        return days

    def _find_coverage(self, source: Source, per_date: np.ndarray) -> None:
        codes = self.meanings["received"][-1].assign(rows=per_date)
        unread = codes[codes["meaning"].isna() & ~codes["blank"]]
        dated = codes[codes["rows"] > 0].dropna(subset="meaning")
        if unread["rows"].sum() > max(3, 0.05 * source.read) or (len(unread) and dated.empty):
            raise ReliefError(
                f"{source.name}: {unread['rows'].sum():,} of {source.read:,} dates received cannot be read, such as "
                f"{unread['word'].iloc[0][:40]!r}. Write them like 2026-01-31."
            )
        if len(dated) and not source.data_end:
            span = find_coverage(dated.set_index("meaning")["rows"])
            source.data_start, source.data_end = span.start, span.end

    def data_end(self) -> date:
        return max(source.data_end for source in self.sources if source.data_end)


def _read_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Parse the next few batches on another core while this one is encoded."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, batches, None) for _ in range(READ_AHEAD))
        while (batch := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, batches, None))
            yield batch
