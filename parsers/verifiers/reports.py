"""Tests, checks and criteria in JSON, found by their shape: CTRF, rewardkit's, SWE-bench's, Jest's or a script's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from parsers.files.json_values import Json, dig, number, obj, objects, string, value_in
from parsers.files.text import printable
from parsers.testrun import (
    Required,
    Status,
    TestError,
    TestResult,
    TestRun,
    as_counted,
    known_status,
    short_name,
    status_of,
)
from parsers.verifiers.pytest import explained

_NAMES = ("fullName", "full_name", "fullTitle", "nodeid", "name", "test_name", "test", "check", "criterion", "title")
_LESSER_NAMES = ("case", "test_id", "case_id", "id", "label", "description", "requirement", "item", "rule", "metric")
_VERDICTS = ("passed", "pass", "ok", "success", "met", "satisfied", "correct")
_OUTCOMES = ("status", "outcome", *_VERDICTS, "result", "verdict", "state", "grade")
_SCORES = ("value", "score", "points", "earned")
_FULL_MARKS = ("max_score", "max_points", "max", "out_of", "possible")
_PASS_MARKS = ("threshold", "min_score", "pass_mark", "passing_score")
_REASONS = ("reasoning", "rationale", "explanation", "justification", "feedback", "reason")
_MESSAGES = ("error", "message", "failureMessages", "err", "failure", "msg", "detail", "details", *_REASONS, "comment")
_FAULTS = ("error", "errors", "err", "exception", "failure", "failures")
_SIDES = ("expected", "actual", "got", "received")
_GIVEN = ("input", "command", "cmd", "args", "query", "url")
_NOT_ABOUT_THE_FAILURE = frozenset((*_NAMES, *_LESSER_NAMES, *_SIDES, "ancestorTitles", "keywords", "tags"))
_IS_A_LABEL = r"(?i)time|date|duration|id$|type$|^(?:file|class|suite|kind|category|group|model|judge|severity|prompt)"
_HOLDS_TESTS = r"(?i)test|check|criteri|rubric|result|case|assertion"
_COUNTED_LISTS = ("FAIL_TO_PASS", "PASS_TO_PASS")
_UNCOUNTED_LISTS = ("FAIL_TO_FAIL", "PASS_TO_FAIL")
_DEEPEST = 12
_MOST_FIELDS = 60


def read(text: str) -> TestRun | None:
    raw = text.encode(errors="replace")
    report = value_in(raw)
    if report is None and text.lstrip().startswith("{") and text.count("\n") < 100_000:
        report = [value_in(line) for line in raw.splitlines() if line.strip()]
        if None in report:
            return None
    return run_in(report)


def run_in(report: Any) -> TestRun | None:
    if any("status" in entry for entry in objects(dig(report, "results", "tests"))[:1]):
        return _ctrf(report)
    finder = _Finder()
    tests = finder.tests_in(report, "", 0)
    run = finder.run._replace(tests=tuple(tests))
    if run.load_error:
        return run._replace(counts_every_test=False)
    if not tests:
        return _of_the_whole(obj(report))
    return run if run.counts_every_test or run.failed else None


def _of_the_whole(report: Json) -> TestRun | None:
    """One that only counts its tests, or gives one verdict with its reason."""
    passed, failed = report.get("passed"), report.get("failed")
    if type(passed) is int and type(failed) is int and passed + failed > 0:
        return TestRun(tests=tuple(as_counted((), Counter({"passed": passed, "failed": failed}))))
    score = _number_in(report, ("reward", "score"))
    has_failed = _outcome(report) == "failed" or (not _outcome(report) and score is not None and score < 1)
    if not has_failed:
        return None
    from parsers.verifiers import errors, signs  # A pass doesn't wait for these imports.

    fields = list(islice(_fields(report), _MOST_FIELDS))
    faults = (each for each in fields if re.match(r"[\w ]*(?:err|exc)", each))
    if outage := next((each for each in faults if signs.is_outside(each, "\n".join(fields))), ""):
        return TestRun(error=TestError(outage, outside=True))
    said, by_its_fields = _first_text(report, _MESSAGES), errors.first_failure("\n".join(fields))
    if by_its_fields.names_a_bar:
        return TestRun(error=by_its_fields)
    if not said:
        return None
    return TestRun(error=errors.error_in(said) if said == _text(report.get("error")) else errors.judges_reason(said))


def _fields(value: Any, label: str = "", depth: int = 0) -> Iterator[str]:
    """Each as a line that a script might have printed."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else (("", each) for each in value):
            if depth < _DEEPEST:
                yield from _fields(inner, f"{label} {key[:80]}".strip(), depth + 1)
    elif value is not None:
        yield " ".join(printable(f"{label}: {value}"[:500]).split())


