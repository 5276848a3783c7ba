from tests.build import answer, found, tool

RULE = "child-failed"


def delegated(secs, *codes):
    results = [{"agent": "worker", "exitCode": code, "error": "out of turns" * bool(code)} for code in codes]
    return tool("subagent", secs=secs, details={"results": results}, agent="worker")


def test_it_says_how_long_and_why(review):
    reviewed = review(delegated(300, 1), delegated(5, 1), answer(), agent_secs=320)
    assert found(reviewed, RULE) == [("high", ["1"]), ("medium", ["2"])]
    assert "blocked its parent for 5m00s (measured). It ended with: out of turns" in reviewed.findings[0].message
    assert round(reviewed.case.budget.harness_loss) == 305


def test_a_wait_for_a_working_sibling_is_no_loss(review):
    reviewed = review(delegated(50, 0, 1), answer())
    assert (len(found(reviewed, RULE)), reviewed.case.budget.harness_loss) == (1, 0)


def test_no_failed_child(fires):
    assert fires(delegated(300, 0), tool("subagent", "Unknown agent: x", error=True, agent="x"), answer()) == []


def test_calls_that_are_not_in_the_files_are_not_counted(review):
    (finding,) = review(delegated(5, 1), answer()).findings
    assert finding.message.startswith("The worker subagent failed with exit code 1, in call 1.")
