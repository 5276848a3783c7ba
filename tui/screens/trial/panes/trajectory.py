"""The Trajectory tab, as a list or as the reading view, and moving about in it: flags, filters and ranges."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from parsers.model import Call, Child
from review.facts.printed import printed_by
from review.finding import Finding
from review.store.anchors import PlacedNote
from review.text.english import counted
from tui.screens.base import Handlers
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.screens.trial.outline import Filter, SlowResponse
from tui.screens.trial.panes.report import ReportPane
from tui.screens.trial.remarks import Remark, remarks_on
from tui.screens.trial.step_details import step_detail
from tui.screens.trial.step_rows import TrajectoryRows
from tui.widgets.pager import Detail
from tui.widgets.row_list import Choice

if TYPE_CHECKING:
    from tui.screens.trial.story.rows import Story


class TrajectoryPane(TrialPane):
    id = "trajectory"
    hints = ("next-flagged", "note", "export", "search", "filter", "range", "reviewed", "zoom", "copy", "back")
    rows: TrajectoryRows
    page: "Story | None" = None

    def __init__(self, trial: OpenTrial) -> None:
        super().__init__(trial)
        self.rows = TrajectoryRows(trial.review.timeline, trial.review)
        self._story: Story | None = None
        """Once it has been read, it keeps its folds."""

    def handlers(self) -> Handlers:
        return {
            "read": self._toggle_reading,
            "outline": self._toggle_outline,
            "next-flagged": partial(self._go_to_flagged, 1),
            "previous-flagged": partial(self._go_to_flagged, -1),
            "why": self._go_to_cause,
            "follow-up": self._go_to_follow_up,
            "filter": self._choose_filter,
            "range": self._toggle_range,
        }

    def hint_ids(self) -> Sequence[str]:
        hints = ("why", *self.hints) if self.trial.review.why_calls else self.hints
        if self.page:
            return ("read", "open", "outline", *(each for each in hints if each != "next-flagged"), "next-flagged")
        if self.rows.call and self.rows.can_fold(self.rows.call):
            return ("read", "open", *hints, "switch")
        return ("read", *hints, "switch")

    def hint_words(self) -> Mapping[str, str]:
        if self.page is None:
            return {}
        return {
            "read": "list",
            "open": "fold" if self.page.is_unfolded_here else "unfold",
            "outline": "all" if self.page.is_an_outline else "outline",
        }

    def update(self) -> None:
        self.rows.update(self.trial.review)

    def refresh(self) -> None:
        if self.page:
            self.page.refresh(self.trial.review, self.screen.search_text)

    def detail(self) -> Detail:
        entry = self.rows.entry
        if entry is None:  # With no step to show, the room goes to the post-mortem.
            return self.screen.pane_of(ReportPane).detail()
        remarks = self._remarks_on(entry.item) if isinstance(entry.item, Call) else []
        return step_detail(entry, self.rows.timeline, [remark.words for remark in remarks])

    def open(self) -> None:
        if self.page and self.screen.page.display:
            self.page.toggle()
            self.screen.redraw()
        elif not self.page and self.rows.toggle():
            self.screen.redraw()
        else:
            super().open()

    def copyable(self) -> str:
        if self.rows.entry is None:
            return ""
        item = self.rows.entry.item
        if isinstance(item, Call):
            return item.command or json.dumps(item.args, indent=2, ensure_ascii=False)
        if isinstance(item, SlowResponse):
            return item.call.text or item.call.reasoning
        return item.task if isinstance(item, Child) else item.text

    def copyable_output(self) -> str:
        call = self.rows.call
        if call is None:
            return self.copyable()
        printed = printed_by(call, self.rows.timeline)
        return printed.rest if printed.text is None else printed.text

    def selected_calls(self) -> list[Call]:
        return self.rows.selected_calls()

    def selected_finding(self) -> Finding | None:
        call = self.rows.call
        if call and call.n in self.rows.findings:
            return self.rows.findings[call.n][0]
        return None

    def selected_note(self) -> PlacedNote | None:
        """On a chapter's heading, the one that starts where it does."""
        call = self.rows.call if self.rows.heading is None else next(iter(self.rows.selected_calls()), None)
        notes = self.rows.notes.get(call.n, []) if call else []
        return notes[-1] if notes else None

    def place(self) -> int:
        return self.rows.entry.place if self.rows.entry else 0

    def go_to(self, place: int) -> None:
        self.rows.reveal(place)
        if self.page:
            self.page.unfold_here()
        self.screen.show_tab(self.id)

    def drop_range(self) -> bool:
        """False where there was none."""
        if not self.rows.range_from:
            return False
        self.rows.range_from = []
        self.screen.redraw()
        return True

    def drop_filter(self) -> bool:
        """False where there was none."""
        if self.rows.filter is None:
            return False
        self.rows.set_filter(None)
        self.screen.redraw()
        return True

    def _remarks_on(self, call: Call) -> list[Remark]:
        return remarks_on(call, self.trial.review, self.rows, self.screen.key_for("follow-up"))

    def _toggle_reading(self) -> None:
        if self.page and self.screen.pane is self:
            self.page, self.rows.heading = None, None
        elif self.rows.entries:
            self.read()
        self.screen.show_tab(self.id)

    def read(self) -> "Story":
        from tui.screens.trial.story.rows import Story

        if self._story is None:
            self._story = Story(self.rows, self.trial.review, self._remarks_on)
        if self.page is None:
            self.page = self._story
            self.refresh()
            self._story.unfold_here()
        return self._story

    def _toggle_outline(self) -> None:
        if self.rows.entries:
            is_reading, story = self.page is not None and self.screen.pane is self, self.read()
            story.show_outline(not (is_reading and story.is_an_outline))
        self.screen.show_tab(self.id)

    def _toggle_range(self) -> None:
        if self.screen.pane is self and not self.drop_range():
            self.rows.range_from = self.rows.selected_calls()
            if not self.rows.range_from:
                self.screen.tell("A range starts on a call. Move to one first.")
            else:
                self.screen.tell(f"Move to the range's other end, and press {self.screen.key_for('note')}.")
            self.screen.redraw()

    def _go_to_flagged(self, direction: int) -> None:
        place = self.rows.next_stop(direction)
        if place is None:
            self.screen.tell("No call is flagged.")
        else:
            self.go_to(place)

    def _go_to_cause(self) -> None:
        """Its calls in turn, the most telling first."""
        numbers = self.trial.review.why_calls
        if not numbers:
            self.screen.tell("The cause cites no call." if self.trial.review.cause else "This trial was not lost.")
            return
        here = self.rows.call.n if self.rows.call and self.screen.pane is self else ""
        following = numbers.index(here) + 1 if here in numbers else 0
        self.trial.go_to_call(numbers[following % len(numbers)])

    def _go_to_follow_up(self) -> None:
        review = self.trial.review
        follow_up = None
        if self.screen.pane is self and self.rows.call:
            follow_up = review.case.follow_ups.get(self.rows.call.n)
        if follow_up is None:
            self.screen.tell("This is not a long call with a follow-up.")
            return
        for place, (_, step) in enumerate(review.timeline.steps):
            if step is follow_up.step:
                self.go_to(place)
                return

    def _choose_filter(self) -> None:
        def choose(chosen: Filter | None) -> None:
            self.rows.heading = None
            self.rows.set_filter(chosen)
            self.screen.show_tab(self.id)

        choices = [
            Choice("everything", partial(choose, None)),
            Choice("flagged and long calls", partial(choose, Filter("flagged", self.rows.is_flagged))),
            Choice("errors", partial(choose, Filter("errors", _is_error))),
        ]
        for tool, count in Counter(call.tool for call in self.trial.review.trial.calls).most_common():
            label = f"{tool} ({counted(count, 'call')})"
            choices.append(Choice(label, partial(choose, Filter(tool, partial(_uses_tool, tool)))))
        self.screen.choose("Show", choices)


def _is_error(call: Call) -> bool:
    return call.failed or call.state == "open"


def _uses_tool(tool: str, call: Call) -> bool:
    return call.tool == tool
