"""How an agent's process ended, by its transcript's last words, its logs and what it reported to the harness.

A logged error counts only where nothing after it shows more work, and where it is not the task's text or a tool's
output. One that announces a retry, or that any program might print, needs a second sign, such as a failed exit.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, takewhile, tee

from parsers.formats import exit_words as words
from parsers.formats.last_lines import end_of
from parsers.formats.limit_words import EITHER_LIMIT, limit_in
from parsers.formats.limits import limit_reached, settings_in, turns_reported
from parsers.formats.summaries import End, end_in_fields, tells_why
from parsers.model import AgentExit, Call, Ending, Message, Result, Session

_Fields = Iterable[tuple[str, Mapping[str, str]]]
"""The flat fields of some files, each after its name."""

_SHELL_ENDED = "Session has ended"
_LONGEST_NOTICE = 1000
_BRIEF_NOTICE = 300
_ONE_LINE = 100
_LAST_CALLS = 5
_NOT_ITS_OWN_FAILURE = (0, 130, 137, 143, -2, -9, -15)
_START_UP_SECONDS = 15
STALLED_SECONDS = 60.0
FEWEST_LOGGED_ERRORS = 3
_OF_A_PART = re.compile(
    r"[-_/]\d{1,5}\.json\Z|(?:\b|_)(?:sub-?agent|child|tool|mcp|server|compaction|x?vnc|xvfb|chrom)"
)
"""A file of one request among many, or of some program beside the agent. How that ended is not how the run did."""


def read_exit(
    recorded: AgentExit,
    outputs: Iterable[tuple[str, str]],
    log: str,
    session: Session | None,
    result: Result | None = None,
    summaries: _Fields = (),
) -> AgentExit:
    """What the harness `recorded`, with what the agent's `outputs`, each with its file, and the trial's `log` add."""
    result = result or Result()
    outputs, again = tee(outputs)
    found = _in_transcript(session) if session else None
    if found is None:
        found = _elsewhere(outputs, session, result, has_failed=_has_failed(recorded))
    if _is_unexplained(found) and _may_have_been_stopped(session, result):
        around = list(summaries)
        found = found if found.error else _in_summaries(around, session) or found
        if _is_unexplained(found) and (found.used_up or not recorded.code):
            found = _at_a_limit(around, again, session, result) or found
    return found._replace(
        code=recorded.code,
        code_source=recorded.code_source,
        never_started=(recorded.never_started or found.never_started) and not has_responded(session, result),
        died=recorded.died or found.died,
        shell_ended=_SHELL_ENDED in log,
    )


def _is_unexplained(found: AgentExit) -> bool:
    return not found.error or bool(EITHER_LIMIT.search(found.error))


def _may_have_been_stopped(session: Session | None, result: Result) -> bool:
    """For a reason that is not known yet. A last reply with no stop reason may be no answer."""
    if result.exception_kind not in ("", "other") or (result.reward or 0) >= result.pass_mark:
        return False
    ending = session.ending if session else Ending()
    return ending.kind == "cut-off" or (
        ending.kind == "answer" and ending.stop == "unrecorded" and not ending.made_calls
    )


def _has_failed(recorded: AgentExit) -> bool:
    """By an error of its own. What it printed before a signal came may have nothing to do with that."""
    return recorded.died or recorded.never_started or (recorded.code or 0) not in _NOT_ITS_OWN_FAILURE


def has_responded(session: Session | None, result: Result) -> bool:
    """Whether the model is known to have answered at all."""
    return bool(
        result.usage.input or result.usage.output or turns_reported(result.metadata) or (session and session.responses)
    )


def _in_summaries(summaries: _Fields, session: Session | None) -> AgentExit | None:
    for source, fields in summaries:
        end = end_in_fields(fields)
        if end.exit.error and end.is_final and _counts(end, session, has_failed=False, was_stopped=False):
            return end.exit._replace(error_source=source)
    return None


def _at_a_limit(
    summaries: _Fields, outputs: Iterable[tuple[str, str]], session: Session | None, result: Result
) -> AgentExit | None:
    """By its counts alone, whatever its words."""
    stated = [*summaries, (result.exception_source, result.metadata)]
    has_answered = session and session.ending.kind == "answer"
    if has_answered or result.exception or any(end_in_fields(fields).ended_well for _, fields in stated):
        return None
    logged = ((source, settings_in(text)) for source, text in outputs if session and not _OF_A_PART.search(source))
    for source, fields in chain(stated, logged):
        if limit := limit_reached(fields, session, result):
            return AgentExit(error=limit.setting, error_source=source, used_up=limit.allowance)
    return None


def _in_transcript(session: Session) -> AgentExit | None:
    """Nothing where other files may know more. After a finishing call, an error was only shown to the agent."""
    ending = session.ending
    if ending.kind == "error":
        return _of_a_failed_response(ending)
    if ending.stop == "other" and (allowance := limit_in(ending.stop_word)):
        return AgentExit(error=f"stop reason: {ending.stop_word}", used_up=allowance)
    if ending.stop_word and words.REFUSED.search(ending.stop_word):
        return AgentExit(error=f"stop reason: {ending.stop_word}", by_provider=True)
    if ending.kind == "answer" and ending.made_calls:
        return AgentExit()
    return _in_last_reply(ending) or _in_last_notice(session)


def _of_a_failed_response(ending: Ending) -> AgentExit | None:
    """A response whose own stop reason is an error failed at the provider, unless its words say otherwise."""
    found = words.meaning_of(ending.text)
    is_the_agents = found.died and ending.text and (not ending.stop_word or words.OWN_FAULT.search(ending.text))
    return found if found.used_up or is_the_agents else None


def _in_last_reply(ending: Ending) -> AgentExit | None:
    reply = ending.words.strip()
    if ending.made_calls or not reply:
        return None
    if words.IN_PLACE_OF_AN_ANSWER.search(reply):
        found = words.meaning_of(reply)
        if reply.startswith(("Request timed out", "Ran into this error")) and found.died:
            return AgentExit(error=reply, by_provider=True)
        is_a_notice = len(reply) <= _LONGEST_NOTICE and not (ending.usage and ending.usage.output)
        is_a_crash = is_a_notice and (not reply.startswith("Error: ") or words.OWN_FAULT.search(reply))
        return found if is_a_crash or not found.died or words.OUTPUT_LIMIT.search(reply) else None
    if len(reply) <= _BRIEF_NOTICE and words.SAYS_A_REQUEST_FAILED.search(reply):
        return AgentExit(error=reply, by_provider=True) if words.is_of_an_api(reply) else None
    if len(reply) <= _BRIEF_NOTICE and words.OF_ITSELF.search(reply) and (limit := limit_in(reply)):
        return AgentExit(error=reply, used_up=limit)
    return None


def _in_last_notice(session: Session) -> AgentExit | None:
    """What the harness added after the model's last response."""
    if session.ending.kind == "answer" and session.ending.stop == "finished":
        return None
    after = takewhile(lambda step: isinstance(step, Message) and step.kind != "says", reversed(session.steps))
    notices = [step for step in after if isinstance(step, Message) and (session.responses or step.kind != "prompt")]
    errors = list(filter(None, map(_in_notice, notices)))
    if not errors or (errors[0].died and session.ending.kind == "answer" and not tells_why(errors[0].error)):
        return None
    return errors[0]._replace(failed_requests=sum(error.by_provider for error in errors))


