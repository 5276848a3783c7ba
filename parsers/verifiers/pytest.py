"""What pytest printed: each of its runs, with the tests that it names and the counts that it closes with."""

import re
from collections import Counter
from typing import NamedTuple

from parsers.testrun import Stage, Status, TestError, TestResult, TestRun, as_counted, short_name, status_of, tally
from parsers.verifiers.base import VerifierFiles

_MARKS: dict[str, Status] = {".": "passed", "X": "passed", "F": "failed", "E": "failed", "s": "skipped", "x": "skipped"}
_COUNTED = ("passed", "xpassed", "failed", "error", "errors", "skipped", "xfailed")
_COLLECTING = ("collecting ...", "rootdir: ", "plugins: ")
_NO_TESTS = (
    r"(?m)^.{0,200}(?:\b(?:uvx|pytest): (?:command )?not found|No module named '?pytest\b|\bno tests ran in \d"
    r"|Interrupted: \d+ errors? during collection).{0,200}$"
)
_MOST_RUNS = 100
_LAST_WORDS = 1000

_COUNT = r"\d{1,7} [a-z]+(?: [a-z]+)?"
_BOUNDARY = re.compile(
    r"^(?:(?:\S{1,300}\.py\S{0,300} )?[.FEsxX]{0,200}=+ test session starts =+"
    rf"|(?P<rule>=+ )?(?P<counts>(?:{_COUNT}, ){{0,12}}{_COUNT}|no tests ran) in [\d.]+(?:s| seconds)"
    r"(?: \([\w :,]+\))?(?: =+)?) *$",
    re.M,
)
_REPORT = re.compile(r"^=+ (?:FAILURES|ERRORS|PASSES) =+$", re.M)
_COLLECTED = re.compile(r"\bcollected (\d{1,7}) items?(?:.{0,80} / (\d{1,7}) selected)?")
_PROGRESS = re.compile(r"^(?:\S+\.py )?([.FEsxX]+) *(?:\[ *\d+%\])?$")
_NODE = r"[^\s:]+::[^\s\[]+(?:\[.{0,500}?\])?"
_VERBOSE = re.compile(rf"^({_NODE}) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b")
_BEGUN = re.compile(rf"^({_NODE}) ?\s*\Z", re.M)
_SUMMARY = re.compile(rf"^(PASSED|FAILED|ERROR|XFAIL|XPASS) ({_NODE})(?: - (.*))?$", re.M)
_ERROR = re.compile(r"^E +(?![+-] )(\S.*)$", re.M)
_NEXT_PART = re.compile(r"^=+ (?:FAILURES|PASSES|warnings summary|short test summary info|\d+ failed\b.*) =+$", re.M)
_SECTION = re.compile(r"^_{1,200} (?:ERROR at \w+ of )?([^\s\[_][^\s\[]*(?:\[.*\])?) _{1,200}$", re.M)


class _Printed(NamedTuple):
    text: str
    counts: str = ""
    """The counts in its closing line, if it got that far."""


def read(left: VerifierFiles) -> TestRun | None:
    runs = _runs_in(left.output)
    run = runs[-1]._replace(tests=tuple(test for each in runs for test in each.tests))
    if not (run.tests or run.ended) and (found := re.search(_NO_TESTS, left.output)):
        run = run._replace(never_ran=found[0].strip())
        if absent := re.search(r"(?m)ERROR: not found: \S+::(\w+)\S*$", left.output):
            run = run._replace(error=TestError(absent[0], absent=absent[1]))
    if run.failed or not run.tests:
        run = _with_its_load_error(run, left.output)
    if run.stage == "unknown" and left.output.rstrip().rpartition("\n")[2].startswith(_COLLECTING):
        run = run._replace(stage="collection")
    if not run.finished and (begun := _BEGUN.search(left.output[-_LAST_WORDS:])):
        run = run._replace(running=short_name(begun[1]))
    has_begun = run != TestRun() or "test session starts" in left.output
    return run._replace(runner="pytest", file=left.output_file) if has_begun else None


