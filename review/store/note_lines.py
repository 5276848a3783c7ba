"""A notes file's lines: reading them, and appending one safely. `docs/notes.md` fixes the format."""

import json
import os
from pathlib import Path

from parsers.files.json_values import Json, integer, obj, string
from parsers.files.text import MB, InputError, decode, read_bytes

FORMAT = 1

_MAX_FILE = 256 * MB
_MERGE_MARKS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")


def read_records(path: Path, warnings: list[str]) -> list[Json]:
    if not os.path.exists(path):
        return []
    try:
        lines = read_bytes(path, _MAX_FILE).split(b"\n")
    except InputError as error:
        warnings.append(f"notes: {error}")
        return []
    records = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(_MERGE_MARKS):
            continue
        record = _decoded(line)
        if not string(record.get("id")):
            warnings.append(f"{path} line {number} is damaged; it is kept, and not shown")
        elif (integer(record.get("format")) or FORMAT) > FORMAT:
            warnings.append(f"{path} line {number} is from a later trialdesk; it is kept, and not shown")
        else:
            records.append(record)
    return records


def append_record(path: Path, record: Json) -> None:
    line = json.dumps({"format": FORMAT, **record}, ensure_ascii=False)
    data = line.encode(errors="backslashreplace") + b"\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            if file.tell():
                data = b"\n" + data  # It ends whatever a killed writer left half-written, in the same atomic write.
            if file.write(data) != len(data):
                raise OSError(0, "the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"not saved: cannot write {path}: {error.strerror}") from error


def _decoded(line: bytes) -> Json:
    try:
        return obj(json.loads(decode(line)))
    except (ValueError, RecursionError):
        return {}
