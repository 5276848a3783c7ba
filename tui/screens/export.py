"""Asking where to export a document, and writing it there in the background."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from parsers.files.text import InputError, printable
from review.report.document import Document
from review.report.markdown import markdown
from review.report.masking import Mask
from review.store.files import refuse_what_is_read, write_whole
from tui.screens.base import DeskScreen
from tui.work import Job


def offer_export(
    screen: DeskScreen, name: str, build: Callable[[Job, Mask], Document], sources: Sequence[Path]
) -> None:
    """`sources` are the trials that the document is about."""
    app = screen.app
    suggested = _unused_name(name)
    may_overwrite: set[Path] = set()

    def submit(text: str) -> None:
        path = Path(os.path.expanduser(text.strip() or suggested))
        if os.path.isdir(path):
            path /= suggested
        if path.suffix.lower() == ".csv":
            raise InputError("This writes Markdown. `trialdesk export PATH --format csv` writes a CSV.")
        refuse_what_is_read(path, screen.settings, sources)
        if os.path.lexists(path) and path not in may_overwrite:
            may_overwrite.add(path)
            raise InputError(f"{path} exists. Enter again overwrites it.")

        def write(job: Job) -> str:
            mask = Mask(screen.settings)
            write_whole(path, markdown(mask.document(build(job, mask))), overwrite=path in may_overwrite)
            return f"Exported, with {mask.in_words}, to {path}" if mask.count else f"Exported to {path}"

        screen.jobs.start(f"export {path}", write, written, "Exporting…", vital=True)

    def written(words: str) -> None:
        if screen in app.screen_stack:
            screen.tell(words)
        else:
            app.notify(printable(words), markup=False)

    screen.ask("Export to", submit, suggested)


def _unused_name(name: str) -> str:
    stem = re.sub(r"[^\w.-]+", "-", name).strip("-.")[:100] or "review"
    file_name = f"{stem}.md"
    number = 1
    while os.path.lexists(file_name):
        number += 1
        file_name = f"{stem}-{number}.md"
    return file_name
