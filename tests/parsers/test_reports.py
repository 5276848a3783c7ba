"""A verifier's files are found by what they hold."""

import json
from pathlib import Path

import pytest

from parsers.trial import load_trial
from tests.build import answer
from tests.losses import lost_trial, pytest_output, wrong

JUNIT = (Path(__file__).parent / "runner_outputs/vitest.xml").read_text()


def verifier_of(tmp_path, files, stdout=""):
    texts = {f"verifier/{name}": text if isinstance(text, str) else json.dumps(text) for name, text in files.items()}
    return load_trial(lost_trial(tmp_path / "t__1", stdout=stdout, files=texts)).verifier


@pytest.mark.parametrize("stdout", ["", "FAIL: Tests failed (exit code: 1)\n"])
@pytest.mark.parametrize("name", ["stdout.txt", "logs/run"])
def test_a_fuller_text_is_the_output(tmp_path, name, stdout):
    verifier = verifier_of(tmp_path, {name: pytest_output(wrong())}, stdout)
    assert "test_total" in verifier.output
    assert (verifier.run.files, len(verifier.run.failed)) == ((f"verifier/{name}",), 1)


@pytest.mark.parametrize(
    ("report", "failed", "total"),
    [
        (JUNIT, ["fares > shares > gives the last share", "fares > labels"], 4),
        ({"results": {"tests": [{"name": "t.py::a", "status": "failed"}]}}, ["a"], 1),
        ({"checks": {"header": True, "rows": False}}, ["rows"], 2),
        ({"header": "PASSED", "rows": "FAILED"}, ["rows"], 2),
        ({"header": {"passed": True}, "rows": {"passed": False}}, ["rows"], 2),
        ({"passed": ["a"], "failed": ["b"]}, ["b"], 2),
        ({"passed": 3, "failed": 1}, [""], 4),
        ({"rubric": [{"criterion": "a", "score": 2, "max": 2}, {"criterion": "b", "score": 1, "max": 3}]}, ["b"], 2),
        ({"testResults": [{"name": "a.js", "assertionResults": [{"fullName": "a", "status": "failed"}]}]}, ["a"], 1),
        ('{"test": "a", "ok": true}\n{"test": "b", "ok": false}\n', ["b"], 2),
    ],
)
def test_a_report_by_its_shape(tmp_path, report, failed, total):
    run = verifier_of(tmp_path, {"out": report}).run
    assert ([test.name for test in run.failed], run.total, run.files) == (failed, total, ("verifier/out",))


@pytest.mark.parametrize(
    "report",
    [
        '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>',
        '{"tests": [{"name": "a", "sta',
        {"resolved": False, "applied": True},
        {"criteria": [{"name": "tone", "score": 4}, {"name": "facts", "score": 1}]},
        {"tests": [{"name": "a", "status": "passed"}, {"name": "b", "status": "diverged"}]},
        "\0\1\2",
    ],
)
def test_what_is_not_understood_is_unread(tmp_path, report):
    run = verifier_of(tmp_path, {"out": report}).run
    assert (run.tests, run.unread) == ((), ("verifier/out",))


def test_a_damaged_report_gives_a_warning(tmp_path):
    folder = lost_trial(tmp_path / "t__1", files={"verifier/ctrf.json": '{"results": {"te'})
    assert "ctrf.json is not valid JSON" in load_trial(folder).warnings


def test_a_link_out_of_the_trial_is_not_followed(tmp_path):
    (tmp_path / "private.xml").write_text(JUNIT)
    folder = lost_trial(tmp_path / "t__1", stdout="")
    (folder / "verifier/junit.xml").symlink_to(tmp_path / "private.xml")
    run = load_trial(folder).verifier.run
    assert (run.tests, run.unread) == ((), ("verifier/junit.xml",))


def test_a_report_for_each_class_adds_up_and_a_copy_does_not(tmp_path):
    other = '<testsuite><testcase name="a"/><testcase name="b"/></testsuite>'
    assert verifier_of(tmp_path, {"a.xml": JUNIT, "b.xml": other, "c.xml": JUNIT}).run.total == 6


def test_the_works_own_data_does_not_outvote_the_runner(tmp_path):
    data = {"results": [{"name": f"job {n}", "status": "failed"} for n in range(5)]}
    run = verifier_of(tmp_path, {"jobs.json": data}, pytest_output(wrong())).run
    assert (len(run.failed), run.total, run.unread) == (1, 2, ())


def test_a_log_of_an_earlier_run_is_not_the_output(tmp_path):
    run = verifier_of(tmp_path, {"before.log": pytest_output(wrong("a"), wrong("b"))}, pytest_output(wrong())).run
    assert ([test.name for test in run.failed], run.files) == (["test_total"], ("verifier/test-stdout.txt",))


def test_a_copy_of_the_work_is_no_report(tmp_path):
    folder = lost_trial(tmp_path / "t__1", answer(), stdout="", files={"verifier/counts.json": '{"a": "failed"}'})
    assert load_trial(folder).verifier.tests == ()


def test_a_criterion_that_counts_against_the_work(tmp_path):
    criterion = {"name": "guesses", "value": 0, "negate": True, "optional": True, "description": "It guesses"}
    [test] = verifier_of(tmp_path, {"out.json": {"criteria": [criterion]}}).run.failed
    assert test.error.message == "Held against it: It guesses"


def test_an_optional_check_does_not_count(tmp_path):
    checks = [{"name": "a", "ok": True}, {"name": "b", "ok": False, "required": False}, {"name": "c", "ok": False}]
    run = verifier_of(tmp_path, {"out.json": checks}).run
    assert ([test.name for test in run.failed], run.required) == (["c"], (1, 2))


def test_a_script_lists_the_required_tests_that_did_not_pass(tmp_path):
    stdout = "required passed: 3/5\n  NOT PASSED (failed): shop adds\n  NOT PASSED (not-run): shop pays\n"
    run = verifier_of(tmp_path, {"out.json": {"shop adds": "failed", "old lists": "failed"}}, stdout).run
    assert ([test.name for test in run.failed], run.required) == (["shop adds"], (3, 5))
