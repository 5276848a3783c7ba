"""Where a Harbor trial's files are. Those who publish trials flatten them, rename files and add folders."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from parsers.files.folders import SKIPPED_FOLDERS, files_under, folders_in, names_in
from parsers.files.json_values import Json, obj, read_json
from parsers.files.opening import GZIP_SUFFIX, is_file, start_of
from parsers.files.text import InputError
from parsers.model import TrialFiles

FILES = TrialFiles(
    harness="Harbor",
    result="result.json",
    config="config.json",
    log="trial.log",
    traceback="exception.txt",
    agent="agent",
    verifier="verifier",
    test_output="verifier/test-stdout.txt",
    artifacts="artifacts",
    steps="steps",
)
FOLDERS = {FILES.agent, FILES.verifier, FILES.artifacts, FILES.steps}
OPINION = "analysis.json"

_Owner = Literal["agent", "verifier", ""]
_OF_NO_USE = re.compile(r"(?:lock|manifest|analysis|mounts)\.json$|(?:^|/)\.|user-agent/")
_USUAL = {*FOLDERS, FILES.result, FILES.config, FILES.log, FILES.traceback}
_SUFFIXES = (".txt", ".log", ".json", ".jsonl", ".ndjson", ".xml", ".trx", ".tap", ".out", ".err", ".cast", ".pane")
_DEEPEST = 4
_MOST_FILES = 300
_MOST_OPENED = 12
_OF_A_RESULT = {"verifier_result", "exception_info", "agent_info", "step_results"}
_NAMES_THE_AGENTS = re.compile(
    r"agent|traj|transcript|session|conversation|messages|events|command|setup|install|instruction|prompt"
    r"|(?:return|exit).?code|\.(?:cast|pane)$"
)
_NAMES_THE_VERIFIERS = re.compile(
    r"verif|test|grad(?:e|ing)|eval|reward|report|junit|ctrf|judg|check|scor(?:e|ing)|rubric|spec|\.(?:xml|trx|tap)$"
)
_NAMES_AN_OUTPUT = re.compile(r"(?<![a-z])(?:std(?:out|err)|out(?:put)?|results?)(?![a-z])")
_NAMES_A_COMMAND = re.compile(r"command|(?:return|exit).?code")
NAMES_A_REWARD = re.compile(r"(?:^|[\W_])rewards?\.(?:txt|json)$")


def locate(folder: Path) -> TrialFiles:
    names = names_in(folder)
    others = [] if names <= _USUAL else list(islice(filter(_is_of_use, _outside(folder, "")), _MOST_FILES))
    if not others:
        return FILES
    others.sort(key=lambda path: path.count("/"))
    folders = {}
    for name in (FILES.steps, FILES.artifacts, FILES.agent, FILES.verifier):  # Each step has the last two of its own.
        folders[name] = _folder_named(name, names, others)
        others = [path for path in others if not path.startswith(f"{folders[name]}/")]
    steps, artifacts, agent, verifier = folders.values()
    has_its_result = not names.isdisjoint((FILES.result, FILES.result + GZIP_SUFFIX))
    result = FILES.result if has_its_result else _only_result(folder, others) or FILES.result
    config, log, traceback = (_file_named(name, names, others) for name in (FILES.config, FILES.log, FILES.traceback))
    others = [path for path in others if path not in (result, config, log, traceback)]
    files = TrialFiles(
        FILES.harness, result, config, log, traceback, agent, verifier, f"{verifier}/test-stdout.txt", artifacts, steps
    )
    return _with_owners(files, others, folder)


def has_a_moved_result(folder: Path, names: set[str], has_a_transcript: bool) -> bool:
    """Under another name, or one folder down. A folder of trials is none itself."""
    is_a_wrapper = len(names) == 1 and "__" in folder.name
    if is_a_wrapper and _fields_of_a_result(folder / min(names) / FILES.result).get("trial_name") == folder.name:
        return True
    is_here = bool(_only_result(folder, names))
    if not (is_here or has_a_transcript):
        return False
    inner = [each for each in folders_in(folder) if each.name not in FOLDERS]
    below = [f"{each.name}/{FILES.result}" for each in inner if os.path.isfile(each / FILES.result)]
    if not below:
        return is_here
    return has_a_transcript and len(below) == 1 and bool(_fields_of_a_result(folder / below[0]))


def _only_result(folder: Path, paths: Iterable[str]) -> str:
    candidates = [path for path in paths if path.removesuffix(GZIP_SUFFIX).endswith(".json")]
    found = (
        [path for path in candidates if _fields_of_a_result(folder / path)] if len(candidates) <= _MOST_OPENED else []
    )
    return found[0] if len(found) == 1 else ""


def _fields_of_a_result(path: Path) -> Json:
    """None of them where the file is no trial's result."""
    with suppress(OSError, InputError):
        if is_file(path) and re.search(rb'"(?:trial|task)_name"', start_of(path)):
            fields = obj(read_json(path))
            if fields.keys() & {"trial_name", "task_name"} and fields.keys() & _OF_A_RESULT:
                return fields
    return {}


