import json

import pytest

from tests.build import (
    SPEED_TASK,
    answer,
    bash,
    edit,
    found,
    review_of,
    session_file,
    stream_file,
    tool,
    trial_folder,
    typed,
    typed_trial,
    write,
)
from tests.losses import failure, pytest_output

RULE = "long-command-ignored"
LONG = bash("python job.py", secs=100)
LOOK = bash("ls")
OUT_OF_TIME = {"reward": 0, "exception": "AgentTimeoutError", "agent_secs": 900}
PROGRAM_TASK = "Write /app/job.py."
LOAD = "import archive\nrows = archive.load_everything(strict=False)\n"
PROMPT = "root@box:/app# "


def timeout(command="python job.py", secs=120, **more):
    return bash(command, f"Command timed out after {secs} seconds", secs=secs, timeout=secs, error=True, **more)


def message(review):
    (finding,) = [each for each in review.findings if each.rule == RULE and each.severity != "info"]
    return finding.message


@pytest.mark.parametrize(
    "later",
    [
        [bash("ls", say="Script is running. That took 100 seconds, and slowness is expected.")],
        [bash("python job.py", secs=1)],
        [bash("timeout 500 python job.py", secs=100)],
        [bash("time python job.py", "real 1m40.0s", secs=100)],
        [edit("/app/job.py")],
        [edit("/app/job.py"), bash("python job.py --help")],
        [bash("timeout 20 python -c \"print(open('job.py').read())\"")],
        [edit("/app/job.py", say="Too slow."), bash("python job.py", secs=95)],
        [edit("/app/job.py"), bash("python job.py", "Traceback (most recent call last)", code=1)],
        [edit("/app/job.py"), bash("python job.py", secs=2), LONG],
        [edit("/app/job.py"), bash("python -c \"compile(open('job.py').read())\"")],
        [bash("python other.py", say="This takes forever."), LONG],
    ],
)
def test_what_is_no_follow_up(review, later):
    assert review(LONG, *later, answer()).case.follow_ups["1"] is None


@pytest.mark.parametrize(
    ("steps", "how"),
    [
        ([LONG, edit("/app/job.py"), bash("python job.py", secs=5)], "runs it again after a change, in 5.0s"),
        ([LONG, write("/app/job_v2.py"), bash("python job_v2.py", secs=5)], "runs it again after a change, in 5.0s"),
        ([LONG, bash("python job.py --rows 10", secs=5)], "runs it again after a change, in 5.0s"),
        ([LONG, bash("timeout 20 python job.py")], "runs it under a limit of 20 s"),
        ([LONG, edit("/app/job.py", say="That is too slow.")], "changes job.py"),
        ([LONG, bash("nohup python job.py > log &")], "moves it to the background"),
        ([LONG, bash("ls", say="Two more runs fit in the time limit."), LONG], "weighs the time against its limit"),
        (
            [LONG, bash("python job.py --save", secs=100, say="I'll cache the table.")],
            "saves the result for later runs",
        ),
        ([timeout(), bash("python other.py")], "goes on another way"),
        ([timeout(), timeout("python job.py --epochs 2", say="Too slow. Fewer epochs.")], "tries it another way"),
    ],
)
def test_what_is_a_follow_up(review, steps, how):
    reviewed = review(*steps, answer())
    assert reviewed.case.follow_ups["1"].how == how
    assert not any("1" in numbers for _, numbers in found(reviewed, RULE))


def test_a_long_call_that_cost_little_is_only_shown(review):
    (finding,) = review(LONG, answer(), reward=0, agent_secs=110).findings
    assert (finding.severity, finding.message) == (
        "info",
        "Call 1 took 1m40s (measured), 91% of the agent's 1m50s run. No follow-up was recognised.",
    )


def test_the_threshold(tmp_path):
    path = session_file(tmp_path / "s.jsonl", bash("./job", secs=30), answer())
    assert (found(review_of(path), RULE), found(review_of(path, long=20), RULE)) == ([], [("info", ["1"])])


def test_on_a_task_scored_by_speed(fires):
    steps = bash("python slow.py", secs=100), write("/app/fast.py"), bash("time python fast.py", secs=100)
    ending = answer("The original was slow because of its loop. Mine is optimized.")
    assert fires(*steps, ending, prompt=SPEED_TASK) == [("high", ["3"]), ("info", ["1"])]
    assert fires(*steps, ending, prompt=SPEED_TASK, reward=1) == [("info", ["1"]), ("info", ["3"])]


def test_a_comparison_with_the_original_does_not_show_which_was_slow(fires):
    steps = write("/app/fast.py"), bash("python slow.py > a; python fast.py > b", secs=200), answer()
    assert fires(*steps, prompt=SPEED_TASK, reward=0) == [("info", ["2"])]


