"""What every screen shares: its keys and their handlers, its jobs, and the hints."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.timer import Timer

from review.store.settings import Settings
from review.text.english import counted
from tui.keys import EVERYWHERE, MOVES, Action
from tui.render import cell
from tui.widgets.canvas import COMPONENT_CLASSES, Canvas, Lines
from tui.widgets.pager import Pager
from tui.widgets.row_list import Choice
from tui.work import Job, Jobs, complain

Handlers = dict[str, Callable[[], object]]
"""What to call for each action, by its id in `tui.keys`."""

_APP_ACTIONS = {"help": "help", "palette": "palette", "quit": "quit", "interrupt": "quit", "suspend": "suspend_process"}
_FAR = 10**9
_TELL_SECONDS = 3


class Label(NamedTuple):
    """A tab or a hint, which can be clicked."""

    action_id: str
    key: str
    words: str
    number: int = 0


class Spot(NamedTuple):
    """Where in a trial to open it: at a step's place or a call's number, and with what search."""

    step: int | None = None
    call: str = ""
    search_text: str = ""
    file: str = ""
    """One of the trial's own files, to open in place of a step."""


def bindings(actions: Iterable[Action]) -> list[BindingType]:
    # With priority, a key is acted on before the next is read.
    return [Binding(each.keys, f"do('{each.id}')", each.hint, id=each.id, priority=True) for each in actions]


def _split(keys: str) -> list[str]:
    return [key.strip() for key in keys.split(",")]


