"""A shell script as the flat list of commands that it runs. Nothing is ever executed."""

import posixpath
import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from parsers.shell.words import UNKNOWN, Words, is_literal, unknown

MAX_SCRIPT = 1 << 20

_WRAPPER_NAMES = "sudo env time timeout nohup nice stdbuf setsid exec builtin ionice xvfb-run"
_WRAPPERS = frozenset(_WRAPPER_NAMES.split())
_RUNNERS = {("uv", "run"), ("poetry", "run"), ("pnpm", "exec"), ("conda", "run")}
_OPTIONS_WITH_VALUE = {
    "time": ("-f", "-o"),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "sudo": ("-u", "-g"),
    "env": ("-u",),
    "uv": ("--with", "--python", "-p"),
    "conda": ("-n", "-p"),
    "xvfb-run": ("-s", "-n"),
}
_SHELLS = {"bash", "sh", "zsh", "dash"}
_BRANCHES = {"if_statement", "case_statement", "while_statement", "for_statement", "c_style_for_statement"}
_AMPERSAND = re.compile(rb"[ \t]*&(?![&>])")
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}

Guard = Literal["", "and", "maybe"]


class Command(NamedTuple):
    argv: tuple[str, ...] = ()
    """Without wrappers such as `sudo`, `time` and `timeout`."""
    stdin: str | None = None
    input_file: str = ""
    outputs: tuple[tuple[str, bool], ...] = ()
    """Where standard output goes: each path, and whether it appends."""
    fed_by: tuple["Command", ...] = ()
    """The commands in the stage before it in a pipeline."""
    cwd: str = ""
    timed: bool = False
    limit: float | None = None
    background: bool = False
    guard: Guard = ""
    """Whether it runs always, only after a success, or on some other condition."""
    statement: int = 0

    @property
    def program(self) -> str:
        return self.argv[0].rpartition("/")[2] if self.argv else ""

    @property
    def text(self) -> str:
        return " ".join(self.argv).replace(UNKNOWN, "")

    @property
    def operands(self) -> list[str]:
        return [word for word in self.argv[1:] if not word.startswith("-")]


class Script(NamedTuple):
    commands: tuple[Command, ...] = ()
    broken: bool = False
    """It did not parse cleanly, so the commands may be incomplete."""
    exports: tuple[str, ...] = ()
    """The variables that it exports."""


def seconds_in(word: str) -> float | None:
    """A duration as `sleep` and `timeout` take it."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smh]?)", word)
    return float(found[1]) * _UNITS[found[2]] if found else None


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


@lru_cache(maxsize=4096)
def parse_script(text: str) -> Script:
    if len(text) > MAX_SCRIPT:
        return Script(broken=True)
    source = text.encode(errors="replace")
    root = Parser(_bash()).parse(source).root_node
    walker = _Walker(source)
    try:
        for index, node in enumerate(_parts_of(root)):
            walker.walk(node, Command(statement=index))
    except RecursionError:
        return Script(broken=True)
    return Script(tuple(walker.commands), root.has_error or walker.broken, tuple(walker.exports))


def is_unclosed(text: str) -> bool:
    """The parser takes an indented delimiter for a heredoc's end, which a shell does not."""
    heredoc = re.search(r"""(?<!<)<< ?['"]?([A-Za-z_]\w{0,40})['"]?[^\n]{0,200}\n""", text)
    return bool(heredoc and heredoc[1] not in text.split("\n")) or parse_script(text).broken


