"""The screens that show one document, such as the help."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from review.report.document import Document, Strong, Table, section
from review.store.settings import Settings
from tui.keys import Action
from tui.screens.base import DeskScreen
from tui.widgets.pager import Detail

_KEY_WIDTH = len("pagedown ctrl+d")
_ON_A_TRIAL = (
    ("3m36s", "a measured time; ~ is estimated, ≤ at most, ≥ at least, and ? not known"),
    ("»", "the cause cites this call"),
    ("! i", "it has a finding, or one that is only information"),
    ("*", "a long call with no finding"),
    ("✗", "it failed"),
    ("✎", "it has a note"),
    ("▸ ▾", "folded or open: a chapter, reasoning, subagents, or the calls that polled a command"),
    ("▄ 45k", "the tokens that the model was given, and how near that is to the trial's most"),
    ("other", "in the time bar: the model's, a command's or the harness's time, where the files don't say which"),
)
_ON_A_JOB = (
    ("✓", "reviewed"),
    ("!", "a known issue that is back"),
    ("✓ ✗ ? …", "in the grid: passed, failed, unscored, running"),
    ("flips* never*", "in the grid: a config value separates the task's outcomes"),
    ("43%*", "the harness's mean, computed here because the job recorded none"),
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
    groups: dict[str, list[Action]] = {}
    for action in screen.ACTIONS:
        groups.setdefault(action.group, []).append(action)
    keys = {action.id: " ".join(screen.keys_for(action.id)) for action in screen.ACTIONS}
    document: Document = []
    for name, actions in groups.items():
        document += section(name, _table([(keys[action.id], action.help) for action in actions]))
    return document + section("Marks", _table(_ON_A_TRIAL if "why" in keys else _ON_A_JOB))


def _table(rows: Sequence[tuple[str, str]]) -> Table:
    return Table((), [(Strong(key.ljust(_KEY_WIDTH), "accent"), words) for key, words in rows])
