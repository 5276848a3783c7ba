from tests.build import answer, bash

RULE = "provider-error"
ERROR = answer("", "error", "503 overloaded")


def test_the_run_ended_on_it(fires):
    assert fires(bash("ls"), ERROR, reward=0) == [("high", ["1"])]
    assert fires(exception="ApiOverloadedError") == [("high", [])]


def test_a_retry_mended_it(review):
    reviewed = review(ERROR, bash("ls"), answer())
    assert reviewed.findings == []
    assert [mechanism.name for mechanism in reviewed.case.mechanisms] == ["retry"]


def test_nothing_found_is_not_could_not_be_checked(review):
    assert RULE not in review(answer(), reward=1).ruled.unchecked
    assert review(reward=1).ruled.unchecked[RULE] == "no transcript was read"


def test_it_did_not_end_a_run_that_ran_out_of_time(review):
    (finding,) = review(bash("ls"), ERROR, reward=0, exception="AgentTimeoutError").findings
    assert finding.message.startswith("The last response before the time ran out was the provider's error")
