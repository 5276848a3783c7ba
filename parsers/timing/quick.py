"""Which calls could have taken time, by what they ask for."""

import re

from parsers.draft import DraftCall
from parsers.shell.programs import work_in
from parsers.shell.script import Command, parse_script
from parsers.shell.waits import expected_wait

INSTANT_PROGRAMS = frozenset(
    {"cat", "cd", "chmod", "echo", "export", "head", "ls", "mkdir", "printf", "pwd", "sed", "tee", "test", "touch"}
)
"""The quick programs that never search, copy or sort, and so stay quick on a large disk."""
_ONE_LINER = r"(?:python|node|ruby|perl|R)\S* (?:-\S+ ){0,4}?-[ce] (?=.*(?:print|puts|cat\(|log\()).*"
_DRAGS_ON = r"sleep|time|while|range\(|subprocess|system\("
_LOCAL_GIT = {"init", "checkout", "switch", "restore", "reset", "stash", "merge", "commit", "tag", "reflog", "rm", "mv"}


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


def is_seldom_slow(call: DraftCall) -> bool:
    """It searches the web, keeps a repository's books or prints a value: a stall is far likelier than a long run."""
    if call.intent.kind != "shell" or call.waits_for:
        return call.intent.only_reads and not (call.waits_for or call.intent.runs_code or call.intent.handle)
    script = parse_script(call.intent.command)
    return bool(script.commands) and not script.broken and all(map(_is_a_chore, work_in(script)))


def _is_a_chore(command: Command) -> bool:
    if command.guard == "maybe" or command.timed or command.limit or expected_wait(command):
        return False
    if command.program == "git":
        return not _LOCAL_GIT.isdisjoint(command.operands[:2])
    line = " ".join((command.program, *command.argv[1:])).strip()
    return bool(re.fullmatch(_ONE_LINER, line)) and not re.search(_DRAGS_ON, line)


def is_instant_tool(call: DraftCall) -> bool:
    if call.intent.keeps_notes:
        return True
    return call.intent.kind in ("look", "write", "edit", "finish") and not call.intent.searches and not call.waits_for


def is_instant(call: DraftCall) -> bool:
    if call.intent.kind != "shell" or could_be_slow(call):
        return is_instant_tool(call)
    return all(command.program in INSTANT_PROGRAMS for command in parse_script(call.intent.command).commands)
