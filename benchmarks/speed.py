"""Time a full refresh beside the plain script that does the least with the same file. Linux and macOS.

python -m benchmarks.speed bulk|narratives|workbook FILE [REFRESH OPTIONS]
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from relief.jobs.job import COMMAND

REPEATS = int(os.environ.get("REPEATS", 3))


def timed(command: list[str], home: Path | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes, in an empty home unless one is given."""
    with TemporaryDirectory() as empty:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            env=os.environ | {"RELIEF_HOME": str(home or empty)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed; run it to see why: {' '.join(command)}")
        return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main(kind: str, path: str, *options: str) -> None:
    commands = {
        "plain": [sys.executable, str(Path(__file__).with_name("plain.py")), kind, path],
        "relief": [*COMMAND, "refresh", path, *options],
    }
    rounds = [{name: timed(command) for name, command in commands.items()} for _ in range(REPEATS)]
    medians = {name: [median(each[name][part] for each in rounds) for part in (0, 1)] for name in commands}
    for name, (seconds, gigabytes) in medians.items():
        print(
            f"{name:8}{seconds:7.1f} s {gigabytes:6.2f} GB   ({', '.join(f'{each[name][0]:.1f}' for each in rounds)})"
        )
    ratios = [ours / theirs for ours, theirs in zip(medians["relief"], medians["plain"], strict=True)]
    print(f"{'ratio':8}{ratios[0]:7.2f}   {ratios[1]:6.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
