"""The Trajectory tab of a trial that is still being read or reviewed."""

from review.review import Review
from tui.screens.tabbed import Pane
from tui.screens.trial.open_trial import OpenTrial
from tui.screens.trial.panes.trajectory.lines import TrajectoryRows
from tui.screens.trial.panes.trajectory.pane import TrajectoryPane, detail_of
from tui.widgets.pager import Detail

_MOVES_BACK = ("up", "page-up", "top", "detail-down", "detail-up")


class FirstStepsPane(Pane):
    id = TrajectoryPane.id
    title = TrajectoryPane.title
    hints = ("down", "back")
    rows: TrajectoryRows

    def __init__(self, review: Review) -> None:
        self.rows = TrajectoryRows(review)

    def detail(self) -> Detail:
        return detail_of(self.rows.entries[self.rows.cursor], self.rows, follow_up_key="")

    def hand_cursor_to(self, trial: OpenTrial) -> None:
        """A call is found by its number, since the whole trial may have more steps before it."""
        if self.rows.call:
            trial.go_to_call(self.rows.call.n)
        elif self.rows.cursor:
            trial.go_to(self.rows.entries[self.rows.cursor].place)

    def has_room_for(self, action_id: str, page_rows: int) -> bool:
        """Whether the action does here just what it would do in the whole trial."""
        moves_by = {"down": 1, "page-down": page_rows}
        if action_id in moves_by:
            return self.rows.cursor + moves_by[action_id] < len(self.rows)
        return action_id in _MOVES_BACK
