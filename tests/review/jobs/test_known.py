import shutil

import pytest

from review.jobs.neighbours import neighbours_of
from review.report.job.export import jobs_report
from review.report.job.known_issues import status_of
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from review.store.settings import KnownIssue
from tests.build import review_of
from tests.jobs import job_of, surveyed


def issue(fixed_in=""):
    return (KnownIssue("stopped by hand", "Needs a longer queue.", "cause:cancelled", fixed_in),)


@pytest.fixture
def runs(tmp_path):
    """Their names sort in another order than they ran."""
    for day, (name, outcomes) in enumerate([("run-8", "u u"), ("run-9", "p f"), ("run-10", "u p"), ("last", "p p")]):
        job_of(tmp_path / name, outcomes, day=day)
    return tmp_path


def test_it_is_counted_in_each_job_in_the_order_that_they_ran(runs):
    (history,) = surveyed(runs, known=issue()).known
    assert [(job.job, len(job.rows)) for job in history.jobs] == [
        ("run-8", 2),
        ("run-9", 0),
        ("run-10", 1),
        ("last", 0),
    ]
    assert len(surveyed(runs, history.term, known=issue()).rows) == 3


@pytest.mark.parametrize(
    ("opened", "fixed_in", "status"),
    [
        ("", "run-9", "back in 1 trial of run-10, though fixed in run-9"),
        ("", "run-10", "back in 1 trial of run-10, though fixed in run-10"),
        ("", "last", "fixed in last, and not seen in the 2 trials since"),
        ("", "run-99", "fixed in run-99, which is not among these jobs or beside them"),
        ("run-10", "run-9", "back in 1 trial of run-10, though fixed in run-9"),
        ("run-8", "run-9", "fixed in run-9, after these jobs"),
    ],
)
def test_it_is_back_only_from_its_fix_on(runs, opened, fixed_in, status):
    assert status_of(surveyed(runs / opened, known=issue(fixed_in)).known[0]) == status


def test_reports_name_it(runs):
    def report(name):
        review = review_of(runs / name, known=issue("run-9"))
        return markdown(post_mortem(review, neighbours_of(review)))

    assert "**Known issue: stopped by hand.** **It is back, though fixed in run-9.** 3rd occurrence of 3" in report(
        "run-10/t0__run-10-m-1"
    )
    assert "Marked as fixed in run-9." in report("run-8/t0__run-8-m-1")
    assert "Known issue" not in report("run-9/t1__run-9-m-1")
    assert "| 1/2 | **back** | t0__run-10-m-1 |" in markdown(jobs_report("runs", surveyed(runs, known=issue("run-9"))))


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("rule:lop", "its filter has an unknown value in rule:lop; did you mean loop?"),
        ("config:agent.nam=pi", "its filter has an unknown config key agent.nam; did you mean agent.name?"),
        ("rule:loop", "fixed in last, and not seen in the 2 trials since, though 1 could not be checked"),
    ],
)
def test_what_could_not_have_matched_is_no_all_clear(runs, words, status):
    shutil.rmtree(runs / "last/t0__last-m-1/agent")
    assert status_of(surveyed(runs, known=(KnownIssue("n", "", words, "last"),)).known[0]) == status
