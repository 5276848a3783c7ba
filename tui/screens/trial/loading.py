"""Reading a trial in the background, and again whenever its files change."""

import os
import threading
from collections.abc import Callable
from functools import partial

from parsers.files.text import InputError
from parsers.identity import is_another_attempt
from parsers.model import Trial
from parsers.trial import TrialReader, is_large, load_first_steps
from review.review import Review, review_trial, unjudged
from review.store.settings import Settings
from tui.screens.base import DeskScreen
from tui.work import Job

POLL_SECONDS = 1.0
JOB = "load"

_LONGEST_DRAWING = 0.5


class Loader:
    """`arrived` is given each review. `failed` is given why the first reading failed."""

    def __init__(
        self,
        screen: DeskScreen,
        reader: TrialReader,
        arrived: Callable[[Review], object],
        failed: Callable[[str], object],
    ) -> None:
        self._screen = screen
        self._reader = reader
        self._arrived = arrived
        self._failed = failed
        self._last_problem = ""

    def load(self, begun: Callable[[Review], object] | None) -> None:
        """`begun` is given the first steps of a large trial, before the rest is read."""
        self._start(partial(self._read, begun))

    def review(self, shown: Trial) -> None:
        """For a trial that is read already, and whose steps are about to be drawn."""
        self._start(partial(self._review_once_drawn, shown))

    def _start(self, work: Callable[[Job], Review]) -> None:
        job = self._screen.jobs.start(JOB, work, self._arrived, "Reading…", failed=self._failed, holds_keys=True)
        job.cancellable_from = 0  # However early it was typed, Esc would have left the trial.

    def follow(self, shown: Trial) -> None:
        """Look whether the files have changed since `shown` was read."""
        if JOB not in self._screen.jobs:
            work = partial(self._read_again, shown, self._screen.settings)
            self._screen.jobs.start(JOB, work, self._followed, failed=self._gone)

    def _read(self, begun: Callable[[Review], object] | None, job: Job) -> Review:
        if begun and is_large(self._reader.path):
            self._send_first_steps(begun, job)
        trial = self._reader.read(lambda done: job.progress(f"Reading… {done:.0%}"))
        job.progress("Applying the rules…")
        return _warmed(review_trial(trial, self._screen.settings))

    def _review_once_drawn(self, trial: Trial, job: Job) -> Review:
        self._wait_for_drawing(job)
        return _warmed(review_trial(trial, self._screen.settings))

    def _send_first_steps(self, begun: Callable[[Review], object], job: Job) -> None:
        try:
            trial = load_first_steps(self._reader.path)
        except InputError:
            return  # The whole reading will say why.
        if trial.calls:
            job.send(partial(begun, unjudged(trial, self._screen.settings)))
            self._wait_for_drawing(job)

    def _wait_for_drawing(self, job: Job) -> None:
        """Working on would take most of the interpreter's time from that."""
        drawn = threading.Event()
        job.send(partial(self._screen.call_after_refresh, drawn.set))
        drawn.wait(_LONGEST_DRAWING)

    def _read_again(self, shown: Trial, settings: Settings, job: Job) -> Review | None:
        if not self._reader.changed():
            return None
        trial = self._reader.read(growing=True)
        if _is_being_deleted(shown, trial):
            raise InputError(f"{shown.transcript} does not exist")
        return _warmed(review_trial(trial, settings))

    def _followed(self, review: Review | None) -> None:
        if review:
            self._last_problem = ""
            self._arrived(review)

    def _gone(self, problem: str) -> None:
        if problem != self._last_problem:
            self._last_problem = problem
            self._screen.complain(f"{problem}. What was read stays on screen, and notes are still saved.")


def _is_being_deleted(before: Trial, now: Trial) -> bool:
    """Whether the transcript has gone, with no sign yet of a retry in its place."""
    if before.transcript is None or os.path.exists(before.transcript):
        return False
    if not is_another_attempt(before, now):
        return True
    began_since = (now.identity.started_at or 0) > (before.read_at or 0)
    return now.session is None and not began_since


def _warmed(review: Review) -> Review:
    """Work out, off the UI thread, what the first screen would ask for."""
    _ = review.timeline.places, review.timeline.long_calls, review.verdict, review.case.budget, review.failures
    return review
