"""A document as styled lines of a given width. Untrusted text is cleaned here, and never parsed as markup."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from parsers.files.text import printable
from review.report.document import (
    Bar,
    Block,
    Bullets,
    Code,
    Columns,
    Heading,
    Mono,
    Para,
    Strong,
    Table,
    Words,
    bar_cells,
    inlines,
)

TONES = ("high", "medium", "info", "good", "quiet", "accent", "code", "string", "heading")
"""The style names used here. The app's style sheet, or the terminal's colours, say what each looks like."""

_TONE_OF = {"PASS": "good", "FAIL": "high", "ERR": "medium", "UNKNOWN": "info", "NONE": "quiet", "RUNNING": "accent"}
_PART_TONES = {"model": "info", "tools": "accent", "subagents": "string", "idle": "high", "agent": "info"}
_MARK_TONES = {"+": "medium", "-": "info", "~": "medium", "!": "high", "=": "quiet", "#": "heading"}
_TOKEN_TONES = {
    **dict.fromkeys(("Keyword", "Name.Builtin", "Generic.Subheading"), "code"),
    **dict.fromkeys(("Literal", "Name.Variable"), "string"),
    "Comment": "quiet",
    "Generic.Inserted": "good",
    "Generic.Deleted": "high",
}
_GAP = 2
WIDEST = 132
_WIDEST_BAR = 100
_LONGEST_HIGHLIGHTED = 8000


def tone_of(name: str) -> str:
    """The tone for a severity or a verdict."""
    return _TONE_OF.get(name, name if name in TONES else "")


def cell(text: str, width: int, style: str = "", right: bool = False) -> Text:
    """One line of untrusted text, cut or padded to exactly `width` cells."""
    line = Text(printable(text[: 4 * width]).replace("\n", " ").replace("\t", " "), style, end="")
    line.truncate(max(width, 0), overflow="ellipsis")
    line.align("right" if right else "left", max(width, 0))
    return line


def bar_text(bar: Bar, width: int) -> Text:
    return Text.assemble(*((glyphs, _PART_TONES.get(name, "quiet")) for name, glyphs in bar_cells(bar, width)))


def styled(words: Words) -> Text:
    text = Text()
    for part in inlines(words):
        if isinstance(part, str):
            text.append(printable(part))
        elif isinstance(part, Strong):
            start = len(text)
            text.append(printable(part.text), "bold").stylize(tone_of(part.tone), start)
        else:
            text.append(printable(part.text), "code" if isinstance(part, Mono) else "")
    return text


def block_lines(block: Block, width: int) -> Iterator[Text]:
    match block:
        case Heading():
            title = Text(printable(block.text), "heading")
            if block.level == 2 and title.cell_len + 2 < min(width, WIDEST):
                title = Text.assemble(title, (" " + "─" * (min(width, WIDEST) - title.cell_len - 1), "quiet"))
            yield from _wrapped(title, width)
        case Para():
            yield from _wrapped(Text.assemble(styled(block.words), style="quiet" if block.quiet else ""), width)
        case Bullets():
            for item in block.items:
                for index, line in enumerate(_wrapped(styled(item), width - 2)):
                    yield Text.assemble(("  " if index else "• ", "accent"), line)
        case Code():
            yield from _wrapped(_highlighted(printable(block.text).rstrip("\n"), block.language), width)
        case Bar():
            label = f"{block.label} " if block.label else ""
            yield Text.assemble(label, bar_text(block, min(width, _WIDEST_BAR) - len(label)))
        case Table():
            header = [Text(name, "quiet") for name in block.headers]
            yield from _grid([header, *([styled(each) for each in row] for row in block.rows)], width, block.right)
        case Columns():
            yield from _columns(block, width)


def is_spaced(before: Block | None, block: Block) -> bool:
    """Whether a blank line goes between two blocks."""
    return before is not None and not (isinstance(before, Heading) and before.level > 1)


@cache
def _measurer() -> Console:
    return Console(color_system=None)


def _wrapped(text: Text, width: int) -> Sequence[Text]:
    if text.cell_len <= width and "\n" not in text.plain and "\t" not in text.plain:
        return [text]
    return list(text.wrap(_measurer(), max(width, 4), overflow="fold", tab_size=4))


def _highlighted(code: str, language: str) -> Text:
    if language == "text" or len(code) > _LONGEST_HIGHLIGHTED:
        return Text(code)
    from pygments.lexers import get_lexer_by_name  # Slow to import, and the first screen has no code.

    text = Text()
    for token, value in get_lexer_by_name(language, stripnl=False, ensurenl=language == "diff").get_tokens(code):
        text.append(value, _TOKEN_TONES.get(".".join(token[:2])) or _TOKEN_TONES.get("".join(token[:1]), ""))
    text.rstrip()
    return text


def _grid(rows: list[list[Text]], width: int, right: frozenset[int]) -> Iterator[Text]:
    widths = [max(row[index].cell_len for row in rows) for index in range(len(rows[0]))]
    room = width - _GAP * (len(widths) - 1)
    cap = max(widths)
    while cap > 4 and sum(min(each, cap) for each in widths) > room:
        cap = min(cap - 1, room)
    widths = [min(each, max(cap, 4)) for each in widths]
    for row in rows:
        for parts in zip_longest(*map(_wrapped, row, widths), fillvalue=Text()):
            line = Text()
            for index, (part, room) in enumerate(zip(parts, widths, strict=True)):
                padding = " " * (room - part.cell_len)
                line.append(padding if index in right else "").append_text(part)
                line.append(("" if index in right else padding) + " " * _GAP)
            line.rstrip()
            yield line


def _columns(block: Columns, width: int) -> Iterator[Text]:
    def side(mark: str, text: str, room: int) -> list[Text]:
        text = printable(text)
        indent = "" if mark == "#" else " " * (2 + min(len(text) - len(text.lstrip("│ ")) + 2, room // 3))
        tone = _MARK_TONES.get(mark, "")
        if not block.wrap and mark != "#":
            return [cell(f"{mark or ' '} {text}", min(room, len(text) + 2), tone)]
        first, *rest = _wrapped(Text(text if mark == "#" else f"{mark or ' '} {text}", tone), room)
        more = _wrapped(Text(" ".join(line.plain.strip() for line in rest), tone), room - len(indent)) if rest else ()
        return [first, *(Text.assemble(indent, line) for line in more)]

    if not block.titles[1]:
        yield from (line for left, _ in block.rows for line in side(*left, width))
        return
    half = min((width - 3) // 2, max(len(left[1]) for left, _ in block.rows) + 3)
    rule = Text(" │ ", "quiet")
    yield Text.assemble(cell(block.titles[0].upper(), half, "quiet"), rule, (block.titles[1].upper(), "quiet"))
    for left, right in block.rows:
        for first, second in zip_longest(side(*left, half), side(*right, width - half - 3), fillvalue=Text()):
            yield Text.assemble(first, " " * (half - first.cell_len), rule, second)
