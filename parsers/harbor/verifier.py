"""The verifier's files: pytest's output, its CTRF report and the reward."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from parsers.files.folders import tail_of
from parsers.files.json_values import dig, number, objects, read_json, string
from parsers.files.links import LEADS_OUT, is_in_trial
from parsers.files.opening import plain_or_packed
from parsers.files.text import MB, InputError, printable
from parsers.harbor.plain_output import failed_set_up
from parsers.harbor.pytest_output import explained, runs_in, short_name, status_of, tally
from parsers.harbor.record import Record, limit_in, named_rewards, reward_in
from parsers.model import TestResult, Verifier

MAX_OUTPUT = 4 * MB
TEST_OUTPUT = "verifier/test-stdout.txt"

_NO_TESTS = (
    r"(?m)^.{0,200}(?:\b(?:uvx|pytest): (?:command )?not found|No module named '?pytest\b|\bno tests ran in \d"
    r"|Interrupted: \d+ errors? during collection).{0,200}$"
)
_NO_INTERPRETER = (
    r"(?m)^.{0,200}\b(?:uv|python3?|pip3?): (?:command )?not found.{0,200}$"
    r"|^ *(?:(?:error:|\xd7) (?:Failed to (?:download|fetch|install|prepare)|Request failed|No solution found)"
    r"|Caused by: |Current directory does not exist).{0,200}$"
)
_LAST_LINES = 3


def read_verifier(record: Record, parts: list[Path], warnings: list[str]) -> Verifier:
    """`parts` are the trial's folder, or the folder of each step. The last one says how the verifier ended."""
    runs = [(part.name, _read_run(record.folder, part / "verifier", warnings)) for part in parts]
    runs = [(name, run) for name, run in runs if run != Verifier()] or runs
    last = runs[-1][1]._replace(killed=_was_killed(record))
    if len(runs) == 1:
        return last
    output = "\n".join(f"── step {name} ──\n{run.output}" for name, run in runs)
    return last._replace(output=output, tests=tuple(test for _, run in runs for test in run.tests))


def _was_killed(record: Record) -> bool:
    if record.result and record.result.exception == "VerifierTimeoutError":
        return True
    return bool(_logged_timeout(record))


def logged_limit(record: Record) -> float | None:
    """The limit at which the verifier was killed. The result names only a trial's first exception."""
    return limit_in(_logged_timeout(record))


def _logged_timeout(record: Record) -> str:
    found = re.search(r"Verifier execution timed out.*", record.log)
    return found[0] if found else ""


def _read_run(trial: Path, folder: Path, warnings: list[str]) -> Verifier:
    output = printable(tail_of(trial, folder / "test-stdout.txt", MAX_OUTPUT, warnings))
    runs = runs_in(output)
    last = runs[-1]
    tests = _reconciled([test for run in runs for test in run.tests], _reported(trial, folder / "ctrf.json", warnings))
    never_ran = "" if tests or last.progress else _why_never_ran(output)
    rewards = _rewards(trial, folder)
    return Verifier(
        output=output,
        tests=tuple(tests),
        collected=last.collected,
        progress=last.progress,
        finished=last.finished,
        never_ran=never_ran,
        reward=reward_in(rewards),
        load_error=_last_error(output) if "during collection" in never_ran else "",
        rewards=named_rewards(rewards),
    )


def _reconciled(printed: list[TestResult], reported: list[TestResult]) -> list[TestResult]:
    """The report has each test's time, but it merges a test's parametrised cases, and covers only one run."""
    if len(reported) > len(printed) or tally(reported) == tally(printed):
        by_name = {test.name: test for test in printed}
        return [_with_trace(test, by_name.get(test.name)) for test in reported]
    seconds = {test.name: test.seconds for test in reported}
    named = [test._replace(seconds=seconds.get(test.name)) for test in printed if test.name]
    return named + _unnamed_filled_in(printed, reported)


def _unnamed_filled_in(printed: list[TestResult], reported: list[TestResult]) -> list[TestResult]:
    """The tests that pytest only counted, named where the report has others with the same outcome."""
    filled = []
    functions = {test.name.partition("[")[0] for test in printed}
    unnamed = tally(test for test in printed if not test.name)
    for test in reported:
        if unnamed[test.status] and test.name.partition("[")[0] not in functions:
            unnamed[test.status] -= 1
            filled.append(test)
    return filled + [TestResult("", status) for status in unnamed.elements()]


def _with_trace(reported: TestResult, printed: TestResult | None) -> TestResult:
    if printed is None or reported.status != "failed":
        return reported
    if not printed.source_line:
        return reported._replace(trace=printed.trace or reported.trace)
    return printed._replace(seconds=reported.seconds)


def _why_never_ran(output: str) -> str:
    """A script may get by without one interpreter, so that shows nothing unless the output ends there."""
    ending = "\n".join(output.rstrip().rsplit("\n", _LAST_LINES)[-_LAST_LINES:])
    found = re.search(_NO_TESTS, output) or re.search(_NO_INTERPRETER, ending)
    return found[0].strip() if found else failed_set_up(output)


def _last_error(output: str) -> str:
    errors = re.findall(r"^E +(\S.{0,300})", output, re.M)
    return errors[-1] if errors else "an error during collection"


def _json_in(trial: Path, path: Path, warnings: list[str]) -> Any:
    if not is_in_trial(plain_or_packed(path), trial):
        raise InputError(path, f" {LEADS_OUT}")
    return read_json(path, warnings)


def _reported(trial: Path, path: Path, warnings: list[str]) -> list[TestResult]:
    if not os.path.exists(path):
        return []
    try:
        report = _json_in(trial, path, warnings)
    except InputError as error:
        warnings.append(error.within(path.parent))
        return []
    per_second = 1000 if dig(report, "reportFormat") else 1  # Early pytest-json-ctrf wrote seconds.
    tests = []
    for entry in objects(dig(report, "results", "tests")):
        seconds = number(entry.get("duration"))
        if seconds:
            seconds /= per_second
        name, status = short_name(string(entry.get("name"))), status_of(string(entry.get("status")))
        test = TestResult(name, status, string(entry.get("message")), seconds=seconds)
        tests.append(explained(test, string(entry.get("trace"))))
    return tests


def _rewards(trial: Path, folder: Path) -> object:
    with suppress(InputError):
        return _json_in(trial, folder / "reward.json", [])
    with suppress(ValueError):
        return {"reward": float(tail_of(trial, folder / "reward.txt", MB, []))}
    return None