def _with_its_load_error(run: TestRun, output: str) -> TestRun:
    """pytest counts a file that it can't import as an error, though none of that file's tests has run."""
    before_failures = output.partition("= FAILURES =")[0]  # A test may quote a run of its own.
    loads = list(re.finditer(r"(?m)^_+ ERROR collecting .*|^ImportError while loading conftest .*", before_failures))
    if not loads and "during collection" not in run.never_ran:
        return run
    from parsers.verifiers.errors import error_in  # A pass doesn't wait for this import.

    section = _NEXT_PART.split(output[loads[0].end() if loads else 0 :], maxsplit=1)[0]
    error = error_in(re.sub(r"(?m)^E {1,3}", "", re.split(r"(?m)^_+ ERROR ", section)[0]))
    counts = tally(run.tests)
    counts["failed"] = sum(bool(test.name) for test in run.failed)
    tests, message = tuple(as_counted(run.tests, counts)), error.message or "an error during collection"
    return run._replace(tests=tests, load_error=message, error=error, counts_every_test=False)


def outside_its_runs(output: str) -> str:
    """What a script printed before pytest began, and after it ended."""
    boundaries = list(_BOUNDARY.finditer(output))
    if not boundaries:
        return ""
    before = "" if boundaries[0]["counts"] else output[: boundaries[0].start()]
    return before + (output[boundaries[-1].end() :] if boundaries[-1]["counts"] else "")


def _runs_in(output: str) -> list[TestRun]:
    """The runs in order. Of those that ran the same tests, only the last counts."""
    runs: dict[object, TestRun] = {}
    unpadded = "\n".join(map(str.rstrip, output.split("\n")))
    for index, printed in enumerate(_split(unpadded)[-_MOST_RUNS:]):
        run = _run(printed)
        names = tuple(sorted(test.name for test in run.tests))
        key = names if names and all(names) else index
        runs.pop(key, None)
        runs[key] = run
    return list(runs.values())


def explained(test: TestResult, trace: str) -> TestResult:
    """A failed test with the first error in its trace, the line that raised it, and the first comparison after it."""
    if test.status != "failed":
        return test
    test = test._replace(trace=trace)
    errors = list(_ERROR.finditer(trace))
    if not errors:
        return test
    first, *later = errors
    comparisons = [error[1] for error in later if re.match(r"assert \S+ [<>]", error[1])]
    before = trace[: first.start()]
    sources = re.findall(r"^> +(\S.*)$", before, re.M) or re.findall(r"^ +(assert .*)\n\Z", before, re.M)
    return test._replace(assertion="; ".join([first[1], *comparisons[:1]]), source_line="".join(sources[-1:]))


def _split(output: str) -> list[_Printed]:
    boundaries = list(_BOUNDARY.finditer(output))
    splitter = _Splitter(sum(bool(boundary["rule"]) for boundary in boundaries))
    position = 0
    for boundary in boundaries:
        splitter.add(output[position : boundary.start()])
        position = boundary.end()
        if boundary["counts"]:
            splitter.close(boundary["counts"], is_ruled=bool(boundary["rule"]))
        else:
            splitter.open()
    splitter.add(output[position:])
    return splitter.finish()


