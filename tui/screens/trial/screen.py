"""The trial screen: its banner, and what it shows before and after the trial is reviewed."""

import asyncio
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from parsers.files.text import one_line
from parsers.model import Trial
from parsers.trial import TrialReader
from review.facts.timeline import Timeline
from review.finding import doubt_words
from review.report.document import GLYPHS, Bar, Para
from review.store.settings import Settings
from review.text.english import counted
from review.text.quoting import plain, with_quotations_cut
from review.text.times import length, took
from tui.keys import EVERYWHERE, PANES, TRIAL, TRIAL_TABS
from tui.render import bar_text, measurer, sentence_text, tone_of
from tui.screens.base import Spot, bindings
from tui.screens.tabbed import Pane, TabbedScreen
from tui.screens.trial import loading
from tui.screens.trial.loading import FirstStepsPane, Placeholder, Visit
from tui.work import Job

if TYPE_CHECKING:
    from review.facts.budget import Part
    from review.review import Review
    from tui.screens.trial.tabs import TrialTabs

_EDGE = "▌ "
_MOST_LINES = 3
_ROWS_FOR_A_LINE = 8
_LOST_TO_WRAPPING = 6
_LEAST_SHARE = 0.02
_NARROWEST_BAR = 16
_WIDEST_BAR = 60
_USUAL_CAUSE = 170
"""About how many characters a cause's sentence takes, once it is wrapped."""


