"""An earlier run's history, read back as if from its files, so that today's rules apply to all of it."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from relief.ingest.reconciliation import Source
from relief.ingest.sheet import Sheet
from relief.ingest.staging import Staging
from relief.vocabulary import COMPLAINT_ID

AS_FILED = f"""
SELECT row, {COMPLAINT_ID} AS complaint_id, received::TEXT AS received,
       product, sub_product, issue, sub_issue, company, response, tag_group::TEXT AS tags,
       if(late, 'no', 'yes') AS timely, printf('%.6f', amount) AS amount, narrative
FROM history JOIN filings USING (filing_id) JOIN responses USING (response_id)
LEFT JOIN narratives USING (source, row)
WHERE source = ?
"""


def carry(
    staging: Staging, sources: Sequence[Source], stream: Callable[[str, list[int]], Iterator[pa.RecordBatch]]
) -> None:
    for number, source in enumerate(sources):
        if not source.text_only:
            staging.add(Sheet(source.name, stream(AS_FILED, [number])), source.model_copy(update={"carried": True}))
