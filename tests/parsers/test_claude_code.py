import json

import pytest

from parsers.discover import discover
from parsers.model import Message
from parsers.trial import TrialReader, load_trial
from tests.build import START, found, review_of, trial_folder, write_lines
from tests.parsers.native_logs import block, claude_file, entry, result, says, sidechain, times, user, uses
from tests.samples import case


@pytest.fixture
def folder(tmp_path):
    return trial_folder(tmp_path / "t__1", reward=0, agent_secs=600)


def load(folder, *entries):
    claude_file(folder, user(0), *entries)
    return load_trial(folder)


def messages(trial):
    return [(step.kind, step.text) for step in trial.session.steps if isinstance(step, Message)]


def test_a_long_response_is_not_a_long_command():
    review = review_of(case("claude-code-think"))
    call = review.trial.calls[6]
    assert times(review.trial)[6] == (0.3, "measured")
    assert call.response.seconds == pytest.approx(150, abs=3)
    assert found(review, "long-command-ignored") == []


def test_a_long_command_is_measured_from_the_session_file():
    trial = load_trial(case("claude-code-normal"))
    assert (trial.transcript.name, trial.warnings) == ("s.jsonl", ())
    assert times(trial)[6] == (200, "measured")
    assert (trial.calls[6].failed, trial.calls[6].exit_code) == (True, 1)


def test_a_response_in_several_entries_is_one_turn_and_counts_once(folder):
    thought = block(2, "r1", {"type": "thinking", "thinking": "Hm."}, tokens=1)
    trial = load(folder, thought, says(3, "r1", "First.", None), uses(5, "r1", "a"), result(6, "a"), says(9, "r2"))
    [call] = trial.calls
    assert (call.reasoning, call.text, call.cwd, call.response.seconds) == ("Hm.", "First.", "/app", 5)
    assert trial.usage[:2] == (200, 100)
    assert trial.session.ending[:4] == ("answer", "Done.", START + 9, True)


def test_a_call_that_ends_while_its_response_streams(folder):
    trial = load(folder, uses(1, "r", "a"), result(3, "a"), uses(90, "r", "b"), result(95, "b"))
    assert times(trial) == [(2, "measured"), (5, "measured")]
    assert [call.batch for call in trial.calls] == [2, 2]


def test_a_call_is_not_charged_for_the_rest_of_its_response(folder):
    write = uses(120, "r", "b", "Write", file_path="/app/x", content="x")
    trial = load(folder, uses(1, "r", "a"), write, result(120.5, "a"), result(120.6, "b"))
    assert times(trial) == [(0.5, "estimated"), (0.1, "measured")]


def test_calls_side_by_side_each_have_their_whole_time(folder):
    fetches = [uses(1, "r", name, "WebFetch", url=name) for name in "abc"]
    trial = load(folder, *fetches, result(11, "b"), result(71, "a"), result(81, "c"))
    assert times(trial) == [(70, "measured"), (10, "measured"), (80, "measured")]


def test_commands_in_turn_are_not_charged_for_each_other(folder):
    trial = load(folder, uses(1, "r", "a"), uses(1, "r", "b"), result(101, "a"), result(103, "b"))
    assert times(trial) == [(100, "measured"), (2, "estimated")]


def test_responses_that_share_an_id_are_told_apart_by_their_input(folder):
    second = uses(60, "same", "b")
    second["message"]["usage"]["input_tokens"] = 500
    trial = load(folder, uses(1, "same", "a"), result(2, "a"), second, result(61, "b"))
    assert [(call.batch, call.response.seconds) for call in trial.calls] == [(1, 1), (1, 58)]


@pytest.mark.parametrize(
    ("last", "awaiting"),
    [
        ([], True),
        ([says(5, "r2", "Now the tests:", None)], True),
        ([says(5, "r2", "Now the tests:", "tool_use")], True),
        ([uses(5, "r2", "b")], False),
        ([user(5, "[Request interrupted by user]")], False),
    ],
)
def test_a_killed_session_has_no_final_answer(folder, last, awaiting):
    session = load(folder, uses(1, "r1", "a"), result(2, "a"), *last).session
    assert session.ending.kind == "cut-off"
    assert session.awaiting_model == awaiting


def test_api_errors(folder):
    error = {"status": 529, "error": {"error": {"message": "Overloaded"}}}
    retry = entry("system", 1, subtype="api_error", error=error, retryAttempt=2, retryInMs=1500)
    trial = load(folder, retry, says(9, "x", "API Error: 529", "stop_sequence", isApiErrorMessage=True))
    assert messages(trial)[1:] == [("retry", "Retry 2 after 1.5 s: 529 Overloaded"), ("error", "API Error: 529")]
    assert trial.session.ending[:2] == ("error", "API Error: 529")


