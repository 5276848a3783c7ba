"""How a run ended by some fields: an event's, the result's metadata, or those around a transcript's steps."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from parsers.files.folders import files_under, tail_of
from parsers.files.json_values import Json, dig, first_string, obj, string, value_in
from parsers.formats import exit_words as words
from parsers.formats.limit_words import limit_in
from parsers.model import AgentExit

_OF_A_WHOLE_RUN = re.compile(r"(?:traj|transcript|history|conversation)[a-z._-]*\.json\Z|\.traj\Z")
_LONGEST = 1 << 24
_MOST = 3
LONGEST_LINE = 1000
_STATUS_KEY = re.compile(
    r"(?:last_)?(?:(?:stop|exit|finish|terminat|end|fail|done|halt|abort|error|run|final)[a-z]*_?)?"
    r"(?:reason|status|kind|cause|mode|outcome|state|subtype)|(?:error|failure|exception)_?(?:type|class)"
    r"|(?:stopped|ended|halted)_?(?:by|on|because)|stop|halt(?:ed)?|exit|finish|terminat(?:ed|ion)|end(?:ed)?|why"
)
_ERROR_KEY = re.compile(r"(?:(?:last|fatal|final|agent)_)?(?:error|exception|failure)(?:_?(?:message|msg|detail))?")
OF_A_PART = re.compile(r"tool|command|exec(?!ution)|observation|item|child|subagent|mcp|\.\d")
FAILED = re.compile(r"(?<!no[ _])(?:error|fail|crash|exception|fatal)")
_WELL = re.compile(r"success|succeeded|ok|done|(?:task_)?complete|completed|finished|submitted|end_turn|stop")
_MAY_BE_A_LIMIT = re.compile(r"reached|exceeded|exhausted|hit|spent|deplet|out.?of|stopped|halted|too.?many")
TEXT_KEYS = ("message", "msg", "result", "text", "content", "detail")


class End(NamedTuple):
    exit: AgentExit = AgentExit()
    is_last: bool = False
    """No retry and no more than a closing remark follows the error."""
    is_sure: bool = False
    """The error's words make it the agent's own, and not that of some program that it ran."""
    is_typed: bool = False
    """A field says so, and not a line that may be a tool's."""
    went_on: bool = False
    """It shows the agent at work."""
    ended_well: bool = False

    @classmethod
    def stated(cls, found: AgentExit, is_sure: bool = True) -> "End":
        return cls(found, is_last=True, is_sure=is_sure, is_typed=True)

    @property
    def is_final(self) -> bool:
        """Any other error needs a second sign, such as an exit code."""
        return self.is_last and self.is_sure


def summaries(folder: Path, agent_folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each transcript that is one JSON document, with its flat fields. Nothing is read until it is asked for."""
    entries = files_under(agent_folder if agent_folder.is_dir() else folder, 0)
    paths = [Path(entry.path) for entry in entries if _OF_A_WHOLE_RUN.search(entry.name)]
    for path in paths[:_MOST]:
        if path.is_relative_to(folder):
            document = obj(value_in(tail_of(folder, path, _LONGEST, []).encode(errors="replace")))
            yield str(path.relative_to(folder)), fields_of(document, depth=3)


def end_in_fields(fields: Mapping[str, str]) -> End:
    """By the flat keys of a summary or an event that name a status or an error."""
    own = [(key.rpartition(".")[2], value) for key, value in fields.items() if not OF_A_PART.search(key.lower())]
    if reached := next(filter(None, (_limit_in_field(name, value) for name, value in own)), None):
        return End.stated(reached)
    own = [(name, value) for name, value in own if value.lower() not in ("", "false", "true", "none")]
    own = [(name, value) for name, value in own if not value.lstrip("-").replace(".", "").isdecimal()]
    statuses = [(name, value) for name, value in own if _STATUS_KEY.fullmatch(name.lower())]
    errors = [(name, value) for name, value in own if _ERROR_KEY.fullmatch(name.lower())]
    failed = [f"{name}: {value}" for name, value in statuses if _is_a_failure(name, value)]
    if not failed and any(_WELL.fullmatch(value.lower()) for _, value in statuses):
        return End(ended_well=True)
    said = [value for name, value in errors if failed or not name.startswith("last")] + failed
    if not said:
        return End(AgentExit(last_line=": ".join(statuses[0]) if statuses else ""))
    meanings = [words.meaning_of(each) for each in said]
    telling = next((each for each in meanings if not each.died), meanings[0])
    is_sure = errors or not telling.died or "crash" in said[0].lower() or tells_why(said[0])
    return End.stated(telling._replace(error=said[0]), is_sure=bool(is_sure))


def tells_why(error: str) -> bool:
    """It is no fault of the agent's program, and needs no second sign."""
    return words.says_cancelled(error) or bool(words.OUTPUT_LIMIT.search(error))


def _limit_in_field(name: str, value: str) -> AgentExit | None:
    """As a status, a note, a flag that is set, or a code under any name. A limit's bare name is only a setting."""
    said = name if value.lower() == "true" else value
    if not _STATUS_KEY.fullmatch(name.lower()):
        is_prose = " " in said and name.lower() not in ("note", "notes")
        if is_prose or not _MAY_BE_A_LIMIT.search(said.lower()):
            return None
    allowance = limit_in(said)
    return AgentExit(error=f"{name}: {value}", used_up=allowance) if allowance else None


def _is_a_failure(name: str, value: str) -> bool:
    if FAILED.search(value.lower()) or name.startswith("error"):
        return True
    return words.is_of_an_api(value) or tells_why(f"{name}: {value}")


def fields_of(event: Json, depth: int = 2) -> dict[str, str]:
    return dict(_leaves("", event, depth))


def _leaves(prefix: str, fields: Json, depth: int) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, str):
            yield prefix + name, value[:LONGEST_LINE]
        elif isinstance(value, int | float):
            yield prefix + name, str(value).lower()
        elif isinstance(value, dict) and name == "error":
            yield prefix + name, _error_in(value)
        elif isinstance(value, dict) and depth:
            yield from _leaves(f"{prefix}{name}.", value, depth - 1)


def _error_in(error: Json) -> str:
    message = first_string(error, TEXT_KEYS) or string(dig(error, "data", "message"))
    kind = (
        first_string(error, ("name", "type", "code", "status")) or f"status {error.get('status') or error.get('code')}"
    )
    is_needed = words.is_of_an_api(kind) and not words.is_of_an_api(message)
    return (f"{kind}: {message}" if is_needed else message)[:LONGEST_LINE]
