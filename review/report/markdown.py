"""A document as Markdown, in which no text can become markup."""

import re
import textwrap
from itertools import zip_longest

from parsers.files.text import printable
from review.report.document import (
    Bar,
    Block,
    Bullets,
    Code,
    Columns,
    Document,
    Heading,
    Inline,
    Link,
    Para,
    Strong,
    Table,
    Words,
    bar_cells,
    inlines,
)

_SPECIAL = re.compile(r"[\\`*\[\]|$]|~(?=[^~]*~)|(?<=~)~|(?<=\w):(?=//)|(?<=\bwww)\.|(?<!\w)@(?=\w)")
_UNDERSCORES = re.compile("_+")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_STARTS_A_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#+=~-]))")
_BAR_WIDTH = 60
_COLUMN_WIDTH = 52


def markdown(document: Document) -> str:
    return "\n\n".join(map(_block, document)) + "\n"


def _escaped(text: str) -> str:
    text = _UNDERSCORES.sub(_outside_a_word, _SPECIAL.sub(r"\\\g<0>", printable(text)))
    return re.sub(r"[<>]|&(?=#?\w+;)", lambda found: _ENTITIES[found[0]], text)


def _outside_a_word(run: re.Match[str]) -> str:
    """Underscores inside a word are never emphasis, and names read better without backslashes."""
    inside = run.string[run.start() - 1 : run.start()].isalnum() and run.string[run.end() : run.end() + 1].isalnum()
    return run[0] if inside else run[0].replace("_", "\\_")


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _inline(part: Inline, in_table: bool) -> str:
    if isinstance(part, str):
        return _escaped(part)
    text = " ".join(printable(part.text).split())
    if isinstance(part, Strong):
        return f"**{_escaped(text)}**" if text else ""
    if isinstance(part, Link):
        anchor = re.sub(r"[^\w -]", "", printable(part.heading).lower()).replace(" ", "-")
        return f"[{_escaped(text)}](#{anchor})"
    if not text or (in_table and "\\|" in text):  # A table can't hold that pair in a code span.
        return _escaped(text)
    fence = "`" * (_longest_backticks(text) + 1)
    pad = " " if "`" in text else ""
    return fence + pad + (text.replace("|", "\\|") if in_table else text) + pad + fence


def _lines(words: Words, in_table: bool = False) -> list[str]:
    text = "".join(_inline(part, in_table) for part in inlines(words))
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return lines if in_table else [_STARTS_A_BLOCK.sub(r"\1\\", line) for line in lines]


def _fenced(text: str, language: str = "text") -> str:
    text = printable(text).rstrip("\n")
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _block(block: Block) -> str:
    match block:
        case Heading():
            title = " ".join(_lines(block.text, in_table=True)).replace("#", "\\#")
            return f"{'#' * block.level} {title}"
        case Para():
            return "  \n".join(_lines(block.words))
        case Bullets():
            return "\n".join("- " + "  \n  ".join(_lines(item)) for item in block.items)
        case Table():
            rule = ["---:" if index in block.right else "---" for index in range(len(block.headers))]
            header, *rows = ([" ".join(_lines(cell, True)) for cell in row] for row in [block.headers, *block.rows])
            return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
        case Code():
            return _fenced(block.text, block.language)
        case Bar():
            return _fenced(f"{block.label} {''.join(glyphs for _, glyphs in bar_cells(block, _BAR_WIDTH))}".strip())
        case Columns():
            return _fenced(_side_by_side(block))


def _side_by_side(block: Columns) -> str:
    def wrapped(mark: str, text: str) -> list[str]:
        text = f"[{text}]" if mark == "#" else f"{mark or ' '} {text}"
        return textwrap.wrap(printable(text), _COLUMN_WIDTH, subsequent_indent=" " * 8) or [""]

    rows = [(block.titles[0].upper(), block.titles[1].upper())]
    for left, right in block.rows:
        rows += zip_longest(wrapped(*left), wrapped(*right), fillvalue="")
    width = max(len(left) for left, _ in rows) + 3
    return "\n".join((left.ljust(width) + right).rstrip() for left, right in rows)
