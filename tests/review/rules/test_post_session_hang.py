from tests.build import answer, bash, found, review_of, stream_file, trial_folder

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
