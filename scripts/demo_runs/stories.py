"""The jobs, and the tasks as `tasks/*.toml` tells them. The fields below are the keys of those files."""

import tomllib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

PROVIDER = "nowhere"
MODEL = "made-up-30b"
AGENT_LIMIT = 900.0


@dataclass(frozen=True)
class Job:
    name: str
    started_at: float
    max_tokens: int


JOBS = (
    Job("made-up-1", datetime(2026, 12, 14, 9, tzinfo=UTC).timestamp(), max_tokens=4096),
    Job("made-up-2", datetime(2026, 12, 15, 9, tzinfo=UTC).timestamp(), max_tokens=16384),
)


@dataclass(frozen=True)
class Step:
    """One reply, with at most one call: `bash`, `read`, `write` with `text`, or `edit` with `old` and `new`."""

    think: str = ""
    say: str = ""
    tokens: int = 0
    """The reply's length, where `think` is only an excerpt. One that reaches the job's limit is cut off."""
    error: str = ""
    """The provider's, in place of a reply."""
    bash: str = ""
    read: str = ""
    write: str = ""
    text: str = ""
    edit: str = ""
    old: str = ""
    new: str = ""
    out: str = "(no output)"
    code: int = 0
    secs: float = 0.04
    returns: bool = True
    """False where the trial ends `secs` into the call."""


@dataclass(frozen=True)
class Story:
    """One trial. It passes unless it has `failed`, `missing` or `tested = false`."""

    steps: list[Step]
    failed: dict[str, str] = field(default_factory=dict)
    """The error of each test whose assertion fails."""
    missing: str = ""
    """The file for want of which every test fails."""
    tested: bool = True
    exception: str = ""
    message: str = ""

    @property
    def reward(self) -> float:
        return 0.0 if self.failed or self.missing else 1.0


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    load: str
    """The first line of every test."""
    tests: dict[str, str]
    """The second line of each."""
    stories: dict[str, Story]
    """By job. Each begins with the file's `start` steps."""


def read_tasks() -> list[Task]:
    return [_read_task(path) for path in sorted(Path(__file__).with_name("tasks").glob("*.toml"))]


def _read_task(path: Path) -> Task:
    fields = tomllib.loads(path.read_text(encoding="utf-8"))
    start = fields.pop("start")
    stories = {}
    for job in JOBS:
        story = fields.pop(job.name)
        steps = [Step(**step) for step in start + story.pop("steps")]
        stories[job.name] = Story(steps, **story)
    return Task(name=path.stem, stories=stories, **fields)