class _Walker:
    """Each method takes a blank `Command` that carries what the enclosing syntax says about those inside it."""

    def __init__(self, source: bytes) -> None:
        self.commands: list[Command] = []
        self.broken = False
        self.exports: list[str] = []
        self._source = source
        self._words = Words(source, self._substitute)
        self._cwd = ""
        self._outer = Command()
        self._timing_block = False

    def walk(self, node: Node, outer: Command) -> None:
        kind = node.type
        if _AMPERSAND.match(self._source, node.end_byte):
            outer = outer._replace(background=True)
        self._outer = outer
        if kind == "command":
            self._command(node, outer)
        elif kind == "redirected_statement":
            self._redirected(node.child_by_field_name("body"), _redirects_of(node), outer)
        elif kind in ("list", "pipeline"):
            self._sequence(node, [], outer)
        elif kind == "variable_assignment":
            self._assign(node)
        elif kind in ("command_substitution", "process_substitution"):
            self._substitute(node)
        else:
            self._group(node, outer)

    def _assign(self, node: Node) -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if name:
            self._words.variables[self._words.text(name)] = self._words.value(value) if value else ""
            if node.parent and node.parent.children[0].type == "export":
                self.exports.append(self._words.text(name))

    def _group(self, node: Node, outer: Command) -> None:
        if node.type == "for_statement" and (variable := node.child_by_field_name("variable")):
            values = " ".join(map(self._words.text, node.children_by_field_name("value")))
            self._words.variables[self._words.text(variable)] = unknown(values)
        if node.type in _BRANCHES or node.type == "function_definition":
            outer = outer._replace(guard="maybe")
        cwd, first = self._cwd, len(self.commands)
        for child in node.named_children:
            self.walk(child, outer)
            if len(self.commands) > first:  # Later commands of a group write on after the first.
                outer = outer._replace(outputs=_appending(outer.outputs))
        if node.type == "subshell":
            self._cwd = cwd

    def _sequence(self, node: Node, redirects: list[Node], outer: Command) -> None:
        """A list or a pipeline. The grammar hangs the last command's redirections on the whole of it."""
        parts = _parts_of(node)
        for part in parts:
            first = len(self.commands)
            self._redirected(part, redirects if part == parts[-1] else [], outer)
            if node.type == "pipeline":
                stage = tuple(self.commands[first:])
                outer = outer._replace(fed_by=stage, timed=any(command.timed for command in stage))
            else:
                outer = outer._replace(guard=_guard_after_operator(node, outer), fed_by=())

    def _redirected(self, body: Node | None, redirects: list[Node], outer: Command) -> None:
        if body and redirects and body.type in ("list", "pipeline"):
            self._sequence(body, redirects, outer)
            return
        first = len(self.commands)
        inner = self._apply(redirects, outer)
        if body:
            self.walk(body, inner)
        else:
            self.commands.append(inner._replace(argv=(":",), cwd=self._cwd))
        for redirect in redirects:
            self._rest_of_line(redirect, outer, first)

    def _rest_of_line(self, redirect: Node, outer: Command, first: int) -> None:
        """What follows a here-document's opener on its line. The commands from `first` on are piped into it."""
        for rest in redirect.named_children:
            if rest.type == "pipeline":
                self.walk(rest, outer._replace(fed_by=tuple(self.commands[first:])))
        for rest in redirect.children_by_field_name("right"):
            self.walk(rest, outer._replace(guard=_guard_after_operator(redirect, outer)))

    def _apply(self, redirects: list[Node], command: Command) -> Command:
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                command = command._replace(stdin=self._words.heredoc(redirect))
                command = self._apply(redirect.children_by_field_name("redirect"), command)
            elif redirect.type == "herestring_redirect" and redirect.named_children:
                command = command._replace(stdin=self._words.value(redirect.named_children[-1]) + "\n")
            else:
                command = self._apply_file(redirect, command)
        return command

    def _apply_file(self, redirect: Node, command: Command) -> Command:
        """The grammar takes the words after the file's name for further destinations. They are arguments."""
        words = [self._words.value(word) for word in redirect.children_by_field_name("destination")]
        if not words:
            return command
        path, *arguments = words
        command = command._replace(argv=(*command.argv, *arguments))
        operator = self._operator(redirect)
        if operator == "<":
            return command._replace(input_file=path)
        if operator.lstrip("1&") in (">", ">>", ">|"):
            return command._replace(outputs=(*command.outputs, (path, operator.endswith(">>"))))
        return command

    def _operator(self, redirect: Node) -> str:
        """A redirection's operator with its file descriptor, such as `2>>`."""
        descriptor = ""
        for child in redirect.children:
            if child.type == "file_descriptor":
                descriptor += self._words.text(child)
            elif not child.is_named:
                return descriptor + child.type
        return descriptor

    def _command(self, node: Node, outer: Command) -> None:
        words = node.children_by_field_name("name") + node.children_by_field_name("argument")
        command = outer._replace(argv=(*map(self._words.value, words), *outer.argv), cwd=self._cwd)
        is_only_words = len(words) == node.named_child_count
        if not is_only_words:
            command = self._apply(_redirects_of(node), command)
        command = self._within_timed_block(_unwrap(command))
        if not is_only_words:
            for subshell in [child for child in node.named_children if child.type == "subshell"]:
                self.walk(subshell, command._replace(argv=()))
        if command.program == "cd":
            self._cwd = posixpath.join(self._cwd, *command.operands[:1])
        if _is_given_a_script(command):
            self._inner_script(command.argv[2], command)
        elif command.argv:
            self.commands.append(command)

    def _within_timed_block(self, command: Command) -> Command:
        """The grammar reads `time { …; }` and `time for …` as plain commands named `{`, `for`, `do` and `}`."""
        program = command.program
        if program in ("}", "done"):
            self._timing_block = False
            return command._replace(argv=())
        if command.timed and program in ("for", "while"):
            self._timing_block = True
            return command._replace(argv=())
        if program in ("{", "do"):
            self._timing_block = True
            command = command._replace(argv=command.argv[1:])
        return command._replace(timed=True) if self._timing_block else command

    def _inner_script(self, text: str, shell: Command) -> None:
        script = parse_script(text.replace(UNKNOWN, ""))
        self.broken = self.broken or script.broken
        for inner in script.commands:
            command = _run_by(shell, inner)
            if not is_literal(text):
                command = command._replace(guard="maybe")
            self.commands.append(command)
            shell = shell._replace(outputs=_appending(shell.outputs))

    def _substitute(self, node: Node) -> str | None:
        """Walk the commands of a substitution, and give its output where that is only a here-document."""
        outer, cwd = self._outer, self._cwd
        first = len(self.commands)
        for child in node.named_children:
            self.walk(child, Command(guard=outer.guard, statement=outer.statement, background=outer.background))
        self._outer, self._cwd = outer, cwd
        inside = self.commands[first:]
        if node.type == "command_substitution" and len(inside) == 1 and inside[0].argv == ("cat",):
            return inside[0].stdin
        return None


