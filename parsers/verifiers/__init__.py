"""The one list of readers of what a verifier said, and the `TestRun` that they fill together."""

import re
from importlib import import_module

from parsers.layouts.base import Record, reward_among
from parsers.model import Verifier
from parsers.testrun import TestError, TestResult, TestRun, tally
from parsers.verifiers import accounts, go, plain, pytest, reports
from parsers.verifiers.base import Document, Reader, VerifierFiles
from parsers.verifiers.files import verifier_files as verifier_files


def _on_first_use(module: str, name: str) -> Reader:
    """Most trials have only pytest's output, and don't wait for the other readers to be imported."""
    return lambda left: getattr(import_module(f"{__name__}.{module}"), name)(left)


READERS: list[Reader] = [
    pytest.read,
    go.read,
    _on_first_use("lines", "read"),
    _on_first_use("lines", "read_home_made"),
]
"""Of a text. The first that names a test has it."""

_MOST_TRACES = 300
_MOST_LOGS = 30
_MOST_UNREAD = 5


def read_verifier(record: Record, left: list[VerifierFiles], instruction: str) -> Verifier:
    read = [_run_in(each, record.tests) for each in left]
    run, output = read[-1]
    earlier = [each for each, _ in read[:-1] if each.tests]
    if earlier and (not record.verifier_was_killed or any(each.failed for each in earlier)):
        run = _after_earlier_steps(run, earlier)
    if len(left) > 1:
        output = "\n".join(f"── step {each.step} ──\n{text}" for each, (_, text) in zip(left, read, strict=True))
    run = plain.with_the_script(run._replace(tests=tuple(_with_errors(run))), output, instruction)
    rewards = left[-1].rewards
    return Verifier(output, run, record.verifier_was_killed, reward_among(rewards), rewards)


def _after_earlier_steps(last: TestRun, earlier: list[TestRun]) -> TestRun:
    """It cites the first step that failed."""
    runs = [*earlier, last]
    failed = next((run for run in runs if run.failed), last)
    return last._replace(
        tests=tuple(test for run in runs for test in run.tests),
        counts_every_test=all(run.counts_every_test for run in runs),
        required=None,
        file=failed.file,
        output_file=failed.output_file,
    )


def _run_in(left: VerifierFiles, recorded: tuple[TestResult, ...]) -> tuple[TestRun, str]:
    """The run, and the text that stands as its output."""
    captured = Document(left.output_file, left.output)
    texts = [captured, *(log for log in left.logs[:_MOST_LOGS] if log.text.strip() not in left.output)]
    printed = {each: _printed_in(left._replace(output=each.text, output_file=each.file)) for each in texts}
    shown = max(texts, key=lambda each: _worth(printed[each], each.text)) if texts[1:] else captured
    run = printed[shown]._replace(output_file=shown.file if shown.text.strip() else "")
    has_passed = reward_among(left.rewards) == 1
    closing = [] if run.tests else [captured._replace(text=captured.text[captured.text.rfind("\n{") + 1 :])]
    reported = {each.file: found for each in (*left.reports, *closing) if (found := _report_in(each))}
    others = [other for text, other in printed.items() if text != shown and other.tests]
    for report in filter(None, [accounts.together(others), accounts.together(list(reported.values()))]):
        run = accounts.reconciled(run, report, has_passed)
    if recorded:
        run = accounts.reconciled(run._replace(stage="unknown"), TestRun(tests=recorded))._replace(stage=run.stage)
    run = accounts.with_what_counts(run, left.output or shown.text)
    understood = {shown.file, *reported, *(each.file for each in others)}
    unknown = [each for each in (*left.reports, *left.logs) if each.file not in understood]
    unread = [each.file for each in unknown if _may_hold_results(each, run, shown.text, has_passed)]
    return plain.with_its_set_up(run._replace(unread=tuple(unread[:_MOST_UNREAD])), shown.text), shown.text


def _printed_in(left: VerifierFiles) -> TestRun:
    if not left.output.strip():
        return TestRun()
    first = None
    for read in READERS:
        run = read(left)
        if run is None:
            continue
        if first and first.tests:  # It only counted them, and the script around it may have named them.
            return accounts.reconciled(first, run)._replace(runner=run.runner) if run.failed else first
        if first is None or run.tests:
            first = run
        if run.runner == "pytest" and run.tests and not run.failed:
            return _with_other_runners(run, left)
        if any(test.name for test in run.failed) or run.load_error or run.ended or (run.tests and not run.failed):
            return first
    return first or TestRun()


def _with_other_runners(passed: TestRun, left: VerifierFiles) -> TestRun:
    """Where all of pytest's tests passed, the script may have run another suite."""
    rest = pytest.outside_its_runs(left.output)
    if not any(sign in rest for sign in ("FAIL", "fail", "Fail", "not ok")):
        return passed
    runs = (read(left._replace(output=rest)) for read in READERS[1:-1])
    other = next((run for run in runs if run and (run.failed or run.load_error)), None)
    return other._replace(tests=(*passed.tests, *other.tests), counts_every_test=False) if other else passed


def _worth(run: TestRun, text: str) -> tuple[bool, int, bool, int]:
    """How much a text tells. Of equals the first counts, which is the one that the harness captured."""
    explains = bool(run.load_error) or any(test.trace or test.assertion for test in run.failed)
    return explains, tally(run.tests)["failed"], bool(run.tests or run.ended), 0 if run.tests else plain.worth(text)


def _report_in(document: Document) -> TestRun | None:
    opening = document.text[:100].lstrip()[:1]
    run = None
    if opening == "<":
        run = import_module(f"{__name__}.junit").read(document.text)
    elif opening in ("{", "["):
        run = reports.read(document.text)
    return run._replace(file=document.file) if run else None


def _may_hold_results(document: Document, run: TestRun, output: str, has_passed: bool) -> bool:
    """Once the tests are known and explain the reward, any other file is the work's or a tool's."""
    if document.text and document.text.strip() in output:
        return False
    if not run.tests and not run.error:
        return not (run.load_error or run.ended)
    if run.failed or run.error or has_passed:
        return False
    return not document.text or bool(re.search(r"(?i)\b(?:fail(?:ed|ure)?|false|score)\b", document.text))


def _with_errors(run: TestRun) -> list[TestResult]:
    """Each failed test gets the error that its reader has not given it. Only the first traces are read for one."""
    tests = list(run.tests)
    unexplained = [place for place, test in enumerate(tests) if test.status == "failed" and test.error == TestError()]
    if not unexplained:
        return tests
    from parsers.verifiers import errors, python_errors  # A pass doesn't wait for these imports.

    unexplained.sort(key=lambda place: not tests[place].counts)
    for count, place in enumerate(place for place in unexplained if tests[place].name):
        test = tests[place]
        short = test if count < _MOST_TRACES else test._replace(trace="")
        if "\nE " in f"\n{test.trace}" or (not test.trace and run.runner in ("pytest", "")):
            tests[place] = test._replace(error=python_errors.error_of(short))
        else:
            error = errors.of_a_test(short, is_home_made=run.runner == "the verifier")
            tests[place] = test._replace(error=error, assertion=error.message)
    return tests
