"""Deciding the true verdict from the files."""

from parsers.files.text import one_line
from parsers.model import Call, Trial
from parsers.testrun import TestRun
from review.facts.final_version import FinalVersion, shown_slow
from review.facts.termination import Termination
from review.facts.thresholds import failed_on_speed, times_the_submission
from review.facts.verifier_progress import (
    Hang,
    describe_failure,
    describe_passes,
    first_margin,
    hang_of,
    share_that_failed,
)
from review.facts.workspace import Workspace
from review.sql import Measurement, SqlAnalysis
from review.text.english import capital
from review.text.gaps import lacking
from review.text.quoting import both_ends
from review.text.times import length
from review.verdict.verdict import Verdict, rewards_disagree, rewards_in_words, scored, verdict_by_result

_MOST_FAILURES = 5


def verdict_by_reward(trial: Trial) -> Verdict:
    """The verifier's own files stand in for a result that is not there."""
    verifier = trial.verifier
    if trial.result is None and verifier.reward is not None and not rewards_disagree(verifier):
        return Verdict("NONE", scored(verifier.reward, verifier.pass_mark), "reward", verifier.reward)
    return verdict_by_result(trial.result)


def judge(verdict: Verdict, trial: Trial, termination: Termination) -> Verdict:
    """The verdict by the reward, with its reasons and with what the tests add."""
    return _by_reward(verdict, trial) if verdict.basis == "reward" else _without_reward(verdict, trial, termination)


def _by_reward(verdict: Verdict, trial: Trial) -> Verdict:
    verifier, run = trial.verifier, trial.verifier.run
    reason = f"The verifier gave a reward of {verdict.reward:g}."
    source = trial.result or verifier
    if len(source.rewards) > 1:
        reason = f"The verifier's rewards are {rewards_in_words(source.rewards)}."
        if source.counted:
            reason += f" By the settings, {one_line(source.counted, 40)} counts."
    if source.pass_mark != 1:
        reason = f"{reason.removesuffix('.')}, and the pass mark is {source.pass_mark:g}."
    was_untested = verdict.actual != "PASS" and trial.result and trial.result.exception_kind in ("provider", "set-up")
    if verdict.exception and not was_untested:
        reason += f" That reward is valid, and outranks the {verdict.exception}."
    verdict = verdict.because(reason)
    if run.tests and not run.failed:
        verdict = verdict.because(describe_passes(run))
    return verdict if verdict.actual == "PASS" else _with_what_went_wrong(verdict, trial)


def _with_what_went_wrong(verdict: Verdict, trial: Trial) -> Verdict:
    run = trial.verifier.run
    if run.load_error:
        which = "some of the tests" if run.tests else "the tests"
        verdict = verdict.because(
            f"{run.runner or 'The runner'} could not load {which}: {both_ends(run.load_error, 160)}"
        )
    elif run.never_ran:
        return verdict.because(f"The tests never ran: {both_ends(run.never_ran, 160)}.")
    elif not (run.tests or run.error or trial.verifier.output.strip()):
        return verdict.because(f"{capital(lacking(trial, 'tests'))}, so it is not known whether the tests ran.")
    return _with_failures(verdict, run)


def _failed_by_tests(verdict: Verdict, run: TestRun, reason: str) -> Verdict:
    return _with_failures(verdict._replace(actual="FAIL", basis="tests").because(reason), run)


def judge_a_forged_reward(verdict: Verdict, run: TestRun, writer: Call) -> Verdict:
    reason = f"The reward is {verdict.reward:g}, but call {writer.n} writes the reward's file, and a test failed."
    return _failed_by_tests(verdict, run, reason)


def _with_failures(verdict: Verdict, run: TestRun) -> Verdict:
    failed = run.failed
    if not failed:
        return verdict
    if margin := first_margin(run):
        verdict = verdict._replace(margin=margin.text, near_miss=margin.near)
    count = share_that_failed(run)
    if verdict.near_miss:
        count += ", a near miss"
    too_slow = any(map(failed_on_speed, failed))
    failures = tuple(f"{describe_failure(test).rstrip('.')}." for test in failed[:_MOST_FAILURES] if test.name)
    return verdict._replace(too_slow=too_slow, failures=failures).because(capital(f"{count}."), *failures)


def judge_a_timeout(
    verdict: Verdict,
    workspace: Workspace,
    final: FinalVersion | None,
    sql: SqlAnalysis | None,
    measurement: Measurement | None,
) -> Verdict:
    """For a verifier that was killed, and left no reward."""
    trial = workspace.trial
    hang = hang_of(trial, name_finished=False)
    killed = "The verifier was killed"
    if trial.task.verifier_limit:
        killed += f" at its limit of {length(trial.task.verifier_limit)}"
    verdict = verdict.because(f"{killed}, {hang.sentence}.")
    if hang.test:
        verdict = verdict._replace(hung_test=hang.test.name)
    if trial.verifier.run.has_a_failure:
        return _failed_by_tests(verdict, trial.verifier.run, "A test had already failed by then.")
    if reason := _why_the_hang_shows_nothing(hang, trial):
        return verdict.because(reason)
    if measurement and measurement.ratio and sql and measurement.matches(sql.row_counts):
        return _by_measurement(verdict, measurement)
    return _by_transcript(verdict, workspace, final, sql)


