"""The parts of a page or report. All text in them is plain text, never markup."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from relief.content.columns import display

Tone = Literal["plain", "note", "good", "warning", "bad"]


@dataclass
class Heading:
    text: str
    model: bool = False
    """It starts one model's part of a chapter."""


@dataclass
class Text:
    text: str
    tone: Tone = "plain"


@dataclass
class Facts:
    """Short labelled statements, one to a row."""

    rows: Mapping[str, str]


@dataclass
class Headline:
    """A few figures, side by side."""

    figures: Mapping[str, str]


@dataclass
class Table:
    name: str
    """Unique on its page. It names the download, which has every column of `frame`."""
    frame: pd.DataFrame
    columns: Sequence[str]
    labels: Mapping[str, str] = field(default_factory=dict)
    folded: bool = False
    """On a page, it stays behind its chart until asked for. In print, the chart stands for it."""
    limit: int | None = None

    @property
    def shown(self) -> pd.DataFrame:
        return display(self.frame.iloc[: self.limit], self.columns, self.labels)

    @property
    def remainder(self) -> str:
        return (
            f"The first {self.limit} of {len(self.frame):,} rows."
            if self.limit and self.limit < len(self.frame)
            else ""
        )


@dataclass
class Chart:
    title: str
    figure: dict[str, Any]


NOT_IN_RUN = Text("This run is older than this part of Relief. A refresh brings it.", "note")
"""Shown in place of what would come from a table that the run lacks."""

Block = Heading | Text | Facts | Headline | Table | Chart
Blocks = Iterator[Block]
