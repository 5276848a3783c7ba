"""Statements that the files of these trials would make false."""

import pytest

from review.report.run_in_numbers import run_in_numbers
from tests.build import answer, atif_file, bash, review_of, write
from tests.losses import failure, lost, lost_trial, pytest_output

CTEST = """1/2 Test #1: small ....................   Passed    0.61 sec
2/2 Test #2: large ....................***Failed    9.41 sec
all rows match
wall 9.4 s, budget 4.0 s

50% tests passed, 1 tests failed out of 2
"""
DOTNET = """/tests/T.csproj : warning NU1900: Unable to load the service index for source https://feed.example.org/v3
/app/Tally.cs(7,6): error CS1002: ; expected
"""


@pytest.mark.parametrize(
    ("output", "kind", "words"),
    [
        (CTEST, "missed-threshold", "wall 9.4 s, budget 4.0 s"),
        (DOTNET, "broken-code", "CS1002"),
        (
            "  [OK]   a one\n> [FAIL] a two: got 1, want 2\n  [FAIL] a three: got 3, want 4\n",
            "wrong-output",
            "2 tests failed",
        ),
    ],
    ids=["a line that is only printed first", "a warning", "a pointer before a failure"],
)
def test_what_leads_is_the_failure(tmp_path, output, kind, words):
    cause = lost(tmp_path, bash("ls"), answer(), stdout=output).cause
    assert cause.kind == kind
    assert words in cause.summary


def test_a_reply_with_no_words_is_no_answer_to_hang_after(tmp_path):
    review = lost(tmp_path, bash("ls"), answer(""), agent_secs=900)
    assert (review.case.termination.idle.seconds, review.findings) == (None, [])


def test_an_answer_after_the_limit_was_not_only_just_given(tmp_path):
    review = lost(tmp_path, bash("ls"), answer(model_secs=200), agent_secs=60, exception="AgentTimeoutError")
    assert review.cause.kind == "out-of-time"
    assert "only just" not in review.cause.summary


def test_the_results_cost_outranks_running_totals_of_the_same_tokens(tmp_path):
    recorded = {"n_input_tokens": 200, "n_output_tokens": 20, "cost_usd": 0.2}
    trial = lost_trial(tmp_path / "a__1", agent_result=recorded)
    metrics = [{"prompt_tokens": 100, "completion_tokens": 10, "cost_usd": cost} for cost in (0.1, 0.2)]
    atif_file(trial / "agent/trajectory.json", *({"source": "agent", "message": "a", "metrics": m} for m in metrics))
    assert review_of(trial).trial.usage.cost == 0.2


def test_a_package_that_the_agents_file_imports_is_not_its_output(tmp_path):
    output = "FAIL tests/a.test.js\n  ● Test suite failed to run\n\n    Cannot find module 'pad' from 'tally.js'\n"
    steps = write("/app/tally.js", "require('pad')"), answer()
    assert lost(tmp_path, *steps, stdout=output + "\nTests:       0 total\n").cause.kind == "broken-code"


def with_results(tmp_path, *calls):
    steps = [
        {
            "source": "agent",
            "tool_calls": [{"tool_call_id": f"c{n}", "function_name": tool, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": f"c{n}", "content": result}]},
            "metrics": {"prompt_tokens": 90_000} if n == 0 else {},
        }
        for n, (tool, arguments, result) in enumerate(calls)
    ]
    atif_file(lost_trial(tmp_path / "a__1") / "agent/trajectory.json", *steps)
    return review_of(tmp_path / "a__1")


def test_a_request_that_was_not_dispatched_was_refused(tmp_path):
    refused = ("stash", {"file": "/app/counts.json"}, "request not dispatched: fields target, data are required")
    review = with_results(tmp_path, *[refused] * 5)
    assert review.cause.kind == "calls-rejected"
    assert "largest context" not in run_in_numbers(review)


def test_a_results_wall_time_is_measured(tmp_path):
    review = with_results(tmp_path, ("run", {"command": "./solve"}, '{"exit_code": 1, "out": "no", "wall_ms": 505000}'))
    assert review.trial.calls[0].duration[:2] == (505, "measured")


def test_a_missing_path_that_the_test_joined_is_given_whole(tmp_path):
    error = "assert False\n +  where False = exists()\n +    where exists = (PosixPath('/app/out') / 'a/b.txt').exists"
    output = pytest_output(failure("test_there", 'assert (out / "a/b.txt").exists()', error))
    assert "`/app/out/a/b.txt`" in lost(tmp_path, bash("ls"), answer(), stdout=output).cause.summary
