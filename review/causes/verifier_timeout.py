"""The verifier was killed at its limit."""

from parsers.model import Call
from review.case import Case
from review.cause import Cause, Kind
from review.causes.phrases import (
    call_words,
    calls_behind,
    numbers,
    sentence,
    unwritten,
)
from review.facts.verifier_progress import hang_of
from review.finding import Finding, Party
from review.text.english import capital, cited
from review.text.quoting import code
from review.text.times import about, length, total

KIND: Kind = "verifier-timeout"


def find(case: Case, culprit: Finding | None) -> Cause | None:
    trial, verdict = case.trial, case.verdict
    if not trial.verifier.killed:
        return None
    stage = hang_of(trial, name_finished=False).sentence
    killed = f"it was killed at its limit{_limit(case)}, {stage}"
    files = [case.termination.verifier_killed_in]
    if trial.verifier.output.strip():
        files.append(trial.files.test_output)
    if verdict.too_slow and verdict.basis in ("inferred", "measured"):
        return _by_a_slow_submission(case, culprit, tuple(files))
    running = case.termination.running
    also = ""
    if case.termination.timed_out:
        also = "the agent had already run out of time"
        if running:
            also += f", with {call_words(running)}, still running"
    calls = tuple(dict.fromkeys([*numbers([running]), *calls_behind(case, culprit, [])[:2]]))
    parties, reason = _whose(case)
    summary = sentence("The verifier timed out", killed, also, unwritten(case))
    return Cause(
        KIND,
        "the verifier timed out",
        summary,
        calls,
        tuple(files),
        parties,
        reason,
        error=f"killed {stage}",
        told=("unwritten",),
    )


def _by_a_slow_submission(case: Case, culprit: Finding | None, files: tuple[str, ...]) -> Cause:
    verdict, final = case.verdict, case.final_version
    title = f"{culprit.title if culprit else 'a slow submission'} made the verifier time out"
    work = f"{code(final.change.name)}, from call {final.written_in.n}," if final else "the submission"
    slow_runs = [run.call for run in final.runs if case.timeline.is_long(run.call)] if final else []
    slow = f"measured {verdict.margin}" if verdict.margin else _how_it_is_shown_slow(slow_runs)
    killed = f"the test that times it was killed at the verifier's limit{_limit(case)}"
    calls = numbers([*(culprit.flagged if culprit else ()), *slow_runs, final.written_in if final else None])
    summary = sentence(capital(title), f"{work} {slow}", killed)
    return Cause(
        KIND, title, summary, calls, files, ("model",), "its submission was too slow", error="a slow submission"
    )


def _how_it_is_shown_slow(slow_runs: list[Call]) -> str:
    if not slow_runs:
        return "has a quadratic loop in its plan"
    took = about(total(call.duration for call in slow_runs))
    return f"was run in {cited([call.n for call in slow_runs])}, which took {took}"


def _limit(case: Case) -> str:
    limit = case.trial.task.verifier_limit
    return f" of {length(limit)}" if limit else ""


def _whose(case: Case) -> tuple[tuple[Party, ...], str]:
    hang = hang_of(case.trial)
    if case.tests.has_a_failure:
        return ("model",), "a test had already failed when the verifier was killed"
    if hang.stage == "set-up":
        return ("infrastructure",), "the tests never ran"
    return ("model", "task", "infrastructure"), "nothing shows what kept the verifier so long"
