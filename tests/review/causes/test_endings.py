"""How agents that no table lists say why they stopped: in a log, a last reply, an exception or their metadata."""

import json

import pytest

from tests.build import START, answer, atif_file, bash, iso, review_of, write
from tests.losses import TASK, lost, lost_trial, pytest_output, raised, wrong

EXITED = raised("NonZeroAgentExitCodeError", "Command failed (exit 1): agent run")
TIMED_OUT = raised("AgentTimeoutError", "Agent execution timed out after 60 seconds")
WORK = "step 1: bash\n$ ls\nwords.txt\nstep 2: write tally.py\n"
TRACE = 'Traceback (most recent call last):\n  File "/opt/agent/loop.py", line 8, in run\n    go()\n'
WRONG = {"stdout": pytest_output(wrong())}


def events(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def ran(command, output="ok", tool="run", **arguments):
    call = {"tool_call_id": command, "function_name": tool, "arguments": arguments or {"command": command}}
    return {"source": "agent", "tool_calls": [call], "observation": {"results": [{"content": output}]}}


def said(text, source="agent"):
    return {"source": source, "message": text}


def converted(tmp_path, *steps, **fields):
    folder = lost_trial(tmp_path / "job/tally__1", **{**WRONG, **fields})
    atif_file(folder / "agent/trajectory.json", said(TASK, "user"), *steps)
    return review_of(folder)


def logged(tmp_path, log, name="run.log", **fields):
    files = {f"agent/{name}": log, **fields.pop("files", {})}
    return lost(tmp_path, files=files, **{**WRONG, **fields})


@pytest.mark.parametrize("fields", [{}, EXITED], ids=["exit-0", "exit-1"])
@pytest.mark.parametrize(
    ("last_lines", "kind"),
    [
        (
            "2026-03-01 10:00:00,120 ERROR llm: request failed: 402 insufficient credits\nSession saved.",
            "provider-error",
        ),
        ("[10:00:01] FATAL model call failed after 5 attempts: HTTP 529", "provider-error"),
        (TRACE + "openai.AuthenticationError: Error code: 401 - {'error': {'message': 'Bad key'}}", "provider-error"),
        ("WARN 429 Too Many Requests, retrying in 8s\nERROR giving up", "provider-error"),
        ("Error: This model's maximum context length is 32768 tokens", "provider-error"),
        ("✖ The response was blocked by the content filter", "provider-error"),
        ("[llm] POST /v1/chat -> 529 overloaded (attempt 5/5)\n[agent] aborting run", "provider-error"),
        ("Your account has run out of credits. Visit the dashboard.", "provider-error"),
        ("spend $5.02 is over the $5.00 cap, halting", "out-of-turns"),
        ("panic: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:9\nexit status 2", "agent-crashed"),
        ("[agent] Step limit reached (40/40), stopping", "out-of-turns"),
        ("WARNING: max_iterations (25) reached without a result\nTotal cost: $0.40", "out-of-turns"),
        ("Stopping: cost limit of $2.00 exceeded", "out-of-turns"),
        ("Agent stopped: budget exhausted", "out-of-turns"),
        (TRACE + "KeyError: 'choices'", "agent-crashed"),
        ("WARN 429 rate limit, retrying\n" + TRACE + "KeyError: 'choices'", "agent-crashed"),
        ("TypeError: x is undefined\n    at run (/opt/a.js:3:1)\n    at main (/opt/a.js:9:1)", "agent-crashed"),
    ],
)
def test_the_end_of_a_log(tmp_path, last_lines, kind, fields):
    cause = logged(tmp_path, WORK + last_lines, **fields).cause
    assert cause.kind == kind
    assert "agent/run.log" in cause.files
    assert "before any call" not in cause.summary and "final answer" not in cause.summary


@pytest.mark.parametrize(
    "log",
    [
        "ERROR model call failed: 529 Overloaded\n" + WORK,
        WORK + "WARN LLM request failed: 429, retrying in 2s",
        WORK + "$ curl localhost:8080\nError: 429 Too Many Requests",
        WORK + TRACE + "KeyError: 'a'\nI fixed that. Task complete.",
        WORK + "$ python tally.py\n" + TRACE + "KeyError: 'a'",
        WORK + "ERROR LLM request failed: 529\nretry ok",
        WORK + "ConvergenceWarning: reached max iterations",
        WORK + "ERROR telemetry upload failed: HTTP 503",
        "config: max_steps=40 cost_limit=3.0\n" + WORK + "finished after 12 of max 40 steps",
        WORK + "I added a rate limit and a quota, and return API errors as JSON.",
    ],
)
def test_what_it_got_past_or_was_only_shown_explains_nothing(tmp_path, log):
    assert logged(tmp_path, log).cause.kind == "wrong-output"


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        ({"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down"}}, "provider-error"),
        ({"event": "llm_error", "status": 503, "message": "upstream is down"}, "provider-error"),
        ({"level": "error", "msg": "completion request failed: 401"}, "provider-error"),
        ({"event": "step_limit_reached"}, "out-of-turns"),
        ({"type": "run_end", "reason": "max_turns"}, "out-of-turns"),
        ({"type": "result", "subtype": "error_max_budget_usd", "is_error": True}, "out-of-turns"),
        ({"type": "error", "message": "Cannot read properties of undefined"}, "agent-crashed"),
        ({"type": "result", "subtype": "success", "result": "I was unable to finish the count."}, "gave-up"),
        ({"type": "result", "stop_reason": "max_tokens"}, "reply-cut-off"),
        ({"step": 3, "command": "curl localhost", "error": "429 Too Many Requests"}, "wrong-output"),
        ({"type": "tool_error", "error": "429 Too Many Requests"}, "wrong-output"),
        ({"type": "run_end", "status": "completed", "last_error": "429 rate limit"}, "wrong-output"),
    ],
)
def test_the_last_event(tmp_path, last, kind):
    log = events({"type": "tick", "n": 1}, last, {"type": "usage", "tokens": 9})
    assert logged(tmp_path, log, "events.jsonl").cause.kind == kind


