"""Where the test data is. The recordings beside the checkout are optional."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RUNS = ROOT / "sample_runs"
TASK = RUNS / "tasks/query-optimize"
GOLDEN = TASK / "tests/golden.sql"
FORMATS = ROOT.parent / "shared/recorded/formats"
REAL = ROOT.parent / "shared/real"

needs_shared = pytest.mark.skipif(not (REAL.is_dir() and FORMATS.is_dir()), reason="../shared is absent")


def sample(name):
    return next(RUNS.glob(f"runs/*/*__{name}"))


def real(name):
    return next(REAL.glob(f"trials/*/*__{name}"))


def copy_of(name, folder, sessions=True):
    """A sample trial in a job of its own, with the task where its config expects it."""
    shutil.copytree(RUNS / "tasks", folder / "tasks", dirs_exist_ok=True)
    trial = Path(shutil.copytree(sample(name), folder / "runs/job" / sample(name).name))
    if not sessions:
        shutil.rmtree(trial / "agent/pi")
    return trial


def lone_stream(name, folder):
    return Path(shutil.copy(sample(name) / "agent/pi.txt", folder))


def case(name):
    return ROOT / "tests/cases" / name


def as_links(job, cache, shard=0):
    """The job as a download cache keeps it: every file is a link to a blob that is named by its digest."""
    for path in filter(Path.is_file, job.rglob("*")):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        blob, link = cache / "blobs" / digest[:shard] / digest, cache / "snapshots/main" / path.relative_to(job.parent)
        for each in (blob, link):
            each.parent.mkdir(parents=True, exist_ok=True)
        blob.write_bytes(path.read_bytes())
        link.symlink_to(os.path.relpath(blob, link.parent))
    return cache / "snapshots/main" / job.name
