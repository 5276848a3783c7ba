"""Made-up trials of pi 1.11, and of two agents whose converted transcripts hide why they stopped."""

import json
import shutil

import pytest

from tests.build import answer, bash, review_of
from tests.losses import lost
from tests.samples import case


@pytest.mark.parametrize(
    ("name", "kind", "verdict", "words"),
    [
        ("pi-max-turns", "out-of-turns", "FAIL", "at its limit of 2 turns"),
        ("pi-not-executed", "calls-rejected", "FAIL", "5 of its 6 replies"),
        ("pi-direct-call", "calls-rejected", "FAIL", "is not available as a direct tool call"),
        ("retry-storm", "out-of-time", "FAIL", "24 requests that failed"),
        ("compaction-failed", "provider-error", "UNKNOWN", "summary request exceeded its deadline"),
        ("xml-tool-use", "reply-cut-off", "FAIL", "wrote its tool call as plain text"),
        ("oom-137", "agent-crashed", "FAIL", "(SIGKILL); memory had probably run out, as it seems to have in call 3"),
        ("goose-error", "provider-error", "UNKNOWN", "503 the model is overloaded"),
        ("fx-step-limit", "out-of-turns", "FAIL", "at its limit of 2 turns"),
    ],
)
def test_its_cause(name, kind, verdict, words):
    review = review_of(case(name))
    assert (review.cause.kind, review.verdict.actual) == (kind, verdict)
    assert words in review.cause.summary


def test_a_rate_limit_in_the_tasks_own_words_is_not_the_providers():
    review = review_of(case("false-rate-limit"))
    assert (review.cause.kind, review.verdict.actual, review.verdict.attribution) == ("killed-itself", "FAIL", "model")


def test_time_lost_to_retries_is_the_providers():
    assert review_of(case("retry-storm")).verdict.attribution == "provider"


def test_calls_that_pi_did_not_run_are_refused():
    assert [call.refused for call in review_of(case("pi-not-executed")).trial.calls] == [True] * 5


def test_a_session_file_has_the_nested_calls():
    review = review_of(case("pi-nested-in-session"))
    assert [(call.n, call.id) for call in review.trial.calls] == [("1", "c1"), ("1.1", "c1/c1/1"), ("1.2", "c1/c1/2")]
    assert review.case.final_version.change.name == "kilns.sql"


def test_an_abort_below_the_limit_of_turns_is_a_cancellation(tmp_path):
    aborted = answer("", stop="error", error="This operation was aborted")
    assert lost(tmp_path, bash("ls"), aborted, options={"max_turns": 2}).cause.kind == "cancelled"


def test_the_model_that_answered_outranks_the_one_that_was_asked_for(tmp_path):
    folder = shutil.copytree(case("pi-max-turns"), tmp_path / "t__1")
    stream = folder / "agent/pi.txt"
    events = [json.loads(line) for line in stream.read_text().splitlines()]
    for event in events:
        event.get("message", {})["responseModel"] = "fallback"
    stream.write_text("".join(json.dumps(event) + "\n" for event in events))
    assert review_of(folder).trial.session.model == "fallback"
