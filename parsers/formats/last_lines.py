"""What the end of one of an agent's logs says of how its run ended, whether it is text, events or one JSON object."""

import re

from parsers.files.json_values import Json, first_string, obj, string, value_in
from parsers.files.text import printable
from parsers.formats import exit_words as words
from parsers.formats.limit_words import limit_in
from parsers.formats.summaries import (
    FAILED,
    LONGEST_LINE,
    OF_A_PART,
    TEXT_KEYS,
    End,
    end_in_fields,
    fields_of,
    tells_why,
)
from parsers.model import AgentExit

END_OF_AN_OUTPUT = 1 << 15
_LAST_LINES = 400
_LAST_EVENTS = 2
_MOST_AFTER_AN_ERROR = 12
_MOST_AFTER_A_LAST_WORD = 3
_MOST_AT_START_UP = 12
_LONGEST_STACK = 8000
_SHORT_LINE = 20
_NARROWEST_PAGE = 60
_OF_A_REPLY = re.compile(r"assistant|final|answer|reply|\bsa(?:ys?|id)\b|agent_message|\S +(?:agent|model)\b")
_CLOSES = re.compile(
    r"result|summary|halt|abort|terminat|interrupt"
    r"|(?:^|[._])(?:end|ended|finish|finished|done|exit|stop|stopped|completed?)$"
)
_NAMES_A_LIMIT = re.compile(r"limit|budget|max|cap|exhaust|out.?of")
_SAYS_NOTHING = re.compile(r"shutdown|usage|metrics|stats|cleanup|heartbeat|telemetry")
_ROW_OF_AN_ERROR = re.compile(r"(?i)[│┃║|] *(?:error|exception|failure)(?: message)? *[│┃║|]([^│┃║|]+)[│┃║|]")
_KEYS_OF_A_CALL = ("tool", "tool_name", "tool_call_id", "call_id", "command", "cmd", "observation")
_KEYS_OF_A_STATUS = ("status", "status_code", "http_status")
_SHAPES_OF_AN_ERROR = (
    words.ERROR_LINE,
    words.IN_PLACE_OF_AN_ANSWER,
    words.SAYS_A_REQUEST_FAILED,
    words.LOGS_A_FAILED_REQUEST,
    words.CANCELLED,
)


