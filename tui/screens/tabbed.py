"""A screen with a banner and tabs, where each tab is a list with a detail pane, or a document alone."""

import os
import re
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from parsers.files.text import InputError
from parsers.model import Trial
from review.report.document import Document
from review.store.files import refuse_inside_trial
from review.store.settings import Settings
from tui.screens.base import DeskScreen, clickable
from tui.widgets.lines import Lines
from tui.widgets.row_list import RowList, Rows


class TabbedScreen(DeskScreen):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.tab = 0
        self.list = RowList(moved=self.cursor_moved)
        self.banner = Lines(lambda width: [*self.banner_lines(width), self._tabs(width)], "banner")
        self._zoomed = False

    def banner_lines(self, width: int) -> Sequence[Text]:
        raise NotImplementedError

    def tab_titles(self) -> Sequence[tuple[str, int | None]]:
        """Each tab's name, and its count where it has one."""
        raise NotImplementedError

    def rows(self) -> Rows | None:
        """The current tab's list, if it has one."""
        raise NotImplementedError

    def show_detail(self) -> None:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.banner
        yield Container(self.list, self.pager, id="body")
        yield self.hints

    def redraw(self) -> None:
        """Bring everything on screen up to date."""
        rows = self.rows()
        listed = rows is not None and not self._zoomed
        if rows is not None:
            self.list.styles.max_height = max(len(rows), 1) + 1  # A short list leaves its room to the detail.
            self.list.set_class(self.tab > 0, "-minor")
            self.list.show(rows)
        if listed != self.list.display or self.focused is None:
            self.list.display = listed
            self.pager.set_class(not listed, "-alone")
            self.set_focus(self.list if listed else self.pager, scroll_visible=False)
        self.banner.redraw()
        self.hints.redraw()
        self.show_detail()

    def cursor_moved(self) -> None:
        self.show_detail()
        self.hints.redraw()

    async def on_row_list_opened(self) -> None:
        await self.run_action("open")

    def action_tab(self, index: int) -> None:
        self.tab, self._zoomed = index, False
        self.redraw()
        self.set_focus(self.list if self.list.display else self.pager, scroll_visible=False)

    def action_switch(self) -> None:
        self.set_focus(self.list if self.focused is self.pager and self.list.display else self.pager)

    def action_scroll_detail(self, by: int) -> None:
        self.pager.move(by * max(self.pager.page_rows // 2, 1))

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed and self.rows() is not None
        self.redraw()

    def leave_detail(self) -> bool:
        """Give the keys back to the list. False where it had them."""
        if self._zoomed:
            self.action_zoom()
        elif self.focused is self.pager and self.list.display:
            self.action_switch()
        else:
            return False
        return True

    async def offer_export(self, name: str, build: Callable[[], Document], trial: Trial | None = None) -> None:
        """Ask for a file name, and write the document there in the background."""
        from review.report.markdown import markdown
        from review.store.files import write_report
        from tui.dialogs.prompt import Prompt

        stem = re.sub(r"[^\w.-]+", "-", name).strip("-.")[:100] or "review"
        free = next(each for n in count(1) if not os.path.lexists(each := f"{stem}{f'-{n}' * (n > 1)}.md"))
        warned = set()

        def submit(text: str) -> None:
            path = Path(os.path.expanduser(text.strip() or free))
            path = path / free if os.path.isdir(path) else path
            refuse_inside_trial(path, trial)
            if os.path.lexists(path) and path not in warned:
                warned.add(path)
                raise InputError(f"{path} exists. Enter again overwrites it.")
            self.start(
                f"export {path}",
                lambda job: write_report(path, markdown(build()), trial, overwrite=path in warned),
                lambda _: self.tell(f"Exported to {path}"),
                "Exporting…",
            )

        await self.app.push_screen(Prompt("Export to", submit, free))

    def _tabs(self, width: int) -> Text:
        keys = {each.call: self.key_for(each.id) for each in self.ACTIONS if each.call.startswith("tab(")}
        roomy, line = width >= 72, Text()
        for index, (name, number) in enumerate(self.tab_titles()):
            label = f"{keys[f'tab({index})']} {name}" + (f" ({number:,})" if number and roomy else "")
            if index == self.tab:
                tab = Text(f"[{label}]", "heading")
            else:
                tab = Text(f" {label} " if roomy else f" {label}" if index not in (0, self.tab + 1) else label, "quiet")
            line.append_text(clickable(tab, f"tab({index})")).append(" " * (width > 90))
        return line
