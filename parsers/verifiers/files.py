"""Finding what a verifier left by what its files hold, whatever they are called."""

import os
import re
from contextlib import suppress
from pathlib import Path

from parsers.files.folders import SKIPPED_FOLDERS, tail_of
from parsers.files.json_values import number, obj, string, value_in
from parsers.files.opening import LFS_POINTER
from parsers.files.text import MB, printable
from parsers.layouts.base import MAX_OUTPUT, Record
from parsers.model import Rewards
from parsers.verifiers.base import Document, VerifierFiles

_MOST_FILES = 1000
_MOST_BYTES = 32 * MB
_ONLY_A_DIGIT = 2
"""The size of the usual file of a reward, which is not worth opening again."""
_LONGEST_REWARDS = 10_000
_LARGEST_REPORT = 16 * MB
_COPIES_OF_THE_WORK = """
    .py .pyc .js .mjs .ts .go .rs .java .class .c .cpp .h .rb .sh .sql .diff .patch .png .jpg .jpeg .gif .svg .pdf .css
"""
_NO_RESULTS = frozenset(_COPIES_OF_THE_WORK.split())
_A_REPORT = re.compile(r'\s*(?:<[?!A-Za-z]|\{\s*["}]|\[\s*[{"\]])')
_A_NUMBER = re.compile(r"[-+\d.e]*")


def verifier_files(record: Record, parts: list[Path], warnings: list[str]) -> list[VerifierFiles]:
    """For the trial, or for each of its steps whose verifier left anything or was killed."""
    left = [_left_in(record, part, warnings) for part in parts]
    kept = [each for each in left if each.output or each.rewards or each.logs or each.reports]
    if record.verifier_was_killed and left[-1] not in kept and not (kept and not kept[-1].rewards):
        kept.append(left[-1])
    return kept or left


def _left_in(record: Record, part: Path, warnings: list[str]) -> VerifierFiles:
    layout, captured = record.layout, part / record.files.test_output
    output = _readable(layout.test_output(record, part, warnings))
    rewards = layout.rewards_left(record, part)
    logs, reports = [], []
    bytes_left = _MOST_BYTES
    for count, path in enumerate(layout.verifier_paths(record, part)):
        file = path.relative_to(record.folder)
        if path == captured or path.suffix.lower() in _NO_RESULTS or not SKIPPED_FOLDERS.isdisjoint(file.parts):
            continue
        if count > _MOST_FILES or bytes_left < 0:
            logs.append(Document(str(file), ""))
            break
        text = _text_of(record.folder, path, warnings)
        bytes_left -= len(text or "")
        if text is None:
            logs.append(Document(str(file), ""))
        elif _is_only_a_reward(text, rewards):
            continue
        elif _A_REPORT.match(text) and not _is_go_events(text):
            reports.append(Document(str(file), text))
        else:
            logs.append(Document(str(file), _readable(text[-MAX_OUTPUT:])))
    output_file = os.path.relpath(captured, record.folder)
    return VerifierFiles(part.name, output, output_file, tuple(logs), tuple(reports), rewards)


def _text_of(trial: Path, path: Path, warnings: list[str]) -> str | None:
    """None for one that is no text, or that can't be read."""
    with suppress(OSError):
        if path.lstat().st_size <= _ONLY_A_DIGIT and not path.is_symlink():
            return ""
    known = len(warnings)
    text = tail_of(trial, path, _LARGEST_REPORT, warnings)
    if (warnings[known:] and not text) or "\0" in text[:200] or text.startswith(LFS_POINTER.decode()):
        return None
    if path.suffix == ".json" and text.strip() and not _is_json(text):
        warnings.append(f"{path.name} is not valid JSON")
    return text


def _is_json(text: str) -> bool:
    """One value, or one on each line."""
    return any(value_in(each.encode(errors="replace")) is not None for each in (text, text.partition("\n")[0]))


def _is_only_a_reward(text: str, rewards: Rewards) -> bool:
    if len(text) > _LONGEST_REWARDS:
        return not text.strip()
    fields = obj(value_in(text.encode(errors="replace")))
    names = {"reward", *dict(rewards)}
    if not fields:
        return bool(_A_NUMBER.fullmatch(text.strip()))
    return all(name in names and number(value) is not None for name, value in fields.items())


def _is_go_events(text: str) -> bool:
    return '"Action":' in text and bool(re.search(r'(?m)^\{"(?:Time|Action|ImportPath)":', text))


def _readable(text: str) -> str:
    """`go test -json` wraps each line of its usual output in an event."""
    if _is_go_events(text):
        text = "".join(map(_unwrapped, text.splitlines(keepends=True)))
    return printable(text.replace("\0", ""))  # Two writers to one file leave a hole of those before a line.


def _unwrapped(line: str) -> str:
    event = obj(value_in(line.encode(errors="replace"))) if line.startswith("{") else {}
    return string(event.get("Output")) if "Action" in event else line