def end_of(output: str, shown: str, events_only: bool = False) -> End:
    """`shown` is what the agent was told, said or got from its tools. A line of that is not its own error."""
    output = output.rstrip()
    if output.startswith("{\n") and (document := obj(value_in(output.encode(errors="replace")))):
        return end_in_fields(fields_of(document))._replace(went_on=len(output) > END_OF_AN_OUTPUT // 8)
    lines = output.split("\n")
    if len(output) >= END_OF_AN_OUTPUT // 2:
        lines = lines[1:]  # It may be the end of a longer line.
    reading = _Backwards(shown, events_only)
    for line in reversed(_unwrapped(lines[-_LAST_LINES:])):
        if not reading.take(line):
            break
    end = reading.end(output)
    # An event that only closes the run may follow the answer.
    spoken = next(filter(None, (_spoken_in(_event_in(line)) for line in reversed(lines[-_LAST_EVENTS:]))), "")
    return end._replace(exit=end.exit._replace(last_line=spoken)) if spoken and not end.exit.error else end


def _event_in(line: str) -> Json:
    return obj(value_in(line.encode(errors="replace"))) if line.startswith('{"') else {}


def _spoken_in(event: Json) -> str:
    who = " ".join(string(event.get(key)) for key in ("type", "event", "kind", "role", "who", "source", "from")).lower()
    return first_string(event, TEXT_KEYS) if _OF_A_REPLY.search(who) and not OF_A_PART.search(who) else ""


def _unwrapped(lines: list[str]) -> list[str]:
    """Python's rich pads each line to the page's width, and breaks a long one between words."""
    whole: list[str] = []
    for before, line in zip(["", *lines], lines, strict=False):
        is_padded = len(before) == len(line) >= _NARROWEST_PAGE and line.endswith(" ") and line[0] != " "
        if is_padded and len(before.rstrip()) + len(line.partition(" ")[0]) >= len(before):
            whole[-1] = f"{whole[-1].rstrip()} {line}"
        else:
            whole.append(line)
    return whole


class _Backwards:
    """Takes a log's lines from the last, for as long as none shows that the agent got past what came before it."""

    def __init__(self, shown: str, events_only: bool) -> None:
        self._shown = f"\n{shown}\n"
        self._events_only = events_only
        self._found = End()
        self._last_line = ""
        self._lines_after = 0
        self._is_retried = False
        self._may_be_a_commands = False
        self._failed_requests = 0

    def take(self, line: str) -> bool:
        """Whether an earlier line may still matter."""
        return self._event(event) if (event := _event_in(line)) else self._text(line)

    def end(self, output: str) -> End:
        found, last_of_it = self._found, output[-_LONGEST_STACK:]
        went_on = found.went_on or self._lines_after > _MOST_AT_START_UP
        at_start_up = found.exit.died and not went_on and _is_at_start_up(found.exit.error, last_of_it)
        if found.exit.died and not found.is_typed:
            is_a_crash = words.STACK_FRAME.search(last_of_it) or words.CRASH.search(found.exit.error)
            has_a_stack = is_a_crash and not self._may_be_a_commands
            found = found._replace(is_sure=bool(at_start_up or has_a_stack or tells_why(found.exit.error)))
        counted = found.exit._replace(failed_requests=self._failed_requests, never_started=at_start_up)
        return found._replace(exit=counted._replace(last_line=self._last_line), went_on=went_on)

    def _event(self, event: Json) -> bool:
        kind = first_string(event, ("type", "event", "kind")).lower()
        level = first_string(event, ("level", "levelname", "severity")).lower()
        text = first_string(event, TEXT_KEYS)
        if _SAYS_NOTHING.search(kind):
            return True
        if not OF_A_PART.search(kind) and event.keys().isdisjoint(_KEYS_OF_A_CALL):
            if "role" in event and words.OUTPUT_LIMIT.search((stated := end_in_fields(fields_of(event)).exit).error):
                return self._error(stated, is_typed=True)
            if _NAMES_A_LIMIT.search(kind) and (allowance := limit_in(kind)):
                return self._error(AgentExit(error=text or kind, used_up=allowance), is_typed=True)
            if FAILED.search(f"{kind} {level}") or "retry" in kind or event.get("is_error") is True:
                return self._failure(event, kind, text)
            if not kind and level:
                return self._text(f"{level.upper()} {text}")
            if _CLOSES.search(kind) or not (kind or "role" in event):
                return self._closing(event, text)
        return self._stop(went_on=kind not in ("system", "session", "init", "start"))

    def _failure(self, event: Json, kind: str, text: str) -> bool:
        stated = end_in_fields(fields_of(event)).exit
        error = stated.error if "error" in event or stated.used_up else text or stated.error
        if not error:
            return self._stop(went_on=False)
        if status := next((event[key] for key in _KEYS_OF_A_STATUS if isinstance(event.get(key), int)), None):
            error = error if str(status) in error else f"{error} (status {status})"
        found = words.meaning_of(error)
        is_a_request = kind == "turn.failed" or stated.by_provider or words.names_the_models_api(kind)
        if found.died and is_a_request:
            found = AgentExit(error=error, by_provider=True)
        self._is_retried = self._is_retried or "retry" in kind or bool(words.WILL_RETRY.search(error))
        return self._error(found, is_typed=True)

    def _closing(self, event: Json, text: str) -> bool:
        stated = end_in_fields(fields_of(event))
        if stated.exit.error:
            return self._error(stated.exit, is_typed=True)
        if "result" not in event and not stated.ended_well and (allowance := limit_in(text)):
            return self._error(AgentExit(error=text, used_up=allowance), is_typed=True)
        self._last_line = self._last_line or text or stated.exit.last_line
        return self._stop(went_on=True, ended_well=stated.ended_well)

    def _text(self, raw: str) -> bool:
        if self._events_only:
            self._lines_after += 1
            return self._lines_after <= _MOST_AFTER_AN_ERROR
        line = printable(raw[:LONGEST_LINE]).strip()
        if not any(map(str.isalpha, line)):
            return True
        line, whole_line = words.LOG_PREFIX.regex.sub("", line), line
        if (line if len(line) > _SHORT_LINE else f"\n{line}\n") in self._shown:
            return self._stop(went_on=True)
        if (row := _ROW_OF_AN_ERROR.fullmatch(line)) and words.names_the_models_api(row[1]):
            return self._error(words.meaning_of(row[1].strip()), is_typed=False)
        return raw.startswith(("  ", "\t", "│")) or self._entry(line, whole_line)

    def _entry(self, line: str, whole_line: str) -> bool:
        """A line that is not the rest of another, as a stack's frames are."""
        is_a_trailer = bool(words.TRAILER.search(line))
        if not (self._last_line or is_a_trailer):
            self._last_line = whole_line
        if found := self._error_in(line):
            return self._error(found, is_typed=False)
        if words.ENDED_WELL.search(line):
            self._last_line = self._last_line if self._found.exit.error else whole_line
            return self._stop(went_on=True, ended_well=True)
        if words.WENT_ON.search(line):
            self._may_be_a_commands = line.startswith("$ ") and self._lines_after <= 1
            return self._stop(went_on=True)
        self._lines_after += not is_a_trailer
        return bool(self._found.exit.error) or self._lines_after <= _MOST_AFTER_AN_ERROR

    def _error_in(self, line: str) -> AgentExit | None:
        will_retry = bool(words.WILL_RETRY.search(line))
        self._is_retried = self._is_retried or will_retry
        if limit_in(line) or words.OUTPUT_LIMIT.search(line):
            return words.meaning_of(line)
        if will_retry:
            return words.meaning_of(line) if words.is_of_an_api(line) else None
        return words.meaning_of(line) if any(shape.search(line) for shape in _SHAPES_OF_AN_ERROR) else None

    def _error(self, error: AgentExit, is_typed: bool) -> bool:
        """The last error stands, unless it only sums up an earlier one."""
        last = self._found
        self._failed_requests += error.by_provider
        if not last.exit.error:
            is_sure = is_typed or not error.by_provider or words.names_the_models_api(error.error)
            is_sure = is_sure or bool(words.ONLY_SUMS_UP.search(error.error))
            is_last = self._lines_after <= (
                0 if error.died and not words.CRASH.search(error.error) else _MOST_AFTER_A_LAST_WORD
            )
            self._found = End(error, is_last and not (self._is_retried and not error.used_up), is_sure, is_typed)
        elif _only_sums_up(last.exit) and (error.by_provider or last.exit.died):
            gave_up = error.by_provider and self._lines_after <= _MOST_AFTER_AN_ERROR
            self._found = last._replace(exit=error, is_last=last.is_last or gave_up, is_sure=True)
        return True

    def _stop(self, went_on: bool, ended_well: bool = False) -> bool:
        self._found = self._found._replace(went_on=went_on, ended_well=ended_well and not self._found.exit.error)
        return False


def _is_at_start_up(error: str, stack: str) -> bool:
    """By its words, or because its innermost frame is still reading the command line."""
    innermost = stack.rpartition(".py")[0][-40:]
    return bool(words.AT_START_UP.search(error) or re.search(r"/(?:(?:typer|click)/\w+|argparse)\Z", innermost))


def _only_sums_up(found: AgentExit) -> bool:
    if found.by_provider:
        return "RetryError[" in found.error
    is_a_bare_status = re.fullmatch(r"\w+: (?:error|failed|failure)", found.error)
    return found.died and bool(is_a_bare_status or words.ONLY_SUMS_UP.search(found.error))
