"""Codex's code mode, in which a call is JavaScript that calls the usual tools. The script is read, and never run."""

import re
import shlex
from typing import NamedTuple

from parsers.files.json_values import Json
from parsers.intent import Intent

_LONGEST_SCRIPT = 1 << 20
_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\(?s:.))*+"?|'(?:[^'\\\n]|\\(?s:.))*+'?|`(?:[^`\\]|\\(?s:.))*+`?"""
    r"|[\w$]+|\S"
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_INTERPOLATION = re.compile(r"(?<!\\)\$\{")
_PATCHED_FILE = re.compile(r"""\*\*\* (?:Add|Update) File: ([^\n"'`\\]+)""")
_MAY_FOLLOW_A_VALUE = ("", ",", ";", ")", "}", "const", "let", "var", "await", "text")
_MOST_FIELD_TOKENS = 200
_MOST_USES = 50
_SHELL_TOOLS = ("exec_command", "shell_command")


class _Value(NamedTuple):
    text: str
    is_exact: bool = True
    """False where parts of it are filled in as the script runs."""


class _Use(NamedTuple):
    """One call of a tool, with those of its arguments that are written out. A lone argument is named `input`."""

    tool: str
    fields: dict[str, _Value]

    def text(self, *names: str) -> str:
        return next((self.fields[name].text for name in names if name in self.fields), "")


def intent_of_script(script: str, request: Json) -> Intent:
    uses = _Script(script).uses() if len(script) <= _LONGEST_SCRIPT else []
    work = [use for use in uses if use.tool == "apply_patch" or _is_command(use)]
    if any(map(_is_command, work)):
        return _of_commands(work, request)
    if work:
        return Intent("edit", request, patch="\n".join(map(_patch_of, work)))
    polls = [use for use in uses if use.tool == "write_stdin"]
    if len({use.text("session_id") for use in polls}) != 1:
        return Intent("other", request, code=script)
    typed = "".join(use.text("chars") for use in polls)
    return Intent("shell", request, command=typed, sends_input=True, handle=polls[0].text("session_id"))


def _is_command(use: _Use) -> bool:
    return use.tool in _SHELL_TOOLS and bool(use.text("cmd", "command"))


def _of_commands(uses: list[_Use], request: Json) -> Intent:
    """Several commands, and the patches among them, as one shell script."""
    cwd = next((use.text("workdir") for use in uses if use.tool in _SHELL_TOOLS), "")
    lines = []
    for use in uses:
        if use.tool == "apply_patch":
            lines.append(shlex.join(["apply_patch", _patch_of(use)]))
        else:
            lines.append(_command_line(use, cwd, is_last=use is uses[-1]))
    return Intent("shell", request, command="\n".join(lines), cwd=cwd)


def _command_line(use: _Use, cwd: str, is_last: bool) -> str:
    """Each command has a shell of its own, so one's folder must not carry over to the next."""
    command, workdir = use.text("cmd", "command"), use.text("workdir")
    if workdir and workdir != cwd:
        return f"(cd {shlex.quote(workdir)}\n{command}\n)"
    if not is_last and re.search(r"\bcd ", command):
        return f"({command}\n)"
    return command


def _patch_of(use: _Use) -> str:
    """Where its text is not exact, a patch that names the same files and gives none of their text."""
    patch = use.fields["input"]
    if patch.is_exact:
        return patch.text
    files = [f"*** Update File: {name}" for name in _PATCHED_FILE.findall(patch.text)]
    return "\n".join(["*** Begin Patch", *files, "*** End Patch"])


class _Script:
    def __init__(self, script: str) -> None:
        self._tokens = [token for token in _TOKEN.findall(script) if not token.startswith(("//", "/*"))]
        self._unread = _Value(script, is_exact=False)
        """It stands for an argument that is computed."""
        self._variables: dict[str, _Value | None] = {}

    def uses(self) -> list[_Use]:
        uses = []
        for place, token in enumerate(self._tokens):
            if token == "=" and self._at(place - 1) == "+":
                self._variables[self._at(place - 2)] = None
            elif token == "=":
                self._variables[self._at(place - 1)] = self._value(place + 1)
            elif token == "tools" and self._at(place + 1) == "." and self._at(place + 3) == "(":
                uses.append(_Use(self._at(place + 2), self._arguments(place + 4)))
            if len(uses) > _MOST_USES:
                return []
        return uses

    def _at(self, place: int) -> str:
        return self._tokens[place] if 0 <= place < len(self._tokens) else ""

    def _arguments(self, place: int) -> dict[str, _Value]:
        if self._at(place) == "{":
            return {"input": self._unread, **self._fields(place)}
        return {"input": self._value(place) or self._unread}

    def _fields(self, opening: int) -> dict[str, _Value]:
        fields = {}
        depth = 0
        for place in range(opening, min(opening + _MOST_FIELD_TOKENS, len(self._tokens))):
            token = self._tokens[place]
            if token in ("{", "[", "("):
                depth += 1
            elif token in ("}", "]", ")"):
                depth -= 1
            if depth == 0:
                break
            if depth == 1 and token in ("{", ",") and (value := self._field_value(place + 1)):
                fields[self._at(place + 1).strip("\"'")] = value
        return fields

    def _field_value(self, name_place: int) -> _Value | None:
        """`{cmd}` stands for `{cmd: cmd}`."""
        return self._value(name_place + 2 if self._at(name_place + 1) == ":" else name_place)

    def _value(self, place: int) -> _Value | None:
        """A string, a number or a variable that holds one. None for any longer expression."""
        is_raw = self._tokens[place : place + 3] == ["String", ".", "raw"]
        if is_raw:
            place += 3
        token = self._at(place)
        if self._at(place + 1) not in _MAY_FOLLOW_A_VALUE:
            return None
        if token.isdecimal():
            return _Value(token)
        if not token.startswith(("'", '"', "`")):
            return self._variables.get(token)
        is_exact = not (token.startswith("`") and _INTERPOLATION.search(token))
        return _Value(token[1:-1] if is_raw else _unescaped(token[1:-1]), is_exact)


def _unescaped(text: str) -> str:
    halves = _ESCAPE.sub(_character, text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2] or escape[3]:
        return chr(int(digits, 16))
    return _ESCAPED.get(escape[4], escape[4])
