"""The tests in a runner's text, by the shapes of its lines, and never more or fewer than its own summary counts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from parsers.testrun import Status, TestResult, TestRun, as_counted, known_status, status_of, tally
from parsers.verifiers.base import VerifierFiles
from parsers.verifiers.errors import error_in
from parsers.verifiers.messages import IS_ABOUT_THE_WHOLE_RUN
from parsers.verifiers.names import Names
from parsers.verifiers.runners import HOME_MADE, RUNNERS, Runner
from parsers.verifiers.traces import LONGEST_TRACE, shortened

_Role = Literal["totals", "load_failure", "result", "heading", "begins", "other"]

_ALL = ("total", "tests", "test", "examples", "example", "runs", "run", "specs", "spec", "doctests", "doctest")
_OTHER_OUTCOMES: dict[str, Status] = {"cancelled": "failed", "expected failures": "skipped", "incomplete": "skipped"}
_COUNT_FIRST = r"(\d{1,7}) (?:(?:tests?|checks?|cases?) (?=pass|fail))?([A-Za-z]+)"
_WORD_FIRST = r"(expected failures|[A-Za-z]+)(?: *[:=\]] *| +)(\d{1,7})\b"
_SHARE = (
    r"(?i)(?:(pass|fail)\w*:? +)?(?<![\d./])(\d{1,7})(?: ?/ ?| of | out of )(\d{1,7})\b"
    r"(?(1)| (?:(?:test|check|case|assertion)s? ){0,2}(pass|fail|(?<=s )ok\b))"
)
_PASSED_AND_FAILED = r"(?i)\b\d{1,7} (?:\w+ )?(?:pass|fail)(?:ed)?\b|\b(?:pass|fail)(?:ed)? ?[:= ] ?\d{1,7}\b"
_ONLY_A_TIME = r"^\(?[\d.]+ ?m?s\)?$|^\|$| \|$"


class _Section(NamedTuple):
    role: _Role
    line: re.Match[str]
    text: str
    """From there to the next line of the runner's."""


def read(left: VerifierFiles) -> TestRun | None:
    output = shortened(left.output)
    runs = [run for runner in RUNNERS if _is_in(runner, output) and (run := _run_of(runner, output))]
    if not runs:
        return None
    # One runner may only be showing another's output, or its results in another's format.
    run = max(runs, key=lambda each: (each.has_a_failure or bool(each.load_error), each.finished, len(each.tests)))
    is_alone = sum(each.finished for each in runs) <= 1
    return run._replace(file=left.output_file, counts_every_test=run.counts_every_test and is_alone)


def read_home_made(left: VerifierFiles) -> TestRun | None:
    """One line that says FAIL is a script's message. It takes two, or a count that agrees, to make a list of tests."""
    output = shortened(left.output)
    sections = _sections(HOME_MADE, output) if _is_in(HOME_MADE, output) else []
    by_name: dict[str, tuple[TestResult, re.Match[str]]] = {}
    for section in sections:
        test = _test(section._replace(text=_belonging_to_it(section)))
        if not IS_ABOUT_THE_WHOLE_RUN.search(test.name) and not _counts_in_a_line(section.line[0], strict=True):
            by_name.setdefault(_identity(test, by_name.get(test.name, (test,))[0]), (test, section.line))
    # Set-up says OK and prints ticks too. Those are tests' only where a failure is told in the same way.
    failing = {line.re for test, line in by_name.values() if test.status == "failed"}
    tests = [test for test, line in by_name.values() if line.re in failing or line["word"].upper().startswith("PASS")]
    counts = _closing_counts(output)
    if counts and counts["failed"] >= tally(tests)["failed"]:
        return TestRun(HOME_MADE.name, left.output_file, "finished", tuple(as_counted(tests, counts)))
    if counts or len(tests) < 2:
        return None
    return TestRun(HOME_MADE.name, left.output_file, tests=tuple(tests), counts_every_test=False)


def _identity(test: TestResult, earlier: TestResult) -> str:
    """A closing list names the failures again, but lines that begin alike may tell of different checks."""
    is_another = earlier.status != test.status or test.assertion not in earlier.assertion
    return f"{test.name} {test.status} {test.assertion}" if is_another else test.name


def _belonging_to_it(section: _Section) -> str:
    """A script's next lines are about the same check where they are indented, or go on with its traceback."""
    if "Traceback (most recent" in section.line[0]:
        return section.text
    indent = len(section.line[0]) - len(section.line[0].lstrip())
    found = re.match(rf"(?:\n(?: {{{indent + 1}}}|\t|(?i:expected|got|actual|received)\b).*)*", section.text)
    return found[0] if found else ""


def _closing_counts(output: str) -> Counter[Status] | None:
    """A script's own summary. Of several, the last counts only if it repeats the others or adds them up."""
    lines = [line for line in output.split("\n") if re.search(r"(?i)pass|fail|s ok", line) and len(line) < 200]
    found = [counts for line in lines if (counts := _counts_in_a_line(line))]
    *parts, last = found or [Counter[Status]()]
    is_the_total = all(+counts == +last for counts in parts) or sum(parts, Counter[Status]()) == +last
    return last if last.total() and is_the_total else None


