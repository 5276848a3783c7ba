"""How a run ended: its last words, why it stopped, and what was running."""

import re
from typing import Literal, NamedTuple

from parsers.files.json_values import decode, dig, string
from parsers.model import Call, Duration, Message, Session, Trial
from review.evidence.context import Context
from review.evidence.harbor_exceptions import cause_of
from review.evidence.idle import silence_at_the_end

EndingKind = Literal["running", "answer", "error", "killed", "cut-off", "unknown"]

KILLED_CODES = (137, 143, -9, -15)
"""The exit codes of a process that a signal ended."""

_OUTPUT_LIMIT = r"Output(?:Token|Length)ExceededError|exceeded (?:the )?\d* ?output token"
_STOPPED_FROM_OUTSIDE = ("AgentTimeoutError", "CancelledError")


class HowItEnded(NamedTuple):
    kind: EndingKind
    last_words: str = ""
    said_in: Call | None = None
    """The call that those came with, where they are not the last response's."""
    stop_reason: str = ""
    running: Call | None = None
    """The call whose command had not ended."""
    awaited: Duration = Duration()
    """How long a last request to the model had gone unanswered."""
    finished_in: Call | None = None
    """The call by which it said that it was done, where its agent has one for that."""


def how_it_ended(context: Context) -> HowItEnded:
    trial, session = context.trial, context.trial.session
    if session is None:
        return HowItEnded(_kind(trial))
    words, said_in = _last_words(session)
    ending = session.ending
    stop_reason = ending.stop_word
    if not stop_reason and ending.stop in ("error", "aborted", "length"):
        stop_reason = ending.stop
    finishes = [call for call in session.calls[-1:] if call.kind == "finish" and ending.kind == "answer"]
    return HowItEnded(
        kind=_kind(trial),
        last_words=words,
        said_in=said_in,
        stop_reason=stop_reason,
        running=running_at_the_end(context),
        awaited=awaited_response(session),
        finished_in=finishes[0] if finishes else None,
    )


def _kind(trial: Trial) -> EndingKind:
    session = trial.session
    exception = trial.result.exception if trial.result else ""
    if trial.running:
        return "running"
    if trial.exit.by_provider or (session and session.ending.kind == "error"):
        return "error"
    if has_answered(trial):
        return "answer"
    if exception in _STOPPED_FROM_OUTSIDE or trial.exit.code in KILLED_CODES:
        return "killed"
    reached_the_verifier = cause_of(exception) == "verifier" or (trial.result and trial.result.verifier_spans)
    if trial.exit.code or (exception and not reached_the_verifier):
        return "error"
    return "cut-off" if session else "unknown"


def has_answered(trial: Trial) -> bool:
    return trial.session is not None and trial.session.ending.kind == "answer" and not trial.exit.by_provider


def last_at_work(trial: Trial) -> Call | None:
    """The last call that is neither a poll nor a mark that the task is complete."""
    return next((call for call in reversed(calls_in_time(trial)) if call.kind != "finish" and not call.waits_for), None)


def timed_out(trial: Trial) -> bool:
    return trial.result is not None and trial.result.exception == "AgentTimeoutError"


def tokens_not_in_transcript(trial: Trial) -> int:
    """How many more output tokens Harbor counted in a run that was stopped. A whole response has input too."""
    if not (trial.result and trial.session and timed_out(trial)) or trial.result.usage.input <= trial.usage.input:
        return 0
    return max(trial.result.usage.output - trial.usage.output, 0)


def silence_in_a_whole_transcript(trial: Trial) -> Duration:
    """Unknown where the transcript lacks its last steps, since they would explain it."""
    return Duration() if tokens_not_in_transcript(trial) else silence_at_the_end(trial)


def hit_output_limit(trial: Trial) -> bool:
    """The run ended because a response was longer than it was allowed to be."""
    texts = [trial.exit.error, trial.result.exception if trial.result else ""]
    if trial.session and trial.session.ending.kind == "error":
        texts.append(trial.session.ending.text)
    return any(re.search(_OUTPUT_LIMIT, text) for text in texts)


def _last_words(session: Session) -> tuple[str, Call | None]:
    ending = session.ending
    if words := ending.text or ending.words or ending.reasoning:
        return words.strip(), None
    for step in reversed(session.steps):
        if isinstance(step, Call) and not step.abandoned and (words := step.text or step.reasoning).strip():
            return words.strip(), step
        if isinstance(step, Message) and step.kind == "says" and step.text.strip():
            return step.text.strip(), None
    return "", None


def calls_in_time(trial: Trial) -> list[Call]:
    """The root agent's calls that count: not too late, and not on a branch that it left."""
    if trial.session is None:
        return []
    return [call for call in trial.session.calls if not (call.too_late or call.abandoned)]


def running_at_the_end(context: Context) -> Call | None:
    session, calls = context.trial.session, calls_in_time(context.trial)
    if session is None or not calls:
        return None
    if call := awaited_to_the_end(context, session):
        return call
    if session.ending.kind != "cut-off":
        return None
    unanswered = [call for call in calls[-calls[-1].batch :] if call.state == "open"]
    last = max(unanswered, key=lambda call: call.duration.known or 0, default=None)
    return context.call(last.waits_for or last.n) if last else None


def awaited_to_the_end(context: Context, session: Session) -> Call | None:
    """The command that never ended, and that still had the terminal or kept the agent's last response waiting."""
    calls = [call for call in session.calls if not call.too_late]
    if session.ending.kind == "answer":
        held = [
            call for call in calls if call.intent.typed and call.process.still_running and not call.process.background
        ]
        return next(filter(context.is_long, reversed(held)), None)
    if session.ending.kind != "cut-off" or not calls:
        return None
    for call in calls[-calls[-1].batch :]:
        started = context.call(call.waits_for or call.n)
        if (
            started.process.still_running
            and started.state == "done"
            and (call.waits_for or not started.process.background)
        ):
            return started
    return None


def awaited_response(session: Session) -> Duration:
    last = session.steps[-1] if session.steps else None
    if session.awaiting_model and isinstance(last, Message) and last.kind == "response":
        return last.response
    return Duration()


def gist_of_error(message: str) -> str:
    """An error's own words, without the JSON, the HTML or the command that they come in."""
    message = message[:20_000]
    if failed := re.match(r"Command failed \(exit -?\d+\)", message):
        return failed[0]
    if title := re.search(r"<title>([^<]{1,200})</title>", message):
        return f"{message.partition('<')[0].strip()} {title[1]}".strip()
    start, end = message.find("{"), message.rfind("}")
    return _message_in(message[start : end + 1]) if 0 <= start < end and '"message"' in message else message.strip()


def _message_in(text: str) -> str:
    try:
        document = decode(text.encode(errors="replace"))[0]
    except ValueError:
        return text
    return string(dig(document, "error", "message") or dig(document, "message")) or text
