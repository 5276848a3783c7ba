"""python -m scripts.demo_runs [FOLDER]"""

import argparse
import shutil
from pathlib import Path

from scripts.demo_runs.harbor import TASKS_FOLDER, job_files, task_files
from scripts.demo_runs.stories import JOBS, read_tasks

DEMO_RUNS = Path(__file__).parents[2] / "demo_runs"


def write_jobs(folder: Path) -> None:
    """Replace each job's own folder and the tasks', and nothing beside them."""
    tasks = read_tasks()
    folders = {job.name: job_files(job, tasks) for job in JOBS} | {TASKS_FOLDER: task_files(tasks)}
    for own, files in folders.items():
        if (folder / own).exists():
            shutil.rmtree(folder / own)
        for name, text in files.items():
            path = folder / own / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m scripts.demo_runs", description="Write the demo's made-up jobs.")
    parser.add_argument("folder", nargs="?", type=Path, default=DEMO_RUNS, help="default: the repository's demo_runs")
    write_jobs(parser.parse_args().folder)
