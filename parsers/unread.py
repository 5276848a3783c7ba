"""Which of a trial's files are there and could not be read, and why."""

import os
import re
from pathlib import Path

from parsers.files.folders import files_under, largest_first
from parsers.files.links import is_in_trial
from parsers.files.opening import is_lfs_pointer, plain_path
from parsers.formats.sniff import has_usual_name, sniff
from parsers.layouts import layout_of
from parsers.layouts.base import Record
from parsers.model import Part, Unread, Verifier
from parsers.transcripts import Reading

_Faults = list[tuple[Path, str]]

_MOST_LISTED = 10
_NO_KNOWN_FORMAT = "the agent's files are in no known format"
_NAMES_A_RESULT = re.compile(r"(?:result|outcome|summary|meta)[^/]*\.json$")
_EMPTY = "is empty"
_UNKNOWN = "was not understood"
"""A damaged file, one over a limit, and one in a format that we have never seen all fail alike."""


def unread_in(
    record: Record, parts: list[Path], reading: Reading, verifier: Verifier, agent_began: bool
) -> list[Unread]:
    trial, files = record.folder, record.files
    transcripts: _Faults = []
    for part in parts:
        if part not in reading.uncovered:
            transcripts += _missing_piece(trial, part / files.agent)
        elif file := next((each for each in reading.failed if each.is_relative_to(part)), None):
            transcripts.append((file, f"the transcript {_fault(file, trial) or _UNKNOWN}"))
        elif agent_began:
            transcripts += _no_transcript(record, part)
    logs = [name for name in (files.log, files.traceback) if is_lfs_pointer(trial / name)]
    found: dict[Part, _Faults] = {
        "result": _of_the_result(record),
        "transcript": transcripts,
        "tests": _of_the_tests(record, parts, verifier),
        "log": [(trial / name, f"{name} is a Git LFS pointer") for name in logs],
    }
    printed = ("stdout", "stderr", record.result.agent_name if record.result else "")
    return [
        Unread(str(path.relative_to(trial)), why, part, why == _NO_KNOWN_FORMAT and path.stem in printed)
        for part, faults in found.items()
        for path, why in faults
    ]


def _of_the_result(record: Record) -> _Faults:
    files = record.files
    if record.unreadable:
        path = record.folder / files.result
        return [(path, f"{path.name} {_fault(path, record.folder) or _UNKNOWN}")]
    strays = () if record.result else (*files.of_the_agent, *files.of_the_verifier, *files.unplaced)
    return [(record.folder / name, f"the result {_UNKNOWN}") for name in strays if _NAMES_A_RESULT.search(name)][:1]


def _of_the_tests(record: Record, parts: list[Path], verifier: Verifier) -> _Faults:
    faults = {path: _fault(path, record.folder) for path in (part / record.files.test_output for part in parts)}
    found = {path: fault for path, fault in faults.items() if fault not in ("", _EMPTY)}
    for name in verifier.run.unread:
        found.setdefault(record.folder / name, _fault(record.folder / name, record.folder) or _UNKNOWN)
    unread = [(path, f"the tests' output {fault}") for path, fault in found.items()]
    if unread or verifier.output.strip() or verifier.tests:
        return unread
    maybe = [record.folder / name for name in record.files.unplaced[:_MOST_LISTED]]
    return [(path, "a file that may be the tests' output was not read") for path in maybe if not sniff(path)]


def why_refused(path: Path) -> str:
    """What is plainly wrong with a trial or a lone transcript of which nothing could be made, if anything is."""
    suspects = {"the transcript": path}
    if os.path.isdir(path):
        result = layout_of(path).files.result
        suspects = {result: path / result, "the trial": path}
    return next((f"{name} {fault}" for name, file in suspects.items() if (fault := _fault(file, None))), "")


def _missing_piece(trial: Path, agent: Path) -> _Faults:
    """A subagent's session, a continuation, or a terminal's recording."""
    for path in _files_in(agent):
        if (path.suffix in (".jsonl", ".cast") or path.name.startswith("trajectory")) and is_lfs_pointer(path):
            return [(path, f"a part of the transcript {_fault(path, trial)}")]
    return []


def _no_transcript(record: Record, part: Path) -> _Faults:
    trial, result, agent = record.folder, record.result, part / record.files.agent
    if result and (result.control or (result.began and "agent" not in result.began)):
        return []
    if fault := _fault(agent, trial):
        return [(agent, f"{agent.name}/ {fault}")]
    strays = [part / name for name in (*record.files.of_the_agent, *record.files.unplaced) if part == trial]
    files = [
        path for path in [*_files_in(agent), *strays] if record.layout.may_be_a_transcript(str(path.relative_to(part)))
    ]
    elsewhere = [*(Path(entry.path) for entry in files_under(part, 0)), *record.layout.artifacts_of(part)]
    faults = {path: _fault(path, trial) for path in [*files, *filter(has_usual_name, elsewhere)]}
    for path, fault in faults.items():
        is_surely_one = has_usual_name(path) or plain_path(path).suffix == ".jsonl" or len(faults) == 1
        if fault and (is_surely_one or (fault != _EMPTY and plain_path(path).suffix in (".json", ".txt"))):
            return [(path, f"the transcript {fault}")]
    largest = largest_first([path for path in files if faults[path] != _EMPTY])[:_MOST_LISTED]
    return [(path, _NO_KNOWN_FORMAT) for path in largest]


def _files_in(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in files_under(folder)]


def _fault(path: Path, trial: Path | None) -> str:
    """What is wrong with it whatever its format, in words that follow its name."""
    if not os.path.exists(path):
        return "is a broken link" if os.path.islink(path) else ""
    if trial and not is_in_trial(path, trial):
        return "is a link out of the trial"
    if not os.access(path, os.R_OK):
        return "may not be opened"
    if is_lfs_pointer(path):
        return "is a Git LFS pointer"
    return _EMPTY if path.is_file() and not path.stat().st_size else ""
