"""The changes that a call made to files, read from its arguments or its shell command."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from parsers.intent import Edit
from parsers.model import Call
from parsers.shell.patches import PATCH_START, files_patched
from parsers.shell.programs import is_quick
from parsers.shell.python_writes import MAY_WRITE, python_writes
from parsers.shell.script import Command, Script, is_unclosed, parse_script
from parsers.shell.words import c_unescape, is_literal
from parsers.wording import Wording

Operation = Literal["write", "append", "edit", "copy", "append-copy", "delete", "unknown"]

_EDITORS = {"patch", "truncate", "vi", "vim", "nano", "ed", "ex", "dos2unix"}
_STREAM_EDITORS = ("sed", "perl")
_SIGNS_OF_WRITING = (
    re.compile(r">(?!&|\s*/dev/)"),
    re.compile(rf"\b(?:tee|cp|mv|rm|install|ln|dd|apply|checkout|restore|{'|'.join(sorted(_EDITORS))})\b"),
    re.compile(r"-(?<=\s-)(?:[a-zA-Z]*i|-in-place)"),
    MAY_WRITE,
)
"""A command with none of these is not parsed. The first is by far the quickest to find, and most long ones have it."""
_IN_PLACE = re.compile(r"-[a-zA-Z]*i|--in-place")
_CUT_SHORT = Wording(r"(?i)\b(?:signal|aborted|been killed)\b", "Signal: SIGKILL", "It has been killed")
_LONGEST_REFUSAL = 5.0
_SEARCHES = {"grep", "egrep", "rg", "diff", "cmp", "test", "[", "[[", "false", "which", "command"}
_MOST_FEEDERS = 50
_MOST_PRINTED = 10_000_000
_PLAIN_DIRECTIVES = ("%s", "%b", "%d", "%%")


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


def edits_by_pattern(how: str) -> bool:
    """As `sed -i` does. Its pattern may have matched nothing."""
    return how.endswith(" -i")


def resolve(call: Call, path: str, cwd: str = "") -> str:
    return posixpath.normpath(posixpath.join(call.cwd, cwd, path))


def was_refused(call: Call) -> bool:
    """The tool did not do what was asked: an error that is not a command's exit code, or its being cut short."""
    if call.state == "not-run" or call.refused:
        return True
    if call.kind != "shell":
        return call.failed
    if not call.failed or call.exit_code is not None or call.process.timed_out or call.intent.hides_exits:
        return False
    return not _was_cut_short(call)


def _was_cut_short(call: Call) -> bool:
    """A command that is killed has no exit code either."""
    is_clocked = call.duration.timing in ("measured", "at-least")
    if is_clocked and (call.duration.seconds or 0) > _LONGEST_REFUSAL:
        return True
    return _CUT_SHORT.search(call.output.edges) is not None


def changes_in(call: Call) -> list[Change]:
    if call.kind not in ("write", "edit", "shell") or was_refused(call):
        return []
    if call.process.screen_end == "continuation" and (call.process.queued or is_unclosed(call.command)):
        return []  # The shell never got the whole of it.
    if call.kind != "shell":
        certain = call.state != "open" and not call.intent.may_not_have_run
        return [change._replace(certain=certain) for change in requested_changes(call)]
    if PATCH_START in call.command:
        return _by_script_with_patch(call)
    if any(sign.search(call.command) for sign in _SIGNS_OF_WRITING):
        return _by_script(call)
    return []


def requested_changes(call: Call) -> list[Change]:
    """What a write or edit tool was asked to do, whether or not it succeeded."""
    patched = [] if call.edits else list(_by_patch(call, call.intent.patch))
    if patched or not call.path:
        return patched
    path = resolve(call, call.path)
    if call.kind == "write" and call.content is not None:
        return [Change(path, "append" if call.intent.appends else "write", call.content, how=call.tool)]
    if call.edits:
        return [Change(path, "edit", edits=call.edits, how=call.tool)]
    return [Change(path, "unknown", how=call.tool)]


def changes_by_python(call: Call, code: str, cwd: str) -> Iterator[Change]:
    for name, written, append in python_writes(code):
        path = resolve(call, name, cwd)
        if written is None:
            yield Change(path, "unknown", how="python")
        else:
            yield Change(path, "append" if append else "write", written, how="python")


