"""Runs that a limit ended, agents that gave up, and controls, in forms that no table lists."""

import pytest

from review.prose.claims import admission_in
from review.report.ending import ending_blocks
from tests.build import review_of
from tests.losses import lost_trial, pytest_output, wrong
from tests.review.causes.test_any_ending import each_of, event, ran, said, stopped

PRICED = {"final_metrics": {"total_cost_usd": 0.52, "total_prompt_tokens": 9000, "total_completion_tokens": 1100}}


@pytest.mark.parametrize(
    ("signs", "limit"),
    [
        ({"options": {"max_hops": 3}}, "3 turns"),
        ({"options": {"budget": 3}}, "3 turns"),
        ({"options": {"episodes": 3}}, "3 turns"),
        ({"options": {"limits": {"steps": 3}}}, "3 turns"),
        ({"options": {"max_tool_calls": 3}}, "3 calls"),
        ({"options": {"request_limit": 2}}, "2 turns"),
        ({"options": {"max_steps": 50, "spend_cap": 0.5}, "document": PRICED}, "$0.50"),
        ({"options": {"maxCostUsd": "0.5"}, "document": PRICED}, "$0.50"),
        ({"options": {"budget": 0.5}, "document": PRICED}, "$0.50"),
        ({"options": {"per_instance_cost_limit": 0.5}, "metadata": {"total_cost": 0.6}}, "$0.50"),
        ({"options": {"cost_limit": 0.5}, "document": PRICED, "steps": [said("LimitsExceeded", "user")]}, "$0.50"),
        ({"steps": [said("LimitsExceeded", "user")]}, "turns or cost"),
        ({"metadata": {"iteration_cap": 3}}, "turns"),
        ({"metadata": {"usd_limit": 1.5, "usd_spent": 1.52}}, "cost"),
        ({"metadata": {"token_budget": 10000}, "document": PRICED}, "tokens"),
        ({"metadata": {"exit_status": "exit_cost"}}, "cost"),
        ({"metadata": {"exit_status": "submitted (exit_cost)"}}, "cost"),
        ({"log": "loom 2.1 model=x max_steps=3\nran make"}, "turns"),
        ({"log": "$ loom --max-turns 3 --yes"}, "turns"),
        ({"log": '{"type": "init", "maxRounds": 3}'}, "turns"),
        ({"log": "[step 2/3] cat\n[step 3/3] make"}, "turns"),
        ({"log": "cost limit: $0.50", "document": PRICED}, "cost"),
    ],
)
def test_a_count_that_came_to_a_limit(tmp_path, signs, limit):
    fields = {name: value for name, value in signs.items() if name != "steps"}
    cause = stopped(tmp_path, *signs.get("steps", ()), **fields).cause
    assert cause.kind == "out-of-turns"
    assert f"at its limit of {limit};" in cause.summary
    assert ("turns" in cause.title) == (limit not in ("$0.50", "cost", "tokens"))


@pytest.mark.parametrize(
    "signs",
    [
        *({"options": {name: 3}} for name in each_of("max_attempts|max_depth|max_workers|max_consecutive_errors|seed")),
        *({"options": {name: 3}} for name in each_of("timeLimit|max_subagents|rate_limit|max_parallel_tool_calls")),
        {"options": {"max_tokens": 4096, "thinking_budget": 8000}, "document": PRICED},
        {"options": {"max_steps": 0, "cost_limit": 0}},
        {"options": {"max_hops": 2}},
        {"options": {"cost_limit": 3}, "document": PRICED},
        {"metadata": {"budget_remaining": 0.4}, "document": PRICED},
        {"metadata": {"max_cost_per_call": 0.4}, "document": PRICED},
        {"metadata": {"max_steps": 3, "status": "completed"}},
        {"metadata": {"max_iterations": 1}},
        {"log": "max_steps=30\n[step 3/30] make"},
        {"log": "max_steps=3", "steps": [said("Done.")]},
        {"log": "Step 9/9 : RUN make"},
        {"log": "min 1 max 3"},
    ],
)
def test_a_number_that_stopped_nothing(tmp_path, signs):
    fields = {name: value for name, value in signs.items() if name != "steps"}
    assert stopped(tmp_path, *signs.get("steps", ()), **fields).cause.kind == "wrong-output"


@pytest.mark.parametrize(
    "words",
    each_of("""
    I was not able to reassemble the image.|I couldn't eliminate the race.|We were unable to calibrate the model.
    |I see no way to shrink it further.|I don't know how to discharge the last goal.|Nothing I tried worked.
    |None of my approaches helped.|Every attempt has failed.|This needs more work than I can do here.
    |I tried two patches and could not silence the warning.|I am submitting without a working parser.
    |I undid my edits, and the server keeps crashing.|Pinning it made no difference; it still times out.
    |The output still differs. A proper fix requires a new planner.|I haven't found the cause.
    |Caching didn't help, so I rolled back that. The page is still too slow.|Ending here without fixing it.
    |The repo is back as it was and the job continues to fail.|Out of luck: could not recover the key.
    |It still leaks, and I don't understand why.|Three tests are still red and I'm out of time.
    |The key wasn't recoverable, so key.txt is not there.|I got to 0.58, short of the 0.62 you wanted.
    |I'm going to have to leave this here. The migration doesn't work yet.|Was not able to get it working.
    |This needs the network, which I don't have. No changes made.|Despite three tries, the build continues to fail.
    |I made partial progress but the core bug is unfixed.|I did not implement the checksum. Its test still fails.
    |No luck. Leaving the tests failing.|I've been unsuccessful.|I'm not going to be able to finish this.
    |I couldn't decode the header, so the table is still empty."""),
)
def test_an_admission_about_any_work(words):
    assert admission_in(words)


