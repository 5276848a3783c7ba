import pytest

from parsers.formats.agents import AGENTS
from parsers.formats.calls import new_call, stop_of
from parsers.trial import load_trial
from review.text.steps import what
from tests.build import answer, found, review_of, session_file, stream_file, tool, write
from tests.samples import case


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
        ("bash", {"command": "ls", "timeoutMs": 30_000}, {"limit": 30, "request": {"command": "ls"}}),
        ("powershell", {"command": "ls"}, {"kind": "shell"}),
        ("invoke_agent", {"agent_name": "r", "prompt": "p"}, {"kind": "delegate", "role": "r", "task": "p"}),
        ("grep_search", {"pattern": "b"}, {"kind": "look", "searches": True}),
        ("edit", {"filePath": "a", "oldString": "x", "replaceAll": True}, {"edits": (("x", "", True),)}),
        ("edit", {"path": "a", "edits": {"oldText": "x", "newText": "y"}}, {"edits": (("x", "y", False),)}),
        ("edit", {"path": "a", "edits": "[{"}, {"edits": ()}),
        ("swe_agent_action", {"raw_action": "submit\n"}, {"kind": "finish"}),
        ("swe_agent_action", {"raw_action": "search_dir x src"}, {"kind": "look", "searches": True}),
        ("swe_agent_action", {"raw_action": "str_replace_editor view /a"}, {"kind": "look", "path": "/a"}),
        ("swe_agent_action", {"raw_action": "open a && ls"}, {"kind": "shell"}),
    ],
)
def test_a_call_has_the_same_facts_in_any_agents_words(tmp_path, name, args, facts):
    (call,) = load_trial(session_file(tmp_path / "s.jsonl", tool(name, **args))).calls
    assert {fact: getattr(call if hasattr(call, fact) else call.intent, fact) for fact in facts} == facts


@pytest.mark.parametrize(
    ("reason", "kind", "stop"),
    [
        ("stop", "answer", "finished"),
        (None, "answer", "unrecorded"),
        ("end_turn", "answer", "finished"),
        ("length", "cut-off", "length"),
        ("max_tokens", "cut-off", "length"),
        ("aborted", "cut-off", "aborted"),
        ("error", "error", "error"),
        ("brand-new", "cut-off", "other"),
    ],
)
def test_the_ending_has_a_typed_stop_reason(tmp_path, reason, kind, stop):
    ending = load_trial(session_file(tmp_path / "s.jsonl", answer(stop=reason))).session.ending
    assert (ending.kind, ending.stop) == (kind, stop)


@pytest.mark.parametrize(("agent", "limit"), [("opencode", 5), ("opencode-v2", 5), ("pi", 5000), ("", 5000)])
def test_the_unit_of_a_limit_can_hang_on_the_agent(agent, limit):
    assert new_call("1", "bash", {"command": "ls", "timeout": 5000}, agent).intent.limit == limit


@pytest.mark.parametrize(
    ("script", "kind", "command"),
    [
        ('await tools.exec_command({cmd: "a \\"b\\"\\n\\ud83d\\ude00", yield_time_ms: 5})', "shell", 'a "b"\n😀'),
        ("const cmd = `ls`;\nawait tools.exec_command({env: {cmd: 'no'}, cmd})", "shell", "ls"),
        ("tools.exec_command({cmd: String.raw`grep '\\n'`})", "shell", "grep '\\n'"),
        ("Promise.all([tools.exec_command({cmd: 'cd a'}), tools.exec_command({cmd: 'b'})])", "shell", "(cd a\n)\nb"),
        ("// tools.exec_command({cmd: 'ls'})\ntext(\"tools.exec_command({cmd: 'ls'})\")", "other", ""),
        ("tools.exec_command({cmd: 'rm ' + name})", "other", ""),
        ("let cmd = 'rm'; cmd += ' a'; tools.exec_command({cmd})", "other", ""),
        ("tools.exec_command({cmd: '", "other", ""),
    ],
)
def test_the_commands_in_a_script_of_codexs(script, kind, command):
    intent = new_call("1", "exec", script).intent
    assert (intent.kind, intent.command) == (kind, command)


def test_atif_names_the_agent_whose_limits_are_in_milliseconds():
    assert load_trial(case("opencode-normal")).calls[6].limit == 300


def test_a_patch_is_shown_by_its_files():
    assert what(load_trial(case("codex-poll")).calls[4]) == "/app/sol.sql"


def test_a_tool_that_keeps_notes_takes_no_time_and_checks_nothing(tmp_path):
    steps = [write("/app/a.py"), tool("todo", secs=200, todos=["test a.py"]), answer("It works.")]
    review = review_of(stream_file(tmp_path / "pi.txt", *[tool("read", path="a")] * 4, *steps))
    assert not review.timeline.long_calls
    assert found(review, "unverified-change") == [("medium", ["5"])]
