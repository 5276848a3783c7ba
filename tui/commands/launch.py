"""Opening the app, and closing it on a signal."""

import gc
import os
import signal
import sys
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from parsers.discover import discover
from parsers.files.opening import is_piped
from parsers.files.text import InputError
from parsers.layouts import job_folder_of, layout_of
from review.store.settings import Settings
from tui.commands.inputs import Options, calls_named, one_trial_at, settings_from, trials_at

if TYPE_CHECKING:
    from tui.app import TrialDesk
    from tui.screens.base import DeskScreen

_DEMO_FOLDERS = ("demo_runs", "sample_runs")
_MOST_LOOKED_AT = 50
_FEW = 12
_ENDING_SIGNALS = {"SIGTERM", "SIGHUP", "SIGINT"}
_KILLED = 128
"""A shell adds this to the number of the signal that ended a program."""


def make_app(path: Path, settings: Settings, call: str | None = None) -> "TrialDesk":
    if call is not None:
        screen = _trial(one_trial_at(path), settings, call)
    else:
        first, *others = trials_at(path, 2)
        screen = _board(path, settings) if others or _is_a_live_job(path, first) else _trial(first, settings)
    from tui.app import TrialDesk

    return TrialDesk(settings, screen)


def make_demo(settings: Settings) -> "TrialDesk":
    from tui.app import TrialDesk
    from tui.screens.board.screen import BoardScreen

    installed_in = Path(__file__).parents[2]
    return TrialDesk(settings, BoardScreen(settings, "demo", [installed_in / name for name in _DEMO_FOLDERS]))


def launch(path: Path | None, options: Options) -> None:
    os.environ.setdefault("TEXTUAL_FPS", "240")  # A key waits for the next frame; frames are drawn only on change.
    settings = settings_from(options)
    app = make_app(path, settings, options.get("call")) if path else make_demo(settings)
    if path and is_piped(path) and not os.isatty(0) and os.isatty(2):
        os.dup2(2, 0)  # The pipe has been read, so keys can come from the terminal that the app draws on.
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise InputError("the app needs a terminal; `trialdesk show`, `scan` and `export` work without one")
    _run(app)
    if app.crash:
        raise RuntimeError(app.crash) from app.crash
    if app.return_code == 1:
        raise RuntimeError("the app stopped on an error")
    if app.return_code:
        sys.exit(app.return_code)


def _is_a_live_job(path: Path, only_trial: Path) -> bool:
    layout = layout_of(only_trial)
    is_a_job = only_trial.is_dir() and layout.job_log and (path / layout.job_log).exists()
    return bool(is_a_job) and not (only_trial / layout.files.result).exists()


def _board(path: Path, settings: Settings) -> "DeskScreen":
    from tui.screens.board.screen import BoardScreen

    folder = Path(os.path.abspath(path))
    return BoardScreen(settings, folder.name or str(folder), [folder], on_causes=_has_causes_to_rank(path))


def _has_causes_to_rank(path: Path) -> bool:
    """Loose transcripts, and a few jobs of one trial each, have no causes to rank."""
    folders = list(filter(Path.is_dir, islice(discover(path), _MOST_LOOKED_AT)))
    return len(folders) > _FEW or any(first == second for first, second in pairwise(map(job_folder_of, folders)))


def _trial(path: Path, settings: Settings, call: str | None = None) -> "DeskScreen":
    from parsers.trial import TrialReader, is_large

    reader = TrialReader(path, settings.tasks)
    # A large one is read inside the app, with progress, unless a call's number has to be checked first.
    trial = None if call is None and is_large(path) else reader.read()
    number = calls_named(call, trial)[0].n if trial and call is not None else ""
    if trial and settings.submission:
        from review.review import workspace_of
        from review.store.notes import Annotations

        workspace_of(trial, settings, Annotations())  # A wrong name is refused before the app opens.
    from tui.screens.trial.screen import TrialScreen  # Bad input is reported without waiting for Textual's import.

    return TrialScreen(settings, reader, trial, call=number)


def _run(app: "TrialDesk") -> None:
    """A signal that ends programs quits the app, which gives the terminal back. A second one kills it."""
    import asyncio

    loop = asyncio.new_event_loop()

    def end(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if os.isatty(0) and loop.is_running():
            loop.call_soon_threadsafe(app.exit, None, _KILLED + number)
        else:  # There is nothing to give back, and drawing to a terminal that has gone would block.
            signal.raise_signal(number)

    for each in signal.Signals:
        if each.name in _ENDING_SIGNALS and signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, end)
    gc.freeze()  # The imports are here to stay, and a first collection of them would hold up the first frame.
    app.run(loop=loop)
