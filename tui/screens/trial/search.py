"""Searching a trial: through its steps from a list, or within the document that has the keys."""

from collections.abc import Callable
from functools import partial

from tui.screens.base import Handlers
from tui.screens.trial.open_trial import OpenTrial
from tui.work import Job

JOB = "search"


class Search:
    """`here` gives the place of the step under the trajectory's cursor."""

    def __init__(self, trial: OpenTrial, here: Callable[[], int]) -> None:
        self._trial = trial
        self._screen = trial.screen
        self._here = here

    def handlers(self) -> Handlers:
        return {"search": self._ask, "next-match": partial(self._next, 1), "previous-match": partial(self._next, -1)}

    @property
    def _is_for_steps(self) -> bool:
        pane = self._screen.pane
        return pane.rows is not None and not pane.searches_its_detail

    def _ask(self) -> None:
        from tui.dialogs.prompt import Prompt

        screen = self._screen
        in_steps = self._is_for_steps

        def submit(text: str) -> None:
            screen.search_text = text
            screen.show_detail()
            screen.hints.redraw()
            if text and in_steps:
                self._search_steps(direction=1, first_distance=0)

        where = "in the reasoning, commands and output" if in_steps else "in this tab"
        screen.app.push_screen(Prompt(f"Search {where}", submit, screen.search_text))

    def _next(self, direction: int) -> None:
        screen = self._screen
        if not screen.search_text:
            self._ask()
        elif self._is_for_steps and screen.focused is not screen.pager:
            self._search_steps(direction, first_distance=1)
        elif not screen.pager.next_match(direction):
            screen.tell(f"No match for {screen.search_text} here.")

    def _search_steps(self, direction: int, first_distance: int) -> None:
        from review.search.passages import holds_text  # The first screen doesn't wait for this import.

        steps = self._trial.review.timeline.steps
        query = self._screen.search_text
        here = self._here()

        def find(job: Job) -> int | None:
            if not steps:
                return None
            for distance in range(first_distance, len(steps) + 1):
                job.progress(f"Searching… {distance / len(steps):.0%}, esc stops")
                place = (here + direction * distance) % len(steps)
                _, step = steps[place]
                if holds_text(step, query):
                    return place
            return None

        def found(place: int | None) -> None:
            if place is None:
                self._screen.tell(f"No match for {query}.")
            else:
                self._trial.go_to(place)

        self._screen.jobs.start(JOB, find, found, holds_keys=True)
