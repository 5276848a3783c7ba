"""A document as Markdown, in which no text can become markup."""

import html
import re
import textwrap
from collections.abc import Iterable
from itertools import islice, zip_longest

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
    MarkedLine,
    Para,
    Strong,
    Table,
    Words,
    bar_cells,
    inlines,
)

_SPECIAL = re.compile(r"[\\`*\[\]|$]|~(?=[^~]*~)|(?<=~)~|(?<=\w):(?=//)|(?<=\bwww)\.")
_REFERENCES = re.compile(r"((?:#[0-9]+|(?<![A-Za-z0-9])(?:@[A-Za-z0-9][\w/-]*|(?i:gh)-[0-9]+))+)", re.A)
"""GitHub links these, and notifies whom they name, even after a backslash. It leaves only code alone."""
_UNDERSCORES = re.compile("_+")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_STARTS_A_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#+=~-]))")
_BAR_WIDTH = 60
_COLUMN_WIDTH = 52


def markdown(document: Document) -> str:
    texts, blocks = [], iter(document)
    for block in blocks:
        if isinstance(block, Heading) and block.folds:
            title = html.escape(" ".join(printable(block.text).split()))
            texts += [f"<details><summary>{title}</summary>", *map(_block, islice(blocks, block.folds)), "</details>"]
        else:
            texts.append(_block(block))
    return "\n\n".join(texts) + "\n"


def _escaped(text: str) -> str:
    pieces = _REFERENCES.split(printable(text))
    return "".join(f"`{piece}`" if index % 2 else _literal(piece) for index, piece in enumerate(pieces))


def _joined(pieces: Iterable[str]) -> str:
    """Two code spans that touched would become one fence, and spill their text."""
    kept: list[str] = []
    for piece in filter(None, pieces):
        if kept and kept[-1].endswith("`") and piece.startswith("`"):
            kept.append(" ")
        kept.append(piece)
    return "".join(kept)


def _literal(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", text)
    text = _UNDERSCORES.sub(_outside_a_word, text)
    return re.sub(r"[<>]|&(?=#?\w+;)", lambda found: _ENTITIES[found[0]], text)


def _outside_a_word(run: re.Match[str]) -> str:
    """Underscores inside a word are never emphasis, and names read better without backslashes."""
    before = run.string[run.start() - 1 : run.start()]
    after = run.string[run.end() : run.end() + 1]
    if before.isalnum() and after.isalnum():
        return run[0]
    return run[0].replace("_", "\\_")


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
    return _code_span(text, in_table)


def _code_span(text: str, in_table: bool) -> str:
    if not text or (in_table and "\\|" in text):  # A table can't hold that pair in a code span.
        return _escaped(text)
    fence = "`" * (_longest_backticks(text) + 1)
    if in_table:
        text = text.replace("|", "\\|")
    if "`" in text:
        text = f" {text} "
    return f"{fence}{text}{fence}"


def _lines(words: Words, in_table: bool) -> list[str]:
    text = _joined(_inline(part, in_table) for part in inlines(words))
    return [line.strip() for line in text.split("\n") if line.strip()]


def _on_one_line(words: Words) -> str:
    """For a table's cell or a heading."""
    return " ".join(_lines(words, in_table=True))


def _paragraph(words: Words, indent: str = "") -> str:
    """Its line breaks are kept, and no line can start a list, a heading or a rule."""
    lines = [_STARTS_A_BLOCK.sub(r"\1\\", line) for line in _lines(words, in_table=False)]
    return f"  \n{indent}".join(lines)


def _fenced(text: str, language: str = "text") -> str:
    text = printable(text).rstrip("\n")
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _block(block: Block) -> str:
    match block:
        case Heading():
            title = re.sub("#$", r"\\#", _on_one_line(block.text))
            return f"{'#' * block.level} {title}"
        case Para():
            return _paragraph(block.words)
        case Bullets():
            return "\n".join("- " + _paragraph(item, indent="  ") for item in block.items)
        case Table():
            return _table(block)
        case Code():
            return _fenced(block.text, block.language)
        case Bar():
            return _fenced(_bar(block))
        case Columns():
            return _fenced(_side_by_side(block))


def _table(table: Table) -> str:
    header = [_on_one_line(title) for title in table.headers]
    rule = ["---:" if index in table.right else "---" for index in range(len(header))]
    rows = [[_on_one_line(cell) for cell in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def _bar(bar: Bar) -> str:
    drawn = "".join(glyphs for _, glyphs in bar_cells(bar, _BAR_WIDTH))
    return f"{bar.label} {drawn}".strip()


def _side_by_side(columns: Columns) -> str:
    rows = [(columns.titles[0].upper(), columns.titles[1].upper())]
    for left, right in columns.rows:
        rows += zip_longest(_wrapped(left), _wrapped(right), fillvalue="")
    width = max(len(left) for left, _ in rows) + 3
    return "\n".join((left.ljust(width) + right).rstrip() for left, right in rows)


def _wrapped(line: MarkedLine) -> list[str]:
    mark, text = line
    marked = f"[{text}]" if mark == "#" else f"{mark:1} {text}"
    return textwrap.wrap(printable(marked), _COLUMN_WIDTH, subsequent_indent=" " * 8) or [""]