def _outside(folder: Path, prefix: str) -> Iterator[str]:
    """The files that are not in Harbor's own places, by their paths from the trial."""
    for name in sorted(names_in(folder) - SKIPPED_FOLDERS - (set() if prefix else _USUAL)):
        if not os.path.isdir(folder / name):
            yield prefix + name
        elif prefix.count("/") < _DEEPEST and not os.path.islink(folder / name):
            yield from _outside(folder / name, f"{prefix}{name}/")


def _is_of_use(path: str) -> bool:
    plain = path.removesuffix(GZIP_SUFFIX)
    return (plain.endswith(_SUFFIXES) or "." not in plain) and not _OF_NO_USE.search(plain)


def _folder_named(name: str, names: set[str], others: list[str]) -> str:
    """The shallowest folder of that name, or of a name such as `agent-logs`."""
    if name in names:
        return name
    pattern = re.compile(rf"((?:[^/]+/)*?{name}(?:[-_](?:logs?|outputs?))?)/")
    return next((found[1] for path in others if (found := pattern.match(path))), name)


def _file_named(name: str, names: set[str], others: list[str]) -> str:
    """It may have its old folder's name before it. A config that is an agent's or a test's is not the trial's."""
    if name in names:
        return name
    moved = (path for path in others if path.endswith(name) and not _owner_by_name(path.removesuffix(name)))
    return next(moved, name)


def _with_owners(files: TrialFiles, others: list[str], folder: Path) -> TrialFiles:
    """A file is the agent's or the verifier's by its name. Where that says nothing, it is left unplaced."""
    owners = {path: _owner_by_name(path) for path in others}
    of_the_verifier = [entry.name for entry in files_under(folder / files.verifier)]
    if not all(map(NAMES_A_REWARD.search, of_the_verifier)):  # Then a folder of tests is the task's or the agent's own.
        owners = {path: owner for path, owner in owners.items() if owner != "verifier" or "/" not in path}
    of_the_verifier += [path for path in owners if owners[path] == "verifier"]
    lacks_an_output = all(map(NAMES_A_REWARD.search, of_the_verifier))
    for path in [path for path in owners if not owners[path] and _NAMES_AN_OUTPUT.search(path.lower())]:
        if any(map(_NAMES_A_COMMAND.search, others)):
            owners[path] = "agent"
        elif lacks_an_output or path.endswith(".json"):
            owners[path] = "verifier"
    if not lacks_an_output and not names_in(folder / files.agent):
        owners = {path: owner or "agent" for path, owner in owners.items()}
    agents, verifiers, unplaced = (
        tuple(path for path in owners if owners[path] == owner) for owner in ("agent", "verifier", "")
    )
    printed = next((path for path in verifiers if re.search(r"test.?stdout\.\w+$", path)), "")
    if printed and not os.path.lexists(folder / files.test_output):
        files = files._replace(test_output=printed)
    return files._replace(of_the_agent=agents, of_the_verifier=verifiers, unplaced=unplaced)


def _owner_by_name(path: str) -> _Owner:
    """The first word that tells: `verifier/setup.log` is the verifier's, and `agent-test.log` the agent's."""
    agents, verifiers = _NAMES_THE_AGENTS.search(path.lower()), _NAMES_THE_VERIFIERS.search(path.lower())
    if agents and not (verifiers and verifiers.start() < agents.start()):
        return "agent"
    return "verifier" if verifiers else ""
