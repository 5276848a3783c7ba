"""Opening the app."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from parsers.files.text import MB, InputError
from review.store.settings import Settings
from tui.commands.inputs import Options, settings_from, trials_at

if TYPE_CHECKING:
    from tui.app import TrialDesk

_READ_AT_ONCE = 8 * MB
"""A trial up to this size is read before the app starts. A larger one is read inside it, with progress."""


def make_app(path: Path, settings: Settings) -> "TrialDesk":
    first, *others = trials_at(path, 2)
    if others or (first.is_dir() and (path / "job.log").exists() and not (first / "result.json").exists()):
        from tui.app import TrialDesk
        from tui.screens.board.screen import BoardScreen

        return TrialDesk(settings, BoardScreen(settings, Path(os.path.abspath(path))))
    from parsers.trial import TrialReader, file_states
    from review.review import review_trial

    reader = TrialReader(first, settings.tasks)
    small = sum(size for _, size, _ in file_states(first)) <= _READ_AT_ONCE
    review = review_trial(reader.read(), settings, with_sql=False) if small else None
    from tui.app import TrialDesk
    from tui.screens.trial.screen import TrialScreen

    return TrialDesk(settings, TrialScreen(settings, reader, review))


def launch(path: Path, options: Options) -> None:
    os.environ.setdefault("TEXTUAL_FPS", "240")  # A key waits for the next frame; frames are drawn only on change.
    app = make_app(path, settings_from(options))
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise InputError("the app needs a terminal; `trialdesk show`, `scan` and `export` work without one")
    app.run()
    if app.crash:
        raise RuntimeError(app.crash) from app.crash
