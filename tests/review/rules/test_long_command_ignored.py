import pytest

from tests.build import SPEED_TASK, answer, bash, edit, found, review_of, session_file, write

RULE = "long-command-ignored"
LONG = bash("python job.py", secs=100)


@pytest.mark.parametrize(
    "later",
    [
        bash("cat out.txt"),
        bash("python job.py", secs=1),
        bash("timeout 500 python job.py"),
        bash("time python other.py"),
        edit("/app/other.py"),
        bash("ls", say="The job is optimized now. Finally, a look around."),
    ],
    ids=["checks the output", "runs it again", "longer limit", "times another", "edits another", "calls it optimized"],
)
def test_what_is_no_follow_up(fires, later):
    assert fires(LONG, later, answer()) == [("medium", ["1"])]


@pytest.mark.parametrize(
    ("later", "how"),
    [
        ([bash("ls", say="Hm, slow.")], "remarks on the time"),
        ([bash("ls"), bash("pwd"), answer("It works, though the run took about two minutes.")], "remarks on the time"),
        ([bash("time python job.py")], "times it"),
        ([write("/app/bench.py", "t = time.time(); run('job.py')"), bash("python bench.py")], "times it"),
        ([bash("timeout 20 python job.py")], "runs it under a limit of 20 s"),
        ([bash("python job.py", timeout=30)], "runs it under a limit of 30 s"),
        ([edit("/app/job.py")], "changes job.py"),
        ([bash("sed -i s/a/b/ job.py")], "changes job.py"),
    ],
)
def test_what_is_a_follow_up(review, later, how):
    reviewed = review(LONG, *later, answer())
    assert (found(reviewed, RULE), reviewed.case.follow_ups["1"].how) == ([], how)


def test_a_remark_on_another_long_call_is_no_follow_up(fires):
    assert fires(LONG, bash("python other.py", secs=90), answer("That took 90 seconds.")) == [("medium", ["1"])]


def test_a_call_that_times_itself(fires):
    assert fires(bash("time python job.py", secs=100), answer()) == []


@pytest.mark.parametrize("command", ["pip install torch", "make -j8", "git clone x", "python train.py", "sleep 100"])
def test_an_expected_wait_is_info(fires, command):
    assert fires(bash(command, secs=100), answer()) == [("info", ["1"])]


def test_on_a_task_scored_by_speed(fires):
    steps = bash("python slow.py", secs=100), write("/app/fast.py"), bash("python fast.py", secs=100)
    ending = answer("The original was slow because of its loop. Mine is optimized.")
    assert fires(*steps, ending, prompt=SPEED_TASK) == [("high", ["3"]), ("info", ["1"])]
    assert fires(*steps[1:], ending, prompt="Write /app/fast.py.") == [("medium", ["2"])]


def test_the_threshold(tmp_path):
    path = session_file(tmp_path / "s.jsonl", bash("./job", secs=30), answer())
    assert (found(review_of(path), RULE), found(review_of(path, long=20), RULE)) == ([], [("medium", ["1"])])


def test_timing_out_is_a_remark(fires):
    assert fires(bash("./solve", secs=120), bash("ls"), bash("ls", say="It keeps timing out."), answer()) == []


def test_inline_scripts_of_one_program_are_one_finding(fires):
    steps = [bash(f"python3 -c 'print({number})'", secs=90) for number in range(3)]
    assert fires(*steps, answer()) == [("medium", ["1", "2", "3"])]


@pytest.mark.parametrize(("out", "severity"), [("Epoch 3/9 loss 0.2", "info"), ("unix epoch 1700000000", "medium")])
def test_only_a_training_log_shows_training(fires, out, severity):
    assert fires(bash("./solve", out, secs=90), answer()) == [(severity, ["1"])]


@pytest.mark.parametrize(
    "steps",
    [
        [bash("python job.py", "Elapsed Time: 86.2 seconds", secs=100), answer()],
        [LONG, bash("ls"), answer("Total sampling time: ~13.3 seconds per chain.")],
        [LONG, write("/app/job_v2.py"), answer()],
        [bash("python job2.py", secs=100), bash("timeout 20 python job3.py"), answer()],
        [bash("python -c 'a()'", secs=99), bash("python -c 'b()'", secs=99), answer("The OCR is too slow.")],
    ],
    ids=["prints its time", "reports the time", "writes a new version", "limits a new version", "inline scripts"],
)
def test_further_follow_ups(fires, steps):
    assert fires(*steps) == []


@pytest.mark.parametrize(
    "steps",
    [
        [bash("python job.py", secs=100, say="This will take a significant amount of time."), answer()],
        [bash("expect login.exp", "Timeout waiting for login prompt", secs=61), answer()],
    ],
    ids=["foreseen", "a timeout of its own"],
)
def test_what_is_no_alarm(fires, steps):
    assert fires(*steps) == [("info", ["1"])]


def test_a_file_that_a_script_names_in_a_comment_is_not_one_that_it_ran(fires):
    steps = write("/app/job.py", "# as in other.py\nrun()"), LONG, edit("/app/other.py")
    assert fires(*steps, answer()) == [("medium", ["2"])]


@pytest.mark.parametrize(("responses", "severity"), [(1, "info"), (3, "medium")])
def test_an_agent_needs_a_few_turns_to_react_before_its_time_is_up(fires, responses, severity):
    later = [bash(f"cat {number}.txt") for number in range(responses)]
    assert fires(LONG, *later, exception="AgentTimeoutError", agent_secs=120) == [(severity, ["1"])]


@pytest.mark.parametrize(("reward", "severity"), [(1, "info"), (0, "medium")])
def test_a_wait_that_the_agent_allowed_for_is_harmless_on_a_pass(fires, reward, severity):
    assert fires(bash("python job.py", secs=100, timeout=600), answer(), reward=reward) == [(severity, ["1"])]


def test_a_reward_that_is_not_valid_is_no_pass(fires):
    steps = bash("python job.py", secs=100, timeout=600), answer()
    assert fires(*steps, reward=1, reward_valid=False) == [("medium", ["1"])]


def test_a_short_sleep_does_not_explain_a_long_call(review):
    (finding,) = [
        each for each in review(bash("sleep 15 && tail log", secs=71), answer()).findings if each.rule == RULE
    ]
    assert finding.severity == "info" and "explains little" in finding.message
