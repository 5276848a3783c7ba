"""What the SQL analysis and a measurement found, as plain data. Importing this costs neither sqlglot nor apsw."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from parsers.files.text import MB
from parsers.model import Call
from review.text.english import capital

MAX_SQL = MB

SLOW_RATIO = 2.0
"""A submission this many times slower than golden is worth bisecting."""

PlanSteps = tuple[tuple[int, str], ...]
"""Each line of a query plan, with its depth."""
Line = tuple[str, str]
"""A mark (`+`, `-`, `~`, `!`, or `#` for a heading) and the text."""
Kind = Literal[
    "cartesian",
    "correlated-subquery",
    "unnarrowed-input",
    "join-keys",
    "repeated-source",
    "extra-join",
    "grouping-moved",
    "join-moved",
    "filter-moved",
    "join-kind",
    "missing-join",
    "missing-filter",
    "extra-filter",
    "other-source",
    "limit",
    "distinct",
    "set-operation",
    "group-keys",
    "window",
    "order",
    "columns",
    "other-clause",
    "other-rows",
]
"""The likeliest cost first."""
_COSTLY = get_args(Kind)[: get_args(Kind).index("join-kind")]
_SUREST_TO_CHANGE_ROWS: tuple[Kind, ...] = (
    "limit",
    "cartesian",
    "other-source",
    "set-operation",
    "missing-filter",
    "extra-filter",
    "join-keys",
    "window",
    "columns",
    "order",
    "distinct",
    "join-kind",
    "group-keys",
)
"""The other kinds come after these: they are as often another way to the same rows."""
FailedOn = Literal["rows", "time", ""]
Value = int | float | str | bytes | None
Row = tuple[Value, ...]
ProbeKind = Literal["query", "block", "join", "pair", "without", "subquery"]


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


class Difference(NamedTuple):
    kind: Kind
    clause: str
    """Its message, for use inside a sentence."""
    block: str
    about: tuple[object, ...] = ()
    """The parts of either query to mark in the drawing."""
    changes_rows: bool = True
    """False where it can change only the cost."""

    @property
    def message(self) -> str:
        return f"{capital(self.clause)}."


class Hazard(NamedTuple):
    step: str
    name: str
    source: object
    """The source to mark in the drawing."""
    message: str
    small: bool
    """The row counts show that it is cheap all the same."""


class Golden(NamedTuple):
    text: str
    origin: str
    stand_in: str = ""
    """The name of the passing trial whose submission this is, where the task's own query was not found."""


class Counterexample(NamedTuple):
    """A tiny database on which the two queries disagree."""

    inserts: str
    size: int
    """How many rows it has."""
    submitted_rows: list[Row]
    golden_rows: list[Row]


class Search(NamedTuple):
    """What came of looking for a counterexample."""

    example: Counterexample | None = None
    tried: int = 0
    why_not: str = ""
    """Why no database was tried."""
    guessed_schema: tuple[str, ...] = ()
    """The tables that were made up, where no schema was found."""
    keyless: tuple[str, ...] = ()
    """The example's tables that have no key, so that it may repeat rows that the real ones don't."""


