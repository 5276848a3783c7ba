import pytest

from parsers.model import Call
from review.store.anchors import CallFinder

IDS = ["a", "a/x", "a/y", "a/step-1-1", "b", "b/y"]


@pytest.mark.parametrize(
    "stored, expected",
    [("b/y", "b/y"), ("x", "a/x"), ("b/x", "a/x"), ("y", None), ("b/step-1-1", None), ("c/a", None), ("", None)],
)
def test_a_note_follows_a_subagents_call_to_another_parent(stored, expected):
    call = CallFinder([Call(str(n), id, "bash", "shell", {}) for n, id in enumerate(IDS)]).find(stored)
    assert (call and call.id) == expected


def test_a_note_on_a_repeated_call_moves_to_the_first():
    finder = CallFinder([Call(str(n), id, "bash", "shell", {}) for n, id in enumerate(["a", "b", "b#2"])])
    assert [finder.find(stored).id for stored in ("a#2", "b#2")] == ["a", "b#2"]