def _ctrf(report: Json) -> TestRun | None:
    per_second = 1000 if dig(report, "reportFormat") else 1  # Early pytest-json-ctrf wrote seconds.
    tests = []
    for entry in objects(dig(report, "results", "tests")):
        seconds = number(entry.get("duration"))
        if seconds:
            seconds /= per_second
        name, status = short_name(_text(entry.get("name"))), status_of(string(entry.get("status")))
        test = TestResult(name, status, _text(entry.get("message")), seconds=seconds)
        tests.append(explained(test, _text(entry.get("trace"))))
    return TestRun(tests=tuple(tests)) if tests else None


class _Finder:
    def __init__(self) -> None:
        self.run = TestRun()

    def tests_in(self, value: Any, key: str, depth: int) -> list[TestResult]:
        """The innermost things that have a name and an outcome. `key` is the value's own."""
        if depth > _DEEPEST or key in _UNCOUNTED_LISTS:
            return []
        if isinstance(value, list):
            if status := known_status(key):
                return _listed(value, status, key)
            if any(_has_an_unknown_scale(entry) for entry in objects(value)):
                return []
            return [test for entry in objects(value) for test in self._of_an_entry(entry, "", key, depth)]
        if not isinstance(value, dict):
            return []
        if key in _COUNTED_LISTS:
            self.run = self.run._replace(required=Required(0, 0))
        return self._in_a_map(value, key, depth)

    def _in_a_map(self, fields: Json, key: str, depth: int) -> list[TestResult]:
        if isinstance(fields.get("tests"), list) and (found := self.tests_in(fields["tests"], "tests", depth + 1)):
            return found  # Any lists of the passed and the failed only repeat it.
        holds_tests = bool(re.search(_HOLDS_TESTS, key))
        statuses = [_status(value) for value in fields.values()]
        are_words = all(isinstance(value, str) for value in fields.values())
        if all(statuses) and (holds_tests or are_words) and fields.keys().isdisjoint(_OUTCOMES):
            return [TestResult(_name(name), each) for name, each in zip(fields, statuses, strict=True) if each]
        are_alike = len(fields) > 1 and all(map(_has_a_verdict if depth else _outcome, map(obj, fields.values())))
        tests = []
        for name, value in fields.items():
            if isinstance(value, dict) and (holds_tests or are_alike):
                tests += self._of_an_entry(value, name, key, depth)
            elif isinstance(value, list | dict):
                tests += self.tests_in(value, name, depth + 1)
        return tests

    def _of_an_entry(self, entry: Json, given_name: str, within: str, depth: int) -> list[TestResult]:
        name = given_name or _name_in(entry)
        status = _outcome(entry) or _by_its_score(entry, within) or _by_its_error(entry, within)
        # A test may list what went wrong in it, or what it compared.
        inner = {key: value for key, value in entry.items() if not status or re.search(_HOLDS_TESTS, key)}
        if tests := self.tests_in(inner, given_name, depth + 1):
            return tests
        if name and not status and (re.search(_HOLDS_TESTS, within) or not entry.keys().isdisjoint(_OUTCOMES)):
            self.run = self.run._replace(counts_every_test=False)
        if not name or not status or self._is_an_empty_suite(entry, status):
            return []
        if re.search("(?i)criteri|rubric", within) or (_is_judged(entry) and not _outcome(entry)):
            self.run = self.run._replace(is_a_rubric=True)
        counts = entry.get("required") is not False and entry.get("optional") is not True and entry.get("weight") != 0
        if name.isdecimal():
            name = f"case {name}"
        return [_with_its_reason(TestResult(_name(name), status, counts=counts), entry)]

    def _is_an_empty_suite(self, entry: Json, status: Status) -> bool:
        """One that failed before any of its tests could not be loaded."""
        if not any(entry.get(key) == [] for key in ("assertionResults", "tests", "result")):
            return False
        if status == "failed" and not self.run.load_error and (said := _first_text(entry, (*_MESSAGES, "longrepr"))):
            from parsers.verifiers.errors import error_in  # A pass doesn't wait for this import.

            error = error_in(re.sub(r"(?m)^E  |^ *● .*", "", said))
            self.run = self.run._replace(load_error=error.message, error=error)
        return True