def test_compaction_meta_messages_and_repeated_entries(folder):
    first = [{**uses(1, "r1", "a"), "uuid": "1"}, {**result(2, "a"), "uuid": "2"}]
    summary = [entry("system", 50, subtype="compact_boundary"), user(50, "So far.", isCompactSummary=True)]
    trial = load(folder, *first, *summary, *first, user(50, "A skill.", isMeta=True), says(53, "r2"))
    assert len(trial.calls) == 1
    assert [kind for kind, _ in messages(trial)] == ["prompt", "compaction", "injected", "says"]
    assert trial.session.steps[-1].response.seconds == 3


def test_a_call_that_shares_its_uuid_with_the_words_before_it_is_no_repeat(folder):
    shared = [{**each, "uuid": "1"} for each in (says(1, "r1"), uses(1, "r1", "a"))]
    assert len(load(folder, *shared, result(2, "a"), says(3, "r2")).calls) == 1


def test_a_background_command_ends_when_its_notice_is_queued(folder):
    notice = (
        "<task-notification><task-id>b1</task-id><status>failed</status>"
        '<summary>Background command "make" failed with exit code 2</summary></task-notification>'
    )
    started = result(1.1, "a", "Command running in background with ID: b1", backgroundTaskId="b1")
    queued = entry("queue-operation", 91, operation="enqueue", content=notice)
    make = uses(1, "r1", "a", command="make", run_in_background=True)
    trial = load(folder, make, started, queued, user(300, notice), says(301, "r2"))
    assert times(trial) == [(90, "measured")]
    assert (trial.calls[0].exit_code, trial.calls[0].process.background, trial.calls[0].process.still_running) == (
        2,
        True,
        False,
    )


def task(at, call_id):
    return uses(at, "r1", call_id, "Task", prompt=f"Do {call_id}.", subagent_type="Explore")


def work(at, name):
    return [uses(at, f"{name}-1", f"{name}-call"), result(at + 1, f"{name}-call"), says(at + 2, f"{name}-2")]


def family(trial):
    return [(call.n, call.id) for call in trial.calls]


@pytest.mark.parametrize("place", ["s-1/subagents/", ""])
def test_children_are_found_by_their_ids(folder, place):
    for name in "xy":
        claude_file(folder, *sidechain(*work(3, name), agentId=name), name=f"{place}agent-{name}.jsonl")
    ended = result(9, "a", agentId="y", totalDurationMs=7000), result(9, "b", agentId="x")
    trial = load(folder, task(1, "a"), task(1, "b"), *ended)
    assert family(trial) == [("1", "a"), ("1.1", "a/y-call"), ("2", "b"), ("2.1", "b/x-call")]
    assert trial.children[0][:3] == ("Explore", "Do a.", "ok")
    assert trial.children[0].duration.seconds == 7


def test_a_child_at_work_at_a_kill_is_found_and_a_warm_up_is_no_child(folder):
    claude_file(folder, *sidechain(says(0.5, "w", "Ready."), agentId="w"), name="agent-w.jsonl")
    claude_file(folder, *sidechain(uses(3, "x", "x-call"), agentId="x"), name="agent-x.jsonl")
    trial = load(folder, task(1, "a"))
    assert family(trial) == [("1", "a"), ("1.1", "a/x-call")]
    assert (len(trial.children), trial.session.ending.kind, trial.usage.output) == (1, "cut-off", 150)


def test_inline_sidechains_are_told_apart_by_their_chains(folder):
    chains = [
        [{**each, "uuid": f"{name}{n}", "parentUuid": f"{name}{n - 1}"} for n, each in enumerate(entries)]
        for name, entries in [("y", [user(2, "Do b."), *work(3, "y")]), ("x", [user(2, "Do a."), *work(3, "x")])]
    ]
    interleaved = [each for pair in zip(*chains, strict=True) for each in pair]
    trial = load(folder, task(1, "a"), task(1, "b"), *sidechain(*interleaved), result(9, "a"), result(9, "b"))
    assert family(trial) == [("1", "a"), ("1.1", "a/x-call"), ("2", "b"), ("2.1", "b/y-call")]


def test_a_trials_sessions_are_joined_in_order_of_time(folder):
    later = [{**each, "sessionId": "s-0"} for each in (user(20), *work(21, "y"))]
    claude_file(folder, *later, name="s-0.jsonl")
    trial = load(folder, *work(1, "x"))
    assert (trial.session.id, family(trial)) == ("s-1", [("1", "x-call"), ("2", "y-call")])