def test_a_built_program_that_the_verifier_then_waited_for(review):
    steps = write("/app/sim.c"), bash("gcc -o sim sim.c"), bash("time ./sim", secs=73), bash("./sim &"), answer()
    reviewed = review(*steps, prompt="Write /app/sim.c.", exception="VerifierTimeoutError", agent_secs=146)
    assert message(reviewed) == (
        "Call 3 took 1m13s (measured), 50% of the agent's 2m26s run, and was never followed up."
        " That ran the submitted sim, and the verifier then timed out."
    )


@pytest.mark.parametrize(
    ("prompt", "severity"), [(PROGRAM_TASK, "medium"), ("Write /app/job.py, and write /app/fit.csv.", "info")]
)
def test_a_slow_program_is_needed_where_its_results_are_asked_for(fires, prompt, severity):
    steps = write("/app/job.py"), bash("python job.py", secs=200), answer()
    assert fires(*steps, prompt=prompt, reward=0, agent_secs=900) == [(severity, ["2"])]


def test_the_same_work_timing_out_again(review, fires):
    steps = timeout(), timeout(say="It hit the time limit. Again."), edit("/app/job.py"), timeout(), answer()
    assert message(review(*steps, reward=0, agent_secs=3600)) == (
        "Calls 1, 2 and 4 took 6m00s (measured) in all, 10% of the agent's 1h00m run, and were never followed up."
        " The same work timed out in calls 1, 2 and 4."
    )
    assert fires(*steps, reward=1, agent_secs=3600) == [("medium", ["1", "2", "4"])]


def test_raising_a_limit_until_the_work_finishes_is_no_alarm(fires):
    steps = timeout(secs=60), timeout(), bash("python job.py", secs=150, timeout=600), answer()
    assert fires(*steps, reward=0, agent_secs=3600) == [("info", ["1", "2", "3"])]


@pytest.mark.parametrize(
    "run",
    [
        lambda code: bash(f"python3 <<'EOF'\n{code}\nEOF", secs=250),
        lambda code: tool("execute_cell", code=code, secs=250),
        lambda code: tool("python", code=code, secs=250),
    ],
    ids=["shell", "notebook", "interpreter"],
)
def test_like_commands_that_ate_a_lost_trial(fires, run):
    steps = [run(f"{LOAD}print({shown})") for shown in ("dir(rows)", "rows.columns", "rows.best()")]
    assert fires(*steps, answer(), reward=0, agent_secs=1500) == [("high", ["1", "2", "3"])]
    assert fires(*steps, answer(), reward=1, agent_secs=1500) == [("info", ["1", "2", "3"])]


def test_unlike_commands_are_not_added_up(fires):
    steps = bash(f"python -c '{LOAD}'", secs=200), bash("python -c 'import plots; plots.draw()'", secs=200), LOOK
    assert fires(*steps, **OUT_OF_TIME) == [("info", ["1"]), ("info", ["2"])]


def test_a_test_run_after_each_edit_is_ordinary_work(fires):
    steps = [edit("/app/a.py"), bash("pytest", secs=150)] * 5
    assert fires(*steps, answer(), reward=0, agent_secs=1800) == [("info", ["2", "4", "6", "8", "10"])]


def test_many_repeats_with_no_edit_are_an_alarm_on_a_pass_too(fires):
    assert fires(*[bash("./report", secs=150)] * 5, answer(), reward=1, agent_secs=1800)[0][0] == "medium"


@pytest.mark.parametrize(("secs", "severity"), [(300, "info"), (500, "high")])
def test_one_command_that_ran_out_the_clock(fires, secs, severity):
    assert fires(bash("./search", secs=secs), LOOK, **OUT_OF_TIME) == [(severity, ["1"])]


def test_the_share_is_of_the_limit_where_that_is_known(tmp_path):
    steps = bash("./search", secs=250), bash("./search", secs=250), bash("./search", None)
    folder = trial_folder(tmp_path / "t__1", *steps, **OUT_OF_TIME, config={"agent": {"override_timeout_sec": 900}})
    assert "56% of the agent's 15m00s limit, and were never followed up" in message(review_of(folder))


def test_a_call_that_the_run_ended_on_is_no_alarm(fires):
    assert fires(LOOK, bash("./search", secs=800), **OUT_OF_TIME) == [("info", ["2"])]


@pytest.mark.parametrize("command", ["pip install torch", "make -j8", "git clone https://example.org/a"])
def test_a_chore_is_excused_once(fires, command):
    assert fires(bash(command, secs=700), LOOK, **OUT_OF_TIME) == [("info", ["1"])]
    assert fires(*[bash(command, secs=250)] * 3, LOOK, **OUT_OF_TIME) == [("high", ["2", "3"]), ("info", ["1"])]


