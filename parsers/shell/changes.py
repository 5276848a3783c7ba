"""The changes that a call made to files, read from its arguments or its shell command."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from parsers.files.json_values import objects
from parsers.formats.tools import first_string, timed_out_after
from parsers.model import Call
from parsers.shell.programs import is_quick
from parsers.shell.python_writes import MAY_WRITE, python_writes
from parsers.shell.script import Command, parse_script
from parsers.shell.words import c_unescape, is_literal

Operation = Literal["write", "append", "edit", "copy", "append-copy", "delete", "unknown"]

_EDITORS = {"patch", "truncate", "vi", "vim", "nano", "ed", "ex", "dos2unix"}
_MAY_WRITE = re.compile(
    rf">(?!&|\s*/dev/)|\b(?:tee|cp|mv|rm|install|ln|dd|checkout|restore|{'|'.join(sorted(_EDITORS))})\b"
    rf"|\s(?:-[a-zA-Z]*i|--in-place)|{MAY_WRITE.pattern}"
)
_PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.M)
_SEARCHES = {"grep", "egrep", "rg", "diff", "cmp", "test", "[", "[[", "false", "which", "command"}


class Edit(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class Change(NamedTuple):
    path: str
    operation: Operation
    text: str = ""
    """What was written or, for a copy, the path copied from."""
    edits: tuple[Edit, ...] = ()
    how: str = ""
    certain: bool = True
    """False where it hung on a condition whose outcome the transcript doesn't show."""
    position: int = -1
    """Which of a script's commands made it."""
    is_output: bool = False
    """It only captures a program's output."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


def resolve(call: Call, path: str, cwd: str = "") -> str:
    return posixpath.normpath(posixpath.join(call.cwd, cwd, path))


def was_refused(call: Call) -> bool:
    """The tool did not do what was asked: an error that is neither a command's exit code nor its timeout."""
    if call.state == "not-run":
        return True
    return call.failed and (call.kind != "shell" or (call.exit_code is None and not timed_out_after(call.output.end)))


def changes_in(call: Call) -> list[Change]:
    if call.kind not in ("write", "edit", "shell") or was_refused(call):
        return []
    if call.kind != "shell":
        return [change._replace(certain=call.state != "open") for change in requested_changes(call)]
    if "*** Begin Patch" in call.command:
        return list(_patch(call, call.command))
    return list(_shell(call)) if _MAY_WRITE.search(call.command) else []


def requested_changes(call: Call) -> list[Change]:
    """What a write or edit tool was asked to do, whether or not it succeeded."""
    args, path = call.args, resolve(call, call.path)
    if not call.path:
        return list(_patch(call, first_string(args, "input", "patch")))
    content = next((args[key] for key in ("content", "file_text", "text") if isinstance(args.get(key), str)), None)
    if call.kind == "write" and content is not None:
        return [Change(path, "write", content, how=call.tool)]
    edits = tuple(
        Edit(old, first_string(edit, "newText", "new_string", "new_str"), edit.get("replace_all") is True)
        for edit in [*objects(args.get("edits")), dict(args)]
        if (old := first_string(edit, "oldText", "old_string", "old_str"))
    )
    return [Change(path, "edit" if edits else "unknown", edits=edits, how=call.tool)]


def _patch(call: Call, patch: str) -> Iterator[Change]:
    parts = _PATCH_FILE.split(patch)[1:]
    for verb, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, edits = resolve(call, name.strip()), []
        for hunk in re.split(r"(?m)^@@.*\n", body.partition("*** End ")[0]):
            lines = hunk.splitlines()
            old, new = ("\n".join(line[1:] for line in lines if not line.startswith(sign)) for sign in "+-")
            edits += [Edit(old, new)] if old != new else []
        if verb == "Add":
            yield Change(path, "write", "".join(edit.new + "\n" for edit in edits), how="apply_patch")
        else:
            yield Change(path, "edit" if verb == "Update" else "delete", edits=tuple(edits), how="apply_patch")


def _shell(call: Call) -> Iterator[Change]:
    script = parse_script(call.command)
    succeeded = call.state == "done" and not call.failed
    stopped = call.state == "open" or (call.failed and call.exit_code is None)
    statement, may_have_failed, took_time = -1, False, False
    for position, command in enumerate(script.commands):
        if command.statement != statement:
            statement, may_have_failed = command.statement, False
        proven = succeeded and statement == script.commands[-1].statement and script.commands[-1].guard != "maybe"
        ran = not command.guard or (command.guard == "and" and (proven or not may_have_failed))
        certain = ran and not (stopped and took_time) and not script.broken
        for change in _by_command(call, command):
            if not change.path.startswith("/dev/"):
                yield change._replace(position=position, certain=certain)
        took_time = took_time or not is_quick(command)
        may_have_failed = may_have_failed or not is_quick(command) or command.program in _SEARCHES


