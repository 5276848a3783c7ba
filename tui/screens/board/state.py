"""What the board's panes share: every trial's row, and the survey of those that the filter leaves."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from review.jobs.order import in_order
from review.jobs.records import Records
from review.jobs.row import Row
from review.jobs.survey import Survey
from review.store.settings import Settings

_SMALL = 50


class View(NamedTuple):
    tab: str
    filter_text: str


class Board:
    def __init__(self, settings: Settings, folders: Sequence[Path]) -> None:
        self.settings = settings
        self.folders = folders
        self.known: dict[str, Row] = {}
        self.is_listed = False
        """Every trial has been found."""
        self.waiting = 0
        """How many of them have yet to be read."""
        self.paused = False
        """The watcher is to look no further."""
        self.records = Records()
        self.filter_text = ""
        self.sort = "most suspect"
        self.survey = Survey([], settings, self.records)
        self.shown: list[Row] = []
        """A new list whenever anything changes, so that a pane can tell by its identity."""
        self.marked: list[str] = []
        """The paths of up to two trials to compare."""
        self.marked_arms: list[str] = []
        """The filter terms of up to two arms to compare, A first."""
        self.trail: list[View] = []
        """What was showing before each time that Enter narrowed the trials."""

    @property
    def is_read(self) -> bool:
        """Until then, verdicts are only the recorded ones, and causes and findings are missing."""
        return self.is_listed and not self.waiting

    def take(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.known[row.path] = row
        self.rearrange()

    def drop(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.known.pop(path, None)
        self.rearrange()

    def rearrange(self) -> None:
        self.survey = Survey(self.known.values(), self.settings, self.records, self.filter_text)
        self.shown = in_order(self.survey.rows, self.sort)
        self.waiting = sum(not row.complete for row in self.known.values())

    def narrow(self, term: str, tab: str) -> None:
        """Add to the filter, remembering the way back to `tab`."""
        self.trail.append(View(tab, self.filter_text))
        if f" {term} " not in f" {self.filter_text} ":
            self.filter_text = f"{self.filter_text} {term}".strip()
        self.rearrange()

    def is_awaited_whole(self, waiting_keys: int) -> bool:
        """Whether keys typed before the first rows of a list should go on waiting for the last.

        On a small board the reviewer would have seen the whole list, and on a large one only its beginning.
        """
        return waiting_keys > 0 and len(self.known) <= _SMALL


def toggled(marks: list[str], name: str) -> list[str]:
    """A third mark takes the place of the first."""
    if name in marks:
        return [each for each in marks if each != name]
    return [*marks[-1:], name]
