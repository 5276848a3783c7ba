"""The kinds in which the agent finished, and the tests tell the rest."""

import pytest

from review.causes import FINDERS
from review.review import notebook_for
from tests.build import answer, bash, review_of, write
from tests.losses import crash, failure, lost, missing, pytest_output, wrong
from tests.samples import case, sample

WORK = [write("/app/tally.py", "total = 1\nprint(totl)\n"), bash("python /app/tally.py > /app/counts.json")]
TOO_SLOW = failure("test_speed", "assert elapsed < 2.0", "assert 2.5 < 2.0")
INACCURATE = failure("test_model", "assert accuracy >= 0.62", "assert 0.4 >= 0.62")
OFF_TARGET = failure("test_peak", "assert abs(peak - 3.5) < 0.1", "assert 1.5 < 0.1")
NO_SERVICE = failure("test_page", "get(url)", "ConnectionRefusedError: [Errno 111] Connection refused")
NOT_THERE = failure("test_made", "assert out.exists()", "AssertionError: File /app/out.bin does not exist")
NO_BUILD = failure("test_builds", "assert built", "AssertionError: Compilation failed: a.c:3: error: expected ';'")


def cause_after(tmp_path, *failures, said="Done."):
    return lost(tmp_path, *WORK, answer(said), stdout=pytest_output(*failures)).cause


@pytest.mark.parametrize(
    ("failures", "kind"),
    [
        ([NOT_THERE], "missing-output"),
        ([NO_SERVICE], "missing-output"),
        ([crash()], "broken-code"),
        ([NO_BUILD], "broken-code"),
        ([crash(), missing()], "broken-code"),
        ([TOO_SLOW], "missed-threshold"),
        ([INACCURATE, TOO_SLOW], "missed-threshold"),
        ([TOO_SLOW, wrong()], "wrong-output"),
        ([OFF_TARGET], "wrong-output"),
    ],
)
def test_the_kind_follows_from_how_the_tests_failed(tmp_path, failures, kind):
    assert cause_after(tmp_path, *failures).kind == kind


def test_broken_code_leads_to_the_call_that_wrote_the_line(tmp_path):
    cause = cause_after(tmp_path, crash())
    assert cause.summary == (
        "Broken code: `tally.py` failed with “NameError: name 'totl' is not defined”; call 1 wrote line 2 of"
        " `/app/tally.py`; 1 of 2 tests failed."
    )
    assert (cause.title, cause.calls[0]) == ("an error came up in tally.py", "1")


def test_wrong_output_gives_expected_against_got(tmp_path):
    cause = cause_after(tmp_path, wrong())
    assert "`test_total` expected `42` and got `41`" in cause.summary and cause.calls == ("1", "2")


def test_a_near_miss_gives_its_margin(tmp_path):
    assert cause_after(tmp_path, TOO_SLOW).summary.startswith("A near miss: `test_speed` measured 2.5")


@pytest.mark.parametrize(
    "said",
    [
        "I was unable to complete the task.",
        "I tried three ways. Unfortunately I couldn't get the parser to work.",
        "The accuracy is 0.4, which does not meet the requirement.",
        "The implementation is still incomplete.",
    ],
)
def test_an_answer_that_admits_it_is_not_done(tmp_path, said):
    cause = cause_after(tmp_path, wrong(), said=said)
    assert cause.kind == "gave-up" and said[-20:-1] in cause.summary


@pytest.mark.parametrize(
    "said",
    [
        "At first I couldn't get it to parse. It works now.",
        "I couldn't find the library, so I wrote my own.",
        "If I cannot find the file, the script exits with 1.",
        "Done. I could not find any other bugs.",
    ],
)
def test_a_difficulty_on_the_way_is_no_admission(tmp_path, said):
    assert cause_after(tmp_path, wrong(), said=said).kind == "wrong-output"


def test_a_reward_of_0_with_nothing_to_explain_it_is_unknown_and_blames_nobody(tmp_path):
    review = lost(tmp_path, *WORK, answer(), stdout="")
    assert (review.cause.kind, review.verdict.actual, review.verdict.attribution) == ("unknown", "FAIL", "")
    assert "no output of the verifier was found" in review.cause.summary


def test_rewards_that_disagree_are_each_named():
    review = review_of(case("multi-key"))
    assert (review.verdict.actual, review.cause.kind) == ("UNKNOWN", "unknown")
    assert "accuracy 1 and hack_detected 0" in review.cause.summary


def test_a_pass_whose_tests_were_all_skipped_says_so():
    review = review_of(case("all-skipped"))
    assert (review.verdict.actual, review.cause, review.title) == ("PASS", None, "passed with every test skipped")
    assert "No test passed: 2 tests were skipped." in review.verdict.reasons


def test_an_exception_is_retried_by_its_own_policy():
    assert "NonZeroAgentExitCodeError is retried" in " ".join(review_of(case("exc-025-nonzero")).verdict.reasons)


def test_the_sample_leads_with_the_quadratic_join():
    cause = review_of(sample("2kFgcpe")).cause
    assert cause.kind == "verifier-timeout" and cause.summary.startswith("A quadratic")
    assert "13" in cause.calls


def test_a_bug_in_one_kind_costs_only_the_cause(tmp_path, monkeypatch):
    monkeypatch.setitem(FINDERS, "wrong-output", lambda case, culprit: 1 / 0)
    review = lost(tmp_path, *WORK, answer(), stdout=pytest_output(wrong()))
    assert (review.cause.kind, review.verdict.actual) == ("unknown", "FAIL")
    assert "wrong-output was not checked" in review.cause.summary


def reviewed(review, **values):
    notebook = notebook_for(review.trial, review.settings)
    for kind, value in values.items():
        notebook.set(kind, value)
    return review_of(review.trial.path)


def test_the_reviewers_cause_sets_the_attribution_until_it_is_cleared(tmp_path):
    review = reviewed(lost(tmp_path, *WORK, answer()), cause="task-broken", diagnosis="The input is empty.")
    assert (review.cause.kind, review.cause.basis, review.verdict.attribution) == ("task-broken", "reviewer", "task")
    assert review.cause.summary == "The input is empty."
    assert reviewed(review, cause="").cause.basis == "rules"


def test_a_reviewers_cause_that_the_files_support_keeps_their_story(tmp_path):
    review = lost(tmp_path, *WORK, answer("I could not finish it."), stdout=pytest_output(wrong()))
    assert "expected `42`" in reviewed(review, cause="wrong-output").cause.summary


def test_a_reviewers_cause_can_void_the_verdict_and_a_pass_has_none(tmp_path):
    review = reviewed(lost(tmp_path, *WORK, answer()), cause="sandbox-lost")
    assert review.verdict.summary == "FAIL → UNKNOWN (reviewer)"
    assert reviewed(review, verdict="PASS").cause is None


def test_a_cause_from_a_later_release_is_passed_over(tmp_path):
    assert reviewed(lost(tmp_path, *WORK, answer()), cause="solar-flare").cause.basis == "rules"


def test_dismissing_the_finding_behind_a_cause_rules_that_cause_out(tmp_path):
    review = lost(tmp_path, *WORK, answer("", stop="error", error="529 Overloaded"))
    finding = next(each for each in review.findings if each.rule == "provider-error")
    notebook_for(review.trial, review.settings).mark(finding.rule, finding.anchors[0], "dismissed")
    assert (review.cause.kind, review_of(review.trial.path).cause.kind) == ("provider-error", "missing-output")
