import json

import pytest

from parsers.files.body import Body
from parsers.formats.calls import new_call, record_output
from parsers.trial import load_trial
from tests.build import atif_file, session_file, tool
from tests.samples import case

PI_ADVICE = "The shell exited with code 0 after 0.1 seconds, but background processes kept writing."


@pytest.fixture
def result(tmp_path):
    def call_with(name, out, **args):
        if not isinstance(out, str):
            out = json.dumps(out, indent=2)
        return load_trial(session_file(tmp_path / "s.jsonl", tool(name, out, **args))).calls[0]

    return call_with


@pytest.mark.parametrize(
    ("out", "seconds"),
    [
        ("a\n\nCommand timed out after 90 seconds", 90),
        (f"a\n\nCommand timed out after 90 seconds. {PI_ADVICE}", 90),
        ("Exit code: none\nSignal: SIGTERM\nTimed out after 30000 ms.\nstdout:\na", 30),
        ("Exit code 143\nCommand timed out after 2m 5s\na", 125),
        ("Exit code: 124\nWall time: 10 seconds\nOutput:\ncommand timed out after 10000 milliseconds\n", 10),
        ("Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output.", 300),
        ("a\n<bash_metadata>\nbash tool terminated command after exceeding timeout 2000 ms\n</bash_metadata>", 2),
        ("The command 'make' was cancelled because it took more than 25 seconds. Try again.", 25),
        ('{"returncode": -1, "output": "", "exception_info": "Command \'make\' timed out after 30 seconds"}', 30),
        ('{"status": "error", "tool": "bash", "error": "a\\n\\nCommand timed out after 9 seconds"}', 9),
        ("Command timed out after 5 seconds\nretrying\ndone\n", None),
        ("Exit code: 0\nstdout:\nCommand timed out after 5 seconds", None),
        ("Exit code: 0\nstdout:\nTimed out after 5000 ms.", None),
    ],
)
def test_a_tools_timeout_in_any_wording(out, seconds):
    call = new_call("1", "bash", {"command": "make"})
    record_output(call, Body.of(out))
    assert (call.timed_out_after, call.is_error, call.refused) == (seconds, seconds is not None, False)


@pytest.mark.parametrize(
    ("out", "refused"),
    [
        ("Tool bash not found", True),
        ('Validation failed for tool "bash":\n  - command: missing', True),
        ("Loop guard: no more tool calls.", True),
        ("Tool execution was blocked", True),
        ("<tool_use_error>InputValidationError: bash failed</tool_use_error>", True),
        ("Permission to use bash with command make has been denied.", True),
        ("failed to parse function arguments: missing field `cmd`", True),
        ({"returncode": -1, "output": "", "exception_info": "action was not executed"}, True),
        ({"status": "error", "tool": "bash", "error": "exec denied: not on the list"}, True),
        ("Tool gcc not found", False),
        ("Loop detected at node 4", False),
        ("bash: ./run: Permission denied", False),
        ("Exit code: 1\nstdout:\nTool execution was blocked", False),
    ],
)
def test_a_refusal(result, out, refused):
    call = result("bash", out, command="make")
    assert call.refused == refused
    assert call.failed or not refused


@pytest.mark.parametrize(
    ("name", "args", "out", "failed"),
    [
        ("web_search", {"query": "a"}, {"status": "error", "error": "no key"}, True),
        ("exec", {"command": "make"}, {"status": "error", "tool": "exec", "error": "spawn failed"}, True),
        ("read", {"path": "a"}, {"status": "error", "tool": "read", "error": "ENOENT"}, True),
        ("exec", {"command": "make"}, {"status": "error", "error": "spawn failed"}, True),
        ("bash", {"command": "curl localhost"}, {"status": "error", "error": "no key"}, False),
        ("read", {"path": "a.json"}, {"status": "error", "error": "no key"}, False),
        ("web_search", {"query": "a"}, {"status": "ok", "results": [{"status": "error"}]}, False),
        ("bash", {"command": "make"}, "Exit code: none\nSignal: SIGSEGV", True),
        ("edit", {"path": "a"}, "oldString was not found in the file.", True),
        ("apply_patch", {"input": "a"}, "apply_patch verification failed: no such lines", True),
        ("read", {"path": "a"}, "Path not found: /app/a. Use glob.", True),
        ("read", {"path": "a.log"}, "Error: out of memory", False),
        ("Bash", {"command": "make"}, "no rule\n\n[error] tool reported failure", True),
    ],
)
def test_a_failure_with_no_flag(result, name, args, out, failed):
    assert result(name, out, **args).failed == failed


