"""The tests never ran, or their reward could not be read, and the submission is not the reason."""

import re

from parsers.harbor.plain_output import failed_set_up
from parsers.harbor.pytest_output import tally
from parsers.harbor.traces import first_error
from parsers.harbor.verifier import TEST_OUTPUT
from parsers.model import Call
from review.cause import MOST_CALLS, Cause, Kind
from review.causes.loss import Loss, numbers, sentence
from review.evidence.ending import timed_out
from review.evidence.harbor_exceptions import cause_of
from review.evidence.verifier_tests import describe_passes, failing
from review.finding import Party
from review.text.english import cited
from review.text.quoting import quote

KIND: Kind = "verifier-broke"
_OPENING = "The verifier broke"
_AROUND_THE_TESTS = ("AddTestsDirError", "DownloadVerifierDirError")
_PACKAGES_LOCKED = r"Could not get lock|dpkg was interrupted|dpkg frontend lock"
_NETWORK_OR_PACKAGES = r"(?i)^E: |^curl: \(|download|fetch|resolve|network|connect|timed out|no space left|not found"
_INSTALLS = re.compile(r"\b(?:apt(?:-get)?|dpkg) [^\n]{0,60}\b(?:install|update|upgrade|configure)\b")


def find(loss: Loss) -> Cause | None:
    verifier = loss.trial.verifier
    if verifier.killed or failing(loss.trial) or _is_about_the_work(loss):
        return None
    if verifier.never_ran:
        return _never_ran(loss)
    return _unread_reward(loss) or _passed_without_reward(loss)


def _is_about_the_work(loss: Loss) -> bool:
    """The verifier stopped at something of the agent's: its code, or a file or module that it was to make."""
    context = loss.context
    for failure in loss.facts.failures:
        symptom = failure.symptom
        name = symptom.path.rpartition("/")[2]
        if symptom.nature == "crash" or (name and (name in context.instruction or context.mentions(name))):
            return True
        if loss.trial.verifier.load_error and not (name and context.instruction):
            return True  # The tests import the work, and nothing shows that the fault is elsewhere.
    return False


def _never_ran(loss: Loss) -> Cause:
    verifier = loss.trial.verifier
    error = verifier.load_error or failed_set_up(verifier.output) or first_error(verifier.output) or verifier.never_ran
    clauses = [f"no test ran, after {quote(error, 130)}"]
    parties: tuple[Party, ...] = ("infrastructure",)
    reason = "the verifier could not set up its tests"
    installs = _installs_left_behind(loss) if re.search(_PACKAGES_LOCKED, error) else []
    if installs:
        where = cited([call.n for call in installs])
        clauses.append(f"the agent's own use of the package manager, in {where}, may be what left it in that state")
        parties, reason = ("model", "infrastructure"), "the agent's own install may be what blocked the verifier's"
    elif not (re.search(_NETWORK_OR_PACKAGES, error) or failed_set_up(verifier.output)):
        parties = ("infrastructure", "task", "model")
        reason = "nothing shows why the verifier's own tools failed"
    if timed_out(loss.trial):
        clauses.append("the agent had also run out of time")
    summary = sentence(_OPENING, *clauses)
    return Cause(KIND, "the tests never ran", summary, numbers(installs), (TEST_OUTPUT,), parties, reason, error=error)


def _installs_left_behind(loss: Loss) -> list[Call]:
    """The uses of the package manager that were put in the background, or not seen to end well."""
    left = []
    for call in loss.trial.calls:
        if _INSTALLS.search(call.command) and not call.process.queued:
            activity = loss.context.activity(call)
            if not activity.finished or any(command.background for command in activity.script.commands):
                left.append(call)
    return left[-MOST_CALLS:]


def _unread_reward(loss: Loss) -> Cause | None:
    result, verifier = loss.result, loss.trial.verifier
    was_refused = (
        result.reward is None and verifier.reward is not None and result.exception and not timed_out(loss.trial)
    )
    if not (was_refused or cause_of(result.exception) == "verifier" or result.exception in _AROUND_THE_TESTS):
        return None
    if result.exception in _AROUND_THE_TESTS:
        summary = sentence(_OPENING, f"its files could not be copied, with {loss.exception_words()}")
        reason = "the verifier's files could not be copied"
        source = (result.exception_source,)
        return Cause(
            KIND, "the verifier broke", summary, (), source, ("infrastructure",), reason, error=result.exception
        )
    unread = f"Harbor could not read a reward, with {loss.exception_words()}"
    title = "the verifier left no usable reward"
    if was_refused:
        unread = f"it wrote a reward of {verifier.reward:g}, which Harbor refused with {loss.exception_words()}"
        title = f"Harbor refused the verifier's reward of {verifier.reward:g}"
    summary = sentence(_OPENING, unread, _what_the_output_shows(loss))
    files = (result.exception_source, TEST_OUTPUT) if verifier.output.strip() else (result.exception_source,)
    return Cause(
        KIND, title, summary, (), files, ("task",), "the verifier left no usable reward", error=result.exception
    )


def _what_the_output_shows(loss: Loss) -> str:
    if loss.trial.verifier.tests:
        return _passes(loss)
    error = first_error(loss.trial.verifier.output)
    return f"its first error is {quote(error)}" if error else ""


def _passed_without_reward(loss: Loss) -> Cause | None:
    """A script may check more after pytest, so an error outside the tests leaves the reward standing."""
    verifier, reward = loss.trial.verifier, loss.facts.verdict.reward
    if reward != 0 or not verifier.finished or not tally(verifier.tests)["passed"]:
        return None
    if first_error(verifier.output.rpartition(" passed")[2]):
        return None
    summary = sentence(_OPENING, f"{_passes(loss)}, yet the reward is 0")
    reason = "the verifier's reward contradicts its own tests"
    return Cause(
        KIND, "no test failed, but the reward is 0", summary, (), (TEST_OUTPUT, "result.json"), ("task",), reason
    )


def _passes(loss: Loss) -> str:
    tests = loss.trial.verifier.tests
    if tally(tests)["passed"] == len(tests) and loss.trial.verifier.finished:
        return f"every test passed ({len(tests)} of {len(tests)})"
    words = describe_passes(loss.trial).rstrip(".")
    return words[0].lower() + words[1:]
