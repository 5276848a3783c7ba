"""The verifier was killed at its limit."""

from review.cause import Cause, Kind
from review.causes.loss import TEST_OUTPUT, Loss, numbers, sentence
from review.evidence.ending import running_at_the_end, timed_out
from review.evidence.verifier_tests import failing, hang_of
from review.finding import Party
from review.text.english import cited
from review.text.times import length

KIND: Kind = "verifier-timeout"


def find(loss: Loss) -> Cause | None:
    trial, verdict = loss.trial, loss.facts.verdict
    if not trial.verifier.killed:
        return None
    limit = f" of {length(trial.task.verifier_limit)}" if trial.task.verifier_limit else ""
    killed = f"it was killed at its limit{limit}, {hang_of(trial, name_finished=False).sentence}"
    files = [loss.result.exception_source if verdict.exception == "VerifierTimeoutError" else "trial.log"]
    if trial.verifier.output.strip():
        files.append(TEST_OUTPUT)
    if verdict.too_slow:
        return _by_a_slow_submission(loss, killed, tuple(files))
    also = "the agent had already run out of time" if timed_out(trial) else ""
    calls = tuple(dict.fromkeys([*numbers([running_at_the_end(loss.context)]), *loss.calls_behind([])[:2]]))
    parties, reason = _whose(loss)
    summary = sentence("The verifier timed out", killed, also)
    return Cause(KIND, "the verifier timed out", summary, calls, tuple(files), parties, reason)


def _by_a_slow_submission(loss: Loss, killed: str, files: tuple[str, ...]) -> Cause:
    culprit, verdict = loss.culprit, loss.facts.verdict
    slow = f"which measured {verdict.margin}" if verdict.margin else "which the transcript shows to be slow"
    why = f"that test times the submission, {slow}"
    calls = loss.calls_behind([])
    opening = "A slow submission made the verifier time out"
    if culprit:
        opening = f"{culprit.title[:1].upper()}{culprit.title[1:]} made the verifier time out"
        why += f" (see {cited(culprit.numbers)})" if culprit.calls else ""
        calls = numbers(culprit.calls) or calls
    title = opening[0].lower() + opening[1:]
    return Cause(KIND, title, sentence(opening, killed, why), calls, files, ("model",), "its submission was too slow")


def _whose(loss: Loss) -> tuple[tuple[Party, ...], str]:
    hang = hang_of(loss.trial)
    if hang.failed or failing(loss.trial):
        return ("model",), "a test had already failed when the verifier was killed"
    if hang.stage == "set-up":
        return ("infrastructure",), "the tests never ran"
    return ("model", "task", "infrastructure"), "nothing shows what kept the verifier so long"
