from tests.build import START, answer, atif_file, bash, found, iso, review_of, stream_file, trial_folder

RULE = "post-session-hang"


def test_after_a_clean_answer(fires):
    assert fires(answer(), agent_secs=61) == []
    assert fires(answer(), agent_secs=63) == [("medium", [])]
    assert fires(answer(), agent_secs=63, exception="AgentTimeoutError") == [("high", [])]


def test_not_while_the_agent_was_still_at_work(fires):
    assert fires(bash("ls"), agent_secs=900) == []
    assert fires(answer("", "error", "503"), agent_secs=900) == []


def test_a_long_final_answer_in_a_stream_is_no_hang(tmp_path):
    folder = trial_folder(tmp_path / "t__1", agent_secs=110, reward=1)
    stream_file(folder / "agent/pi.txt", {**answer(model_secs=109), "tokens": 4000})
    review = review_of(folder)
    assert found(review, RULE) == []
    assert "may have been responding" in review.ruled.unchecked[RULE]


def test_commands_that_were_sent_with_the_last_answer_are_no_hang(tmp_path):
    def step(at, *tools):
        arguments = {"bash_command": {"keystrokes": "make\n", "duration": 100}, "mark_task_complete": {}}
        calls = [{"tool_call_id": f"{each}{at}", "function_name": each, "arguments": arguments[each]} for each in tools]
        screen = {"results": [{"content": "New Terminal Output:\nroot@box:/app# make\nroot@box:/app#"}]}
        return {"source": "agent", "timestamp": iso(START + at), "tool_calls": calls, "observation": screen}

    folder = trial_folder(tmp_path / "t__1", agent_secs=108, reward=1)
    steps = {"source": "user", "message": "Build it.", "timestamp": iso(START)}, step(3, "mark_task_complete")
    last = step(107, "bash_command", "mark_task_complete")
    atif_file(folder / "agent/trajectory.json", *steps, last, agent={"name": "terminus-2"})
    assert found(review_of(folder), RULE) == []