class TrialScreen(TabbedScreen[Pane]):
    ACTIONS = (*TRIAL, *PANES, *EVERYWHERE)
    BINDINGS = bindings(ACTIONS)

    def __init__(
        self,
        settings: Settings,
        reader: TrialReader,
        read_already: Trial | None = None,
        visit: Visit | None = None,
        call: str = "",
    ) -> None:
        super().__init__(settings)
        self.loaded = asyncio.Event()
        self._tabs: TrialTabs | None = None
        self._path = reader.path
        self._loader = loading.Loader(self, reader, self._review_of, self._arrived, self._unreadable)
        self._read_already = read_already
        self._visit = visit
        self._spot = visit.spot if visit else Spot(call=call)
        self._stand_in(Para("Reading…", quiet=True))

    @property
    def review(self) -> "Review | None":
        return self._tabs.trial.review if self._tabs else None

    def on_mount(self) -> None:
        begun = self._begun if self._spot == Spot() else None
        if begun and self._read_already:
            begun(self._read_already)
        else:
            self.redraw()
        if self._read_already:
            self._loader.review(self._read_already)
        else:
            self._loader.load(begun)
        self.set_interval(loading.POLL_SECONDS, self._poll)

    def banner_lines(self, width: int) -> Sequence[Text]:
        if self.review is None:
            return [Text(one_line(self._path.name), "bold"), Text(self._so_far(), "quiet")]
        return [_verdict_line(self.review, width), _time_line(self.review, width)]

    def callout_lines(self, width: int) -> Sequence[Text]:
        most = min(self.app.size.height // _ROWS_FOR_A_LINE, _MOST_LINES)
        if self.review:
            return _cause_lines(self.review, width, most)
        result = self._read_already.result if self._read_already else None
        if result and not result.reward:  # Room is kept for the cause, so that the steps stay where they are.
            return [Text()] * min(math.ceil(_USUAL_CAUSE / max(width, 1)), most)
        return []

    def hint_ids(self) -> Sequence[str]:
        hints = [each for each in self.pane.hint_ids() if each != "back" or self.can_go_back]
        if self.search_text:
            hints.insert(0, "next-match")
        return [*hints, "quit"]

    def go_back(self) -> None:
        if self._tabs is None and not self.can_go_back:
            self.app.exit()
        elif self._tabs is None or not self._tabs.cancel_or_clear():
            self._close(wants_next=False)

    def stop_waiting(self, job: Job) -> None:
        if job.name == loading.ANALYSIS:
            job.holds_keys = False
            return
        super().stop_waiting(job)
        if self._tabs is None:
            self.go_back()

    def can_do_while_waiting(self, action_id: str) -> bool:
        return isinstance(self.pane, FirstStepsPane) and self.pane.has_room_for(action_id, self.list.page_rows)

    def _so_far(self) -> str:
        if not isinstance(self.pane, FirstStepsPane):
            return ""
        if self._read_already:
            return "The findings and the verdict follow."
        return "These are its first steps. The rest, the findings and the verdict follow."

    def _begun(self, trial: Trial) -> None:
        if trial.calls:
            self.panes[FirstStepsPane.id] = FirstStepsPane(Timeline(trial, self.settings.long))
        self.redraw()

    def _stand_in(self, words: Para) -> None:
        self.set_panes([Placeholder(tab.id, words) for tab in TRIAL_TABS])

    def _unreadable(self, problem: str) -> None:
        self._read_already = None
        self._stand_in(Para(problem))
        self.redraw()
        self.loaded.set()

    def _review_of(self, trial: Trial) -> "Review":
        """Off the UI thread, which is spared this import too."""
        from tui.screens.trial.tabs import review_to_show

        return review_to_show(trial, self.settings)

    def _arrived(self, review: "Review") -> None:
        from tui.screens.trial.tabs import TrialTabs

        if self._tabs:
            self._tabs.take(review)
            return
        shown_so_far = self.pane
        self._tabs = TrialTabs(self, review, self._visit, lambda: self._close(wants_next=True))
        self.redraw()
        self._tabs.show(shown_so_far.spot() if isinstance(shown_so_far, FirstStepsPane) else self._spot)
        self.loaded.set()
        self.call_after_refresh(self._tabs.trial.look_further)

    def _poll(self) -> None:
        if self._tabs is None:
            return
        trial = self._tabs.trial
        if trial.review.trial.running:
            (self.page if self.page.display else self.list).redraw()  # A call that is under way shows its time so far.
        if trial.notebook.changed():
            trial.reload_notes()
        self._loader.follow(trial.review.trial)

    def _close(self, wants_next: bool) -> None:
        if self._visit:
            self.dismiss()
            self._visit.closed(self.review, wants_next)


def _cause_lines(review: "Review", width: int, most: int) -> list[Text]:
    """The cause's sentence, the doubt on a pass or the reviewer's diagnosis, in at most so many lines."""
    cause = review.cause
    has_only_a_transcript = cause is not None and cause.kind == "unknown" and review.trial.result is None
    sentence = cause.summary if cause else "".join(doubt_words(each.title, each.message) for each in review.doubts[:1])
    if not sentence or has_only_a_transcript or not most or width <= len(_EDGE):
        return []
    room = width - len(_EDGE)
    if cause and (telling := re.match(r".*?; call \d[^;]*", sentence)):  # The call to open must stay in view.
        sentence = with_quotations_cut(sentence, len(plain(telling[0])) - most * (room - _LOST_TO_WRAPPING))
    lines = list(sentence_text(review.annotations.diagnosis or sentence).wrap(measurer(), room))
    if len(lines) > most:
        lines[most - 1] = Text.assemble(lines[most - 1], lines[most])
        lines[most - 1].truncate(room, overflow="ellipsis")
    return [
        Text.assemble((_EDGE, tone_of(review.verdict.actual) if cause else "medium"), line) for line in lines[:most]
    ]


def _verdict_line(review: "Review", width: int) -> Text:
    trial, verdict = review.trial, review.verdict
    left = Text.assemble((one_line(trial.name), "bold"))
    right = Text()
    if review.annotations.reviewed:
        right.append("✓ ", "good")
    right.append(_summary(review), tone_of(verdict.actual))
    right.stylize("bold")
    extras = [(right, verdict.exception or verdict.margin), (left, trial.model), (left, trial.job)]
    for side, extra in extras:
        if extra and left.cell_len + right.cell_len + len(one_line(extra)) + 4 <= width:
            side.append(f"  {one_line(extra)}", "quiet")
    left.truncate(max(width - right.cell_len - 1, 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", right)


def _summary(review: "Review") -> str:
    if review.trial.running:
        return "running"
    if review.trial.result is None and review.verdict.basis == "none":
        return "result unread" if review.trial.could_not_read("result") else "no result"
    return review.verdict.summary


def _time_line(review: "Review", width: int) -> Text:
    """A bar of the trial's time, with a legend. Where room is short, the smallest parts leave both."""
    budget, warnings = review.case.budget, _warnings(review)
    if budget is None:
        return Text.assemble(("no times are recorded", "quiet"), warnings)
    least = budget.wall * _LEAST_SHARE
    parts = [part for part in budget.parts if part.name in GLYPHS and (part.duration.seconds or 0) >= least]
    while True:
        legend = Text.assemble(*(_legend(part, review) for part in parts), warnings)
        if legend.cell_len + _NARROWEST_BAR <= width or len(parts) <= 1:
            break
        parts.remove(min(parts, key=lambda part: part.duration.seconds or 0))
    whole = f"{length(budget.wall)} "
    bar = Bar([(part.name, part.duration.seconds or 0) for part in parts])
    return Text.assemble(whole, bar_text(bar, min(width - legend.cell_len - len(whole), _WIDEST_BAR)), legend)


def _legend(part: "Part", review: "Review") -> Text:
    assert review.case.budget
    is_the_rest = part.name == "agent" and any(each.name == "model" for each in review.case.budget.parts)
    words = Text.assemble(
        "  ", bar_text(Bar([(part.name, 1)]), 1), (f" {'other' if is_the_rest else part.name} ", "quiet")
    )
    words.append(took(part.duration))
    return words.append(", killed", "high") if part.name == "verifier" and review.trial.verifier.killed else words


def _warnings(review: "Review") -> Text:
    if not review.warnings:
        return Text()
    return Text(f"  ! {counted(len(review.warnings), 'warning')}", "medium")
