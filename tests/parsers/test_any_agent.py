"""Agents that no table lists are read by the shape of their calls and results."""

import json
from pathlib import Path

import pytest

from parsers.files.text import InputError
from parsers.formats.calls import is_same_call, new_call
from parsers.trial import load_trial
from review.text.steps import outcome, what
from tests.build import START, atif_file, iso, review_of

CASES = Path(__file__).parents[1] / "cases"
HOTTEST = "SELECT kiln, max(heat) FROM firings GROUP BY kiln;\n"
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"


def step(tool, arguments, result="ok", extra=None, message=""):
    made = {"source": "agent", "message": message, "tool_calls": [{"function_name": tool, "arguments": arguments}]}
    if result is not None:
        made["observation"] = {"results": [{"content": result, "extra": extra}]}
    return made


def says(message, **fields):
    return {"source": "agent", "message": message, **fields}


def trial_of(tmp_path, *steps, **fields):
    return load_trial(atif_file(tmp_path / "trajectory.json", *steps, **fields))


@pytest.mark.parametrize(
    ("name", "failed"),
    [
        ("grok-tools", []),
        ("goose-edit", []),
        ("rovo-edit", []),
        ("antigravity-tools", ["3"]),
        ("acp-tools", ["2"]),
        ("copilot-tools", ["3", "4"]),
        ("junie-patch", []),
        ("qwen-session", ["3"]),
        ("atif-child-in-folder", []),
    ],
)
def test_the_query_and_the_failures_are_found(name, failed):
    review = review_of(CASES / name)
    submission = review.case.workspace.submission
    assert (submission.text, submission.stale, review.trial.warnings) == (HOTTEST, "", ())
    assert [call.n for call in review.trial.calls if call.failed] == failed
    assert any(call.command for call in review.trial.calls)


def test_a_duration_in_extra_is_measured():
    assert load_trial(CASES / "kimi-code-duration").calls[1].duration[:2] == (8.2, "measured")


def test_a_finishing_tool_is_an_answer():
    assert load_trial(CASES / "trae-done").session.ending.kind == "answer"


def test_a_recording_may_have_comments():
    assert load_trial(CASES / "cast-v3-comment").warnings == ()


def test_a_step_that_repeats_the_one_before_adds_only_its_own_calls():
    assert [call.id for call in load_trial(CASES / "steps-resumed").calls] == ["a1", "b1"]


def test_edits_are_matched_in_the_original_text():
    assert "max(heat) AS top, min(heat) AS low" in review_of(CASES / "pi-edits-at-once").case.workspace.submission.text


def test_every_model_that_answered_is_counted():
    assert [count for _, count in load_trial(CASES / "model-fallback").session.models] == [3, 1]


def test_tokens_with_no_price_make_the_cost_partial():
    assert load_trial(CASES / "unpriced-advisor").cost_is_partial


@pytest.mark.parametrize(
    ("tool", "arguments", "facts"),
    [
        ("zap", {"command": "ls"}, {"kind": "shell", "command": "ls"}),
        ("zap", {"CommandLine": "ls -l", "Cwd": "/a", "Blocking": True}, {"kind": "shell", "cwd": "/a"}),
        ("run_commands", {"commands": ["ls", {"command": "wc", "args": ["a b"]}]}, {"command": "ls\nwc 'a b'"}),
        ("developer__shell", {"command": "ls", "timeout": 60_000}, {"kind": "shell", "limit": 60}),
        ("zap", {"CommandLine": '"ls -l"', "Blocking": "true"}, {"command": "ls -l"}),
        ("zap", {"command": '"ls"', "cwd": "/a"}, {"command": '"ls"'}),
        ("run_bash", {"script": "ls"}, {"command": "ls"}),
        ("browser", {"command": "click here"}, {"kind": "other"}),
        ("zap", {"command": "start", "target": "web"}, {"kind": "other"}),
        ("zap", {"command": "view", "path": "a"}, {"kind": "look"}),
        ("zap", {"file": "a", "body": "x"}, {"kind": "write", "content": "x"}),
        ("zap", {"file": "a", "text": "x", "colour": "red"}, {"kind": "other"}),
        ("find_in_file", {"file": "a", "text": "x"}, {"kind": "look"}),
        ("write_file", {"path": "a", "content": "x", "mode": "append"}, {"appends": True}),
        ("write_file", {"path": "a", "content": "x", "start_line": 3}, {"kind": "edit", "edits": ()}),
        ("StrReplaceFile", {"path": "a", "edit": {"old": "x", "new": "y"}}, {"edits": (("x", "y", False),)}),
        ("edit", {"path": "a", "old": "x", "substitute": "y"}, {"edits": ()}),
        ("edit", {"path": "a", "search": "x+", "replace": "y", "use_regex": True}, {"edits": ()}),
        (
            "search_replace",
            {"file_path": "a", "content": "<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE"},
            {"edits": (("x", "y", False),)},
        ),
        ("zap", {"value": DIFF}, {"kind": "edit", "patch": DIFF}),
        ("write_file", {"path": "a.diff", "content": DIFF}, {"kind": "write", "patch": ""}),
        ("attempt_completion", {"result": "Done."}, {"kind": "finish", "last_words": "Done."}),
    ],
)
def test_what_a_call_asks_for(tool, arguments, facts):
    intent = new_call("1", tool, arguments).intent
    assert {fact: getattr(intent, fact) for fact in facts} == facts


