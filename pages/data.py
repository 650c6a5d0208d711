"""What the live run read, and what became of every row."""

from relief.content import data
from relief.content.blocks import Heading
from relief.queries.exports import left_out
from relief.ui.page import open_page
from relief.ui.render import download

page = open_page("Data")
run = page.run

page.show(data.reconciliation(run.manifest.reconciliation))
if run.manifest.reconciliation.left_out:
    download(
        "left_out",
        lambda: left_out(run),
        generated=run.manifest.generated,
        note="Every duplicate and faulty row:",
    )
page.show(data.months(run), data.unseen_labels(run), [Heading("Lineage")], data.lineage(run))
