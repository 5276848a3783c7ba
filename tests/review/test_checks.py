from dataclasses import replace

import pytest

from parsers.model import Process
from parsers.shell.waits import Wait
from parsers.trial import load_trial
from review.review import review_trial
from review.store.settings import Settings
from tests.build import answer, bash, review_of, session_file, tool, trial_folder, write
from tests.samples import ROOT

WORK = write("/app/a.py")


def reviewed(tmp_path, *steps):
    return review_of(trial_folder(tmp_path / "t__1", *steps, answer()))


def with_last_call(tmp_path, steps, **fields):
    return with_calls(tmp_path, steps, {len(steps): fields})


def changed(call, typed=False, **fields):
    process = Process(**{name: fields.pop(name) for name in Process._fields if name in fields})
    return replace(call, intent=call.intent._replace(typed=typed), process=process, **fields)


def with_calls(tmp_path, steps, fields_by_number):
    trial = load_trial(trial_folder(tmp_path / "t__1", *steps))
    calls = tuple(changed(call, **fields_by_number.get(int(call.n), {})) for call in trial.calls)
    return review_trial(replace(trial, calls=calls, session=trial.session._replace(steps=calls)), Settings())


@pytest.mark.parametrize(
    ("step", "verified"),
    [
        (bash("python -m pytest -q", "3 passed"), "yes"),
        (bash("python a.py | diff - want.txt", ""), "yes"),
        (bash("python -c 'import a; assert a.x == 1'"), "yes"),
        (bash("./run_tests.sh", "PASS: 4 FAIL: 0"), "yes"),
        (bash("pytest", code=1), "no"),
        (bash("pip install pytest"), "no"),
        (bash("pytest | tail -1", "1 failed, 2 passed"), "unknown"),
        (bash("python a.py | diff - want.txt || true", "1c1\n< 1\n---\n> 2"), "unknown"),
        (bash("pytest; grep TODO a.py", code=1), "unknown"),
        (bash("pytest > log &"), "unknown"),
        (bash("python -c 'diff = 3; print(diff)'"), "unknown"),
        (bash("python latest.py"), "unknown"),
        (bash("python train.py"), "unknown"),
        (tool("notebook", cell="%run a.py"), "unknown"),
    ],
)
def test_correctness(tmp_path, step, verified):
    assert reviewed(tmp_path, WORK, step).case.correctness.answer == verified


@pytest.mark.parametrize(
    ("code", "step", "measured"),
    [
        ("x = 1", bash("time python a.py"), "yes"),
        ("a = time.time(); f(); print(time.time() - a)", bash("python a.py", "time: 1.2s"), "yes"),
        ("a = time.time(); f(); wait(time.time() - a)", bash("python a.py"), "unknown"),
        ("x = 1", bash("python a.py", "landing time: 1.2s"), "unknown"),
        ("x = 1", bash("time python a.py &"), "unknown"),
        ("x = 1", bash("time make"), "unknown"),
        ("print(expiry - datetime.now())", bash("python a.py", "30 days"), "no"),
        ("x = 1", bash("python a.py", "Chunk ID: 1\nWall time: 0.3 seconds\nOutput:\n"), "no"),
        ("x = 1", bash("time pip install b; python a.py"), "no"),
    ],
)
def test_speed(tmp_path, code, step, measured):
    assert reviewed(tmp_path, write("/app/a.py", code), step).case.speed.answer == measured


@pytest.mark.parametrize(
    ("fields", "verified"),
    [
        ({"state": "not-run"}, "no"),
        ({"refused": True}, "no"),
        ({"too_late": True}, "no"),
        ({"waits_for": "1"}, "no"),
        ({"still_running": True}, "unknown"),
        ({"interrupted": True}, "unknown"),
    ],
)
def test_a_call_that_did_not_run_or_finish_shows_nothing(tmp_path, fields, verified):
    analysis = with_last_call(tmp_path, [WORK, bash("time pytest")], **fields).case
    assert (analysis.correctness.answer, analysis.speed.answer) == (verified, "no")


