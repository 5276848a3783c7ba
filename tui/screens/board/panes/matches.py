"""The Matches tab: searching all trials, and keeping what was found as a rule or as a tag on each."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rich.text import Text

from parsers.files.text import InputError, one_line
from review.jobs.row import Row, fingerprints_of
from review.jobs.search import Hit, Searched, search_trials, tally, typed_query
from review.report.document import Para, Strong
from review.search import Query
from review.store.notes import tags_in
from review.text.english import counted
from tui.render import block_lines, cell, name_cell, tone_of
from tui.screens.base import Handlers, Spot
from tui.screens.board.panes import BoardPane
from tui.screens.board.state import Board
from tui.widgets.row_list import ItemRows
from tui.work import Job

JOB = "search"

_HELP = "a regular expression. For one part, begin with in:final, or command, output, says, reasoning, verifier, log"
_TRIAL_WIDTH = 22
_VERDICT_WIDTH = 5
_PLACE_WIDTH = 13
_SHORT_VERDICTS = {"UNKNOWN": "?", "RUNNING": "…"}


class HitRows(ItemRows[Hit]):
    empty = "No matches. / searches the transcripts, the verifier's output and the logs."

    def __init__(self, board: Board) -> None:
        self.items: list[Hit] = []
        self._board = board

    def header(self, width: int) -> Text:
        return Text(f" {'trial':<{_trial_width(width) + 1 + _VERDICT_WIDTH}}{'where':<{_PLACE_WIDTH}}match")

    def line(self, index: int, width: int) -> Text:
        hit = self.items[index]
        row = self._board.known.get(hit.path)
        line = Text.assemble(" ", name_cell(row.trial if row else Path(hit.path).name, _trial_width(width)), " ")
        bucket = row.bucket if row else "UNKNOWN"
        line.append_text(cell(_SHORT_VERDICTS.get(bucket, bucket), _VERDICT_WIDTH, tone_of(bucket)))
        line.append_text(cell(hit.place, _PLACE_WIDTH - 1, "accent")).append(" ")
        excerpt = cell(_from_near_the_match(hit, width - line.cell_len), width - line.cell_len)
        if shown := one_line(hit.matched):
            excerpt.highlight_words([shown], "match")
        return line.append_text(excerpt)


def _trial_width(width: int) -> int:
    return max(_TRIAL_WIDTH, width // 4)


def _from_near_the_match(hit: Hit, width: int) -> str:
    start = hit.excerpt.find(one_line(hit.matched)[:20]) - width // 4
    return f"…{hit.excerpt[start + 1 :]}" if start > 0 and len(hit.excerpt) > width else hit.excerpt


class MatchesPane(BoardPane):
    id = "matches"
    hints = ("open", "down", "search", "save-search", "tag-matches")
    rows: HitRows
    fills_as_trials_are_read = False

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.rows = HitRows(board)
        self._typed = ""
        self._query = Query("")
        self._asked: list[str] = []
        self._results: dict[str, Searched] = {}

    def handlers(self) -> Handlers:
        return {"search": self._ask, "save-search": self._ask_name, "tag-matches": self._ask_tags}

    def count(self) -> int:
        return len(self._firsts())

    def callout(self, width: int) -> Sequence[Text]:
        if not self._typed:
            return super().callout(width)
        is_under_way = JOB in self.screen.jobs
        paths = self._results if is_under_way else self._asked
        rows = [self.board.known[path] for path in paths if path in self.board.known]
        counts, *unsearched = tally(rows, self._results)
        counts += ", so far" if is_under_way else ""
        room = max(width - len(counts) - 2, 0)
        lines = [Text.assemble((counts, "bold"), "  ", cell(self._typed, room, "quiet"))]
        return [*lines, *(line for words in unsearched for line in block_lines(Para(Strong(words, "medium")), width))]

    def selected_trials(self) -> list[Row]:
        hit = self.rows.selected
        if hit is None or hit.path not in self.board.known:
            return []
        return [self.board.known[hit.path]]

    def spot(self) -> Spot:
        hit = self.rows.selected
        if hit is None:
            return Spot()
        return Spot(step=hit.step, search_text=hit.matched.strip().partition("\n")[0], file=hit.file)

    def _firsts(self) -> dict[str, Hit]:
        return {path: each.hits[0] for path, each in self._results.items() if each.hits}

    def _ask(self) -> None:
        self.screen.ask("Search the trials shown", self._search, self._typed, _HELP)

    def _search(self, typed: str) -> None:
        if not typed:
            return
        query, is_plain = typed_query(typed)
        begin = partial(self._begin, typed, query, is_plain)
        if self.board.is_listed and not self.board.filter_text:
            begin()
        else:  # Which trials are shown is not known yet.
            self.board.once_read(begin)

    def _begin(self, typed: str, query: Query, is_plain: bool) -> None:
        paths = [Path(row.path) for row in self.board.shown]

        def work(job: Job) -> None:
            for done, searched in enumerate(search_trials(paths, query, job.cancelled), 1):
                job.send(partial(self._found, job, searched))
                job.progress(f"Searched {done:,} of {len(paths):,}, esc stops")

        self.rows = HitRows(self.board)
        self.rows.empty = "No match so far."
        self._typed, self._query = typed, query
        self._asked, self._results = list(map(str, paths)), {}
        done = partial(self._searched, is_plain)
        self.screen.jobs.start(JOB, work, done, "Searching, esc stops", failed=self._stopped, holds_keys=True)
        self.screen.show_tab(self.id)

    def _found(self, job: Job, searched: Searched) -> None:
        self._results[searched.path] = searched
        if not searched.hits:
            return
        self.rows.items += searched.hits
        self.screen.redraw()
        if not self.board.is_awaited_whole():
            job.holds_keys = False

    def _searched(self, is_plain: bool, _: None) -> None:
        self.rows.empty = HitRows.empty
        self.screen.redraw()
        if is_plain:
            self.screen.tell("That is no regular expression, so it was searched for as plain text.")
        elif not self.rows.items and not any(each.problem for each in self._results.values()):
            self.screen.tell(f"No match for {self._typed}.")

    def _stopped(self, problem: str) -> None:
        self.screen.redraw()
        self.screen.complain(problem)

    def _ask_name(self) -> None:
        if not self._query.pattern:
            self.screen.tell(f"Search first, with {self.screen.key_for('search')}.")
            return
        words = re.findall(r"[^\W_]+", re.sub(r"\\\w", " ", self._query.pattern).lower())
        self.screen.ask("Save the search as a rule named", self._save, " ".join(words[:4])[:50])

    def _save(self, name: str) -> None:
        from review.jobs.saved_searches import with_saved_search

        settings = self.screen.settings = with_saved_search(self.screen.settings, self._query, name)
        self.board.watcher.review_again()
        self.screen.tell(f"Saved {settings.rules[-1].id} in {settings.source}")

    def _ask_tags(self) -> None:
        screen = self.screen
        if JOB in screen.jobs:
            screen.tell("The search has not finished.")
        elif count := self.count():
            hint = "type a tag; each trial gets a note with it"
            screen.ask(f"Tag the {counted(count, 'trial')} that matched", self._tag, hint=hint)
        else:
            screen.tell(f"There is no match to tag. {screen.key_for('search')} searches.")

    def _tag(self, typed: str) -> None:
        from review.jobs.saved_searches import tag_match
        from review.jobs.scan import row_of_trial

        query, known, settings = self._query, self.board.known, self.screen.settings
        if not (tags := tags_in(typed, ())):
            raise InputError("type a tag")
        firsts = [(known[path], hit) for path, hit in self._firsts().items() if path in known]
        fingerprints = fingerprints_of(known.values())

        def work(job: Job) -> str:
            for row, hit in firsts:
                trial = tag_match(row, hit, query, tags, settings, fingerprints)
                job.send(partial(self.board.watcher.take_newer, row_of_trial(trial, settings)))
            return f"Tagged {counted(len(firsts), 'trial')}."

        self.screen.jobs.start("tag", work, self.screen.tell, "Tagging…", holds_keys=True, vital=True)
