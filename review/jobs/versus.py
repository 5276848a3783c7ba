"""B against A: two sets of trials, paired by task."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from review.jobs.arms import Arm, as_one, configs_of, told_apart, values_of, varying_keys
from review.jobs.copies import without_copies
from review.jobs.records import Records
from review.jobs.row import Row
from review.jobs.statistics import SIGNIFICANT, Interval, differences_of, paired_interval, paired_p_value
from review.jobs.tasks import by_task, with_tasks_told_apart

_KEYS_THAT_NAME = {"model": ("agent.model_name",), "agent": ("agent.name", "agent.import_path")}


class Side(NamedTuple):
    name: str
    rows: list[Row]
    arms: Sequence[Arm] = ()
    job_configs: Sequence[dict[str, str]] = ()
    title: str = ""
    """What it ran that the other side did not, the model first, and then its name."""

    @property
    def setups(self) -> list[str]:
        """Each agent and model that it has."""
        return sorted({f"{arm.agent} {arm.model}".strip() for arm in self.arms})


class TaskPair(NamedTuple):
    task: str
    a: list[Row]
    b: list[Row]
    change: float
    """B's mean less A's."""

    @property
    def telling_trials(self) -> tuple[Row, Row]:
        """A's and B's that show the change best: the better side's best, and the other's worst that was scored."""
        worse, better = (self.a, self.b) if self.change > 0 else (self.b, self.a)
        best = max(better, key=lambda row: row.credit)
        worst = min(worse, key=lambda row: (row.credit, row.bucket == "UNKNOWN"))
        return (worst, best) if self.change > 0 else (best, worst)


class Pairing(NamedTuple):
    pairs: list[TaskPair]
    difference: float | None = None
    """The mean of the tasks' changes. None where no task is on both sides."""
    interval: Interval | None = None
    p_value: float | None = None

    @property
    def gained(self) -> list[TaskPair]:
        return [pair for pair in self.pairs if pair.change > 0]

    @property
    def lost(self) -> list[TaskPair]:
        return [pair for pair in self.pairs if pair.change < 0]

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANT

    @property
    def rows(self) -> tuple[list[Row], list[Row]]:
        """A's and B's trials of the tasks that both have."""
        return [row for pair in self.pairs for row in pair.a], [row for pair in self.pairs for row in pair.b]


class ConfigChange(NamedTuple):
    key: str
    a: list[str]
    b: list[str]
    tasks: int = 0
    """On how many tasks it differs. 0 for a key of the job's own."""


class Versus(NamedTuple):
    a: Side
    b: Side
    all: Pairing
    """An unscored trial counts as not passed."""
    scored: Pairing
    """Unscored trials are left out."""
    only_in_a: list[str]
    only_in_b: list[str]
    config: list[ConfigChange]
    undoubted: Pairing
    """A doubtful pass counts as not passed."""

    @property
    def unconfigured(self) -> list[ConfigChange]:
        """The model and the agent, where they differ and no config key shows it, as when an agent picks its own."""
        keys = {change.key for change in self.config}
        changes = []
        for name, its_keys in _KEYS_THAT_NAME.items():
            in_a, in_b = (sorted({getattr(arm, name) for arm in side.arms} - {""}) for side in (self.a, self.b))
            if in_a and in_b and in_a != in_b and keys.isdisjoint(its_keys):
                changes.append(ConfigChange(name, in_a, in_b))
        return changes

    @property
    def on_both_sides(self) -> int:
        """How many trials, or their copies, are in A and in B."""
        by_path = {row.path: row for row in (*self.a.rows, *self.b.rows)}
        return len(self.a.rows) + len(self.b.rows) - len(without_copies(by_path.values()))


def side_of(name: str, arms: Sequence[Arm], records: Records) -> Side:
    rows = [row for arm in arms for row in arm.rows]
    folders = sorted({row.job_folder for row in rows})
    return Side(name, rows, arms, [records.of(folder).config for folder in folders])


def versus(a: Side, b: Side) -> Versus:
    """Running trials, and transcripts with no result, are left out."""
    a, b = _titled(a, b)
    ended = [[row for row in side.rows if not (row.running or row.has_no_outcome)] for side in (a, b)]
    first, second = (by_task(with_tasks_told_apart(rows, [*a.rows, *b.rows])) for rows in ended)
    whole = _pairing(first, second)
    scored = whole
    if any(row.bucket == "UNKNOWN" for rows in whole.rows for row in rows):
        in_a, in_b = (by_task(row for row in rows if row.bucket != "UNKNOWN") for rows in whole.rows)
        scored = _pairing(in_a, in_b)
    config = [*_config_changes(whole), *_job_changes(a.job_configs, b.job_configs)]
    undoubted = whole
    if any(row.doubts for rows in whole.rows for row in rows):
        undoubted = _pairing(first, second, lambda row: 0.0 if row.doubts else row.credit)
    return Versus(a, b, whole, scored, sorted(first.keys() - second), sorted(second.keys() - first), config, undoubted)


def _titled(*sides: Side) -> list[Side]:
    """A side of several agents or models has only its name."""
    titled = []
    for side, arm in zip(sides, told_apart([as_one(side.name, side.arms) for side in sides]), strict=True):
        says_more = len(side.setups) == 1 and arm.setup and not side.name.endswith(arm.setup)
        titled.append(side._replace(title=f"{arm.setup} ({side.name})" if says_more else side.name))
    return titled


def _pairing(
    first: dict[str, list[Row]], second: dict[str, list[Row]], credit: Callable[[Row], float] = attrgetter("credit")
) -> Pairing:
    tasks = [task for task in first if task in second]
    if not tasks:
        return Pairing([])
    credits = [(list(map(credit, first[task])), list(map(credit, second[task]))) for task in tasks]
    changes = differences_of(credits)
    pairs = [TaskPair(task, first[task], second[task], change) for task, change in zip(tasks, changes, strict=True)]
    (low, high), p_value = paired_interval(changes), paired_p_value(credits)
    if p_value >= SIGNIFICANT:  # The interval is only approximate, and must not rule out what the exact test can't.
        low, high = min(low, 0.0), max(high, 0.0)
    return Pairing(pairs, fmean(changes), (low, high), p_value)


def _config_changes(pairing: Pairing) -> Iterable[ConfigChange]:
    """Held task by task, since some keys are each task's own."""
    differing: dict[str, list[TaskPair]] = {}
    for pair in pairing.pairs:
        for key in varying_keys(configs_of([*pair.a, *pair.b])):
            in_a, in_b = values_of(pair.a, key), values_of(pair.b, key)
            if in_a and in_b and in_a != in_b:
                differing.setdefault(key, []).append(pair)
    for key, pairs in sorted(differing.items()):
        first, second = Pairing(pairs).rows
        yield ConfigChange(key, values_of(first, key), values_of(second, key), len(pairs))


def _job_changes(first: Sequence[dict[str, str]], second: Sequence[dict[str, str]]) -> Iterable[ConfigChange]:
    """A job whose files lack a key says nothing about it."""
    for key in sorted({key for config in first for key in config}):
        in_a, in_b = (sorted({config[key] for config in side if config.get(key)}) for side in (first, second))
        if in_a and in_b and in_a != in_b:
            yield ConfigChange(key, in_a, in_b)
