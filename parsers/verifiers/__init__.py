"""The one list of readers of what a verifier said."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from parsers.layouts.base import Record
from parsers.model import Verifier
from parsers.testrun import TestRun
from parsers.verifiers import go, pytest, reports
from parsers.verifiers.base import Reader, Readers, ReportReader, VerifierFiles
from parsers.verifiers.choice import of_an_excerpt, verifier_by
from parsers.verifiers.files import verifier_files as verifier_files


def _on_first_use(module: str) -> Callable[[Any], TestRun | None]:
    """Most trials have only pytest's output, and don't wait for the other readers to be imported."""
    return lambda given: import_module(f"{__name__}.{module}").read(given)


READERS: list[Reader] = [
    pytest.read,
    of_an_excerpt(go.read, lines=10_000),
    of_an_excerpt(_on_first_use("lines"), lines=3000),
    of_an_excerpt(_on_first_use("blocks"), lines=3000),
]
"""Of a text. The first that names a test has it."""

REPORT_READERS: dict[str, ReportReader] = {"{": reports.read, "[": reports.read, "<": _on_first_use("junit")}
"""By a report's first character."""


def read_verifier(record: Record, left: list[VerifierFiles], instruction: str) -> Verifier:
    return verifier_by(Readers(READERS, REPORT_READERS), record, left, instruction)
