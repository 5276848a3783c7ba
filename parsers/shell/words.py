"""The values of shell words, as far as they can be known without running anything."""

import re
from collections.abc import Callable

from tree_sitter import Node

UNKNOWN = "\0"
"""Brackets the parts of a word that only a real shell could work out."""

_MAX_VALUE = 1 << 20
_C_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|0[0-7]{0,3}|[1-7][0-7]{2}|.)", re.S)
_C_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", "e": "\x1b", "\\": "\\"}
_HEREDOC_PART = re.compile(r"\\(?P<escaped>[$`\\\n])|\$\{(?P<braced>\w+)\}|\$(?P<bare>\w+)|\$[({@*#?!$-]|`")
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\\n])')
_EXPANSIONS = {"simple_expansion", "expansion", "command_substitution", "process_substitution", "arithmetic_expansion"}


def is_literal(word: str) -> bool:
    return UNKNOWN not in word


def unknown(hint: str) -> str:
    return f"{UNKNOWN}{hint}{UNKNOWN}"


def words_in(name: str) -> list[str]:
    """The words of a file's or a variable's name, in lower case and without digits: `runTests_2` has two."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def c_unescape(text: str, also: str = "") -> str:
    """Backslash escapes as `printf` and `echo -e` read them. `also` are characters that escape to themselves."""

    def value(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] == "x" and len(code) > 1:
            return chr(int(code[1:], 16))
        if code[0] == "0" or len(code) == 3:
            return chr(int(code, 8))
        if code in _C_LETTERS:
            return _C_LETTERS[code]
        return code if code in also else found[0]

    return _C_ESCAPE.sub(value, text)


class Words:
    """Evaluates the words of one script. `substitute` is given each command substitution, and returns its output."""

    def __init__(self, source: bytes, substitute: Callable[[Node], str | None]) -> None:
        self._source = source
        self._substitute = substitute
        self.variables: dict[str, str] = {}

    def text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def value(self, node: Node) -> str:
        found = self._value(node)
        return found if len(found) <= _MAX_VALUE else unknown("")

    def heredoc(self, redirect: Node) -> str:
        """A here-document's text. It is cut from the source, because the grammar drops leading white space."""
        parts = {child.type: child for child in redirect.children}
        opener = parts.get("heredoc_start")
        body = parts.get("heredoc_body")
        closer = parts.get("heredoc_end")
        if not (body and opener and closer and body.prev_sibling):
            return unknown("")
        start = self._source.find(b"\n", body.prev_sibling.end_byte) + 1
        end = self._source.rfind(b"\n", 0, closer.end_byte) + 1
        text = self._slice(start, end)
        if "<<-" in parts:
            text = re.sub(r"(?m)^\t+", "", text)
        if set(self.text(opener)) & set("'\"\\"):  # A quoted opener turns expansion off.
            return text
        return _HEREDOC_PART.sub(self._heredoc_part, text)

    def _heredoc_part(self, found: re.Match[str]) -> str:
        if found["escaped"]:
            return found["escaped"].strip("\n")
        name = found["braced"] or found["bare"]
        if name not in self.variables:
            return unknown(found[0])
        value = self.variables[name]
        if len(value) * len(found.string) >= 64 * _MAX_VALUE:  # Repeated all through the text, it would be huge.
            return unknown(found[0])
        return value

    def _slice(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")

    def _value(self, node: Node) -> str:
        kind = node.type
        if kind in ("concatenation", "command_name"):
            return "".join(map(self.value, node.children))
        if kind == "string":
            return self._quoted(node)
        text = self.text(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return c_unescape(text[2:-1], also="'\"")
        if kind in ("command_substitution", "process_substitution"):
            output = self._substitute(node)
            return unknown(text) if output is None else output.rstrip("\n")
        if kind in _EXPANSIONS:
            self._substitute(node)  # Commands may be nested in it.
            return self.variables.get(text.strip().strip("${}"), unknown(text))
        if "\\" in text:
            return re.sub(r"\\(.)", r"\1", text)
        return text

    def _quoted(self, node: Node) -> str:
        parts = []
        position = node.start_byte + 1
        for child in node.children:
            if child.type in _EXPANSIONS:
                start = child.end_byte - len(self.text(child).lstrip().encode())
                parts += [self._between_quotes(position, start), self.value(child)]
                position = child.end_byte
        return "".join([*parts, self._between_quotes(position, node.end_byte - 1)])

    def _between_quotes(self, start: int, end: int) -> str:
        return _QUOTED_ESCAPE.sub(lambda found: found[1].strip("\n"), self._slice(start, end))
