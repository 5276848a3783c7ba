"""What a harness wrote about a whole job."""

from typing import NamedTuple

from parsers.layouts.config import Config


class JobRecord(NamedTuple):
    means: dict[str, dict[str, float]] = {}
    """By the name that its trials are scored under, the mean of each reward. A sole reward's is named `mean`."""
    counts_only_valid: bool | None = None
    """Whether those leave out the trials with no valid reward, where the job's files tell."""
    config: Config = {}
    warnings: tuple[str, ...] = ()
