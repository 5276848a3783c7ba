import json

import pytest

from parsers.assemble import assemble
from parsers.draft import Draft, Turn
from parsers.files.body import Body
from parsers.formats.calls import new_call, record_output
from parsers.trial import load_trial
from tests.build import START, answer, bash, session_file, stream_file, tool
from tests.samples import case

WAIT_LONGER = "You may wait longer to see additional output by sending empty command ''.]"


@pytest.fixture
def calls_of(tmp_path):
    return lambda *steps: load_trial(session_file(tmp_path / "s.jsonl", *steps)).calls


def took(call):
    return round(call.duration.seconds, 1), call.duration.timing


def chunk(secs, state, text=""):
    return f"Chunk ID: a1\nWall time: {secs} seconds\nProcess {state}\nOriginal token count: 3\nOutput:\n{text}"


def started(session=7, text="", cmd="make"):
    return tool("exec_command", chunk(10, f"running with session ID {session}", text), 10, cmd=cmd)


def polled(session=7, secs=30, code=None, text="", chars="", **more):
    state = f"running with session ID {session}" if code is None else f"exited with code {code}"
    return tool("write_stdin", chunk(secs, state, text), secs, session_id=session, chars=chars, **more)


def yielded():
    note = "Command still running (session calm-owl, pid 41). Use process (list/poll/log/write/kill) for follow-up."
    return tool("exec", note, 10, command="make")


def process(action, out, secs=0.05, **more):
    return tool("process", out, secs, action=action, sessionId="calm-owl", **more)


def detached():
    return tool("Bash", "Command running in background with ID: b1", command="make", run_in_background=True)


def script(code, state, secs, text=""):
    return tool("exec", f"Script {state}\nWall time {secs} seconds\nOutput:\n{text}", secs, input=code)


def test_codexs_polls_from_atif_alone():
    calls = load_trial(case("codex-poll") / "agent/trajectory.json").calls
    assert (took(calls[6]), calls[6].exit_code, calls[6].failed) == ((199.6, "measured"), 1, True)
    assert [(call.waits_for, took(call), call.failed) for call in calls[7:]] == [("7", (30, "measured"), False)] * 6


def test_the_starter_gets_the_whole_time_the_output_and_the_exit_code(calls_of):
    make, first, last = calls_of(started(text="one\n"), polled(text="two\n"), polled(secs=20, code=2, text="three\n"))
    assert (took(make), make.exit_code, make.output.read()) == ((64, "measured"), 2, "one\ntwo\nthree")
    assert not make.process.still_running and not make.process.background
    assert (first.waits_for, last.waits_for, last.failed, last.exit_code) == ("1", "1", False, None)
    assert last.output.read().endswith("three\n")


@pytest.mark.parametrize(
    ("last", "duration", "still_running"),
    [
        (polled(), (74, "at-least"), True),
        (polled(secs=0.01, code=0, model_secs=300), (42, "at-least"), False),
        (polled(secs=0.01, code=0), (43, "estimated"), False),
        (polled(secs=0.1, code=130, chars="\x03", model_secs=300), (342.1, "measured"), False),
        (polled(secs=0.1, code=0, chars="\x03", model_secs=300), (42, "at-least"), False),
        (tool("write_stdin", None, session_id=7, chars=""), (42, "at-least"), True),
        (
            tool("write_stdin", "write_stdin failed: Unknown process id 7", model_secs=90, session_id=7),
            (42, "at-least"),
            False,
        ),
    ],
)
def test_only_a_poll_that_waited_or_stopped_it_dates_the_end(calls_of, last, duration, still_running):
    make, _, poll = calls_of(started(), polled(), last)
    assert (took(make), make.process.still_running, poll.waits_for) == (duration, still_running, "1")
    assert poll.interrupts == (last["args"].get("chars") == "\x03")


def test_ids_are_reused_and_commands_overlap(calls_of):
    calls = calls_of(
        started(1), started(2), polled(1, code=0), polled(2, code=3), started(1), polled(1, code=4), polled(9)
    )
    assert [call.waits_for for call in calls] == ["", "", "1", "2", "", "5", ""]
    assert [(calls[n].exit_code, calls[n].process.background) for n in (0, 1, 4)] == [(0, True), (3, True), (4, False)]