@pytest.mark.parametrize(
    ("command", "result", "text", "code", "failed"),
    [
        ("make", {"stdout": "a", "stderr": "b", "exitCode": 2, "status": "completed"}, "a\nb", 2, True),
        ("make", {"output": "a", "exit_code": 0, "error": None}, "a", 0, False),
        ("make", {"output": "a", "metadata": {"exit_code": 1}}, "a", 1, True),
        ("make", {"result": {"stdout": "a", "returncode": 3}, "ok": True}, "a", 3, True),
        ("make", [{"type": "text", "text": "a"}], "a", None, False),
        ("make", [{"query": "make", "result": "", "error": "no rule", "success": False}], "no rule", None, True),
        ("make", '{"stdout":"a\\nb\\u00', "a\nb", None, False),
        ("curl host", {"error": "not found", "success": False}, None, None, False),
        ("python a.py", {"result": "7"}, None, None, False),
        ("make", "Began at noon\nThe command failed with exit code: 2\nOutput:\na", None, 2, True),
        ("make", "a\n[exit code: 2]", None, 2, True),
        ("make", "command: make\nstdout: a\nstderr: \nreturncode: 2", None, 2, True),
        ('make; echo "[exit code: $?]"', "[exit code: 2]", None, None, False),
    ],
)
def test_what_a_command_came_to(tmp_path, command, result, text, code, failed):
    result = result if isinstance(result, str) else json.dumps(result)
    (call,) = trial_of(tmp_path, step("zap", {"command": command}, result)).calls
    assert (call.output.read(), call.exit_code, call.failed) == (text or result, code, failed)


def test_a_call_with_no_arguments_was_refused(tmp_path):
    calls = trial_of(
        tmp_path,
        step("write_file", {"path": "a", "content": "x"}),
        step("bash", "{}", "Error: undefined is not an object"),
        step("write_file", "{}", None),
        says("I can't."),
    ).calls[1:]
    assert [(what(call), outcome(call), bool(call.rejection)) for call in calls] == [
        ("(no arguments)", "refused", True)
    ] * 2


def test_an_edit_with_no_result_is_not_done(tmp_path):
    edit = step("edit", {"path": "a", "old": "x", "new": "y"}, None)
    calls = trial_of(
        tmp_path, step("bash", {"command": "ls"}), edit, step("bash", {"command": ":"}, None), says("Ok")
    ).calls
    assert [call.state for call in calls] == ["done", "open", "done"]


def test_words_after_a_finishing_tool_are_its_answer(tmp_path):
    ending = trial_of(tmp_path, step("return_result", {"summary": "It works."}), says("Submitting:")).session.ending
    assert (ending.kind, ending.made_calls, ending.text) == ("answer", True, "Submitting:")


