import gzip
import json
import os

import pytest

from parsers.formats.terminus import recording
from parsers.trial import TrialReader, load_trial
from tests.build import START
from tests.parsers.terminus_build import OFF, ON, PS1, calls_of, entered, prompt_at, record, step, timed, trajectory

WAIT = ("", 60)
BUILD = step(35, f"{PS1}make", ("make\n", 30)), step(100, "cc", WAIT), step(165, f"linked\n{PS1}", WAIT)
BUILD_EVENTS = *entered(5, "make"), (50, "o", "cc\r\n"), (125, "o", "linked\r\n"), prompt_at(125)


def test_the_recording_measures_the_command_and_the_response(tmp_path):
    record(tmp_path, *BUILD_EVENTS)
    make, *polls = calls_of(tmp_path, *BUILD)
    assert timed(make) == ("measured", 120)
    assert make.response.seconds == pytest.approx(5, abs=1)
    assert [poll.waits_for for poll in polls] == ["1", "1"]


def test_the_mark_of_completion_does_not_start_before_the_keys_that_came_with_it(tmp_path):
    record(tmp_path, *entered(5, "make"), prompt_at(30), *entered(35, "ls"), prompt_at(35))
    last = step(36, f"{PS1}make\n{PS1}ls\n{PS1}", ("make\n", 30), "ls\n")
    last["tool_calls"].append({"tool_call_id": "done", "function_name": "mark_task_complete", "arguments": {}})
    _, listing, done = calls_of(tmp_path, last)
    assert done.started_at >= listing.started_at > START + 30 and not done.clocked


@pytest.mark.parametrize("header_time", [int(START) + 3600, int(START) - 20, None, "noon"])
def test_the_stamps_place_a_recording_whose_own_clock_is_wrong(tmp_path, header_time):
    record(tmp_path, *BUILD_EVENTS, *entered(169, "ls"), prompt_at(169), timestamp=header_time)
    make = calls_of(tmp_path, *BUILD, step(170, f"{PS1}ls\n{PS1}", "ls\n"))[0]
    assert timed(make) == ("measured", 120)
    assert make.started_at == pytest.approx(START + 5, abs=1)


def test_the_screens_take_over_where_the_recording_is_cut(tmp_path):
    path = record(tmp_path, *BUILD_EVENTS[:3])
    path.write_text(path.read_text() + '[125, "o", "link')
    make = calls_of(tmp_path, *BUILD)[0]
    assert (timed(make), make.process.still_running) == (("at-least", 94.5), False)


def test_the_prompt_serves_where_bash_prints_no_marks(tmp_path):
    path = record(tmp_path, *BUILD_EVENTS)
    path.write_text(path.read_text().replace("\\u001b[?2004h", "").replace("\\u001b[?2004l\\r", ""))
    assert timed(calls_of(tmp_path, *BUILD)[0]) == ("measured", 120)


def test_without_marks_a_request_for_more_lines_is_a_prompt_too(tmp_path):
    events = [0, "o", PS1], [5, "i", "cat <<E\n"], [5.5, "o", "cat <<E\r\n"], [6, "o", "> "], [99, "o", "x"]
    lines = {"version": 2, "timestamp": START}, *events
    (tmp_path / "recording.cast").write_text("\n".join(map(json.dumps, lines)))
    assert timed(calls_of(tmp_path, step(7, f"{PS1}cat <<E\n>", "cat <<E\n"))[0]) == ("measured", 0.5)


def test_version_3_gives_the_time_since_the_last_event(tmp_path):
    events = (5, "i", "make\n"), (0, "o", f"make\r\n{OFF}"), (45, "o", "cc\r\n"), prompt_at(75)
    record(tmp_path, *events, version=3)
    assert timed(calls_of(tmp_path, *BUILD)[0]) == ("measured", 120)


@pytest.mark.parametrize("cut", range(1, len(ON)))
def test_a_mark_may_be_split_between_events(tmp_path, cut):
    record(tmp_path, *entered(5, "make"), (125, "o", f"linked{ON[:cut]}"), (125, "o", ON[cut:] + PS1))
    assert timed(calls_of(tmp_path, *BUILD)[0]) == ("measured", 120)


