"""The Trajectory tab, and moving about in it: flagged calls, follow-ups, filters and ranges."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial

from parsers.model import Call, Child
from review.facts.follow_ups import FollowUp
from review.finding import Finding
from review.report.cause import role_of
from review.report.document import Strong, Words, with_code
from review.report.failures import FailureLines
from review.report.findings import finding_words, note_words
from review.store.anchors import PlacedNote
from review.text.english import counted
from tui.screens.base import Handlers
from tui.screens.trial.open_trial import OpenTrial, TrialPane
from tui.screens.trial.outline import Filter, SlowResponse
from tui.screens.trial.panes.report import ReportPane
from tui.screens.trial.step_details import circumstances, step_detail
from tui.screens.trial.step_rows import TrajectoryRows
from tui.widgets.pager import Detail
from tui.widgets.row_list import Choice


class TrajectoryPane(TrialPane):
    id = "trajectory"
    hints = (
        "next-flagged",
        "search",
        "note",
        "export",
        "filter",
        "switch",
        "range",
        "reviewed",
        "zoom",
        "copy",
        "back",
    )
    rows: TrajectoryRows

    def __init__(self, trial: OpenTrial) -> None:
        super().__init__(trial)
        self.rows = TrajectoryRows(trial.review.timeline, trial.review)

    def handlers(self) -> Handlers:
        return {
            "next-flagged": partial(self._go_to_flagged, 1),
            "previous-flagged": partial(self._go_to_flagged, -1),
            "why": self._go_to_cause,
            "follow-up": self._go_to_follow_up,
            "filter": self._choose_filter,
            "range": self._toggle_range,
        }

    def hint_ids(self) -> Sequence[str]:
        hints = ("why", *self.hints) if self.trial.review.why_calls else self.hints
        if self.rows.call and self.rows.can_fold(self.rows.call):
            return ("open", *hints)
        return hints

    def update(self) -> None:
        self.rows.update(self.trial.review)

    def detail(self) -> Detail:
        if self.rows.entry is None:  # With no step to show, the room goes to the post-mortem.
            return self.screen.pane_of(ReportPane).detail()
        return step_detail(self.rows.entry, self._remarks_on)

    def open(self) -> None:
        if self.rows.toggle():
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
        return call.output.read() if call else self.copyable()

    def selected_calls(self) -> list[Call]:
        if self.rows.range_start:
            return self.rows.calls_in_range()
        if self.rows.entry and isinstance(self.rows.entry.item, SlowResponse):
            return [self.rows.entry.item.call]
        return [self.rows.call] if self.rows.call else []

    def selected_finding(self) -> Finding | None:
        call = self.rows.call
        if call and call.n in self.rows.findings:
            return self.rows.findings[call.n][0]
        return None

    def selected_note(self) -> PlacedNote | None:
        call = self.rows.call
        if call and call.n in self.rows.notes:
            return self.rows.notes[call.n][-1]
        return None

    def place(self) -> int:
        return self.rows.entry.place if self.rows.entry else 0

    def go_to(self, place: int) -> None:
        self.rows.reveal(place)
        self.screen.show_tab(self.id)

    def drop_range(self) -> bool:
        """False where there was none."""
        if self.rows.range_start is None:
            return False
        self.rows.range_start = None
        self.screen.redraw()
        return True

    def drop_filter(self) -> bool:
        """False where there was none."""
        if self.rows.filter is None:
            return False
        self.rows.set_filter(None)
        self.screen.redraw()
        return True

    def _remarks_on(self, call: Call) -> list[Words]:
        review = self.trial.review
        cause = review.cause if call.n in review.cause_calls else None
        remarks: list[Words] = []
        if cause:
            role = role_of(call, review).words
            why = f"it {role}" if role else cause.title
            remarks.append([Strong("The cause cites this call:", "high"), *with_code(f" {why}.")])
        remarks += circumstances(call, review.timeline.polls.get(call.n, ()))
        remarks += map(_finding_remark, self.rows.findings.get(call.n, ()))
        failures = [each for each in review.failures if call is each.link.call or call is each.seen_in]
        remarks += filter(None, map(FailureLines(review.case, cause, {}).line, failures))
        if follow_up := review.case.follow_ups.get(call.n):
            remarks.append(_follow_up_remark(call, follow_up, self.screen.key_for("follow-up")))
        return [*remarks, *map(note_words, self.rows.notes.get(call.n, ()))]

    def _toggle_range(self) -> None:
        if self.screen.pane is self and not self.drop_range():
            self.rows.range_start = self.rows.call
            if self.rows.call is None:
                self.screen.tell("A range starts on a call. Move to one first.")
            self.screen.redraw()

    def _go_to_flagged(self, direction: int) -> None:
        place = self.rows.next_stop(self.trial.review, direction)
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


def _finding_remark(finding: Finding) -> Words:
    if finding.state == "dismissed":
        return [Strong(f"Dismissed: {finding.title}.", "quiet")]
    return finding_words(finding, with_evidence=False)


def _follow_up_remark(call: Call, follow_up: FollowUp, key: str) -> Words:
    if follow_up.step is call:
        return [Strong("Long, and dealt with:", "good"), f" {follow_up.how}."]
    words = f" the agent {follow_up.how}."
    if follow_up.quote:
        words += f" “{follow_up.quote}”"
    return [Strong(f"Followed up {follow_up.place}:", "good"), f"{words} ({key} goes there)"]


def _is_error(call: Call) -> bool:
    return call.failed or call.state == "open"


def _uses_tool(tool: str, call: Call) -> bool:
    return call.tool == tool