def test_words_and_the_step_of_their_calls_are_one_response(tmp_path):
    session = trial_of(tmp_path, says("I'll look."), step("bash", {"command": "ls"}, message="Executed bash")).session
    assert (session.responses, session.calls[0].text) == (1, "I'll look.")


@pytest.mark.parametrize(
    ("last", "extra"),
    [
        (says("[error] overloaded"), {}),
        ({"source": "system", "message": "turn.failed: overloaded"}, {}),
        (says("Next,"), {"error": {"message": "overloaded"}}),
    ],
)
def test_an_error_is_no_answer(tmp_path, last, extra):
    ending = trial_of(tmp_path, step("bash", {"command": "ls"}), last, extra=extra).session.ending
    assert (ending.kind, ending.text) == ("error", "overloaded")


def test_the_totals_stand_in_for_steps_with_no_tokens():
    assert load_trial(CASES / "goose-edit").session.usage == (9000, 400, 0.2)


def test_a_reference_never_leaves_the_folder(tmp_path):
    atif_file(tmp_path / "secret.json", step("bash", {"command": "ls"}))
    parent = step("delegate", {"task": "t"})
    parent["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_path": "../secret.json"}]
    assert len(trial_of(tmp_path / "agent", parent).calls) == 1


@pytest.mark.parametrize(
    ("call_id", "is_same"), [("toolu_01NkVVN22r8oNtYbmgq9xN6s", True), ("functions.run_bash:0", False)]
)
def test_an_id_that_repeats_is_one_call_unless_it_is_only_a_count(call_id, is_same):
    earlier = new_call(call_id, "bash", {"command": "ls"})
    earlier.done = True
    assert is_same_call(earlier, {"command": "ls"}) == is_same
    assert not is_same_call(earlier, {"command": "pwd"})


def test_json_around_every_result_is_the_harnesss(tmp_path):
    steps = [step("zap", {"command": f"cat {name}"}, json.dumps({"output": name, "host": "h"})) for name in "ab"]
    assert [call.output.read() for call in trial_of(tmp_path, *steps).calls] == ["a", "b"]


def test_a_result_without_the_usual_exit_code_may_be_a_refusal(tmp_path):
    steps = [step("bash", {"command": "ls"}, json.dumps({"stdout": "", "exitCode": 0}))] * 3
    path = atif_file(tmp_path / "t.json", *steps, step("bash", {"command": "echo 1 > a.py"}, "Use the other tool."))
    assert review_of(path).case.workspace.files["a.py"].stale


def test_an_answer_that_is_filed_before_the_final_patch_ends_the_session(tmp_path):
    usage = "LLM response metadata: m: input=1, output=2"
    steps = [step("terminal", {"command": "ls"}, message="Fixed."), step("patch", {}, DIFF, message=usage), says(usage)]
    assert trial_of(tmp_path, *steps, agent={"name": "junie"}).session.ending[:2] == ("answer", "Fixed.")


def test_a_check_with_no_result_is_not_seen_to_pass(tmp_path):
    steps = [step("zip", {"path": "a.py", "content": "x"}, None), step("zap", {"command": "pytest"}, None), says("Ok")]
    assert review_of(atif_file(tmp_path / "t.json", *steps)).case.correctness.answer == "unknown"


def test_calls_whose_arguments_were_not_recorded_are_no_loop(tmp_path):
    assert not review_of(atif_file(tmp_path / "t.json", *[step("read", {})] * 5, says("Ok"))).findings


def test_a_whole_run_in_one_step_is_not_a_run_with_no_calls(tmp_path):
    with pytest.raises(InputError, match="none of its calls"):
        trial_of(tmp_path, says("I wrote it.", metrics={"completion_tokens": 4000}), agent={"name": "openclaw"})


def test_a_call_that_is_stamped_just_after_its_words_ran_after_its_stamp(tmp_path):
    steps = []
    for at in (0, 5, 10, 300, 305):
        call = step("bash", {"command": "./train"}, message="Using tool: bash")
        steps += [says("Next.", timestamp=iso(START + at)), {**call, "timestamp": iso(START + at + 0.1)}]
    calls = trial_of(tmp_path, *steps).calls
    assert [call.n for call in calls if (call.duration.seconds or 0) > 60] == ["3"]
