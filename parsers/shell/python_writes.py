"""The files that a short Python program writes, read from its syntax. It is never run."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from parsers.shell.words import UNKNOWN, is_literal

MAY_WRITE = re.compile(r"\.write|file\s*=|shutil\.|os\.re(?:name|place)")
_HAS_A_TARGET = re.compile(r"""["'][wax][bt+]{0,2}["']|write_text|shutil\.|os\.re(?:name|place)""")
"""Code that only writes to its streams is not parsed."""
_COPIES = {"copy", "copy2", "copyfile", "move", "rename", "replace"}
_STRING_METHODS = {"strip": str.strip, "lstrip": str.lstrip, "rstrip": str.rstrip}
_MAX_TEXT = 1 << 20


class Write(NamedTuple):
    path: str
    text: str | None
    """None where it isn't a literal."""
    append: bool = False


class _OpenFile(NamedTuple):
    path: str
    append: bool


@lru_cache(maxsize=64)
def python_writes(code: str) -> tuple[Write, ...]:
    if not (MAY_WRITE.search(code) and _HAS_A_TARGET.search(code)):
        return ()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code.replace(UNKNOWN, "?"))
        writes = tuple(_Program().run(tree.body, straight=True))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()
    if is_literal(code):
        return writes
    return tuple(write._replace(text=None) for write in writes)


class _Program:
    def __init__(self) -> None:
        self._strings: dict[str, str | None] = {}
        self._files: dict[str, _OpenFile] = {}

    def run(self, statements: list[ast.stmt], straight: bool) -> Iterator[Write]:
        """`straight` is false inside a branch, loop or function, where nothing is certain."""
        for statement in statements:
            if isinstance(statement, ast.With):
                for item in statement.items:
                    self._bind(item.optional_vars, item.context_expr, straight)
                yield from self.run(statement.body, straight)
            elif isinstance(statement, ast.Assign):
                self._bind(statement.targets[0], statement.value, straight)
            elif isinstance(statement, ast.AugAssign):
                self._bind(statement.target, ast.BinOp(statement.target, statement.op, statement.value), straight)
            elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
                if write := self._call(statement.value, straight):
                    yield write
            else:
                yield from self.run(_statements_in(statement), straight=False)

    def _bind(self, target: ast.expr | None, value: ast.expr, straight: bool) -> None:
        if isinstance(target, ast.Name):
            self._strings[target.id] = self._string(value) if straight else None
            if opened := self._opened(value):
                self._files[target.id] = opened

    def _call(self, call: ast.Call, straight: bool) -> Write | None:
        text = self._string(call.args[0]) if len(call.args) == 1 and straight else None
        match call.func:
            case ast.Attribute(value=receiver, attr="write_text"):
                return self._write_to_path(receiver, text)
            case ast.Attribute(value=receiver, attr="write" | "writelines"):
                return self._write_to_file(receiver, text)
        if _name(call) in _COPIES and len(call.args) == 2:
            return self._write_to_path(call.args[1], None)
        if _name(call) == "print":
            return self._print(call, text)
        return None

    def _print(self, call: ast.Call, text: str | None) -> Write | None:
        files = _keyword_values(call, "file")
        if not files:
            return None
        if text is None or len(call.keywords) > 1:  # `end` or `sep` may change what is printed.
            return self._write_to_file(files[0], None)
        return self._write_to_file(files[0], text + "\n")

    def _write_to_path(self, node: ast.expr, text: str | None) -> Write | None:
        path = self._string(node)
        return Write(path, text) if path else None

    def _write_to_file(self, node: ast.expr, text: str | None) -> Write | None:
        file = self._opened(node)
        if file is None:
            return None
        if isinstance(node, ast.Name):  # Its next write follows this one.
            self._files[node.id] = file._replace(append=True)
        return Write(file.path, text, file.append)

    def _opened(self, node: ast.expr) -> _OpenFile | None:
        """The file that the expression has open for writing."""
        if isinstance(node, ast.Name):
            return self._files.get(node.id)
        if not isinstance(node, ast.Call) or _name(node) != "open":
            return None
        match self._arguments_of_open(node):
            case [str(path), str(mode), *_] if path and mode.startswith(("w", "a", "x")):
                return _OpenFile(path, append=mode.startswith("a"))
        return None

    def _arguments_of_open(self, call: ast.Call) -> list[str | None]:
        """The path and then the mode, from `open(path, mode)` or from `Path(path).open(mode)`."""
        arguments = [self._string(node) for node in call.args + _keyword_values(call, "mode")]
        if isinstance(call.func, ast.Attribute) and (path := self._string(call.func.value)):
            arguments.insert(0, path)
        return arguments

    def _string(self, node: ast.expr) -> str | None:
        """The expression's value, where it is a string that the program's text gives."""
        match node:
            case ast.Constant(value=str(text)):
                return text.encode(errors="replace").decode()
            case ast.Name(id=name):
                return self._strings.get(name)
            case ast.BinOp(op=ast.Add()):
                return self._joined(node)
            case ast.Call(args=[path]) if _name(node) == "Path":
                return self._string(path)
            case ast.Call(func=ast.Attribute(value=receiver, attr=method), args=[]) if method in _STRING_METHODS:
                whole = self._string(receiver)
                return None if whole is None else _STRING_METHODS[method](whole)
        return None

    def _joined(self, node: ast.BinOp) -> str | None:
        left, right = self._string(node.left), self._string(node.right)
        if left is None or right is None or len(left) > _MAX_TEXT:
            return None
        return left + right


def _statements_in(statement: ast.stmt) -> list[ast.stmt]:
    return [node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.stmt)]


def _name(call: ast.Call) -> str:
    """The name of the function or the method that is called."""
    if isinstance(call.func, ast.Name):
        return call.func.id
    if isinstance(call.func, ast.Attribute):
        return call.func.attr
    return ""


def _keyword_values(call: ast.Call, name: str) -> list[ast.expr]:
    return [keyword.value for keyword in call.keywords if keyword.arg == name]
