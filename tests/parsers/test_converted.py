"""A trial with an agent's own files and the ATIF that was converted from them, or with only one of the two."""

import gzip
from pathlib import Path

import pytest

from parsers.model import Message
from parsers.trial import load_trial
from review.store.notes import Notebook
from tests.build import atif_file, found, review_of, trial_folder
from tests.parsers.native_logs import (
    calls,
    claude_file,
    copy_of,
    item,
    output,
    remark,
    result,
    rollout_file,
    says,
    sidechain,
    step,
    times,
    user,
    uses,
)
from tests.samples import case

NOTES = Path(__file__).parent / "notes_before_native_formats"
SIDE = {"is_sidechain": True}


@pytest.fixture
def folder(tmp_path):
    return trial_folder(tmp_path / "t__1", reward=0, agent_secs=600)


def converted(folder, *steps, agent="claude-code", session_id="s-1", **fields):
    return atif_file(folder / "agent/trajectory.json", *steps, session_id=session_id, agent={"name": agent}, **fields)


def numbers(trial):
    return [(call.n, call.id) for call in trial.calls]


@pytest.mark.parametrize(
    ("name", "without", "number"),
    [("claude-code-normal", "", "6"), ("codex-killed-remark", "", "6"), ("codex-poll", "trajectory.json", None)],
)
def test_the_releases_notes_stay_on_their_trial_and_call(tmp_path, name, without, number):
    trial = load_trial(copy_of(name, tmp_path, without))
    [note] = Notebook(NOTES, trial).read().notes
    assert trial.transcript.suffix == ".jsonl"
    assert (note.text, note.earlier_attempt, note.shared) == (f"About {name}", False, False)
    assert {call.id: call.n for call in trial.calls}.get(note.call_id) == number


@pytest.mark.parametrize("name", ["claude-code-think", "codex-poll", "codex-code", "codex-unlinked-child"])
@pytest.mark.parametrize("without", ["sessions", "trajectory.json"])
def test_either_file_gives_the_same_ids(tmp_path, name, without):
    both, one = load_trial(case(name)), load_trial(copy_of(name, tmp_path, without))
    assert (numbers(one), one.keys, one.usage) == (numbers(both), both.keys, both.usage)


def test_calls_keep_the_order_of_a_converter_that_lists_them_as_they_end(folder):
    reads = [uses(1, "r", name, "Read", file_path=name) for name in "ab"]
    claude_file(folder, user(0), *reads, result(2, "b"), result(5, "a"))
    converted(folder, step(1, "b"), step(1, "a"))
    trial = load_trial(folder)
    assert (numbers(trial), trial.warnings) == ([("1", "b"), ("2", "a")], ())
    assert times(trial) == [(1, "measured"), (4, "measured")]


@pytest.mark.parametrize("lines", [2, 3, 4, 5])
def test_atif_supplies_what_a_cut_file_lacks(folder, lines):
    entries = [user(0), uses(1, "r1", "a"), result(2, "a"), uses(3, "r2", "b"), result(4, "b")]
    claude_file(folder, *entries[:lines])
    converted(folder, step(1, "a"), step(3, "b"), step(5, message="Done."))
    trial = load_trial(folder)
    assert [(call.id, call.state) for call in trial.calls] == [("a", "done"), ("b", "done")]
    assert (trial.session.ending[:2], trial.session.awaiting_model) == (("answer", "Done."), False)
    assert bool(trial.warnings) == (lines < 5)


def test_atif_supplies_a_lost_line_and_a_lost_child(folder):
    claude_file(folder, user(0), uses(1, "r1", "a", "Task", prompt="Go."), result(2, "a"), uses(5, "r3", "c"))
    converted(folder, step(1, "a", tool="Task"), step(1.5, "x", extra=SIDE), step(3, "b"), step(5, "c"))
    assert numbers(load_trial(folder)) == [("1", "a"), ("1.1", "a/x"), ("2", "b"), ("3", "c")]


def test_children_keep_the_ids_from_a_converter_that_does_not_tell_them_apart(folder):
    tasks = [uses(1, "r", name, "Task", prompt=name) for name in "ab"]
    children = [*sidechain(uses(2, "rx", "x"), agentId="x"), *sidechain(uses(3, "ry", "y"), agentId="y")]
    claude_file(folder, user(0), *tasks, *children, result(8, "a", agentId="x"), result(9, "b", agentId="y"))
    converted(folder, step(1, "a", "b", tool="Task"), step(2, "x", extra=SIDE), step(3, "y", extra=SIDE))
    assert numbers(load_trial(folder)) == [("1", "a"), ("1.1", "a/x"), ("1.2", "a/y"), ("2", "b")]


def test_a_grandchild_counts_once_where_the_converter_has_it_elsewhere(folder):
    child = sidechain(uses(2, "rx", "x", "Task", prompt="Deeper."), result(7, "x", agentId="y"), agentId="x")
    grandchild = sidechain(uses(5, "ry", "y"), agentId="y")
    launched = [uses(1, "r1", "a", "Task", prompt="Go."), result(1.5, "a", agentId="x", isAsync=True)]
    claude_file(folder, user(0), *launched, uses(3, "r2", "b"), *child, *grandchild)
    below = [step(2, "x", tool="Task", extra={**SIDE, "agent_id": "x"}), step(5, "y", extra={**SIDE, "agent_id": "y"})]
    converted(folder, step(1, "a", tool="Task"), step(3, "b"), *below)
    assert sorted(call.id.rpartition("/")[2] for call in load_trial(folder).calls) == ["a", "b", "x", "y"]


