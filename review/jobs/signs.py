"""The traits that tell one group of trials from another beyond chance: a task's losses, or a cause's trials."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, get_args

from review.jobs.arms import by_value, varying_keys
from review.jobs.filters import UNSET, term_for
from review.jobs.row import METADATA, Row, grouped
from review.jobs.statistics import SIGNIFICANT, chance_of_a_sum, chance_of_any, tail_chances
from review.jobs.traits import NO_INPUT_TOKENS, Kind, Trait, of_a_file
from review.text.errors import signature
from review.text.quoting import code

_MOST_SIGNS = 8
_MOST_OF_A_KIND = 3
_EITHER_WAY: set[Kind] = {"file", "config"}
"""Having these may go with passing."""
_OF_ANY_TASK: set[Kind] = {"reply", "finding", "tool", "config"}
_FEWEST_TO_SHARE = 4
_FEWEST_TASKS = 3
_FEW_REPEATS = 2
_WITHIN_TASKS = 0.005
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
        """The filter for a cause's sign. A task's is `TaskSigns.term_of`."""
        return term_for("trait", self.trait.name)

    def marks(self, row: Row) -> bool:
        """The row has it or, where it is the others', lacks it."""
        return self.is_in(row) != self.is_of_the_others

    def is_in(self, row: Row) -> bool:
        return any(each.path == row.path for each in self.rows)


def traits_of(row: Row) -> Iterator[Trait]:
    yield from row.traits
    for finding in row.standing:  # Whatever its severity, which may itself go by the outcome.
        yield Trait("finding", f"finding: {finding.rule}")
    for each in row.tool_errors:
        error = signature(each.error).replace("#", "…")
        yield Trait("tool", f"{each.tool}: {code(error, 100)}")


def trait_names(row: Row) -> list[str]:
    """For a filter, which must leave just the trials that a cause's sign counts."""
    traits = (*traits_of(row), *(_of_config(key, value) for key, value in row.config.items()))
    return [trait.name for trait in traits] if _is_comparable(row) else []


def _of_config(key: str, value: str) -> Trait:
    return Trait("config", code(f"{key}={value or UNSET}", 120))


def _holders(rows: Sequence[Row], more: dict[str, list[Trait]] | None = None) -> dict[Trait, list[Row]]:
    """A config's keys that divide the trials in the same way are one trait."""
    holders: dict[Trait, list[Row]] = {}
    in_full = _files_in_full(rows)
    for row in rows:
        traits = (in_full.get(trait, trait) for trait in (*traits_of(row), *(more or {}).get(row.path, ())))
        for trait in dict.fromkeys(traits):
            holders.setdefault(trait, []).append(row)
    divisions: set[frozenset[str]] = set()
    for key in varying_keys(row.config for row in rows) if all(row.config for row in rows) else ():
        for value, members in by_value(rows, key).items() if not key.startswith(METADATA) else ():
            paths = frozenset(row.path for row in members)
            if paths not in divisions:
                divisions.add(paths)
                holders[_of_config(key, value)] = members
    return holders


def _files_in_full(rows: Sequence[Row]) -> dict[Trait, Trait]:
    """A call may not show its folder. Such a file is taken for the commonest one whose path ends so."""
    counts = Counter(trait for row in rows for trait in row.traits if trait.kind == "file")
    in_full: dict[Trait, Trait] = {}
    for trait, _ in counts.most_common():
        parts = trait.words.split("`")[1].split("/")
        for start in range(1, len(parts)) if not parts[0] else ():
            in_full.setdefault(of_a_file("/".join(parts[start:])), trait)
    return in_full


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
    of_the_group = {len(sign.rows) for _, sign in found if sign.trait.kind == "config" and not sign.is_of_the_others}
    found = [each for each in found if not _mirrors_a_value(each[1], total, of_the_group)]
    signs = []
    for p_value, sign in _a_few_of_each_kind(found):
        if (adjusted := chance_of_any(p_value, tails.values())) < SIGNIFICANT:
            signs.append(sign._replace(p_value=adjusted))
    return signs


def _mirrors_a_value(sign: Sign, total: int, sizes: set[int]) -> bool:
    """Of a key's two values, only the group's is told."""
    return sign.trait.kind == "config" and sign.is_of_the_others and total - len(sign.rows) in sizes


def _rank(trait: Trait) -> tuple[int, str]:
    return get_args(Kind).index(trait.kind), trait.words


def _a_few_of_each_kind(found: list[tuple[float, Sign]]) -> list[tuple[float, Sign]]:
    kinds: Counter[Kind] = Counter()
    kept = []
    for each in found:
        kinds[each[1].trait.kind] += 1
        if kinds[each[1].trait.kind] <= _MOST_OF_A_KIND:
            kept.append(each)
    return kept[:_MOST_SIGNS]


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

    @property
    def has_enough_trials(self) -> bool:
        """A trait of every loss and no pass would be beyond chance."""
        passed, lost = (sum(map(_is_comparable, rows)) for rows in (self.passed, self.lost))
        return bool(passed and lost) and tail_chances(lost, lost, passed + lost)[-1] < SIGNIFICANT

    @cached_property
    def signs(self) -> list[Sign]:
        """What tells its scored losses from its passes, the clearest first."""
        if not self.has_enough_trials:
            return []
        passed, lost = (list(filter(_is_comparable, rows)) for rows in (self.passed, self.lost))
        return _beyond_chance(_holders(passed + lost, self.more_traits), lost, len(passed + lost))

    @cached_property
    def shared(self) -> list[Sign]:
        """Where none passed, what went wrong in nearly all of its trials. Nothing shows that it is why they lost."""
        rows = list(filter(_is_comparable, self.lost + self.unscored))
        if self.passed or min(len(rows), len(self.lost)) < _FEWEST_TO_SHARE:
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
        return f"{own} {term_for('sign', sign.trait.name)}" if sign else own

    def strongest_of(self, row: Row) -> Sign | None:
        """A failing test is in every loss, so it comes after all that may say why."""
        signs = [sign for sign in self.found if row.is_lost and sign.marks(row)]
        signs = [sign for sign in signs if row.bucket == "FAIL" or not sign.is_of_the_others]
        return min(signs, key=lambda sign: sign.trait.kind == "test", default=None) if _is_comparable(row) else None


def signs_of_a_cause(own: Sequence[Row], everything: Sequence[Row]) -> list[Sign]:
    """Against all the other trials."""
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
        if not sign.is_of_the_others and _is_more_than_its_tasks(sign, paths, rows)
    ]


def _is_more_than_its_tasks(sign: Sign, paths: set[str], rows: list[Row]) -> bool:
    """It is in several tasks and, where those have many repeats, it divides the trials within them too."""
    if len({row.task_or_trial for row in sign.rows if row.path in paths}) < _FEWEST_TASKS:
        return False
    having = Counter(row.task_or_trial for row in sign.rows)
    tasks = [(each, members) for each, members in grouped(rows, lambda row: row.task_or_trial).items() if having[each]]
    if all(len(members) <= _FEW_REPEATS for _, members in tasks):
        return True
    tails = [
        tail_chances(having[each], sum(row.path in paths for row in members), len(members)) for each, members in tasks
    ]
    return chance_of_a_sum(sign.inside[0], tails) < _WITHIN_TASKS


def _among_replies(sign: Sign, rows: list[Row]) -> Sign:
    """Every other reply of every trial could have had it too."""
    unmetered, replies = (sum(counts) for counts in zip(*(row.unmetered for row in rows), strict=True))
    return sign._replace(outside=(unmetered - sign.inside[0], replies - sign.inside[1]))
