"""How a run ended, in words."""

from parsers.files.text import one_line
from review.evidence.ending import EndingKind, gist_of_error
from review.report.document import Bullets, Code, Document, Inline, Mono, Strong, Words
from review.review import Review
from review.text.quoting import quote, quote_end
from review.text.steps import what
from review.text.times import about

_KINDS: dict[EndingKind, str] = {
    "running": "It is still running.",
    "answer": "The agent gave a final answer.",
    "error": "It ended on an error, with no final answer.",
    "killed": "The agent was stopped before any final answer.",
    "cut-off": "The transcript ends with no final answer.",
    "unknown": "There is no transcript to show how it ended.",
}
_WITH_NO_TRANSCRIPT: dict[EndingKind, str] = {"error": "It ended on an error.", "killed": "The agent was stopped."}
_LONGEST_WORDS = 240
_LONGEST_MESSAGE = 20_000


def ending_blocks(review: Review, already_said: str = "") -> Document:
    """What a sentence above them has said already is left out."""
    ending, trial = review.ending, review.trial
    items: list[Words] = [_opening(review)]
    if ending.last_words and ending.last_words[-40:] not in already_said and not _is_the_error(review):
        where = f", with call {ending.said_in.n}" if ending.said_in else ""
        items.append([Strong(f"Last words{where}:"), f" {_shortened(ending.last_words, ending.kind)}"])
    if trial.result and trial.result.exception:
        message = gist_of_error(trial.result.exception_message)
        if message and one_line(message, 200)[-30:] not in already_said:
            items.append([Strong(f"{trial.result.exception}:"), f" {one_line(message, 300)}"])
    if trial.exit.error and trial.exit.error[:40] not in already_said:
        items.append([Strong("The agent printed:"), f" {quote(trial.exit.error, 300)}"])
    if call := ending.running:
        so_far = f", after {about(call.duration)}" if (call.duration.known or 0) >= 1 else ""
        running: list[Inline] = [Strong("Still running:"), f" call {call.n}{so_far}"]
        is_in_the_evidence = already_said and call.n in review.cause_calls
        items.append([*running, "."] if is_in_the_evidence else [*running, ": ", Mono(what(call, 90))])
    elif ending.awaited.known:
        items.append([Strong("Still running:"), f" a request to the model, after {about(ending.awaited)}."])
    return [Bullets(items)]


def exception_in_full(review: Review) -> Document:
    """Its whole message, where a line can't hold it."""
    message = review.trial.result.exception_message.strip() if review.trial.result else ""
    if message == one_line(gist_of_error(message), 300):
        return []
    return [Code(message[:_LONGEST_MESSAGE])]


def _opening(review: Review) -> Words:
    ending, code = review.ending, review.trial.exit.code
    words = _KINDS[ending.kind]
    if review.trial.session is None:
        words = _WITH_NO_TRANSCRIPT.get(ending.kind, words)
    elif ending.kind == "answer" and review.cause and review.cause.kind == "reply-cut-off":
        words = "The harness took the last reply for a final answer."
    elif ending.finished_in:
        words = f"The agent marked the task complete in call {ending.finished_in.n}."
    if code is not None:
        words += f" Its exit code was {code}."
    if ending.stop_reason:
        return [f"{words} The last stop reason was ", Mono(one_line(ending.stop_reason, 40)), "."]
    return words


def _is_the_error(review: Review) -> bool:
    session = review.trial.session
    has_failed = session is not None and session.ending.kind == "error"
    return has_failed and review.cause is not None and not review.cause.was_tested


def _shortened(words: str, kind: EndingKind) -> str:
    """An answer says most at its start, and words that broke off at their end."""
    words = words.replace("**", "")
    return quote(words, _LONGEST_WORDS) if kind == "answer" else quote_end(words, _LONGEST_WORDS)
