"""Blocks as one self-contained HTML file that opens offline and prints well."""

from collections.abc import Iterable, Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from relief.content.approval import GENERATED, provenance
from relief.content.blocks import Block, Chart
from relief.content.columns import FORMAT_OF
from relief.store.runs import Run

_TEMPLATES = Environment(loader=PackageLoader("relief.report", "."), autoescape=True, undefined=StrictUndefined)


def document(run: Run, title: str, chapters: Mapping[str, Iterable[Block]], *, compact: bool = False) -> str:
    contents = {heading: list(blocks) for heading, blocks in chapters.items()}
    has_charts = any(isinstance(block, Chart) for blocks in contents.values() for block in blocks)
    return _TEMPLATES.get_template("document.html").render(
        title=title,
        provenance=provenance(run),
        generated=GENERATED if run.manifest.generated else "",
        chapters=contents,
        compact=compact,
        plotly=get_plotlyjs() if has_charts else "",
        kind=lambda block: type(block).__name__,
        numeric=FORMAT_OF,
    )
