"""Files that the owner uploads from the page. They are kept in the home, under names that we choose."""

import hashlib
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from relief import paths
from relief.domain.reconciliation import Reconciliation
from relief.errors import ReliefError
from relief.jobs.job import COMMAND


def keep(name: str, content: bytes | memoryview) -> Path:
    folder = paths.private_folder("uploads") / hashlib.sha256(content).hexdigest()[:16]
    path = folder / (re.sub(r"[^\w.() -]", "_", name)[-60:].strip(". ") or "upload")
    try:
        folder.mkdir(exist_ok=True)
        if not path.exists() or path.stat().st_size != len(content):
            path.write_bytes(content)
    except OSError as error:
        path.unlink(missing_ok=True)
        raise ReliefError(f"{name} could not be saved: {error.strerror}. Free some space, or prune old runs.") from None
    return path


def check(files: Sequence[Path], options: Sequence[str]) -> Reconciliation:
    """What `relief check` finds. It runs apart from the server, which never reads raw files."""
    result = subprocess.run(
        [*COMMAND, "check", "--json", *options, *map(str, files)], capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        raise ReliefError(result.stderr.strip().rpartition("\n")[2].removeprefix("Error: "))
    return Reconciliation.model_validate_json(result.stdout)
