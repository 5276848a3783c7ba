"""What the other trials of a task add."""

import shutil

from review.jobs.neighbours import neighbours_of
from review.report.markdown import markdown
from review.report.other_trials import against_nearest_pass, other_trials
from review.report.postmortem import post_mortem
from tests.build import answer, review_of, write
from tests.losses import lost_trial, missing, pytest_output, wrong
from tests.samples import sample


def job(tmp_path, *outcomes):
    """Each outcome is a failure, or the program that passed. The first trial is reviewed."""
    for number, outcome in enumerate(outcomes):
        passed = isinstance(outcome, str)
        steps = [write("/app/tally.py", outcome if passed else "total = 41\n"), answer()]
        stdout = pytest_output() if passed else pytest_output(outcome)
        lost_trial(tmp_path / f"runs/job-{number}/tally__{number}", *steps, reward=int(passed), stdout=stdout)
    return review_of(tmp_path / "runs/job-0/tally__0")


def contrast(review):
    return markdown(other_trials(review, neighbours_of(review)))


def test_a_task_that_nobody_passed_and_an_assertion_that_most_failed(tmp_path):
    words = contrast(job(tmp_path, wrong(), wrong(got=1), wrong(got=2), missing()))
    assert "No trial of this task passed: 0 of 4." in words
    assert "`test_total` is at the same assertion as in at least 2 of the 3 others." in words


def test_one_other_trial_says_nothing_about_the_task(tmp_path):
    words = contrast(job(tmp_path, wrong(), wrong()))
    assert "tally__1" in words and "points at" not in words and "No trial" not in words


def against_a_pass(review):
    return markdown(against_nearest_pass(review, neighbours_of(review)))


def test_the_deliverable_against_the_nearest_pass(tmp_path):
    diff = against_a_pass(job(tmp_path, wrong(), wrong(), "total = 42\n"))
    assert "`tally__2`" in diff and "-total = 42\n+total = 41" in diff


def test_with_no_pass_there_is_no_diff(tmp_path):
    assert "No passing trial" in (against_a_pass(job(tmp_path, wrong(), wrong())))


def test_a_passing_submission_stands_in_for_golden_and_is_named(tmp_path):
    slow, passed = (
        shutil.copytree(sample(name), tmp_path / "job" / sample(name).name) for name in ("2kFgcpe", "MVirB8r")
    )
    sql = review_of(slow).sql
    assert sql.golden.stand_in == passed.name and sql.differences
    assert not any("golden" in difference.message for difference in sql.differences)


def test_a_golden_query_outranks_a_stand_in():
    assert not review_of(sample("2kFgcpe")).sql.golden.stand_in


def test_a_failure_that_most_others_share_is_told_with_no_advice(tmp_path):
    review = job(tmp_path, wrong(), wrong(got=1), wrong(got=2), "total = 42\n")
    text = markdown(post_mortem(review, neighbours_of(review)))
    assert "at the same assertion as in at least 2 of the 3 others.\n" in text and "wording" not in text
