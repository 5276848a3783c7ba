"""The kinds in which the verifier gave no fair result."""

import re

from parsers.files.text import one_line
from parsers.model import Call
from parsers.testrun import TestRun, tally
from review.case import Case
from review.cause import MOST_CALLS, Cause, Told
from review.causes.phrases import (
    call_words,
    calls_behind,
    exception_message,
    exception_told,
    exception_words,
    numbers,
    sentence,
    unwritten,
)
from review.facts.failure_words import likewise, outcome_of, test_names
from review.facts.failures import files_behind
from review.facts.verifier_progress import describe_passes, falls_short, hang_of, last_words
from review.finding import Finding, Party
from review.prose.messages import NAMES_A_TIMEOUT, NETWORK_OR_PACKAGES, PACKAGES_LOCKED
from review.text.english import capital, cited, counted
from review.text.quoting import code, plain, quote, quote_error
from review.text.times import about, length, total

_BROKE = "The verifier broke"
_INSTALLS = re.compile(r"\b(?:apt(?:-get)?|dpkg) [^\n]{0,60}\b(?:install|update|upgrade|configure)\b")


def verifier_broke(case: Case, culprit: Finding | None) -> Cause | None:
    """The tests never ran, or their reward could not be read, and the submission is not the reason."""
    if case.trial.verifier.killed:
        return None
    explained = [each.symptom for each in case.failures if each.symptom.error and each.symptom.nature != "unclear"]
    if explained and all(symptom.nature in ("outside", "verifier") for symptom in explained):
        return _not_by_the_work(case)
    if falls_short(case.tests) or _is_about_the_work(case):
        return None
    if case.tests.never_ran:
        return _never_ran(case)
    return _lacked_a_tool(case) or _never_started(case) or _unread_reward(case) or _passed_without_reward(case)


def _not_by_the_work(case: Case) -> Cause | None:
    first, run = case.failures[0], case.tests
    if first.tests and not run.error and not all(test.error.message for test in run.failed):
        return None  # Some others failed, for reasons that are not known.
    error = first.symptom.error
    failed = f"{test_names(first) if first.tests else 'it'} failed with {quote_error(error, 150)}{likewise(first)}"
    title, reason = "the verifier's own script failed", "the verifier's own script or runner failed, and not the work"
    parties: tuple[Party, ...] = ("task", "infrastructure")
    if first.symptom.nature == "outside":
        title, reason = "a service that the verifier needs failed", "a judge or a site that the tests need failed"
        parties = ("infrastructure",)
    passed, files = tally(run.tests)["passed"], files_behind(run, [first])
    summary = sentence(
        _BROKE, failed, f"{run.at_least}{counted(passed, 'other')} passed" if passed and first.tests else ""
    )
    return Cause("verifier-broke", title, summary, (), files, parties, reason, error=error, failure=0)


def _lacked_a_tool(case: Case) -> Cause | None:
    """Its script stopped for a module or a program that neither the task nor the agent ever names."""
    symptom = case.failures[0].symptom if case.failures else None
    if case.tests.tests or not symptom or symptom.nature != "missing" or not case.instruction.text:
        return None
    if not symptom.path or "/" in symptom.path or "." in symptom.path:
        return None
    summary = sentence(_BROKE, f"it failed with {quote_error(symptom.error, 150)}", "the task doesn't name that")
    title, reason = "the verifier lacked one of its tools", "the verifier lacked something that the task never names"
    parties: tuple[Party, ...] = ("task", "infrastructure")
    return Cause(
        "verifier-broke", title, summary, (), case.tests.files, parties, reason, error=symptom.error, failure=0
    )


def _never_started(case: Case) -> Cause | None:
    """A verifier may have a sandbox of its own."""
    end = case.termination
    if end.exception_kind != "set-up" or "verifier" not in case.result.began or case.tests.files:
        return None
    summary = sentence(_BROKE, f"it could not be started, with {exception_words(case)}")
    title, reason = "the verifier never started", "the verifier's own sandbox did not start"
    cause = Cause("verifier-broke", title, summary, (), (end.source,), ("infrastructure",), reason)
    return cause._replace(error=end.exception, told=exception_told(case))


