"""Which calls could have taken time, by what they ask for."""

from parsers.draft import DraftCall
from parsers.shell.programs import work_in
from parsers.shell.script import parse_script

INSTANT_PROGRAMS = frozenset(
    {"cat", "cd", "chmod", "echo", "export", "head", "ls", "mkdir", "printf", "pwd", "sed", "tee", "test", "touch"}
)
"""The quick programs that never search, copy or sort, and so stay quick on a large disk."""


def could_be_slow(call: DraftCall) -> bool:
    if call.refused or call.intent.keeps_notes:
        return False
    if call.waits_for:
        return True
    kind = call.intent.kind
    if kind == "shell":
        return command_could_be_slow(call.intent.command)
    return kind in ("delegate", "other")


def command_could_be_slow(command: str) -> bool:
    script = parse_script(command)
    return script.broken or not script.commands or bool(work_in(script))


def is_instant_tool(call: DraftCall) -> bool:
    if call.intent.keeps_notes:
        return True
    return call.intent.kind in ("look", "write", "edit", "finish") and not call.intent.searches and not call.waits_for


def is_instant(call: DraftCall) -> bool:
    if call.intent.kind != "shell" or could_be_slow(call):
        return is_instant_tool(call)
    return all(command.program in INSTANT_PROGRAMS for command in parse_script(call.intent.command).commands)
