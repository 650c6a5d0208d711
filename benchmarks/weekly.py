"""Time the weekly add on a file in the Bureau's bulk layout, and weigh what it stores, against a full refresh.

python -m benchmarks.weekly FILE

The history is the file without its last 15 days. The extract is those days. The new snapshot is the whole file, in
which every complaint still in progress has closed and one in a thousand others has changed its outcome.
"""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.speed import REPEATS, timed
from relief.jobs.job import COMMAND

RECEIVED, RESPONSE = '"Date received"', '"Company response to consumer"'
CORRECTED = f"""
CASE WHEN {RESPONSE} = 'In progress' THEN 'Closed with explanation'
     WHEN hash("Complaint ID") % 1000 = 0 THEN 'Closed with non-monetary relief' ELSE {RESPONSE} END
"""


def cut(path: Path, folder: Path) -> None:
    duckdb.execute("SET enable_progress_bar = false")
    rows = duckdb.read_csv(str(path), all_varchar=True)
    ((boundary,),) = rows.aggregate(f"(max({RECEIVED})::DATE - 15)::TEXT").fetchall()
    rows.filter(f"{RECEIVED} <= '{boundary}'").write_csv(str(folder / "history.csv"))
    rows.filter(f"{RECEIVED} > '{boundary}'").write_csv(str(folder / "extract.csv"))
    rows.project(f"* REPLACE ({CORRECTED} AS {RESPONSE})").write_csv(str(folder / "snapshot.csv"))


def megabytes(home: Path) -> float:
    return sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) / 1e6


def one_round(folder: Path) -> dict[str, tuple[float, float, float]]:
    """Seconds, peak gigabytes and megabytes added. Both adds start from the same home."""
    with TemporaryDirectory(dir=folder) as homes:
        first = Path(homes, "first")
        found = {"full refresh": (*timed([*COMMAND, "refresh", str(folder / "history.csv")], first), megabytes(first))}
        for name in ("extract", "snapshot"):
            home = shutil.copytree(first, Path(homes, name))
            cost = timed([*COMMAND, "refresh", str(folder / f"{name}.csv"), "--add"], home)
            found[f"add {name}"] = *cost, megabytes(home) - megabytes(first)
    return found


def main(path: Path) -> None:
    with TemporaryDirectory(dir=path.parent) as folder:
        # In a process of its own, or its memory would count towards that of every command started from here.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(cut, path, Path(folder)).result()
        rounds = [one_round(Path(folder)) for _ in range(REPEATS)]
    medians = {name: [median(each[name][part] for each in rounds) for part in range(3)] for name in rounds[0]}
    full_seconds, _, full_disk = medians["full refresh"]
    for name, (seconds, gigabytes, disk) in medians.items():
        ratios = f"time {seconds / full_seconds:.2f}, disk {disk / full_disk:.2f}"
        print(f"{name:14}{seconds:7.1f} s {gigabytes:5.2f} GB {disk:7.1f} MB on disk   {ratios}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