def _by_script_with_patch(call: Call) -> list[Change]:
    """A patch that reaches its program in a way that can't be followed is still taken to be applied."""
    changes = _by_script(call)
    if any(change.how == "apply_patch" for change in changes):
        return changes
    return list(_by_patch(call, call.command))


def _by_patch(call: Call, patch: str, cwd: str = "") -> Iterator[Change]:
    how = "apply_patch" if "*** " in patch[:200] or PATCH_START in patch else "a patch"
    for name, operation, text, edits in files_patched(patch):
        yield Change(resolve(call, name, cwd), operation, text, edits, how)


def _by_script(call: Call) -> list[Change]:
    script = parse_script(call.command)
    changes = [
        (position, change)
        for position, command in enumerate(script.commands)
        for change in (*_by_output(call, command), *_by_program(call, command))
        if not change.path.startswith("/dev/")
    ]
    certain = list(_surely_ran(call, script)) if changes else []
    return [
        change._replace(position=position, certain=certain[position] and not was_denied(call, change))
        for position, change in changes
    ]


def was_denied(call: Call, change: Change) -> bool:
    """Its output says that the file could not be written."""
    output = call.output.edges
    is_likely = "Permission denied" in output or "Read-only" in output
    return (
        is_likely
        and bool(re.search(rf"{re.escape(change.name)}'?: (?:Read-only file system|Permission denied)", output))
        and not call.intent.typed
    )


def _surely_ran(call: Call, script: Script) -> Iterator[bool]:
    """For each of the script's commands, whether the transcript shows that it ran to its end."""
    was_stopped = call.state == "open" or call.process.still_running or (call.failed and call.exit_code is None)
    proven_statement = _proven_statement(call, script)
    may_be_unreached = script.broken or not call.surely_started
    statement, may_have_failed = -1, False
    for command in script.commands:
        if command.statement != statement:
            statement, may_have_failed = command.statement, False
        earlier_succeeded = statement == proven_statement or not may_have_failed
        if not is_quick(command):
            may_have_failed = True
            may_be_unreached = may_be_unreached or was_stopped
        elif command.program in _SEARCHES:
            may_have_failed = True
        yield (not command.guard or (command.guard == "and" and earlier_succeeded)) and not may_be_unreached


def _proven_statement(call: Call, script: Script) -> int | None:
    """The last statement, where the call's success shows that all of it succeeded."""
    if call.state != "done" or call.failed or not script.commands:
        return None
    last = script.commands[-1]
    return None if last.guard == "maybe" else last.statement


def _by_output(call: Call, command: Command) -> Iterator[Change]:
    """What the command's redirections, or `tee`, put into files."""
    targets = list(command.outputs)
    if command.program == "tee":
        appends = "-a" in command.argv or "--append" in command.argv
        targets += [(name, appends) for name in command.operands]
    for name, append in targets:
        yield from _into_file(call, command, resolve(call, name, command.cwd), append)


def _into_file(call: Call, command: Command, path: str, append: bool) -> Iterator[Change]:
    how = command.program
    if command.program == "cat" and command.stdin is not None:
        how = "heredoc"
    text = _text_printed(command)
    if text is not None and is_literal(text):
        yield Change(path, "append" if append else "write", text, how=how)
    elif sources := _files_printed(command):
        for source in sources:
            yield Change(path, "append-copy" if append else "copy", resolve(call, source, command.cwd), how=how)
            append = True
    else:
        is_output = text is None and command.program not in ("sed", "awk", "printf", "echo")
        yield Change(path, "unknown", how=command.program, is_output=is_output)


def _by_program(call: Call, command: Command) -> Iterator[Change]:
    """What the program itself does to the files that it is given."""
    program = command.program
    if program in ("cp", "mv", "install", "ln"):
        yield from _by_copying(call, command)
    elif program == "rm" or (command.argv[:2] == ("git", "rm") and "--cached" not in command.argv):
        for name in command.operands[program == "git" :]:
            yield Change(resolve(call, name, command.cwd), "delete", how="rm")
    elif program == "apply_patch":
        yield from _by_patch(call, command.stdin or "".join(command.argv[1:2]), command.cwd)
    elif command.stdin and _applies_a_diff(command):
        # Its options can reverse the diff, or choose other folders, and it may apply only some hunks.
        for change in _by_patch(call, command.stdin, command.cwd):
            yield Change(change.path, "unknown", how=program)
    elif program.startswith("python"):
        yield from changes_by_python(call, _python_code(command), command.cwd)
    else:
        how = f"{program} -i" if program in _STREAM_EDITORS else program
        for name in _files_edited(command):
            yield Change(resolve(call, name, command.cwd), "unknown", how=how)


