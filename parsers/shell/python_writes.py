"""The files that a short Python program writes, read from its syntax. It is never run."""

import ast
import re
import warnings
from collections.abc import Iterator

MAY_WRITE = re.compile(r"\.write|file\s*=|shutil\.|os\.re(?:name|place)")
_COPIES = {"copy", "copy2", "copyfile", "move", "rename", "replace"}
_STRING_METHODS = {"strip": str.strip, "lstrip": str.lstrip, "rstrip": str.rstrip}
_MAX_TEXT = 1 << 20

Write = tuple[str, str | None, bool]
"""A path, the text written (None where it isn't a literal), and whether it was appended."""


def python_writes(code: str) -> list[Write]:
    if not MAY_WRITE.search(code):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code.replace("\0", "?"))
        writes = list(_Program().run(tree.body, straight=True))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return [(path, None if "\0" in code else text, append) for path, text, append in writes]


class _Program:
    def __init__(self) -> None:
        self._strings: dict[str, str | None] = {}
        self._files: dict[str, tuple[str, bool]] = {}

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
                yield from self._call(statement.value, straight)
            else:
                inner = [node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.stmt)]
                yield from self.run(inner, straight=False)

    def _bind(self, target: ast.expr | None, value: ast.expr, straight: bool) -> None:
        if isinstance(target, ast.Name):
            self._strings[target.id] = self._string(value) if straight else None
            if opened := self._opened(value):
                self._files[target.id] = opened

    def _call(self, call: ast.Call, straight: bool) -> Iterator[Write]:
        text = self._string(call.args[0]) if len(call.args) == 1 and straight else None
        function, handle = call.func, None
        if isinstance(function, ast.Attribute) and function.attr == "write_text":
            if path := self._string(function.value):
                yield path, text, False
        elif isinstance(function, ast.Attribute) and function.attr in ("write", "writelines"):
            handle = function.value
        elif _name(call) in _COPIES and len(call.args) == 2 and (target := self._string(call.args[1])):
            yield target, None, False
        elif _name(call) == "print":
            handle = next((keyword.value for keyword in call.keywords if keyword.arg == "file"), None)
            text = text + "\n" if text is not None and len(call.keywords) == 1 else None
        if handle and (opened := self._opened(handle)):
            yield opened[0], text, opened[1]
            if isinstance(handle, ast.Name):
                self._files[handle.id] = (opened[0], True)

    def _opened(self, node: ast.expr) -> tuple[str, bool] | None:
        if isinstance(node, ast.Name):
            return self._files.get(node.id)
        if isinstance(node, ast.Call) and _name(node) == "open":
            on_path = isinstance(node.func, ast.Attribute) and self._string(node.func.value)
            words = [on_path] * bool(on_path) + [self._string(argument) for argument in node.args]
            words += [self._string(keyword.value) for keyword in node.keywords if keyword.arg == "mode"]
            if len(words) > 1 and words[0] and words[1] and words[1][0] in "wax":
                return words[0], words[1][0] == "a"
        return None

    def _string(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Constant):
            return node.value.encode(errors="replace").decode() if isinstance(node.value, str) else None
        if isinstance(node, ast.Name):
            return self._strings.get(node.id)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = self._string(node.left), self._string(node.right)
            return None if left is None or right is None or len(left) > _MAX_TEXT else left + right
        if isinstance(node, ast.Call) and _name(node) == "Path" and len(node.args) == 1:
            return self._string(node.args[0])
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.args:
            text, method = self._string(node.func.value), _STRING_METHODS.get(node.func.attr)
            return method(text) if method and text is not None else None
        return None


def _name(call: ast.Call) -> str:
    return getattr(call.func, "id", "") or getattr(call.func, "attr", "")
