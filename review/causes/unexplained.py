"""The two kinds that are left where no other is shown: a task whose own solution failed, and an unknown cause."""

from review.case import Case
from review.cause import Cause
from review.causes.phrases import (
    exception_told,
    exception_words,
    numbers,
    printed,
    sentence,
    tests_failed,
    what_was_left,
)
from review.facts.failure_words import outcome_of, test_names
from review.facts.failures import Failure
from review.facts.verifier_progress import last_words
from review.text.gaps import lacking
from review.verdict.verdict import rewards_disagree, rewards_in_words

_MOST_FILES = 3


def solution_failed(case: Case) -> Cause:
    outcome = tests_failed(case) or _outcome(case)
    summary = sentence("The task is broken", "its own solution failed", printed(case), outcome)
    reason = "no model ran, and the task's own solution did not pass its tests"
    files = case.tests.files or (case.trial.files.result,)
    return Cause(
        "task-broken", "the task's own solution failed", summary, (), files, ("task",), reason, told=("printed",)
    )


def unknown(case: Case) -> Cause:
    trial, doubt = case.trial, _why_it_may_be_no_loss(case)
    named = case.failures[0] if case.failures and case.failures[0].tests and not doubt else None
    unread = lacking(trial, "transcript") if trial.could_not_read("transcript") else ""
    return Cause(
        "unknown",
        "cause unknown",
        sentence("The cause is unknown", doubt or _what_the_verifier_said(case, named), unread),
        numbers([case.timeline.last_call]),
        tuple(dict.fromkeys([*case.tests.files, *(each.file for each in trial.unread)]))[:_MOST_FILES],
        reason="the cause is unknown",
        told=exception_told(case),
        failure=0 if named else None,
    )


def may_be_a_symptom(cause: Cause, case: Case) -> bool:
    """Every way of stopping early leaves the output missing, and a transcript that is unread may show one."""
    unread = (each for each in case.trial.unread if each.part == "transcript" and not each.is_only_printed)
    return cause.kind == "missing-output" and any(unread)


def why_it_stopped_is_unread(case: Case) -> Cause:
    unread = f"{lacking(case.trial, 'transcript')} to show why the agent stopped"
    summary = sentence(
        "The cause is unknown", what_was_left(case) or "something that the tests need was missing", unread
    )
    return unknown(case)._replace(summary=summary, told=("what-was-left",), failure=None)


def _why_it_may_be_no_loss(case: Case) -> str:
    trial = case.trial
    source = case.result if case.result.rewards else trial.verifier
    if rewards_disagree(source):
        rewards = rewards_in_words(source.rewards)
        return f"the rewards disagree ({rewards}), so it may not be a loss at all; --reward names the one that counts"
    if case.result.verifier_was_off:
        return "its config disables the verifier, so nothing tested the work, and it may not be a loss at all"
    if case.verdict.reward is None and trial.result is None:
        return f"{lacking(trial, 'result')}, so it may not be a loss at all"
    return ""


def _what_the_verifier_said(case: Case, named: Failure | None) -> str:
    """`named` is the first failure, where it has a test's name."""
    if named is None:
        return f"{tests_failed(case) if case.tests.failed else _outcome(case)}, and {last_words(case.trial)}"
    said = "" if named.symptom.error else last_words(case.trial)
    return "; ".join(filter(None, (f"{test_names(named)} {outcome_of(named)}", said, tests_failed(case))))


def _outcome(case: Case) -> str:
    reward, mark = case.verdict.reward, case.trial.verifier.pass_mark
    outcome = "there is no reward" if reward is None else f"the reward is {reward:g}"
    if reward is not None and mark != 1:
        outcome += f" against a pass mark of {mark:g}"
    return f"{outcome} after {exception_words(case)}" if case.verdict.exception else outcome
