"""An arm's figures: our score, the harness's own mean, and the time, tokens and money that it used up."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from parsers.layouts import HARBOR
from parsers.layouts.job import JobRecord
from review.jobs.arms import Arm
from review.jobs.records import Records
from review.jobs.row import Bucket, Row, Scoring, grouped
from review.jobs.statistics import Interval, effective_trials, pass_all, pass_at, wilson
from review.jobs.tasks import by_task

_USUAL_KS = (1, 2, 3, 4, 5, 10)
Rule = Literal["valid", "all", "mixed"]
"""Harbor averages the valid rewards, or all trials with a missing reward as 0. Several jobs may mix the two."""

_SOLE = "mean"


class Score(NamedTuple):
    buckets: Counter[Bucket]
    errors: Counter[Bucket]
    """What the trials that were recorded as ERR really are."""
    partial: int
    """How many failed with a partial reward."""
    tasks: int
    mean: float | None
    """Over the trials that have ended, an unscored one as 0. None where none has."""
    interval: Interval | None
    at_best: float | None
    """If every unscored trial had passed."""
    pass_at: dict[int, float]
    pass_all: dict[int, float]
    """pass^k, by k."""
    loose: int
    """How many transcripts have no result. They are in no other figure."""
    doubtful: int = 0
    """How many of its passes are in doubt."""

    @property
    def without_doubtful(self) -> float | None:
        """The mean, had those not passed."""
        return None if self.mean is None else max(self.mean - self.doubtful / self.trials, 0.0)

    @property
    def trials(self) -> int:
        """How many trials have ended."""
        return self.buckets.total() - self.buckets["RUNNING"]

    @property
    def passed(self) -> int:
        return self.buckets["PASS"]

    @property
    def unscored(self) -> int:
        return self.buckets["UNKNOWN"]


def score_of(rows: Sequence[Row]) -> Score:
    loose = sum(row.has_no_outcome for row in rows)
    rows = [row for row in rows if not row.has_no_outcome]
    ended = [row for row in rows if not row.running]
    tasks = list(by_task(ended).values())
    buckets = Counter(row.bucket for row in rows)
    errors = Counter(row.bucket for row in ended if row.verdict.recorded == "ERR")
    if not ended:
        return Score(buckets, errors, 0, 0, None, None, None, {}, {}, loose)
    credits = [[row.credit for row in task] for task in tasks]
    mean = sum(map(sum, credits)) / len(ended)
    return Score(
        buckets=buckets,
        errors=errors,
        partial=sum(0 < credit < 1 for task in credits for credit in task),
        tasks=len(tasks),
        mean=mean,
        interval=wilson(mean, effective_trials(credits)),
        at_best=mean + buckets["UNKNOWN"] / len(ended),
        pass_at=_by_k(pass_at, tasks),
        pass_all=_by_k(pass_all, tasks),
        loose=loose,
        doubtful=sum(bool(row.doubts) for row in ended),
    )


def _by_k(chance: Callable[[int, int, int], float], tasks: list[list[Row]]) -> dict[int, float]:
    """Up to the fewest trials that any task has."""
    fewest = min(map(len, tasks))
    if fewest < 2:
        return {}
    counts = [(len(task), sum(row.bucket == "PASS" for row in task)) for task in tasks]
    ks = sorted({fewest, *(k for k in _USUAL_KS if k < fewest)})
    return {k: fmean(chance(k, trials, passes) for trials, passes in counts) for k in ks}


class HarborMean(NamedTuple):
    means: dict[str, float]
    """Each reward's. A sole reward's is named `mean`."""
    is_recorded: bool
    rule: Rule
    counted: int
    """How many of the trials here that rule averages."""
    computed: dict[str, float]
    """From the trials here. It differs from what was recorded where some have been added, removed or changed."""
    reward: str = ""
    """The name of the one that counts, by the settings."""
    harness: str = HARBOR.files.harness
    metrics: dict[str, float] = {}
    """What else its job recorded for it, such as the figures of a dataset's own script."""

    @property
    def is_harbors(self) -> bool:
        return self.harness == HARBOR.files.harness

    @property
    def value(self) -> float | None:
        return _chosen(self.means, self.reward)

    @property
    def value_here(self) -> float | None:
        return _chosen(self.computed, self.reward)

    @property
    def disagrees(self) -> bool:
        return self.value is not None and self.value_here is not None and abs(self.value - self.value_here) > 5e-4


def harbor_mean(arm: Arm, records: Records, reward: str = "", shares_its_entry: bool = False) -> HarborMean:
    """`shares_its_entry` says that the job's result pools this arm with another."""
    rules: set[Rule] = set()
    counted: list[Scoring] = []
    for folder, rows in grouped(arm.rows, lambda row: row.job_folder).items():
        scorings = [row.scoring for row in rows if row.scoring]
        rule = _rule(records.of(folder), scorings)
        rules.add(rule)
        counted += [each for each in scorings if rule == "all" or (each.is_valid and each.rewards)]
    computed = _means(counted)
    job = records.of(arm.folder) if arm.is_whole and not shares_its_entry else JobRecord()
    recorded = _recorded(arm, job, counted)
    harness = next((row.scoring.harness for row in arm.rows if row.scoring), HARBOR.files.harness)
    only_rule = rules.pop() if len(rules) == 1 else "mixed"
    metrics = _metrics(arm, job)
    return HarborMean(recorded or computed, bool(recorded), only_rule, len(counted), computed, reward, harness, metrics)


