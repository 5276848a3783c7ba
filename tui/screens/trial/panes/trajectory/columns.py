"""The trajectory's columns: which there is room for, how wide they are, and the scales of their bars."""

from collections import Counter
from typing import NamedTuple

from rich.text import Text

from parsers.files.text import one_line
from parsers.model import Call, Duration
from review.facts.timeline import Timeline
from review.text.tokens import context_of, in_short

WIDE = 90
"""From this width there is room for the elapsed time, whole tool names and the bars."""

_WITH_CONTEXT = 70
_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEVELS = "▁▂▃▄▅▆▇█"
_CONTEXT_WIDTH = len("context")
_NARROWEST_TOOL = len("prompt")
_WIDEST_TOOL = 14
_LONGEST_TOOL = 32
_COMMON = 0.1
"""A tool with this share of the calls sets the column's width. A rarer one's name runs on into the next column."""


class Cells(NamedTuple):
    tool: Text
    words: Text
    number: str = ""
    clock: str = ""
    elapsed: str = ""
    duration: Text | None = None
    mark: Text | str = " "
    context: str | None = None
    """None where the words may take its room, and the bar's."""
    bar: Text | None = None


class Columns:
    def __init__(self, timeline: Timeline) -> None:
        calls = timeline.trial.calls
        uses = Counter(call.tool for call in calls)
        self._common = [tool for tool, count in uses.items() if count >= _COMMON * len(calls)]
        self._short_names = _short_names(self._common, list(uses))
        self._fullest = max(map(context_of, calls), default=0)
        durations = [call.duration for call in calls] + [step.response for _, step in timeline.steps]
        self._longest = max((duration.known or 0 for duration in durations), default=0)
        self._number_width = max([2, *(len(call.n) for call in calls)])

    def tool_name(self, tool: str, width: int) -> str:
        return one_line(tool if width >= WIDE else self._short_names.get(tool, tool), _LONGEST_TOOL)

    def context_cell(self, call: Call) -> str:
        """The size of the context, and how near that is to the trial's largest."""
        tokens = context_of(call)
        if not tokens:
            return ""
        level = _LEVELS[round((len(_LEVELS) - 1) * tokens / self._fullest)]
        return f"{level} {in_short(tokens):>4}"

    def bar(self, duration: Duration, width: int, tone: str, block: str = "█") -> Text:
        """Its length is in proportion to the trial's longest call or response."""
        if not (duration.known and self._longest):
            return Text()
        whole, eighths = divmod(round(duration.known / self._longest * _bar_width(width) * 8), 8)
        return Text(block * whole + _EIGHTHS[eighths].strip(), tone)

    def room_for_words(self, width: int) -> int:
        return width - self._lead(Cells(Text(), Text()), width).cell_len - self._tail_width(width)

    def laid_out(self, cells: Cells, width: int) -> Text:
        line = self._lead(cells, width)
        tail_width = 0 if cells.context is None else self._tail_width(width)
        cells.words.truncate(max(width - line.cell_len - tail_width, 1), overflow="ellipsis", pad=True)
        line.append_text(cells.words)
        if tail_width and self._fullest:
            line.append(f" {cells.context:>{_CONTEXT_WIDTH}}", "quiet")
        if tail_width and _bar_width(width):
            line.append(" ").append_text(cells.bar or Text())
        return line

    def _lead(self, cells: Cells, width: int) -> Text:
        times = f" {cells.clock:<8}"
        if width >= WIDE:
            times += f" {cells.elapsed:>7}"
        duration = cells.duration or Text()
        duration.align("right", 8)
        cells.tool.pad_right(max(self._tool_width(width) - cells.tool.cell_len, 0))
        number = cells.number.rjust(self._number_width)
        return Text.assemble(number, (times, "quiet"), duration, " ", cells.mark, " ", cells.tool, " ")

    def _tool_width(self, width: int) -> int:
        lengths = [len(self.tool_name(tool, width)) for tool in self._common]
        return min(max([_NARROWEST_TOOL, *lengths]), _WIDEST_TOOL)

    def _tail_width(self, width: int) -> int:
        total = 0
        if self._fullest and width >= _WITH_CONTEXT:
            total += _CONTEXT_WIDTH + 1
        if _bar_width(width):
            total += _bar_width(width) + 1
        return total


def _short_names(common: list[str], tools: list[str]) -> dict[str, str]:
    """A long name's first word, where no other tool begins with it."""
    first_words = Counter(tool.partition("_")[0] for tool in tools)
    short = {tool: tool.partition("_")[0] for tool in common if len(tool) > _NARROWEST_TOOL}
    return {tool: word for tool, word in short.items() if word and first_words[word] == 1}


def _bar_width(width: int) -> int:
    return (width - 60) // 6 if width >= WIDE else 0