def test_a_call_that_the_converter_left_out_shifts_no_number(folder):
    search = item(1, "web_search_call", action={"type": "search", "query": "why"})
    rollout_file(folder, search, calls(2, "a"), output(3, "a"), remark(4))
    converted(folder, step(2, "a"), step(4, message="Done."), agent="codex", session_id="t-1")
    trial = load_trial(folder)
    assert numbers(trial) == [("1", "a")]
    assert [each.label for each in trial.session.steps if isinstance(each, Message) and "why" in each.text] == [
        "web_search_call"
    ]


def test_a_search_keeps_the_id_that_its_converter_made_up(folder):
    rollout_file(folder, item(1, "web_search_call", action={"type": "search", "query": "why"}), remark(4))
    search = {"function_name": "web_search_call", "arguments": {"action_type": "search", "query": "why"}}
    converted(folder, step(1, tool_calls=[search]), step(4, message="Done."), agent="codex", session_id="t-1")
    assert numbers(load_trial(folder)) == [("1", "step-1-1")]


@pytest.mark.parametrize("entries", [[], [{"type": "queue-operation", "sessionId": "s-1"}], [user(0), says(1, "r")]])
def test_atif_is_read_where_the_agents_file_has_none_of_its_session(folder, entries):
    claude_file(folder, *entries)
    converted(folder, step(1, "a"), step(3, "b"), session_id="s-2")
    trial = load_trial(folder)
    assert (trial.session.id, numbers(trial)) == ("s-2", [("1", "a"), ("2", "b")])


def test_a_remark_whose_call_was_dropped_is_no_answer(tmp_path):
    review = review_of(copy_of("codex-killed-remark", tmp_path, "sessions"))
    assert (review.trial.session.ending.kind, found(review, "post-session-hang")) == ("cut-off", [])


def counted(written):
    return {"metrics": {"completion_tokens": written + 300, "extra": {"reasoning_output_tokens": 300}}}


@pytest.mark.parametrize(
    ("agent", "last", "fields", "ending"),
    [
        ("codex", counted(60), {}, "cut-off"),
        ("codex", counted(10), {}, "answer"),
        ("opencode-v2", {}, {}, "cut-off"),
        ("opencode", {"metrics": {"completion_tokens": 9}}, {}, "answer"),
        ("cursor-cli", {}, {}, "cut-off"),
        ("cursor-cli", {"timestamp": None}, {}, "answer"),
        ("cursor-cli", {}, {"final_metrics": {"extra": {"duration_ms": 9000}}}, "answer"),
        ("another", {}, {}, "answer"),
    ],
)
def test_the_signs_of_a_dropped_call(folder, agent, last, fields, ending):
    first = step(1, "a", metrics={"completion_tokens": 50})
    converted(folder, first, step(5, message="The build goes on.", **last), agent=agent, **fields)
    (folder / "result.json").write_text('{"exception_info": {"exception_type": "AgentTimeoutError"}}')
    assert load_trial(folder).session.ending.kind == ending


def test_copied_context_counts_once():
    trial = load_trial(case("atif-copied-context"))
    assert ([call.command for call in trial.calls], trial.usage.input) == (["make"], 200)


def test_a_copied_prompt_stays_where_there_is_no_other_and_ids_count_copied_steps(folder):
    copied = [{"source": "user", "message": "Fix it."}, step(1, "a")]
    converted(folder, *({**each, "is_copied_context": True} for each in copied), step(5, ""))
    trial = load_trial(folder)
    assert (trial.session.steps[0].text, numbers(trial)) == ("Fix it.", [("1", "step-3-1")])


def test_a_warm_up_is_not_the_final_answer(folder):
    converted(folder, step(1, message="Ready.", extra=SIDE), step(2, "a"), step(4, message="Done."))
    assert load_trial(folder).session.ending.text == "Done."


def test_a_response_that_was_split_into_steps_counts_once(folder):
    usage = {"metrics": {"prompt_tokens": 100, "completion_tokens": 10}}
    steps = [step(at, name, message=f"Executed Bash {name}", **usage) for at, name in [(2, "a"), (3, "b")]]
    converted(folder, step(1, message="First.", **usage), *steps)
    trial = load_trial(folder)
    assert ([call.text for call in trial.calls], trial.usage.input) == (["First.", ""], 100)


@pytest.mark.parametrize("name", ["claude-code-think", "codex-unlinked-child"])
def test_gzipped_files_read_the_same(tmp_path, name):
    folder = copy_of(name, tmp_path, "trajectory.json")
    plain = load_trial(folder)
    for path in folder.rglob("*.jsonl"):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    packed = load_trial(folder)
    assert (packed.session, packed.warnings) == (plain.session, ())
