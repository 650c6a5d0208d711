"""The account of every row: read = kept + duplicates + set aside."""

from datetime import date
from itertools import combinations

from pydantic import BaseModel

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
    """IDs whose copies disagree on the labels, or closed in different ways."""
    left_out: list[LeftOut]
    sources: list[Source]
    repeated_files: list[str]
    company: str | None

    def warnings(self) -> list[str]:
        notes = [
            f"{name} is identical to a file already read, so it was not read again." for name in self.repeated_files
        ]
        if self.conflicts:
            notes.append(
                f"The copies of {self.conflicts:,} complaints disagree. Closed beats open; otherwise the file whose "
                "data ends later wins."
            )
        spans = [(s.data_start, s.data_end, s) for s in self.sources if s.data_start and s.data_end]
        for (start, end, one), (other_start, other_end, other) in combinations(spans, 2):
            unidentified = "complaint_id" not in one.fields or "complaint_id" not in other.fields
            if unidentified and start <= other_end and other_start <= end:
                notes.append(
                    f"{one.name} and {other.name} overlap in time, and without IDs a complaint in both counts twice."
                )
        return notes

    def missing(self) -> list[str]:
        """What cannot be offered, for want of a column."""
        fields = {field for source in self.sources for field in source.fields}
        return [note for field, note in NEEDS.items() if field not in fields]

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
