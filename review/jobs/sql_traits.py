"""With no golden query, how the SQL of each of a task's trials differs from that of one that passed."""

from collections.abc import Sequence

from review.jobs.row import Row
from review.jobs.row_cache import code_digest
from review.jobs.traits import Trait, of_sql
from review.sql import Golden, Submission, analyse
from review.sql_options import SqlOptions
from review.store.cache import Cache, digest_of


def sql_traits(dialect: str, rows: Sequence[Row]) -> dict[str, list[Trait]]:
    """The first pass is the stand-in, and is itself held against the second."""
    passes = sorted((row for row in rows if row.sql and row.bucket == "PASS"), key=lambda row: row.started_at or 0)
    traits = {}
    for row in rows:
        if row.sql and (other := next((each for each in passes if each is not row), None)):
            traits[row.path] = list(map(of_sql, _kinds(row.sql, other.sql, dialect)))
    return traits


def _kinds(text: str, stand_in: str, dialect: str) -> list[str]:
    cache, name = Cache(), f"sql {digest_of((text, stand_in, dialect))}"
    kinds: list[str] | None = cache.get(name, code_digest())
    if kinds is None:
        sql = analyse(Submission("", text, ""), Golden(stand_in, ""), (), SqlOptions(dialect=dialect))
        kinds = list(dict.fromkeys(difference.kind for difference in sql.differences))
        cache.put(name, code_digest(), [], kinds)
    return kinds
