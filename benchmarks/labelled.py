"""The command line and the labels file of a benchmark that scores a corpus."""

import argparse
import json
from pathlib import Path

from parsers.files.json_values import Json


def read_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the trials that differ from their labels")
    options = parser.parse_args()
    if not options.corpus.is_dir():
        parser.error(f"{options.corpus} is not a folder: unpack the corpus there first")
    return options


def read_labels(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().splitlines() if line.strip()]
