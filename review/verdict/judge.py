"""The true verdict beside the recorded one, with its basis and reasons."""

from typing import NamedTuple

from parsers.files.text import one_line
from parsers.model import Result, Trial
from review.evidence.budget import hang_of_process
from review.evidence.context import Context
from review.evidence.final_version import FinalVersion, shown_slow
from review.evidence.harbor_exceptions import cause_of, is_never_retried, reward_counts
from review.evidence.verifier_tests import describe_failure, failing, first_margin, hang_of, times_the_submission
from review.sql.measurement import SLOW_RATIO, Measurement
from review.sql.result import SqlAnalysis
from review.store.notes import Annotations
from review.text.english import capital, counted
from review.text.times import length

_MOST_FAILURES = 5


class Verdict(NamedTuple):
    recorded: str
    actual: str
    basis: str
    reward: float | None = None
    exception: str = ""
    reasons: tuple[str, ...] = ()
    margin: str = ""
    near_miss: bool = False
    too_slow: bool = False
    """It failed, or is taken to fail, a test of its speed."""
    hung_test: str = ""
    attribution: str = ""
    attribution_reason: str = ""

    @property
    def summary(self) -> str:
        if self.recorded == self.actual:
            return f"{self.actual} (reviewer)" if self.basis == "reviewer" else self.actual
        return f"{self.recorded} → {self.actual}" + (f" ({self.basis})" if self.basis != "none" else "")


def verdict_by_result(result: Result | None) -> Verdict:
    """As much as `result.json` alone decides."""
    if result is None:
        return Verdict("NONE", "UNKNOWN", "none")
    scored = "NONE" if result.reward is None else _scored(result.reward)
    recorded = "ERR" if result.exception else scored
    if result.reward is not None and reward_counts(result):
        return Verdict(recorded, scored, "reward", result.reward, result.exception)
    return Verdict(recorded, "UNKNOWN", "none", result.reward, result.exception)


def judge(
    context: Context, final: FinalVersion | None, sql: SqlAnalysis | None, measurement: Measurement | None
) -> Verdict:
    trial = context.trial
    verdict = verdict_by_result(trial.result)
    if trial.result is None and trial.verifier.reward is not None:
        verdict = Verdict("NONE", _scored(trial.verifier.reward), "reward", trial.verifier.reward)
    if verdict.basis == "reward":
        verdict = _by_reward(verdict, trial)
    elif trial.verifier.killed:
        verdict = _by_killed_verifier(verdict, context, final, sql, measurement)
    else:
        verdict = _without_reward(verdict, trial)
    if verdict.exception and is_never_retried(verdict.exception):
        verdict = _because(verdict, f"Harbor doesn't retry {verdict.exception} by default, so it stays an ERR.")
    attribution, reason = _attribution(verdict, trial)
    return verdict._replace(attribution=attribution, attribution_reason=reason)


def overruled(verdict: Verdict, annotations: Annotations) -> Verdict:
    if annotations.verdict:
        reason = f"The reviewer set the verdict to {annotations.verdict}; by the files it is {verdict.actual}."
        verdict = verdict._replace(actual=annotations.verdict, basis="reviewer", reasons=(reason, *verdict.reasons))
    if annotations.attribution:
        verdict = verdict._replace(attribution=annotations.attribution, attribution_reason="set by the reviewer")
    return verdict


def _scored(reward: float) -> str:
    return "PASS" if reward >= 1 else "FAIL"


def _because(verdict: Verdict, *reasons: str) -> Verdict:
    return verdict._replace(reasons=(*verdict.reasons, *filter(None, reasons)))


def _by_reward(verdict: Verdict, trial: Trial) -> Verdict:
    reason = f"The verifier gave a reward of {verdict.reward:g}"
    if verdict.exception:
        reason += f". That reward is valid, and outranks the {verdict.exception}"
    tests, never_ran = trial.verifier.tests, trial.verifier.never_ran
    if verdict.actual == "PASS":
        all_passed = tests and not failing(trial)
        return _because(verdict, f"{reason}.", f"All {counted(len(tests), 'test')} passed." if all_passed else "")
    if never_ran:
        untested = f"The tests never ran, so the work was not tested: {one_line(never_ran, 160)}"
        return _because(verdict, f"{reason}.", untested)
    silent = not tests and not trial.verifier.output.strip()
    unknown = "The verifier's output is missing or empty, so it is not known whether the tests ran." if silent else ""
    return _with_failures(_because(verdict, f"{reason}.", unknown), trial)


