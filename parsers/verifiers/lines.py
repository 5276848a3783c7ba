"""The tests in a runner's text, by the shapes of its lines, and never more or fewer than its own summary counts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from parsers.testrun import Status, TestResult, TestRun, as_counted, status_of
from parsers.verifiers.base import VerifierFiles
from parsers.verifiers.errors import error_in, first_failure
from parsers.verifiers.names import Names, name_in
from parsers.verifiers.runners import RUNNERS, Runner
from parsers.verifiers.summaries import closing, summaries_in, summary_of
from parsers.verifiers.traces import LONGEST_TRACE

_Role = Literal["totals", "load_failure", "result", "heading", "begins", "other"]


class _Section(NamedTuple):
    role: _Role
    line: re.Match[str]
    text: str
    """From there to the next line of the runner's."""


def read(left: VerifierFiles) -> TestRun | None:
    runs = [run for runner in RUNNERS if _is_in(runner, left.output) and (run := _run_of(runner, left.output))]
    if not runs:
        return None
    # One runner may only be showing another's output, or its results in another's format.
    run = max(runs, key=lambda each: (each.has_a_failure or bool(each.load_error), each.finished, len(each.tests)))
    is_alone = sum(each.finished for each in runs) <= 1
    return run._replace(file=left.output_file, counts_every_test=run.counts_every_test and is_alone)


def _is_in(runner: Runner, output: str) -> bool:
    has_a_sign = any(sign in output or output.startswith(sign.lstrip("\n")) for sign in runner.signs)
    return has_a_sign and (not runner.needs or bool(re.search(f"(?m)^(?:{runner.needs})", output)))


def _run_of(runner: Runner, output: str) -> TestRun | None:
    sections = _sections(runner, output)
    tests, running = _tests_in(sections)
    totals = [summary_of(each.line[0]).counts for each in sections if each.role == "totals"]
    load = next((error_in(each.text) for each in sections if each.role == "load_failure"), None)
    if not (tests or totals or load or running):
        return None
    run = TestRun(runner.name, tests=tuple(tests), counts_every_test=False, running=running)
    if load:
        run = run._replace(load_error=load.message or "a file of tests could not be run", error=load)
    plan = re.findall(r"(?m)^1\.\.(\d{1,7})$", output) if runner.name == "TAP" else []
    if totals and not (tests or load or any(map(Counter.total, totals))):
        return _with_no_tests(run, next(each.line[0] for each in sections if each.role == "totals"), output)
    if not runner.totals:
        summary = closing(summaries_in(output))
        is_its_own = summary and not summary.is_of_parts and (summary.counts["failed"] or not run.failed)
        return _with_totals(run, summary.counts) if summary and is_its_own else run
    if totals and not running:
        return _with_totals(run, sum(totals, Counter()), is_repeated=len(totals) > 1 and totals[0] == totals[-1])
    if plan and sum(map(int, plan)) <= len(tests):
        return run._replace(stage="finished", counts_every_test=True)
    return run


def _with_no_tests(run: TestRun, summary: str, output: str) -> TestRun:
    """An error that is counted where no test is kept the tests from loading."""
    numbers = summary_of(summary).numbers
    if numbers["failed"] + numbers["outside"] and (error := first_failure(output)).message:
        return run._replace(load_error=error.message, error=error)
    return run._replace(never_ran=summary.partition("\n")[0])


def _with_totals(run: TestRun, counts: Counter[Status], is_repeated: bool = False) -> TestRun:
    """Summaries that are the same may be of one set of tests, run twice or printed twice."""
    if is_repeated and run.failed and counts["failed"] not in (0, len({test.name for test in run.failed})):
        once = {(test.name, test.status): test for test in reversed(run.tests)}
        return run._replace(tests=tuple(reversed(once.values())), stage="finished")
    if run.load_error:  # Some count it as a test that failed.
        counts["failed"] = min(counts["failed"], len(run.failed))
    explained_first = sorted(run.tests, key=lambda test: test.status == "failed" and not test.trace.strip())
    tests = as_counted(explained_first if len(run.failed) > counts["failed"] else run.tests, counts)
    return run._replace(tests=tuple(tests), stage="finished", counts_every_test=not run.load_error)


def _shapes(runner: Runner) -> Iterator[tuple[_Role, str]]:
    """Of two that match one line, the first counts."""
    yield "totals", runner.totals
    yield "load_failure", runner.load_failure
    yield from (("result", shape) for shape in runner.results)
    yield from (("heading", shape) for shape in runner.headings)
    yield "begins", runner.begins
    yield "other", runner.other


def _sections(runner: Runner, output: str) -> list[_Section]:
    found = [
        (role, line) for role, shape in _shapes(runner) if shape for line in re.finditer(f"(?m)^(?:{shape})", output)
    ]
    kept: list[tuple[_Role, re.Match[str]]] = []
    for role, line in sorted(found, key=lambda each: each[1].start()):
        if not kept or line.start() >= kept[-1][1].end():
            kept.append((role, line))
    ends = [*(line.start() for _, line in kept[1:]), len(output)]
    return [
        _Section(role, line, output[line.end() : min(end, line.end() + LONGEST_TRACE)])
        for (role, line), end in zip(kept, ends, strict=False)
    ]


def _test(section: _Section) -> TestResult:
    groups = section.line.groupdict()
    status = status_of(groups.get("word") or "failed")
    said = (groups.get("said") or "").strip()
    trace = (said + section.text).strip("\n").rstrip() if status == "failed" else ""
    return TestResult(name_in(groups["name"]), status, said if status == "failed" else "", trace=trace)


def _tests_in(sections: list[_Section]) -> tuple[list[TestResult], str]:
    """The tests, and the name of the one that had begun and not ended."""
    tests: list[TestResult] = []
    begun: dict[str, str] = {}
    headed: dict[str, TestResult] = {}
    for place, section in enumerate(sections):
        if section.role == "begins":
            begun[section.line["name"]] = section.text
        elif section.role == "totals":
            begun.clear()
        elif section.role == "result" and not _is_a_group(place, sections):
            test = _test(section)
            printed = begun.pop(test.name, "").strip("\n")
            tests.append(test._replace(trace=printed) if printed and test.status == "failed" else test)
        elif section.role == "heading":
            # Vitest heads one error with the names of all the tests that it failed.
            sharing = [] if "said" in section.line.re.groupindex else sections[place : place + 200]
            shared = (each.text for each in sharing if each.text.strip() or each.role != "heading")
            test = _test(section._replace(text=next(shared, section.text)))
            headed.setdefault(test.name, test)
    return _joined(tests, list(headed.values())), next(reversed(begun), "")


def _is_a_group(place: int, sections: list[_Section]) -> bool:
    """Node reports a group after its tests, and indents it less."""
    line = sections[place].line[0]
    if not place or not re.match(r" *(?:(?:not )?ok |[✔✖] .*\d\.\d+ms\))", line):
        return False
    before = sections[place - 1].line[0]
    return len(before) - len(before.lstrip()) > len(line) - len(line.lstrip())


def _joined(results: list[TestResult], headed: list[TestResult]) -> list[TestResult]:
    """A heading takes the place of the result that it is about, and one that repeats another is left out."""
    tests = list(results)
    unclaimed = Names((test.name, place) for place, test in enumerate(results) if test.status == "failed")
    with_traces = Names((test.name, test) for test in headed if not test.assertion)
    for test in headed:
        if test.assertion and with_traces.find(test.name):
            continue
        place = unclaimed.take(test.name)
        if place is None:
            tests.append(test)
        else:
            tests[place] = test
    return tests
