"""The report that an unexpected error leaves behind."""

import platform
import traceback
from datetime import UTC, datetime

import platformdirs

from parsers.files.text import InputError, one_line
from review import __version__
from review.secrets.known import Secrets
from review.store.files import PRIVATE, write_whole
from review.store.settings import APP


def report_crash(error: BaseException, name: str = "") -> str:
    """Save the traceback, and return one line for the user. A bug that recurs can keep one report under a `name`."""
    message, trace = Secrets().masked((str(error), "".join(traceback.format_exception(error))))
    name = name or f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
    path = platformdirs.user_state_path(APP) / f"crash-{name}.txt"
    summary = f"trialdesk hit a bug ({type(error).__name__}: {one_line(message, 120)})."
    header = f"trialdesk {__version__}, Python {platform.python_version()}, {platform.platform()}\n\n"
    try:
        write_whole(path, header + trace, mode=PRIVATE)
    except InputError:
        return summary
    return f"{summary} Saved notes are safe. The report is in {path}"
