"""What a reader of a verifier's results is given."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from parsers.model import Rewards
from parsers.testrun import TestRun


class VerifierFiles(NamedTuple):
    """What the verifier left, in a trial or in one of its steps."""

    trial: Path
    step: str
    output: str
    output_file: str
    reports: Path | None
    """The folder of its other files. `parsers.files.folders` reads one without being led out of the trial."""
    rewards: Rewards
    warnings: list[str]
    """Where to add the problems that didn't stop the reading."""


Reader = Callable[[VerifierFiles], TestRun | None]
