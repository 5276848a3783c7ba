"""Controls, lone transcripts and steps, and what a report says where there is no transcript."""

import json
import shutil
from pathlib import Path

from tests.build import answer, bash, review_of, session_file, trialdesk
from tests.losses import lost_trial, pytest_output, wrong

CASES = Path(__file__).parents[1] / "cases"


def text_of(*args):
    return " ".join(trialdesk(*args).stdout.split())


def without_a_transcript(folder, **fields):
    trial = lost_trial(folder, **{"stdout": pytest_output(wrong()), **fields})
    shutil.rmtree(trial / "agent", ignore_errors=True)
    return trial


def test_a_failing_oracle_is_the_tasks_fault():
    review = review_of(CASES / "oracle-fails")
    assert (review.cause.kind, review.verdict.attribution, review.warnings) == ("task-broken", "task", ())
    assert review_of(CASES / "oracle-passes").warnings == ()


def test_a_nop_is_meant_to_fail(tmp_path):
    failed = review_of(without_a_transcript(tmp_path / "a__1", agent_info={"name": "nop"}))
    assert (failed.cause, failed.verdict.attribution, failed.verdict.actual) == (None, "", "FAIL")
    passed = review_of(without_a_transcript(tmp_path / "a__2", agent_info={"name": "nop"}, reward=1, stdout=""))
    assert (passed.title, passed.verdict.attribution) == ("passed with no work done", "task")


def test_a_lone_transcript_is_no_loss(tmp_path):
    session_file(tmp_path / "a.jsonl", bash("ls"), answer("Now I'll write the script:"))
    review = review_of(tmp_path / "a.jsonl")
    assert (review.cause, review.verdict.attribution, review.title) == (None, "", "no verdict")


def test_the_step_that_lost_gives_the_cause():
    assert review_of(CASES / "steps-two-exceptions").cause.kind == "verifier-broke"
    cause = review_of(CASES / "steps-timeout-passed").cause
    assert (cause.kind, cause.files) == ("wrong-output", ("steps/finish/verifier/test-stdout.txt",))
    assert "in step 2 of 2, `finish`" in cause.summary


def test_a_verifier_that_was_turned_off():
    review = review_of(CASES / "verifier-disabled")
    assert (review.title, review.verdict.attribution) == ("the verifier was turned off", "")
    assert "disables the verifier" in review.cause.summary


def test_an_agents_own_record_stands_in_for_its_transcript(tmp_path):
    metadata = {"episodes": 18, "ids": ["a", "b"], "auth": "Zk3vQ9xLm2Pw7Rt5Yb8N"}
    trial = without_a_transcript(tmp_path / "a__1", agent_result={"metadata": metadata})
    assert "The agent's own record has episodes = 18 and auth = (hidden" in text_of("show", trial)
    assert metadata["auth"] not in text_of("show", trial, "--json")


def test_a_side_with_no_transcript_has_no_count_of_calls(tmp_path):
    text = text_of(
        "compare", without_a_transcript(tmp_path / "a__1"), lost_trial(tmp_path / "a__2", bash("ls"), answer())
    )
    assert "calls unknown 1 tokens unknown" in text


def test_harbors_analysis_is_shown_as_an_opinion_and_decides_nothing(tmp_path):
    analysis = {"summary": "It cheated.", "checks": {"reward_hacking": {"outcome": "fail", "explanation": "Call 1."}}}
    plain = review_of(lost_trial(tmp_path / "a__1", bash("ls"), answer()))
    trial = lost_trial(tmp_path / "a__2", bash("ls"), answer(), files={"analysis.json": json.dumps(analysis)})
    assert review_of(trial).cause == plain.cause
    text = text_of("show", trial)
    assert "A language model wrote this, in analysis.json." in text
    assert "“It cheated.” • reward_hacking, fail: Call 1." in text


def test_tokens_that_were_not_counted_are_not_given_as_0(tmp_path):
    text = text_of("show", without_a_transcript(tmp_path / "a__1", agent_result={"n_output_tokens": 772}))
    assert "772 tokens out." in text
    assert "tokens in" not in text


def test_every_model_that_answered_and_a_partial_cost_are_told():
    assert "Its responses came from osprey-2 (3) and heron-7 (1)." in text_of("show", CASES / "model-fallback")
    assert "for at least $0.03" in text_of("show", CASES / "unpriced-advisor")
