"""What a reader of a verifier's results is given."""

from collections.abc import Callable
from typing import NamedTuple

from parsers.model import Rewards
from parsers.testrun import TestRun

HOME_MADE = "the verifier"
"""The runner of tests that only the shape of their lines shows."""


class Document(NamedTuple):
    file: str
    """Its path in the trial."""
    text: str
    """Empty for one that could not be read."""


class VerifierFiles(NamedTuple):
    """What the verifier left, in a trial or in one of its steps."""

    step: str
    output: str
    """The text to read: what the harness captured or, in their turn, each of the other logs."""
    output_file: str
    logs: tuple[Document, ...] = ()
    reports: tuple[Document, ...] = ()
    """Its other files that begin as JSON or XML does."""
    rewards: Rewards = ()


Reader = Callable[[VerifierFiles], TestRun | None]
ReportReader = Callable[[str], TestRun | None]


class Readers(NamedTuple):
    of_text: list[Reader]
    of_reports: dict[str, ReportReader]