def _in_notice(notice: Message) -> AgentExit | None:
    """One with a label is an extension's or a background task's, and tells of that."""
    text = notice.text.strip()
    if notice.kind == "error" and notice.label != "aborted":
        return words.meaning_of(text)
    if notice.kind == "prompt" and len(text) <= _ONE_LINE and (allowance := limit_in(text)):
        return AgentExit(error=text, used_up=allowance)
    if notice.kind not in ("system", "injected") or notice.label or len(text) > _LONGEST_NOTICE:
        return None
    if text.startswith('{"'):
        stated = end_of(text, shown="").exit
        return stated._replace(last_line="", never_started=False) if stated.error else None
    found = words.meaning_of(text)
    is_logged_so = words.WILL_RETRY.search(text) or words.LOGS_A_FAILED_REQUEST.search(text)
    is_a_request = found.by_provider and (is_logged_so or words.names_the_models_api(text))
    return found if found.used_up or is_a_request or tells_why(text) or words.ERROR_LINE.search(text) else None


def _elsewhere(
    outputs: Iterable[tuple[str, str]], session: Session | None, result: Result, has_failed: bool
) -> AgentExit:
    ending = session.ending if session else Ending()
    is_surely_done = ending.kind == "answer" and ending.stop == "finished"
    shown = _shown(session) if session and not is_surely_done else ""
    own = ((source, text) for source, text in outputs if text.strip() and not _OF_A_PART.search(source))
    ends = [(source, end_of(text, shown, events_only=is_surely_done)) for source, text in own]
    ends.append((result.exception_source, _reported(result)))
    ended_well = any(end.ended_well for _, end in ends) and not has_failed
    errors = [
        (source, end)
        for source, end in ends
        if end.exit.error and ((end.is_typed and end.is_final) or not ended_well)
        if _counts(end, session, has_failed, bool(result.exception) or _stalled_on(end, session, result))
    ]
    if not errors:
        last_lines = [(source, end.exit.last_line) for source, end in ends if end.exit.last_line and not session]
        source, line = last_lines[0] if last_lines else ("", "")
        return AgentExit(error_source=source, last_line=line)
    source, end = max(errors, key=lambda each: _weight(each[1]))
    others_worked = any(other.went_on and other.exit.error != end.exit.error for _, other in ends)
    died = end.exit.died and (end.is_final or has_failed)
    return end.exit._replace(
        error_source=source,
        died=died,
        never_started=died
        and not others_worked
        and (end.exit.never_started or (_was_brief(result) and not end.went_on)),
        failed_requests=0 if others_worked and not session else end.exit.failed_requests,
        last_line="" if session else end.exit.last_line,
    )


