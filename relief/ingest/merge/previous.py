"""An earlier run's history, read back as if from its files, so that today's rules apply to all of it."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from relief.domain.fields import COMPLAINT_ID
from relief.domain.reconciliation import Source
from relief.ingest.clean.staging import Staging
from relief.ingest.formats.source_table import SourceTable
from relief.ingest.merge.duplicates import HAS_ID

AS_FILED = f"""
SELECT row, {COMPLAINT_ID} AS complaint_id, received::TEXT AS received,
       product, sub_product, issue, sub_issue, company, response, tag_group::TEXT AS tags,
       (NOT late)::TEXT AS timely, printf('%.6f', amount) AS amount, narrative
FROM history JOIN filings USING (filing_id) JOIN responses USING (response_id)
LEFT JOIN narratives USING (source, row)
WHERE source = $source AND ({HAS_ID} OR NOT $read_again)
"""
COUNTS = f"""
SELECT source, count(*) FILTER ({HAS_ID}) AS with_id, count(*) - with_id AS without_id FROM history GROUP BY source
"""


def carry(
    staging: Staging, stored: Sequence[Source], stream: Callable[..., Iterator[pa.RecordBatch]], *, repeating: bool
) -> None:
    """Stage the stored history after the new files. Rows without IDs give way to their file, if it was read again."""
    fresh = list(staging.sources)
    counts = {row["source"]: row for batch in stream(COUNTS) for row in batch.to_pylist()}
    for number, source in enumerate(stored):
        count = counts.get(number, {"with_id": 0, "without_id": 0})
        read_again = any(_is_copy(new, source) or (repeating and _is_update(new, source)) for new in fresh)
        if read_again and count["without_id"]:
            staging.notes.append(
                f"{source.name} was read again, in place of its {count['without_id']:,} stored rows without IDs."
            )
        if not source.text_only and (count["with_id"] or not read_again):
            table = SourceTable(source.name, stream(AS_FILED, {"source": number, "read_again": read_again}))
            staging.add(table, source.model_copy(update={"carried": True}))


def _is_copy(new: Source, old: Source) -> bool:
    return new.sha256 == old.sha256


def _is_update(new: Source, old: Source) -> bool:
    """The same file, grown or corrected, and not another month's extract saved under its name."""
    if not (new.data_start and new.data_end and old.data_start and old.data_end):
        return False
    covers = new.data_start <= old.data_start and new.data_end >= old.data_end
    return (new.path, new.name) == (old.path, old.name) and covers
