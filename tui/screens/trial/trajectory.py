"""The trajectory's rows: calls and messages, with subagents folded under their calls."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rich.text import Text

from parsers.model import Call, Child, Message, Session, Step
from review.finding import Finding
from review.review import PlacedNote, Review
from review.text.steps import child_line, gist, outcome, what
from review.text.times import clock, length, took
from tui.render import cell
from tui.widgets.row_list import Rows

_EIGHTHS = " ▏▎▍▌▋▊▉"
_MESSAGE_TONES = {"error": "high", "retry": "medium", "stderr": "medium", "says": "", "prompt": "", "step": "heading"}
_LONG_RUN = 3


class Entry(NamedTuple):
    item: Step | Child
    depth: int
    place: int
    """The step's index in the session's `walk()`. A child's heading has its first step's."""


class Trajectory(Rows):
    empty = "No transcript, or no call that matches the filter."

    def __init__(self, review: Review) -> None:
        self.entries: list[Entry] = []
        self.opened: set[str] = set()
        self.filter_name = ""
        self.range_start: Call | None = None
        self._keep: Callable[[Call], bool] | None = None
        self.review = review
        self.update(review, reread=True)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.cursor] if self.entries else None

    @property
    def call(self) -> Call | None:
        return self.entry.item if self.entry and isinstance(self.entry.item, Call) else None

    def update(self, review: Review, reread: bool = False) -> None:
        """Take a newer review. The cursor stays on its step, unless it was on the last row of a trial that grew."""
        grew = review.trial is not self.review.trial
        self.review = review
        self.findings: dict[str, list[Finding]] = {}
        self._stops = set(review.context.long_calls)
        for finding in review.findings:
            for call in finding.calls:
                self.findings.setdefault(call.n, []).append(finding)
            if finding.state != "dismissed":
                self._stops.update(c.n for c in finding.flagged[: 1 if len(finding.calls) > _LONG_RUN else None])
        self.notes: dict[str, list[PlacedNote]] = {}
        for placed in review.notes:
            for call in filter(None, (placed.first, placed.last)):
                self.notes.setdefault(call.n, []).append(placed)
        if grew or reread or self.filter_name:
            following = grew and len(self.entries) > 1 and self.cursor == len(self.entries) - 1
            self._rebuild()
            self.cursor = len(self.entries) - 1 if following else self.cursor

    def is_flagged(self, call: Call) -> bool:
        return call.n in self.review.context.long_calls or self._worst(call) is not None

    def set_filter(self, name: str, keep: Callable[[Call], bool] | None) -> None:
        self.filter_name, self._keep = name, keep
        self._rebuild()

    def toggle(self) -> bool:
        if not (self.call and self.call.children and not self._keep):
            return False
        self.opened ^= {self.call.n}
        self._rebuild()
        return True

    def next_stop(self, direction: int) -> int | None:
        """The place of the nearest flagged call in that direction, wrapping around."""
        here = self.entry.place - (0.5 if isinstance(self.entry.item, Child) else 0) if self.entry else -1
        places = sorted((self.review.context.places[n] for n in self._stops), reverse=direction < 0)
        return next((place for place in places if (place - here) * direction > 0), next(iter(places), None))

    def reveal(self, place: int) -> None:
        """Put the cursor on a step, opening its folds and dropping a filter that hides it."""
        if not self._go_to(place):
            for _, step in self.review.context.steps[:place]:
                if (
                    isinstance(step, Call)
                    and step.children
                    and place <= self.review.context.places[step.n] + _size(step)
                ):
                    self.opened.add(step.n)
            self.set_filter("", None)
            self._go_to(place)

    def _go_to(self, place: int) -> bool:
        index = bisect_right(self.entries, place, key=lambda entry: entry.place) - 1
        found = index >= 0 and self.entries[index].place == place
        self.cursor = index if found else self.cursor
        return found

    def _rebuild(self) -> None:
        entry, context, session = self.entry, self.review.context, self.review.trial.session
        place = context.places.get(self.call.n, entry.place) if entry and self.call else entry.place if entry else 0
        if self._keep:
            self.entries = [Entry(call, 0, context.places[call.n]) for call in context.trial.calls if self._keep(call)]
        else:
            self.entries = list(self._entries(session, 0, 0)) if session else []
        self.cursor = max(bisect_right(self.entries, place, key=lambda each: each.place) - 1, 0)
        self._number_width = max(2, len(str(len(context.trial.calls))) + (3 if context.sessions[1:] else 0))

    def _entries(self, session: Session, depth: int, place: int) -> Iterator[Entry]:
        for step in session.steps:
            yield Entry(step, depth, place)
            place += 1
            for child in step.children if isinstance(step, Call) else ():
                if isinstance(step, Call) and step.n in self.opened:
                    yield Entry(child, depth + 1, place)
                    yield from self._entries(child.session, depth + 1, place)
                place += sum(1 for _ in child.session.walk())

    def in_range(self, index: int) -> bool:
        if not (self.range_start and self.entry):
            return False
        ends = sorted((self.review.context.places.get(self.range_start.n, 0), self.entry.place))
        return ends[0] <= self.entries[index].place <= ends[1]

    def header(self, width: int) -> Text:
        only = f"what — only {self.filter_name}" if self.filter_name else "what"
        return self._laid_out(
            width, "#", "UTC", "elapsed", Text("took"), Text(), Text("tool"), Text(only), Text("timeline")
        )

    def line(self, index: int, width: int) -> Text:
        item, depth, _ = self.entries[index]
        indent = Text("│ " * depth, "quiet")
        if isinstance(item, Child):
            heading = Text(child_line(item), "high" if item.status == "failed" else "string")
            return self._laid_out(
                width, "", "", "", Text(), Text(), Text("child", "string"), Text("┌ ", "quiet") + heading
            )
        at = item.at if isinstance(item, Message) else item.started_at
        if isinstance(item, Message):
            tone = _MESSAGE_TONES.get(item.kind, "quiet")
            words = Text.assemble(indent, (gist(item), tone))
            return self._laid_out(
                width, "", clock(at), self._elapsed(at), Text(), Text(), Text(item.kind, "quiet"), words
            )
        return self._call_line(item, indent, width, self._telling_part(index, item, width))

    def _telling_part(self, index: int, call: Call, width: int) -> str:
        """What the call does. Where that won't fit, the words that it shares with the row above give way."""
        text, above = what(call), self.entries[index - 1].item if index else None
        if not isinstance(above, Call) or len(text) <= width - 38 - self._timeline_width(width):
            return text
        words = text.split(" ")
        pairs = zip(words, what(above).split(" "), strict=False)
        shared = next((count for count, (mine, theirs) in enumerate(pairs) if mine != theirs), 0)
        return " ".join([words[0], "…", *words[shared:]]) if 1 < shared < len(words) else text

    def _call_line(self, call: Call, indent: Text, width: int, does: str) -> Text:
        worst, long = self._worst(call), call.n in self.review.context.long_calls
        tone = worst.severity if worst else "medium" if long else ""
        mark = Text(("i" if tone == "info" else "!") if worst else "*" if long else "", tone)
        duration = Text(took(call.duration), tone or "medium" if long else "" if call.duration.known else "quiet")
        duration.stylize("bold" if long else "")
        ending = outcome(call)
        if call.state == "open" and self.review.trial.running:
            duration = Text(f"{length(max(time.time() - call.started_at, 0))}…" if call.started_at else "…", "accent")
            ending = ""
        fold = ("▾ " if call.n in self.opened else "▸ ") if call.children else ""
        words = Text.assemble(indent, (fold, "accent"), ("✎ " * (call.n in self.notes), "accent"))
        words.append(
            f"✗ {ending}: " if call.failed else f"({ending}) " * bool(ending), "high" if call.failed else "medium"
        )
        tool = cell(call.tool, 16, "code")
        bar = self._timeline(call, self._timeline_width(width), tone if long else "accent")
        at = call.started_at
        return self._laid_out(
            width, call.n, clock(at), self._elapsed(at), duration, mark, tool, words.append(does), bar
        )

    def _worst(self, call: Call) -> Finding | None:
        standing = (each for each in self.findings.get(call.n, ()) if each.state != "dismissed")
        return next((each for each in standing if not each.background or call in each.flagged), None)

    def _elapsed(self, at: float | None) -> str:
        span = self.review.trial.session.span if self.review.trial.session else None
        if not (at and span):
            return ""
        minutes, seconds = divmod(max(int(at - span[0]), 0), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"

    def _timeline_width(self, width: int) -> int:
        return 0 if width < 70 else max(8, (width - 40) // 4)

    def _timeline(self, call: Call, width: int, tone: str) -> Text:
        span = self.review.trial.session.span if self.review.trial.session else None
        if not (span and call.started_at and width and span[1] > span[0]):
            return Text()
        scale = width / (span[1] - span[0])
        offset = min(max(int((call.started_at - span[0]) * scale), 0), width - 1)
        whole, eighths = divmod(max(round((call.duration.known or 0) * scale * 8), 1), 8)
        return Text(" " * offset + ("█" * whole + _EIGHTHS[eighths])[: width - offset].rstrip(), tone)

    def _laid_out(
        self,
        width: int,
        n: str,
        at: str,
        elapsed: str,
        duration: Text,
        mark: Text,
        tool: Text,
        words: Text,
        bar: Text | None = None,
    ) -> Text:
        duration.align("right", 7)
        tool.truncate(8, overflow="ellipsis" if len(tool.plain.rstrip()) > 8 else "crop", pad=True)
        mark.truncate(1, pad=True)
        times = f" {at:<8}" + (f" {elapsed:>7}" if width >= 70 else "")
        line = Text.assemble(n.rjust(self._number_width), (times, "quiet"), duration, " ", mark, " ", tool, " ")
        timeline = self._timeline_width(width)
        room = width - line.cell_len - (timeline + 1 if timeline and bar is not None else 0)
        words.truncate(max(room, 1), overflow="ellipsis", pad=True)
        return Text.assemble(line, words, " ", bar or "")


def _size(call: Call) -> int:
    return sum(1 for child in call.children for _ in child.session.walk())
