"""The agent's process or its harness ended with an error, or in the middle of a call, with no final answer."""

import re

from review.cause import Cause, Kind
from review.causes.loss import Loss, call_words, numbers, sentence, spaced
from review.evidence.allowance import allowance_used_up
from review.evidence.ending import (
    KILLED_CODES,
    gist_of_error,
    has_answered,
    hit_output_limit,
    running_at_the_end,
    timed_out,
)
from review.evidence.harbor_exceptions import cause_of
from review.finding import Party
from review.text.quoting import quote

KIND: Kind = "agent-crashed"
_NO_ANSWER = re.compile(r"(?i)timed? ?out|connection|blocked|broken pipe|failed to send")
_BAD_ARGUMENTS = re.compile(r"(?i)\b(?:invalid|unknown|unrecognized) (?:flag|option)|\busage: |command too long")


def find(loss: Loss) -> Cause | None:
    trial = loss.trial
    if has_answered(trial) or timed_out(trial) or hit_output_limit(trial) or allowance_used_up(trial):
        return None
    if not (found := _sign(loss)):
        return None
    title, how, file = found
    running = running_at_the_end(loss.context)
    clauses = [spaced("it ended", loss.when(), how)]
    if trial.exit.error:
        clauses.append(f"it printed {quote(trial.exit.error)}")
    if running:
        clauses.append(f"{call_words(running)}, had not returned")
    summary = sentence("The agent crashed", *clauses, loss.what_was_left())
    parties: tuple[Party, ...] = ("harness",)
    reason = "the agent's own program failed before the model had finished"
    if trial.exit.code in KILLED_CODES or not (loss.result.exception or trial.exit.code):
        parties, reason = ("harness", "infrastructure", "model"), "nothing records what ended it"
    elif _may_be_the_sandbox(f"{loss.result.exception} {gist_of_error(loss.result.exception_message)[:300]}"):
        parties, reason = ("harness", "infrastructure"), "its error may come from a sandbox that had stopped answering"
    error = trial.exit.error or loss.exception_words()
    return Cause(KIND, title, summary, numbers([running, loss.last_call]), (file,), parties, reason, error=error)


def _may_be_the_sandbox(error: str) -> bool:
    """A program that rejects its arguments has answered."""
    return bool(_NO_ANSWER.search(error)) and not _BAD_ARGUMENTS.search(error)


def _sign(loss: Loss) -> tuple[str, str, str] | None:
    """The title, how it ended, and the file that says so."""
    trial, result = loss.trial, loss.result
    if code := trial.exit.code:
        return f"the agent exited with code {code}", f"with exit code {code}", trial.exit.code_source
    if result.exception and cause_of(result.exception) not in ("verifier", "provider"):
        return f"the agent crashed with {result.exception}", f"with {loss.exception_words()}", result.exception_source
    if trial.exit.shell_ended:
        return "the agent's terminal closed", "when its terminal closed", "trial.log"
    if trial.exit.error and trial.session and trial.session.ending.made_calls:
        return "the agent ended on an error", "with no final answer", trial.exit.error_source
    running = running_at_the_end(loss.context)
    # A transcript that is cut short may only have lost the result.
    if trial.result and trial.session and running and running.state == "open" and not trial.session.cut:
        return (
            "the agent stopped in the middle of a call",
            "with no final answer and no error",
            loss.facts.transcript[0],
        )
    return None
