"""pi's two entries in the list of formats: its event stream and its session files."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from parsers.files.folders import files_under
from parsers.files.json_values import Json, obj, string, value_in
from parsers.formats.base import ANY_SUFFIX, TEXT_SUFFIXES, Format, Found, Header, Sample, only_one
from parsers.formats.pi.events import STREAM_EVENTS
from parsers.formats.pi.reader import SESSION_FORMAT, STREAM_FORMAT, distinct_sessions, is_child, read_pi

_STREAM_NAME = "pi.txt"
_MOST_LINES_TRIED = 20


class _Opening(NamedTuple):
    header: Json
    """The `session` event that both formats begin with, or nothing."""
    is_stream: bool


def _recognise_stream(sample: Sample) -> Header | None:
    opening = _opening(sample.start)
    if not opening.is_stream:
        return None
    return Header(string(opening.header.get("id")))


def _recognise_session(sample: Sample) -> Header | None:
    header, is_stream = _opening(sample.start)
    if is_stream or not header:
        return None
    parent = string(header.get("parentSession")).rpartition("/")[2]
    return Header(string(header.get("id")), parent)


@lru_cache(maxsize=1)  # Both formats ask about each file in turn.
def _opening(start: bytes) -> _Opening:
    header: Json = {}
    if b'"session"' not in start and b'"agent_start"' not in start:
        return _Opening(header, is_stream=False)
    for line in [line for line in start.split(b"\n") if b"{" in line[:8]][:_MOST_LINES_TRIED]:
        event = obj(value_in(line))
        kind = string(event.get("type"))
        if header and kind:
            return _Opening(header, is_stream=kind in STREAM_EVENTS)
        if kind == "agent_start":
            return _Opening(header, is_stream=True)
        if kind == "session":
            header = event
    return _Opening(header, is_stream=False)


def _root_sessions(files: list[Found]) -> list[Found]:
    return [file for file in distinct_sessions(files) if not is_child(file)]


def _sessions_near(path: Path) -> list[Path]:
    """The files that may be a lone transcript's session file or children."""
    entries = list(files_under(path.parent, 0))
    for name in ("pi", "sessions", path.stem):
        entries += files_under(path.parent / name)
    return [Path(entry.path) for entry in entries if entry.name.endswith((".jsonl", ".jsonl.gz"))]


STREAM = Format(
    name=STREAM_FORMAT,
    recognise=_recognise_stream,
    read=read_pi,
    priority=30,
    suffixes=TEXT_SUFFIXES,
    usual_name=_STREAM_NAME,
    owns_folder=True,
    fallback_for=(ANY_SUFFIX,),
    choose_in_trial=only_one(_STREAM_NAME),
    is_child=is_child,
    title="pi",
)
SESSION = Format(
    name=SESSION_FORMAT,
    recognise=_recognise_session,
    read=read_pi,
    priority=20,
    suffixes=TEXT_SUFFIXES,
    marks=("pi/sessions", "sessions"),
    choose_in_trial=_root_sessions,
    choose_in_folder=_root_sessions,
    is_child=is_child,
    companions=_sessions_near,
    title="pi",
)