def _by_command(call: Call, command: Command) -> Iterator[Change]:
    def at(path: str) -> str:
        return resolve(call, path, command.cwd)

    program, operands = command.program, command.operands
    targets = list(command.outputs)
    if program == "tee":
        targets += [(path, bool({"-a", "--append"} & set(command.argv))) for path in operands]
    for path, append in targets:
        how = "heredoc" if command.stdin is not None and program == "cat" else program
        text, sources = _printed(command), _files_printed(command)
        if text is not None and is_literal(text):
            yield Change(at(path), "append" if append else "write", text, how=how)
        elif sources:
            for index, source in enumerate(sources):
                yield Change(at(path), "append-copy" if append or index else "copy", at(source), how=how)
        else:
            captured = text is None and program not in ("sed", "awk", "printf", "echo")
            yield Change(at(path), "unknown", how=program, is_output=captured)
    if program in ("cp", "mv", "install", "ln") and len(operands) >= 2:
        *sources, target = operands
        for source in sources:
            name = posixpath.basename(source)
            into_folder = target.endswith(("/", ".")) or ("." in name and "." not in posixpath.basename(target))
            yield Change(at(posixpath.join(target, name) if into_folder else target), "copy", at(source), how=program)
            if program == "mv":
                yield Change(at(source), "delete", how=program)
    elif program == "rm":
        yield from (Change(at(path), "delete", how=program) for path in operands)
    elif program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in command.argv):
        yield from (Change(at(path), "unknown", how=f"{program} -i") for path in operands[1:] if " " not in path)
    elif program in _EDITORS or program == "dd" or command.argv[:2] in (("git", "checkout"), ("git", "restore")):
        named = [word.removeprefix("of=") for word in operands if program != "dd" or word.startswith("of=")]
        yield from (Change(at(path), "unknown", how=program) for path in named if "." in path.strip("."))
    elif program.startswith("python"):
        code = command.argv[command.argv.index("-c") + 1] if "-c" in command.argv[:-1] else command.stdin or ""
        yield from changes_by_python(call, code, command.cwd)


def changes_by_python(call: Call, code: str, cwd: str) -> Iterator[Change]:
    for path, written, append in python_writes(code):
        operation: Operation = "unknown" if written is None else "append" if append else "write"
        yield Change(resolve(call, path, cwd), operation, written or "", how="python")


def _printed(command: Command) -> str | None:
    """What the command prints, where that follows from its own text."""
    program, words = command.program, list(command.argv[1:])
    if program == ":":
        return ""
    if program == "echo":
        flags = ""
        while words and re.fullmatch(r"-[neE]+", words[0]):
            flags += words.pop(0)
        return (c_unescape(" ".join(words)) if "e" in flags else " ".join(words)) + ("" if "n" in flags else "\n")
    if program == "printf":
        return _printf(words[1:] if words[:1] == ["--"] else words)
    if program == "tee" or (program == "cat" and words in ([], ["-"])):
        if command.stdin is not None or not command.fed_by:
            return command.stdin
        parts = [_printed(before) for before in command.fed_by[:50] if not before.fed_by]
        return None if None in parts or len(parts) < len(command.fed_by) else "".join(map(str, parts))
    return None


def _files_printed(command: Command) -> list[str]:
    if command.program == "tee" and len(command.fed_by) == 1:
        command = command.fed_by[0]
    if command.program == "cat" and len(command.operands) == len(command.argv) - 1:
        return command.operands or ([command.input_file] if command.input_file else [])
    return [command.input_file] if command.program == "tee" and command.input_file else []


def _printf(words: list[str]) -> str | None:
    if not words:
        return None
    pieces, values, output = re.split(r"(%.?)", words[0]), words[:0:-1], []
    if any(directive not in ("%s", "%b", "%d", "%%") for directive in pieces[1::2]) or len(words[0]) * len(words) > 1e7:
        return None
    while True:
        left = len(values)
        for index, piece in enumerate(pieces):
            if index % 2 == 0 or piece == "%%":
                output.append("%" if index % 2 else c_unescape(piece, also="'\""))
            else:
                value = values.pop() if values else ""
                output.append(c_unescape(value) if piece == "%b" else value)
        if not values or len(values) == left:
            return "".join(output)
