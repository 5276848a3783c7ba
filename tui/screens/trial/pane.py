"""What a tab of the trial screen is."""

from parsers.model import Call
from review.finding import Finding
from review.report.document import Para
from review.review import PlacedNote
from tui.screens.tabbed import Pane
from tui.screens.trial.open_trial import OpenTrial
from tui.widgets.pager import Detail

HEAVY = 100_000
"""Characters past which a detail is built off the UI thread."""


class TrialPane(Pane):
    """It is made once the trial is read, and anew for a retry, so that nothing in it crosses between attempts."""

    def __init__(self, trial: OpenTrial) -> None:
        self.trial = trial
        self.screen = trial.screen

    def update(self) -> None:
        """The trial has a newer review. Called whichever tab is showing."""

    def open(self) -> None:
        """What Enter does."""
        self.screen.zoom()

    def cancel(self) -> bool:
        """Stop work of its own, for Esc. False where there was none."""
        return False

    def copyable(self) -> str:
        """What is copied. It is asked for off the UI thread."""
        return ""

    def copyable_output(self) -> str:
        return self.copyable()

    def selected_calls(self) -> list[Call]:
        """The calls that a new note would be on."""
        return []

    def selected_finding(self) -> Finding | None:
        return None

    def selected_note(self) -> PlacedNote | None:
        return None


class Placeholder(Pane):
    """Stands for a tab until the trial is read, or where it can't be."""

    def __init__(self, kind: type[TrialPane], words: Para) -> None:
        self.id = kind.id
        self.title = kind.title
        self.hints = ("back",)
        self._words = words

    def detail(self) -> Detail:
        return Detail(self._words, lambda: [self._words])
