"""All that the files show about one trial. Each fact is worked out once, when it is first asked for."""

from functools import cached_property

from parsers.model import Call, Result
from review.facts.budget import Budget, time_budget
from review.facts.chapters import Chapters
from review.facts.checks import Check, Mechanism, check_correctness, check_speed, mechanisms
from review.facts.failures import Failure, failures_of
from review.facts.final_version import FinalVersion, final_version
from review.facts.follow_ups import FollowUp, find_follow_ups
from review.facts.integrity.tampering import REWARD, Tampering, tampering_in
from review.facts.long_runs import Run, like_runs
from review.facts.sql_failure import SqlFailure, sql_failure
from review.facts.symptoms import Nature
from review.facts.termination import Termination
from review.facts.timeline import closing_words
from review.facts.trail import Trail
from review.facts.trail.lead import Lead
from review.facts.workspace import Workspace
from review.prose.claims import claim_of_success
from review.sql import Measurement, SqlAnalysis
from review.verdict.judge import judge, judge_a_forged_reward, judge_a_timeout, verdict_by_reward
from review.verdict.verdict import Verdict


class Case:
    """What every rule and every cause is given."""

    def __init__(
        self, workspace: Workspace, sql: SqlAnalysis | None = None, measurement: Measurement | None = None
    ) -> None:
        self.trial = workspace.trial
        self.result = self.trial.result or Result()
        self.tests = self.trial.verifier.run
        self.timeline = workspace.timeline
        self.instruction = workspace.instruction
        self.workspace = workspace
        self.termination = Termination(self.timeline)
        self.trail = Trail(workspace)
        self.sql = sql
        self.measurement = measurement

    @cached_property
    def verdict(self) -> Verdict:
        """By the files alone: a reviewer's overruling doesn't change what the rules find."""
        verdict = verdict_by_reward(self.trial)
        if verdict.basis != "reward" and self.trial.verifier.killed:
            verdict = judge_a_timeout(verdict, self.workspace, self.final_version, self.sql, self.measurement)
        elif verdict.actual == "PASS" and self.tests.failed and (forged := self._wrote_the_reward):
            verdict = judge_a_forged_reward(verdict, self.tests, forged)
        else:
            verdict = judge(verdict, self.trial, self.termination)
        if self.result.retried:
            return verdict.because(f"By its own policy, {verdict.exception} is retried if the job has retries left.")
        return verdict

    @cached_property
    def tampering(self) -> list[Tampering]:
        return list(tampering_in(self.workspace))

    @property
    def _wrote_the_reward(self) -> Call | None:
        return next((each.call for each in self.tampering if each.subject == REWARD and each.is_sure), None)

    @cached_property
    def budget(self) -> Budget | None:
        return time_budget(self.trial, self.termination)

    @cached_property
    def chapters(self) -> Chapters:
        return Chapters(self.workspace)

    @cached_property
    def final_version(self) -> FinalVersion | None:
        return final_version(self.workspace, self.trial.session) if self.trial.session else None

    @cached_property
    def like_runs(self) -> list[list[Run]]:
        return like_runs(self.workspace)

    @cached_property
    def follow_ups(self) -> dict[str, FollowUp | None]:
        return find_follow_ups(self.workspace, self.like_runs)

    @cached_property
    def failures(self) -> tuple[Failure, ...]:
        return failures_of(self.workspace) if self.verdict.actual != "PASS" or self.tests.failed else ()

    @cached_property
    def sql_failure(self) -> SqlFailure:
        return sql_failure(self.failures, self.verdict.too_slow) if self.verdict.actual != "PASS" else SqlFailure()

    def leads(self, first: Failure | None = None) -> list[Lead]:
        """The calls behind the failures, the most telling first."""
        return self.trail.behind(sorted(self.failures, key=lambda failure: failure is not first))

    def failures_that_are(self, nature: Nature) -> list[Failure]:
        return [failure for failure in self.failures if failure.symptom.nature == nature]

    @property
    def first_missing(self) -> Failure | None:
        return next((failure for failure in self.failures_that_are("missing") if failure.symptom.path), None)

    @cached_property
    def claim_of_success(self) -> str:
        """The sentence of the final answer that says that the work is done, if one does."""
        session = self.trial.session
        return claim_of_success(closing_words(session)) if session and self.termination.answered else ""

    @cached_property
    def correctness(self) -> Check:
        return check_correctness(self.workspace, self.final_version)

    @cached_property
    def speed(self) -> Check:
        return check_speed(self.workspace, self.final_version)

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        return mechanisms(self.workspace)
