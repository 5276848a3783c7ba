"""A screen that shows one document: the help, or a comparison."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult

from review.report.document import Document, Heading, Para, Strong, Table, Words, section
from review.store.settings import Settings
from tui.keys import EVERYWHERE, Action, keys_of
from tui.screens.base import DeskScreen

_MARKS = (
    ("3m36s", "a measured time"),
    ("~3m36s", "estimated: the span less the model's likely share"),
    ("≤3m36s", "an upper bound, which includes the model's response or a whole parallel batch"),
    ("?", "not known"),
    ("!", "a high or medium finding"),
    ("i", "an info finding"),
    ("*", "a long call with no finding"),
    ("✗", "the call failed"),
    ("✎", "has a note"),
    ("▸ ▾", "subagents, folded or open"),
    ("✓", "reviewed, or confirmed"),
    ("· ▒ █ ▓ ~ ░", "in the time bar: set-up, model, tools, subagents, idle, verifier"),
)


class ReaderScreen(DeskScreen):
    def __init__(self, settings: Settings, build: Callable[[], Document], heavy: bool = False) -> None:
        super().__init__(settings)
        self._build, self._heavy = build, heavy

    def compose(self) -> ComposeResult:
        yield self.pager
        yield self.hints

    def on_mount(self) -> None:
        self.pager.show("document", self._build, self._heavy)


class _HelpScreen(ReaderScreen):
    async def action_help(self) -> None:
        self.dismiss()


def help_screen(settings: Settings, actions: Sequence[Action]) -> ReaderScreen:
    def table(listed: Sequence[Action]) -> Table | None:
        rows: list[list[Words]] = [
            [Strong(" ".join(keys_of(each, settings.keys)), "accent"), each.help, each.id] for each in listed
        ]
        return Table(("key", "does", "id in the settings"), rows) if rows else None

    document = [
        Heading("Help", 1),
        Para(
            "ctrl+p opens the command palette, which has every action and the themes. The mouse works too.", quiet=True
        ),
        *section("This screen", table([each for each in actions if each not in EVERYWHERE])),
        *section("Everywhere", table(EVERYWHERE)),
        *section("Marks", Table(("mark", "means"), _MARKS)),
    ]
    return _HelpScreen(settings, lambda: document)