class _Splitter:
    """Cuts an output into runs, leaving out those that a test started itself.

    A quiet run has no opening line, and no rule around its closing one.
    """

    def __init__(self, ruled_closings: int) -> None:
        self._closings_left = ruled_closings
        self._runs: list[_Printed] = []
        self._parts: list[str] = []
        self._depth = 0
        self._is_reporting = False
        self._is_quiet = False

    def add(self, text: str) -> None:
        if self._depth <= 1:
            self._parts.append(text)
            self._is_reporting = self._is_reporting or bool(_REPORT.search(text))

    def open(self) -> None:
        if self._depth == 0 and self._is_reporting:
            self._depth, self._is_quiet = 2, True
        elif self._depth == 0:
            self._begin(depth=1)
        elif self._is_quiet or self._closings_left > self._depth:
            self._depth += 1
        elif self._depth == 1 and not self._is_reporting:  # The run before it died.
            self._runs.append(_Printed("".join(self._parts)))
            self._begin(depth=1)

    def close(self, counts: str, is_ruled: bool) -> None:
        if is_ruled:
            self._closings_left -= 1
        elif self._depth > 1 or (self._depth and not self._is_quiet):
            return
        if self._depth > 1:
            self._depth -= 1
        elif self._depth or self._is_a_new_run(counts, is_ruled):
            self._runs.append(_Printed("".join(self._parts), counts))
            self._begin(depth=0)
        else:
            self._is_reporting = False

    def finish(self) -> list[_Printed]:
        rest = "".join(self._parts)
        if self._depth or not self._runs or _COLLECTED.search(rest):
            self._runs.append(_Printed(rest))
        return self._runs

    def _is_a_new_run(self, counts: str, is_ruled: bool) -> bool:
        """A script may print the end of a run again, and other programs word their totals much as pytest does."""
        if is_ruled and self._runs and self._runs[-1].counts == counts:
            return False
        return counts == "no tests ran" or bool(_counted(counts))

    def _begin(self, depth: int) -> None:
        self._parts, self._depth = [], depth
        self._is_reporting = self._is_quiet = False


def _run(printed: _Printed) -> TestRun:
    text = printed.text
    collected = None
    progress: list[Status] = []
    verbose: list[tuple[str, str]] = []
    if collection := _COLLECTED.search(text):
        collected = int(collection[2] or collection[1])
        progress, verbose = _progress(text[collection.end() :])
    tests = _named(text, verbose)
    if printed.counts and "during collection !" not in text:
        tests = as_counted(tests, _counted(printed.counts))
    elif tests and progress:
        tests = as_counted(tests, Counter(progress) | tally(tests))
    stage: Stage = "tests" if collection else "unknown"
    return TestRun(
        stage="finished" if printed.counts else stage, tests=tuple(tests), planned=collected, ended=tuple(progress)
    )


def _progress(output: str) -> tuple[list[Status], list[tuple[str, str]]]:
    """How each test ended and, where pytest was verbose, each test's id and outcome."""
    marks: list[Status] = []
    outcomes = []
    for line in re.findall(r"(?m)^(?:[.FEsxX]|\S+\.py |[^\s:]+::).*", output.partition("\n===")[0]):
        if found := _PROGRESS.match(line):
            marks += map(_MARKS.__getitem__, found[1])
        elif found := _VERBOSE.match(line):
            marks.append(status_of(found[2]))
            outcomes.append((found[1], found[2]))
    return marks, outcomes


def _named(text: str, verbose: list[tuple[str, str]]) -> list[TestResult]:
    messages = dict.fromkeys(verbose, "")
    for outcome, node_id, message in _SUMMARY.findall(text.rpartition(" short test summary info ")[2]):
        messages[node_id, outcome] = message
    traces = _traces(text)
    tests = []
    for (node_id, outcome), message in messages.items():
        name = short_name(node_id)
        heading = node_id.partition("::")[2].replace("::", ".")
        tests.append(explained(TestResult(name, status_of(outcome), message), traces.get(heading, "")))
    return tests


def _traces(text: str) -> dict[str, str]:
    """By its heading, the first section about each test."""
    parts = _SECTION.split(text)[1:]
    traces: dict[str, str] = {}
    for heading, trace in zip(parts[::2], parts[1::2], strict=True):
        traces.setdefault(heading, _NEXT_PART.split(trace, maxsplit=1)[0])
    return traces


def _counted(closing: str) -> Counter[Status]:
    counts: Counter[Status] = Counter()
    for part in closing.split(", "):
        count, _, outcome = part.partition(" ")
        if outcome in _COUNTED:
            counts[status_of(outcome)] += int(count)
    return counts