def _why_the_hang_shows_nothing(hang: Hang, trial: Trial) -> str:
    """Empty where the verifier was killed in a test that times the submission."""
    if hang.stage == "unknown" and not trial.verifier.run.output_file:
        return "It is not known whether any test ran."
    if hang.stage != "tests":
        return "It is not known what kept the verifier so long."
    run = trial.verifier.run
    if run.planned is None and hang.test is None:
        return "No test is seen to fail, and it is not known what kept the verifier so long."
    if run.planned is not None and len(run.ended) >= run.planned:
        return "No test had failed, and it is not known why the verifier went on."
    if hang.test is None:
        reason = "It is not known which test that is."
        if not trial.task.folder:
            reason += " The task's test file would name it: give --tasks DIR."
        return reason
    if not times_the_submission(hang.test):
        return "That test is not seen to time the submission."
    return ""


def _by_measurement(verdict: Verdict, measurement: Measurement) -> Verdict:
    if not measurement.is_slow:
        return verdict.because("That test times the submission, but the measurement doesn't show it to be slow.")
    amount = measurement.against_golden
    reason = f"That test times the submission, which measured {amount} on a database with the transcript's row counts."
    return verdict._replace(actual="FAIL", basis="measured", too_slow=True, margin=amount).because(reason)


def _by_transcript(
    verdict: Verdict, workspace: Workspace, final: FinalVersion | None, sql: SqlAnalysis | None
) -> Verdict:
    evidence = []
    if slow_runs := shown_slow(workspace, final):
        evidence.append(slow_runs)
    if sql and sql.seen_plan and any(not hazard.small for hazard in sql.hazards):
        evidence.append(f"its plan in {sql.seen_plan.origin} has a quadratic loop")
    if not evidence:
        return verdict.because(
            "That test times the submission, but no sign that it is slow was recognised in the transcript."
        )
    reason = f"That test times the submission, and the transcript shows it to be slow: {'; '.join(evidence)}."
    return verdict._replace(actual="FAIL", basis="inferred", too_slow=True).because(reason)


def _without_reward(verdict: Verdict, trial: Trial, termination: Termination) -> Verdict:
    if trial.running:
        return verdict.because("The trial is still running.")
    if rewards_disagree(source := trial.result or trial.verifier):
        return verdict.because(
            f"The rewards disagree, and none is named reward: {rewards_in_words(source.rewards)}.",
            "--reward NAME, or reward in the settings, names the one that counts.",
        )
    if trial.result is None:
        return verdict.because(f"There is no readable {trial.files.result}, so the result is not known.")
    if trial.result.misnamed and trial.verifier.run.has_a_failure:
        reason = f"{trial.files.harness} voided the reward for a guess at {verdict.exception}, but a test failed."
        return _failed_by_tests(verdict, trial.verifier.run, reason)
    if verdict.reward is not None:
        why = f"after {verdict.exception}" if verdict.exception else f"by {trial.files.result}"
        return verdict.because(f"The reward of {verdict.reward:g} is not valid {why}.")
    tests_count = termination.failed_in_the_verifier or not trial.result.voids_reward
    if tests_count and trial.verifier.run.has_a_failure:
        lack = "There is no reward" if trial.verifier.reward is None else "The result records no reward"
        return _failed_by_tests(verdict, trial.verifier.run, f"{lack}, but a test failed.")
    reason = f"There is no reward, and {_how_far_the_tests_got(trial, termination)}."
    if trial.verifier.reward is not None:
        reason = f"The verifier wrote a reward of {trial.verifier.reward:g}, but {trial.files.harness} recorded none."
    if verdict.exception:
        reason = f"The trial ended in {verdict.exception}. {reason}"
    return verdict.because(reason)


def _how_far_the_tests_got(trial: Trial, termination: Termination) -> str:
    run = trial.verifier.run
    if run.stage == "tests":
        return f"the verifier's output stops {hang_of(trial).sentence}"
    if run.never_ran:
        return "the tests never ran"
    if run.tests:
        return "no test failed" if run.finished else "no test is seen to fail"
    if trial.verifier.output.strip():
        return "no test's result was recognised in the verifier's output"
    has_begun = termination.failed_in_the_verifier or (trial.result and trial.result.verifier_spans)
    if has_begun or trial.could_not_read("tests"):
        return f"{lacking(trial, 'tests')}, so it is not known whether the tests ran"
    if trial.result and trial.result.verifier_was_off:
        return "the verifier was turned off"
    if trial.result and "agent" in trial.result.began and "verifier" not in trial.result.began:
        return "no start of the verifier is recorded"
    return "it is not known whether the verifier ran"
