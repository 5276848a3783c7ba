"""Keeping what a search found: as a rule in the settings, or as a tag on each trial that matched."""

import re
from functools import partial

from parsers.files.text import InputError
from review.jobs.row import fingerprints_of
from review.jobs.search import note_on
from review.store.notes import tags_in
from review.text.english import counted
from tui.screens.base import Handlers
from tui.screens.board.pane import BoardPane
from tui.screens.board.panes import matches
from tui.screens.board.state import Board
from tui.screens.board.watching import Watcher
from tui.screens.tabbed import TabbedScreen
from tui.work import Job


class Keeping:
    def __init__(self, screen: TabbedScreen[BoardPane], board: Board, watcher: Watcher) -> None:
        self._screen = screen
        self._board = board
        self._watcher = watcher
        self._matches = screen.pane_of(matches.MatchesPane)

    def handlers(self) -> Handlers:
        return {"save-search": self._ask_name, "tag-matches": self._ask_tags}

    def _ask_name(self) -> None:
        from tui.dialogs.prompt import Prompt

        screen, pattern = self._screen, self._matches.query.pattern
        if not pattern:
            screen.tell(f"Search first, with {screen.key_for('search')}.")
            return
        words = re.findall(r"[^\W_]+", re.sub(r"\\\w", " ", pattern).lower())
        screen.app.push_screen(Prompt("Save the search as a rule named", self._save, " ".join(words[:4])[:50]))

    def _save(self, name: str) -> None:
        from review.jobs.entries import with_saved_search

        settings = with_saved_search(self._screen.settings, self._matches.query, name)
        self._screen.settings = self._board.settings = settings
        self._watcher.review_again()
        self._screen.tell(f"Saved {settings.rules[-1].id} in {settings.source}")

    def _ask_tags(self) -> None:
        from tui.dialogs.prompt import Prompt

        screen = self._screen
        if matches.JOB in screen.jobs:
            screen.tell("The search has not finished.")
        elif count := self._matches.count():
            hint = "type a tag; each trial gets a note with it"
            screen.app.push_screen(Prompt(f"Tag the {counted(count, 'trial')} that matched", self._tag, hint=hint))
        else:
            screen.tell(f"There is no match to tag. {screen.key_for('search')} searches.")

    def _tag(self, typed: str) -> None:
        from review.jobs.summarise import add_tags, row_of_trial

        screen, query, known = self._screen, self._matches.query, self._board.known
        tags, settings = tags_in(typed, ()), screen.settings
        if not tags:
            raise InputError("type a tag")
        firsts = [(known[path], hit) for path, hit in self._matches.firsts().items() if path in known]
        fingerprints = fingerprints_of(known.values())

        def work(job: Job) -> str:
            for row, hit in firsts:
                trial = add_tags(row, note_on(hit, query, tags), hit.call, settings, fingerprints)
                job.send(partial(self._watcher.take_newer, row_of_trial(trial, settings)))
            return f"Tagged {counted(len(firsts), 'trial')}."

        screen.jobs.start("tag", work, screen.tell, "Tagging…", holds_keys=True, vital=True)
