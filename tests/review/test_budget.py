import json

from tests.build import (
    START,
    answer,
    atif_file,
    bash,
    iso,
    review_of,
    trial_folder,
    trialdesk,
    typed,
    typed_trial,
    write,
)


def seconds(review):
    return {part.name: round(part.duration.seconds) for part in review.case.budget.parts}


def test_the_time_after_a_step_that_may_have_been_dropped_is_unsplit(tmp_path):
    call = {"tool_call_id": "a", "function_name": "read", "arguments": {"path": "a"}}
    step = {"source": "agent", "timestamp": iso(START + 5), "tool_calls": [call]}
    prompt = {"source": "user", "message": "Go.", "timestamp": iso(START)}
    atif_file(tmp_path / "t__1/agent/trajectory.json", prompt, {**step, "observation": {"results": [{"content": "x"}]}})
    split = seconds(review_of(trial_folder(tmp_path / "t__1", agent_secs=900, exception="AgentTimeoutError")))
    assert split["agent"] > 850 and split.get("model", 0) < 50


def test_the_wait_for_a_response_at_the_kill_is_the_models(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("./a", secs=10), agent_secs=900, exception="AgentTimeoutError")
    assert seconds(review_of(folder)) == {"set-up": 10, "model": 890, "tools": 10, "verifier": 100}


def regrade(folder, *steps):
    later = {"started_at": iso(START + 86_400), "finished_at": iso(START + 86_430)}
    return trial_folder(folder, *steps, reward=0, agent_execution=None, environment_setup=None, verifier=later, **later)


def test_a_regrade_has_the_agents_part_from_its_transcript(tmp_path):
    folder = regrade(tmp_path / "t__1", bash("./a", secs=100), answer())
    review = review_of(folder)
    assert (seconds(review), review.case.budget.wall) == ({"model": 4, "tools": 100, "verifier": 30}, 134)
    assert "This trial ran no agent" in trialdesk("export", folder).stdout


def test_a_regrade_with_no_transcript_says_that_it_lacks_the_agents_part(tmp_path):
    shown = json.loads(trialdesk("show", regrade(tmp_path / "t__1"), "--json").stdout)
    assert shown["time"]["agent_from"] == "nowhere"


def test_a_slow_response_is_named_and_has_a_row(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("./a", model_secs=150, tokens=3500), answer(), agent_secs=155)
    report = trialdesk("export", folder).stdout
    assert "| 2m30s | model | slow response, 3,500 tokens" in report


def test_the_submission_is_the_text_at_the_limit(tmp_path):
    steps = write("/app/sol.sql", "SELECT a;"), write("/app/sol.sql", "SELECT b;", model_secs=90)
    folder = trial_folder(tmp_path / "t__1", *steps, exception="AgentTimeoutError")
    submission = review_of(folder).case.workspace.submission
    assert submission.text == "SELECT a;" and "call 2 changed the file after" in submission.stale


def test_what_a_response_leaves_of_a_polls_span_is_the_commands(tmp_path):
    polls = [typed("", "working", 8)] * 6
    folder = typed_trial(tmp_path / "t__1", typed("./train &\n", "[1] 7\nroot@box:/app# ", 1), *polls)
    result = json.loads((folder / "result.json").read_text())
    result["agent_result"] = {"metadata": {"api_request_times_msec": [2000] * 7}}
    (folder / "result.json").write_text(json.dumps(result))
    assert seconds(review_of(folder))["tools"] >= 48
