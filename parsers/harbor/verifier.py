"""The verifier's files: pytest's output, its CTRF report and the reward."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from parsers.files.folders import is_inside
from parsers.files.json_values import dig, number, objects, read_json, string
from parsers.files.text import MB, InputError, printable
from parsers.harbor.record import reward_in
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


def read_verifier(trial: Path, parts: list[Path], killed: bool, warnings: list[str]) -> Verifier:
    """`parts` are the trial's folder, or the folder of each step. The last one says how the verifier ended."""
    runs = [(part.name, _one(trial, part / "verifier", warnings)) for part in parts]
    runs = [(name, run) for name, run in runs if run != Verifier()] or runs
    killed = killed or "Verifier execution timed out" in _tail(trial, trial / "trial.log", MB // 16, [])
    last = runs[-1][1]._replace(killed=killed)
    if len(runs) == 1:
        return last
    output = "\n".join(f"── step {name} ──\n{run.output}" for name, run in runs)
    return last._replace(output=output, tests=tuple(test for _, run in runs for test in run.tests))


def _one(trial: Path, folder: Path, warnings: list[str]) -> Verifier:
    output = printable(_tail(trial, folder / "test-stdout.txt", MAX_OUTPUT, warnings))
    collected = [*_COLLECTED.finditer(output)]
    progress, verbose = _progress(output[collected[-1].end() :]) if collected else ("", [])
    tests = _reported(folder / "ctrf.json", warnings) or verbose or _summarised(output)
    parts = _SECTION.split(output)[1:]
    traces = {name.rpartition(".")[2]: trace for name, trace in zip(parts[-2::-2], parts[::-2], strict=True)}
    never_ran = None if tests or progress else _NEVER_RAN.search(output)
    return Verifier(
        output=output,
        tests=tuple(_explained(test, traces.get(test.name, "")) for test in tests),
        collected=int(collected[-1][2] or collected[-1][1]) if collected else None,
        progress=progress,
        finished=bool(_CLOSING.search(output, collected[-1].end() if collected else 0)),
        never_ran=never_ran[0].strip() if never_ran else "",
        reward=_reward(trial, folder),
    )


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
        warnings.append(str(error).replace(str(path), path.name))
        return []
    per_second = 1000 if dig(report, "reportFormat") else 1  # Early pytest-json-ctrf wrote seconds.
    tests = []
    for entry in objects(dig(report, "results", "tests")):
        seconds = number(entry.get("duration"))
        name, status, message = (string(entry.get(key)) for key in ("name", "status", "message"))
        tests.append(
            _explained(_test(name, status, message, seconds and seconds / per_second), string(entry.get("trace")))
        )
    return tests


def _explained(test: TestResult, trace: str) -> TestResult:
    errors = re.findall(r"^E +(?![+-] )(\S.*)$", trace, re.M) if test.status == "failed" else []
    if not errors:
        return test
    lines = [errors[0], *[line for line in errors[1:] if re.match(r"assert \S+ [<>]", line)][:1]]
    source = re.search(r"^> +(\S.*)$", trace, re.M)
    return test._replace(assertion="; ".join(lines), source_line=source[1] if source else "")


def _reward(trial: Path, folder: Path) -> float | None:
    with suppress(InputError):
        return reward_in(read_json(folder / "reward.json"))
    with suppress(ValueError):
        return number(float(_tail(trial, folder / "reward.txt", MB, [])))
    return None
