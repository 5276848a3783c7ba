"""The sample trials against their true values."""

import pytest

from review.sql_options import SqlOptions
from tests.build import found, review_of
from tests.samples import GOLDEN, copy_of, lone_stream, sample


@pytest.mark.parametrize("lone", [False, True])
def test_the_verifier_timeout_has_two_ignored_commands_and_extra_joins(tmp_path, lone):
    review = (
        review_of(lone_stream("2kFgcpe", tmp_path), sql=SqlOptions(GOLDEN)) if lone else review_of(sample("2kFgcpe"))
    )
    assert (len(review.trial.calls), review.timeline.long_calls) == (15, {"13", "14"})
    assert found(review, "long-command-ignored") == [("high", ["13", "14"])]
    joins = [each.kind for each in review.sql.differences if each.kind.endswith(("-join", "join-moved"))]
    assert joins == ["extra-join", "extra-join", "join-moved"]
    assert [hazard.name for hazard in review.sql.hazards] == ["synset_counts"]


def test_the_verifier_timeout_is_really_a_fail():
    review = review_of(sample("2kFgcpe"))
    assert (review.verdict.summary, review.verdict.attribution) == ("ERR → FAIL (inferred)", "model")
    assert review.verdict.hung_test == "test_compare_golden_vs_solution_runtime"
    assert "after 2 tests passed" in review.verdict.reasons[0]
    assert found(review, "unmeasured-speed-claim") == [("high", ["12", "15"])]
    assert found(review, "no-delegation") == [("medium", [])]
    assert (review.case.correctness.answer, review.case.speed.answer) == ("yes", "no")


@pytest.mark.parametrize(("sessions", "hang", "timing"), [(True, 488.3, "measured"), (False, 496.5, "at-most")])
def test_the_agent_timeout_is_really_a_pass(tmp_path, sessions, hang, timing):
    review = review_of(copy_of("MVirB8r", tmp_path, sessions))
    findings = {finding.rule: finding for finding in review.findings if finding.severity == "high"}
    assert (review.verdict.summary, review.verdict.attribution) == ("ERR → PASS (reward)", "harness")
    assert findings.keys() == {"loop", "child-failed", "post-session-hang"}
    assert findings["loop"].numbers == [f"1.{n}" for n in range(3, 23)]
    assert "A guard blocked call 1.22" in findings["loop"].message
    assert findings["child-failed"].cost.seconds == pytest.approx(1021.7, abs=1)
    assert (findings["post-session-hang"].cost.seconds, findings["post-session-hang"].cost.timing) == (
        pytest.approx(hang, abs=0.1),
        timing,
    )
    assert review.case.budget.harness_loss == pytest.approx(1021.7 + hang, abs=1)
    assert review.sql.submission.last_change.n == "3.2"


def test_the_near_miss():
    review = review_of(sample("caPz7MV"))
    assert (review.verdict.margin, review.verdict.near_miss) == ("1.19x golden, limit 1.05x", True)
    assert found(review, "long-command-ignored") == [("info", ["5"])]
    assert [finding.rule for finding in review.findings if finding.severity != "info"] == [
        "unmeasured-speed-claim",
        "sql-differs",
    ]
    assert "ORDER BY total_uses DESC, wordid" in review.sql.submission.text
    assert [version.call.n for version in review.sql.submission.versions] == ["6", "8"]


def test_the_pass():
    review = review_of(sample("g36F5TQ"))
    assert (review.timeline.long_calls, review.case.speed.answer) == ({"3", "8"}, "yes")
    assert [(finding.severity, finding.numbers) for finding in review.findings] == [("info", ["8"])]
    assert review.case.follow_ups["3"].how == "runs it again after a change, in 0.5s"
    assert review.sql.seen_plan is None  # The plan that its agent printed is of an earlier version.


@pytest.mark.parametrize("sessions", [True, False])
@pytest.mark.parametrize("name", ["2kFgcpe", "caPz7MV", "g36F5TQ", "MVirB8r"])
def test_the_parts_add_up_to_the_wall_time(tmp_path, name, sessions):
    review = review_of(copy_of(name, tmp_path, sessions))
    result, parts = review.trial.result, {part.name: part.duration for part in review.case.budget.parts}
    assert sum(part.seconds for part in parts.values()) == pytest.approx(result.finished_at - result.started_at)
    assert parts["tools"].timing == ("measured" if sessions else "estimated")
