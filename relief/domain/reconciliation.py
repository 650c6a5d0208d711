"""The account of every row: read = kept + duplicates + set aside."""

from datetime import date
from itertools import combinations
from pathlib import Path

from pydantic import BaseModel

from relief.domain.fields import FORM, NOT_STATED

ROW_NUMBERS_SHOWN = 100
DUPLICATE = "duplicate"

NEEDS = {
    "complaint_id": "No complaint IDs: repeated complaints cannot be recognised, so none are merged.",
    "company": "No company: there is no company filter and no comparison with peers.",
    "sub_issue": "No sub-issues: issues cannot be broken down.",
    "tags": "No tags: fairness cannot be audited.",
    "timely": "No timeliness column: only complaints still marked untimely count as late.",
    "narrative": "No narratives: no challenger can be trained and there is no text to read.",
    "amount": "No relief amounts: dollars appear only from assumptions that you enter.",
}


class Source(BaseModel):
    """One table that was read: a file, a member of a zip, or a sheet of a workbook."""

    name: str
    size: int
    path: Path | None = None
    sha256: str = ""
    text_only: bool = False
    """It lends its narratives to complaints from other sources, and adds none of its own."""
    carried: bool = False
    """It was read from an earlier run's history, not from its file."""
    fields: list[str] = []
    read: int = 0
    data_start: date | None = None
    data_end: date | None = None


class LeftOut(BaseModel):
    source: str
    reason: str
    count: int
    rows: list[int]
    """The first few. A run's `left_out` table has them all."""

    def first_rows(self) -> str:
        return ", ".join(map(str, self.rows[:10])) + ", ..." * (self.count > 10)

    def describe(self) -> str:
        return f"{self.source}: {self.reason}: {self.count:,} (rows {self.first_rows()})"


class Reconciliation(BaseModel):
    complaints: int
    first_received: date
    last_received: date
    monetary_relief: int
    no_outcome: int
    with_narrative: int
    tagged: int
    read: int
    duplicates: int
    set_aside: int
    conflicts: int
    """IDs whose copies disagree on the product, issue or company, or closed in different ways."""
    left_out: list[LeftOut]
    sources: list[Source]
    notes: list[str]
    company: str | None

    def has(self, field: str) -> bool:
        lent = field == "narrative" and self.with_narrative > 0
        return lent or any(field in source.fields for source in self.sources)

    def warnings(self) -> list[str]:
        notes = list(self.notes)
        for source in self.sources:
            if not (source.carried or source.text_only):
                notes += [
                    f"{source.name} has no {field.replace('_', '-')} column, though another source has. Complaints "
                    f"found only there have it as {NOT_STATED}."
                    for field in FORM
                    if field not in source.fields and self.has(field)
                ]
        if self.conflicts:
            notes.append(
                f"The copies of {self.conflicts:,} complaints disagree. Closed beats open; otherwise the file whose "
                "data ends later wins."
            )
        spans = [(s.data_start, s.data_end, s) for s in self.sources if s.read and s.data_start and s.data_end]
        for (start, end, one), (other_start, other_end, other) in combinations(spans, 2):
            unidentified = "complaint_id" not in one.fields or "complaint_id" not in other.fields
            if unidentified and start <= other_end and other_start <= end:
                notes.append(
                    f"{one.name} and {other.name} overlap in time, and without IDs a complaint in both counts twice."
                )
        return notes

    def missing(self) -> list[str]:
        """What cannot be offered, for want of a column."""
        return [note for field, note in NEEDS.items() if not self.has(field)]

    def contents(self) -> str:
        return (
            f"Received {self.first_received} to {self.last_received}. {self.monetary_relief:,} ended in monetary "
            f"relief, {self.no_outcome:,} have no outcome, {self.with_narrative:,} have a narrative and "
            f"{self.tagged:,} have a tag."
        )

    def equation(self) -> str:
        return (
            f"{self.read:,} rows read = {self.complaints:,} complaints kept + {self.duplicates:,} duplicates + "
            f"{self.set_aside:,} set aside"
        )
