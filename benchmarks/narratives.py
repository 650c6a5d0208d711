"""Write a file of many narratives, to time a refresh on: each is a few sentences drawn from a smaller file.

python -m benchmarks.narratives SOURCE 46000 narratives.csv
"""

import sys
from pathlib import Path

import numpy as np

from relief import rules
from relief.ingest.check import scratch_history
from relief.ingest.plan import Plan
from relief.ingest.sources.sample import generate
from relief.store.manifest import Request

source, rows, target = sys.argv[1:]
settings = rules.load_run_rules()
with scratch_history(Plan(Request(files=[Path(source)])), settings) as (con, _):
    split = [text.split(". ") for (text,) in con.sql("SELECT narrative FROM narratives ORDER BY 1").fetchall()]
sentences, random = [sentence for text in split for sentence in text], np.random.default_rng(0)
lengths = [len(split[drawn]) for drawn in random.integers(len(split), size=int(rows))]
texts = [". ".join(sentences[drawn] for drawn in random.integers(len(sentences), size=length)) for length in lengths]
generate(int(rows)).assign(**{"Consumer complaint narrative": texts}).to_csv(target, index=False)