def _with_failures(verdict: Verdict, trial: Trial) -> Verdict:
    failed, margin = failing(trial), first_margin(trial)
    if not failed:
        return verdict
    near = bool(margin and margin.near)
    count = f"{len(failed)} of {counted(len(trial.verifier.tests), 'test')} failed{', a near miss' * near}."
    verdict = verdict._replace(margin=margin.text if margin else "", near_miss=near)
    verdict = verdict._replace(
        too_slow=any(times_the_submission(test) and "assert" in test.assertion.lower() for test in failed)
    )
    return _because(verdict, count, *(f"{describe_failure(test).rstrip('.')}." for test in failed[:_MOST_FAILURES]))


def _by_killed_verifier(
    verdict: Verdict,
    context: Context,
    final: FinalVersion | None,
    sql: SqlAnalysis | None,
    measurement: Measurement | None,
) -> Verdict:
    trial = context.trial
    hang, limit = hang_of(trial, name_finished=False), trial.task.verifier_limit
    verdict = verdict._replace(hung_test=hang.test.name if hang.test else "")
    verdict = _because(
        verdict, f"The verifier was killed{f' at its limit of {length(limit)}' if limit else ''}, {hang.sentence}."
    )
    if hang.failed or failing(trial):
        verdict = _because(verdict._replace(actual="FAIL", basis="tests"), "A test had already failed by then.")
        return _with_failures(verdict, trial)
    if not hang.started:
        return _because(verdict, "Nothing was tested.")
    if hang.test is None:
        hint = "" if trial.task.folder else " The task's test file would name it: give --tasks DIR."
        return _because(verdict, f"Nothing shows what that test does, or why it hung.{hint}")
    if not times_the_submission(hang.test):
        return _because(verdict, "That test doesn't time the submission, and nothing shows why it hung.")
    evidence = [shown_slow(context, final)]
    if sql and sql.seen_plan and any(not hazard.small for hazard in sql.hazards):
        evidence.append(f"its plan in {sql.seen_plan.origin} has a quadratic loop")
    ratio = measurement.ratio if measurement and sql and measurement.matches(sql.row_counts) else None
    if measurement and ratio and ratio >= SLOW_RATIO:
        amount = measurement.against_golden
        reason = (
            f"That test times the submission, which measured {amount} on a database with the transcript's row counts."
        )
        return _because(verdict._replace(actual="FAIL", basis="measured", too_slow=True, margin=amount), reason)
    if ratio or not any(evidence):
        source = "the measurement doesn't" if ratio else "nothing in the transcript can"
        return _because(verdict, f"That test times the submission, but {source} show it to be slow.")
    reason = (
        f"That test times the submission, and the transcript shows it to be slow: {'; '.join(filter(None, evidence))}."
    )
    return _because(verdict._replace(actual="FAIL", basis="inferred", too_slow=True), reason)


def _without_reward(verdict: Verdict, trial: Trial) -> Verdict:
    if trial.running:
        return _because(verdict, "The trial is still running.")
    if trial.result is None:
        return _because(verdict, "There is no readable result.json, so no result is recorded.")
    if verdict.reward is not None:
        cause = f"after {verdict.exception}" if verdict.exception else "by result.json"
        return _because(verdict, f"The reward of {verdict.reward:g} is not valid {cause}.")
    if cause_of(verdict.exception) in ("", "verifier") and (failing(trial) or hang_of(trial).failed):
        verdict = _because(verdict._replace(actual="FAIL", basis="tests"), "There is no reward, but a test failed.")
        return _with_failures(verdict, trial)
    verifier = trial.verifier
    tests = "the tests never ran" if verifier.never_ran or not verifier.output else "no test failed"
    if verifier.collected is not None and not verifier.finished:
        tests = f"the verifier's output stops {hang_of(trial).sentence}"
    ended = f"The trial ended in {verdict.exception}. " if verdict.exception else ""
    return _because(verdict, f"{ended}{capital(f'there is no reward, and {tests}')}.")


def _attribution(verdict: Verdict, trial: Trial) -> tuple[str, str]:
    cause = cause_of(verdict.exception)
    ending = trial.session.ending.kind if trial.session else ""
    if verdict.actual == "PASS":
        if verdict.recorded != "ERR":
            return "", ""
        if ending and verdict.exception == "AgentTimeoutError" and not hang_of_process(trial).seconds:
            return "model", "the work passed, but the agent used up all of its time"
        return "harness", f"the work passed, and the ERR is only the {verdict.exception}"
    if cause in ("provider", "infrastructure", "harness"):
        return cause, f"the trial ended in {verdict.exception}"
    if ending == "error" and not trial.running:
        return "provider", "the run ended on the provider's error"
    if trial.verifier.never_ran or (trial.verifier.killed and not hang_of(trial).started):
        return "infrastructure", "the tests never ran"
    if verdict.actual == "FAIL":
        return "model", "its submission was too slow" if verdict.too_slow else "its work did not pass the tests"
    return (
        ("task", "the verifier left no usable reward")
        if cause == "verifier" and not trial.verifier.killed
        else ("", "")
    )
