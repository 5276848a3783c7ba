"""A banner above tabs. Each tab is a pane, which says what the screen's one list and one pager show."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Generic, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from review.store.settings import Settings
from review.text.english import capital
from tui.keys import ACTIONS
from tui.screens.base import DeskScreen, Handlers, Label, clickable
from tui.widgets.canvas import Lines
from tui.widgets.pager import Detail
from tui.widgets.row_list import RowList, Rows
from tui.widgets.tall_list import TallList, TallRows

_WIDE = 150


class Pane:
    """One tab: a list with the selected row's detail, or a document alone.

    It is no widget, so a tab costs nothing until it is shown.
    """

    id: str
    """The action in `tui.keys` that shows it."""
    hints: Sequence[str]
    """The ids of the actions to hint at, the most useful first."""
    rows: Rows | None = None
    page: TallRows | None = None
    """What it shows in place of the list and its detail."""
    is_listed = True
    """False where it has nothing to show. Its key still works."""
    searches_its_detail = False
    """Though it has a list, a search looks in the document beside it."""

    @property
    def title(self) -> str:
        return capital(ACTIONS[self.id].hint)

    def detail(self) -> Detail:
        raise NotImplementedError

    def open(self) -> None:
        """What Enter does."""

    def count(self) -> int:
        """The number after its title, unless that is 0."""
        return 0

    def hint_ids(self) -> Sequence[str]:
        return self.hints

    def hint_words(self) -> Mapping[str, str]:
        """By an action's id, its hint where that is not the usual one."""
        return {}

    def handlers(self) -> Handlers:
        """The actions that are its own. They work whichever tab is showing."""
        return {}

    def refresh(self) -> None:
        """Called before it is drawn, when it is shown and when what it shows has changed."""

    def cursor_moved(self) -> None:
        """The reviewer moved in its list."""


_Pane = TypeVar("_Pane", bound=Pane)
_Kind = TypeVar("_Kind", bound=Pane)


