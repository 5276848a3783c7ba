"""Which rows the trajectory has: calls and messages, with subagents and polls folded under their calls."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from parsers.model import Call, Child, Message, Session, Step
from review.facts.timeline import Timeline
from review.finding import Finding
from review.text.steps import only_waits
from tui.widgets.row_list import Rows

if TYPE_CHECKING:
    from review.review import Review
    from review.store.anchors import PlacedNote

_LONG_RUN = 3
"""Of a finding with more calls than this, only the first is a stop for `]`."""


class SlowResponse(NamedTuple):
    call: Call
    """The first call that it made."""


class Entry(NamedTuple):
    item: Step | Child | SlowResponse
    depth: int
    place: int
    """The step's index in the session's `walk()`. A child's heading, or a slow response, has its first step's."""


class Filter(NamedTuple):
    name: str
    keeps: Callable[[Call], bool]


class Outline(Rows):
    empty = "No step was read, or no call matches the filter."

    def __init__(self, timeline: Timeline, review: "Review | None" = None) -> None:
        """With no review, it has only the steps."""
        self.timeline = timeline
        self.entries: list[Entry] = []
        self.opened: set[str] = set()
        self.filter: Filter | None = None
        self.polls_under: dict[str, list[Call]] = {}
        """By a call's number, the polls that come straight after it and fold under it."""
        self.range_from: list[Call] = []
        """The call, or the chapter's calls, at which a range was started."""
        self._last_place = 0
        """Where the cursor was, should a filter leave no row."""
        self.heading: range | None = None
        """In the reading view, the places of the chapter whose heading has the cursor."""
        self.stops: set[str] = set()
        """The numbers of the calls that `]` stops at."""
        self.findings: dict[str, list[Finding]] = {}
        self.notes: dict[str, list[PlacedNote]] = {}
        self.cause_calls: tuple[str, ...] = ()
        if review:
            self._take_remarks(review)
        self._rebuild()
        self.cursor = self.row_of_the_task()

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.cursor] if self.entries else None

    @property
    def call(self) -> Call | None:
        if self.entry and isinstance(self.entry.item, Call) and self.heading is None:
            return self.entry.item
        return None

    def update(self, review: "Review") -> None:
        """Take a newer review. The cursor stays on its step, unless it was on the last row of a trial that grew."""
        grew = review.trial is not self.timeline.trial
        was_on_last = len(self.entries) > 1 and self.cursor == len(self.entries) - 1
        self.timeline = review.timeline
        self._take_remarks(review)
        if grew or self.filter:
            self._rebuild()
        if grew and was_on_last:
            self.cursor = max(len(self.entries) - 1, 0)

    def worst_finding(self, call: Call) -> Finding | None:
        for finding in self.findings.get(call.n, ()):
            if finding.state != "dismissed" and (not finding.background or call in finding.flagged):
                return finding
        return None

    def is_flagged(self, call: Call) -> bool:
        return call.n in self.timeline.long_calls or call.n in self.cause_calls or self.worst_finding(call) is not None

    def set_filter(self, chosen: Filter | None) -> None:
        self.filter = chosen
        self._rebuild()

    def can_fold(self, call: Call) -> bool:
        return bool(call.children or call.n in self.polls_under)

    def toggle(self) -> bool:
        """Fold or unfold the subagents or polls under the cursor. False where there are none to show."""
        if self.call is None or not self.can_fold(self.call) or self.filter:
            return False
        self.toggle_call(self.call)
        return True

    def toggle_call(self, call: Call) -> None:
        self.opened ^= {call.n}
        if self.can_fold(call):
            self._rebuild()

    def next_stop(self, direction: int) -> int | None:
        """The place of the nearest flagged call in that direction, wrapping around."""
        places = sorted((self.timeline.places[n] for n in self.stops), reverse=direction < 0)
        if not places:
            return None
        if self.entry is None:
            return places[0]
        here: float = self.entry.place
        if self.heading is not None or isinstance(self.entry.item, Child | SlowResponse):
            here -= 0.5  # A heading stands just before its first step.
        for place in places:
            if (place - here) * direction > 0:
                return place
        return places[0]

    def reveal(self, place: int) -> None:
        """Put the cursor on a step, opening its folds and dropping a filter that hides it."""
        self.heading = None
        if self._go_to(place):
            return
        timeline = self.timeline
        for _, step in timeline.steps[:place]:
            if isinstance(step, Call) and place < timeline.places[step.n] + step.step_count:
                self.opened.add(step.n)
        self.set_filter(None)
        if self._go_to(place):
            return
        for number, polls in self.polls_under.items():
            if any(timeline.places[poll.n] == place for poll in polls):
                self.opened.add(number)
        self._rebuild()
        self._go_to(place)

    def in_range(self, index: int) -> bool:
        return bool(self.range_from) and self.entries[index].place in self._selected_places()

    def selected_calls(self) -> list[Call]:
        """Those of the range, or else of the chapter or the row that has the cursor."""
        places = self._selected_places()
        entries = self.entries[self._index_at(places.start - 1) + 1 : self._index_at(places.stop - 1) + 1]
        if not self.range_from and entries and isinstance(entries[0].item, Child) and self.heading is None:
            return [self.call] if self.call else []
        return [entry.item for entry in entries if isinstance(entry.item, Call)]

    def _selected_places(self) -> range:
        if self.entry is None:
            return range(0)
        here = self.heading or range(self.entry.place, self.entry.place + 1)
        ends = [self.timeline.places.get(call.n, here.start) for call in (*self.range_from[:1], *self.range_from[-1:])]
        return range(min([here.start, *ends]), max([here.stop - 1, *ends]) + 1)

    def _take_remarks(self, review: "Review") -> None:
        self.cause_calls, self.findings, self.notes = review.cause_calls, {}, {}
        self.stops = _stops(review)
        for finding in review.findings:
            for call in finding.calls:
                self.findings.setdefault(call.n, []).append(finding)
        for placed in review.notes:
            for call in filter(None, (placed.first, placed.last)):
                self.notes.setdefault(call.n, []).append(placed)

    def row_of_the_task(self) -> int:
        """The last prompt before the model's first response. A harness's own messages may come before it."""
        found = 0
        for index, (item, _, _) in enumerate(self.entries):
            if not isinstance(item, Message) or item.kind in ("says", "error", "response"):
                break
            if item.kind == "prompt":
                found = index
        return found

    def _index_at(self, place: int) -> int:
        """The last row at or before the place, or -1."""
        return bisect_right(self.entries, place, key=lambda entry: entry.place) - 1

    def _go_to(self, place: int) -> bool:
        index = self._index_at(place)
        if index < 0 or self.entries[index].place != place:
            return False
        self.cursor = index
        return True

    def _rebuild(self) -> None:
        places = self.timeline.places
        trial = self.timeline.trial
        place = self._last_place = self.entry.place if self.entry else self._last_place
        if self.call:  # A subagent that grew may have moved it.
            place = places.get(self.call.n, place)
        was_on_response = bool(self.entry and isinstance(self.entry.item, SlowResponse))
        self.polls_under = {}
        if self.filter:
            self.entries = [Entry(call, 0, places[call.n]) for call in trial.calls if self.filter.keeps(call)]
        elif trial.session:
            self.entries = list(self._entries(trial.session, 0, 0))
        else:
            self.entries = []
        self.cursor = max(self._index_at(place), 0)
        if was_on_response and self.cursor and isinstance(self.entries[self.cursor - 1].item, SlowResponse):
            self.cursor -= 1

    def _entries(self, session: Session, depth: int, place: int) -> Iterator[Entry]:
        above: Call | None = None
        for step in session.steps:
            if not isinstance(step, Call):
                yield Entry(step, depth, place)
                above = None
            elif above and self._folds_under(step, above):
                self.polls_under.setdefault(above.n, []).append(step)
                if above.n in self.opened or step.n in self.notes:
                    yield Entry(step, depth + 1, place)
            else:
                yield from self._call_entries(step, depth, place)
                above = step
            place += step.step_count if isinstance(step, Call) else 1

    def _folds_under(self, call: Call, above: Call) -> bool:
        """A poll folds under its command or, where other calls came between, under the first poll after those."""
        adds_nothing = only_waits(call) or (call.interrupts and above.interrupts)
        if not adds_nothing or self.timeline.is_slow_response(call):
            return False
        return bool(call.waits_for) and call.waits_for in (above.n, above.waits_for)

    def _call_entries(self, call: Call, depth: int, place: int) -> Iterator[Entry]:
        if self.timeline.is_slow_response(call):
            yield Entry(SlowResponse(call), depth, place)
        yield Entry(call, depth, place)
        if call.n not in self.opened:
            return
        place += 1
        for child in call.children:
            yield Entry(child, depth + 1, place)
            yield from self._entries(child.session, depth + 1, place)
            place += child.session.step_count


def _stops(review: "Review") -> set[str]:
    stops = {*review.timeline.long_calls, *review.cause_calls}
    for finding in review.standing:
        if len(finding.calls) > _LONG_RUN:
            stops.add(finding.flagged[0].n)
        else:
            stops.update(call.n for call in finding.flagged)
    return stops
