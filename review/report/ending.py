"""How a run ended, in words, with the verifier's tests and output."""

import re
from itertools import chain, repeat

from parsers.files.text import one_line
from parsers.model import Call, Duration, Trial
from parsers.testrun import TestResult, tally
from review.case import Case
from review.cause import Cause, Told
from review.causes.phrases import exception_message
from review.facts.termination import EndingKind
from review.facts.verifier_progress import hang_of
from review.report.document import Bullets, Code, Document, Mono, Para, Strong, Table, Words, section
from review.review import Review
from review.text.english import capital, counted
from review.text.gaps import lacking
from review.text.quoting import WIDTH, fits, quote, quote_end
from review.text.steps import what
from review.text.times import about, took

_KINDS: dict[EndingKind, str] = {
    "running": "It is still running.",
    "answer": "The agent gave a final answer.",
    "error": "It ended on an error.",
    "killed": "The agent was stopped.",
}
_UNANSWERED = ("reply-cut-off", "cancelled", "setup-failed")
_LONGEST_WORDS = 240
_QUOTED = 60
_MARKUP = re.compile(r"(?m)^(?:#{1,6} |```\w*$|---+$)")
_A_SENTENCE = re.compile(r"[A-Z][^|]{30,}[.!]")
_LONGEST_MESSAGE = 20_000
_MOST_TESTS = 500
_TONES = {"passed": "PASS", "failed": "FAIL", "killed": "FAIL"}


def ending_blocks(review: Review) -> Document:
    return [Bullets([_opening(review), *last_words_lines(review, None), *_how_it_ended(review, None)])]


def how_it_ended(review: Review) -> list[Words]:
    """For the report, in which the status and the cause come first."""
    end, cause = review.case.termination, review.cause
    items = _how_it_ended(review, cause)
    if end.exit.code and not _tells_the_exit_code(cause, end.exit.code):
        items.append(f"The agent's exit code was {end.exit.code}.")
    return items


def _tells_the_exit_code(cause: Cause | None, code: int | None) -> bool:
    return cause is not None and f"code {code}" in cause.summary


def last_words_lines(review: Review, below: Cause | None) -> list[Words]:
    end = review.case.termination
    words, said_in = end.last_words
    if not words or _are_last_words_told(review, below.told if below else ()) or (below and " " in review.claim):
        return []
    where = f", with call {said_in.n}" if said_in else ""
    return [[Strong(f"Last words{where}:"), f" {_shortened(words, end.kind)}"]]


def _how_it_ended(review: Review, below: Cause | None) -> list[Words]:
    """What the cause that it stands `below` has told is left out."""
    end, told = review.case.termination, below.told if below else ()
    items: list[Words] = []
    if end.message and "exception" not in told:
        items += _exception_lines(review.case, below)
    for step in end.stopped_steps:
        label = f"Step {step.number} of {len(review.case.result.steps)}:"
        items.append([Strong(label), " ", Mono(one_line(step.name, 60)), f" ended in {step.exception}."])
    if end.exit.error and "printed" not in told:
        items.append(
            [Strong(f"The agent {'reported' if end.was_reported else 'printed'}:"), f" {quote(end.exit.error, 300)}"]
        )
    if review.case.result.misnamed:
        items.append(f"{end.exception} is the harness's guess from words in the output. The files show another end.")
    if (call := end.running) and not (below and call.n in below.calls):
        so_far = f", after {about(call.duration)}" if end.timed_out and (call.duration.known or 0) >= 1 else ""
        items.append([Strong(f"Call {call.n}"), f" {end.running_words}{so_far}: ", Mono(what(call, 90))])
    elif not call and end.awaited_response.known:
        items.append([Strong("Still running:"), f" a request to the model, after {about(end.awaited_response)}."])
    return items


def _exception_lines(case: Case, below: Cause | None) -> list[Words]:
    """Where the cause has quoted the start of a long message, its end is what says why."""
    name, message = case.termination.exception, exception_message(case)
    exit_code = case.termination.exit.code
    if _tells_the_exit_code(below, exit_code) and message.endswith(f"(exit {exit_code})"):
        return []
    if below is None or quote(message, _QUOTED)[1:-2] not in below.summary:
        return [[Strong(f"{name}:"), f" {one_line(message, 300)}"]]
    if fits(message, _LONGEST_WORDS - _QUOTED):
        return []
    return [[Strong(f"The {name} ends:"), f" {quote_end(message, min(len(message) - WIDTH, 300))}"]]


