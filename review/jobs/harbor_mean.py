"""The harness's own mean for an arm: as its job recorded it, or else as the harness would compute it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from parsers.layouts import HARBOR
from parsers.layouts.base import JobRecord
from review.jobs.arms import Arm
from review.jobs.records import Records
from review.jobs.row import Row, Scoring

Rule = Literal["valid", "all", "mixed"]
"""Harbor averages the valid rewards, or all trials with a missing reward as 0. Several jobs may mix the two."""

_SOLE = "mean"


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
    by_folder: dict[str, list[Row]] = {}
    for row in arm.rows:
        by_folder.setdefault(row.job_folder, []).append(row)
    rules: set[Rule] = set()
    counted: list[Scoring] = []
    for folder, rows in by_folder.items():
        scorings = [row.scoring for row in rows if row.scoring]
        rule = _rule(records.of(folder), scorings)
        rules.add(rule)
        counted += [each for each in scorings if rule == "all" or (each.is_valid and each.rewards)]
    computed = _means(counted)
    recorded = _recorded(arm, records.of(arm.folder), counted) if arm.is_whole and not shares_its_entry else {}
    harness = next((row.scoring.harness for row in arm.rows if row.scoring), HARBOR.files.harness)
    only_rule = rules.pop() if len(rules) == 1 else "mixed"
    return HarborMean(recorded or computed, bool(recorded), only_rule, len(counted), computed, reward, harness)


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
    if len(entries) == 1:
        return job.means[entries.pop()]
    if len({tuple(job.means[entry]) for entry in entries}) > 1:
        return {}
    return _means([each._replace(rewards=tuple(job.means[each.evals].items())) for each in counted])


def _chosen(means: dict[str, float], reward: str) -> float | None:
    return next((means[name] for name in (reward, _SOLE, "reward") if name in means), None)
