"""The verifier's files: pytest's output, its CTRF report and the reward."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from parsers.files.folders import is_inside
from parsers.files.json_values import dig, number, objects, read_json, string
from parsers.files.text import MB, InputError, printable
from parsers.harbor.record import Record, reward_in
from parsers.model import TestResult, Verifier

MAX_OUTPUT = 4 * MB

_COLLECTED = re.compile(r"\bcollected (\d{1,7}) items?(?:.* / (\d{1,7}) selected)?")
_PROGRESS = re.compile(r"^(?:\S+\.py )?([.FEsxX]+) *(?:\[ *\d+%\])?$")
_VERBOSE = re.compile(r"^\S+?::(\S+) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b")
_SUMMARY = re.compile(r"^(PASSED|FAILED|ERROR) \S+?::(\S+)(?: - (.*))?$", re.M)
_CLOSING = re.compile(r"^=* ?(?:\d+ \w+, )*(?:\d+ \w+|no tests ran) in [\d.]+s", re.M)
_SECTION = re.compile(r"^_{2,200} (?:ERROR at \w+ of )?(\S+) _{2,200}$", re.M)
_NEVER_RAN = re.compile(
    r"^.{0,200}(?:\b(?:uvx?|pytest|python3?|pip3?): (?:command )?not found|No module named '?pytest|no tests ran"
    r"|Interrupted: \d+ errors? during collection).{0,200}$",
    re.M,
)
_MARKS = {"PASSED": ".", "FAILED": "F", "ERROR": "E", "SKIPPED": "s", "XFAIL": "x", "XPASS": "X"}
_STATUSES: dict[str, Literal["passed", "failed"]] = {"passed": "passed", "failed": "failed", "error": "failed"}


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
    return "Verifier execution timed out" in _tail(record.folder, record.folder / "trial.log", MB // 16, [])


def _read_run(trial: Path, folder: Path, warnings: list[str]) -> Verifier:
    output = printable(_tail(trial, folder / "test-stdout.txt", MAX_OUTPUT, warnings))
    collected, last_run_at, progress = None, 0, ""
    verbose: list[TestResult] = []
    if collections := list(_COLLECTED.finditer(output)):
        in_all, selected = collections[-1].groups()
        collected, last_run_at = int(selected or in_all), collections[-1].end()
        progress, verbose = _progress(output[last_run_at:])
    tests = _reported(folder / "ctrf.json", warnings) or verbose or _summarised(output)
    traces = _traces(output)
    return Verifier(
        output=output,
        tests=tuple(_explained(test, traces.get(test.name, "")) for test in tests),
        collected=collected,
        progress=progress,
        finished=bool(_CLOSING.search(output, last_run_at)),
        never_ran="" if tests or progress else _why_never_ran(output),
        reward=_reward(trial, folder),
    )


def _traces(output: str) -> dict[str, str]:
    """By test name, the first section of pytest's output that is about it."""
    parts = _SECTION.split(output)[1:]
    traces: dict[str, str] = {}
    for heading, trace in zip(parts[::2], parts[1::2], strict=True):
        traces.setdefault(heading.rpartition(".")[2], trace)
    return traces


def _why_never_ran(output: str) -> str:
    found = _NEVER_RAN.search(output)
    return found[0].strip() if found else ""


def _tail(trial: Path, path: Path, limit: int, warnings: list[str]) -> str:
    if not os.path.isfile(path):
        return ""
    if not is_inside(path, trial):
        warnings.append(f"{path.name} leads out of the trial's folder and was not read")
        return ""
    try:
        with path.open("rb") as file:
            if file.seek(max(os.fstat(file.fileno()).st_size - limit, 0)):
                warnings.append(f"{path.name} is over the limit of {limit // MB} MB; only its end was read")
            return file.read(limit).decode("utf-8-sig", "replace")
    except OSError as error:
        warnings.append(f"cannot read {path.name}: {error.strerror}")
        return ""


def _progress(output: str) -> tuple[str, list[TestResult]]:
    marks, tests = [], []
    for line in output.splitlines():
        if line.startswith("==="):
            break
        if found := _PROGRESS.match(line):
            marks.append(found[1])
        elif found := _VERBOSE.match(line):
            marks.append(_MARKS[found[2]])
            tests.append(_test(found[1], found[2]))
    return "".join(marks), tests


def _test(name: str, status: str, assertion: str = "", seconds: float | None = None) -> TestResult:
    return TestResult(name.rpartition("::")[2], _STATUSES.get(status.lower(), "skipped"), assertion, seconds=seconds)


def _summarised(output: str) -> list[TestResult]:
    return [_test(name, status, message) for status, name, message in _SUMMARY.findall(output)]


def _reported(path: Path, warnings: list[str]) -> list[TestResult]:
    if not os.path.exists(path):
        return []
    try:
        report = read_json(path, warnings)
    except InputError as error:
        warnings.append(error.within(path.parent))
        return []
    per_second = 1000 if dig(report, "reportFormat") else 1  # Early pytest-json-ctrf wrote seconds.
    tests = []
    for entry in objects(dig(report, "results", "tests")):
        seconds = number(entry.get("duration"))
        if seconds:
            seconds /= per_second
        test = _test(string(entry.get("name")), string(entry.get("status")), string(entry.get("message")), seconds)
        tests.append(_explained(test, string(entry.get("trace"))))
    return tests


def _explained(test: TestResult, trace: str) -> TestResult:
    """A failed test with the first error in its trace, and the first comparison after that."""
    if test.status != "failed":
        return test
    errors = re.findall(r"^E +(?![+-] )(\S.*)$", trace, re.M)
    if not errors:
        return test
    comparisons = [line for line in errors[1:] if re.match(r"assert \S+ [<>]", line)]
    source = re.search(r"^> +(\S.*)$", trace, re.M)
    return test._replace(assertion="; ".join(errors[:1] + comparisons[:1]), source_line=source[1] if source else "")


def _reward(trial: Path, folder: Path) -> float | None:
    with suppress(InputError):
        return reward_in(read_json(folder / "reward.json"))
    with suppress(ValueError):
        return number(float(_tail(trial, folder / "reward.txt", MB, [])))
    return None