def test_a_command_typed_ahead_starts_when_bash_takes_it(tmp_path):
    typed_ahead = (6, "i", "echo '__END__'\n"), (20, "i", "y\n"), (21, "i", "./test\n")
    marker = (100, "o", f"{ON}{PS1}echo '__END__'\r\n{OFF}__END__\r\n")
    record(tmp_path, *entered(5, "make"), *typed_ahead, marker, (100, "o", f"{ON}{PS1}./test\r\n{OFF}"), prompt_at(170))
    steps = step(7, f"{PS1}make", "make\n"), step(23, "", "y\n", "./test\n"), step(110, f"{PS1}./test", WAIT)
    make, answer, test, first, second = calls_of(tmp_path, *steps, step(175, PS1, WAIT))
    assert [timed(call) for call in (make, answer, test)] == [("measured", 95), ("unknown", None), ("measured", 70)]
    assert [call.waits_for for call in (answer, test, first, second)] == ["", "", "1", "3"]


def test_an_interrupt_discards_what_was_typed_ahead(tmp_path):
    events = (
        *entered(5, "./q"),
        (20, "i", "ls\n"),
        (90, "i", "\x03"),
        prompt_at(90),
        *entered(90.5, "ls"),
        prompt_at(91),
    )
    record(tmp_path, *events)
    steps = step(6, f"{PS1}./q", "./q\n"), step(21, "ls", "ls\n"), step(92, f"^C\n{PS1}ls\n{PS1}", "C-c", "ls\n")
    query, lost, stop, ls = calls_of(tmp_path, *steps)
    assert [timed(call) for call in (query, lost, ls)] == [("measured", 85), ("unknown", None), ("measured", 0.5)]
    assert (stop.waits_for, stop.interrupts) == ("1", True)


def test_an_interrupt_that_comes_after_the_end_stops_nothing(tmp_path):
    record(tmp_path, *entered(5, "./q"), prompt_at(8), (20, "i", "\x03"))
    _, stop = calls_of(tmp_path, step(6, f"{PS1}./q", "./q\n"), step(21, f"{PS1}^C\n{PS1}", "C-c"))
    assert (stop.waits_for, stop.interrupts) == ("", False)


def test_a_call_of_several_lines_covers_them_all(tmp_path):
    body = f"b({'1, ' * 400})"
    keys = f"./a\npython3 <<E\n{body}\nE\n"
    lines = (25, "o", f"{ON}{PS1}python3 <<E\r\n{OFF}{ON}> {body}\r\n{OFF}{ON}> E\r\n{OFF}")
    record(tmp_path, (5, "i", keys[:1024]), (5, "i", keys[1024:]), (5, "o", f"./a\r\n{OFF}"), lines, prompt_at(55))
    assert timed(calls_of(tmp_path, step(66, PS1, (keys, 60)))[0]) == ("measured", 50)


def test_lines_at_another_programs_prompt_are_only_estimated(tmp_path):
    record(
        tmp_path,
        *entered(5, "sqlite3"),
        prompt_at(5.5, "sqlite> "),
        *entered(99, "SELECT 1;"),
        prompt_at(101, "sqlite> "),
    )
    calls = calls_of(tmp_path, step(6, f"{PS1}sqlite3\nsqlite>", "sqlite3\n"), step(102, "1\nsqlite>", "SELECT 1;\n"))
    assert [(timed(call), call.process.still_running) for call in calls] == [
        (("estimated", 0.5), False),
        (("estimated", 2), False),
    ]


def test_a_line_that_matches_the_wrong_call_does_not_unseat_the_clock(tmp_path):
    record(tmp_path, *BUILD_EVENTS, *entered(130, "ls"), prompt_at(130))
    make = calls_of(tmp_path, *BUILD, step(600, PS1), step(610, f"{PS1}ls\n{PS1}", "ls\n"))[0]
    assert timed(make) == ("measured", 120)


def test_a_recording_of_other_steps_is_not_used(tmp_path):
    record(tmp_path, *entered(5, "./other"), prompt_at(7))
    assert timed(calls_of(tmp_path, *BUILD)[0]) == ("at-least", 95)