def test_loose_sessions_stand_alone_and_a_child_is_no_trial(tmp_path):
    first = write_lines(tmp_path / "s-1.jsonl", [user(0), task(1, "a"), result(9, "a", agentId="x")])
    second = write_lines(tmp_path / "s-2.jsonl", [{**user(0, "x" * 50_000), "sessionId": "s-2"}, says(1, "r")])
    child = write_lines(tmp_path / "s-1/subagents/agent-x.jsonl", sidechain(*work(3, "x"), agentId="x"))
    assert list(discover(tmp_path)) == [first, second]
    assert family(load_trial(first)) == [("1", "a"), ("1.1", "a/x-call")]
    assert (family(load_trial(child)), load_trial(child).keys) == ([("1", "x-call")], ("s-1-x",))


def test_a_large_output_stays_in_its_file(folder):
    text = "line\n" * 1000
    [call] = load(folder, uses(1, "r", "a"), result(2, "a", [{"type": "text", "text": text}])).calls
    assert call.output.place is not None
    assert call.output.read() == text


def test_a_growing_file_reads_as_a_whole_one_does(folder):
    entries = [
        user(0),
        task(1, "a"),
        *sidechain(*work(2, "x"), agentId="x"),
        result(9, "a", agentId="x"),
        says(10, "r"),
    ]
    path = claude_file(folder, entries[0])
    reader = TrialReader(folder)
    for each in entries[1:]:
        text = json.dumps(each) + "\n"
        for part in (text[:30], text[30:]):
            with path.open("a") as file:
                file.write(part)
            assert reader.read() == load_trial(folder)


def test_bad_lines_are_named(folder):
    path = claude_file(folder, user(0), uses(1, "r", "a"))
    path.write_text(path.read_text() + 'junk\n[1]\n{"type": "us')
    trial = load_trial(folder)
    assert (len(trial.calls), trial.session.cut) == (1, True)
    assert trial.warnings == (
        "s-1.jsonl line 3 is not valid JSON and was skipped",
        "s-1.jsonl line 4 is not a JSON object and was skipped",
        "s-1.jsonl line 5 is cut short",
    )


def stream_file(folder, *events):
    printed = [{"type": "system", "subtype": "init", "session_id": "s-1", "claude_code_version": "2"}]
    for each in events:
        kept = {name: value for name, value in each.items() if name not in ("timestamp", "sessionId")}
        printed.append({"session_id": "s-1", "parent_tool_use_id": None, **kept})
    path = write_lines(folder / "agent/claude-code.txt", printed)
    path.write_text("A warning on stderr\n" + path.read_text())


def test_the_printed_stream_is_the_last_resort(folder):
    child = [{**each, "parent_tool_use_id": "b"} for each in work(2, "x")]
    ended = {"type": "result", "total_cost_usd": 0.5, "usage": {"output_tokens": 400}}
    stream_file(folder, task(1, "a"), task(1, "b"), *child, result(9, "a"), result(9, "b"), says(10, "r2"), ended)
    trial = load_trial(folder)
    assert (trial.session.id, trial.warnings, family(trial)) == (
        "s-1",
        (),
        [("1", "a"), ("2", "b"), ("2.1", "b/x-call")],
    )
    assert (trial.session.usage, trial.session.ending.kind) == ((200, 400, 0.5), "answer")
    assert {call.duration.timing for call in trial.calls} == {"unknown"}
    assert load(folder, says(1, "r")).transcript.name == "s-1.jsonl"


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        ([], "cut-off"),
        ([{"type": "result"}], "answer"),
        ([{"type": "result", "is_error": True, "result": "API Error"}], "error"),
    ],
)
def test_a_streams_last_line_tells_how_it_ended(folder, last, ending):
    stream_file(folder, says(1, "r", stop=None), *last)
    assert load_trial(folder).session.ending.kind == ending


def test_the_stream_confirms_an_answer_that_was_saved_with_no_stop_reason(folder):
    entries = [uses(1, "r1", "a"), result(2, "a"), says(5, "r2", stop=None)]
    stream_file(folder, *entries, {"type": "result", "result": "Done."})
    trial = load(folder, *entries)
    assert (trial.session.ending.kind, trial.warnings) == ("answer", ())


def test_a_log_that_ends_like_a_harnesss_note_is_no_failure(tmp_path):
    shown = result(3, "a", "step 1\nCommand timed out after 300 seconds")
    shown["message"]["content"][0]["is_error"] = False
    (call,) = load_trial(claude_file(tmp_path, user(0), uses(2, "r1", "a", command="cat run.log"), shown)).calls
    assert not call.failed and not call.process.timed_out