def test_a_command_that_prints_a_harnesss_words_starts_nothing(calls_of):
    log = chunk(0.1, "exited with code 0", "Process running with session ID 7\n")
    cat, poll = calls_of(tool("exec_command", log, cmd="cat log"), polled())
    assert (cat.process.still_running, poll.waits_for) == (False, "")


def test_the_process_tool(calls_of):
    make, *polls = calls_of(
        yielded(),
        process("poll", "(no new output)\n\nProcess still running.", 60, timeout=60_000),
        process("write", "Wrote 2 bytes to session calm-owl.", data="y\n"),
        process("poll", "broke\n\nProcess exited with code 2.", 40, details={"exitCode": 2}, error=True),
        process("log", "building\nbroke", details={"exitCode": 2}),
    )
    assert (took(make), make.exit_code, make.output.read()) == ((116.0, "measured"), 2, "building\nbroke")
    assert [(poll.waits_for, poll.failed) for poll in polls] == [("1", False)] * 4
    assert (polls[0].limit, polls[1].command) == (60, "y\n")


def test_arguments_that_are_left_empty_send_nothing(calls_of):
    make, poll = calls_of(yielded(), process("poll", "built\n\nProcess exited with code 0.", 9, data="", keys=[]))
    assert (make.output.read(), poll.intent.sends_input) == ("built", False)


def test_a_kill_ends_the_command(calls_of):
    make, kill = calls_of(yielded(), process("kill", "Termination requested for session calm-owl.", model_secs=100))
    assert (took(make), make.process.still_running, kill.interrupts) == ((110.0, "measured"), False, True)


def test_a_stream_with_no_time_for_the_responses_claims_no_more_than_is_certain(tmp_path):
    running = process("poll", "Process still running.", model_secs=50)
    ended = process("poll", "Process exited with code 0.", model_secs=200)
    make, *_ = load_trial(stream_file(tmp_path / "pi.txt", yielded(), running, running, ended, answer())).calls
    assert make.duration.timing == "at-least" and 50 <= make.duration.seconds <= 110.2


def test_claude_codes_background_shell(calls_of):
    make, _, seen, _, ended = calls_of(
        detached(),
        bash("sleep 100", secs=100),
        tool("BashOutput", "<status>running</status>\n\n<stdout>\na\n</stdout>", bash_id="b1"),
        bash("sleep 100", secs=100),
        tool(
            "BashOutput", "<status>failed</status>\n<exit_code>2</exit_code>\n<stdout>\na\nb\n</stdout>", bash_id="b1"
        ),
    )
    assert (took(make), make.process.background, make.exit_code) == ((104.1, "at-least"), True, 2)
    assert (make.output.read(), seen.waits_for, ended.waits_for, ended.failed) == ("a\nb", "1", "1", False)


def test_a_command_that_was_moved_to_the_background_and_awaited(calls_of):
    moved = "Command did not complete within its 120s timeout and was moved to the background (ID: b1)."
    report = "<retrieval_status>success</retrieval_status>\n<status>completed</status>\n<exit_code>0</exit_code>"
    make, poll = calls_of(
        tool("Bash", moved, 120, command="make"),
        tool("TaskOutput", f"{report}\n<output>\nbuilt\n</output>", 78, task_id="b1", timeout=600_000),
    )
    assert (took(make), make.output.read(), make.process.timed_out, poll.limit) == (
        (200, "measured"),
        "built",
        False,
        600,
    )


@pytest.mark.parametrize(("name", "id_name"), [("KillShell", "shell_id"), ("TaskStop", "task_id")])
def test_stopping_a_background_shell(calls_of, name, id_name):
    reply = json.dumps({"message": "Successfully killed shell: b1 (make)"})
    make, kill = calls_of(detached(), tool(name, reply, model_secs=70, **{id_name: "b1"}))
    assert (took(make), make.process.still_running, kill.interrupts) == ((70.1, "measured"), False, True)


def test_a_background_shell_that_is_never_read(calls_of):
    make, _ = calls_of(detached(), bash("sleep 100", secs=100))
    assert (make.duration.timing, make.process.background, make.process.still_running) == ("at-least", True, True)
    assert make.duration.seconds < 1