@pytest.mark.parametrize(
    ("name", "text"),
    [("summaries/summary-03.json", '{\n"stop_reason": "max_tokens"}'), ("server.log", TRACE + "KeyError: 'a'")],
)
def test_the_end_of_one_request_or_of_another_program_is_not_the_runs(tmp_path, name, text):
    assert logged(tmp_path, text, name).cause.kind == "wrong-output"


def test_a_summary_of_the_run(tmp_path):
    assert logged(tmp_path, '{\n"exit_reason": "step_limit"}', "summary.json").cause.kind == "out-of-turns"


def test_an_error_in_stderr_is_outranked_by_a_good_end_elsewhere(tmp_path):
    files = {"agent/stdout.log": WORK + "Task complete."}
    assert logged(tmp_path, "API Error: 529", "stderr.log", files=files).cause.kind == "wrong-output"


@pytest.mark.parametrize(("errors", "kind"), [(1, "out-of-time"), (6, "provider-error")])
def test_retries_up_to_the_time_limit(tmp_path, errors, kind):
    log = WORK + "WARN 529 overloaded, retrying in 30s\n" * errors
    assert logged(tmp_path, log, **TIMED_OUT).cause.kind == kind


@pytest.mark.parametrize(
    ("metadata", "kind"),
    [
        ({"failure_kind": "model_call_error"}, "provider-error"),
        ({"run": {"status": "failed", "error": "HTTP 429 from the gateway"}}, "provider-error"),
        ({"stop_reason": "max_steps"}, "out-of-turns"),
        ({"exit_status": "LimitsExceeded"}, "out-of-turns"),
        ({"termination_reason": "cost_limit"}, "out-of-turns"),
        ({"status": "crashed", "error": "KeyError: 'a'"}, "agent-crashed"),
        ({"stop_reason": "gave_up"}, "gave-up"),
        ({"stop_reason": "completed", "max_steps": 40, "api_errors": 3, "last_error": "HTTP 429"}, "wrong-output"),
        ({"tool_calls": [{"status": "error", "error": "HTTP 429"}]}, "wrong-output"),
    ],
)
def test_its_own_metadata(tmp_path, metadata, kind):
    cause = lost(tmp_path, agent_result={"metadata": metadata}, **WRONG).cause
    assert cause.kind == kind and "printed" not in cause.summary


