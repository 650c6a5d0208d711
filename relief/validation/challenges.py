"""The effective challenge: what was held against the model, the response, and what it changed."""

from pathlib import Path

import yaml

from relief.store.manifest import Challenge


def read_challenges() -> list[Challenge]:
    return [Challenge(**entry) for entry in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())]