@pytest.mark.parametrize(
    ("command", "out", "code"),
    [
        ("make", "Exit code: 2", 2),
        ('make && echo "Exit code: $?"', "Exit code 2\nno rule", 2),
        ('make; echo "Exit code: $?"', "Exit code: 2\n", None),
        ('make; echo "Exit code: $?"', "Exit code: 0\nstdout:\nExit code: 2", 0),
        ("make", "Output: a\nExit Code: 2\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 9", 2),
        ("make", "a\nExit Code: 2\n", None),
        ("make", "a\n\n(Command exited with code 2)", 2),
        ("a\nb", "Command: sh -c 'a\nb'\nChunk ID: a\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\n", 2),
        ("make", "<returncode>2</returncode>\n<output>\na</output>", 2),
        ("make", "Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 0\nOutput:\nExit code: 2", 0),
    ],
)
def test_an_exit_code_counts_only_where_a_harness_puts_it(result, command, out, code):
    assert result("bash", out, command=command).exit_code == code


def test_a_tool_of_an_unknown_name_that_runs_a_command_can_time_out(result):
    assert result("launch", "Command timed out after 90 seconds", command="make").process.timed_out


def test_an_error_in_an_atif_results_extra(tmp_path):
    call = {"tool_call_id": "c", "function_name": "edit", "arguments": {"filePath": "a"}}
    results = [{"source_call_id": "c", "content": "Read it first", "extra": {"error": "Read it first"}}]
    step = {"source": "agent", "tool_calls": [call], "observation": {"results": results}}
    assert load_trial(atif_file(tmp_path / "t.json", step)).calls[0].failed


def test_mini_swe_agent():
    trial = load_trial(case("mini-time"))
    timed, finish = trial.calls[6:]
    assert (timed.duration[:2], timed.output.read()) == ((30, "measured"), "1\n\nreal\t0m30.000s\nuser\t0m29.0s\n")
    assert (finish.kind, finish.failed, finish.refused, finish.exit_code) == ("finish", False, False, None)
    assert trial.session.ending.kind == "answer"


def test_the_head_and_tail_of_a_long_output(result):
    call = result("bash", {"returncode": 1, "output_head": "a\nb", "output_tail": "y\nz"}, command="make")
    assert (call.output.read(), call.exit_code) == ("a\nb\n[the middle was left out]\ny\nz", 1)


def test_a_finishing_command_that_does_work_stays_a_command(result):
    out = {"returncode": -1, "output": "", "exception_info": "action was not executed"}
    call = result("bash", out, command="cp a b && echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    assert (call.kind, call.failed, call.refused) == ("shell", False, False)


@pytest.mark.parametrize(
    ("name", "exit_code", "limit"),
    [
        ("codex-code", None, None),
        ("cursor-cli-normal", 1, 300),
        ("gemini-cli-normal", 1, None),
        ("swe-agent", None, None),
    ],
)
def test_each_agents_shell(name, exit_code, limit):
    call = load_trial(case(name)).calls[6]
    assert (call.kind, call.command) == ("shell", "sqlite3 /app/db.sqlite < /app/sol.sql")
    assert (call.exit_code, call.failed, call.limit) == (exit_code, exit_code is not None, limit)


@pytest.mark.parametrize("name", ["codex-code", "cursor-cli-normal"])
def test_the_time_that_a_harness_recorded(name):
    call = load_trial(case(name)).calls[6]
    assert call.duration[:2] == (200, "measured")
    assert call.output.read().endswith("Error: interrupted\nline two")


@pytest.mark.parametrize(
    ("verdict", "facts"),
    [("rejected", (True, True, False)), ("timeout", (True, False, True)), ("success", (False, False, False))],
)
def test_cursors_verdicts(result, verdict, facts):
    call = result("shellToolCall", {verdict: {"command": "make"}}, command="make", timeout=5000)
    assert (call.failed, call.refused, call.process.timed_out) == facts
