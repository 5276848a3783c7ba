"""Which of a verifier's files tell how its tests went, and the `TestRun` that they fill together.

The text that the harness captured is the output wherever it explains the reward; otherwise another log takes its
place. Reports add to it: they name tests, time them, and give a judge's reasons.
"""

import re

from parsers.layouts.base import Record, reward_among
from parsers.model import Verifier
from parsers.testrun import TestResult, TestRun
from parsers.verifiers import accounts, plain, pytest
from parsers.verifiers.base import Document, Reader, Readers, VerifierFiles
from parsers.verifiers.explaining import with_errors
from parsers.verifiers.traces import LONGEST_LINE

_MOST_LOGS = 30
_MOST_UNREAD = 5
_USUAL_LINE = 70


def verifier_by(readers: Readers, record: Record, left: list[VerifierFiles], instruction: str) -> Verifier:
    read = [_run_in(readers, _without_the_work(each, instruction), record.tests, instruction) for each in left]
    run, output = read[-1]
    if len(left) > 1:
        steps = [(each, *found) for each, found in zip(left, read, strict=True)]
        output = "\n".join(f"── step {each.step} ──\n{text}" for each, _, text in steps)
        lost = next((found for each, found, _ in steps if reward_among(each.rewards) not in (None, 1)), run)
        if not record.verifier_was_killed:
            run = _with_the_other_steps(lost, [found for found, _ in read])
    rewards = left[-1].rewards
    return Verifier(output, run, record.verifier_was_killed, reward_among(rewards), rewards)


def of_an_excerpt(read: Reader, lines: int) -> Reader:
    """Of a long text, the reader gets that many lines from the first failure on, and as many at the end."""
    size = lines * _USUAL_LINE

    def read_some(left: VerifierFiles) -> TestRun | None:
        text = re.sub(rf"(\n.{{{LONGEST_LINE}}}).+", r"\1", f"\n{left.output}")[1:]
        tail = "\n".join(text[-size:].split("\n")[-lines:])
        before = text[: len(text) - len(tail)]
        if is_cut := len(before) > size or before.count("\n") > lines:
            failure = re.search("FAIL|not ok |[●✕✗✖×❌]", before)
            start = before.rfind("\n", 0, max(failure.start() - LONGEST_LINE, 0)) + 1 if failure else 0
            head = before[start : start + size].split("\n")[:lines]
            text = "\n".join([*head[:-1], tail.partition("\n")[2]])
        run = read(left._replace(output="\n".join(map(str.rstrip, text.split("\n")))))
        return run._replace(counts_every_test=False, is_an_excerpt=True) if run and is_cut else run

    return read_some


def _with_the_other_steps(lost: TestRun, runs: list[TestRun]) -> TestRun:
    """Where no test of the step that lost is known, the others' would stand in for them."""
    if not lost.tests or lost.required:
        return lost
    tests = tuple(test for run in runs for test in run.tests)
    return lost._replace(tests=tests, counts_every_test=all(run.tests and run.counts_every_test for run in runs))


def _without_the_work(left: VerifierFiles, instruction: str) -> VerifierFiles:
    """A verifier may keep a copy of a file that the task asks for."""
    logs, reports = (
        tuple(each for each in documents if f"/{each.file.rpartition('/')[2]}" not in instruction)
        for documents in (left.logs, left.reports)
    )
    return left._replace(logs=logs, reports=reports)


def _run_in(
    readers: Readers, left: VerifierFiles, recorded: tuple[TestResult, ...], instruction: str
) -> tuple[TestRun, str]:
    """The run, and the text that stands as its output."""
    has_passed = reward_among(left.rewards) == 1
    shown, run, understood = _by_the_texts(readers.of_text, left, has_passed)
    closing = [] if run.tests else [_closing_json(shown)]
    reported = [found for each in (*left.reports, *closing) if (found := _report_in(readers, each))]
    if report := accounts.together(reported):
        run = accounts.reconciled(run, report, has_passed)
    if recorded:
        run = accounts.reconciled(run._replace(stage="unknown"), TestRun(tests=recorded))._replace(stage=run.stage)
    run = plain.with_its_set_up(accounts.with_what_counts(run, left.output or shown.text, has_passed), shown.text)
    run = plain.with_the_script(run._replace(tests=tuple(with_errors(run, shown.text))), shown.text, instruction)
    understood.update(each.file for each in reported)
    unknown = [each for each in (*left.reports, *left.logs) if each.file not in understood and not has_passed]
    unread = [each.file for each in unknown if _may_hold_results(each, run, shown.text)]
    captured = Document(left.output_file, left.output)
    texts = () if has_passed else tuple(dict.fromkeys((shown, captured, *left.reports, *left.logs)))
    return run._replace(unread=tuple(unread[:_MOST_UNREAD]), texts=texts), shown.text


