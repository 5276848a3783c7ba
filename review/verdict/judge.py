"""Deciding the true verdict from the files."""

from typing import TYPE_CHECKING

from parsers.files.text import one_line
from parsers.model import Trial
from review.evidence.context import Context
from review.evidence.final_version import FinalVersion, shown_slow
from review.evidence.harbor_exceptions import cause_of
from review.evidence.speed_tests import failed_on_speed, times_the_submission
from review.evidence.verifier_tests import (
    Hang,
    count_of_tests,
    describe_failure,
    describe_passes,
    failing,
    first_margin,
    hang_of,
)
from review.sql import SqlAnalysis
from review.text.english import counted
from review.text.times import length
from review.verdict.verdict import Verdict, rewards_disagree, rewards_in_words, scored, verdict_by_result

if TYPE_CHECKING:
    from review.sql import Measurement

_MOST_FAILURES = 5


def judge(
    context: Context, final: FinalVersion | None, sql: SqlAnalysis | None, measurement: "Measurement | None"
) -> Verdict:
    trial = context.trial
    verdict = verdict_by_result(trial.result)
    if trial.result is None and trial.verifier.reward is not None and not rewards_disagree(trial.verifier):
        verdict = Verdict("NONE", scored(trial.verifier.reward), "reward", trial.verifier.reward)
    if verdict.basis == "reward":
        verdict = _by_reward(verdict, trial)
    elif trial.verifier.killed:
        verdict = _by_killed_verifier(verdict, context, final, sql, measurement)
    else:
        verdict = _without_reward(verdict, trial)
    if trial.result and trial.result.retried:
        verdict = verdict.because(f"By its own policy, {verdict.exception} is retried if the job has retries left.")
    return verdict


def _by_reward(verdict: Verdict, trial: Trial) -> Verdict:
    verifier = trial.verifier
    reason = f"The verifier gave a reward of {verdict.reward:g}."
    source = trial.result or verifier
    if len(source.rewards) > 1:
        reason = f"The verifier's rewards are {rewards_in_words(source.rewards)}."
        if source.counted:
            reason += f" By the settings, {one_line(source.counted, 40)} counts."
    if verdict.exception:
        reason += f" That reward is valid, and outranks the {verdict.exception}."
    verdict = verdict.because(reason)
    if verdict.actual == "PASS":
        if verifier.tests and not failing(trial):
            return verdict.because(describe_passes(trial))
        return verdict
    if verifier.load_error:
        return verdict.because(f"pytest could not load the tests: {one_line(verifier.load_error, 160)}")
    if verifier.never_ran:
        return verdict.because(f"The tests never ran: {one_line(verifier.never_ran, 160)}.")
    if not verifier.tests and not verifier.output.strip():
        return verdict.because("The verifier's output is missing or empty, so it is not known whether the tests ran.")
    if verifier.tests and not failing(trial):
        return verdict.because(describe_passes(trial))
    return _with_failures(verdict, trial)


def _failed_by_tests(verdict: Verdict, trial: Trial, reason: str) -> Verdict:
    return _with_failures(verdict._replace(actual="FAIL", basis="tests").because(reason), trial)


def _with_failures(verdict: Verdict, trial: Trial) -> Verdict:
    failed = failing(trial)
    if not failed:
        return verdict
    if margin := first_margin(trial):
        verdict = verdict._replace(margin=margin.text, near_miss=margin.near)
    count = f"{len(failed)} of {counted(count_of_tests(trial), 'test')} failed"
    if verdict.near_miss:
        count += ", a near miss"
    too_slow = any(map(failed_on_speed, failed))
    failures = tuple(f"{describe_failure(test).rstrip('.')}." for test in failed[:_MOST_FAILURES] if test.name)
    return verdict._replace(too_slow=too_slow, failures=failures).because(f"{count}.", *failures)