def test_a_growing_recording_is_read_from_where_it_stopped(tmp_path, monkeypatch):
    path = record(tmp_path, *BUILD_EVENTS[:3])
    reader = TrialReader(trajectory(tmp_path, *BUILD))
    assert reader.read().calls[0].duration.timing == "at-least"
    decoded, events_in = [], recording._events_in
    monkeypatch.setattr(recording, "_events_in", lambda block: decoded.extend(block.splitlines()) or events_in(block))
    with path.open("a") as file:
        file.write(json.dumps(BUILD_EVENTS[3]) + "\n" + json.dumps(BUILD_EVENTS[4]) + "\n")
    assert (timed(reader.read().calls[0]), len(decoded)) == (("measured", 120), 2)


def test_events_of_the_wrong_shape_are_skipped(tmp_path):
    wrong = [None, "i", "x"], [1e99, "o", ON], [6, "i", 5], ["?2004"], {"?2004": 1}, [-1, "o", ON]
    record(tmp_path, *BUILD_EVENTS[:2], *wrong, *BUILD_EVENTS[2:])
    trial = load_trial(trajectory(tmp_path, *BUILD))
    assert timed(trial.calls[0]) == ("measured", 120)
    assert trial.warnings == ("recording.cast has lines that are no event, which were skipped: 6",)


def test_a_recording_whose_lines_end_in_cr_gives_a_warning(tmp_path):
    path = record(tmp_path, *BUILD_EVENTS)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    assert "only LF ends a line" in load_trial(trajectory(tmp_path, *BUILD)).warnings[0]


@pytest.mark.parametrize("cut", range(1, len(ON)))
def test_a_mark_may_be_split_between_events_and_blocks(tmp_path, monkeypatch, cut):
    monkeypatch.setattr("parsers.files.lines._BUFFER", 2)
    path = record(
        tmp_path, [0.5, "o", OFF], [1, "o", ON[:cut]], [2, "o", f"{ON[cut:]}$ "], [3, "i", "ls\n"], [4, "o", f"ls{OFF}"]
    )
    read = recording.Recording(path)
    read.read()
    assert read.line(read.line_count - 1) == (2, 4, "$ ls", "$ ls")


def test_a_file_that_is_no_recording_gives_a_warning(tmp_path):
    (tmp_path / "recording.cast").write_text("hello\n")
    trial = load_trial(trajectory(tmp_path, *BUILD))
    assert timed(trial.calls[0]) == ("at-least", 95)
    assert "recording.cast is not an asciinema recording" in trial.warnings[0]


def test_a_recording_is_read_only_up_to_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "MOST_EVENTS", 2)
    record(tmp_path, *BUILD_EVENTS)
    trial = load_trial(trajectory(tmp_path, *BUILD))
    assert timed(trial.calls[0]) == ("at-least", 94.5)
    assert "only up to the limit" in trial.warnings[0]


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    path = trajectory(tmp_path / "agent-files", *BUILD)
    path.with_name("recording.cast").symlink_to(record(tmp_path, *BUILD_EVENTS))
    trial = load_trial(path)
    assert timed(trial.calls[0]) == ("at-least", 95)
    assert "leads out of the trial's folder" in trial.warnings[0]


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "recording.cast")
    assert timed(calls_of(tmp_path, *BUILD)[0]) == ("at-least", 95)


def test_what_an_interrupt_discarded_is_not_seen_to_start(tmp_path):
    record(tmp_path, *entered(5, "make"), (40, "i", "touch a\n"), (70, "i", "\x03"), prompt_at(70.1))
    steps = BUILD[0], step(41, "touch a", "touch a\n"), step(71, f"^C\n{PS1}", "C-c")
    assert [call.process.queued for call in calls_of(tmp_path, *steps)] == [False, True, False]


def test_a_gzipped_recording_is_read(tmp_path):
    plain = record(tmp_path, *BUILD_EVENTS)
    (tmp_path / "recording.cast.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    assert timed(calls_of(tmp_path, *BUILD)[0]) == ("measured", 120)
