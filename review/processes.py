"""Starting worker processes safely from the command line and from inside the app."""

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import redirect_stderr
from multiprocessing import resource_tracker
from multiprocessing.context import SpawnContext


def process_context() -> SpawnContext:
    # The working directory may be a trial's folder: a worker must not import modules from it.
    os.environ["PYTHONSAFEPATH"] = "1"
    if os.name == "posix":
        with redirect_stderr(sys.__stderr__):  # The app replaces stderr with an object that has no descriptor.
            resource_tracker.ensure_running()
    return multiprocessing.get_context("spawn")


def follow_parent() -> None:
    """Called first in a worker: it leaves Ctrl-C to its parent, and ends when its parent does."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
