"""What a run says about itself."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from relief import paths
from relief.domain.coverage import DateCoverage
from relief.domain.reconciliation import Reconciliation

FORMAT = 1
STRETCHES_NAMED = 3


class Request(BaseModel):
    """What a refresh was asked to read."""

    files: list[Path] = []
    add: bool = False
    bureau: bool = False
    narratives: bool = False
    sample: bool = False
    company: str | None = None
    as_of: date | None = None
    watched: list[Path] = []
    """The history's first files, and every folder since. A repeat reads whatever is new in them."""
    watches_bureau: bool = False

    @property
    def is_repeat(self) -> bool:
        return not (self.files or self.bureau or self.sample or self.add)

    def extending(self, earlier: "Request") -> "Request":
        """This request, adding to the history that `earlier` built, so that a schedule outlives an upload."""
        lasting = [path for path in earlier.files if path.is_dir() or not earlier.add]
        inherited = {
            "company": self.company or earlier.company,
            "watched": list(dict.fromkeys(earlier.watched + lasting)),
            "watches_bureau": earlier.watches_bureau or earlier.bureau,
        }
        return self.model_copy(update=inherited)

    def repeated(self) -> "Request":
        return self.model_copy(update={"as_of": None, "bureau": self.bureau or self.watches_bureau})

    def describe(self) -> str:
        names = ["the generated sample"] * self.sample + ["the Bureau's database"] * self.bureau
        text = " + ".join(["the live history"] * self.add + names + [path.name for path in self.files])
        return (
            text + (f", {self.company} only" if self.company else "") + (f", as of {self.as_of}" if self.as_of else "")
        )


class Challenge(BaseModel):
    title: str
    challenge: str
    response: str
    changed: str


class ModelCard(BaseModel):
    cutoff: float
    serving_cutoff: float
    conclusion: str
    text_spread: float | None = None


class Narratives(BaseModel):
    total: int
    distinct: int = 0
    used: int = 0
    skipped: str = ""
    """Why no challenger was trained, if none was."""


class Manifest(BaseModel):
    format: int = FORMAT
    id: str
    created: datetime
    started_by: str
    code_version: str
    seed: int
    request: Request
    reconciliation: Reconciliation
    rules: dict[str, Any]
    challenges: list[Challenge]
    complaints: int
    """Those in use: an as-of date leaves out later ones."""
    data_start: date
    data_end: date
    gaps: tuple[tuple[date, date], ...]
    strays: int
    """Complaints dated after the data's end."""
    coverage: list[float]
    """How much of each 15-day period the data covers, newest first."""
    first_mature_period: int
    spreads: dict[int, float | None]
    narratives: Narratives
    models: dict[str, ModelCard]

    @property
    def generated(self) -> bool:
        return self.request.sample

    @property
    def date_coverage(self) -> DateCoverage:
        return DateCoverage(self.data_start, self.data_end, self.gaps)

    def within_coverage(self, months: pd.DataFrame) -> pd.DataFrame:
        """Without the months that hold only stray dates."""
        first, last = pd.Timestamp(self.data_start.replace(day=1)), pd.Timestamp(self.data_end)
        return months[months["month"].between(first, last)]

    def has(self, field: str) -> bool:
        return self.reconciliation.has(field)

    def missing_days_warning(self, since: date = date.min) -> str:
        gaps = [f"{first} to {last}" for first, last in self.gaps if last >= since]
        named = ", ".join(gaps[-STRETCHES_NAMED:]) + f" and {len(gaps) - STRETCHES_NAMED} earlier" * (
            len(gaps) > STRETCHES_NAMED
        )
        advice = "Those days are taken to be missing, not quiet. Add any extract that is missing."
        return f"The data has next to no complaints from {named}. {advice}" if gaps else ""

    def date_warnings(self) -> list[str]:
        strays = (
            f"The data is taken to end on {self.data_end}. Stray complaints dated later ({self.strays:,}) are kept and "
            "scored, but the ranking does not count them."
        )
        return [warning for warning in (self.missing_days_warning(), strays * bool(self.strays)) if warning]


def read_challenges() -> list[Challenge]:
    text = (paths.ASSETS / "DECISIONS.md").read_text(encoding="utf-8")
    pattern = r"^### (.+?)\n+\*\*Challenge\.\*\*(.+?)\*\*Response\.\*\*(.+?)\*\*What it changed\.\*\*(.+?)(?=^#|\Z)"
    return [
        Challenge(
            **{
                name: " ".join(part.replace("`", "").split())
                for name, part in zip(Challenge.model_fields, parts, strict=True)
            }
        )
        for parts in re.findall(pattern, text, re.MULTILINE | re.DOTALL)
    ]
