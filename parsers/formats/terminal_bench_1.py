"""What Terminal-Bench 1 keeps of an agent's work: the keys that it sent, or what mini-swe-agent printed.

Neither file has times, and `commands.txt` has no outputs.
"""

import ast
import re
import zlib
from contextlib import suppress
from itertools import pairwise

from parsers.draft import Draft, DraftCall, Turn
from parsers.files.body import Body
from parsers.files.text import MB, InputError, decode, printable, read_bytes
from parsers.formats.base import Format, Header, Sample, Source
from parsers.formats.calls import new_call, record_output
from parsers.model import Usage

_MAX_FILE = 64 * MB
_OPENS_THE_AGENTS_PART = "asciinema rec --stdin /logs/agent.cast"
_OF_THE_TESTS = ("asciinema rec --stdin /logs/tests.cast", "bash /tests/run-tests.sh")
_INSTALLS_AN_AGENT = "/installed-agent/"
_RUNS_THE_INSTALLER = f"source {_INSTALLS_AN_AGENT}install-agent"

_STEP = r"(?m)^mini-swe-agent \(step \d{1,6}, \$(\d{1,6}\.\d+)\):\n"
_SPINNER = r"[\u2800-\u28ff] Waiting for the LM to respond\.\.\.\r?"
_RULE = r"(?m)^─{40,}$"
_COMMAND = r"(?s)```bash\n(.*?)\n```"
_WAS_KILLED = "The last command <command>"
_RESULT = rf"(?ms)^(?:<returncode>|{_WAS_KILLED}).*(?:</output(?:_tail)?>)"
_MALFORMED = "Please always provide EXACTLY ONE action"


def _recognise_keys(sample: Sample) -> Header | None:
    has_its_mark = _OPENS_THE_AGENTS_PART.encode() in sample.start[:100]
    return Header() if has_its_mark and _agents_keys(decode(sample.start)) else None


def _read_keys(source: Source) -> Draft:
    draft = Draft()
    for number, keys in enumerate(_agents_keys(decode(read_bytes(source.file.path, _MAX_FILE))), 1):
        call = _call(number, "bash_command", "keystrokes", keys)
        call.done = call.summary = True
        draft.items.append(Turn(calls=[call]))
    return draft


def _agents_keys(text: str) -> list[str]:
    """Without the harness's own. An installed agent sends none: the harness only starts it."""
    sent: list[str] = []
    for keys in filter(None, map(_keys_in, text.split("\n"))):
        if keys == "\n" and sent and not sent[-1].endswith("\n"):
            keys = sent.pop() + keys
        sent.append(keys)
    if not sent or not sent[0].startswith(_OPENS_THE_AGENTS_PART):
        return []
    own = sent[2:] if sent[1:2] == ["clear\n"] else sent[1:]
    if own and _INSTALLS_AN_AGENT in own[0]:
        return []
    ends = [place for place, keys in enumerate(own) if keys.startswith(_OF_THE_TESTS[0])]
    ends = ends or [place for place, keys in enumerate(own) if keys == f"{_OF_THE_TESTS[1]}\n"]
    return own[: ends[-1]] if ends else own


def agent_was_never_launched(commands: str) -> bool:
    """In `commands.txt`, the harness goes straight from installing the agent to the tests."""
    return any(
        _keys_in(line).startswith(_RUNS_THE_INSTALLER) and _keys_in(following).startswith(_OF_THE_TESTS)
        for line, following in pairwise(commands.split("\n"))
        if _INSTALLS_AN_AGENT in line
    )


def _keys_in(line: str) -> str:
    """A line is Python's spelling of a text, or of a list of texts and keys' names."""
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        keys = ast.literal_eval(line.strip())
        return "".join("\n" if key == "Enter" else key for key in ([keys] if isinstance(keys, str) else keys))
    return ""


def _recognise_steps(sample: Sample) -> Header | None:
    """An installation may fill the file's start, and a spinner its end."""
    if sample.path.parts[-2:] != ("sessions", "agent.log"):
        return None
    with suppress(InputError):
        data = read_bytes(sample.path, _MAX_FILE)
        if b"mini-swe-agent" in data and re.search(_STEP, _screen(data)):
            return Header()
    return None


def _read_steps(source: Source) -> Draft:
    screen = _screen(read_bytes(source.file.path, _MAX_FILE))
    rule = re.search(_RULE, screen)
    pieces = re.split(_STEP, screen)[1:]
    draft, spent = Draft(), 0.0
    for number, (cost, step) in enumerate(zip(pieces[::2], pieces[1::2], strict=True), 1):
        turn = _turn(number, _unwrapped(re.split(_RULE, step)[0], len(rule[0]) if rule else len(screen)))
        turn.usage, spent = Usage(cost=float(cost) - spent), float(cost)
        draft.items.append(turn)
    return draft


def _screen(data: bytes) -> str:
    return printable(re.sub(_SPINNER, "", re.sub(r"\x1b\[[0-?]{0,64}[@-~]|\r", "", decode(data))))


def _turn(number: int, step: str) -> Turn:
    reply, _, result = step.partition("\nUser:\n")
    commands = re.findall(_COMMAND, reply)
    if len(commands) != 1:
        return Turn(reply.strip(), rejection=_MALFORMED if _MALFORMED in result else "")
    call = _call(number, "bash", "command", commands[0].strip())
    if found := re.search(_RESULT, result):
        record_output(call, Body.of(found[0]))
        call.is_error = call.is_error or found[0].startswith(_WAS_KILLED)
    call.done = bool(result)
    return Turn(reply.partition("```bash")[0].strip(), calls=[call])


def _call(number: int, tool: str, argument: str, command: str) -> DraftCall:
    """The id has a digest of the command, since a lone transcript is known by its first ids."""
    return new_call(f"step-{number}-{zlib.crc32(command.encode(errors='replace')):x}", tool, {argument: command})


def _unwrapped(text: str, width: int) -> str:
    """It breaks a line after the last space that fits, and a word only where that is wider than the screen."""
    lines = text.split("\n")
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        next_word = following.partition(" ")[0]
        if not next_word or next_word.startswith(("```", "</")) or len(line) + len(next_word) <= width:
            pieces.append(f"{line}\n")
        elif line.endswith(" ") or (len(line) == width and " " not in line):
            pieces.append(line)
        else:
            pieces.append(f"{line} " if len(line) == width else f"{line}\n")
    return "".join(pieces)


STEPS = Format("mini-swe-agent-screen", _recognise_steps, _read_steps, 2, ("agent.log",), title="Terminal-Bench 1")
KEYS = Format("terminal-bench-keys", _recognise_keys, _read_keys, 1, ("commands.txt",), title="Terminal-Bench 1")
