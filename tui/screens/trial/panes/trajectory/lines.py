"""How the trajectory's rows are drawn."""

import time
from typing import NamedTuple

from rich.text import Text

from parsers.files.text import one_line
from parsers.model import Call, Child, Duration, Message, Step
from review.text.english import counted
from review.text.steps import child_line, gist, outcome, response_line, standing, what
from review.text.times import clock, length, took
from tui.render import cell
from tui.screens.trial.panes.trajectory.outline import Outline, SlowResponse

_EIGHTHS = " ▏▎▍▌▋▊▉"
_MESSAGE_TONES = {"error": "high", "retry": "medium", "says": "", "prompt": "", "step": "heading"}
_RESPONSE_BAR = "▒"
_ROOMY = 70
"""From this width there is room for the elapsed time and the timeline."""
_WIDE = 85
_FIXED_COLUMNS = 39
_TOOL_WIDTH = 8


class _Cells(NamedTuple):
    tool: Text
    words: Text
    number: str = ""
    clock: str = ""
    elapsed: str = ""
    duration: Text | None = None
    mark: Text | str = " "
    timeline: Text | None = None


class TrajectoryRows(Outline):
    def header(self, width: int) -> Text:
        title = f"what — only {self.filter.name}" if self.filter else "what"
        words = Text(one_line(title))
        cells = _Cells(Text("tool"), words, "#", "UTC", "elapsed", Text("took"), timeline=Text("timeline"))
        return self._laid_out(cells, width)

    def line(self, index: int, width: int) -> Text:
        item, depth, _ = self.entries[index]
        indent = Text("│ " * depth, "quiet")
        if isinstance(item, Child):
            heading = Text(child_line(item), "high" if item.status == "failed" else "string")
            cells = _Cells(Text("child", "string"), Text("┌ ", "quiet") + heading)
        elif isinstance(item, SlowResponse):
            cells = self._response_cells(item.call, indent, width)
        elif isinstance(item, Message):
            cells = self._message_cells(item, indent, width)
        else:
            words = Text.assemble(indent, self._badges(item, width), self._telling_part(index, item, width))
            cells = self._call_cells(item, words, width)
        return self._laid_out(cells, width)

    def _response_cells(self, call: Call, indent: Text, width: int) -> _Cells:
        words = Text.assemble(indent, response_line(call))
        cells = _Cells(Text("model", "quiet"), words, "", clock(call.requested_at), self._elapsed(call.requested_at))
        return self._with_response_time(cells, call.requested_at, call.response, width)

    def _message_cells(self, message: Message, indent: Text, width: int) -> _Cells:
        tone = _MESSAGE_TONES.get(message.kind, "quiet")
        words = Text.assemble(indent, _standing_badge(message), (gist(message), tone))
        name = "model" if message.kind == "response" else message.kind
        cells = _Cells(Text(name, "quiet"), words, "", clock(message.at), self._elapsed(message.at))
        if message.kind == "response" or self.review.context.is_slow_response(message):
            return self._with_response_time(cells, message.requested_at, message.response, width)
        return cells

    def _with_response_time(self, cells: _Cells, start: float | None, response: Duration, width: int) -> _Cells:
        timeline = self._timeline(start, response, _timeline_width(width), "quiet", _RESPONSE_BAR)
        return cells._replace(duration=Text(took(response), "bold"), timeline=timeline)

    def _call_cells(self, call: Call, words: Text, width: int) -> _Cells:
        worst = self.worst_finding(call)
        is_long = call.n in self.review.context.long_calls
        if worst and (worst.severity != "info" or call.n not in self.review.cause_calls):
            mark = Text("i" if worst.severity == "info" else "!", worst.severity)
        elif call.n in self.review.cause_calls:
            mark = Text("»", "high")
        elif is_long:
            mark = Text("*", "medium")
        else:
            mark = Text(" ")
        long_tone = str(mark.style) if is_long else ""
        return _Cells(
            tool=cell(call.tool, 2 * _TOOL_WIDTH, "code"),
            words=words,
            number=call.n,
            clock=clock(call.started_at),
            elapsed=self._elapsed(call.started_at),
            duration=self._duration(call, long_tone),
            mark=mark,
            timeline=self._timeline(call.started_at, call.duration, _timeline_width(width), long_tone or "accent"),
        )

    def _is_under_way(self, call: Call) -> bool:
        return call.state == "open" and self.review.trial.running

    def _duration(self, call: Call, long_tone: str) -> Text:
        if self._is_under_way(call):
            so_far = length(max(time.time() - call.started_at, 0)) if call.started_at else ""
            return Text(f"{so_far}…", "accent")
        if long_tone:
            return Text.assemble((took(call.duration), "bold"), style=long_tone)
        return Text(took(call.duration), "" if call.duration.known else "quiet")

    def _badges(self, call: Call, width: int) -> Text:
        """What stands before a call's words: its fold, its note, and how it ended."""
        badges = Text()
        if self.can_fold(call):
            badges.append("▾ " if call.n in self.opened else "▸ ", "accent")
        if polls := self.polls_under.get(call.n):
            count = counted(len(polls), "poll") if width >= _WIDE else len(polls)
            badges.append(f"+{count} ", "quiet")
        badges.append_text(_standing_badge(call))
        if call.n in self.notes:
            badges.append("✎ ", "accent")
        ending = outcome(call)
        if self._is_under_way(call) or (call.still_running and call.duration.timing == "at-least"):
            ending = ""  # Its time says so.
        if call.failed and ending:
            badges.append(f"✗ {ending}: ", "high")
        elif ending:
            badges.append(f"({ending}) ", "medium")
        return badges

    def _telling_part(self, index: int, call: Call, width: int) -> str:
        """What the call does. Where that won't fit, the words that it shares with the row above give way."""
        text = what(call)
        if index == 0 or len(text) <= width - _FIXED_COLUMNS - _timeline_width(width):
            return text
        above = self.entries[index - 1].item
        if not isinstance(above, Call):
            return text
        words = text.split(" ")
        shared = _first_difference(words, what(above).split(" "))
        if shared < 2:
            return text
        return " ".join([words[0], "…", *words[shared:]])

    @property
    def _span(self) -> tuple[float, float] | None:
        session = self.review.trial.session
        return session.span if session else None

    def _elapsed(self, at: float | None) -> str:
        if not at or not self._span:
            return ""
        minutes, seconds = divmod(max(int(at - self._span[0]), 0), 60)
        if minutes < 60:
            return f"{minutes}:{seconds:02}"
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    def _timeline(self, at: float | None, duration: Duration, width: int, tone: str, block: str = "█") -> Text:
        start, end = self._span or (0, 0)
        if not (at and width and end > start):
            return Text()
        cells_a_second = width / (end - start)
        offset = min(max(int((at - start) * cells_a_second), 0), width - 1)
        whole, eighths = divmod(max(round((duration.known or 0) * cells_a_second * 8), 1), 8)
        bar = block * whole + _EIGHTHS[eighths]
        return Text(" " * offset + bar[: width - offset].rstrip(), tone)

    def _number_width(self) -> int:
        digits = len(str(len(self.review.trial.calls)))
        if len(self.review.context.sessions) > 1:  # A subagent's calls are numbered as in 3.12.
            digits += 3
        return max(digits, 2)

    def _laid_out(self, cells: _Cells, width: int) -> Text:
        times = f" {cells.clock:<8}"
        if width >= _ROOMY:
            times += f" {cells.elapsed:>7}"
        duration = cells.duration or Text()
        duration.align("right", 8)
        cells.tool.rstrip()
        cells.tool.truncate(_TOOL_WIDTH, overflow="ellipsis", pad=True)
        number = cells.number.rjust(self._number_width())
        line = Text.assemble(number, (times, "quiet"), duration, " ", cells.mark, " ", cells.tool, " ")
        room = width - line.cell_len
        if cells.timeline is not None and width >= _ROOMY:
            room -= _timeline_width(width) + 1
        cells.words.truncate(max(room, 1), overflow="ellipsis", pad=True)
        return Text.assemble(line, cells.words, " ", cells.timeline or "")


def _standing_badge(step: Step) -> Text:
    words = standing(step)
    return Text(f"({words}) ", "medium") if words else Text()


def _timeline_width(width: int) -> int:
    if width < _ROOMY:
        return 0
    return max(8, (width - 40) // 4)


def _first_difference(mine: list[str], theirs: list[str]) -> int:
    """The index of the first word that differs, or 0 where none does."""
    for index, (my_word, their_word) in enumerate(zip(mine, theirs, strict=False)):
        if my_word != their_word:
            return index
    return 0