def _counts_in_a_line(line: str, strict: bool = False) -> Counter[Status] | None:
    if re.search("(?i)required|suites|files", line) and not strict:
        return None
    share, counts = re.search(_SHARE, line), list(re.finditer(_PASSED_AND_FAILED, line))
    if len(counts) > 1 and not share:
        return _counted(line[counts[0].start() :])
    if (
        share is None
        or int(share[2]) > int(share[3])
        or re.search(r"(?i)\b(?:test|case|check|step) $", line[: share.start()])
    ):
        return None
    some, rest = int(share[2]), int(share[3]) - int(share[2])
    passed, failed = (some, rest) if (share[1] or share[4]).lower() != "fail" else (rest, some)
    return Counter({"passed": passed, "failed": failed})


def _is_in(runner: Runner, output: str) -> bool:
    has_a_sign = any(sign in output or output.startswith(sign.lstrip("\n")) for sign in runner.signs)
    return has_a_sign and (not runner.needs or bool(re.search(f"(?m)^(?:{runner.needs})", output)))


def _run_of(runner: Runner, output: str) -> TestRun | None:
    sections = _sections(runner, output)
    tests, running = _tests_in(sections)
    totals = [_counted(each.line[0]) for each in sections if each.role == "totals"]
    load = next((error_in(each.text) for each in sections if each.role == "load_failure"), None)
    if not (tests or totals or load or running):
        return None
    run = TestRun(runner.name, tests=tuple(tests), counts_every_test=False, running=running)
    if load:
        run = run._replace(load_error=load.message or "a file of tests could not be run", error=load)
    plan = re.findall(r"(?m)^1\.\.(\d{1,7})$", output) if runner.name == "TAP" else []
    if totals and not (tests or load or any(map(Counter.total, totals))):
        return run._replace(
            never_ran=next(each.line[0] for each in sections if each.role == "totals").partition("\n")[0]
        )
    if totals and not running:
        return _with_totals(run, sum(totals, Counter()), is_repeated=len(totals) > 1 and totals[0] == totals[-1])
    if plan and sum(map(int, plan)) <= len(tests):
        return run._replace(stage="finished", counts_every_test=True)
    return run


def _with_totals(run: TestRun, counts: Counter[Status], is_repeated: bool) -> TestRun:
    """Summaries that are the same may be of one set of tests, run twice or printed twice."""
    if is_repeated and counts["failed"]:
        once = {(test.name, test.status): test for test in reversed(run.tests)}
        if run.failed and len(run.failed) >= counts["failed"] == sum(status == "failed" for _, status in once):
            is_repeated = False
        elif run.failed:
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
    name = " ".join(groups["name"].split())
    name = name.rstrip(". ") if name.endswith("....") else name
    said = re.sub(_ONLY_A_TIME, "", groups.get("said") or "").strip()
    trace = (said + section.text).strip("\n").rstrip() if status == "failed" else ""
    return TestResult(name, status, said if status == "failed" else "", trace=trace)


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
            shared = (
                each.text for each in sections[place : place + 200] if each.text.strip() or each.role != "heading"
            )
            test = _test(
                section._replace(text=section.text if "said" in section.line.re.groupindex else next(shared, ""))
            )
            headed.setdefault(test.name, test)
    return _joined(tests, list(headed.values())), next(reversed(begun), "")


def _is_a_group(place: int, sections: list[_Section]) -> bool:
    """Node reports a group after its tests, and indents it less."""
    line = sections[place].line[0]
    if not place or not re.match(r" *(?:(?:not )?ok |[✔✖] .*\d\.\d+ms\))", line):
        return False
    before = next((each.line[0] for each in reversed(sections[max(place - 2, 0) : place])), "")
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


def _counted(summary: str) -> Counter[Status]:
    """Each count is beside its word. What a total leaves over has passed."""
    if re.match(r"\d+% ", summary):
        pairs = list(zip(("failed", "total"), re.findall(r"\d+", summary)[1:], strict=False))
    elif ran := re.match(r"Ran (\d+)", summary):
        pairs = [("total", ran[1]), *re.findall(_WORD_FIRST, summary.rpartition("\n")[2])]
    elif re.search(r"[A-Za-z] *[:=] *\d+(?!\d| [a-z])|[A-Z] +\] \d|^[#ℹ] |^(?:FAIL|PASS) \d", summary):
        pairs = re.findall(_WORD_FIRST, summary)
    else:
        pairs = [(word, count) for count, word in re.findall(_COUNT_FIRST, summary)]
    counts: Counter[Status] = Counter()
    total = 0
    for word, count in pairs:
        if status := known_status(word) or _OTHER_OUTCOMES.get(word.lower()):
            counts[status] += int(count)
        elif word.lower() in _ALL:
            total += int(count)
    if "passed" not in counts:
        counts["passed"] = max(total - counts.total(), 0)
    return counts
