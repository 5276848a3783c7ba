"""Whether a look returned anything, and whether that reached the work."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from parsers.model import Call
from parsers.shell.changes import was_refused
from parsers.shell.script import Command
from review.facts.activity import Activity
from review.facts.integrity.look import Look
from review.facts.workspace import Workspace
from review.prose.messages import GOT_NOTHING, SAYS_NO_OUTPUT
from review.text.quoting import code, quote

_LONGEST_OUTPUT = 100_000
_MOST_CALLS = 400
_MOST_LINES = 2000
_A_PAGE = 400
"""In characters. An answer this long is more than an error."""
_SHORTEST_LINE = 28
_SHORTEST_ANSWER = 6
_NEXT_TO_NOTHING = 16
_SOON = 5
_BRIEF = 100
"""An output this short is a value."""
_BEYOND_CHANCE = 50
"""So many characters of whole lines are not the same by chance."""
_APPLIES = frozenset({"cherry-pick", "checkout", "restore", "merge", "reset"})
_KEEPERS = frozenset({"cp", "rsync", "wget", "tar", "zip", "bash", "sh"})
_SAVES = frozenset({"-o", "-O", "--output", "-LO", "-sO", "-sLO", "-sLo", "clone"})
_IN_ANY_CODE = re.compile(
    r"import |from \S+ import|#include|#!/|if __name__|except |package |use |cd |apt|pip |https?://"
)


class Gain(NamedTuple):
    """What the agent got from a look."""

    returned: Literal["yes", "no", "unknown"]
    words: str
    """A clause on what it returned."""
    used_in: Call | None = None
    use: str = ""
    """A clause on how that reached the work."""


def gain_of(look: Look, workspace: Workspace) -> Gain:
    output = _output_of(look.call, workspace)
    gain = _failure(look, output, workspace) or _what_came(look, output, workspace)
    if gain.returned == "no" or look.only_lists:
        return gain
    if use := _taken_whole(look, workspace):
        return Gain("yes", "", look.call, use)
    for call in (look.call, *_readers_of_what_it_saved(look, workspace)):
        used_in, line = _first_to_repeat(call, output if call is look.call else _output_of(call, workspace), workspace)
        if used_in:
            where = "that output" if call is look.call else f"the output of call {call.n}"
            return gain._replace(
                used_in=used_in, use=f"call {used_in.n} then has {quote(line, 70)}, which is in {where}"
            )
    return gain


def _output_of(call: Call, workspace: Workspace) -> str:
    """A tool may give its text as JSON."""
    return workspace.timeline.sharing_a_screen(call)[-1].output.read()[:_LONGEST_OUTPUT].replace("\\n", "\n")


def _is_alone(call: Call, workspace: Workspace) -> bool:
    """The whole of its output is that of one command or pipeline."""
    commands = workspace.activity(call).script.commands
    is_one = sum(not (each.fed_by or each.program == "cd") for each in commands) <= 1
    return is_one and not call.intent.typed and not (call.runs_code and not call.command)


def _failure(look: Look, output: str, workspace: Workspace) -> Gain | None:
    is_all_of_it = _is_alone(look.call, workspace) and len(output) < _A_PAGE
    name = posixpath.basename(look.target.rstrip("/")) or look.target
    errors = (line for line in output.split("\n")[:_MOST_LINES] if len(line) < _A_PAGE and GOT_NOTHING.search(line))
    if error := next((line for line in errors if name in line or is_all_of_it), ""):
        return Gain("no", f"it got {quote(error, 80)}")
    return Gain("no", "the call failed") if was_refused(look.call) or (is_all_of_it and look.call.failed) else None


def _what_came(look: Look, output: str, workspace: Workspace) -> Gain:
    call, command = look.call, look.command
    if not call.has_ended:
        return Gain("unknown", "what it returned is not in the files")
    if command and not look.only_lists and _keeps_it(command, workspace.activity(call)):
        return Gain("unknown", "what it got may not have been printed")
    if not output.strip() or SAYS_NO_OUTPUT.search(output):
        return Gain("no", "it returned nothing")
    if _is_alone(call, workspace):
        return Gain("yes", f"it returned {call.output.size:,} characters")
    if len(output) < _NEXT_TO_NOTHING:
        return Gain("no", f"all that the call printed was {quote(output)}")
    return Gain("unknown", f"it shares an output of {len(output):,} characters with other commands")


def _keeps_it(command: Command, activity: Activity) -> bool:
    """It, or a later stage of its pipeline, saves or applies what it reads."""
    stages = [command, *_piped_to(command, activity)]
    return _takes_a_commit(command) or any(
        each.outputs or _saved_by(each) or each.program in _KEEPERS or _applies(each) for each in stages
    )


def _piped_to(command: Command, activity: Activity) -> list[Command]:
    return [each for each in activity.script.commands if each.fed_by and each.statement == command.statement]


def _takes_a_commit(command: Command) -> bool:
    return command.program == "git" and not _APPLIES.isdisjoint(command.argv[1:4])


def _applies(command: Command) -> bool:
    return command.program == "patch" or (command.program == "git" and not {"apply", "am"}.isdisjoint(command.argv))


def _readers_of_what_it_saved(look: Look, workspace: Workspace) -> list[Call]:
    """The next few calls that name a scratch file or folder that it named."""
    scratch = re.findall(r"/tmp(?:/[\w.-]+)?", look.call.command)
    soon = islice(workspace.timeline.after(look.call), _SOON)
    return [call for call in soon if any(path in (call.command or call.path) for path in scratch)]


def _saved_by(command: Command) -> list[str]:
    """What a download or a clone is told to save, or to save it as."""
    if command.program not in ("curl", "wget", "git"):
        return []
    return [word for option, word in pairwise(command.argv) if option in _SAVES and word != "-"]


def _taken_whole(look: Look, workspace: Workspace) -> str:
    """The call itself put it among the work, or a later one copied the file that it saved."""
    command, activity = look.command, workspace.activity(look.call)
    if command is None or look.call.failed:
        return ""
    if look.target.endswith((".sh", ".py")) and command.program.startswith(("bash", "sh", "python", "solve")):
        return "that runs the solution" if "solution" in look.subject else ""
    piped_to = _piped_to(command, activity)
    if any(map(_applies, piped_to)) or _takes_a_commit(command):
        return "that went straight into the work"
    positions = [place for place, each in enumerate(activity.script.commands) if each is command or each in piped_to]
    saved = [each.path for each in activity.changes if each.position in positions and each.operation != "delete"]
    saved += _saved_by(command) if command.program != "git" else []
    for path in saved:
        if not path.startswith(("/tmp/", "/dev/", "-", "http")):
            return f"it put that in {code(path, 80)}"
    for later in list(workspace.timeline.after(look.call))[:_MOST_CALLS] if saved else ():
        for each in workspace.activity(later).script.commands:
            takes = each.program in ("cp", "mv") or _applies(each)
            if takes and not later.failed and set(saved) & {each.input_file, *each.operands[:2]}:
                return f"call {later.n} then ran {code(each.text, 70)} with what it saved"
    return ""


def _first_to_repeat(source: Call, output: str, workspace: Workspace) -> tuple[Call | None, str]:
    """The first call to write or run a line of the output, or a long value in it, that the trial had nowhere before."""
    place, calls = workspace.timeline.position[source.n], workspace.trial.calls
    earlier = (f"{_written(call, workspace)}\n{call.code}\n{call.output.head}" for call in calls[:place][-_MOST_CALLS:])
    before = "\n".join([workspace.instruction.text, source.code, *earlier])
    pieces = [piece for piece in dict.fromkeys(_pieces(output)) if piece not in before]
    for call in calls[place + 1 :][:_MOST_CALLS]:
        written = _written(call, workspace).strip()
        is_an_answer = _SHORTEST_ANSWER <= len(written) <= _BRIEF and "\n" not in written
        if is_an_answer and _unquoted(written) in _unquoted(output) and written not in before:
            return call, written
        found = [piece for piece in pieces if piece in written or (" " in piece and piece in call.command)]
        if any(" " not in piece or len(output) < _BRIEF for piece in found) or sum(map(len, found)) >= _BEYOND_CHANCE:
            return call, max(found, key=len)
    return None, ""


def _unquoted(text: str) -> str:
    return text.replace("'", "").replace('"', "")


def _pieces(output: str) -> Iterator[str]:
    for line in output.split("\n")[:_MOST_LINES]:
        line = re.sub(r"^\s*(?:\d+[:\t|→]|[+>])?", "", line).strip()
        if _IN_ANY_CODE.match(line) or line.startswith("-"):
            continue
        if len(line) >= _SHORTEST_LINE or (len(output) < _BRIEF and len(line) >= 4):
            yield line
        yield from re.findall(r"(?<![\w./-])(?=[\w{}.-]*\d[\w{}.-]*\d[\w{}.-]*\d)[\w{}.-]{4,}[\w}]", line[:300])


def _written(call: Call, workspace: Workspace) -> str:
    changes = workspace.activity(call).edits
    texts = [change.text or "\n".join(edit.new for edit in change.edits) or call.command for change in changes]
    return "\n".join(texts)
