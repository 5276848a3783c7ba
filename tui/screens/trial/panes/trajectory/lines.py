"""How the trajectory's rows are drawn."""

import time

from rich.text import Text

from parsers.files.text import one_line
from parsers.model import Call, Child, Duration, Message, Step
from review.review import Review
from review.text.english import counted
from review.text.steps import child_line, gist, outcome, response_line, standing, what
from review.text.times import clock, length, took
from tui.screens.trial.panes.trajectory.columns import WIDE, Cells, Columns
from tui.screens.trial.panes.trajectory.outline import Outline, SlowResponse

_MESSAGE_TONES = {"error": "high", "retry": "medium", "says": "", "prompt": "", "step": "heading"}
_RESPONSE_BAR = "▒"


class TrajectoryRows(Outline):
    def __init__(self, review: Review) -> None:
        super().__init__(review)
        self._columns = Columns(review.timeline)

    def update(self, review: Review) -> None:
        if review.trial is not self.review.trial:
            self._columns = Columns(review.timeline)
        super().update(review)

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
            words = Text.assemble(indent, self._badges(item, width), self._telling_part(index, item, width))
            cells = self._call_cells(item, words, width)
        return self._columns.laid_out(cells, width)

    def _response_cells(self, call: Call, indent: Text, width: int) -> Cells:
        words = Text.assemble(indent, response_line(call))
        cells = Cells(Text("model", "quiet"), words, "", clock(call.requested_at), self._elapsed(call.requested_at))
        return self._with_response_time(cells, call.response, width)

    def _message_cells(self, message: Message, indent: Text, width: int) -> Cells:
        tone = _MESSAGE_TONES.get(message.kind, "quiet")
        words = Text.assemble(indent, _standing_badge(message), (gist(message), tone))
        name = "model" if message.kind == "response" else message.kind
        cells = Cells(Text(name, "quiet"), words, "", clock(message.at), self._elapsed(message.at))
        if message.kind == "response" or self.review.timeline.is_slow_response(message):
            return self._with_response_time(cells, message.response, width)
        return cells

    def _with_response_time(self, cells: Cells, response: Duration, width: int) -> Cells:
        bar = self._columns.bar(response, width, "quiet", _RESPONSE_BAR)
        return cells._replace(duration=Text(took(response), "bold"), context="", bar=bar)

    def _call_cells(self, call: Call, words: Text, width: int) -> Cells:
        worst = self.worst_finding(call)
        is_long = call.n in self.review.timeline.long_calls
        if worst and (worst.severity != "info" or call.n not in self.review.cause_calls):
            mark = Text("i" if worst.severity == "info" else "!", worst.severity)
        elif call.n in self.review.cause_calls:
            mark = Text("»", "high")
        elif is_long:
            mark = Text("*", "medium")
        else:
            mark = Text(" ")
        long_tone = str(mark.style) if is_long else ""
        return Cells(
            tool=Text(self._columns.tool_name(call.tool, width), "code"),
            words=words,
            number=call.n,
            clock=clock(call.started_at),
            elapsed=self._elapsed(call.started_at),
            duration=self._duration(call, long_tone),
            mark=mark,
            context=self._columns.context_cell(call),
            bar=self._columns.bar(call.duration, width, long_tone or "accent"),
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
            count = counted(len(polls), "poll") if width >= WIDE else len(polls)
            badges.append(f"+{count} ", "quiet")
        badges.append_text(_standing_badge(call))
        if call.n in self.notes:
            badges.append("✎ ", "accent")
        ending = outcome(call)
        if self._is_under_way(call) or (call.process.still_running and call.duration.timing == "at-least"):
            ending = ""  # Its time says so.
        if call.failed and ending:
            badges.append(f"✗ {ending}: ", "high")
        elif ending:
            badges.append(f"({ending}) ", "medium")
        return badges

    def _telling_part(self, index: int, call: Call, width: int) -> str:
        """What the call does. Where that won't fit, the words that it shares with the row above give way."""
        text = what(call)
        if index == 0 or len(text) <= self._columns.room_for_words(width):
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


def _standing_badge(step: Step) -> Text:
    words = standing(step)
    return Text(f"({words}) ", "medium") if words else Text()


def _first_difference(mine: list[str], theirs: list[str]) -> int:
    """The index of the first word that differs, or 0 where none does."""
    for index, (my_word, their_word) in enumerate(zip(mine, theirs, strict=False)):
        if my_word != their_word:
            return index
    return 0
