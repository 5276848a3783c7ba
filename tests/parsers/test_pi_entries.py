"""What pi's files hold beside the conversation: branches, other requests to the model, and chatter."""

import json

import pytest

from parsers.model import Message
from parsers.trial import TrialReader, load_trial
from tests.build import START, answer, bash, iso, session_file, stream_file, write_lines
from tests.samples import case

USAGE = {"input": 1000, "output": 10, "cacheRead": 4000, "cost": {"total": 0.5}}


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def branched():
    return events_in(case("abandoned-branch") / "agent/pi/sessions/a.jsonl")


def abandoned_calls(path):
    return [call.n for call in load_trial(path).calls if call.abandoned]


def test_a_call_on_a_branch_that_was_left_is_marked_and_keeps_its_number():
    trial = load_trial(case("abandoned-branch"))
    assert [(call.n, call.abandoned) for call in trial.calls] == [("1", False), ("2", False), ("3", True), ("4", False)]
    assert (trial.session.ending.text, trial.usage.input) == ("Finished.", 500)


def test_a_branch_is_marked_and_unmarked_as_the_file_grows(tmp_path):
    events = branched()
    reader = TrialReader(write_lines(tmp_path / "s.jsonl", events[:8]))
    assert not any(call.abandoned for call in reader.read().calls)
    write_lines(reader.path, events)
    assert [call.n for call in reader.read().calls if call.abandoned] == ["3"]
    write_lines(reader.path, [*events, {**events[-1], "id": "back", "parentId": "e6"}])
    assert [call.n for call in reader.read().calls if call.abandoned] == ["4"]


def test_starting_again_from_the_root_leaves_everything(tmp_path):
    events = branched()
    path = write_lines(tmp_path / "s.jsonl", [*events, {**events[1], "id": "again"}])
    assert [step.abandoned for step in load_trial(path).session.steps] == [True] * 6 + [False]


@pytest.mark.parametrize("parent", ["lost", 7, ["e0"], "e7"])
def test_a_parent_that_is_not_found_shows_no_fork(tmp_path, parent):
    events = branched()
    events[8]["parentId"] = parent
    assert abandoned_calls(write_lines(tmp_path / "s.jsonl", events)) == []


def test_nor_do_entries_that_never_name_a_parent(tmp_path):
    events = [{**event, "parentId": None} for event in branched()]
    assert abandoned_calls(write_lines(tmp_path / "s.jsonl", events)) == []


def test_nor_a_second_session_in_the_file(tmp_path):
    assert abandoned_calls(write_lines(tmp_path / "s.jsonl", branched()[:6] * 2)) == []


def test_a_label_on_an_old_entry_leaves_no_branch(tmp_path):
    events = [*branched(), {"type": "label", "id": "x", "parentId": "e0"}]
    assert abandoned_calls(write_lines(tmp_path / "s.jsonl", events)) == ["3"]


def test_the_stream_takes_its_branches_from_the_session(tmp_path):
    header, *entries = events_in(write_lines(tmp_path / "pi/sessions/s.jsonl", branched()))
    events = [{"type": "message_end", "message": entry["message"]} for entry in entries]
    assert abandoned_calls(write_lines(tmp_path / "pi.txt", [header, {"type": "agent_start"}, *events])) == ["3"]


def test_a_compactions_usage_is_counted():
    trial = load_trial(case("compaction-usage"))
    assert (trial.usage.input, trial.usage.cost) == (50_300, pytest.approx(0.53))
    assert [step.kind for step in trial.session.steps] == ["prompt", "shell", "compaction", "shell", "says"]


def test_a_usage_entry_is_counted_and_is_no_step():
    trial = load_trial(case("pi-usage-entry"))
    assert (trial.warnings, len(trial.session.steps), trial.usage.cost) == ((), 9, pytest.approx(0.58))


ENTRY = {"id": "k", "timestamp": iso(START + 3), "summary": "so far", "usage": USAGE}
RESULT = {"type": "message", "message": {"role": "toolResult", "toolCallId": "call-1", "usage": USAGE}}


@pytest.mark.parametrize(
    ("saved", "streamed"),
    [
        ({"type": "compaction", **ENTRY}, {"type": "compaction_end", "result": ENTRY}),
        ({"type": "compaction", **ENTRY}, {"type": "auto_compaction_end", "result": ENTRY}),
        ({"type": "compaction", **ENTRY}, {"type": "entry_appended", "entry": {"type": "compaction", **ENTRY}}),
        ({"type": "usage", **ENTRY}, {"type": "entry_appended", "entry": {"type": "usage", **ENTRY}}),
        ({"type": "branch_summary", **ENTRY}, {"type": "bash_execution_update"}),
        (RESULT, {**RESULT, "type": "message_end"}),
    ],
)
def test_usage_that_is_in_both_files_counts_once(tmp_path, saved, streamed):
    for write, name, extra in ((session_file, "pi/sessions/s.jsonl", saved), (stream_file, "pi.txt", streamed)):
        *before, last = events_in(write(tmp_path / name, bash("ls"), answer()))
        write_lines(tmp_path / name, [*before, extra, last])
    trial = load_trial(tmp_path / "pi.txt")
    assert (trial.usage.input, trial.warnings, trial.session.ending.kind) == (5200, (), "answer")


def chatter_in(trial):
    return [step for step in trial.session.steps if step.kind == "stderr"]


def test_a_run_of_chatter_is_one_message_across_events_that_make_no_step(tmp_path):
    path = stream_file(tmp_path / "pi.txt", bash("ls"), answer())
    *before, result, last = path.read_text().splitlines()
    printed = ["[info] one", "{", '  "a": {"b": 1}', "}", '{"level":"info"}', "42", "{ key: 'value' }"]
    lines = ["starting", *before, *printed[:2], '{"type":"turn_end"}', "", *printed[2:4], result, *printed[4:], last]
    path.write_text("\n".join(lines) + "\n")
    trial = load_trial(path)
    assert chatter_in(trial) == [Message("stderr", "starting"), Message("stderr", "\n".join(printed), label="7 lines")]
    assert (trial.warnings, trial.calls[0].state) == ((), "done")


def test_a_huge_run_keeps_its_ends_and_goes_on_as_the_file_grows(tmp_path):
    reader = TrialReader(stream_file(tmp_path / "pi.txt", bash("ls")))
    for start in (0, 10_000):
        with reader.path.open("a") as file:
            file.writelines(f"line {number}\n" for number in range(start, start + 10_000))
        (message,) = chatter_in(reader.read())
    lines = message.text.splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("line 0", "line 19999", 1001)
    assert lines[500] == "[19,000 of 20,000 lines are left out here]"


def test_other_text_in_a_session_file_is_damage(tmp_path):
    path = session_file(tmp_path / "s.jsonl", bash("ls"))
    path.write_text(path.read_text() + "stray\n")
    assert load_trial(path).warnings == ("s.jsonl line 5 is no entry of a session, and is shown as stderr",)


def test_a_noisy_stream_with_no_header_keeps_its_released_key(tmp_path):
    path = stream_file(tmp_path / "pi.txt", bash("ls"), answer())
    path.write_text("one\ntwo\n" + path.read_text().partition("\n")[2])
    assert load_trial(path).keys == ("trial-49509ba60ee1251a46d1dd9d",)
