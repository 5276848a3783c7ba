"""Codex's entry in the list of formats."""

import re
from pathlib import Path

from parsers.draft import Draft
from parsers.files.folders import files_under
from parsers.formats.base import TEXT_SUFFIXES, Format, Found, Header, Sample, Source
from parsers.formats.codex import UNKNOWN_PARENT

# The first line holds the instructions and can be longer than a sample, so it is searched rather than decoded.
_META = rb'"type"\s*:\s*"session_meta"'
_EARLIEST_META = rb'\{\s*"id"\s*:\s*"[\w-]+",\s*"timestamp"\s*:\s*"[^"]+",\s*"instructions"'
_ITEM = rb'(?m)^\{\s*"timestamp"\s*:\s*"[^"\n]+",(?:\s*"ordinal"\s*:\s*\d+,)?\s*"type"\s*:\s*"response_item"'


def _recognise(sample: Sample) -> Header | None:
    first = sample.start.lstrip().partition(b"\n")[0]
    if b'"session_meta"' in first and re.search(_META, first):
        return Header(_field(first, b"id"), _parent(first))
    if b'"instructions"' in first and re.match(_EARLIEST_META, first):
        return Header(_field(first, b"id"))
    if b'"response_item"' in sample.start and re.search(_ITEM, sample.start):
        return Header()
    return None


def _parent(meta: bytes) -> str:
    if parent := _field(meta, b"parent_thread_id"):
        return parent
    return UNKNOWN_PARENT if re.search(rb'"subagent"\s*:', meta) else ""


def _field(line: bytes, name: bytes) -> str:
    found = re.search(rb'"%s"\s*:\s*"([^"\\]+)"' % name, line)
    return found[1].decode(errors="replace") if found else ""


def _read(source: Source) -> Draft:
    from parsers.formats.codex.reader import read_rollout  # Not at start-up: a pi trial has no need of it.

    return read_rollout(source)


def _newest_root(files: list[Found]) -> list[Found]:
    """The one that Harbor converts. A rollout's name begins with its time."""
    ids = {file.id for file in files if file.id}
    roots = [file for file in files if file.parent not in ids]
    return sorted(roots, key=lambda file: (not file.parent, bool(file.id), file.path))[-1:]


def _rollouts_near(path: Path) -> list[Path]:
    """The rollouts of the same day, which is their folder."""
    if not path.name.startswith("rollout-"):
        return []
    return [Path(entry.path) for entry in files_under(path.parent, 0) if entry.name.startswith("rollout-")]


CODEX = Format(
    name="codex",
    recognise=_recognise,
    read=_read,
    priority=17,
    suffixes=TEXT_SUFFIXES,
    choose_in_trial=_newest_root,
    companions=_rollouts_near,
    title="Codex",
)