def test_a_script_and_its_waits(calls_of):
    make, wait = calls_of(
        script('text(await tools.exec_command({cmd: "make"}))', "running with cell ID 7", 10),
        tool("wait", "Script completed\nWall time 90.0 seconds\nOutput:\nbuilt", 90, cell_id="7"),
    )
    assert (took(make), make.output.read(), wait.waits_for) == ((102, "measured"), "built", "1")


def test_scripts_that_poll_a_process(calls_of):
    poll = 'text(await tools.write_stdin({session_id: 7, chars: ""}))'
    calls = calls_of(
        script('text(await tools.exec_command({cmd: "make"}))', "completed", 10, '{"chunk_id":"a","session_id":7}'),
        script(poll, "running with cell ID 7", 10),
        tool("wait", "Script completed\nWall time 20.0 seconds\nOutput:\nstill going", 20, cell_id="7"),
        script(poll, "completed", 30, '{"chunk_id":"b","exit_code":3,"output":""}'),
    )
    assert (took(calls[0]), calls[0].exit_code) == ((76, "measured"), 3)
    assert [(call.waits_for, call.failed) for call in calls[1:]] == [("1", False)] * 3


def test_openhands_waits_with_empty_commands(calls_of):
    quiet = f"\n[The command has no new output after 30 seconds. {WAIT_LONGER}"
    busy = '\n[Your command "ls" is NOT executed. The previous command is still running - wait.]'
    make, wait, refused, stop, later = calls_of(
        tool("terminal", quiet, 30, command="make"),
        tool("terminal", quiet, 30, command="", is_input=True),
        tool("terminal", busy, command="ls"),
        tool(
            "terminal", "^C\n[The command completed with exit code 130. CTRL+C was sent.]", command="C-c", is_input=True
        ),
        tool("terminal", "ERROR: No previous running command to retrieve logs from.", command=""),
    )
    assert (took(make), make.exit_code, refused.refused) == ((66.1, "measured"), 130, True)
    assert (wait.waits_for, stop.waits_for, stop.interrupts, later.waits_for) == ("1", "1", True, "")


def test_a_growing_session_with_no_stamps_is_linked_again():
    draft, seen = Draft(started_at=START), []
    for step in started(), polled(text="a"), polled(code=1, text="b"):
        call = new_call("c", step["name"], step["args"])
        record_output(call, Body.of(step["out"]))
        call.done = True
        draft.items.append(Turn(calls=[call]))
        assert assemble(draft) == assemble(draft)
        make = assemble(draft).calls[0]
        seen.append((took(make), make.process.still_running, make.exit_code))
    assert seen == [((10, "at-least"), True, None), ((40, "at-least"), True, None), ((70, "at-least"), False, 1)]


def test_a_command_that_ended_in_silence_is_not_said_to_be_running(calls_of):
    make, _ = calls_of(started(), polled(code=0))
    assert make.output.read() == ""


def test_a_poll_that_prints_no_state_still_shows_by_its_wait_that_the_command_ran(calls_of):
    make, _ = calls_of(
        script('text(await tools.exec_command({cmd: "make"}))', "completed", 10, "building\nSESSION_ID=7"),
        script("text((await tools.write_stdin({session_id: 7})).output)", "completed", 90, "building"),
    )
    assert took(make) == (102, "at-least")


def test_an_interactive_program_is_not_long_for_the_models_thinking(calls_of):
    lines = [polled(secs=1, chars="1+1\n", model_secs=40), polled(secs=1, code=0, chars="exit()\n", model_secs=40)]
    assert took(calls_of(started(cmd="python3"), *lines)[0]) == (10, "measured")


def test_reading_a_background_commands_output_file_polls_it(calls_of):
    log = "/tmp/tasks/b1.output"
    start = tool(
        "Bash", f"Command running in background with ID: b1. Output is being written to: {log}", command="make"
    )
    reads = tool("Read", "cc", file_path=log), bash(f"sleep 9; tail -5 {log}", "linked"), bash(f"make; cat {log}")
    calls = calls_of(start, *reads)
    assert [call.waits_for for call in calls] == ["", "1", "1", ""]
    assert (calls[0].output.read(), calls[0].exit_code, calls[0].process.still_running) == ("linked", None, True)
