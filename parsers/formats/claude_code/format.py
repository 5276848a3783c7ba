"""Claude Code's two entries in the list of formats: its session files and its printed stream."""

from collections.abc import Iterator
from pathlib import Path

from parsers.draft import Draft
from parsers.files.folders import files_under
from parsers.files.json_values import Json, obj, string, value_in
from parsers.formats.base import TEXT_SUFFIXES, Format, Found, Header, Sample, Source, only_one
from parsers.formats.claude_code import STREAM_FORMAT

_ENTRY_TYPES = ("user", "assistant", "system", "attachment", "progress", "queue-operation")
_MOST_LINES_TRIED = 20


def _recognise(sample: Sample) -> Header | None:
    """The header has no id: a file can hold several, and a child's file has its parent's."""
    entries = list(_entries(sample, b'"sessionId"'))
    if any("parts" in obj(entry.get("message")) for entry in entries):  # Qwen Code's entries differ only in this.
        return None
    for entry in entries:
        session_id = string(entry.get("sessionId"))
        if session_id and entry.get("type") in _ENTRY_TYPES:
            is_child = entry.get("isSidechain") is True and _may_be_a_child(sample, entry)
            return Header(parent=session_id if is_child else "")
    return None


def _recognise_stream(sample: Sample) -> Header | None:
    for event in _entries(sample, b'"session_id"'):
        # Other agents print much the same, but not these two fields.
        if "claude_code_version" in event or ("parent_tool_use_id" in event and "message" in event):
            return Header(string(event.get("session_id")))
    return None


def _entries(sample: Sample, sign: bytes) -> Iterator[Json]:
    """Whole lines from both ends, since a long prompt can fill the first."""
    for part in (sample.start, sample.end):
        if sign in part:
            for line in part.split(b"\n", _MOST_LINES_TRIED)[:_MOST_LINES_TRIED]:
                yield obj(value_in(line))


def _may_be_a_child(sample: Sample, entry: Json) -> bool:
    """Where subagents have no ids, their entries are in their parent's file, even at its start."""
    return "agentId" in entry or sample.path.name.startswith("agent-") or sample.path.parent.name == "subagents"


def _read(source: Source) -> Draft:
    from parsers.formats.claude_code.reader import read_session  # Not at start-up: a pi trial has no need of it.

    return read_session(source)


def _read_stream(source: Source) -> Draft:
    from parsers.formats.claude_code.reader import read_stream

    return read_stream(source)


def _first_root(files: list[Found]) -> list[Found]:
    """The reader joins a trial's other sessions to it, as Harbor does."""
    return [file for file in files if not file.parent][:1]


def _children_near(path: Path) -> list[Path]:
    if ".jsonl" not in path.suffixes:
        return []
    entries = [*files_under(path.parent, 0), *files_under(path.parent / path.name.partition(".")[0])]
    return [Path(entry.path) for entry in entries if entry.name.startswith("agent-") and ".jsonl" in entry.name]


SESSION = Format(
    name="claude-code",
    recognise=_recognise,
    read=_read,
    priority=18,
    suffixes=TEXT_SUFFIXES,
    choose_in_trial=_first_root,
    companions=_children_near,
    title="Claude Code",
)
STREAM = Format(
    name=STREAM_FORMAT,
    recognise=_recognise_stream,
    read=_read_stream,
    priority=5,
    suffixes=TEXT_SUFFIXES,
    choose_in_trial=only_one("claude-code.txt"),
    title="Claude Code",
)
