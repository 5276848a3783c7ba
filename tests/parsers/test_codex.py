import json

import pytest

from parsers.discover import discover
from parsers.model import Message
from parsers.trial import TrialReader, load_trial
from tests.build import START, found, iso, review_of, trial_folder, write_lines
from tests.parsers.native_logs import calls, copy_of, count, event, item, line, output, remark, rollout_file, times
from tests.samples import case


@pytest.fixture
def folder(tmp_path):
    return trial_folder(tmp_path / "t__1", reward=0, agent_secs=600)


def load(folder, *lines):
    rollout_file(folder, *lines)
    return load_trial(folder)


def wrapped(text, code, seconds):
    return json.dumps({"output": text, "metadata": {"exit_code": code, "duration_seconds": seconds}})


def spawned_by(parent):
    return {"subagent": {"thread_spawn": {"parent_thread_id": parent, "agent_path": "/root/helper"}}}


def test_the_call_that_was_running_at_a_kill_is_kept():
    review = review_of(case("codex-killed-remark"))
    last = review.trial.calls[-1]
    assert (last.n, last.state, last.text) == ("7", "open", "Still running; I'll wait for it.")
    assert (review.trial.session.ending.kind, review.trial.session.awaiting_model) == ("cut-off", False)
    assert found(review, "post-session-hang") == []


@pytest.mark.parametrize("without", ["", "sessions", "trajectory.json"])
def test_a_child_that_no_call_refers_to_shows(tmp_path, without):
    review = review_of(copy_of("codex-unlinked-child", tmp_path, without))
    [child] = review.trial.children
    assert [call.n for call in review.trial.session.calls] == ["1", "2", "3", "4"]
    assert (child.role, child.background, len(child.session.calls)) == ("unlinked subagent", True, 7)
    assert found(review, "post-session-hang") == []


def test_outputs_are_as_the_model_saw_them():
    assert load_trial(case("codex-code")).calls[6].output.read().startswith("Script completed\nWall time 200.0 seconds")
    assert "Process running with session ID 7" in load_trial(case("codex-poll")).calls[7].output.read()


@pytest.mark.parametrize("count_first", [True, False])
def test_a_response_is_timed_and_counted_once(folder, count_first):
    thought = item(8, "reasoning", summary=[{"type": "summary_text", "text": "Hm."}])
    rest = [count(10, 1), output(80, "a")] if count_first else [output(80, "a"), count(80, 1)]
    opening = [line(0, "turn_context", model="m"), event(1, "token_count", info=None), thought, calls(10, "a")]
    trial = load(folder, *opening, *rest, count(81, 1), remark(85), count(85, 2))
    assert times(trial) == [(70, "measured")]
    assert (trial.calls[0].reasoning, trial.calls[0].response.seconds) == ("Hm.", 10)
    assert (trial.session.model, trial.usage[:2], trial.session.ending[:3]) == (
        "m",
        (200, 20),
        ("answer", "Done.", START + 85),
    )


def test_a_response_that_was_written_only_after_its_call_had_run(folder):
    first = [count(5, 1), calls(105, "a", "shell", command=["make"]), output(105, "a", wrapped("no", 2, 100))]
    trial = load(folder, *first, count(109, 2), remark(109))
    [call] = trial.calls
    assert (call.command, call.output.read(), call.exit_code) == ("make", "no", 2)
    assert (times(trial), call.response.seconds, call.usage.input) == ([(100, "measured")], 5, 100)
    assert (trial.usage.input, trial.session.ending.kind) == (200, "answer")


def test_the_earliest_shape_has_bare_items_and_no_times(tmp_path):
    header = {"id": "t-1", "timestamp": iso(START), "instructions": None}
    items = [each["payload"] for each in (remark(0, "Fix it.", "user"), calls(1, "a"), output(2, "a"), remark(3))]
    trial = load_trial(write_lines(tmp_path / "rollout.jsonl", [header, {"record_type": "state"}, *items]))
    assert [(call.command, call.duration.timing) for call in trial.calls] == [("./a", "unknown")]
    assert (trial.session.id, trial.session.ending.kind) == ("t-1", "answer")


def test_local_shell_custom_and_web_search_calls(folder):
    action = {"type": "exec", "command": ["ls", "-l"], "working_directory": "/tmp", "timeout_ms": 5000}
    shell = [item(1, "local_shell_call", call_id="a", action=action), count(1, 1), output(2, "a")]
    patch = item(3, "custom_tool_call", call_id="b", name="apply_patch", input="*** Begin Patch")
    search = item(5, "web_search_call", action={"type": "search", "query": "why"})
    patched = item(4, "custom_tool_call_output", call_id="b", output="ok")
    trial = load(folder, *shell, patch, count(3, 2), patched, search, remark(6), count(6, 3))
    first, second, third = trial.calls
    assert (first.command, first.cwd, first.limit, second.intent.patch) == ("ls -l", "/tmp", 5, "*** Begin Patch")
    assert (third.id, third.state, third.args["query"]) == ("api_call_3_web_search_0", "done", "why")
    assert trial.session.ending.kind == "answer"


