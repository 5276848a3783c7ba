"""How the trajectory's rows are drawn: the columns that there is room for, and what is in each."""

import time
from collections import Counter
from typing import NamedTuple

from rich.text import Text

from parsers.files.text import one_line
from parsers.model import Call, Child, Duration, Message, Step
from review.facts.timeline import Timeline
from review.text.english import counted
from review.text.numbers import context_of, in_short
from review.text.steps import child_line, gist, outcome, response_line, standing, what, with_short_paths
from review.text.times import clock, length, took
from tui.screens.trial.outline import Outline, SlowResponse

WIDE = 90
"""From this width there is room for the time of day, whole tool names, the context and the bars."""

_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEVELS = "▁▂▃▄▅▆▇█"
_CONTEXT_WIDTH = len("context")
_NARROWEST_TOOL = len("prompt")
_WIDEST_TOOL = 14
_LONGEST_TOOL = 32
_COMMON = 0.1
"""A tool with this share of the calls sets the column's width. A rarer one's name runs on into the next column."""
MESSAGE_TONES = {"error": "high", "retry": "medium", "says": "", "prompt": "", "step": "heading"}
_RESPONSE_BAR = "▒"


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
        self.trial = timeline.trial
        calls = self.trial.calls
        uses = Counter(call.tool for call in calls)
        self._common = [tool for tool, count in uses.items() if count >= _COMMON * len(calls)]
        self._short_names = _short_names(self._common, list(uses))
        self._fullest = max(map(context_of, calls), default=0)
        durations = [call.duration for call in calls] + [step.response for _, step in timeline.steps]
        self._longest = max((duration.known or 0 for duration in durations), default=0)
        self.number_width = max([2, *(len(call.n) for call in calls)])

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
        times = f" {cells.clock:<8} {cells.elapsed:>7}" if width >= WIDE else f" {cells.elapsed:>7}"
        duration = cells.duration or Text()
        duration.align("right", 8)
        cells.tool.pad_right(max(self._tool_width(width) - cells.tool.cell_len, 0))
        number = cells.number.rjust(self.number_width)
        return Text.assemble(number, (times, "quiet"), duration, " ", cells.mark, " ", cells.tool, " ")

    def _tool_width(self, width: int) -> int:
        lengths = [len(self.tool_name(tool, width)) for tool in self._common]
        return min(max([_NARROWEST_TOOL, *lengths]), _WIDEST_TOOL)

    def _tail_width(self, width: int) -> int:
        total = 0
        if self._fullest and width >= WIDE:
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