def _stalled_on(end: End, session: Session | None, result: Result) -> bool:
    """The log ends in failed requests, and the transcript well before the agent did, with no call to wait for."""
    if end.exit.failed_requests < FEWEST_LOGGED_ERRORS or not (session and session.span):
        return False
    if any(call.state == "open" or call.process.still_running for call in session.calls[-1:]):
        return False
    return any(start <= session.span[1] <= stop - STALLED_SECONDS for start, stop in result.agent_spans[-1:])


def _was_brief(result: Result) -> bool:
    return any(end - start <= _START_UP_SECONDS for start, end in result.agent_spans[-1:])


def _reported(result: Result) -> End:
    """In its metadata, or as an exception of its own."""
    if result.exception_kind == "other" and not result.exception_message.startswith("Command "):
        error = f"{result.exception}: {result.exception_message}".removesuffix(": ")
        if allowance := limit_in(error):
            return End.stated(AgentExit(error=error, used_up=allowance))
    if not result.metadata or result.exception_kind == "provider":
        return End()
    return end_in_fields(result.metadata)


def _counts(end: End, session: Session | None, has_failed: bool, was_stopped: bool) -> bool:
    """A log may end on an error that the agent got past, where its work went to another file."""
    if session and session.ending.kind == "answer":
        may_be_cut = end.is_typed or not session.ending.words.rstrip().endswith((".", "!"))
        at_a_limit = end.exit.used_up or (may_be_cut and words.OUTPUT_LIMIT.search(end.exit.error))
        return end.is_last and bool(has_failed or at_a_limit or (end.is_typed and end.exit.by_provider))
    if end.is_final or has_failed or (session and not session.responses):
        return True
    if end.exit.died:
        return end.is_last and (was_stopped or bool(session)) and bool(words.NAMES_AN_ERROR.search(end.exit.error))
    return was_stopped or (end.is_last and bool(session))


def _weight(end: End) -> tuple[bool, ...]:
    return end.is_final, bool(end.exit.used_up), end.exit.by_provider, bool(words.OWN_FAULT.search(end.exit.error))


def _shown(session: Session) -> str:
    calls: list[Call] = session.calls[-_LAST_CALLS:]
    texts = [text for call in calls for text in (call.text, call.command, call.output.edges)]
    return "\n".join([session.prompt, session.ending.words, *texts])
