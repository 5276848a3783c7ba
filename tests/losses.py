"""Lost trials, and what pytest prints about them."""

import json
import textwrap

from tests.build import review_of, trial_folder

TASK = "Write a program in /app/tally.py that counts the words in /app/words.txt. Save its result in /app/counts.json."


def failure(name, source, error, more="", place="/tests/test_outputs.py:9: AssertionError"):
    """One test's section, in pytest's long form. `error` has the lines that pytest marks with E."""
    marked = textwrap.indent(error, "E       ", lambda line: True)
    section = f"______ {name} ______\n\n    def {name}():\n>       {source}\n{marked}\n\n{place}\n{more}"
    return name, section, error.partition("\n")[0]


def pytest_output(*failures, passed=1):
    lines = ["====== test session starts ======", f"collected {len(failures) + passed} items", ""]
    lines += [f"../tests/test_outputs.py {'.' * passed}{'F' * len(failures)} [100%]", ""]
    if failures:
        lines += ["====== FAILURES ======", *(section for _, section, _ in failures)]
    lines.append("====== short test summary info ======")
    lines += [f"PASSED ../tests/test_outputs.py::test_fine_{number}" for number in range(passed)]
    lines += [f"FAILED ../tests/test_outputs.py::{name} - {error}" for name, _, error in failures]
    counts = [f"{count} {word}" for count, word in ((len(failures), "failed"), (passed, "passed")) if count]
    return "\n".join([*lines, f"====== {', '.join(counts)} in 0.10s ======", ""])


def missing(name="test_exists", path="/app/counts.json"):
    return failure(name, f'open("{path}")', f"FileNotFoundError: [Errno 2] No such file or directory: '{path}'")


def wrong(name="test_total", got=41):
    return failure(name, "assert total('/app/counts.json') == 42", f"assert {got} == 42")


def crash(name="test_runs", line=2, source="print(totl)", error="NameError: name 'totl' is not defined"):
    """The test ran the agent's program, and quotes its traceback."""
    traceback = f'Traceback (most recent call last):\n  File "/app/tally.py", line {line}, in <module>\n    {source}'
    return failure(
        name, "assert run.returncode == 0, run.stderr", f"AssertionError: {traceback}\n{error}\nassert 1 == 0"
    )


def raised(name, message, traceback=""):
    """The field of a result that records an exception."""
    return {"exception_info": {"exception_type": name, "exception_message": message, "exception_traceback": traceback}}


def lost_trial(folder, *steps, files=None, options=None, **fields):
    """`files` are added to its folder, and `options` are those that Harbor gave the agent."""
    fields = {"reward": 0, "stdout": pytest_output(missing()), "prompt": TASK, **fields}
    trial_folder(folder, *steps, **fields)
    if options:
        files = {**(files or {}), "config.json": json.dumps({"agent": {"kwargs": options}})}
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def lost(tmp_path, *steps, **fields):
    return review_of(lost_trial(tmp_path / "job/tally__1", *steps, **fields))
