"""Recognising a transcript by its content."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from parsers.pi_log import STREAM_EVENTS
from parsers.values import decode, obj, string

SUFFIXES = (".txt", ".jsonl", ".json", ".ndjson", ".log")
_SAMPLE = 32 * 1024
_MAX_DEPTH = 10
_ATIF = re.compile(rb'"schema_version"\s*:\s*"ATIF')


class Found(NamedTuple):
    path: Path
    format: Literal["stream", "session", "atif"]
    size: int
    id: str = ""
    parent: str = ""
    """The file name of the session that started this one."""


def sniff(path: Path) -> Found | None:
    """What kind of transcript the file is, from its two ends; None where it is none, or unreadable."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            start = file.read(_SAMPLE)
            file.seek(max(size - _SAMPLE, 0))
            end = file.read(_SAMPLE)
    except OSError:
        return None
    header = None
    for line in [line for line in start.split(b"\n") if b"{" in line[:8]][:20]:
        try:
            event = obj(decode(line)[0])
        except ValueError:
            continue
        kind = string(event.get("type"))
        if kind in STREAM_EVENTS and (header or kind == "agent_start"):
            return Found(path, "stream", size, string(obj(header).get("id")))
        if header and kind:
            break
        if kind == "session":
            header = event
    if header:
        parent = string(header.get("parentSession")).rpartition("/")[2]
        return Found(path, "session", size, string(header.get("id")), parent)
    return Found(path, "atif", size) if _ATIF.search(start) or _ATIF.search(end) else None


def files_under(folder: str | Path, depth: int = _MAX_DEPTH) -> Iterator[os.DirEntry[str]]:
    """The files below a folder, in name order. Links to folders are not followed."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif depth:
            yield from files_under(entry.path, depth - 1)


def is_inside(path: Path, folder: Path) -> bool:
    """Whether the path, with its links resolved, stays in the folder."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
