"""The two lines that can be clicked: the tabs, and the hints at the foot."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.style import Style
from rich.text import Text

from tui.render import cell


class Label(NamedTuple):
    action_id: str
    key: str
    words: str
    number: int = 0


def hint_line(hints: Sequence[Label], last: Label, status: str, width: int) -> Text:
    """As many hints as fit before the last one, and the status on the right."""
    status_cell = cell(status, min(len(status), width * 2 // 3), "medium", right=True)
    last_hint = _hint(last)
    room = width - last_hint.cell_len - status_cell.cell_len
    if not status:
        room += 2  # The last hint's trailing spaces may be cut.
    line = Text()
    for hint in map(_hint, hints):
        if line.cell_len + hint.cell_len <= room:
            line.append_text(hint)
    line.append_text(last_hint)
    return Text.assemble(line, " " * (width - line.cell_len - status_cell.cell_len), status_cell)


def tab_line(tabs: Sequence[Label], current: str, width: int) -> Text:
    """The current tab is in brackets. Where room is short, the spaces go, then the counts, then whole names."""
    for margin, gap, with_counts in ((" ", " ", True), (" ", "", True), ("", " ", True), ("", " ", False)):
        line = _tabs(tabs, current, margin, gap, with_counts)
        if line.cell_len <= width:
            return line
    shortened = [tab if tab.action_id == current else tab._replace(words=tab.words[:3]) for tab in tabs]
    return _tabs(shortened, current, margin="", gap=" ", with_counts=False)


def _tabs(tabs: Sequence[Label], current: str, margin: str, gap: str, with_counts: bool) -> Text:
    """`margin` stands where the current tab has its brackets."""
    line = Text()
    for tab in tabs:
        words = f"{tab.key} {tab.words}"
        if tab.number and with_counts:
            words += f" ({tab.number:,})"
        is_current = tab.action_id == current
        text = Text(f"[{words}]", "heading") if is_current else Text(f"{margin}{words}{margin}", "quiet")
        if line:
            line.append(gap)
        line.append_text(_clickable(text, tab.action_id))
    return line


def _hint(label: Label) -> Text:
    return _clickable(Text.assemble((label.key, "heading"), f" {label.words}  "), label.action_id)


def _clickable(text: Text, action_id: str) -> Text:
    text.stylize(Style(meta={"@click": f"screen.do('{action_id}')"}))
    return text