def _is_about_the_work(case: Case) -> bool:
    """The verifier stopped at something of the agent's: its code, or a file or module that it was to make."""
    for failure in case.failures:
        symptom = failure.symptom
        name = symptom.path.rpartition("/")[2]
        if symptom.nature == "crash" or (name and (name in case.instruction.text or case.workspace.mentions(name))):
            return True
        if symptom.path.startswith(("./", "../")):
            return True  # Only the project's own modules are imported so.
        if case.tests.load_error and not (name and case.instruction.text):
            return True  # The tests import the work, and nothing shows that the fault is elsewhere.
    return False


def _never_ran(case: Case) -> Cause:
    run = case.tests
    error = run.load_error or run.fetch_error or run.script_error or run.never_ran
    clauses = [f"no test ran, after {quote_error(error, 160)}"]
    parties: tuple[Party, ...] = ("infrastructure",)
    reason = "the verifier could not set up its tests"
    installs = _installs_left_behind(case) if PACKAGES_LOCKED.search(error) else []
    if installs:
        where = cited([call.n for call in installs])
        clauses.append(f"the agent's own use of the package manager, in {where}, may be what left it in that state")
        parties, reason = ("model", "infrastructure"), "the agent's own install may be what blocked the verifier's"
    elif not (NETWORK_OR_PACKAGES.search(error) or run.fetch_error):
        parties = ("infrastructure", "task", "model")
        reason = "it is not known why the verifier's own tools failed"
    if case.termination.timed_out:
        clauses.append("the agent had also run out of time")
    summary = sentence(_BROKE, *clauses)
    return Cause(
        "verifier-broke",
        "the tests never ran",
        summary,
        numbers(installs),
        run.files,
        parties,
        reason,
        error=error,
    )


def _installs_left_behind(case: Case) -> list[Call]:
    """The uses of the package manager that were put in the background, or not seen to end well."""
    left = []
    for call in case.trial.calls:
        if _INSTALLS.search(call.command) and not call.process.queued:
            activity = case.workspace.activity(call)
            was_killed = call.failed and call.exit_code is None
            if was_killed or not activity.finished or any(command.background for command in activity.script.commands):
                left.append(call)
    return left[-MOST_CALLS:]


def _unread_reward(case: Case) -> Cause | None:
    end, verifier, files = case.termination, case.trial.verifier, case.trial.files
    if end.exception_kind == "verifier-files":
        summary = sentence(_BROKE, f"its files could not be copied, with {exception_words(case)}")
        reason = "the verifier's files could not be copied"
        cause = Cause("verifier-broke", "the verifier broke", summary, (), (end.source,), ("infrastructure",), reason)
        return cause._replace(error=end.exception, told=exception_told(case))
    if end.exception_kind == "tests-unread":
        return _unread_tests(case)
    title = reason = "the verifier left no usable reward"
    if case.result.reward is None and verifier.reward is not None and end.exception and not end.timed_out:
        unread = f"it wrote a reward of {verifier.reward:g}, which {files.harness} refused with {exception_words(case)}"
        title = f"{files.harness} refused the verifier's reward of {verifier.reward:g}"
    elif end.failed_in_the_verifier:
        unread = f"{files.harness} could not read a reward, with {exception_words(case)}"
    else:
        return None
    summary = sentence(_BROKE, unread, _what_the_output_shows(case.tests))
    return Cause(
        "verifier-broke",
        title,
        summary,
        (),
        (end.source, *case.tests.files),
        ("task",),
        reason,
        error=end.exception,
        told=exception_told(case),
    )


def _unread_tests(case: Case) -> Cause:
    end, files = case.termination, case.trial.files
    unread = f"{files.harness} got no results from the tests, and recorded {end.exception}"
    why = plain(one_line(exception_message(case), 110))  # The words may be the reader's own, and so no quotation.
    overran = "the agent had also run out of time" if end.timed_out else ""
    has_stopped = case.tests.stage in ("set-up", "collection", "tests")
    shown = f"the output stops {hang_of(case.trial).sentence}" if has_stopped else _what_the_output_shows(case.tests)
    summary = sentence(_BROKE, unread, why, shown, overran)
    title, reason = "the tests' results were not recorded", "it is not known what kept the results from the harness"
    parties: tuple[Party, ...] = ("harness", "infrastructure", "task")
    return Cause(
        "verifier-broke",
        title,
        summary,
        (),
        (end.source, *case.tests.files),
        parties,
        reason,
        error=end.exception,
        told=("exception",),
    )


def _what_the_output_shows(run: TestRun) -> str:
    if run.tests:
        return _passes(run)
    return f"its first error is {quote(run.script_error)}" if run.script_error else ""