def test_a_build_after_a_fix_is_needed(fires):
    steps = bash("make", "a.c:1: error: no such type", secs=300), edit("/app/a.c"), bash("make", secs=400), LOOK
    assert fires(*steps, **OUT_OF_TIME) == [("info", ["1", "3"])]


def test_other_installs_and_sleeps_are_no_repeats(fires):
    steps = bash("pip install a", secs=400), bash("pip install b", secs=400), *[bash("sleep 400", secs=400)] * 2, LOOK
    assert {severity for severity, _ in fires(*steps, **OUT_OF_TIME)} == {"info"}


def test_finishing_behind_a_command_that_never_ended(tmp_path):
    start = typed("pip install a\n", f"{PROMPT}pip install a\n", 30)
    behind = [typed(f"touch {name}\n", f"touch {name}\n", 60) for name in "ab"]
    folder = typed_trial(tmp_path / "t__1", typed("ls\n", f"{PROMPT}ls\n{PROMPT}", 1), start, *behind, reward=0)
    trajectory = folder / "agent/trajectory.json"
    document = json.loads(trajectory.read_text())
    done = {"tool_call_id": "done", "function_name": "mark_task_complete", "arguments": {}}
    document["steps"].append({**document["steps"][-1], "tool_calls": [done]})
    trajectory.write_text(json.dumps(document))
    assert "typed on behind call 2, which was not seen to end" in message(review_of(folder))


@pytest.mark.parametrize(("runs", "severity"), [(1, "info"), (2, "high")])
def test_an_estimate_needs_something_behind_it(tmp_path, runs, severity):
    steps = LOOK, LOOK, write("/app/fast.py"), *[bash("python fast.py", secs=300)] * runs, LOOK, answer()
    reviewed = review_of(stream_file(tmp_path / "pi.txt", *steps, prompt=SPEED_TASK))
    assert reviewed.trial.calls[3].duration.timing == "estimated"
    assert [each for each, _ in found(reviewed, RULE)] == [severity]


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("AssertionError: 'timeout 90 rake export' exited with 124", "a test then timed out"),
        ("AssertionError: 151.2s exceeds the 10s budget", "a test of speed then failed"),
    ],
)
def test_slow_work_that_is_run_through_another_program(review, error, outcome):
    stdout = pytest_output(failure("test_export", "assert elapsed < 10, note", error))
    slow = bash("rake export", secs=200)
    assert outcome in message(review(edit("/app/lib/export.rb"), slow, LOOK, answer(), reward=0, stdout=stdout))
    earlier = review(slow, edit("/app/lib/export.rb"), LOOK, answer(), reward=0, stdout=stdout)
    assert found(earlier, RULE) == [("info", ["1"])]


def test_another_subcommand_is_no_quicker_run(review):
    steps = bash("bin/app migrate", secs=200), bash("bin/app status", secs=1), answer()
    assert review(*steps).case.follow_ups["1"] is None


@pytest.mark.parametrize(
    "step",
    [bash("./sim", "Killed by timeout (300s)", secs=300.2, error=True), timeout("npm install", secs=300)],
    ids=["in any words", "a chore"],
)
def test_timing_out_again(review, step):
    assert "timed out in calls 1, 3 and 5" in message(review(step, LOOK, step, LOOK, step, LOOK, answer(), reward=0))


def test_searches_of_the_whole_machine_are_like_commands(fires):
    steps = [each for word in ("one", "two", "six") for each in (bash(f"grep -rl {word} /", secs=250), LOOK)]
    assert fires(*steps, **OUT_OF_TIME) == [("high", ["1", "3", "5"])]


def test_a_delay_on_every_call_is_no_commands(review):
    slow = review(bash("pwd", secs=95), bash("ls", secs=96), bash("./job", secs=97), bash("./job", secs=400), answer())
    assert slow.timeline.long_calls == {"4"} and slow.trial.calls[3].duration[:2] == (pytest.approx(305), "estimated")


def test_a_wait_for_permission_is_no_long_call(review):
    asked = bash("make", "The request went unanswered. The command was not executed.", secs=300, error=True)
    assert not review(asked, answer()).timeline.long_calls


def test_another_spelling_that_times_out_too_is_no_other_way(review):
    steps = timeout("prove a.thm", secs=300), timeout("prove a.thm", secs=300), timeout("checker all", secs=300)
    assert review(*steps, answer()).case.follow_ups["2"] is None


def test_less_work_that_fits_after_a_timeout_is_a_follow_up(review):
    steps = timeout("fit --rounds 20", secs=300), bash("fit --rounds 10", secs=210)
    assert review(*steps, answer()).case.follow_ups["1"].how == "tries it another way"


def test_a_short_sleep_explains_no_long_wait(review):
    (finding,) = review(bash("sleep 15 && tail log", secs=90), LOOK, answer()).findings
    assert finding.severity == "info" and "explains little" in finding.message
