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
    metrics: dict[str, dict[str, float]] = {}
    """By the same names, every figure that it recorded, the means among them."""
    planned: int | None = None
    """How many trials it was to run."""
    agents: int = 0
    """How many agents and models its config shares those among."""
