"""All that is known about some trials at one moment. The board, the commands and the reports show this one object."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from review.cause import Kind
from review.jobs.arms import Arm, Plan, arms_by, arms_of
from review.jobs.copies import without_copies
from review.jobs.filters import Field, Filter, config_key, config_keys
from review.jobs.ledger import History, histories_of
from review.jobs.losses import FailingTool, LostTo, failing_tools, losses_of
from review.jobs.records import Records, read_records
from review.jobs.reruns import RerunFinder
from review.jobs.row import Row, job_folder_at
from review.jobs.score import HarborMean, Score, harbor_mean, score_of
from review.jobs.signs import Sign, TaskSigns, signs_of_a_cause, trait_names
from review.jobs.tasks import Split, by_task, splits_of, with_tasks_told_apart
from review.store.settings import KnownIssue, Settings


class Scored(NamedTuple):
    arm: Arm
    ours: Score
    harbor: HarborMean


class Survey:
    """Each answer is worked out when it is first asked for, and is about the trials that the filter leaves."""

    def __init__(self, rows: Iterable[Row], settings: Settings, records: Records, filter_text: str = "") -> None:
        once = without_copies(rows)
        self.everything = with_tasks_told_apart(once, once)
        self.settings = settings
        self.records = records
        self.filter_text = filter_text.strip()
        self._signs_of_causes: dict[Kind, list[Sign]] = {}

    @cached_property
    def rows(self) -> list[Row]:
        if not self.filter_text:
            return self.everything
        return list(filter(self.filter_for(self.filter_text).matches, self.everything))

    @property
    def copies(self) -> int:
        return sum(len(row.copies) for row in self.rows)

    @cached_property
    def whole_arms(self) -> list[Arm]:
        """Whatever the filter, so that an arm's title stays the same under it."""
        arms = arms_of(self.everything)
        in_jobs = Counter(folder for arm in arms for folder in {row.job_folder for row in arm.rows})
        return [arm._replace(plan=self._plan_of(arm, in_jobs)) for arm in arms]

    @cached_property
    def arms(self) -> list[Arm]:
        """The agents'. Controls are scored only where there is nothing else."""
        return [arm for arm in self._shown_arms if not arm.control] or self._shown_arms

    @cached_property
    def control_arms(self) -> list[Arm]:
        """Those that are left out of `arms`."""
        return self._shown_arms[len(self.arms) :]

    @cached_property
    def controls(self) -> list[Row]:
        return [row for row in self.rows if row.control]

    @cached_property
    def counted(self) -> list[Row]:
        """The trials of `arms`."""
        return [row for row in self.rows if not row.control] or self.rows

    @cached_property
    def reruns(self) -> RerunFinder:
        return RerunFinder(self.whole_arms)

    @cached_property
    def job_plans(self) -> dict[str, Plan]:
        """By the job's folder, whatever the filter. A copy that was left out is present in its own job."""
        present = Counter(job_folder_at(path) for row in self.everything if row.job for path in (row.path, *row.copies))
        planned = {folder: self.records.of(folder).planned for folder in present}
        return {folder: Plan(count, present[folder]) for folder, count in planned.items() if count}

    @cached_property
    def scores(self) -> list[Scored]:
        return list(map(self.scored, self.arms))

    @cached_property
    def losses(self) -> list[LostTo]:
        return losses_of(self.counted)

    @cached_property
    def tools(self) -> list[FailingTool]:
        return failing_tools(self.counted)

    @cached_property
    def splits(self) -> list[Split]:
        """A filter picks the tasks. Their other trials are still needed to compare with."""
        kept = {row.path for row in self.rows}
        return [split for split in splits_of(self.everything) if any(row.path in kept for row in split.rows)]

    @cached_property
    def tasks(self) -> list[TaskSigns]:
        """A filter picks the tasks, as for `splits`. Those with a sign that may say why come first."""
        shown = {row.task_or_trial for row in self.counted}
        tasks = [each for task, each in self.signs_by_task.items() if task in shown]
        return sorted(tasks, key=lambda each: (not each.says_more, not each.found, -len(each.lost), each.task))

    def signs_of(self, lost: LostTo) -> list[Sign]:
        """Against the other trials of the arms that are shown, whatever else the filter asks."""
        if lost.kind not in self._signs_of_causes:
            names = {arm.name for arm in self.arms}
            rows = [row for arm in self.whole_arms if arm.name in names for row in arm.rows]
            self._signs_of_causes[lost.kind] = signs_of_a_cause([row for row in rows if row.lost_to == lost.kind], rows)
        return self._signs_of_causes[lost.kind]

    @cached_property
    def known(self) -> list[History]:
        return histories_of(self._known_filters, self.everything, self.rows, self.records)

    @cached_property
    def earlier_arm(self) -> Arm | None:
        """Where one whole arm is shown, the last before it that ran the same tasks as often."""
        if len(self.arms) != 1 or not self.arms[0].is_whole or not all(map(_is_settled, self.counted)):
            return None
        names = [arm.name for arm in self.whole_arms]
        tasks = Counter(row.task_or_trial for row in self.counted)
        for arm in reversed(self.whole_arms[: names.index(self.arms[0].name)]):
            is_alike = arm.control == self.arms[0].control and all(map(_is_settled, arm.rows))
            if is_alike and Counter(row.task_or_trial for row in arm.rows) == tasks:
                return arm
        return None

    def arms_within(self, group: Arm) -> list[Arm]:
        """An arm itself or, for a config value's trials, the part of each arm that they are."""
        return _narrowed(self.arms, group.rows)

    def scored(self, arm: Arm) -> Scored:
        entries = {(arm.folder, row.scoring.evals) for row in arm.rows if row.scoring}
        is_pooled = any(self._arms_in_entries[entry] > 1 for entry in entries)
        harbor = harbor_mean(arm, self.records, self.settings.reward, is_pooled)
        return Scored(arm, score_of(arm.rows), harbor)

    def scores_by(self, key: str) -> list[Scored]:
        """Raises `InputError` for a key that no config has."""
        return list(map(self.scored, arms_by(config_key(key, config_keys(self.everything)), self.arms)))

    def known_in(self, row: Row) -> list[KnownIssue]:
        return [issue for issue, its_filter in self._known_filters.items() if its_filter.matches(row)]

    def filter_for(self, text: str) -> Filter:
        more: dict[str, Field] = {
            "arm": self._arm_of,
            "job": self._jobs_of,
            "sign": self._sign_names,
            "trait": trait_names,
            "known": lambda row: (each.name for each in self.known_in(row)),
        }
        return Filter(text, more, self._choices)

    def _plan_of(self, arm: Arm, arms_in_jobs: Counter[str]) -> Plan | None:
        """A job's agents have equal shares of its trials."""
        planned = present = 0
        for folder, count in Counter(row.job_folder for row in arm.rows).items():
            plan, arms = self.job_plans.get(folder), arms_in_jobs[folder]
            if plan is None or (arms > 1 and (arms != self.records.of(folder).agents or plan.planned % arms)):
                return None
            planned += plan.planned // arms
            present += plan.present if arms == 1 else count
        return Plan(planned, present)

    @cached_property
    def _shown_arms(self) -> list[Arm]:
        return _narrowed(self.whole_arms, self.rows) if self.filter_text else self.whole_arms

    @cached_property
    def _known_filters(self) -> dict[KnownIssue, Filter]:
        return {issue: Filter(issue.filter, choices={"rule": self._choices["rule"]}) for issue in self.settings.known}

    @cached_property
    def _choices(self) -> dict[str, list[str]]:
        from review.rules import all_rules  # The board's first rows don't wait for this import.

        rules = [rule.ID for rule in all_rules(self.settings.rules)]
        return {"rule": rules, "known": [issue.name for issue in self.settings.known]}

    @cached_property
    def arms_by_path(self) -> dict[str, Arm]:
        return {row.path: arm for arm in self.whole_arms for row in arm.rows}

    @cached_property
    def _arms_in_entries(self) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for arm in self.whole_arms:
            counts.update({(arm.folder, row.scoring.evals) for row in arm.rows if row.scoring})
        return counts

    @cached_property
    def signs_by_task(self) -> dict[str, TaskSigns]:
        agents = [row for row in self.everything if not row.control] or self.everything
        return {task: TaskSigns(task, rows, self.settings.sql.dialect) for task, rows in by_task(agents).items()}

    def _sign_names(self, row: Row) -> list[str]:
        task = self.signs_by_task.get(row.task_or_trial)
        return [sign.trait.name for sign in task.found if sign.is_in(row)] if task else []

    def _arm_of(self, row: Row) -> list[str]:
        return [arm.name] if (arm := self.arms_by_path.get(row.path)) else []

    def _jobs_of(self, row: Row) -> list[str | None]:
        """Its own, and the one that it is pooled in."""
        arm = self.arms_by_path.get(row.path)
        return [row.job, arm.job] if arm and row.job and not arm.folder else [row.job]


def survey_of(rows: Sequence[Row], settings: Settings, filter_text: str = "") -> Survey:
    return Survey(rows, settings, read_records((row.job_folder for row in rows), settings.known), filter_text)


def _narrowed(arms: list[Arm], rows: list[Row]) -> list[Arm]:
    kept = {row.path for row in rows}
    narrowed = [arm.narrowed([row for row in arm.rows if row.path in kept]) for arm in arms]
    return [arm for arm in narrowed if arm.rows]


def _is_settled(row: Row) -> bool:
    return row.complete and not row.running