def exception_in_full(review: Review) -> Document:
    """Its whole message, where a line can't hold it."""
    message = review.case.result.exception_message.strip()
    if message == one_line(review.case.termination.message, 300):
        return []
    return [Code(message[:_LONGEST_MESSAGE])]


def _opening(review: Review) -> Words:
    ending, code = review.case.termination, review.trial.exit.code
    words = _KINDS.get(ending.kind) or _last_step(review.trial)
    if ending.finished_in:
        words = f"The agent ended its run with call {ending.finished_in.n}."
    elif ending.kind == "answer" and review.cause and (review.cause.kind in _UNANSWERED or ending.api_failed):
        words = "Its last reply held no call."
    if code is not None:
        words += f" Its exit code was {code}."
    if ending.stop_reason not in ("", "error"):
        return [f"{words} The last stop reason was ", Mono(one_line(ending.stop_reason, 40)), "."]
    return words


def _last_step(trial: Trial) -> str:
    if trial.session is None:
        return f"{capital(lacking(trial, 'transcript'))}."
    last = trial.session.steps[-1] if trial.session.steps else None
    return (
        f"The last step that was read is call {last.n}."
        if isinstance(last, Call)
        else "No final answer was recognised."
    )


def _are_last_words_told(review: Review, told: tuple[Told, ...]) -> bool:
    """They may be the very error that the run ended on."""
    session, end = review.trial.session, review.case.termination
    if "last-words" in told or ("printed" in told and end.last_words.text == end.exit.error):
        return True
    has_failed = session is not None and session.ending.kind == "error"
    return has_failed and review.cause is not None and not review.cause.was_tested


def _shortened(words: str, kind: EndingKind) -> str:
    """An answer says most at its start and in its last line, and words that broke off at their end."""
    words = words.replace("**", "")
    if kind != "answer":
        return quote_end(words, _LONGEST_WORDS)
    line = one_line(_MARKUP.sub("", words[: 10 * _LONGEST_WORDS]), _LONGEST_WORDS)
    if not line.endswith("…"):
        return quote(line, _LONGEST_WORDS)
    whole_sentences = re.match(r".{60,}[^\d\s][.!](?= )", line)
    start = f"{whole_sentences[0]} …" if whole_sentences else f"{line.rpartition(' ')[0] or line[:-1]} …"
    closing = one_line(words.rstrip().rpartition("\n")[2].lstrip("-* "), _LONGEST_WORDS)
    has_a_closing = _A_SENTENCE.fullmatch(closing) and closing[:30] not in line
    return quote(f"{start} {closing}" if has_a_closing else start, 2 * _LONGEST_WORDS + 4)


def verifier_document(review: Review) -> Document:
    trial, verdict = review.trial, review.verdict
    reasons = [reason for reason in verdict.reasons if reason not in verdict.failures]
    document: Document = [Para([Strong(verdict.summary, verdict.actual), "  ", " ".join(reasons)])]
    if rows := _test_rows(trial):
        document += section("Tests", Table(("result", "test", "took"), rows, frozenset({2})))
    document += section("How it ended", *ending_blocks(review), *exception_in_full(review))
    output = trial.verifier.output
    return document + section(
        "Output", Code(output) if output.strip() else Para(f"{capital(lacking(trial, 'tests'))}.")
    )


def _test_rows(trial: Trial) -> list[list[Words]]:
    verifier = trial.verifier
    if verifier.tests:
        return _result_rows(verifier.tests)
    if not verifier.killed or not hang_of(trial).test:
        return []
    statuses = chain(verifier.run.ended, ["killed"], repeat("not run"))
    return [
        _test_row(status, test.name) for status, test in zip(statuses, trial.task.tests[:_MOST_TESTS], strict=False)
    ]


def _result_rows(tests: tuple[TestResult, ...]) -> list[list[Words]]:
    named = [test for test in tests if test.name]
    rows = [_test_row(test.status, test.name, test.seconds, test.counts) for test in named[:_MOST_TESTS]]
    for status, count in tally(test for test in tests if not test.name).items():
        rows.append(_test_row(status, f"{counted(count, 'test')} that the output doesn't name"))
    return rows


def _test_row(status: str, name: str, seconds: float | None = None, counts: bool = True) -> list[Words]:
    time = "" if seconds is None else took(Duration(seconds, "measured"))
    if status == "failed" and not counts:
        status = "failed, not required"
    return [Strong(status, _TONES.get(status, "info")), name, time]
