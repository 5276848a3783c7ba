import gc
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tui.cli import GC_THRESHOLDS

# The first two are as the program sets them. Without bytecode, each test that starts it would compile all of it.
gc.set_threshold(*GC_THRESHOLDS)
os.environ.setdefault("TEXTUAL_FPS", "240")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="module")
def short_collections():
    """pytest and Hypothesis ask for full collections, each of which would walk all that earlier tests have left."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own notes, settings or caches.

    Its folders are removed, since a later test's review would search them for other jobs.
    """
    home, cwd = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("cwd")
    monkeypatch.setenv("HOME", str(home))
    for kind in ("DATA", "CACHE", "CONFIG", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    monkeypatch.delenv("TRIALDESK_CONFIG", raising=False)
    monkeypatch.chdir(cwd)
    yield home
    for folder in (home, cwd):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def no_workers(request, monkeypatch):
    """Starting worker processes costs more than most tests do. Those that are about them are marked `real_workers`."""

    def in_this_process(job, paths, cancelled):
        return ((path, job([path])[0]) for path in paths if not cancelled())

    if "real_workers" not in request.keywords:
        monkeypatch.setattr("review.processes.in_workers", in_this_process)