class TrajectoryRows(Outline):
    _fitted: Columns | None = None

    @property
    def _columns(self) -> Columns:
        if self._fitted is None or self._fitted.trial is not self.timeline.trial:
            self._fitted = Columns(self.timeline)
        return self._fitted

    def header(self, width: int) -> Text:
        title = f"what — only {self.filter.name}" if self.filter else "what"
        words = Text(one_line(title))
        cells = Cells(Text("tool"), words, "#", "UTC", "elapsed", Text("took"), context="context", bar=Text("time"))
        return self._columns.laid_out(cells, width)

    def line(self, index: int, width: int) -> Text:
        item, depth, _ = self.entries[index]
        indent = Text("│ " * depth, "quiet")
        if isinstance(item, Child):
            heading = Text(child_line(item), "high" if item.status == "failed" else "string")
            cells = Cells(Text("child", "string"), Text("┌ ", "quiet") + heading)
        elif isinstance(item, SlowResponse):
            cells = self._response_cells(item.call, indent, width)
        elif isinstance(item, Message):
            cells = self._message_cells(item, indent, width)
        else:
            words = Text.assemble(indent, self._badges(item, width))
            words.append(self._telling_part(index, item, self._columns.room_for_words(width) - words.cell_len))
            cells = self._call_cells(item, words, width)
        return self._columns.laid_out(cells, width)

    def _response_cells(self, call: Call, indent: Text, width: int) -> Cells:
        words = Text.assemble(indent, response_line(call))
        cells = Cells(Text("model", "quiet"), words, "", clock(call.requested_at), self.elapsed(call.requested_at))
        return self._with_response_time(cells, call.response, width)

    def _message_cells(self, message: Message, indent: Text, width: int) -> Cells:
        tone = MESSAGE_TONES.get(message.kind, "quiet")
        words = Text.assemble(indent, standing_badge(message), (gist(message), tone))
        name = "model" if message.kind == "response" else message.kind
        cells = Cells(Text(name, "quiet"), words, "", clock(message.at), self.elapsed(message.at))
        if message.kind == "response" or self.timeline.is_slow_response(message):
            return self._with_response_time(cells, message.response, width)
        return cells

    def _with_response_time(self, cells: Cells, response: Duration, width: int) -> Cells:
        bar = self._columns.bar(response, width, "quiet", _RESPONSE_BAR)
        return cells._replace(duration=Text(took(response), "bold"), context="", bar=bar)

    def _call_cells(self, call: Call, words: Text, width: int) -> Cells:
        return Cells(
            tool=Text(self._columns.tool_name(call.tool, width), "code"),
            words=words,
            number=call.n,
            clock=clock(call.started_at),
            elapsed=self.elapsed(call.started_at),
            duration=self.duration(call),
            mark=self.mark(call),
            context=self._columns.context_cell(call),
            bar=self._columns.bar(call.duration, width, self._long_tone(call) or "accent"),
        )

    @property
    def number_width(self) -> int:
        return self._columns.number_width

    def mark(self, call: Call) -> Text:
        worst = self.worst_finding(call)
        if worst and (worst.severity != "info" or call.n not in self.cause_calls):
            return Text("i" if worst.severity == "info" else "!", worst.severity)
        if call.n in self.cause_calls:
            return Text("»", "high")
        return Text("*", "medium") if call.n in self.timeline.long_calls else Text(" ")

    def _long_tone(self, call: Call) -> str:
        return str(self.mark(call).style) if call.n in self.timeline.long_calls else ""

    def _is_under_way(self, call: Call) -> bool:
        return call.state == "open" and self.timeline.trial.running

    def duration(self, call: Call) -> Text:
        if self._is_under_way(call):
            so_far = length(max(time.time() - call.started_at, 0)) if call.started_at else ""
            return Text(f"{so_far}…", "accent")
        if long_tone := self._long_tone(call):
            return Text.assemble((took(call.duration), "bold"), style=long_tone)
        return Text(took(call.duration), "" if call.duration.known else "quiet")

    def _badges(self, call: Call, width: int) -> Text:
        """What stands before a call's words: its fold, its note, and how it ended."""
        badges = Text()
        if self.can_fold(call):
            badges.append("▾ " if call.n in self.opened else "▸ ", "accent")
        if polls := self.polls_under.get(call.n):
            count = counted(len(polls), "poll") if width >= WIDE else len(polls)
            badges.append(f"+{count} ", "quiet")
        badges.append_text(standing_badge(call))
        if call.n in self.notes:
            badges.append("✎ ", "accent")
        return badges.append_text(self.ending(call))

    def ending(self, call: Call) -> Text:
        ending = outcome(call)
        if self._is_under_way(call) or (call.process.still_running and call.duration.timing == "at-least"):
            ending = ""  # Its time says so.
        if call.failed and ending:
            return Text(f"✗ {ending}: ", "high")
        return Text(f"({ending}) ", "medium") if ending else Text()

    def _telling_part(self, index: int, call: Call, room: int) -> str:
        """What the call does. Where that won't fit, folders give way, and then what it shares with the row above."""
        text = what(call)
        above = self.entries[index - 1].item if index else None
        if len(with_short_paths(text, room)) <= room or not isinstance(above, Call):
            return with_short_paths(text, room)
        words = text.split(" ")
        shared = _first_difference(words, what(above).split(" "))
        return with_short_paths(text if shared < 2 else " ".join([words[0], "…", *words[shared:]]), room)

    @property
    def _span(self) -> tuple[float, float] | None:
        session = self.timeline.trial.session
        return session.span if session else None

    def elapsed(self, at: float | None) -> str:
        if not at or not self._span:
            return ""
        minutes, seconds = divmod(max(int(at - self._span[0]), 0), 60)
        if minutes < 60:
            return f"{minutes}:{seconds:02}"
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def standing_badge(step: Step) -> Text:
    words = standing(step)
    return Text(f"({words}) ", "medium") if words else Text()


def _first_difference(mine: list[str], theirs: list[str]) -> int:
    """The index of the first word that differs, or 0 where none does."""
    for index, (my_word, their_word) in enumerate(zip(mine, theirs, strict=False)):
        if my_word != their_word:
            return index
    return 0
