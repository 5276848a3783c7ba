"""What the board's panes share: every trial's row, and those that the filter leaves, in order."""

from collections.abc import Iterable

from review.board.query import arranged
from review.board.row import Row
from review.board.totals import totals_of

_SMALL = 50


class Board:
    def __init__(self) -> None:
        self.known: dict[str, Row] = {}
        self.filter_text = ""
        self.sort = "most suspect"
        self.shown: list[Row] = []
        """A new list whenever anything changes, so that a pane can tell by its identity."""
        self.totals = totals_of([])
        self.marked: list[str] = []
        """The paths of up to two trials to compare."""

    def take(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.known[row.path] = row
        self.rearrange()

    def drop(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.known.pop(path, None)
        self.rearrange()

    def rearrange(self) -> None:
        self.shown = arranged(self.known.values(), self.filter_text, self.sort)
        self.totals = totals_of(self.shown)

    def toggle_mark(self, path: str) -> None:
        if path in self.marked:
            self.marked.remove(path)
        else:
            self.marked = [*self.marked[-1:], path]

    def is_awaited_whole(self, waiting_keys: int) -> bool:
        """Whether keys typed before the first rows of a list should go on waiting for the last.

        On a small board the reviewer would have seen the whole list, and on a large one only its beginning.
        """
        return waiting_keys > 0 and len(self.known) <= _SMALL
