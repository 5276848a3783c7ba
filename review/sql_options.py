"""What the reviewer gave for analysing and measuring SQL. It is outside `sql/`, which a launch need not wait for."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class SqlOptions:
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
