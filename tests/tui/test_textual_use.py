import ast

from textual.app import App
from textual.screen import ModalScreen
from textual.widgets import Input, TextArea

from tests.samples import ROOT


async def test_no_private_name_of_textual_is_used_or_overridden():
    theirs = {name for node in (App(), ModalScreen(), Input(), TextArea()) for name in dir(node)}
    private = {name for name in theirs if name.startswith("_") and not name.endswith("__")}
    used = set()
    for path in (ROOT / "tui").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute):
                used.add(node.attr)
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                used.add(node.name)
            elif isinstance(node, ast.ImportFrom):
                assert not node.module.startswith("textual._")
    assert used & private == set()
