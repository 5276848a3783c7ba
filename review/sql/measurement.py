"""The result of measuring a submission on a database."""

from dataclasses import dataclass, field
from typing import Literal

SLOW_RATIO = 2.0
"""A submission this many times slower than golden is worth bisecting."""

ProbeKind = Literal["query", "block", "join", "pair", "without", "subquery"]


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
