"""The entry of message logs in the list of formats."""

from parsers.draft import Draft
from parsers.formats.base import TEXT_SUFFIXES, Format, Found, Header, Sample, Source
from parsers.wording import Wording

_A_CALL = Wording(
    r'"(?:tool_calls|toolCalls)": ?\[\s*\{|"(?:functionCall|toolUse)": ?\{'
    r'|"(?:type|part_kind|ev|event|kind)": ?"(?:[tT]ool[_.-]?(?:use|[cC]all)|toolRequest|function_call'
    r'|command_execution|act|action|call)"|["\d],\s*"observation": ?"|\[\s*\[\s*"[\w.-]{1,80}",\s*\{'
    r'|"(?:tool(?:_name)?|op|fn|action)": ?"[\w.-]{1,80}",\s*"(?:args|arguments|input|param(?:eter)?s)":'
    r'|\n\{[^\n]{0,300}"(?:command|cmd|cmdline|script)": ?"(?s:.{1,500}?)"(?:output|stdout)":',
    '"tool_calls": [{',
    '"type":"tool_use"',
    but_not=('"tool_calls": []', r"\"type\": \"tool_use\""),
)
_SIGNS = (b'"role"', b'"type"', b'"tool', b'"op"', b'"fn"', b'"ev', b'"kind"', b'"action"', b'"output"', b'"stdout"')
_A_REPLY = Wording(r'"(?:role": ?"(?:assistant|model)|type": ?"ai)"', '"role": "assistant"')
_A_LINE_OF_JSON = Wording(r'\A\s*(?:\[\s*)?\{|\n\{"', '[\n {"role"', 'Starting\n{"type"', but_not=("Sent: {",))


def _recognise(sample: Sample) -> Header | None:
    """Replies with no call may be only a part of what an agent did, unless they hold their commands as text."""
    if not any(sign in part for part in (sample.start, sample.end) for sign in _SIGNS):
        return None
    text = "\n" + (sample.start + b"\n" + sample.end).decode("utf-8-sig", errors="replace")
    if '"function_name"' in text and '"steps"' in text:  # ATIF that doesn't give its version.
        return None
    has_calls = _A_CALL.search(text) or (_A_REPLY.search(text) and "<returncode>" in text)
    return Header() if has_calls and _A_LINE_OF_JSON.search(text) else None


def _read(source: Source) -> Draft:
    from parsers.formats.messages.reader import read_messages  # Not at start-up: few trials need it.

    return read_messages(source)


def _add_to(draft: Draft, source: Source) -> None:
    from parsers.formats.messages.reader import add_from_log

    add_from_log(draft, source)


def _fullest(files: list[Found]) -> list[Found]:
    return sorted(files, key=lambda file: -file.size)[:1]


MESSAGES = Format(
    name="messages",
    recognise=_recognise,
    read=_read,
    priority=4,
    suffixes=TEXT_SUFFIXES,
    choose_in_trial=_fullest,
    choose_in_folder=lambda files: [],  # Outside a trial, such a file is as likely a data set or a request.
    title="message log",
    adds_to=_add_to,
)