def _rule(job: JobRecord, scorings: Sequence[Scoring]) -> Rule:
    if job.counts_only_valid is None:
        return "valid" if any(each.says_if_valid for each in scorings) else "all"
    return "valid" if job.counts_only_valid else "all"


def _means(counted: Sequence[Scoring]) -> dict[str, float]:
    if not counted:
        return {}
    sums: dict[str, float] = {}
    for each in counted:
        for name, value in each.rewards:
            sums[name] = sums.get(name, 0) + value
    if len(sums) <= 1:
        sums = {_SOLE: sum(sums.values())}
    return {name: total / len(counted) for name, total in sums.items()}


def _recorded(arm: Arm, job: JobRecord, counted: Sequence[Scoring]) -> dict[str, float]:
    """An arm has an entry for each dataset. Those are weighted by their trials."""
    entries = {row.scoring.evals for row in arm.rows if row.scoring}
    if not entries or not entries <= job.means.keys():
        return {}
    names = _reward_names(arm)
    if any(names.isdisjoint(job.means[entry]) for entry in entries):
        return {}
    if len(entries) == 1:
        return {name: mean for name, mean in job.means[entries.pop()].items() if name in names}
    if len({tuple(job.means[entry]) for entry in entries}) > 1:
        return {}
    return _means([each._replace(rewards=tuple(job.means[each.evals].items())) for each in counted])


def _metrics(arm: Arm, job: JobRecord) -> dict[str, float]:
    """Two datasets' figures can't be combined, so each is named with its dataset."""
    entries, names = sorted({row.scoring.evals for row in arm.rows if row.scoring}), _reward_names(arm)
    metrics: dict[str, float] = {}
    for entry in entries:
        dataset = f"{entry.rpartition('__')[2]} " if len(entries) > 1 else ""
        metrics |= {dataset + name: value for name, value in job.metrics.get(entry, {}).items() if name not in names}
    return metrics


def _reward_names(arm: Arm) -> set[str]:
    """The names that a mean of its rewards may have."""
    several = (row.scoring.rewards for row in arm.rows if row.scoring)
    return {_SOLE, *(name for rewards in several for name, _ in rewards)}


def _chosen(means: dict[str, float], reward: str) -> float | None:
    return next((means[name] for name in (reward, _SOLE, "reward") if name in means), None)


class Sum(NamedTuple):
    total: float
    among: int

    @property
    def each(self) -> float | None:
        return self.total / self.among if self.among else None


class Totals(NamedTuple):
    trials: int
    seconds: Sum
    harness_loss: Sum
    harness_loss_is_at_most: bool
    delegated: Sum
    tokens_in: Sum
    tokens_out: Sum
    cost: Sum
    has_unpriced_tokens: bool
    """Some trial's own cost is only a lower bound."""
    reviewed: int
    cached_share: float | None
    """Of the input of the trials that record a cache."""

    @property
    def is_partial(self) -> bool:
        """Some trials record a figure that others don't, or only a part of it."""
        sums = (self.seconds, self.harness_loss, self.tokens_out, self.cost)
        return self.has_unpriced_tokens or any(0 < each.among < self.trials for each in sums)


def totals_of(rows: Sequence[Row]) -> Totals:
    """A count of 0 tokens or dollars is one that was not recorded."""
    usages = [row.usage for row in rows if row.usage]
    return Totals(
        trials=len(rows),
        seconds=sum_of(row.seconds for row in rows),
        harness_loss=sum_of(row.harness_loss_seconds for row in rows),
        harness_loss_is_at_most=any(row.harness_loss_is_at_most for row in rows),
        delegated=sum_of(row.delegated for row in rows),
        tokens_in=sum_of(usage.input or None for usage in usages),
        tokens_out=sum_of(usage.output or None for usage in usages),
        cost=sum_of(usage.cost or None for usage in usages),
        has_unpriced_tokens=any(row.cost_is_partial for row in rows),
        reviewed=sum(row.reviewed for row in rows),
        cached_share=_cached_share(rows),
    )


def models_of(rows: Iterable[Row]) -> dict[str, int]:
    """Each model that answered, with its count of responses, the commonest first."""
    counts: Counter[str] = Counter()
    for row in rows:
        counts.update(dict(row.models))
    return dict(counts.most_common())


def _cached_share(rows: Sequence[Row]) -> float | None:
    counts = [(row.cached_tokens, row.usage.input) for row in rows if row.cached_tokens and row.usage]
    cached, whole = sum(part for part, _ in counts), sum(each for _, each in counts)
    return cached / whole if 0 < cached <= whole else None


def sum_of(values: Iterable[float | None]) -> Sum:
    known = [value for value in values if value is not None]
    return Sum(sum(known), len(known))
