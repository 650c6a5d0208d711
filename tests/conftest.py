import os
import shutil
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from relief.ingest.sources import sample
from relief.store import live
from tests.support import ROOT, TEXT, relief

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=12, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RELIEF_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def built_home(tmp_path_factory):
    """Builds a home from a source once, for tests to copy."""
    built = {}

    def build(source):
        if source not in built:
            built[source] = tmp_path_factory.mktemp("built")
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("RELIEF_HOME", str(built[source]))
                relief("refresh", source)
        return built[source]

    return build


@pytest.fixture
def run_from(built_home, home):
    def copy(source):
        shutil.copytree(built_home(source), home, dirs_exist_ok=True)
        return live.live_run()

    return copy


@pytest.fixture
def sample_run(run_from):
    return run_from("--sample")


@pytest.fixture
def format_1_home(home):
    with tarfile.open(ROOT / "tests" / "store" / "home-format-1.tar.xz") as archive:
        archive.extractall(home, filter="data")
    return home


@pytest.fixture
def complaints():
    """Twenty months of generated complaints without narratives, to be read as if they were real."""
    frame = sample.generate(9000, spike=0).drop(columns=TEXT)
    return frame[frame["Date received"] >= "2025-05-01"].reset_index(drop=True)


@pytest.fixture
def real_data():
    if not os.environ.get("RELIEF_TEST_DATA"):
        pytest.skip("RELIEF_TEST_DATA does not name a folder of real complaint files")
    return Path(os.environ["RELIEF_TEST_DATA"]).absolute()


@pytest.fixture
def history(real_data):
    return lambda name: next((real_data / "histories").glob(f"{name}*"))