@pytest.mark.parametrize(
    "words",
    each_of("""
    I couldn't benchmark it here.|I can't guarantee the order.|I was unable to fully verify the output.
    |I could not use numpy, so the loop is by hand.|I couldn't find any other callers.|I won't touch the tests.
    |I can't be sure of the encoding.|The old flag still works, and you will need no changes.|I cannot rule out a race.
    |I reverted my debug prints.|The first patch did not help; the second one did.|It still understands v1, sorry.
    |Added the index. I couldn't reproduce the slow query.|Users cannot delete their own posts.
    |I couldn't install jq, so it parses with Python.|It is faster than I expected.
    |It exits without writing on bad input.
    |Fixed the parser. Locking didn't help, so I reverted that. Bad input still fails.
    |I couldn't parse it with awk. The task is complete.|I didn't find any problems.
    |The answer is 42. I couldn't open the image.|I couldn't open the PDF with pdftotext, so used PyMuPDF.
    |I couldn't play the video, but extracted its frames.|Errors are handled: unable to open raises IOError.
    |- Failed to connect errors are now retried|I can't think of other cases.|We can't hold it all in memory.
    |The cause: could not resolve the name, as DNS was unset. It is fixed."""),
)
def test_a_side_step_is_no_admission(words):
    assert not admission_in(words)


def called(tool, output="ok", **arguments):
    step = ran(tool, output, tool)
    step["tool_calls"][0]["arguments"] = arguments
    return step


@pytest.mark.parametrize(
    ("kind", "step", "files"),
    [
        ("gave-up", called("close_case", outcome="blocked"), {}),
        ("gave-up", called("memo", body="I could not rebuild the index."), {}),
        ("wrong-output", called("memo", body="The index is rebuilt."), {}),
        ("killed-itself", called("zap", None, z="killall -9 python3"), {"agent/exit-code.txt": "137"}),
        ("agent-crashed", called("zap", None, z="make -j"), {"agent/exit-code.txt": "137"}),
    ],
)
def test_a_last_call_to_a_tool_that_is_not_known(tmp_path, kind, step, files):
    assert stopped(tmp_path, step, files=files).cause.kind == kind


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("out-of-turns", "turn 9/9 used, grading now"),
        ("out-of-turns", "20 of 20 steps spent"),
        ("out-of-turns", "iteration 5/5 ended without an answer"),
        ("wrong-output", "turn 4/9 used"),
        ("wrong-output", "step 5/5: tests ran"),
        ("gave-up", event(event="said", text="It has defeated me.") + "\n" + event(event="exit", reason="reply")),
        ("wrong-output", event(event="said", text="All fixed.") + "\n" + event(event="exit", reason="reply")),
        ("wrong-output", event(event="tool_reply", text="Could not open a.txt") + "\n" + event(event="exit")),
    ],
)
def test_the_end_of_a_log_with_no_transcript(tmp_path, kind, log):
    folder = lost_trial(tmp_path / "job/tally__1", stdout=pytest_output(wrong()), files={"agent/loom.log": log})
    assert review_of(folder).cause.kind == kind


@pytest.mark.parametrize(
    ("screens", "is_stuck"),
    [
        ([("\x03", "^C")] * 3, True),
        ([("C-c", "ignored"), ("C-c", "ignored"), ("ls", "ignored\nls"), ("C-c", "ignored")], True),
        ([("Ctrl+C", "")] * 3 + [("echo hi", "echo hi")], True),
        ([("\x03", "^C")] * 2, False),
        ([("\x03", "^C")] * 3 + [("ls", "a.py")], False),
        ([("\x03", "^C")] * 2 + [("\x03", "^C\nme@box:~$ ")], False),
        ([("\x03", "^C"), ("sleep 99", "")] * 3, False),
    ],
)
def test_interrupts_through_a_tool_that_is_not_known(tmp_path, screens, is_stuck):
    steps = [called("zap", screen, z=keys) for keys, screen in [("./serve", "up"), *screens]]
    assert (stopped(tmp_path, *steps).cause.kind == "terminal-stuck") == is_stuck


@pytest.mark.parametrize("code", ["1", "127"])
def test_an_oracles_failed_script_is_the_tasks(tmp_path, code):
    files = {"agent/oracle.txt": "solve.sh: line 3: Rscript: command not found", "agent/exit-code.txt": code}
    fields = {"stdout": pytest_output(wrong()), "files": files, "agent_info": {"name": "oracle"}}
    assert review_of(lost_trial(tmp_path / "job/tally__1", **fields)).cause.kind == "task-broken"


def test_an_error_is_not_told_as_a_stop_reason(tmp_path):
    review = stopped(tmp_path, document={"extra": {"error": "HTTP 402: out of credits"}})
    assert ending_blocks(review)[0].items[0] == "It ended on an error."