class DeskScreen(Screen[None], inherit_bindings=False):
    COMPONENT_CLASSES = COMPONENT_CLASSES
    ACTIONS: ClassVar[Sequence[Action]] = EVERYWHERE
    BINDINGS = bindings(EVERYWHERE)

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.pager = Pager()
        self.hints = Lines(self._hint_lines, "hints")
        self.jobs = Jobs(self, self.hints.redraw)
        self.waiting_keys = 0
        """How many keys were typed ahead, and have yet to act."""
        self.handlers: Handlers = {
            "down": partial(self.action_move, 1),
            "up": partial(self.action_move, -1),
            "page-down": partial(self._move_pages, 1),
            "page-up": partial(self._move_pages, -1),
            "top": partial(self.action_move, -_FAR),
            "bottom": partial(self.action_move, _FAR),
            "back": self.go_back,
        }
        self._actions = {action.id: action for action in self.ACTIONS}
        self._labels: dict[str, Label] = {}
        self._told = ""
        self._told_timer: Timer | None = None

    @property
    def active(self) -> Canvas:
        """What the movement keys move."""
        return self.focused if isinstance(self.focused, Canvas) else self.pager

    @property
    def arrangement(self) -> object:
        """A value that changes whenever the widgets are to be laid out anew."""
        return None

    @property
    def can_go_back(self) -> bool:
        return self is not self.app.screen_stack[0]

    def hint_ids(self) -> Sequence[str]:
        return ("down", "back")

    def hint_words(self) -> Mapping[str, str]:
        return {}

    def keys_for(self, action_id: str) -> list[str]:
        """The action's keys, as a person would write them. A default key that the settings give to another is gone."""
        chosen = {each: _split(keys) for each, keys in self.settings.keys.items() if each in self._actions}
        taken = {key for keys in chosen.values() for key in keys}
        keys = chosen.get(action_id) or [key for key in _split(self._actions[action_id].keys) if key not in taken]
        return [self.app.get_key_display(Binding(key, action_id)) for key in keys]

    def key_for(self, action_id: str) -> str:
        """An action that has no key left is still in the palette."""
        return next(iter(self.keys_for(action_id) or self.keys_for("palette")), "")

    def actions_by_key(self) -> dict[str, str]:
        """The id of each key's action here, or the action's name where it is one of Textual's own."""
        return {key: each.binding.id or each.binding.action for key, each in self.active_bindings.items()}

    def only_moves(self, action_id: str) -> bool:
        """Whether the action neither saves anything nor opens anything."""
        return action_id in MOVES

    def can_do_while_waiting(self, action_id: str) -> bool:
        """Whether the action need not wait for the job that holds the keys."""
        return False

    async def action_do(self, action_id: str) -> None:
        if not self.is_active:  # A click may arrive after the screen was closed or covered.
            return
        if action_id in self.handlers:
            self.handlers[action_id]()
        elif action_id in _APP_ACTIONS:
            await self.app.run_action(_APP_ACTIONS[action_id])

    def action_move(self, by: int) -> None:
        self.active.move(by)

    def go_back(self) -> None:
        if self.can_go_back:
            self.dismiss()

    def stop_waiting(self, job: Job) -> None:
        """The reviewer gave up on the job that holds the keys."""
        if not job.vital:
            self.jobs.cancel(job.name)

    def show_waiting_keys(self, count: int) -> None:
        self.waiting_keys = count
        if self.jobs.holding:
            self.hints.redraw()

    def tell(self, message: str) -> None:
        """Say something in place of the hints for a moment."""
        if self._told_timer:
            self._told_timer.stop()
        self._told = message
        if message:
            self._told_timer = self.set_timer(_TELL_SECONDS, partial(self.tell, ""))
        self.hints.redraw()

    def complain(self, message: str) -> None:
        """Say what went wrong, in a notification that stays longer."""
        complain(self.app, message)

    def ask(self, title: str, submit: Callable[[str], object], value: str = "", hint: str = "") -> None:
        """For one line of text. Textual's fields are slow to import, so no dialog is imported until it is needed."""
        from tui.dialogs.base import Prompt

        self.app.push_screen(Prompt(title, submit, value, hint))

    def choose(self, title: str, choices: Sequence[Choice], current: int = 0) -> None:
        from tui.dialogs.choosing import Chooser

        self.app.push_screen(Chooser(title, choices, current))

    def on_unmount(self) -> None:
        self.jobs.close()

    def _move_pages(self, by: int) -> None:
        self.active.turn_pages(by)

    def _hint_lines(self, width: int) -> list[Text]:
        status = self.jobs.label
        if self.waiting_keys and self.jobs.holding:
            doing = status.removesuffix(", esc stops")
            waiting = counted(self.waiting_keys, "key")
            return [cell(f"{doing}  {waiting} typed ahead, ctrl+c cancels", width, "medium", right=True)]
        if self._told:
            return [cell(self._told, width, "heading")]
        hints = [self._hint(action_id) for action_id in self.hint_ids() if self.keys_for(action_id)]
        return [_hint_line(hints, self._hint("help"), status, width)]

    def _hint(self, action_id: str) -> Label:
        if action_id not in self._labels:
            key = self.key_for(action_id)
            if action_id == "down":
                key += "/" + self.key_for("up")
            self._labels[action_id] = Label(action_id, key, self._actions[action_id].hint)
        label = self._labels[action_id]
        return label._replace(words=self.hint_words().get(action_id, label.words))


def _hint_line(hints: Sequence[Label], last: Label, status: str, width: int) -> Text:
    """As many hints as fit before the last one, and the status on the right."""
    status_cell = cell(status, min(len(status), width * 2 // 3), "medium", right=True)
    last_hint = _hint_text(last)
    room = width - last_hint.cell_len - status_cell.cell_len
    if not status:
        room += 2  # The last hint's trailing spaces may be cut.
    line = Text()
    for hint in map(_hint_text, hints):
        if line.cell_len + hint.cell_len <= room:
            line.append_text(hint)
    line.append_text(last_hint)
    return Text.assemble(line, " " * (width - line.cell_len - status_cell.cell_len), status_cell)


def _hint_text(label: Label) -> Text:
    return clickable(Text.assemble((label.key, "heading"), f" {label.words}  "), label.action_id)


def clickable(text: Text, action_id: str) -> Text:
    text.stylize(Style(meta={"@click": f"screen.do('{action_id}')"}))
    return text
