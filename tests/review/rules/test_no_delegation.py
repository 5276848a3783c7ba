import pytest

from tests.build import answer, bash, tool

RULE = "no-delegation"
FIRST = 'Start by calling the "scout" subagent.'


@pytest.mark.parametrize(
    "prompt",
    [
        FIRST,
        "You must use a subagent for the review.",
        "Delegate the work to subagents.",
        "Your first action must be a subagent call.",
    ],
)
def test_an_order_that_is_ignored(fires, prompt):
    assert fires(bash("ls"), answer(), prompt=f"Fix the bug.\n{prompt}") == [("medium", [])]


@pytest.mark.parametrize(
    "prompt",
    [
        "Fix the bug.",
        "You may use a subagent.",
        "Do not use subagents.",
        "Use a subagent if it helps.",
        "Fix the subagent loader.",
    ],
)
def test_no_order(fires, prompt):
    assert fires(bash("ls"), answer(), prompt=prompt) == []


def test_first_means_first(fires):
    scout = tool("subagent", agent="scout", task="look")
    assert fires(scout, bash("ls"), answer(), prompt=FIRST) == []
    assert fires(bash("ls"), scout, answer(), prompt=FIRST) == [("medium", ["1"])]
    assert fires(tool("subagent", agent="planner"), answer(), prompt=FIRST) == [("info", ["1"])]
    assert fires(tool("subagent", action="list"), answer(), prompt=FIRST) == [("medium", [])]


def test_a_call_that_never_ran_is_no_start(fires):
    never_ran = bash("ls", out=None) | {"stop": "error"}
    assert fires(never_ran, tool("subagent", agent="scout"), answer(), prompt=FIRST) == []
