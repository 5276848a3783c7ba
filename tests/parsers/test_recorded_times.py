"""A time that a result records outranks an estimate, and a call that was turned away gets none."""

import json

import pytest

from parsers.trial import load_trial
from tests.build import START, atif_file, iso

COMMANDS = ("ls", "cat a.py", "make", "pwd", "./check", "ls b", "python a.py")
GAP = 200


def last_call(tmp_path, result_of, tool="bash", argument="command", commands=COMMANDS, seconds=0.044):
    """Each call takes 44 ms and each step 3 s, until the last call is followed by a long gap."""
    steps = []
    for number, command in enumerate(commands):
        result = result_of(seconds if number == len(commands) - 1 else 0.044)
        result = result if isinstance(result, dict) else {"content": result}
        call = {"tool_call_id": f"c{number}", "function_name": tool, "arguments": {argument: command}}
        step = {"source": "agent", "message": "", "timestamp": iso(START + 3 * number), "tool_calls": [call]}
        steps.append({**step, "observation": {"results": [result]}, "extra": result.pop("of_step", {})})
    steps.append({"source": "agent", "message": "Done.", "timestamp": iso(START + 3 * len(commands) + GAP)})
    return load_trial(atif_file(tmp_path / "t.json", *steps, agent={"name": "opencode"})).calls[-1]


def wrapped(**fields):
    return json.dumps({"stdout": "ok", "exit_code": 0, **fields})


RECORDS = {
    "a nested field": lambda s: wrapped(meta={"timing": {"wallClockMs": s * 1000}}),
    "a unit in the value": lambda s: wrapped(took=f"{s * 1000:.0f}ms"),
    "seconds with no unit": lambda s: wrapped(duration=s),
    "milliseconds with no unit": lambda s: wrapped(elapsed=round(s * 1000)),
    "a start and an end": lambda s: wrapped(started_at=iso(START), finished_at=iso(START + s)),
    "a field of the result": lambda s: {"content": "ok", "extra": {"exec_time_s": s}},
    "a field of the step": lambda s: {"content": "ok", "of_step": {"tool_duration_ms": s * 1000}},
    "a last line": lambda s: f"ok\n[Execution time: {s}s]",
    "a first line": lambda s: f"Command finished in {s * 1000:.0f} ms\nok",
    "a wrapper that is not understood": lambda s: json.dumps({"log": "ok " * 200, "runTimeMs": s * 1000}),
    "a tag": lambda s: f"<out>ok</out>\n<duration_ms>{s * 1000}</duration_ms>",
}


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("seconds", [0.044, 150])
def test_a_recorded_time_is_read_by_its_shape(tmp_path, record, seconds):
    duration = last_call(tmp_path, RECORDS[record], seconds=seconds).duration
    assert (duration.timing, duration.seconds) == ("measured", pytest.approx(seconds, abs=0.001))


def test_a_scripts_time_is_the_whole_and_not_a_part(tmp_path):
    about = {"toolCalls": [{"durationMs": 24}], "metrics": {"executionTimeMs": 44}}
    call = last_call(tmp_path, lambda _: json.dumps({"text": "ok", "_runMetadata": about}), "execute_code", "code")
    assert call.duration[:2] == (0.044, "measured")


@pytest.mark.parametrize(
    ("result", "commands"),
    [
        (wrapped(timeout_ms=30, cpu_time_s=1), COMMANDS),
        ({"content": "ok", "of_step": {"duration_ms": 40}}, COMMANDS),
        ('{"took_ms": 3, "hits": []}', ["curl host/search"]),
        ("ok\n[time elapsed: 150s]", COMMANDS),
        ("3 passed in 0.1s", [f"./{name} && pytest" for name in "abcde"]),
    ],
)
def test_another_time_is_not_the_calls(tmp_path, result, commands):
    call = last_call(tmp_path, lambda _: result.copy() if isinstance(result, dict) else result, commands=commands)
    assert call.duration.timing == "estimated"


def test_a_command_that_was_sent_to_the_background_ran_at_least_until_then(tmp_path):
    moved = "⏳ **Command sent to background** (still running after 15.0s)\n\n**Task ID:** `t-1`"
    call = last_call(tmp_path, lambda s: moved if s == 15 else "ok", seconds=15)
    assert (call.duration[:2], call.process.still_running) == ((15, "at-least"), True)


@pytest.mark.parametrize(
    ("text", "timing"),
    [
        ("Access to that site is blocked (rules of the run).", "at-most"),
        ("Do not use heredocs. Use write_file.", "at-most"),
        ("import os is not allowed here", "at-most"),
        ("ssh: connection blocked", "estimated"),
    ],
)
@pytest.mark.parametrize(("tool", "argument"), [("bash", "command"), ("python", "code")])
def test_a_call_that_was_turned_away_gets_only_a_bound(tmp_path, tool, argument, text, timing):
    call = last_call(tmp_path, lambda s: text if s == 0 else "ok", tool, argument, seconds=0)
    assert call.duration.timing == timing


def test_a_cell_that_timed_out_took_its_limit(tmp_path):
    stopped = "epoch 1\nTimeoutError: Cell execution timed out after 180 seconds"
    call = last_call(tmp_path, lambda s: stopped if s == 180 else "ok", "run_cell", "code", seconds=180)
    assert (call.duration[:2], call.process.timed_out) == ((180, "measured"), True)


def atif_calls(tmp_path, *steps):
    stamped = [{"source": "agent", "timestamp": iso(START + at), **step} for at, step in steps]
    return load_trial(atif_file(tmp_path / "trajectory.json", *stamped)).calls


def asks(call_id, command, **more):
    return {
        "tool_calls": [{"tool_call_id": call_id, "function_name": "exec", "arguments": {"command": command}}],
        **more,
    }


def test_a_result_in_a_step_of_its_own(tmp_path):
    extra = {"tool_call_id": "a", "exec_duration_ms": 900}
    result = {"message": "1 failed", "observation": {"results": [{"content": "1 failed"}]}, "extra": extra}
    (call,) = atif_calls(tmp_path, (0, asks("a", "run-specs")), (1, result), (200, {"message": "Done."}))
    assert (call.duration[:2], call.output.read()) == ((0.9, "measured"), "1 failed")


def test_a_last_step_with_no_result_shows_that_stamps_come_before_results(tmp_path):
    done = {"observation": {"results": [{"content": "ok"}]}}
    steps = [
        (at, asks(str(at), command, **done)) for at, command in ((0, "./a"), (10, "./b"), (230, "./b"), (450, "./c"))
    ]
    calls = atif_calls(tmp_path, *steps, (460, asks("last", "./b")))
    assert [call.n for call in calls if (call.duration.known or 0) > 60] == ["2", "3"]