def _has_an_unknown_scale(entry: Json) -> bool:
    """Then a score of 1 beside it may be the lowest, and not full marks."""
    return (_number_in(entry, _SCORES) or 0) > 1 and _number_in(entry, _FULL_MARKS) is None and not _outcome(entry)


def _has_a_verdict(entry: Json) -> bool:
    return any(_status(entry.get(key)) for key in (*_VERDICTS, "verdict")) or _is_judged(entry)


def _listed(entries: list[Any], status: Status, key: str) -> list[TestResult]:
    """A list of `errors` has messages, and not names."""
    if key.lower().startswith("error"):
        return []
    tests = [TestResult(_name(each), status) for each in entries if string(each)]
    named = [each for each in objects(entries) if _name_in(each)]
    return tests + [_with_its_reason(TestResult(_name(_name_in(each)), status), each) for each in named]


def _status(value: Any) -> Status | None:
    if isinstance(value, bool):
        return "passed" if value else "failed"
    return known_status(value) if isinstance(value, str) and len(value) < 20 else None


def _outcome(entry: Json) -> Status | None:
    return next(filter(None, (_status(entry[key]) for key in _OUTCOMES if key in entry)), None)


def _by_its_score(entry: Json, within: str) -> Status | None:
    """A criterion is met by full marks. With no scale given, a score is out of 1."""
    score, full = _number_in(entry, _SCORES), _number_in(entry, _FULL_MARKS)
    is_graded = _is_judged(entry) or bool(re.search("(?i)criteri|rubric|check", within))
    if score is None or not (is_graded or re.search(_HOLDS_TESTS, within) or "value" not in entry):
        return None
    if (bar := _number_in(entry, _PASS_MARKS)) is not None and "value" not in entry:
        return "passed" if score >= bar else "failed"
    if full is None and not (0 <= score <= 1 and is_graded):
        return None
    is_full = score >= (1 if full is None else full)
    is_a_penalty = (number(entry.get("weight")) or 0) < 0
    return "passed" if (not score if is_a_penalty else is_full) else "failed"


def _is_judged(entry: Json) -> bool:
    return not entry.keys().isdisjoint(_SCORES[1:]) and bool(_first_text(entry, _REASONS))


def _by_its_error(entry: Json, within: str) -> Status | None:
    """With no outcome given, one has failed if it has an error, and has passed if the place for one is empty."""
    is_a_test = re.search(_HOLDS_TESTS, within) or not entry.keys().isdisjoint(_SCORES[1:])
    faults = [entry[key] for key in _FAULTS if key in entry and number(entry[key]) is None]
    if not (is_a_test and faults) or any(isinstance(entry.get(key), list) for key in _OUTCOMES):
        return None
    if any(faults):
        return "failed"
    return "passed" if entry.keys().isdisjoint((*_OUTCOMES, *_SCORES)) else None


