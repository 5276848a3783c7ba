"""Slow work in named threads, which answer on the UI thread and never block it."""

import atexit
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from textual.app import App
from textual.widget import Widget

from parsers.files.text import InputError, printable

_T = TypeVar("_T")
_PROGRESS_INTERVAL = 0.1
_ERROR_SECONDS = 10


class Stopped(Exception):
    """The job was cancelled."""


def complain(app: App[Any], message: str) -> None:
    app.notify(printable(message), severity="error", markup=False, timeout=_ERROR_SECONDS)


class Job:
    """What the work is given, for asking whether to go on and for answering."""

    def __init__(self, app: App[Any], name: str, label: str, changed: Callable[[], object]) -> None:
        self.name = name
        self.label = label
        self.holds_keys = False
        self.vital = False
        self.cancellable_from = time.monotonic()
        """An Esc that was typed before this time was meant for whatever comes after the job."""
        self.stopped = False
        self._app = app
        self._changed = changed
        self._told_at = 0.0

    def cancelled(self) -> bool:
        return self.stopped or self._app.return_code is not None

    def send(self, then: Callable[[], object]) -> None:
        """Have the UI thread do something, unless the job is cancelled first."""
        self._app.call_later(self._unless_stopped, then)

    def progress(self, text: str) -> None:
        """Show how far the work is. Raises `Stopped` once the job is cancelled."""
        if self.cancelled():
            raise Stopped
        if time.monotonic() - self._told_at > _PROGRESS_INTERVAL:
            self._told_at = time.monotonic()
            self.label = text
            self.send(self._changed)

    def _unless_stopped(self, then: Callable[[], object]) -> None:
        if not self.cancelled():
            then()


class Jobs:
    """The jobs of one widget or screen. `changed` is called when one starts, gets further or ends."""

    def __init__(self, owner: Widget, changed: Callable[[], object]) -> None:
        self.keys_spoiled_at = 0.0
        self._owner = owner
        self._changed = changed
        self._by_name: dict[str, Job] = {}

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    @property
    def holding(self) -> Job | None:
        """The job that keys must wait for."""
        for job in self._by_name.values():
            if job.holds_keys:
                return job
        return None

    @property
    def label(self) -> str:
        """What the newest job that has a label is doing."""
        for job in reversed(self._by_name.values()):
            if job.label:
                return job.label
        return ""

    def start(
        self,
        name: str,
        work: Callable[[Job], _T],
        done: Callable[[_T], object],
        label: str = "",
        *,
        failed: Callable[[str], object] | None = None,
        holds_keys: bool = False,
        vital: bool = False,
    ) -> Job:
        """Start a job, cancelling the last of the same name.

        With `holds_keys`, keys typed meanwhile act after `done`. A `vital` job runs to its end even where its screen is
        closed or the app quits: that is why these are plain threads, and not Textual's workers.
        """
        self.cancel(name)
        job = Job(self._owner.app, name, label, self._changed)
        job.holds_keys = holds_keys
        job.vital = vital
        self._by_name[name] = job
        failed = failed or partial(complain, self._owner.app)
        threading.Thread(target=self._run, args=(job, work, done, failed), name=name).start()
        self._changed()
        return job

    def cancel(self, name: str) -> bool:
        job = self._by_name.get(name)
        if job is None:
            return False
        self._end(job)
        return True

    def spoil_waiting_keys(self) -> None:
        """What the keys typed so far were meant for will never come, so they must not act on anything else."""
        self.keys_spoiled_at = time.monotonic()

    def close(self) -> None:
        """Called when the owner goes."""
        for job in self._by_name.values():
            if not job.vital:
                job.stopped = True

    def _run(
        self, job: Job, work: Callable[[Job], _T], done: Callable[[_T], object], failed: Callable[[str], object]
    ) -> None:
        try:
            result = work(job)
        except Stopped:
            return
        except InputError as error:
            job.send(partial(self._fail, job, failed, str(error)))
            if job.vital and job.cancelled() and not job.stopped:  # The app has quit, so it can't say so.
                atexit.register(print, printable(f"trialdesk: {error}"), file=sys.__stderr__)
        except Exception as bug:
            job.send(partial(_raise, bug))
        else:
            job.send(partial(self._answer, job, done, result))

    def _answer(self, job: Job, then: Callable[[_T], object], result: _T) -> None:
        self._end(job)
        then(result)

    def _fail(self, job: Job, failed: Callable[[str], object], problem: str) -> None:
        if job.holds_keys:
            self.spoil_waiting_keys()
        self._answer(job, failed, problem)

    def _end(self, job: Job) -> None:
        job.stopped = True
        del self._by_name[job.name]
        self._changed()
        self._owner.app.check_idle()  # The app plays the keys that waited once it is idle.


def _raise(bug: Exception) -> None:
    raise bug
