import pytest

from parsers.formats.agents import AGENTS
from parsers.formats.calls import new_call, stop_of
from parsers.trial import load_trial
from tests.build import answer, session_file, tool


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_no_agent_changes_what_anothers_names_mean(agent):
    kinds = {name: kind for kind, names in agent.tools.items() for name in names}
    assert {name: new_call("1", name, {}).intent.kind for name in kinds} == kinds
    assert {reason: stop_of(reason) for reason in agent.stops} == agent.stops


@pytest.mark.parametrize(
    ("name", "args", "facts"),
    [
        ("bash", {"command": "ls", "timeout": 30}, {"limit": 30, "verbatim": True, "request": {"command": "ls"}}),
        ("Bash", {"command": "ls", "timeout": 30_000}, {"limit": 30, "verbatim": False}),
        ("shell", {"command": ["ls", "a b"], "timeout_ms": 500}, {"command": "ls 'a b'", "limit": 0.5}),
        ("exec_command", {"cmd": "ls", "workdir": "/tmp"}, {"command": "ls", "cwd": "/tmp", "sends_input": False}),
        ("write_stdin", {"chars": ""}, {"kind": "shell", "typed": False, "sends_input": True}),
        ("bash_command", {"keystrokes": "ls\n"}, {"command": "ls\n", "typed": True, "sends_input": True}),
        ("read", {"path": "a"}, {"kind": "look", "verbatim": True, "searches": False}),
        ("read", {"path": "a", "offset": 5}, {"verbatim": False}),
        ("grep", {"path": "a", "pattern": "b"}, {"kind": "look", "searches": True}),
        ("file_editor", {"command": "create", "path": "a", "file_text": ""}, {"kind": "write", "content": ""}),
        ("Edit", {"file_path": "a", "old_string": "x", "replace_all": True}, {"edits": (("x", "", True),)}),
        ("Task", {"subagent_type": "r", "prompt": "p", "description": "d"}, {"role": "r", "task": "p"}),
        ("subagent", {"action": "status"}, {"kind": "other", "manages": True, "asks_after_agents": True}),
    ],
)
def test_a_call_has_the_same_facts_in_any_agents_words(tmp_path, name, args, facts):
    (call,) = load_trial(session_file(tmp_path / "s.jsonl", tool(name, **args))).calls
    assert {fact: getattr(call, fact) for fact in facts} == facts


@pytest.mark.parametrize(
    ("reason", "kind", "stop"),
    [
        ("stop", "answer", "finished"),
        (None, "answer", "unrecorded"),
        ("length", "cut-off", "length"),
        ("aborted", "cut-off", "aborted"),
        ("error", "error", "error"),
        ("brand-new", "cut-off", "other"),
    ],
)
def test_the_ending_has_a_typed_stop_reason(tmp_path, reason, kind, stop):
    ending = load_trial(session_file(tmp_path / "s.jsonl", answer(stop=reason))).session.ending
    assert (ending.kind, ending.stop) == (kind, stop)
