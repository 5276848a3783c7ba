"""Slow work in named, exclusive thread workers, which answer with messages and never block a key."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from textual.message import Message
from textual.worker import get_current_worker

from parsers.files.text import InputError, printable

if TYPE_CHECKING:
    from textual.widget import Widget

    WidgetMixin = Widget
else:  # Textual takes styles and bindings from a class's first widget base, which a mixin must not be.
    WidgetMixin = object

_T = TypeVar("_T")
_PROGRESS_INTERVAL = 0.1


class Stopped(Exception):
    """The job was cancelled."""


@dataclass
class Answered(Message, bubble=False):
    job: "Job"
    then: Callable[[], object]
    last: bool = False


class Job:
    """What the work is given, for asking whether to go on and for answering."""

    def __init__(self, owner: "Working", name: str, label: str) -> None:
        self.name, self.label = name, label
        self.stopped = False
        self._owner = owner
        self._told_at = 0.0

    def cancelled(self) -> bool:
        return self.stopped or get_current_worker().is_cancelled

    def send(self, then: Callable[[], object], last: bool = False) -> None:
        """Have the UI thread do something, unless the job is cancelled first."""
        self._owner.post_message(Answered(self, then, last))

    def progress(self, text: str) -> None:
        """Show how far the work is. Raises `Stopped` once the job is cancelled."""
        if self.cancelled():
            raise Stopped
        if time.monotonic() - self._told_at > _PROGRESS_INTERVAL:
            self._told_at, self.label = time.monotonic(), text
            self.send(partial(self._owner.show_progress, text))


class Working(WidgetMixin):
    """A widget or screen that runs jobs. Starting one cancels the last of the same name."""

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[str, Job] = {}

    def start(
        self,
        name: str,
        work: Callable[[Job], _T],
        done: Callable[[_T], object],
        label: str = "",
        failed: Callable[[str], object] | None = None,
    ) -> None:
        self.cancel(name)
        job = self.jobs[name] = Job(self, name, label)

        def run() -> None:
            try:
                job.send(partial(done, work(job)), last=True)
            except Stopped:
                return
            except InputError as error:
                job.send(partial(failed or self.complain, str(error)), last=True)

        self.run_worker(run, name, name, thread=True)
        self.show_progress(label)

    def cancel(self, name: str) -> bool:
        job = self.jobs.pop(name, None)
        if job:
            job.stopped = True
            self.show_progress("")
        return job is not None

    def show_progress(self, text: str) -> None:
        """Called when a job starts, gets further or ends."""

    def complain(self, message: str) -> None:
        self.notify(printable(message), severity="error", markup=False, timeout=10)

    def on_answered(self, answer: Answered) -> None:
        if answer.job.stopped:
            return
        if answer.last:
            self.cancel(answer.job.name)
        answer.then()
