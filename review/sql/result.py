"""What the SQL analysis found, as plain data. Importing this costs neither sqlglot nor apsw."""

import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from parsers.files.text import MB
from parsers.model import Call

if TYPE_CHECKING:
    from review.sql.differences.difference import Difference
    from review.sql.draw import Line
    from review.sql.hazards import Hazard

MAX_SQL = MB
STAND_IN = "the stand-in"


class SqlVersion(NamedTuple):
    call: Call
    text: str
    how: str


class Submission(NamedTuple):
    path: str
    text: str | None
    """None where the agent wrote the file in a way that can't be replayed."""
    origin: str
    versions: tuple[SqlVersion, ...] = ()
    last_change: Call | None = None
    stale: str = ""
    """Why the text may not be what was submitted."""
    others: tuple[str, ...] = ()
    """The other SQL files that the agent left."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


def squeezed(sql: str) -> str:
    """SQL without its case, spacing or semicolons, for finding a file's text inside a command."""
    return re.sub(r"[\s;]+", "", sql.lower())


PlanSteps = tuple[tuple[int, str], ...]
"""Each line of a query plan, with its depth."""


class Plan(NamedTuple):
    steps: PlanSteps
    version: str
    """The SQLite version that made it; empty where the transcript doesn't say."""
    origin: str
    call: Call | None = None
    error: str = ""

    @property
    def loops(self) -> list[str]:
        return [text for depth, text in self.steps if depth == 0 and text.startswith(("SCAN", "SEARCH"))]


class Golden(NamedTuple):
    text: str
    origin: str
    stand_in: str = ""
    """The name of the passing trial whose submission this is, where the task's own query was not found."""


@dataclass(frozen=True, slots=True)
class SqlOptions:
    """What the reviewer gave for analysing and measuring SQL."""

    golden: Path | None = None
    schema: Path | None = None
    db: Path | None = None
    dialect: str = "sqlite"
    pragmas: tuple[str, ...] = ()
    limit: float = 10.0
    runs: int | None = None

    @property
    def is_sqlite(self) -> bool:
        return self.dialect.lower() == "sqlite"


@dataclass(frozen=True, slots=True)
class SqlAnalysis:
    """A submission, its differences from golden, and its plans."""

    submission: Submission
    golden: Golden | None = None
    error: str = ""
    golden_error: str = ""
    differences: "tuple[Difference, ...]" = ()
    drawing: "tuple[tuple[Line, Line], ...]" = ()
    seen_plan: Plan | None = None
    own_plan: Plan | None = None
    golden_plan: Plan | None = None
    plan_remark: str = ""
    plan_doubt: str = ""
    hazards: "tuple[Hazard, ...]" = ()
    schema_calls: tuple[str, ...] = ()
    row_counts: dict[str, int] = field(default_factory=dict)

    @property
    def plan(self) -> Plan | None:
        """The plan that counts as evidence: the agent's own, where the transcript has it."""
        if self.seen_plan:
            return self.seen_plan
        if self.own_plan and not self.own_plan.error:
            return self.own_plan
        return None

    @property
    def stand_in(self) -> str:
        return self.golden.stand_in if self.golden else ""

    @property
    def true_golden(self) -> Golden | None:
        """A stand-in is compared by its shape, and never timed: the verifier's limit is not relative to it."""
        return None if self.stand_in else self.golden

    @property
    def other(self) -> str:
        """What to call the query that the submission is compared with."""
        return STAND_IN if self.stand_in else "golden"

    @property
    def compared(self) -> bool:
        return bool(self.golden and not self.error and not self.golden_error)