@pytest.mark.parametrize("fields", [{"state": "not-run"}, {"refused": True}, {"too_late": True}, {"waits_for": "1"}])
def test_nor_does_it_make_the_final_version(tmp_path, fields):
    review = with_last_call(tmp_path, [WORK, bash("echo 2 > b.py")], **fields)
    assert review.case.final_version.change.name == "a.py"


def test_a_terminal_showing_the_command_is_no_sign_of_failure(tmp_path):
    command = "python a.py | diff - want.txt && echo SAME || echo DIFFERENT"
    review = with_last_call(tmp_path, [WORK, bash(command, f"$ {command}\nSAME")], typed=True)
    assert review.case.correctness.answer == "yes"


def test_a_failure_that_the_command_spells_out_is_one(tmp_path):
    command = "python a.py | cmp -s - want.txt || echo '=== SOME CHECKS FAILED ==='"
    review = with_last_call(tmp_path, [WORK, bash(command, f"$ {command}\n=== SOME CHECKS FAILED ===")], typed=True)
    assert review.case.correctness.answer == "unknown"


def test_a_failure_on_the_screen_of_a_later_command_of_the_batch(tmp_path):
    batch = [bash("python a.py | diff - want.txt", ""), bash("ls", "1c1\n< 1\n---\n> 2\n$ ls")]
    review = with_calls(tmp_path, [WORK, batch], {2: {"typed": True}, 3: {"typed": True}})
    assert review.case.correctness.answer == "unknown"


def test_what_is_typed_at_a_hung_terminal_checks_nothing(tmp_path):
    fields = {1: {"typed": True, "still_running": True}, 3: {"typed": True, "queued": True}}
    analysis = with_calls(tmp_path, [bash("./hang"), WORK, bash("time pytest")], fields).case
    assert (analysis.correctness.answer, analysis.speed.answer) == ("no", "no")


@pytest.mark.parametrize(
    ("command", "wait"),
    [
        ("sleep 90; python a.py", Wait.SLEEP),
        ("until curl -s localhost; do sleep 1; done", Wait.SLEEP),
        ("sleep 2; python a.py", None),
        ("gcc a.c && ./a.out", None),
        ("python server.py & sleep 1; python a.py", None),
        ("sleep 1; wget https://example.org/a.tgz && tar xf a.tgz && make", Wait.BUILD),
        ("pip install b && python train.py", Wait.INSTALL),
    ],
)
def test_the_wait_that_accounts_for_a_call(tmp_path, command, wait):
    review = reviewed(tmp_path, bash(command, secs=100))
    assert review.case.workspace.activity(review.trial.calls[0]).wait is wait


def test_a_files_name_is_no_guard(tmp_path):
    missing = tool("read", "ENOENT: /app/loop/guard.py", error=True, path="/app/loop/guard.py")
    assert reviewed(tmp_path, missing).case.mechanisms == []


def test_a_rejected_reply_verifies_nothing():
    assert review_of(ROOT / "tests/cases/terminus-rejected").case.correctness.answer == "no"


def test_a_change_by_a_program_that_timed_out_may_not_have_happened(tmp_path):
    killed = bash(
        "python -c \"slow(); open('a.py', 'w').write('x')\"", "Command timed out after 30 seconds", 30, error=True
    )
    check = review_of(session_file(tmp_path / "s.jsonl", killed)).case.correctness
    assert check.answer == "unknown" and "not known whether call 1 changed a.py" in check.message


def test_a_script_that_was_deleted_is_not_the_work(tmp_path):
    review = reviewed(tmp_path, WORK, write("/app/verify.py"), bash("python verify.py"), bash("rm /app/verify.py"))
    assert review.case.final_version.change.name == "a.py"


def test_a_check_before_a_program_rewrote_the_result_confirms_nothing(tmp_path):
    rewrite = bash("python3 -c \"import pandas; table.to_csv('/app/out.csv')\"")
    steps = [WORK, bash("pytest", "1 passed"), rewrite, answer()]
    review = review_of(trial_folder(tmp_path / "t__1", *steps, prompt="Save the table in /app/out.csv."))
    assert review.case.correctness.answer == "unknown" and "before call 3" in review.case.correctness.message
