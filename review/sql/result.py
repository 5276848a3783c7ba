"""What the SQL analysis found, as plain data. Importing this costs neither sqlglot nor apsw."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from review.sql.recover import Submission

if TYPE_CHECKING:
    from review.sql.differences.difference import Difference
    from review.sql.draw import Line
    from review.sql.hazards import Hazard
    from review.sql.plan import Plan


class Golden(NamedTuple):
    text: str
    origin: str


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
    seen_plan: "Plan | None" = None
    own_plan: "Plan | None" = None
    golden_plan: "Plan | None" = None
    plan_remark: str = ""
    plan_doubt: str = ""
    hazards: "tuple[Hazard, ...]" = ()
    schema_calls: tuple[str, ...] = ()
    row_counts: dict[str, int] = field(default_factory=dict)

    @property
    def plan(self) -> "Plan | None":
        """The plan that counts as evidence: the agent's own, where the transcript has it."""
        if self.seen_plan:
            return self.seen_plan
        if self.own_plan and not self.own_plan.error:
            return self.own_plan
        return None

    @property
    def compared(self) -> bool:
        return bool(self.golden and not self.error and not self.golden_error)
