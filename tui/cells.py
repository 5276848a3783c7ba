"""Cutting the names of trials, jobs and files to fit, keeping the part that tells them apart."""

from rich.text import Text

from parsers.layouts import split_name
from tui.render import cell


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