class TabbedScreen(DeskScreen, Generic[_Pane]):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.panes: dict[str, _Pane] = {}
        self.tab = ""
        """The id of the pane that is showing."""
        self.search_text = ""
        """What the pager highlights."""
        self.list = RowList(Rows(), self.open_selected, self.cursor_moved)
        self.page = TallList(self.open_selected, self.cursor_moved)
        self.banner = Lines(self._banner_with_tabs, "banner")
        self.callout = Lines(self.callout_lines, "callout")
        self._zoomed = False
        self._list_height = 0
        self.handlers |= {
            "switch": self._switch_focus,
            "detail-down": partial(self._scroll_detail, 1),
            "detail-up": partial(self._scroll_detail, -1),
            "zoom": self.zoom,
            "open": self.open_selected,
        }

    @property
    def pane(self) -> _Pane:
        return self.panes[self.tab]

    @property
    def arrangement(self) -> object:
        return (self.tab, self.list.display, self.page.display, self._list_height, self.callout.line_count)

    def banner_lines(self, width: int) -> Sequence[Text]:
        raise NotImplementedError

    def callout_lines(self, width: int) -> Sequence[Text]:
        """What stays under the banner, whichever tab is showing."""
        return []

    def hint_ids(self) -> Sequence[str]:
        return self.pane.hint_ids()

    def hint_words(self) -> Mapping[str, str]:
        return self.pane.hint_words()

    def open_selected(self) -> None:
        self.pane.open()

    def compose(self) -> ComposeResult:
        # Textual sets this class only after it has drawn the narrow layout once.
        self.add_class("-wide" if self.app.size.width >= _WIDE else "-narrow", update=False)
        yield self.banner
        yield self.callout
        yield Container(self.list, self.pager, self.page, id="body")
        yield self.hints

    def pane_of(self, kind: type[_Kind]) -> _Kind:
        pane = self.panes[kind.id]
        assert isinstance(pane, kind)
        return pane

    def only_moves(self, action_id: str) -> bool:
        return action_id in self.panes or super().only_moves(action_id)

    def set_panes(self, panes: Sequence[_Pane]) -> None:
        self.panes = {pane.id: pane for pane in panes}
        self.tab = self.tab or panes[0].id
        for pane in panes:
            self.handlers[pane.id] = partial(self.show_tab, pane.id)
            self.handlers |= pane.handlers()

    def show_tab(self, pane_id: str) -> None:
        self.tab = pane_id
        self._zoomed = False
        self.redraw()
        self._focus_first()

    def redraw(self) -> None:
        """Bring everything on screen up to date."""
        self.pane.refresh()
        rows, page = self.pane.rows, self.pane.page
        paged = page is not None and not self._zoomed
        listed = rows is not None and page is None and not self._zoomed
        if rows is not None and page is None:
            self._show_rows(rows)
        if (listed, paged) != (self.list.display, self.page.display) or self.focused is None:
            self.list.display, self.page.display, self.pager.display = listed, paged, not paged
            self.pager.set_class(not listed, "-alone")
            self._focus_first()
        self.banner.redraw()
        self.callout.redraw()
        self.hints.redraw()
        self.show_detail()

    def show_detail(self) -> None:
        if self.pane.page is not None and self.page.display:
            self.page.show(self.pane.page, self.search_text)
            return
        detail = self.pane.detail()
        self.pager.show(detail._replace(subject=(self.tab, detail.subject)), self.search_text)

    def cursor_moved(self) -> None:
        self.pane.cursor_moved()
        if not self.page.display:
            self.show_detail()
        self.hints.redraw()

    def zoom(self) -> None:
        self._zoomed = not self._zoomed and self.pane.rows is not None
        self.redraw()

    def leave_detail(self) -> bool:
        """Give the keys back to the list. False where it had them."""
        if self._zoomed:
            self.zoom()
        elif self.focused is self.pager and self.list.display:
            self._switch_focus()
        else:
            return False
        return True

    def _show_rows(self, rows: Rows) -> None:
        height = max(len(rows), 1) + 1
        self.list.styles.max_height = height  # A short list leaves its room to the detail.
        self._list_height = min(height, self.app.size.height)
        first_tab, *_ = self.panes
        self.list.set_class(self.tab != first_tab, "-minor")
        self.list.show(rows)

    def _focus_first(self) -> None:
        shown = (each for each in (self.page, self.list, self.pager) if each.display)
        self.set_focus(next(shown), scroll_visible=False)

    def _switch_focus(self) -> None:
        if self.focused is self.pager or self.page.display:
            self._focus_first()
        else:
            self.set_focus(self.pager, scroll_visible=False)

    def _scroll_detail(self, by: int) -> None:
        if self.page.display:
            self.page.scroll_lines(by * max(self.page.page_rows // 2, 1))
        else:
            self.pager.move(by * max(self.pager.page_rows // 2, 1))

    def _banner_with_tabs(self, width: int) -> list[Text]:
        listed = [pane for pane in self.panes.values() if pane.is_listed or pane is self.pane]
        tabs = [Label(pane.id, self.key_for(pane.id), pane.title, pane.count()) for pane in listed]
        return [*self.banner_lines(width), _tab_line(tabs, self.tab, width)]


def _tab_line(tabs: Sequence[Label], current: str, width: int) -> Text:
    """The current tab is in brackets. Where room is short, the spaces go, then the counts, then whole names."""
    for margin, gap, with_counts in ((" ", " ", True), (" ", "", True), ("", " ", True), ("", " ", False)):
        line = _tabs(tabs, current, margin, gap, with_counts)
        if line.cell_len <= width:
            return line
    shortened = [tab if tab.action_id == current else tab._replace(words=tab.words[:3]) for tab in tabs]
    return _tabs(shortened, current, margin="", gap=" ", with_counts=False)


def _tabs(tabs: Sequence[Label], current: str, margin: str, gap: str, with_counts: bool) -> Text:
    """`margin` stands where the current tab has its brackets."""
    line = Text()
    for tab in tabs:
        words = f"{tab.key} {tab.words}"
        if tab.number and with_counts:
            words += f" ({tab.number:,})"
        is_current = tab.action_id == current
        text = Text(f"[{words}]", "heading") if is_current else Text(f"{margin}{words}{margin}", "quiet")
        if line:
            line.append(gap)
        line.append_text(clickable(text, tab.action_id))
    return line