def _applies_a_diff(command: Command) -> bool:
    if {"--check", "--dry-run", "--stat"}.intersection(command.argv):
        return False
    return command.argv[:2] == ("git", "apply") or (command.program == "patch" and not command.operands)


def _by_copying(call: Call, command: Command) -> Iterator[Change]:
    if len(command.operands) < 2:
        return
    *sources, target = command.operands
    for source in sources:
        origin = resolve(call, source, command.cwd)
        copy = resolve(call, _destination(source, target), command.cwd)
        yield Change(copy, "copy", origin, how=command.program)
        if command.program == "mv":
            yield Change(origin, "delete", how=command.program)


def _destination(source: str, target: str) -> str:
    """Where a copy lands. A target with no suffix is taken for a folder, if the source has one."""
    name = posixpath.basename(source)
    is_folder = target.endswith(("/", ".")) or ("." in name and "." not in posixpath.basename(target))
    return posixpath.join(target, name) if is_folder else target


def _python_code(command: Command) -> str:
    if "-c" in command.argv[:-1]:
        return command.argv[command.argv.index("-c") + 1]
    return command.stdin or ""


def _files_edited(command: Command) -> list[str]:
    """The files that the command changes in a way that can't be replayed."""
    if command.program in _STREAM_EDITORS and any(map(_IN_PLACE.match, command.argv)):
        return [name for name in command.operands[1:] if " " not in name]
    if command.program == "dd":
        words = [word for word in command.operands if word.startswith("of=")]
    elif command.program in _EDITORS or command.argv[:2] in (("git", "checkout"), ("git", "restore")):
        words = command.operands
    else:
        return []
    return _file_names(words)


def _file_names(words: list[str]) -> list[str]:
    names = [word.removeprefix("of=") for word in words]
    return [name for name in names if "." in name.strip(".")]


def _text_printed(command: Command) -> str | None:
    program, words = command.program, list(command.argv[1:])
    if program == ":":
        return ""
    if program == "echo":
        return _echo(words)
    if program == "printf":
        return _printf(words)
    if program == "tee" or (program == "cat" and words in ([], ["-"])):
        return _input_of(command)
    return None


def _files_printed(command: Command) -> list[str]:
    """The files that the command prints unchanged, and nothing else."""
    if command.program == "tee" and len(command.fed_by) == 1:
        command = command.fed_by[0]
    is_plain_cat = command.program == "cat" and len(command.operands) == len(command.argv) - 1
    if is_plain_cat and command.operands:
        return command.operands
    if command.input_file and (is_plain_cat or command.program == "tee"):
        return [command.input_file]
    return []


def _input_of(command: Command) -> str | None:
    if command.stdin is not None or not command.fed_by:
        return command.stdin
    if len(command.fed_by) > _MOST_FEEDERS:
        return None
    parts = []
    for feeder in command.fed_by:
        if feeder.fed_by or (part := _text_printed(feeder)) is None:
            return None
        parts.append(part)
    return "".join(parts)


def _echo(words: list[str]) -> str:
    flags = ""
    while words and re.fullmatch(r"-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words)
    if "e" in flags:
        text = c_unescape(text)
    return text if "n" in flags else text + "\n"


def _printf(words: list[str]) -> str | None:
    if words[:1] == ["--"]:
        words = words[1:]
    if not words or len(words[0]) * len(words) > _MOST_PRINTED:
        return None
    template, *values = words
    pieces = re.split(r"(%.?)", template)
    directives = pieces[1::2]
    if any(directive not in _PLAIN_DIRECTIVES for directive in directives):
        return None
    per_pass = len(directives) - directives.count("%%")
    if not per_pass or not values:
        return _filled(pieces, [])
    # The template is used again for as long as values are left.
    return "".join(_filled(pieces, values[start : start + per_pass]) for start in range(0, len(values), per_pass))


def _filled(pieces: list[str], values: list[str]) -> str:
    """One pass over a template, whose pieces are literal text and directives in turn."""
    unused = iter(values)
    output = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            output.append(c_unescape(piece, also="'\""))
        elif piece == "%%":
            output.append("%")
        elif piece == "%b":
            output.append(c_unescape(next(unused, "")))
        else:
            output.append(next(unused, ""))
    return "".join(output)