@dataclass(frozen=True)
class SqlAnalysis:
    """A submission, its differences from golden, and its plans."""

    submission: Submission
    golden: Golden | None = None
    error: str = ""
    golden_error: str = ""
    differences: tuple[Difference, ...] = ()
    drawing: tuple[tuple[Line, Line], ...] = ()
    seen_plan: Plan | None = None
    own_plan: Plan | None = None
    golden_plan: Plan | None = None
    plan_remark: str = ""
    plan_doubt: str = ""
    hazards: tuple[Hazard, ...] = ()
    schema_calls: tuple[str, ...] = ()
    row_counts: dict[str, int] = field(default_factory=dict)
    searcher: Callable[[], Search] | None = field(default=None, compare=False)

    @cached_property
    def search(self) -> Search:
        """It takes up to a few seconds the first time, so a scan and a first screen never ask for it."""
        return self.searcher() if self.searcher else Search()

    @property
    def is_searched(self) -> bool:
        return self.searcher is None or "search" in vars(self)

    def leading(self, failed_on: FailedOn) -> list[Difference]:
        """The differences, with those first that could explain the failure."""
        if failed_on == "time":
            return sorted(self.differences, key=lambda each: each.changes_rows)
        places = {kind: place for place, kind in enumerate(_SUREST_TO_CHANGE_ROWS)} if failed_on else {}
        by_kind = sorted(self.differences, key=lambda each: places.get(each.kind, len(places)))
        return sorted(by_kind, key=lambda each: bool(failed_on) and not each.changes_rows)

    def likeliest(self, failed_on: FailedOn) -> Difference | None:
        """The first of those that could."""
        fitting = (
            each
            for each in self.leading(failed_on)
            if (each.changes_rows if failed_on == "rows" else each.kind in _COSTLY)
        )
        return next(fitting, None)

    def differences_to_report(self, failed_on: FailedOn) -> list[Difference]:
        """`leading`, after one that says so where the rows are seen to differ and none of them explains it."""
        listed = self.leading(failed_on)
        if not self.search.example or any(each.changes_rows for each in listed):
            return listed
        clause = f"the rows differ from {self.other}'s on the example, for a reason that was not recognised"
        return [Difference("other-rows", clause, "final SELECT"), *listed]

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
        return "the stand-in" if self.stand_in else "golden"

    @property
    def compared(self) -> bool:
        return bool(self.golden and not self.error and not self.golden_error)


@dataclass(frozen=True, slots=True)
class Probe:
    """One timed query: a whole one, or a part of the submission."""

    label: str
    kind: ProbeKind
    sources: tuple[str, ...] = ()
    seconds: float | None = None
    over_limit: bool = False
    rows: int | None = None
    error: str = ""
    slow: bool = False
    sql: str = ""


@dataclass(frozen=True, slots=True)
class Measurement:
    """The times of golden, the submission and its parts, so far."""

    database: str
    sqlite_version: str
    limit: float
    pragmas: tuple[str, ...] = ()
    golden: Probe | None = None
    submitted: Probe | None = None
    repeats: int = 0
    rows_equal: bool | None = None
    rows_remark: str = ""
    probes: tuple[Probe, ...] = ()
    slow_block: str = ""
    slow_join: tuple[str, ...] = ()
    innocent: tuple[str, ...] = ()
    conclusion: str = ""
    table_rows: dict[str, int] = field(default_factory=dict)
    doing: str = ""
    """What is being timed now; empty once the measurement is complete."""

    @property
    def submitted_at_least(self) -> float | None:
        if self.submitted is None:
            return None
        return self.limit if self.submitted.over_limit else self.submitted.seconds

    @property
    def golden_seconds(self) -> float | None:
        return self.golden.seconds if self.golden else None

    @property
    def reached_limit(self) -> bool:
        """The submission was stopped, so its time is only a lower bound."""
        return self.submitted is not None and self.submitted.over_limit

    @property
    def ratio(self) -> float | None:
        """How many times golden's time the submission takes: a lower bound where it reached the limit."""
        if not self.submitted_at_least or not self.golden_seconds:
            return None
        return self.submitted_at_least / self.golden_seconds

    @property
    def is_slow(self) -> bool:
        return (self.ratio or 0) >= SLOW_RATIO

    @property
    def against_golden(self) -> str:
        ratio = self.ratio or 0
        decimals = 0 if ratio > 10 else 2
        text = f"{ratio:.{decimals}f}x golden"
        return f"over {text}" if self.reached_limit else text

    def matches(self, row_counts: dict[str, int]) -> bool:
        """Whether the database is the one that the agent saw, going by each table whose rows it counted."""
        return bool(row_counts) and all(self.table_rows.get(table) == rows for table, rows in row_counts.items())

    def time_of(self, probe: Probe) -> str:
        if probe.over_limit:
            return f"over {self.limit:g} s"
        return probe.error or f"{probe.seconds or 0:.3f} s"


def squeezed(sql: str) -> str:
    """SQL without its case, spacing or semicolons, for finding a file's text inside a command."""
    return re.sub(r"[\s;]+", "", sql.lower())
