"""A document as styled lines of a given width. Untrusted text is cleaned here, and never parsed as markup."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from parsers.files.text import one_line, printable
from parsers.layouts import split_name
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
    with_code,
)

TONES = ("high", "medium", "info", "good", "quiet", "accent", "code", "string", "heading")
"""The style names used here. The app's style sheet, or the terminal's colours, say what each looks like."""

_TONE_OF = {"PASS": "good", "FAIL": "high", "ERR": "medium", "UNKNOWN": "info", "NONE": "quiet", "RUNNING": "accent"}
_PART_TONES = {"model": "info", "tools": "accent", "subagents": "string", "idle": "high"}
_MARK_TONES = {"+": "medium", "-": "info", "~": "medium", "!": "high", "=": "quiet", "#": "heading"}
_TOKEN_TONES = {
    **dict.fromkeys(("Keyword", "Name.Builtin", "Generic.Subheading"), "code"),
    **dict.fromkeys(("Literal", "Name.Variable"), "string"),
    "Comment": "quiet",
    "Generic.Inserted": "good",
    "Generic.Deleted": "high",
}
_GAP = 2
_LONGEST_SENTENCE = 1000
_LONGEST_OPENING = 80
WIDEST = 132
_WIDEST_BAR = 100
_LONGEST_HIGHLIGHTED = 8000


def tone_of(name: str) -> str:
    """The tone for a severity or a verdict."""
    if name in TONES:
        return name
    return _TONE_OF.get(name, "")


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
            text.append(printable(part.text), "bold")
            text.stylize(tone_of(part.tone), start)
        elif isinstance(part, Mono):
            text.append(printable(part.text), "code")
        else:
            text.append(printable(part.text))
    return text


def block_lines(block: Block, width: int) -> Iterable[Text]:
    match block:
        case Heading():
            return _heading(block, width)
        case Para():
            return wrapped(Text.assemble(styled(block.words), style="quiet" if block.quiet else ""), width)
        case Bullets():
            return _bullets(block, width)
        case Code():
            return wrapped(_highlighted(printable(block.text).rstrip("\n"), block.language), width)
        case Bar():
            label = f"{block.label} " if block.label else ""
            return [Text.assemble(label, bar_text(block, min(width, _WIDEST_BAR) - len(label)))]
        case Table():
            return _table(block, width)
        case Columns():
            return _columns(block, width)


def is_spaced(block: Block) -> bool:
    """Whether a blank line goes between this block and the next."""
    return not (isinstance(block, Heading) and block.level > 1)


@cache
def measurer() -> Console:
    return Console(color_system=None)


def wrapped(text: Text, width: int) -> Sequence[Text]:
    if text.cell_len <= width and "\n" not in text.plain and "\t" not in text.plain:
        return [text]
    return list(text.wrap(measurer(), max(width, 4), overflow="fold", tab_size=4))


def _heading(block: Heading, width: int) -> Sequence[Text]:
    title = Text(printable(block.text), "heading")
    rule_length = min(width, WIDEST) - title.cell_len - 1
    if block.level == 2 and rule_length > 1:
        title = Text.assemble(title, (" " + "─" * rule_length, "quiet"))
    return wrapped(title, width)


def _bullets(block: Bullets, width: int) -> Iterator[Text]:
    for item in block.items:
        margin = "• "
        for line in wrapped(styled(item), width - 2):
            yield Text.assemble((margin, "accent"), line)
            margin = "  "


def _highlighted(code: str, language: str) -> Text:
    if language == "text" or len(code) > _LONGEST_HIGHLIGHTED:
        return Text(code)
    from pygments.lexers import get_lexer_by_name  # Slow to import, and the first screen has no code.

    lexer = get_lexer_by_name(language, stripnl=False, ensurenl=language == "diff")
    text = Text()
    for token, value in lexer.get_tokens(code):
        family_tone = _TOKEN_TONES.get("".join(token[:1]), "")
        text.append(value, _TOKEN_TONES.get(".".join(token[:2]), family_tone))
    text.rstrip()
    return text


def _table(block: Table, width: int) -> Iterator[Text]:
    rows = [[Text(name, "quiet") for name in block.headers]] if block.headers else []
    for words in block.rows:
        rows.append([styled(each) for each in words])
    widths = _column_widths(rows, width)
    for row in rows:
        for parts in zip_longest(*map(wrapped, row, widths), fillvalue=Text()):
            yield _table_line(parts, widths, block.right)


def _column_widths(rows: list[list[Text]], width: int) -> list[int]:
    """What each column needs, with the widest ones cut until they all fit."""
    needed = [max(row[index].cell_len for row in rows) for index in range(len(rows[0]))]
    room = width - _GAP * (len(needed) - 1)
    cap = max(needed)
    while cap > 4 and sum(min(each, cap) for each in needed) > room:
        cap = min(cap - 1, room)
    return [min(each, max(cap, 4)) for each in needed]


def _table_line(parts: Sequence[Text], widths: list[int], right_aligned: frozenset[int]) -> Text:
    line = Text()
    for index, (part, room) in enumerate(zip(parts, widths, strict=True)):
        padding = " " * (room - part.cell_len)
        if index in right_aligned:
            line.append(padding).append_text(part)
        else:
            line.append_text(part).append(padding)
        line.append(" " * _GAP)
    line.rstrip()
    return line


def _columns(block: Columns, width: int) -> Iterator[Text]:
    left_title, right_title = block.titles
    if not right_title:
        for left, _ in block.rows:
            yield from _side(*left, width, block.wrap)
        return
    half = min((width - 3) // 2, max(len(left_title), *(len(left[1]) + 3 for left, _ in block.rows)))
    rule = Text(" │ ", "quiet")
    yield Text.assemble(cell(left_title.upper(), half, "quiet"), rule, (right_title.upper(), "quiet"))
    for left, right in block.rows:
        left_lines = _side(*left, half, block.wrap)
        right_lines = _side(*right, width - half - 3, block.wrap)
        for first, second in zip_longest(left_lines, right_lines, fillvalue=Text()):
            yield Text.assemble(first, " " * (half - first.cell_len), rule, second)


def _side(mark: str, text: str, room: int, wrap: bool) -> list[Text]:
    """One marked line of a listing. The mark `#` makes it a heading."""
    text = printable(text)
    tone = _MARK_TONES.get(mark, "")
    if mark == "#":
        return _hanging(text, tone, room, 0)
    marked = f"{mark or ' '} {text}"
    if not wrap:
        return [cell(marked, min(room, len(text) + 2), tone)]
    depth = len(text) - len(text.lstrip("│ "))
    return _hanging(marked, tone, room, 2 + min(depth + 2, room // 3))


def _hanging(text: str, tone: str, room: int, indent: int) -> list[Text]:
    first, *rest = wrapped(Text(text, tone), room)
    if not rest:
        return [first]
    remainder = Text(" ".join(line.plain.strip() for line in rest), tone)
    return [first, *(Text.assemble(" " * indent, line) for line in wrapped(remainder, room - indent))]


def sentence_text(sentence: str) -> Text:
    """A cause's sentence on one line, with its code set apart and what comes before its colon in bold."""
    text = styled(with_code(one_line(sentence, _LONGEST_SENTENCE)))
    text.stylize("bold", 0, max(text.plain.find(": ", 0, _LONGEST_OPENING), 0))
    return text


def tail_cell(text: str, width: int, style: str = "") -> Text:
    """A cell that keeps the end of its text: jobs' names differ there."""
    if len(text) > width:
        text = "…" + text[len(text) - width + 1 :]
    return cell(text, width, style)


def name_cell(name: str, width: int) -> Text:
    """A trial's name, cut in the task's part so that its id stays."""
    task, suffix = split_name(name)
    if not task or len(suffix) + 4 > width:
        return cell(name, width)
    room = min(len(task), width - len(suffix))
    return Text.assemble(cell(task, room), cell(suffix, width - room, "quiet"))