def _by_the_texts(readers: list[Reader], left: VerifierFiles, has_passed: bool) -> tuple[Document, TestRun, set[str]]:
    """The text that tells most, its run, and the files that were understood.

    What the harness captured counts wherever it explains the reward: another log may be of a run before the work.
    """
    shown = Document(left.output_file, left.output)
    printed = {shown: _printed_in(readers, left)}
    for log in left.logs[:_MOST_LOGS]:
        if log.text.strip() not in left.output:
            printed[log] = _printed_in(readers, left._replace(output=log.text, output_file=log.file))
    if len(printed) > 1 and not (printed[shown].tests if has_passed else _explains(printed[shown])):
        shown = max(printed, key=lambda each: _worth(printed[each], each.text, has_passed))
    run = printed[shown]._replace(output_file=shown.file if shown.text.strip() else "")
    others = [other for text, other in printed.items() if text != shown and other.tests]
    tests = accounts.explained_by(run.tests, [test for other in others for test in other.tests])
    return shown, run._replace(tests=tuple(tests)), {shown.file, *(other.file for other in others)}


def _printed_in(readers: list[Reader], left: VerifierFiles) -> TestRun:
    if not left.output.strip():
        return TestRun()
    first = None
    for read in readers:
        run = read(left)
        if run is None:
            continue
        if first and first.tests:  # It only counted them, and the script around it may have named them.
            return accounts.reconciled(first, run)._replace(runner=run.runner) if run.failed else first
        if first is None or run.tests:
            first = run
        if run.runner == "pytest" and run.tests and not run.failed:
            return _with_other_runners(readers[1:-1], run, left)
        if any(test.name for test in run.failed) or run.load_error or run.ended or (run.tests and not run.failed):
            return first
    return first or TestRun()


def _with_other_runners(readers: list[Reader], passed: TestRun, left: VerifierFiles) -> TestRun:
    """Where all of pytest's tests passed, the script may have run another suite."""
    rest = pytest.outside_its_runs(left.output)
    if not any(sign in rest for sign in ("FAIL", "fail", "Fail", "not ok")):
        return passed
    runs = (read(left._replace(output=rest)) for read in readers)
    other = next((run for run in runs if run and (run.failed or run.load_error)), None)
    return other._replace(tests=(*passed.tests, *other.tests), counts_every_test=False) if other else passed


def _explains(run: TestRun) -> bool:
    return bool(run.load_error) or any(test.trace or test.assertion for test in run.failed)


def _worth(run: TestRun, text: str, has_passed: bool) -> tuple[bool, bool, int]:
    """Of equals the first counts, which is the one that the harness captured."""
    if has_passed:
        return not run.failed and bool(run.tests), not run.failed, bool(text.strip())
    if run.has_a_failure or run.load_error:
        return True, _explains(run), 0
    worth = plain.worth(text)
    return False, bool(run.tests or run.ended) and worth < 2, worth


def _closing_json(output: Document) -> Document:
    """A script may print its report last, or a judge's reply on a line."""
    last_lines = output.text[-10_000:].rstrip().split("\n")[-3:]
    on_a_line = next(
        (line[line.index('{"') :] for line in reversed(last_lines) if '{"' in line and line.endswith("}")), ""
    )
    return output._replace(text=on_a_line or output.text[output.text.rfind("\n{") + 1 :])


def _report_in(readers: Readers, document: Document) -> TestRun | None:
    read = readers.of_reports.get(document.text[:100].lstrip()[:1])
    run = read(document.text) if read else None
    return run._replace(file=document.file) if run else None


def _may_hold_results(document: Document, run: TestRun, output: str) -> bool:
    """Once the tests explain the loss, any other file is the work's or a tool's."""
    if run.failed or run.load_error or (document.text and document.text.strip() in output):
        return False
    if not document.text or not (run.tests or run.error):
        return True
    return bool(re.search(r"(?i)\b(?:fail(?:ed|ure)?|false|score)\b", document.text))
