"""What pytest would print about a story's work."""

import textwrap

from scripts.demo_runs.stories import Story, Task

_WIDTH = 80
_FILE = "../tests/test_outputs.py"


def pytest_output(task: Task, story: Story, seconds: float) -> str:
    errors = _errors(task, story)
    passed = [name for name in task.tests if name not in errors]
    marks = "".join("F" if name in errors else "." for name in task.tests)
    lines = [_rule("test session starts"), "platform linux -- Python 3.12.8, pytest-8.4.1, pluggy-1.6.0"]
    lines += ["rootdir: /tests", f"collected {len(task.tests)} items", ""]
    lines += [f"{_FILE} {marks}".ljust(_WIDTH - 7) + "[100%]", ""]
    if errors:
        lines.append(_rule("FAILURES"))
    for name, error in errors.items():
        lines += _failure(task, story, name, error)
    lines.append(_rule("short test summary info"))
    lines += [f"PASSED {_FILE}::{name}" for name in passed]
    lines += [f"FAILED {_FILE}::{name} - {error.splitlines()[0]}" for name, error in errors.items()]
    counts = [f"{len(names)} {word}" for names, word in ((errors, "failed"), (passed, "passed")) if names]
    lines.append(_rule(f"{', '.join(counts)} in {seconds:.2f}s"))
    return "\n".join(lines) + "\n"


def _errors(task: Task, story: Story) -> dict[str, str]:
    if story.missing:
        return dict.fromkeys(task.tests, f"FileNotFoundError: [Errno 2] No such file or directory: '{story.missing}'")
    return story.failed


def _failure(task: Task, story: Story, name: str, error: str) -> list[str]:
    first_line = 10 + 5 * list(task.tests).index(name)
    if story.missing:
        source, place = [f">       {task.load}"], f"{first_line}: FileNotFoundError"
    else:
        source, place = [f"        {task.load}", f">       {task.tests[name]}"], f"{first_line + 1}: AssertionError"
    marked = textwrap.indent(error, "E       ")
    return [_rule(name, "_"), "", f"    def {name}():", *source, marked, "", f"/tests/test_outputs.py:{place}"]


def _rule(title: str, mark: str = "=") -> str:
    return f" {title} ".center(_WIDTH, mark)
