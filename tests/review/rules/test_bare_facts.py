"""Checks and long commands are told as what was seen, with no verdict on it."""

from tests.build import answer, bash, write

RULE = "long-command-ignored"


def test_a_check_is_told_as_the_call_that_ran(review):
    check = review(write("/app/a.go"), bash("go test ./other/", "ok"), answer()).case.correctness
    assert check.message == "Call 2 ran “go test ./other/” after the last change to a.go."


def test_any_printed_time_may_be_a_timing(review):
    assert review(write("/app/a.py"), bash("python b.py", "old 0.2 s new 0.1 s"), answer()).case.speed.answer != "no"


def test_a_shorter_limit_under_other_options_is_a_follow_up(fires):
    assert fires(bash("timeout 200 sim go -o md", secs=200), bash("timeout 150 sim go -o md -resume"), answer()) == []


def test_a_run_whose_log_is_read_is_only_a_wait(fires):
    assert fires(bash("sim go -o md", secs=200), bash("tail md.log"), answer()) == [("info", ["1"])]
