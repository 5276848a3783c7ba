"""What was recorded of a trial, its true verdict where that is another, and whose fault it is."""

from review.causes.phrases import tests_failed
from review.facts.verifier_progress import describe_passes, share_that_failed
from review.jobs.neighbours import Neighbours
from review.report.document import Document, Inline, Mono, Para, Strong, with_code
from review.report.run_in_numbers import other_models
from review.report.unannounced import unannounced_name
from review.review import Review
from review.text.english import capital
from review.text.gaps import lacking
from review.text.quoting import code
from review.text.times import length
from review.verdict.verdict import Basis

_BASES: dict[Basis, str] = {
    "reward": "by the verifier's reward",
    "tests": "by the tests that ran",
    "measured": "by measurement",
    "inferred": "inferred, not measured",
    "reviewer": "as ruled by the reviewer",
    "none": "the files don't decide it",
}
_BY_THE_TESTS = ("missing-output", "broken-code", "missed-threshold", "wrong-output")


def status(review: Review) -> Document:
    trial, verdict, budget = review.trial, review.verdict, review.case.budget
    words: list[Inline] = [Strong(f"Status: {'running' if trial.running else verdict.recorded}", verdict.recorded)]
    if facts := ", ".join(filter(None, _outcome(review))):
        words.append(f" ({facts})")
    words += [" for ", Mono(trial.name)]
    if trial.job:
        words += [" in ", Mono(trial.job)]
    agent = f" by {trial.result.agent}" if trial.result and trial.result.agent else ""
    if agent or trial.model:
        words.append(f", run{agent}{f' with {trial.model}' if trial.model else ''}")
    if budget:
        words.append(f", {length(budget.wall)} in all")
    return [Para([*words, f". {other_models(trial)}".rstrip()]), *_true_verdict(review)]


def _outcome(review: Review) -> list[str]:
    verdict, run = review.verdict, review.case.tests
    unscored = ""
    if verdict.recorded == "NONE" and not (verdict.exception or review.trial.running):
        unscored = "no score" if review.trial.result else "no result was read"
    reward = "" if verdict.reward is None else f"reward {verdict.reward:g}"
    tests = "" if review.trial.verifier.killed else tests_failed(review.case)  # The cause says how far it got.
    if tests and (skipped := sum(test.status == "skipped" for test in run.tests)) and "skipped" not in tests:
        tests += f", {skipped:,} skipped"
    if not tests and run.tests and verdict.basis == "reward" and verdict.actual == "PASS":
        passes = describe_passes(run).rstrip(".")
        tests = passes[0].lower() + passes[1:]
    return ["" if " " in verdict.exception else verdict.exception, unscored, reward, tests]


def _true_verdict(review: Review) -> Document:
    verdict, cause = review.verdict, review.cause
    reasons, basis = _reasons(review), _BASES[verdict.basis]
    if review.trial.running or (verdict.recorded == verdict.actual and verdict.basis == "reward" and not reasons):
        return []
    if cause and not cause.was_tested and verdict.basis == "none":
        basis = (
            "the work was never fairly tested" if cause.kind != "verifier-broke" else "the verifier gave no fair result"
        )
    label = Strong(f"True verdict: {verdict.actual}", verdict.actual)
    return [Para([label, f" ({basis}).", *(f" {reason}" for reason in reasons)])]


def _reasons(review: Review) -> list[str]:
    """Less those that the status or the cause gives."""
    verdict, cause, trial = review.verdict, review.cause, review.trial
    if verdict.basis == "reward":
        source = trial.result or trial.verifier
        return [verdict.reasons[0]] if len(source.rewards) > 1 or source.pass_mark != 1 else []
    is_told = cause and cause.basis == "rules" and (not cause.was_tested or trial.verifier.killed or not trial.result)
    if is_told and verdict.basis in ("none", "tests"):
        return []
    count = share_that_failed(review.case.tests)
    reasons = [each for each in verdict.reasons if each not in verdict.failures and not each.startswith(capital(count))]
    return [each.removeprefix(f"The trial ended in {verdict.exception}. ") for each in reasons]


def at_fault(review: Review, neighbours: Neighbours) -> Document:
    verdict, cause = review.verdict, review.cause
    party, reason = verdict.attribution, verdict.attribution_reason
    if not reason:
        return []
    if cause and (gap := lacking(review.trial, "transcript")) in cause.summary:
        reason = reason.replace(f"{gap}, so ", "")
    if not party:
        return [Para([Strong("At fault: undecided."), f" {capital(reason)}."])]
    is_by_the_tests = cause is not None and cause.kind in _BY_THE_TESTS and reason == cause.reason
    label = "At fault for the ERR" if (verdict.recorded, verdict.actual) == ("ERR", "PASS") else "At fault"
    if not is_by_the_tests:
        return [Para([Strong(f"{label}: the {party}."), f" {capital(reason)}."])]
    doubts = _doubts_about_the_task(review, neighbours)
    blamed = Strong(f"{label}: {'likely ' if doubts else ''}the {party},")
    return [Para([blamed, *with_code(" ".join([f" going by the tests: {reason}.", *doubts]))])]


def _doubts_about_the_task(review: Review, neighbours: Neighbours) -> list[str]:
    doubts = []
    if name := unannounced_name(review.case):
        doubts.append(f"But the tests need {code(name)}, a name that is in neither the task's text nor the transcript.")
    if neighbours.never_passed():
        doubts.append("With no pass to compare, a fault in the task is not ruled out.")
    elif neighbours.only_other_versions_passed:
        doubts.append("Only trials of another version of the task passed, going by its checksum.")
    return doubts