def _parts_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _redirects_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type.endswith("_redirect")]


def _appending(outputs: tuple[tuple[str, bool], ...]) -> tuple[tuple[str, bool], ...]:
    return tuple((path, True) for path, _ in outputs)


def _guard_after_operator(node: Node, outer: Command) -> Guard:
    """The guard of what follows the node's `&&` or `||`."""
    if outer.guard == "maybe" or any(child.type == "||" for child in node.children):
        return "maybe"
    return "and"


def _is_given_a_script(command: Command) -> bool:
    """It is `bash -c SCRIPT`, or the like."""
    return len(command.argv) > 2 and command.program in _SHELLS and bool(re.fullmatch(r"-\w*c", command.argv[1]))


def _run_by(shell: Command, inner: Command) -> Command:
    """A command of a shell's script, with what it inherits from that shell."""
    return inner._replace(
        cwd=posixpath.join(shell.cwd, inner.cwd),
        outputs=inner.outputs or shell.outputs,
        input_file=inner.input_file or shell.input_file,
        stdin=shell.stdin if inner.stdin is None else inner.stdin,
        timed=inner.timed or shell.timed,
        limit=inner.limit or shell.limit,
        background=inner.background or shell.background,
        guard=inner.guard or shell.guard,
        statement=shell.statement,
    )


def _unwrap(command: Command) -> Command:
    """The command without its wrappers, keeping what `time` and `timeout` say about it."""
    words, timed, limit = command.argv, command.timed, command.limit
    start = 0
    while start < len(words):
        wrapper = words[start].rpartition("/")[2]
        if words[start : start + 2] in _RUNNERS:
            start += 2
        elif wrapper in _WRAPPERS:
            start += 1
        else:
            break
        start = _after_options(words, start, wrapper)
        if wrapper == "time":
            timed = True
        elif wrapper == "timeout" and start < len(words):
            limit = seconds_in(words[start])
            start += 1
    if start == 0:
        return command
    return command._replace(argv=words[start:], timed=timed, limit=limit)


def _after_options(words: tuple[str, ...], index: int, wrapper: str) -> int:
    """The index of the first word, from `index` on, that is not one of the wrapper's options or assignments."""
    while index < len(words) and re.match(r"-|\w+=", words[index]):
        if words[index] in _OPTIONS_WITH_VALUE.get(wrapper, ()):
            index += 1
        index += 1
    return index