@pytest.mark.parametrize(
    ("name", "message", "kind"),
    [
        ("RuntimeError", "Model call failed: Error code: 402 - {'error': {'message': 'No funds'}}", "provider-error"),
        ("MaxTurnsExceeded", "Max turns (10) exceeded", "out-of-turns"),
        ("GraphRecursionError", "Recursion limit of 25 reached without hitting a stop condition", "out-of-turns"),
        ("HTTPStatusError", "Client error '429 Too Many Requests' for url 'https://gw.example/v1'", "provider-error"),
        ("BudgetExceededError", "Cost budget of $2.00 exceeded", "out-of-turns"),
        ("BudgetExceededError", "Budget has been exceeded! Current cost: 9", "provider-error"),
        ("RecursionError", "maximum recursion depth exceeded", "agent-crashed"),
        ("RuntimeError", "pod tally-1 was evicted", "sandbox-lost"),
    ],
)
def test_an_exceptions_message(tmp_path, name, message, kind):
    assert lost(tmp_path, reward=None, stdout="", verifier=None, **raised(name, message)).cause.kind == kind


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        (said("I encountered an error: All API attempts failed. Please try again."), "provider-error"),
        (said("Error: 429 Too Many Requests"), "provider-error"),
        (said("LLM request failed: 503", "system"), "provider-error"),
        (said('{"type":"halt","reason":"max_steps"}', "system"), "out-of-turns"),
        (said("Agent stopped due to iteration limit or time limit."), "out-of-turns"),
        (said("Maximum number of steps reached.", "system"), "out-of-turns"),
        (said("API rate limit reached. Please try again later."), "provider-error"),
        (said("I'm stopping here: 3 tests still fail."), "gave-up"),
        (said("The counts are off because the tokenizer splits on the"), "reply-cut-off"),
        (said("API Error responses are now logged."), "wrong-output"),
        (said("I could not find a config file. I used the defaults."), "wrong-output"),
        (said("The loop now stops once max steps is reached."), "wrong-output"),
        (said("The server now answers 429 Too Many Requests once the quota is exceeded."), "wrong-output"),
        (said('{"name": "run", "arguments": {"command": "ls"}}'), "reply-cut-off"),
        (
            said("I couldn't find a word list at first.\nI could not get pip to work. The task is complete."),
            "wrong-output",
        ),
    ],
)
def test_the_last_message(tmp_path, last, kind):
    assert converted(tmp_path, ran("ls"), last).cause.kind == kind


def test_notices_of_retries_show_where_the_time_went(tmp_path):
    notices = [{**said("HTTP 429, retrying in 15s", "system"), "timestamp": iso(START + at)} for at in (5, 20, 35)]
    review = converted(tmp_path, *notices, {**ran("ls"), "timestamp": iso(START + 55)}, **TIMED_OUT)
    assert (review.cause.kind, review.verdict.attribution) == ("out-of-time", "provider")


def test_a_stray_error_after_the_answer_is_no_crash(tmp_path):
    stray = said("Error: could not save the history", "system")
    assert converted(tmp_path, ran("ls"), said("I saved the counts."), stray).cause.kind == "wrong-output"


def test_an_apis_error_that_stopped_the_verifier_is_not_the_models(tmp_path):
    outage = raised("HTTPStatusError", "Server error '503 Service Unavailable'")
    assert lost(tmp_path, bash("ls"), answer(), reward=None, stdout="Grading", **outage).cause.kind != "provider-error"


def test_a_remark_before_a_crash_is_no_final_answer(tmp_path):
    files = {"agent/stderr.txt": TRACE + "KeyError: 'a'"}
    cause = converted(tmp_path, ran("ls"), said("Now let me run it."), files=files, **EXITED).cause
    assert cause.kind == "agent-crashed" and "KeyError" in cause.summary


def test_a_tools_output_in_the_log_is_no_evidence(tmp_path):
    shown = "openai.RateLimitError: slow down"
    review = converted(tmp_path, ran("python a.py", shown), files={"agent/run.txt": shown}, **EXITED)
    assert review.cause.kind == "agent-crashed"


@pytest.mark.parametrize(
    ("output", "log", "kind"),
    [
        ("the rate limit is 5", "", "agent-crashed"),
        ("ok", TRACE + "KeyError: 'a'", "agent-crashed"),
        ("ok", "", "provider-error"),
        ("the rate limit is 5", "API Error: 429", "provider-error"),
    ],
)
def test_the_files_outrank_harbors_guess(tmp_path, output, log, kind):
    guess = raised("ApiRateLimitError", "Command failed (exit 1): agent run")
    review = converted(tmp_path, ran("cat notes", output), files={"agent/run.txt": log}, **guess)
    assert (review.cause.kind, review.verdict.actual) == (kind, "FAIL" if kind == "agent-crashed" else "UNKNOWN")