def _passed_without_reward(case: Case) -> Cause | None:
    """A script may check more after the tests, so anything else that it printed leaves the reward standing."""
    run, files = case.tests, (*case.tests.files, case.trial.files.result)
    if case.verdict.reward != 0 or not run.finished or not tally(run.tests)["passed"] or run.script_error:
        return None
    from review.facts.weighing import beside_the_tests  # Other losses don't wait for this import.

    if run.unread or not run.counts_every_test or case.failures or beside_the_tests(case.trial.verifier.output):
        return None
    summary = sentence(_BROKE, f"{_passes(run)}, yet the reward is 0")
    reason = "the verifier's reward contradicts its own tests"
    return Cause("verifier-broke", "no test failed, but the reward is 0", summary, (), files, ("task",), reason)


def _passes(run: TestRun) -> str:
    if tally(run.tests)["passed"] == len(run.tests) and run.finished and run.counts_every_test:
        return f"every test passed ({run.total} of {run.total})"
    words = describe_passes(run).rstrip(".")
    return words[0].lower() + words[1:]


def verifier_timeout(case: Case, culprit: Finding | None) -> Cause | None:
    """The verifier was killed at its limit."""
    trial, verdict = case.trial, case.verdict
    if not trial.verifier.killed:
        return None
    stage = hang_of(trial, name_finished=False).sentence
    killed = f"{_how_it_was_killed(case)}, {stage}"
    files = (case.termination.verifier_killed_in, *case.tests.files)
    if verdict.too_slow and verdict.basis in ("inferred", "measured"):
        return _by_a_slow_submission(case, culprit, files)
    running = case.termination.running
    also = ""
    if case.termination.timed_out:
        also = "the agent had already run out of time"
        if running:
            also += f", with {call_words(running)}, still running"
    calls = tuple(dict.fromkeys([*numbers([running]), *calls_behind(case, culprit, case.leads())[:2]]))
    parties, reason = _whose(case)
    first = "".join(f"{test_names(each)} {outcome_of(each)}" for each in case.failures[:1] if each.tests)
    said = last_words(trial) if case.tests.failed and case.tests.error else ""
    summary = sentence("The verifier timed out", killed, first or said, also, unwritten(case))
    return Cause(
        "verifier-timeout",
        "the verifier timed out",
        summary,
        calls,
        files,
        parties,
        reason,
        error=f"killed {stage}",
        told=("unwritten", *_limit_told(case)),
        failure=0 if first else None,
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
        "verifier-timeout",
        title,
        summary,
        calls,
        files,
        ("model",),
        "its submission was too slow",
        error="a slow submission",
        told=_limit_told(case),
    )


def _how_it_is_shown_slow(slow_runs: list[Call]) -> str:
    if not slow_runs:
        return "has a quadratic loop in its plan"
    took = about(total(call.duration for call in slow_runs))
    return f"was run in {cited([call.n for call in slow_runs])}, which took {took}"


def _limit(case: Case) -> str:
    limit = case.trial.task.verifier_limit
    return f" of {length(limit)}" if limit else ""


def _how_it_was_killed(case: Case) -> str:
    """A harness may try the verifier again, and the output may then be of several tries."""
    limit, spans = case.trial.task.verifier_limit, case.result.verifier_spans
    if limit and spans and (seconds := spans[-1][1] - spans[-1][0]) >= 2 * limit:
        return f"its phase lasted {length(seconds)}, with a limit of {length(limit)} for one try, and it was killed"
    return f"it was killed at its limit{_limit(case)}"


def _limit_told(case: Case) -> tuple[Told, ...]:
    """The limit is all that the timeout's own message has."""
    return ("exception",) if _limit(case) and not case.termination.timed_out else ()


def _whose(case: Case) -> tuple[tuple[Party, ...], str]:
    hang = hang_of(case.trial)
    run = case.tests
    errors = [test.error.message or (run.error.message if run.error else "") for test in run.failed]
    if sum(bool(NAMES_A_TIMEOUT.search(error)) for error in errors) > 1:
        return ("model",), "its work timed out in the tests, which is likely what used up the verifier's time"
    if case.tests.has_a_failure:
        return ("model",), "a test had already failed when the verifier was killed"
    if hang.stage == "set-up":
        return ("infrastructure",), "the tests never ran"
    return ("model", "task", "infrastructure"), "it is not known what kept the verifier so long"
