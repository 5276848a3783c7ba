import shutil

from tests.build import START, answer, atif_file, bash, iso, review_of, tool, typed, typed_trial, write
from tests.losses import lost, lost_trial, raised

AT_THE_LIMIT = {**raised("AgentTimeoutError", "Agent execution timed out after 900.0 seconds"), "agent_secs": 900}


def test_one_command_that_was_still_running(tmp_path):
    review = lost(tmp_path, bash("ls", model_secs=135), bash("python3 train.py", out=None), **AT_THE_LIMIT)
    assert review.cause.summary == (
        "Ran out of time on one command: at least 12m43s of 15m00s went to call 2, `python3 train.py`, which was still"
        " running; `/app/counts.json` was never written."
    )
    assert (review.cause.detail, review.cause.calls, review.verdict.attribution) == ("commands", ("2",), "model")


def test_many_commands(tmp_path):
    steps = [bash(f"make part{number}", secs=170 + number) for number in range(5)]
    cause = lost(tmp_path, *steps, **AT_THE_LIMIT).cause
    assert (cause.detail, cause.calls[:2]) == ("commands", ("5", "4"))
    assert "14m20s of 15m00s, the longest 2m54s in call 5" in cause.summary


def test_two_long_commands_are_not_one(tmp_path):
    cause = lost(tmp_path, bash("./solve", secs=400), bash("./solve -O", secs=400), **AT_THE_LIMIT).cause
    assert cause.title == "ran out of time on commands"


def test_the_models_responses(tmp_path):
    steps = [bash("ls", model_secs=seconds, tokens=seconds * 20) for seconds in (100, 500, 290)]
    cause = lost(tmp_path, *steps, **AT_THE_LIMIT).cause
    assert (cause.detail, cause.calls[0]) == ("model", "2")
    assert "14m50s of 15m00s went to 3 responses (the longest 8m20s, before call 2)" in cause.summary


def test_a_request_that_never_finished_may_be_the_providers(tmp_path):
    review = lost(tmp_path, bash("ls"), bash("cat words.txt"), **AT_THE_LIMIT)
    assert (review.cause.detail, review.cause.calls, review.verdict.attribution) == ("model", ("2",), "")
    assert "one request that never finished" in review.cause.summary
    assert review.verdict.attribution_reason.startswith("the files can't tell whether it was the provider or the model")


def test_time_lost_to_failed_subagents_is_not_the_models(tmp_path):
    details = {"results": [{"agent": "planner", "task": "plan", "exitCode": 1}]}
    child = tool("subagent", "failed", secs=600, error=True, details=details, agent="planner", task="plan")
    review = lost(tmp_path, child, bash("make", out=None), **AT_THE_LIMIT)
    assert (review.cause.detail, review.cause.calls[0], review.verdict.attribution) == ("subagents", "1", "harness")
    assert "10m00s of 15m00s went to 1 subagent that failed, in call 1" in review.cause.summary


def test_with_no_transcript_the_detail_is_unknown(tmp_path):
    review = lost(tmp_path, **AT_THE_LIMIT)
    assert (review.cause.kind, review.cause.detail, review.verdict.attribution) == ("out-of-time", "", "")


def test_an_agent_that_had_answered_and_then_hung_was_not_out_of_time(tmp_path):
    assert lost(tmp_path, write("/app/tally.py"), answer(), **AT_THE_LIMIT).cause.kind == "missing-output"


def test_a_pass_behind_a_timeout_has_no_cause(tmp_path):
    assert lost(tmp_path, bash("make", out=None), **AT_THE_LIMIT, reward=1, stdout="").cause is None


def test_a_verifier_timeout_after_the_agents_says_what_was_running(tmp_path):
    log = {"trial.log": "Verifier execution timed out after 100.0 seconds"}
    cause = lost(tmp_path, bash("make", out=None), **AT_THE_LIMIT, reward=None, stdout="", files=log).cause
    assert cause.kind == "verifier-timeout"
    assert cause.summary.endswith("with call 1, `make`, still running; no call is seen to write `/app/tally.py`.")


def step(at, name="read", **fields):
    call = {"tool_call_id": f"at-{at}", "function_name": name, "arguments": {"path": f"{at}.png"}}
    made = {"source": "agent", "tool_calls": [call], "observation": {"results": [{"content": "x"}]}}
    return {**made, "timestamp": iso(START + at), **fields}


def cause_of(tmp_path, agent, *steps, **fields):
    folder = lost_trial(tmp_path / "job/tally__1", **AT_THE_LIMIT, **fields)
    prompt = {"source": "user", "message": "Go.", "timestamp": iso(START + 1)}
    atif_file(folder / "agent/trajectory.json", prompt, *steps, agent={"name": agent})
    return review_of(folder).cause


def test_a_lone_response_shares_the_silence_after_it(tmp_path):
    cause = cause_of(tmp_path, "pim", step(1))
    assert cause.detail == "model" and "the response that made call 1 and, probably, to one more" in cause.summary


def test_a_brief_lone_response_does_not(tmp_path):
    cause = cause_of(tmp_path, "pim", step(1, metrics={"prompt_tokens": 900, "completion_tokens": 80}))
    assert "the last 14m59s of 15m00s, after call 1, probably" in cause.summary


def test_a_transcript_that_lacks_its_last_steps_shows_no_stalled_request(tmp_path):
    first = step(1, metrics={"prompt_tokens": 900, "completion_tokens": 80})
    cause = cause_of(tmp_path, "pim", first, agent_result={"n_input_tokens": 2000, "n_output_tokens": 9000})
    assert "though the result counts more tokens than the transcript" in cause.summary
    assert "never finished" not in cause.summary


def test_a_transcript_that_may_have_dropped_its_last_call(tmp_path):
    folder = lost_trial(tmp_path / "job/tally__1", **AT_THE_LIMIT)
    looks = [typed("ls\n", "root@box:/app# ls\nwords.txt\nroot@box:/app#", 18)] * 2
    shutil.copytree(typed_trial(tmp_path / "typed__1", *looks) / "agent", folder / "agent")
    cause = review_of(folder).cause
    assert "the last 14m20s of 15m00s came after call 2" in cause.summary
    assert cause.calls == ("2",) and len(cause.parties) == 3


def test_many_calls_of_one_tool_that_are_timed_only_with_their_responses(tmp_path):
    cause = cause_of(tmp_path, "terminus-2", *(step(1 + 30 * number, "view_image") for number in range(1, 30)))
    assert "about 14m30s of 15m00s went to 29 `view_image` calls, from call 1 to call 29" in cause.summary
    assert cause.calls == ("1", "29")


def test_a_response_far_slower_than_the_rest_may_be_the_providers(tmp_path):
    steps = [
        bash("ls", model_secs=seconds, tokens=tokens) for seconds, tokens in ((100, 5000), (690, 200), (100, 5000))
    ]
    review = lost(tmp_path, *steps, **AT_THE_LIMIT)
    assert "(the longest 11m30s for only 200 tokens, before call 2)" in review.cause.summary
    assert (review.cause.parties, review.verdict.attribution) == (("provider", "model"), "")