def test_an_error_wrapped_to_the_page_is_traced_past_the_retries(tmp_path):
    lines = [
        "litellm.exceptions.APIConnectionError: litellm.APIConnectionError: Partial",
        "credentials found in env, missing: A_KEY",
        *TRACE.splitlines(),
        "tenacity.RetryError: RetryError[<Future at 0xffff934f8070 state=finished raised",
        "APIConnectionError>]",
    ]
    log = "".join(f"{line:80}\n" for line in lines) + "Saved trajectory"
    review = converted(tmp_path, files={"agent/run.txt": log})
    assert (review.cause.kind, review.verdict.attribution) == ("provider-error", "harness")
    assert "no response from the model" in review.cause.summary and "Partial credentials" in review.cause.summary


@pytest.mark.parametrize(
    ("log", "fields", "kind"),
    [
        (TRACE + "ModuleNotFoundError: No module named 'cgi'", {}, "setup-failed"),
        (TRACE + '  File "/lib/typer/main.py", line 7, in get_type\nRuntimeError: not supported', {}, "setup-failed"),
        ("error: unknown option '--yes'", EXITED, "setup-failed"),
        ("Error: OPENAI_API_KEY is not set", EXITED, "setup-failed"),
        (WORK + TRACE + "ModuleNotFoundError: No module named 'cgi'", EXITED, "agent-crashed"),
        (TRACE + "ImportError: no", {"agent_result": {"n_output_tokens": 900}}, "agent-crashed"),
    ],
)
def test_a_crash_at_start_up_is_a_failed_set_up(tmp_path, log, fields, kind):
    assert logged(tmp_path, log, **fields).cause.kind == kind


def test_a_crash_before_the_transcripts_first_response_is_a_failed_set_up(tmp_path):
    review = converted(tmp_path, files={"agent/run.txt": TRACE + "KeyError: 'a'"}, **EXITED)
    assert (review.cause.kind, review.verdict.actual) == ("setup-failed", "UNKNOWN")


def test_an_installation_that_stalled(tmp_path):
    stalled = raised("AgentSetupTimeoutError", "Agent setup timed out after 360 seconds")
    review = lost(tmp_path, agent_execution=None, verifier=None, reward=None, stdout="", **stalled)
    assert "installation did not finish, so it was never launched" in review.cause.summary


def test_a_kill_at_the_end_of_a_log(tmp_path):
    killed = raised("NonZeroAgentExitCodeError", "Command failed (exit 143): agent run")
    assert logged(tmp_path, WORK + "$ pkill -f python", **killed).cause.kind == "killed-itself"


def test_a_kill_whose_signal_a_wrapper_hid(tmp_path):
    assert lost(tmp_path, write("/app/tally.py"), bash("pkill node", out=None)).cause.kind == "killed-itself"


def test_calls_refused_in_a_harnesss_own_words(tmp_path):
    refused = [ran(f"c{n}", "Error: invalid arguments for tool save: path", "save", text="x") for n in range(3)]
    assert converted(tmp_path, *refused, said("Saved.")).cause.kind == "calls-rejected"


def test_a_programs_own_complaint_is_no_refusal(tmp_path):
    steps = [bash(f"python tally.py {n}", "Error: invalid arguments") for n in range(3)]
    assert lost(tmp_path, *steps, answer(), **WRONG).cause.kind == "wrong-output"


def test_replies_that_the_harness_could_not_read(tmp_path):
    refusal = said("Your reply could not be parsed. Answer in JSON.", "user")
    assert converted(tmp_path, *[said("run ls"), refusal] * 4, **TIMED_OUT).cause.kind == "calls-rejected"


@pytest.mark.parametrize("screen", [">", "notes.txt (END)", "Error: the shell is busy", "Command timed out after 30 s"])
def test_a_shell_that_never_came_back(tmp_path, screen):
    later = [ran(command, screen, "bash") for command in ("ls", "pwd", "echo a")]
    assert converted(tmp_path, ran("cat <<E", "", "bash"), *later, **TIMED_OUT).cause.kind == "terminal-stuck"
