"""What Harbor kept of the agent's process: its exit code, and what it printed."""

import re
from collections.abc import Iterator
from pathlib import Path

from parsers.files.folders import files_under, tail_of
from parsers.formats.last_lines import END_OF_AN_OUTPUT
from parsers.layouts.base import Record
from parsers.model import AgentExit, Result

COMMAND = "command.txt"

_SET_UP = re.compile(r"(?:^|[\W_])(?:setup|install)(?:[\W_]|$)")
_EXIT_CODE = re.compile(r"(?:return|exit)[-_]?code(?:\.txt)?$")
_GIVEN = re.compile(r"(?:command|instruction|prompt)\.(?:txt|md)$|(?:config|settings)\.json$")
_OF_A_STEP = re.compile(r"trajectory[^/]*\.json$|(?:^|/)(?:episode-\d+|pi|sessions|skills)/")
_COMMAND_NUMBER = re.compile(r"command-(\d{1,6})")
_SUFFIXES = ("", ".txt", ".log", ".out", ".err", ".stdout", ".stderr", ".jsonl", ".ndjson", ".json", ".md")
_MOST_OUTPUTS = 20
_FAILED_COMMAND = re.compile(r"(?:Command|Agent \w+) failed \(exit (-?\d{1,4})\)")
_COULD_NOT_BE_RUN = (126, 127)


def is_harbors_own(name: str) -> bool:
    """Whether a file among the agent's is of its installation, its orders or its exit code."""
    return bool(_SET_UP.search(name) or _GIVEN.search(name) or _EXIT_CODE.search(name))


def recorded_exit(record: Record, parts: list[Path]) -> AgentExit:
    code, source = _exit_code(record, parts)
    return AgentExit(code, source, never_started=code in _COULD_NOT_BE_RUN)


def outputs(record: Record, parts: list[Path]) -> Iterator[tuple[str, str]]:
    """Where the agent never began, what its installation printed."""
    result = record.result or record.raised or Result()
    files = _files_of_the_run(record, parts)
    if result.began and "agent" not in result.began:
        names = [name for name in files if _SET_UP.search(name) and re.search("std(?:out|err)", name)]
    else:
        names = [name for name in files if not (is_harbors_own(name) or _OF_A_STEP.search(name))]
    for path in [files[name] for name in names if files[name].suffix in _SUFFIXES][:_MOST_OUTPUTS]:
        yield str(path.relative_to(record.folder)), tail_of(record.folder, path, END_OF_AN_OUTPUT, [])
    if _FAILED_COMMAND.match(result.exception_message):
        printed = "".join(re.split("\nstd(?:out|err): ", result.exception_message, maxsplit=1)[1:])
        yield result.exception_source, printed.removesuffix("\nstderr: None").replace("\nstderr: ", "\n")


def _exit_code(record: Record, parts: list[Path]) -> tuple[int | None, str]:
    result = record.result or record.raised or Result()
    if failed := _FAILED_COMMAND.match(result.exception_message):
        return int(failed[1]), result.exception_source
    for name, path in reversed(_files_of_the_run(record, parts).items()):
        if not _EXIT_CODE.search(name) or _SET_UP.search(name):
            continue
        if code := re.fullmatch(r"-?\d{1,4}", tail_of(record.folder, path, 100, []).strip()):
            return int(code[0]), str(path.relative_to(record.folder))
    return None, ""


def _files_of_the_run(record: Record, parts: list[Path]) -> dict[str, Path]:
    """The last step's, by name, the shallowest first. Of an agent's commands, all but the last are its set-up."""
    folders = [part / record.files.agent for part in reversed(parts)]
    agent = next(filter(Path.is_dir, folders), folders[0])
    files = {entry.path[len(str(agent)) + 1 :]: Path(entry.path) for entry in files_under(agent, 1)}
    files |= {name: record.folder / name for name in record.files.of_the_agent}
    numbers = {name: int(found[1]) for name in files if (found := _COMMAND_NUMBER.search(name))}
    last = max(numbers.values(), default=0)
    kept = [name for name in files if numbers.get(name, last) == last]
    return {name: files[name] for name in sorted(kept, key=lambda name: name.count("/"))}
