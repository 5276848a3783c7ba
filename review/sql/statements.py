"""SQL text cut into its statements as SQLite cuts it, with none of them parsed."""

import re
from collections.abc import Iterator

import apsw

from review.sql.parse import without_shell_commands

_LEADING_COMMENTS = re.compile(r"\A(?:\s+|--[^\n]*|/\*.*?\*/)*+", re.S)


def statements(text: str) -> Iterator[str]:
    """The text's statements as they were written, without the comments before each."""
    text = without_shell_commands(text).replace("\0", " ")
    after_semicolons = [found.end() for found in re.finditer(";", text)]
    start = 0
    for end in [*after_semicolons, len(text)]:
        piece = text[start:end]
        if end < len(text) and not apsw.complete(piece):
            continue  # This semicolon is inside a string, a comment or a trigger.
        start = end
        statement = _LEADING_COMMENTS.sub("", piece).strip().lstrip(";")
        if statement:
            yield statement


def is_query(statement: str) -> bool:
    return bool(re.match(r"(?:select|with|values)\b", statement, re.I))


def is_definition(statement: str) -> bool:
    return bool(re.match(r"create\s+(?:(?:unique|temp|temporary)\s+)?(?:table|index|view)\b", statement, re.I))