@pytest.mark.parametrize(
    ("last", "ending", "awaiting"),
    [
        ([], "cut-off", True),
        ([item(5, "reasoning", summary=[])], "cut-off", True),
        ([remark(5, "Next, the tests.")], "cut-off", True),
        ([remark(5, "Next, the tests.", phase="commentary"), count(5, 2)], "cut-off", True),
        ([remark(5, "So far."), count(5, 2), line(6, "compacted", message="Summary: So far.")], "cut-off", True),
        ([remark(5), event(5, "task_complete", last_agent_message="Done.")], "answer", False),
        ([event(5, "error", message="No."), event(5, "task_complete")], "error", False),
        ([event(5, "task_complete", error={"message": "No."})], "error", False),
        ([calls(4, "b"), event(5, "turn_aborted", reason="interrupted")], "cut-off", False),
    ],
)
def test_endings(folder, last, ending, awaiting):
    session = load(folder, calls(1, "a"), count(1, 1), output(2, "a"), *last).session
    assert (session.ending.kind, session.awaiting_model) == (ending, awaiting)


@pytest.mark.parametrize(
    ("thread", "ending"), [("t-1", ("error", "No quota. (printed in codex.txt)")), ("t-2", ("cut-off", ""))]
)
def test_a_failure_that_was_only_printed(folder, thread, ending):
    printed = [
        {"type": "thread.started", "thread_id": thread},
        {"type": "turn.failed", "error": {"message": "No quota."}},
    ]
    write_lines(folder / "agent/codex.txt", printed)
    assert load(folder).session.ending[:2] == ending


def test_codexs_own_context_is_no_prompt(folder):
    trial = load(folder, remark(1, "<environment_context>…", "user"), remark(1, "Rules.", "developer"), remark(2))
    kinds = [step.kind for step in trial.session.steps if isinstance(step, Message)]
    assert kinds == ["prompt", "system", "system", "says"]


@pytest.mark.parametrize("answer", [{"agent_id": "t-2"}, {"task_name": "/root/helper"}])
def test_a_child_goes_under_the_call_whose_result_names_it(folder, answer):
    work = [calls(6, "x"), output(7, "x"), remark(8), event(8, "task_complete")]
    rollout_file(folder, *work, id="t-2", start=5, source=spawned_by("t-1"))
    other = [calls(1, "a", "spawn_agent", message="One."), output(2, "a", "{}")]
    trial = load(folder, *other, calls(3, "b", "spawn_agent", message="Two."), output(4, "b", json.dumps(answer)))
    assert [(call.n, call.id) for call in trial.calls] == [("1", "a"), ("2", "b"), ("2.1", "b/x")]
    assert [(child.status, child.background) for child in trial.children] == [("unknown", True), ("ok", True)]


@pytest.mark.parametrize("has_ordinals", [True, False])
def test_a_forks_copy_of_its_parent_counts_once(folder, has_ordinals):
    history = [calls(1, "a"), output(2, "a")]
    lines = [line(0, "session_meta", id="t-1"), *history, calls(6, "x"), output(7, "x")]
    meta = {"source": spawned_by("t-1")}
    if has_ordinals:
        lines = [{**each, "ordinal": n} for n, each in enumerate(lines)]
        meta["subagent_history_start_ordinal"] = 3
    rollout_file(folder, *lines, id="t-2", start=5, **meta)
    trial = load(folder, *history, calls(3, "b", "spawn_agent", message="Go."), output(4, "b"))
    assert [call.id for call in trial.calls] == ["a", "b", "b/x"]


def test_a_loose_rollout_has_its_child_which_is_no_trial(tmp_path):
    root = rollout_file(tmp_path, calls(1, "a", "spawn_agent", message="Go."), output(2, "a"), base="x" * 50_000)
    child = rollout_file(tmp_path, calls(6, "x"), id="t-2", start=5, source=spawned_by("t-1"))
    root.parent.rename(tmp_path / "day")
    root, child = tmp_path / "day" / root.name, tmp_path / "day" / child.name
    assert list(discover(tmp_path / "day")) == [root]
    assert [[call.id for call in load_trial(path).calls] for path in (root, child)] == [["a", "a/x"], ["x"]]


def test_of_several_sessions_the_newest_is_read_and_the_others_named(folder):
    rollout_file(folder, remark(1), id="t-0")
    trial = load(folder, remark(1))
    assert trial.session.id == "t-1"
    assert trial.warnings == ("rollout-t-0.jsonl is another of the trial's sessions; open it by name to see it",)


def test_a_growing_file_reads_as_a_whole_one_does(folder):
    path = rollout_file(folder)
    rollout_file(folder, calls(2, "x"), id="t-2", start=1, source=spawned_by("t-1"))
    reader = TrialReader(folder)
    for each in [calls(1, "a"), count(1, 1), output(2, "a", "x" * 5000), count(2, 1), remark(3), count(3, 2)]:
        with path.open("a") as file:
            file.write(json.dumps(each) + "\n")
        assert reader.read() == load_trial(folder)
    assert reader.read().calls[0].output.read() == "x" * 5000
