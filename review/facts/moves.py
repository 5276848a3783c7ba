"""What kind of thing one call did, in the terms that chapters are made of."""

from functools import partial
from typing import Literal, NamedTuple

from parsers.model import Call
from parsers.shell.programs import is_quick, only_looks
from parsers.shell.script import Command
from parsers.shell.waits import Wait, expected_wait
from parsers.shell.words import is_literal
from review.facts.activity import Activity
from review.facts.workspace import SCRATCH

Doing = Literal["", "explore", "compare", "set up", "download", "edit", "run", "wait", "delegate", "use"]
"""`use` is of a tool that is not understood. A call with no doing, such as a poll, goes with the one before it."""

Aside = Literal["", "shuffle", "fail", "unread", "finish"]
"""What a call with no doing was: shuffling files, a try that its tool failed, keys that no prompt took, or the end."""

_SET_UP = {Wait.INSTALL, Wait.DOWNLOAD}
_HAVE_SUBCOMMANDS = {"git", "npm", "cargo", "go", "docker", "systemctl"}
_SETTING_NAMES = ": . [ [[ cd clear date echo export printf set source test true unset"
_LOOK_AT_NOTHING = {"", *_SETTING_NAMES.split()}


class Move(NamedTuple):
    """What one call did."""

    call: Call
    doing: Doing = ""
    names: tuple[str, ...] = ()
    """What it ran, set up with, or delegated to."""
    edited: tuple[str, ...] = ()
    """The names of the files that it changed. If it went on to run something, its doing is `run`."""
    is_scratch: bool = False
    """All of those files are in a scratch folder."""
    asked_for: tuple[str, ...] = ()
    """Those of them that the task asks for."""
    aside: Aside = ""
    since: float | None = None
    """When the request that led to it was made or, later in a batch, when the call before it ended."""


def move_of(activity: Activity) -> Move:
    call = activity.call
    if call.children or (call.kind == "delegate" and activity.acted and not call.intent.manages):
        roles = [child.role for child in call.children] or [call.intent.role]
        return Move(call, "delegate", tuple(filter(None, roles)))
    if call.waits_for or call.intent.stops or call.intent.keeps_notes or call.kind == "finish":
        return Move(call)
    if not activity.acted:
        return Move(call, aside="fail")
    if not call.surely_started or (call.state == "open" and not call.runs_code):
        return Move(call, aside="unread" if call.intent.typed else "")
    if call.intent.manages or call.intent.asks_after_agents or call.intent.handle:
        return Move(call, "wait")
    if call.kind == "look" or call.intent.only_reads:
        return Move(call, "explore")
    if call.kind == "other":
        return Move(call, "run", ("code",)) if call.runs_code else Move(call, "use", (call.tool,))
    return _by_its_script(activity)


def _by_its_script(activity: Activity) -> Move:
    call, commands = activity.call, activity.script.commands
    is_work = partial(_is_work, has_a_fallback="||" in call.command)
    edits = [each for each in activity.changes if not each.is_output and each.operation not in ("delete", "copy")]
    if edits:
        edited = tuple(dict.fromkeys(each.name for each in edits if is_literal(each.name))) or ("a file",)
        later = [each for each in commands[edits[-1].position + 1 :] if is_work(each)]
        ran = _names([each for each in later if expected_wait(each) not in (*_SET_UP, Wait.SLEEP)], activity)
        return Move(call, "run" if ran else "edit", ran, edited, all(each.path.startswith(SCRATCH) for each in edits))
    work = list(filter(is_work, commands))
    if set_up := [each for each in work if expected_wait(each) in _SET_UP and not only_looks(each)]:
        installs = [each for each in set_up if expected_wait(each) is Wait.INSTALL]
        programs = tuple(dict.fromkeys(each.program for each in installs or set_up))
        return Move(call, "set up" if installs else "download", programs)
    if ran := _names([each for each in work if expected_wait(each) is not Wait.SLEEP], activity):
        return Move(call, "run", ran)
    if work:
        return Move(call, "wait")
    if any(each.program in ("diff", "cmp") for each in commands):
        return Move(call, "compare")
    if all(only_looks(_handed_on(each)) or (each.guard == "maybe" and "||" in call.command) for each in commands):
        return Move(call, "explore" if any(each.program not in _LOOK_AT_NOTHING for each in commands) else "")
    return Move(call, aside="shuffle")


def _is_work(command: Command, has_a_fallback: bool) -> bool:
    """What follows `||` may never have run."""
    return not is_quick(_handed_on(command)) and not (has_a_fallback and command.guard == "maybe")


def _handed_on(command: Command) -> Command:
    """The command that `xargs` is to run, as far as its name."""
    operands = [word for word in command.operands if word[:1].isalpha()]
    return Command(tuple(operands)) if command.program == "xargs" and operands else command


def _names(commands: list[Command], activity: Activity) -> tuple[str, ...]:
    """Of each command, the script that it is given, or else its program, as in `git merge`."""
    names = []
    for command in commands:
        given = (word.rpartition("/")[2] for word in (*command.argv[:3], command.input_file))
        scripts = activity.files_of(command)
        subcommand = command.operands[:1] if command.program in _HAVE_SUBCOMMANDS else []
        program = " ".join([command.program, *filter(str.isalpha, subcommand)])
        names.append(next((word for word in given if word in scripts), program))
    return tuple(dict.fromkeys(name for name in names if name and is_literal(name)))
