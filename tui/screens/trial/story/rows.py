"""The reading view's rows: the trajectory's own, each under its chapter's heading. The two share one cursor."""

from collections.abc import Callable

from rich.text import Text

from parsers.model import Call, Message
from review.facts.chapters import PART, Chapter
from review.report.chapters import chapter_title
from review.review import Review
from review.text.times import clock
from tui.render import cell
from tui.screens.trial.outline import SlowResponse
from tui.screens.trial.remarks import Remark
from tui.screens.trial.step_rows import TrajectoryRows
from tui.screens.trial.story.lines import Teller
from tui.widgets.tall_list import TallRow

_READ_THROUGH = 30
"""A trial with more calls than this opens as an outline of its chapters."""


class Story:
    """Row 2n is the heading, if any, that stands before the trajectory's row n. Row 2n + 1 is that row's step."""

    def __init__(self, steps: TrajectoryRows, review: Review, remarks_on: Callable[[Call], list[Remark]]) -> None:
        self._steps = steps
        self._review = review
        self._remarks_on = remarks_on
        self._query = ""
        calls = len(review.trial.session.calls) if review.trial.session else 0
        # An outline of a huge trial has to look into thousands of calls for one page, and a live one is watched.
        self._folds_repeats = calls <= PART and not review.trial.running
        self._folds_all = self._folds_repeats and calls > _READ_THROUGH
        self._folded: dict[str, bool] = {}
        """What the reviewer chose for a chapter, by its first call's number."""
        self._unfolded_messages: set[int] = set()

    def __len__(self) -> int:
        return 2 * len(self._steps)

    def __bool__(self) -> bool:
        """A story that a filter has emptied is still being read."""
        return True

    @property
    def cursor(self) -> int:
        return 2 * self._steps.cursor + (self._steps.heading is None)

    @cursor.setter
    def cursor(self, index: int) -> None:
        self._steps.cursor, is_a_step = divmod(index, 2)
        chapter = None if is_a_step else self.chapter
        self._steps.heading = self._review.case.chapters.places_of(chapter) if chapter else None

    @property
    def chapter(self) -> Chapter | None:
        """The one that has the cursor."""
        return self._chapter_of(self._steps.cursor) if self._steps.entries else None

    @property
    def is_an_outline(self) -> bool:
        return self._folds_all and all(self._folded.values())

    @property
    def is_unfolded_here(self) -> bool:
        """Whether `toggle` would fold."""
        steps = self._steps
        if chapter := self._chapter_to_toggle():
            return not self._is_folded(chapter)
        if steps.call:
            return steps.call.n in steps.opened
        return steps.entry is not None and steps.entry.place in self._unfolded_messages

    def refresh(self, review: Review, query: str) -> None:
        """The cursor may have been moved from elsewhere, or its chapter may have grown."""
        self._review, self._query = review, query
        if self._steps.heading is not None:
            self._go_to_heading()
        elif self._steps.entries and not self._is_pinned(self._steps.cursor):
            self.unfold_here()

    def unfold_here(self) -> None:
        if (chapter := self.chapter) and self._is_folded(chapter):
            self._folded[chapter.first.n] = False

    def toggle(self) -> None:
        """Fold or unfold what has the cursor."""
        steps = self._steps
        if chapter := self._chapter_to_toggle():
            self._folded[chapter.first.n] = not self._is_folded(chapter)
        elif steps.call:
            steps.toggle_call(steps.call)
        elif steps.entry:
            self._unfolded_messages ^= {steps.entry.place}

    def show_outline(self, folded: bool) -> None:
        """Fold every chapter, or none."""
        self._folds_all, self._folds_repeats = folded, False
        self._folded.clear()
        if folded:
            self._go_to_heading()

    def header(self, width: int) -> Text:
        entry, chapter = self._steps.entry, self.chapter
        if entry is None:
            return Text(self._steps.empty)
        item = entry.item.call if isinstance(entry.item, SlowResponse) else entry.item
        at = item.started_at if isinstance(item, Call) else item.at if isinstance(item, Message) else None
        where = f"only {self._steps.filter.name}" if self._steps.filter else chapter_title(chapter) if chapter else ""
        words = f"{clock(at)} UTC  {where}" if at else where
        columns = f"{'took':>8}{'elapsed':>8}"
        return cell(words, width - len(columns)).append(columns)

    def in_range(self, index: int) -> bool:
        return self._steps.in_range(index // 2)

    def row(self, index: int, width: int) -> TallRow:
        row, is_a_step = divmod(index, 2)
        entry, chapter = self._steps.entries[row], self._chapter_of(row)
        is_folded = chapter is not None and self._is_folded(chapter)
        if (is_folded and not self._is_pinned(row)) if is_a_step else not self._opens(row, chapter):
            return TallRow()
        teller = Teller(self._review, self._steps, self._remarks_on, self._query, width)
        if chapter and not is_a_step:
            return teller.heading(chapter, is_folded)
        return (
            teller.in_brief(entry.item, entry.depth)
            if is_folded and isinstance(entry.item, Call)
            else teller.step(entry, entry.place in self._unfolded_messages)
        )

    def _chapter_to_toggle(self) -> Chapter | None:
        """The cursor's chapter, where the cursor is on its heading or it is folded."""
        chapter = self.chapter
        return chapter if chapter and (self._steps.heading is not None or self._is_folded(chapter)) else None

    def _chapter_of(self, row: int) -> Chapter | None:
        """A filter leaves calls from here and there, which make no chapters."""
        return None if self._steps.filter else self._review.case.chapters.at(self._steps.entries[row].place)

    def _opens(self, row: int, chapter: Chapter | None) -> bool:
        if chapter is None:
            return False
        return row == 0 or self._steps.entries[row - 1].place not in self._review.case.chapters.places_of(chapter)

    def _is_folded(self, chapter: Chapter) -> bool:
        return self._folded.get(chapter.first.n, self._folds_all or (self._folds_repeats and chapter.repeats))

    def _is_pinned(self, row: int) -> bool:
        """It shows, in brief, even where its chapter is folded."""
        item = self._steps.entries[row].item
        return isinstance(item, Call) and (item.n in self._steps.stops or item.n in self._steps.notes)

    def _go_to_heading(self) -> None:
        row, chapter = self._steps.cursor, self.chapter
        while chapter and not self._opens(row, chapter):
            row -= 1
        self.cursor = 2 * row
