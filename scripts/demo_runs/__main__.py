"""python -m scripts.demo_runs [FOLDER]"""

import argparse
import shutil
from pathlib import Path

from scripts.demo_runs.harbor import job_files
from scripts.demo_runs.stories import JOBS, read_tasks

DEMO_RUNS = Path(__file__).parents[2] / "demo_runs"


def write_jobs(folder: Path) -> None:
    """Replace each job's own folder, and nothing beside it."""
    tasks = read_tasks()
    for job in JOBS:
        files = job_files(job, tasks)
        if (folder / job.name).exists():
            shutil.rmtree(folder / job.name)
        for name, text in files.items():
            path = folder / job.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m scripts.demo_runs", description="Write the demo's made-up jobs.")
    parser.add_argument("folder", nargs="?", type=Path, default=DEMO_RUNS, help="default: the repository's demo_runs")
    write_jobs(parser.parse_args().folder)
