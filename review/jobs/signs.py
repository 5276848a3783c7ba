"""The traits that tell one group of trials from another beyond chance: a task's losses, or a cause's trials."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, get_args

from review.jobs.arms import by_value, varying_keys
from review.jobs.filters import term_for
from review.jobs.row import METADATA, Row, grouped
from review.jobs.statistics import SIGNIFICANT, chance_of_any, tail_chances
from review.jobs.traits import NO_INPUT_TOKENS, Kind, Trait
from review.text.errors import signature
from review.text.quoting import code

MOST_SIGNS = 8
_MOST_OF_A_KIND = 3
_EITHER_WAY: set[Kind] = {"file", "config"}
"""Having these may go with passing."""
_OF_ANY_TASK: set[Kind] = {"reply", "finding", "tool", "config"}
_FEWEST_TO_SHARE = 4
_NEARLY_ALL = 0.75


class Sign(NamedTuple):
    trait: Trait
    rows: list[Row]
    """The trials that have it, on either side."""
    inside: tuple[int, int]
    """Of the group, how many have it, and of how many."""
    outside: tuple[int, int]
    p_value: float | None = None
    """The chance that any of the traits would divide the trials this clearly. None where nothing was compared."""

    @property
    def is_of_the_others(self) -> bool:
        """It is the others that have it."""
        return self.inside[0] * self.outside[1] < self.outside[0] * self.inside[1]

    @property
    def term(self) -> str:
        return term_for("sign", self.trait.name)

    def marks(self, row: Row) -> bool:
        """The row has it or, where it is the others', lacks it."""
        return any(each.path == row.path for each in self.rows) != self.is_of_the_others


def traits_of(row: Row) -> Iterator[Trait]:
    yield from row.traits
    for finding in row.serious:
        yield Trait("finding", f"finding: {finding.rule}")
    for each in row.tool_errors:
        yield Trait("tool", f"{each.tool}: {code(signature(each.error), 80)}")


def config_traits(row: Row) -> Iterator[Trait]:
    return (_of_config(key, value) for key, value in row.config.items())


def _of_config(key: str, value: str) -> Trait:
    return Trait("config", code(f"{key}={value or 'unset'}", 120))


def _holders(rows: Sequence[Row], more: dict[str, list[Trait]] | None = None) -> dict[Trait, list[Row]]:
    """A config's keys that divide the trials in the same way are one trait."""
    holders: dict[Trait, list[Row]] = {}
    for row in rows:
        for trait in dict.fromkeys([*traits_of(row), *(more or {}).get(row.path, ())]):
            holders.setdefault(trait, []).append(row)
    divisions: set[frozenset[str]] = set()
    for key in varying_keys(row.config for row in rows) if all(row.config for row in rows) else ():
        for value, members in by_value(rows, key).items() if not key.startswith(METADATA) else ():
            paths = frozenset(row.path for row in members)
            if paths not in divisions:
                divisions |= {paths, frozenset(row.path for row in rows) - paths}
                holders[_of_config(key, value)] = members
    return holders


def _beyond_chance(holders: dict[Trait, list[Row]], group: Sequence[Row], total: int) -> list[Sign]:
    """Fisher's exact test on each trait, allowing for every other division that was tried."""
    paths, size = {row.path for row in group}, len(group)
    tails: dict[tuple[frozenset[str], bool], tuple[float, ...]] = {}
    found: list[tuple[float, Sign]] = []
    for trait, rows in holders.items():
        hits, members = sum(row.path in paths for row in rows), frozenset(row.path for row in rows)
        sign = Sign(trait, rows, (hits, size), (len(rows) - hits, total - size))
        for by_lacking in (False, True) if trait.kind in _EITHER_WAY else (False,):
            having, in_the_group = (total - len(rows), size - hits) if by_lacking else (len(rows), hits)
            chances = tails[members, by_lacking] = tail_chances(having, size, total)
            if chances[in_the_group] < SIGNIFICANT:
                found.append((chances[in_the_group], sign))
    found.sort(key=lambda each: (each[0], _rank(each[1].trait)))
    signs = []
    for p_value, sign in _a_few_of_each_kind(found):
        if (adjusted := chance_of_any(p_value, tails.values())) < SIGNIFICANT:
            signs.append(sign._replace(p_value=adjusted))
    return signs


def _rank(trait: Trait) -> tuple[int, str]:
    return get_args(Kind).index(trait.kind), trait.words


def _a_few_of_each_kind(found: list[tuple[float, Sign]]) -> list[tuple[float, Sign]]:
    kinds: Counter[Kind] = Counter()
    kept = []
    for each in found:
        kinds[each[1].trait.kind] += 1
        if kinds[each[1].trait.kind] <= _MOST_OF_A_KIND:
            kept.append(each)
    return kept[:MOST_SIGNS]