def _texts_in(value: Any, key: str = "", depth: int = 0) -> Iterator[str]:
    """All that a failed item says, under whatever keys, but for what only names it."""
    if isinstance(value, dict | list) and depth < _DEEPEST:
        for name, inner in value.items() if isinstance(value, dict) else ((key, each) for each in value):
            if (depth or name not in _NOT_ABOUT_THE_FAILURE) and not re.search(_IS_A_LABEL, name[:80]):
                yield from _texts_in(inner, name, depth + 1)
    elif isinstance(value, str) and value.strip() and not (key in _OUTCOMES and _status(value)):
        needs_its_key = key in (*_SIDES, *_GIVEN) or len(value.split()) == 1
        yield printable(f"{key}: {value}" if needs_its_key else value).strip("\n")


def _with_the_rest(trace: str, entry: Json) -> str:
    for text in islice(_texts_in(entry), _MOST_FIELDS):
        if text.strip() not in trace and not text.endswith((f": {trace}", f": {_name_in(entry)}")):
            trace = f"{trace}\n{text}"
    return trace.strip("\n")


def _with_its_reason(test: TestResult, entry: Json) -> TestResult:
    reason = _first_text(entry, _REASONS)
    if test.status != "failed":
        return test._replace(trace=reason)
    fault = _text(entry.get("error"))
    if fault and entry.get("raw", "") is None:  # rewardkit's judge gave no answer.
        return test._replace(assertion=fault, trace=fault, error=TestError(fault, outside=True))
    reason_alone = "" if fault else reason
    said = reason_alone or _first_text(entry, _MESSAGES) or _text(dig(entry, "call", "longrepr"))
    trace = _with_the_rest(_first_text(entry, ("trace", "traceback", "stack")) or said, entry)
    got = next((entry[key] for key in ("actual", "got", "received") if key in entry), None)
    if "expected" in entry and got is not None:
        trace += printable(f"\nExpected: {entry['expected']!r}\nActual: {got!r}")
    elif not reason and (figures := _figures_in(entry, test.name)):
        trace = f"{trace}\n{figures}".strip()
    if not trace and (asked := _text(entry.get("description"))) and asked != test.name:
        is_a_penalty = entry.get("negate") is True or (number(entry.get("weight")) or 0) < 0
        said = trace = f"{'Held against it' if is_a_penalty else 'Not met'}: {asked}"
    if reason_alone and (trace == reason or _is_judged(entry)):
        from parsers.verifiers.errors import judges_reason  # A pass doesn't wait for this import.

        return test._replace(assertion=reason, trace=trace, error=judges_reason(reason))
    return explained(test._replace(assertion=(said or trace).strip().partition("\n")[0]), trace.strip("\n"))


def _figures_in(entry: Json, name: str) -> str:
    """Its numbers, where one is a bound that another missed."""
    from parsers.verifiers.signs import missed_bound  # A pass doesn't wait for this import.

    scale = () if entry.keys().isdisjoint(_SCORES[1:]) else _FULL_MARKS
    numbers = {key: value for key, value in entry.items() if number(value) is not None and key not in scale}
    return missed_bound("\n".join(islice(_fields(numbers), _MOST_FIELDS)), name[:300])


def _name_in(entry: Json) -> str:
    """Under any other key, a name comes first. A record of the work's may have a status, but seldom a verdict."""
    names = [entry.get(key) for key in (*_NAMES, *_LESSER_NAMES)]
    first = next(iter(entry), "")
    if _has_a_verdict(entry) and first not in (*_OUTCOMES, *_MESSAGES, *_SIDES) and not re.search(_IS_A_LABEL, first):
        names.append(string(entry[first]))
    return next((str(name) for name in names if string(name) or type(name) is int), "")


def _name(name: str) -> str:
    return short_name(" ".join(printable(name).split()))


def _number_in(entry: Json, keys: Iterable[str]) -> float | None:
    return next((found for key in keys if (found := number(entry.get(key))) is not None), None)


def _first_text(entry: Json, keys: Iterable[str]) -> str:
    return next(filter(None, (_text(entry.get(key)) for key in keys)), "")


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "\n".join(string(obj(each).get("message") or each) for each in value).strip("\n")
    elif isinstance(value, dict):
        value = value.get("stack") or value.get("message")
    return printable(string(value))
