"""A task's folder, which every layout fills much alike. Its tests are read as text, and never run."""

import os
import re
from pathlib import Path

from parsers.files.text import InputError, read_text
from parsers.model import Task, TaskTest

SETTINGS = "task.toml"
GOLDEN_SQL = "tests/golden.sql"
_INSTRUCTION = "instruction.md"
_DOCKERFILES = ("environment/Dockerfile", "Dockerfile")
_INNER_FOLDERS = ("tests", "environment", "solution", "steps")
_MARKS = (SETTINGS, _INSTRUCTION, "task.yaml")
_TEST = re.compile(r"^[ \t]*(?:async[ \t]+)?def[ \t]+(test\w*)", re.M)
_TOP_LEVEL = re.compile(r"\n(?=[^\s)])")


def task_files(folder: Path | None) -> list[Path]:
    """Every file of a task that a review may read."""
    if folder is None:
        return []
    return [folder / SETTINGS, folder / _INSTRUCTION, folder / GOLDEN_SQL, *_test_files(folder)]


def is_of_a_task(path: Path) -> bool:
    folders = [each.parent for each in path.parents if each.name in _INNER_FOLDERS]
    return path.name in _MARKS or any(os.path.exists(folder / name) for folder in folders for name in _MARKS)


def task_in(folder: Path | None, warnings: list[str]) -> Task:
    """Without what its settings say."""
    if folder is None:
        return Task()
    return Task(
        folder=folder,
        instruction=text_in(folder / _INSTRUCTION, warnings),
        dockerfile=next((name for name in _DOCKERFILES if os.path.isfile(folder / name)), ""),
        golden_sql=folder / GOLDEN_SQL if os.path.exists(folder / GOLDEN_SQL) else None,
        tests=tuple(test for path in _test_files(folder) for test in _tests_in(text_in(path, warnings))),
    )


def text_in(path: Path, warnings: list[str]) -> str:
    try:
        return read_text(path) if os.path.isfile(path) else ""
    except InputError as error:
        warnings.append(f"the task's {path.name} was not read: {error}")
        return ""


def _test_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("tests/test*.py"))


def _tests_in(source: str) -> list[TaskTest]:
    parts = _TEST.split(source)[1:]
    return [TaskTest(name, _TOP_LEVEL.split(body, 1)[0]) for name, body in zip(parts[::2], parts[1::2], strict=True)]
