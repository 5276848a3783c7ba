import pytest

from tests.build import answer, bash, tool

RULE = "unfinished-call"
JOB = bash("nohup python job.py > job.log 2>&1 &")


def test_a_call_with_no_result(fires):
    assert fires(bash("./a", None), agent_secs=30) == [("medium", ["1"])]
    assert fires(bash("./a", None), agent_secs=900) == [("high", ["1"])]
    assert fires(bash("./a", None), bash("ls"), answer()) == [("info", ["1"])]


def test_a_forgotten_background_job(fires):
    assert fires(JOB, bash("ls"), answer()) == [("medium", ["1"])]


def test_a_background_subagent_that_never_reports(fires):
    detached = tool("subagent", details={"asyncId": "a"}, agent="scout")
    assert fires(detached, answer()) == [("medium", ["1"])]
    assert fires(detached, tool("subagent", action="status"), answer()) == []


@pytest.mark.parametrize(
    "steps",
    [
        [JOB, bash("tail job.log")],
        [JOB, bash("curl localhost:80")],
        [bash("./a & ./b & wait")],
        [bash("./a && ./b 2>&1")],
    ],
)
def test_a_job_that_was_looked_at(fires, steps):
    assert fires(*steps, answer()) == []


def test_a_job_that_was_started_just_before_a_kill_is_not_forgotten(fires):
    assert fires(bash("ls"), JOB, exception="AgentTimeoutError") == []
    assert fires([JOB, bash("ls")], exception="AgentTimeoutError") == []
    assert fires(JOB, bash("ls"), exception="AgentTimeoutError") == [("medium", ["1"])]


def test_a_quick_look_in_the_background_is_no_job(fires):
    assert fires(bash("ls /tmp &"), bash("pwd"), answer()) == []


def test_a_jobs_log_may_be_written_by_a_quick_filter(fires):
    assert fires(bash("make | tail -50 > build.log &"), bash("cat build.log"), answer()) == []


def test_a_job_that_the_shell_said_had_ended_is_not_forgotten(fires):
    assert fires(bash("make > build.log &", "[1] 40\n[1]+  Exit 2    make"), bash("ls"), answer()) == []
