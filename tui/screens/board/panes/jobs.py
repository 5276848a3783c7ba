"""The Jobs tab: each job's totals."""

from functools import partial

from review.report.jobs import scoreboard
from tui.screens.board.pane import BoardPane
from tui.widgets.pager import Detail

_MANY_TRIALS = 2000


class JobsPane(BoardPane):
    id = "jobs"
    title = "Jobs"
    hints = ("down", "filter", "export")

    def detail(self) -> Detail:
        shown = self.board.shown
        if not shown:
            return super().detail()
        return Detail(None, partial(scoreboard, shown), heavy=len(shown) > _MANY_TRIALS)