def _is_comparable(row: Row) -> bool:
    """A trait that could not be read is not known to be absent."""
    return row.complete and not (row.running or row.control or row.error or row.unread or row.has_no_outcome)


class TaskSigns:
    def __init__(self, task: str, rows: Sequence[Row], dialect: str) -> None:
        self.task = task
        self.rows = rows
        self.passed, self.lost, self.unscored = (
            [row for row in rows if row.bucket == bucket and not row.has_no_outcome]
            for bucket in ("PASS", "FAIL", "UNKNOWN")
        )
        self._dialect = dialect

    @cached_property
    def more_traits(self) -> dict[str, list[Trait]]:
        """By a row's path, the traits that it has only beside the task's other trials."""
        if not any(row.sql for row in self.passed):
            return {}
        from review.jobs.sql_traits import sql_traits  # The board's first rows don't wait for this import.

        return sql_traits(self._dialect, self.rows)

    @cached_property
    def signs(self) -> list[Sign]:
        """What tells its scored losses from its passes, the clearest first."""
        passed, lost = (list(filter(_is_comparable, rows)) for rows in (self.passed, self.lost))
        if not (passed and lost) or tail_chances(len(lost), len(lost), len(passed + lost))[-1] >= SIGNIFICANT:
            return []
        return _beyond_chance(_holders(passed + lost, self.more_traits), lost, len(passed + lost))

    @cached_property
    def shared(self) -> list[Sign]:
        """Where none passed, what went wrong in nearly all of its trials. Nothing shows that it is why they lost."""
        rows = list(filter(_is_comparable, self.lost + self.unscored))
        if self.passed or len(rows) < _FEWEST_TO_SHARE:
            return []
        common = [
            (-len(members) / len(rows), Sign(trait, members, (len(members), len(rows)), (0, 0)))
            for trait, members in _holders(rows).items()
            if trait.kind not in _EITHER_WAY and len(members) >= max(_NEARLY_ALL * len(rows), _FEWEST_TO_SHARE)
        ]
        common.sort(key=lambda each: (_rank(each[1].trait)[0], each[0], each[1].trait))
        return [sign for _, sign in _a_few_of_each_kind(common)]

    @property
    def found(self) -> list[Sign]:
        return self.signs or self.shared

    @property
    def says_more(self) -> bool:
        """Than which tests failed."""
        return any(sign.trait.kind != "test" for sign in self.found)

    def term_of(self, sign: Sign | None = None) -> str:
        """The filter that leaves its trials, or those that have a sign."""
        own = term_for("task" if self.rows[0].task else "trial", self.task)
        return f"{own} {sign.term}" if sign else own

    def strongest_of(self, row: Row) -> Sign | None:
        """A failing test is in every loss, so it comes after all that may say why."""
        signs = [sign for sign in self.found if row.is_lost and sign.marks(row)]
        signs = [sign for sign in signs if row.bucket == "FAIL" or not sign.is_of_the_others]
        return min(signs, key=lambda sign: sign.trait.kind == "test", default=None) if _is_comparable(row) else None


def signs_of_a_cause(own: Sequence[Row], everything: Sequence[Row]) -> list[Sign]:
    """Against all the other trials. A trait must be in several tasks, or it may be only its task's."""
    rows = list(filter(_is_comparable, everything))
    group = list(filter(_is_comparable, own))
    if not 1 < len(group) < len(rows):
        return []
    paths = {row.path for row in group}
    its_evidence = {f"finding: {row.cause.kind}" for row in group if row.cause}
    holders = {
        trait: members
        for trait, members in _holders(rows).items()
        if trait.kind in _OF_ANY_TASK and trait.words not in its_evidence and not trait.name.startswith("task.")
    }
    return [
        _among_replies(sign, rows) if sign.trait.words == NO_INPUT_TOKENS else sign
        for sign in _beyond_chance(holders, group, len(rows))
        if not sign.is_of_the_others and _is_in_several_tasks([row for row in sign.rows if row.path in paths])
    ]


def _is_in_several_tasks(rows: list[Row]) -> bool:
    return len(grouped(rows, lambda row: row.task_or_trial)) > 2


def _among_replies(sign: Sign, rows: list[Row]) -> Sign:
    """Every other reply of every trial could have had it too."""
    unmetered, replies = (sum(counts) for counts in zip(*(row.unmetered for row in rows), strict=True))
    return sign._replace(outside=(unmetered - sign.inside[0], replies - sign.inside[1]))
