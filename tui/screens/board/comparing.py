"""Marking two trials or two arms on the board, and comparing them."""

from pathlib import Path
from typing import TYPE_CHECKING

from review.jobs.arms import Arm, arms_by
from review.jobs.survey import Survey
from review.jobs.versus import Versus, side_of, versus
from tui.screens.base import Handlers
from tui.screens.board.panes import BoardPane
from tui.screens.board.panes.causes import CausesPane
from tui.screens.board.panes.jobs import JobsPane
from tui.screens.board.panes.trials import TrialsPane
from tui.screens.board.state import Board
from tui.screens.tabbed import TabbedScreen

if TYPE_CHECKING:
    from review.report.masking import Mask


class Comparing:
    def __init__(self, board: Board) -> None:
        self._screen: TabbedScreen[BoardPane] = board.screen
        self._board = board
        self._jobs = board.screen.pane_of(JobsPane)

    def handlers(self) -> Handlers:
        return {"mark": self._mark, "compare": self._compare}

    def _mark(self) -> None:
        screen, board = self._screen, self._board
        if screen.pane is self._jobs and (arm := self._jobs.selected_arm()):
            board.marked_arms = _toggled(board.marked_arms, arm.term)
            self._marked("jobs", board.marked_arms)
        elif rows := screen.pane.selected_trials():
            board.marked = _toggled(board.marked, rows[0].path)
            screen.pane_of(TrialsPane).pin_cursor()
            self._marked("trials", board.marked)

    def _marked(self, what: str, marks: list[str]) -> None:
        self._screen.list.redraw()
        if len(marks) == 2:
            self._screen.tell(f"Two {what} are marked: {self._screen.key_for('compare')} compares them.")

    def _compare(self) -> None:
        from tui.screens.versus import trials_side_by_side

        screen, marked = self._screen, self._board.marked
        paths = marked + [row.path for row in screen.pane.selected_trials() if row.path not in marked]
        is_about_arms = isinstance(screen.pane, JobsPane | CausesPane)
        if is_about_arms and (self._board.marked_arms or len(paths) < 2):
            self._board.once_read(self._compare_arms)
        elif len(paths) < 2:
            screen.tell(f"Mark two trials first, with {screen.key_for('mark')}.")
        else:
            screen.app.push_screen(trials_side_by_side(screen.settings, Path(paths[0]), Path(paths[1])))

    def _chosen_arms(self) -> list[Arm]:
        """Those that are marked, then the one under the cursor. Of just two, neither needs a mark."""
        arms = {arm.term: arm for arm in self._jobs.arms()}
        terms = [term for term in self._board.marked_arms if term in arms]
        if len(arms) == 2:
            terms += arms
        elif self._screen.pane is self._jobs and (selected := self._jobs.selected_arm()):
            terms.append(selected.term)
        return [arms[term] for term in dict.fromkeys(terms)][:2]

    def _compare_arms(self) -> None:
        from tui.screens.versus import VersusScreen

        screen, survey = self._screen, self._board.survey
        arms = self._chosen_arms()
        if len(arms) < 2:
            screen.tell(
                f"Mark two jobs first: {screen.key_for('jobs')} lists them, and {screen.key_for('mark')} marks."
            )
            return

        def show(result: Versus) -> None:
            screen.app.push_screen(VersusScreen(screen.settings, result, survey.filter_text, exported))

        def exported(mask: "Mask") -> Versus:
            safe = mask.survey(survey.everything, survey.filter_text)
            return _versus(safe, [_same_arm(arm, safe) for arm in arms])

        screen.jobs.start("compare", lambda job: _versus(survey, arms), show, "Comparing…", holds_keys=True)


def _versus(survey: Survey, arms: list[Arm]) -> Versus:
    return versus(
        *(side_of(arm.title if arm.key else arm.name, survey.arms_within(arm), survey.records) for arm in arms)
    )


def _same_arm(arm: Arm, other: Survey) -> Arm:
    """In a survey of the same trials, where a config value in its name may be hidden."""
    arms = arms_by(arm.key, other.arms) if arm.key else other.arms
    return next((each for each in arms for row in each.rows if row.path == arm.rows[0].path), arm.narrowed([]))


def _toggled(marks: list[str], name: str) -> list[str]:
    """A third mark takes the place of the first."""
    if name in marks:
        return [each for each in marks if each != name]
    return [*marks[-1:], name]
