"""The Matches tab, and the search of all trials that fills it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from parsers.files.text import one_line
from review.jobs.row import Row
from review.jobs.search import Hit, Searched, search_trials, tally, typed_query
from review.report.document import Para, Strong
from review.search.matching import Query
from tui.cells import name_cell
from tui.render import block_lines, cell, tone_of
from tui.screens.base import Handlers
from tui.screens.board.pane import BoardPane, Spot
from tui.screens.board.state import Board
from tui.screens.board.watching import once_read
from tui.screens.tabbed import TabbedScreen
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
    title = "Matches"
    hints = ("open", "down", "search", "save-search", "tag-matches")
    rows: HitRows
    fills_as_trials_are_read = False

    def __init__(self, screen: TabbedScreen[Any], board: Board) -> None:
        super().__init__(screen, board)
        self.rows = HitRows(board)
        self._typed = ""
        self.query = Query("")
        self._asked: list[str] = []
        self._results: dict[str, Searched] = {}

    def handlers(self) -> Handlers:
        return {"search": self._ask}

    def count(self) -> int:
        return len(self.firsts())

    def callout(self, width: int) -> Sequence[Text]:
        if not self._typed:
            return []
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

    def firsts(self) -> dict[str, Hit]:
        """Each matching trial's first match."""
        return {path: each.hits[0] for path, each in self._results.items() if each.hits}

    def _ask(self) -> None:
        from tui.dialogs.prompt import Prompt

        self.screen.app.push_screen(Prompt("Search the trials shown", self._search, self._typed, _HELP))

    def _search(self, typed: str) -> None:
        if not typed:
            return
        query, is_plain = typed_query(typed)
        begin = partial(self._begin, typed, query, is_plain)
        if self.board.is_listed and not self.board.filter_text:
            begin()
        else:  # Which trials are shown is not known yet.
            once_read(self.screen, self.board, begin)

    def _begin(self, typed: str, query: Query, is_plain: bool) -> None:
        paths = [Path(row.path) for row in self.board.shown]

        def work(job: Job) -> None:
            for done, searched in enumerate(search_trials(paths, query, job.cancelled), 1):
                job.send(partial(self._found, job, searched))
                job.progress(f"Searched {done:,} of {len(paths):,}, esc stops")

        self.rows = HitRows(self.board)
        self.rows.empty = "No match so far."
        self._typed, self.query = typed, query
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
        if not self.board.is_awaited_whole(self.screen.waiting_keys):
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