def _by_killed_verifier(
    verdict: Verdict,
    context: Context,
    final: FinalVersion | None,
    sql: SqlAnalysis | None,
    measurement: "Measurement | None",
) -> Verdict:
    trial = context.trial
    hang = hang_of(trial, name_finished=False)
    killed = "The verifier was killed"
    if trial.task.verifier_limit:
        killed += f" at its limit of {length(trial.task.verifier_limit)}"
    verdict = verdict.because(f"{killed}, {hang.sentence}.")
    if hang.test:
        verdict = verdict._replace(hung_test=hang.test.name)
    if hang.failed or failing(trial):
        return _failed_by_tests(verdict, trial, "A test had already failed by then.")
    if reason := _why_the_hang_shows_nothing(hang, trial):
        return verdict.because(reason)
    if measurement and measurement.ratio and sql and measurement.matches(sql.row_counts):
        return _by_measurement(verdict, measurement)
    return _by_transcript(verdict, context, final, sql)


def _why_the_hang_shows_nothing(hang: Hang, trial: Trial) -> str:
    """Empty where the verifier was killed in a test that times the submission."""
    if hang.stage == "unknown":
        return "Nothing shows whether any test ran."
    if hang.stage != "tests":
        return "Nothing shows why." if trial.verifier.tests else "Nothing was tested."
    if len(trial.verifier.progress) >= (trial.verifier.collected or 0):
        return "No test had failed, and nothing shows why the verifier went on."
    if hang.test is None:
        reason = "Nothing shows what that test does, or why it hung."
        if not trial.task.folder:
            reason += " The task's test file would name it: give --tasks DIR."
        return reason
    if not times_the_submission(hang.test):
        return "That test is not seen to time the submission, and nothing shows why it hung."
    return ""


def _by_measurement(verdict: Verdict, measurement: "Measurement") -> Verdict:
    if not measurement.is_slow:
        return verdict.because("That test times the submission, but the measurement doesn't show it to be slow.")
    amount = measurement.against_golden
    reason = f"That test times the submission, which measured {amount} on a database with the transcript's row counts."
    return verdict._replace(actual="FAIL", basis="measured", too_slow=True, margin=amount).because(reason)


def _by_transcript(verdict: Verdict, context: Context, final: FinalVersion | None, sql: SqlAnalysis | None) -> Verdict:
    evidence = []
    if slow_runs := shown_slow(context, final):
        evidence.append(slow_runs)
    if sql and sql.seen_plan and any(not hazard.small for hazard in sql.hazards):
        evidence.append(f"its plan in {sql.seen_plan.origin} has a quadratic loop")
    if not evidence:
        return verdict.because("That test times the submission, but nothing in the transcript can show it to be slow.")
    reason = f"That test times the submission, and the transcript shows it to be slow: {'; '.join(evidence)}."
    return verdict._replace(actual="FAIL", basis="inferred", too_slow=True).because(reason)


def _without_reward(verdict: Verdict, trial: Trial) -> Verdict:
    if trial.running:
        return verdict.because("The trial is still running.")
    if rewards_disagree(source := trial.result or trial.verifier):
        return verdict.because(
            f"The rewards disagree, and none is named reward: {rewards_in_words(source.rewards)}.",
            "--reward NAME, or reward in the settings, names the one that counts.",
        )
    if trial.result is None:
        return verdict.because("There is no readable result.json, so no result is recorded.")
    if verdict.reward is not None:
        why = f"after {verdict.exception}" if verdict.exception else "by result.json"
        return verdict.because(f"The reward of {verdict.reward:g} is not valid {why}.")
    tests_count = cause_of(verdict.exception) in ("", "verifier")
    if tests_count and (failing(trial) or hang_of(trial).failed):
        return _failed_by_tests(verdict, trial, "There is no reward, but a test failed.")
    reason = f"There is no reward, and {_how_far_the_tests_got(trial)}."
    if trial.verifier.reward is not None:
        reason = f"The verifier wrote a reward of {trial.verifier.reward:g}, but Harbor recorded none."
    if verdict.exception:
        reason = f"The trial ended in {verdict.exception}. {reason}"
    return verdict.because(reason)


def _how_far_the_tests_got(trial: Trial) -> str:
    verifier = trial.verifier
    if verifier.collected is not None and not verifier.finished:
        return f"the verifier's output stops {hang_of(trial).sentence}"
    if verifier.never_ran:
        return "the tests never ran"
    if verifier.tests:
        return "no test failed"
    if verifier.output.strip():
        return "the verifier's output shows no test's result"
    if trial.result and (trial.result.verifier_spans or cause_of(trial.result.exception) == "verifier"):
        return "the verifier left no output, so it is not known whether the tests ran"
    return "no run of the verifier is recorded"
