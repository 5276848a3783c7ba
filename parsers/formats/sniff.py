"""Recognising a transcript by its content."""

import os
import re
from pathlib import Path
from typing import Literal, NamedTuple

from parsers.files.json_values import decode, obj, string
from parsers.formats.pi.log import STREAM_EVENTS

SUFFIXES = (".txt", ".jsonl", ".json", ".ndjson", ".log")
_SAMPLE = 32 * 1024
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
