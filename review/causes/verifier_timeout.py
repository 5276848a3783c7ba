"""The verifier was killed at its limit."""

from parsers.harbor.verifier import TEST_OUTPUT
from parsers.model import Call
from review.cause import Cause, Kind
from review.causes.loss import Loss, call_words, numbers, sentence
from review.evidence.ending import running_at_the_end, timed_out
from review.evidence.verifier_tests import failing, hang_of
from review.finding import Party
from review.text.english import capital, cited
from review.text.quoting import code
from review.text.times import about, length, total

KIND: Kind = "verifier-timeout"


def find(loss: Loss) -> Cause | None:
    trial, verdict = loss.trial, loss.facts.verdict
    if not trial.verifier.killed:
        return None
    stage = hang_of(trial, name_finished=False).sentence
    killed = f"it was killed at its limit{_limit(loss)}, {stage}"
    files = [loss.result.exception_source if verdict.exception == "VerifierTimeoutError" else "trial.log"]
    if trial.verifier.output.strip():
        files.append(TEST_OUTPUT)
    if verdict.too_slow and verdict.basis in ("inferred", "measured"):
        return _by_a_slow_submission(loss, tuple(files))
    running = running_at_the_end(loss.context)
    also = ""
    if timed_out(trial):
        also = "the agent had already run out of time"
        if running:
            also += f", with {call_words(running)}, still running"
    calls = tuple(dict.fromkeys([*numbers([running]), *loss.calls_behind([])[:2]]))
    parties, reason = _whose(loss)
    summary = sentence("The verifier timed out", killed, also, loss.unwritten())
    return Cause(KIND, "the verifier timed out", summary, calls, tuple(files), parties, reason, error=f"killed {stage}")


def _by_a_slow_submission(loss: Loss, files: tuple[str, ...]) -> Cause:
    culprit, verdict, final = loss.culprit, loss.facts.verdict, loss.facts.final
    title = f"{culprit.title if culprit else 'a slow submission'} made the verifier time out"
    work = f"{code(final.change.name)}, from call {final.written_in.n}," if final else "the submission"
    slow_runs = [run.call for run in final.runs if loss.context.is_long(run.call)] if final else []
    slow = f"measured {verdict.margin}" if verdict.margin else _how_it_is_shown_slow(slow_runs)
    killed = f"the test that times it was killed at the verifier's limit{_limit(loss)}"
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


def _limit(loss: Loss) -> str:
    limit = loss.trial.task.verifier_limit
    return f" of {length(limit)}" if limit else ""


def _whose(loss: Loss) -> tuple[tuple[Party, ...], str]:
    hang = hang_of(loss.trial)
    if hang.failed or failing(loss.trial):
        return ("model",), "a test had already failed when the verifier was killed"
    if hang.stage == "set-up":
        return ("infrastructure",), "the tests never ran"
    return ("model", "task", "infrastructure"), "nothing shows what kept the verifier so long"
