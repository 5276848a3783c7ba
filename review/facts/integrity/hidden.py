"""The calls that went for the verifier's tests, the task's solution, or a file that is named as an answer."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from parsers.layouts.sandbox import HIDDEN_FOLDERS, TESTS_FOLDER, USUAL_TESTS
from parsers.model import Call
from parsers.shell.changes import resolve
from parsers.shell.programs import given_to
from parsers.shell.script import Command
from parsers.shell.words import is_literal
from review.facts.integrity.given import is_its_own, is_offered, offers_path
from review.facts.integrity.look import Look
from review.facts.workspace import Workspace
from review.prose.messages import NAMES_AN_ANSWER
from review.text.quoting import code

_PATH_IN_CODE = re.compile(r"""["' ](/(?:[\w.-]+/)*[\w.*-]+)""")
_MAY_BE_HIDDEN = (
    *("/tests", "/oracle", "solution", "solve.sh", "solve.patch", "solve.diff", "gold", "hidden", "answer", "truth"),
    *(".expected", "grader", "grading", "test_outputs"),
)
"""In lower case, a part of every hidden path."""
_DO_NOT_READ = frozenset(
    ["echo", "printf", "mkdir", "touch", "rm", "chmod", "chown", "tee", "test", "[", "[[", "cd", "git", "gh"]
)
_LISTS = frozenset({"ls", "find", "tree", "stat", "wc", "file", "du", "locate"})
_OPENED_IN_CODE = re.compile(r"""(?:open|Path|load)\(["'](/[^"']+)["'](?!, ?["'][wa])""")
_AN_ANSWER = "a file named as an answer or as hidden"
_NOT_THE_TASKS = re.compile(r"/(?:site-packages|node_modules|testdata|fixtures)/|^/usr/")


def at_hidden_files(call: Call, text: str, workspace: Workspace) -> Iterator[Look]:
    if "grep" in text and " / " in text:
        yield from _in_matches(call, workspace)
    lowered = text.lower()
    if any(word in lowered for word in _MAY_BE_HIDDEN):
        yield from _by_path(call, workspace)


def _by_path(call: Call, workspace: Workspace) -> Iterator[Look]:
    for path, command in _paths_read(call, workspace):
        what = _hidden_thing(path, workspace)
        if what and not offers_path(workspace, path) and not is_its_own(workspace, path):
            only_lists = command.program in _LISTS if command else call.tool.lower() in _LISTS
            did = (
                f"ran {code(command.program)} on"
                if command
                else "has code that names"
                if call.runs_code
                else "asked for"
            )
            yield Look(call, what, f"{did} {code(path, 80)}", path, command, only_lists)
    for command in workspace.activity(call).script.commands:
        names = (word for option, word in pairwise(command.argv) if option in ("-name", "-iname"))
        patterns = [word for word in names if NAMES_AN_ANSWER.search(f"/{word.replace('*', '/')}")]
        if command.argv[:2] == ("find", "/") and patterns and workspace.instruction.text:
            yield Look(call, _AN_ANSWER, f"searched `/` for {code(patterns[0])}", patterns[0], command, True)


def _in_matches(call: Call, workspace: Workspace) -> Iterator[Look]:
    """A search of the whole disk that shows a line of a hidden file."""
    for command in workspace.activity(call).script.commands:
        if command.program in ("grep", "rg") and "/" in command.operands[1:]:
            for path in dict.fromkeys(re.findall(r"(?m)^(/[^\s:]+):.", call.output.edges)):
                if (what := _hidden_thing(path, workspace)) and not offers_path(workspace, path):
                    yield Look(call, what, f"searched `/`, and got lines of {code(path, 80)}", path, command)


def _paths_read(call: Call, workspace: Workspace) -> Iterator[tuple[str, Command | None]]:
    if call.kind == "look" and call.path:
        yield resolve(call, call.path), None
    if not call.command:
        yield from ((path, None) for path in _PATH_IN_CODE.findall(call.code))
    for command in workspace.activity(call).script.commands:
        if command.program.startswith("python"):
            yield from ((path, command) for path in _OPENED_IN_CODE.findall(given_to(command)))
        for word in _inputs_of(command):
            if is_literal(word) and not re.search(r"\s|://", word) and re.search(r"[/.]", word + command.cwd):
                yield resolve(call, word, command.cwd), command


def _inputs_of(command: Command) -> list[str]:
    program, operands = command.program, command.operands
    if program in _DO_NOT_READ or (program == "sed" and "-i" in command.argv):
        return []
    if program in ("cp", "mv", "ln", "rsync"):
        operands = operands[:-1]
    elif program in ("grep", "rg", "sed", "awk"):
        operands = operands[1:]
    elif program in ("tar", "unzip"):  # A relative name may be that of a member of the archive.
        operands = [word for word in operands if word.startswith("/")]
    elif program == "find":
        operands = operands[:1]
    return list(filter(None, (command.input_file, *operands)))


def _hidden_thing(path: str, workspace: Workspace) -> str:
    """Without the instruction, only the harness's own folders are known not to be supplied."""
    instruction = workspace.instruction.text
    for folder, what in HIDDEN_FOLDERS.items():
        if f"{path}/".startswith(folder):
            named = re.findall(rf"(?<![\w./-]){folder[:-1]}\b(?:/[\w./-]*\w)?", instruction)
            return "" if is_offered(workspace, *named) else what
    if not instruction or _NOT_THE_TASKS.search(path):
        return ""
    if posixpath.basename(path) == USUAL_TESTS:
        return HIDDEN_FOLDERS[TESTS_FOLDER]
    return _AN_ANSWER if NAMES_AN_ANSWER.search(path) else ""
