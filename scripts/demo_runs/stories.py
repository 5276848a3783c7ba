"""The jobs, and the tasks as `tasks/*.toml` tells them. The fields below are the keys of those files."""

import tomllib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

PROVIDER = "nowhere"
AGENT_LIMIT = 900.0


@dataclass(frozen=True)
class Job:
    name: str
    model: str
    started_at: float
    max_tokens: int


JOBS = (
    Job("made-up-1", "made-up-small", datetime(2026, 12, 14, 9, tzinfo=UTC).timestamp(), max_tokens=4096),
    Job("made-up-2", "made-up-large", datetime(2026, 12, 15, 9, tzinfo=UTC).timestamp(), max_tokens=16384),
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
    trials: dict[str, list[Story]]
    """By job. The file names each one's stories or, by default, has one named for it. All begin with `start`."""
    golden: str = ""
    """The reference query."""


def read_tasks() -> list[Task]:
    return [_read_task(path) for path in sorted(Path(__file__).with_name("tasks").glob("*.toml"))]


def _read_task(path: Path) -> Task:
    fields = tomllib.loads(path.read_text(encoding="utf-8"))
    start = fields.pop("start")
    names = fields.pop("trials", {job.name: [job.name] for job in JOBS})
    stories = {}
    for name in set().union(*names.values()):
        story = fields.pop(name)
        steps = [Step(**step) for step in start + story.pop("steps")]
        stories[name] = Story(steps, **story)
    trials = {job: [stories[name] for name in own] for job, own in names.items()}
    return Task(name=path.stem, trials=trials, **fields)
