"""The screens that show one document, such as the help."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from review.report.document import Document, Heading, Para, Strong, Table, Words, section
from review.store.settings import Settings
from tui.keys import EVERYWHERE, Action
from tui.screens.base import DeskScreen
from tui.widgets.pager import Detail

_MARKS = (
    ("3m36s", "a measured time"),
    ("~3m36s", "estimated: the span less the model's likely share"),
    ("≤3m36s", "an upper bound, which includes the model's response or a whole parallel batch"),
    ("≥3m36s", "a lower bound: it never returned, or its end was not seen"),
    ("?", "not known"),
    ("!", "a high or medium finding, or a known issue that is back"),
    ("»", "a call that the cause cites"),
    ("i", "an info finding"),
    ("*", "a long call with no finding"),
    ("✗", "the call failed"),
    ("✎", "has a note"),
    ("▸ ▾", "subagents or polls, folded or open"),
    ("+5", "so many polls of a command are folded here"),
    ("▄ 45k", "under context: the tokens that the model was given, and how near that is to the trial's most"),
    ("██▌", "under time: how long it took, beside the trial's longest call or response"),
    ("✓", "reviewed, or confirmed"),
    ("✓ ✗ ? …", "in the grid: passed, failed, unscored, running"),
    ("flips* never*", "in the grid: a config value separates the task's outcomes"),
    ("43%*", "the harness's mean, computed here because the job recorded none"),
    ("model?", "the likeliest party, where the files can't tell"),
    ("· ▒ █ ▓ ~ ╌ ░", "in the time bar: set-up, model, tools, subagents, idle, unsplit, verifier"),
)


class ReaderScreen(DeskScreen):
    def __init__(self, settings: Settings, detail: Detail) -> None:
        super().__init__(settings)
        self._detail = detail

    def compose(self) -> ComposeResult:
        yield self.pager
        yield self.hints

    def on_mount(self) -> None:
        self.pager.show(self._detail)


class HelpScreen(ReaderScreen):
    def __init__(self, about: DeskScreen) -> None:
        super().__init__(about.settings, Detail("help", partial(_help_document, about)))
        self.handlers["help"] = self.go_back


def _help_document(screen: DeskScreen) -> Document:
    palette = screen.key_for("palette")
    own = [action for action in screen.ACTIONS if action not in EVERYWHERE]
    return [
        Heading("Help", 1),
        Para(
            f"{palette} opens the command palette, which has every action and the themes. The mouse works too.",
            quiet=True,
        ),
        *section("This screen", _key_table(screen, own)),
        *section("Everywhere", _key_table(screen, EVERYWHERE)),
        *section("Marks", Table(("mark", "means"), _MARKS)),
    ]


def _key_table(screen: DeskScreen, actions: Sequence[Action]) -> Table | None:
    if not actions:
        return None
    rows: list[list[Words]] = []
    for action in actions:
        rows.append([Strong(" ".join(screen.keys_for(action.id)), "accent"), action.help, action.id])
    return Table(("key", "does", "id in the settings"), rows)
