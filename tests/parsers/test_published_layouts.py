"""Trials as those who publish them leave them."""

import json
import shutil

import pytest

from parsers.discover import discover
from parsers.trial import load_trial
from tests.build import answer, atif_file, bash, review_of
from tests.losses import lost_trial, pytest_output, wrong

RESULT, TRANSCRIPT, OUTPUT = "result.json", "agent/trajectory.json", "verifier/test-stdout.txt"


def moved(tmp_path, moves, **fields):
    trial = lost_trial(tmp_path / "job/attempt-1", stdout=pytest_output(wrong()), task_name="tally", **fields)
    shutil.rmtree(trial / "agent", ignore_errors=True)
    call = {"tool_call_id": "c1", "function_name": "bash", "arguments": {"command": "ls"}}
    seen = {"results": [{"source_call_id": "c1", "content": "a"}]}
    steps = [{"source": "agent", "tool_calls": [call], "observation": seen}, {"source": "agent", "message": "Done."}]
    atif_file(trial / TRANSCRIPT, *steps)
    for old, new in moves.items():
        if new:
            (trial / new).parent.mkdir(parents=True, exist_ok=True)
            (trial / old).rename(trial / new)
        else:
            (trial / old).unlink()
    for folder in ("agent", "verifier"):
        if not any((trial / folder).iterdir()):
            (trial / folder).rmdir()
    return trial


@pytest.mark.parametrize(
    "places",
    [
        (RESULT, "trajectory.json", "verifier-test-stdout.txt"),
        (RESULT, "steps.json", "grading.log"),
        (RESULT, "trajectory.json", "stdout.txt"),
        (RESULT, "logs/agent/trajectory.json", "logs/verifier/test-stdout.txt"),
        (RESULT, "traces/run-1.json", "eval/output.txt"),
        (RESULT, TRANSCRIPT, "verifier/verifier/test-stdout.txt"),
        ("outcome.json", "transcript.json", "tests.log"),
        ("harbor/result.json", "trajectory.json", "harbor/verifier/test-stdout.txt"),
        ("meta/result.json", TRANSCRIPT, OUTPUT),
    ],
)
def test_moved_files_give_the_same_trial(tmp_path, places):
    trial = moved(tmp_path, dict(zip((RESULT, TRANSCRIPT, OUTPUT), places, strict=True)))
    assert list(discover(tmp_path)) == [trial]
    review = review_of(trial)
    assert (review.verdict.recorded, review.cause.kind, len(review.trial.calls)) == ("FAIL", "wrong-output", 1)
    assert (review.trial.files.result, review.cause.files, review.trial.unread) == (places[0], (places[2],), ())


def test_a_transcript_beside_a_reward_is_a_trial(tmp_path):
    trial = moved(tmp_path, {RESULT: None, TRANSCRIPT: "trajectory.json", OUTPUT: "test-stdout.txt"})
    (trial / "reward.txt").write_text("0\n")
    assert [review_of(path).verdict.actual for path in discover(tmp_path)] == ["FAIL"]


def test_a_result_that_keeps_only_the_reward(tmp_path):
    trial = moved(tmp_path, {})
    (trial / RESULT).write_text(json.dumps({"task_name": "tally", "reward": 0}))
    assert review_of(trial).verdict.recorded == "FAIL"


def test_a_result_among_the_agents_files_is_not_the_trials(tmp_path):
    trial = moved(tmp_path, {RESULT: "agent/result.json"}, reward=1)
    assert load_trial(trial).result is None


def test_a_stray_result_does_not_hide_the_trials_beside_it(tmp_path):
    trial = moved(tmp_path, {})
    shutil.copy(trial / RESULT, trial.parent / "best.json")
    assert list(discover(tmp_path)) == [trial]


def test_a_log_that_may_be_anyones_is_unread_and_gives_no_tests(tmp_path):
    trial = load_trial(moved(tmp_path, {TRANSCRIPT: "trajectory.json", OUTPUT: "run.log"}))
    assert (trial.verifier.tests, [(each.file, each.part) for each in trial.unread]) == ((), [("run.log", "tests")])


def test_a_flattened_commands_output_is_the_agents(tmp_path):
    trial = moved(tmp_path, {TRANSCRIPT: None, OUTPUT: None})
    (trial / "stdout.txt").write_text("FAILED test_a\nTypeError: x is undefined\n")
    (trial / "return-code.txt").write_text("1")
    read = load_trial(trial)
    assert (read.verifier.output, read.exit.code, read.exit.error) == ("", 1, "TypeError: x is undefined")
    assert [each.file for each in read.unread] == ["stdout.txt"]


def test_what_harbor_keeps_of_an_installation_is_no_unread_transcript(tmp_path):
    trial = moved(tmp_path, {TRANSCRIPT: "agent/setup/stdout.txt"})
    (trial / "agent/setup/stdout.txt").write_text("installed\n")
    (trial / "agent/install.sh").write_text("true\n")
    assert (load_trial(trial).unread, load_trial(trial).warnings) == ((), ())


def test_a_whole_trial_one_folder_down_keeps_its_job(tmp_path):
    inner = lost_trial(tmp_path / "job/tally__1/output", bash("ls"), answer(), trial_name="tally__1")
    (inner / "steps/one").mkdir(parents=True)
    for name in ("agent", "verifier"):
        (inner / name).rename(inner / "steps/one" / name)
    assert list(discover(tmp_path)) == [inner.parent]
    review = review_of(inner.parent)
    assert (review.trial.job, review.cause.kind, len(review.trial.calls)) == ("job", "missing-output", 1)


@pytest.mark.parametrize(("log", "kind"), [("scribe.txt", "missing-output"), ("history.log", "unknown")])
def test_a_missing_output_beside_an_unread_log(tmp_path, log, kind):
    trial = lost_trial(tmp_path / "a__1", files={f"agent/{log}": "Applied an edit.\n"}, agent_info={"name": "scribe"})
    assert review_of(trial).cause.kind == kind


def test_a_log_of_any_name_beside_the_tests_output_is_the_agents(tmp_path):
    trial = moved(tmp_path, {TRANSCRIPT: None, OUTPUT: "test-stdout.txt"})
    (trial / "scribe.log").write_text("litellm.RateLimitError: slow down\n")
    assert review_of(trial).cause.kind == "provider-error"


def test_a_result_in_a_shape_of_its_own_is_unread_and_not_absent(tmp_path):
    trial = moved(tmp_path, {RESULT: None, OUTPUT: None})
    (trial / "outcome.json").write_text('{"grade": "no"}')
    (trial / "verifier").mkdir()
    (trial / "verifier/reward.txt").write_text("0")
    assert ("outcome.json", "result") in [(each.file, each.part) for each in load_trial(trial).unread]


def test_the_output_may_lie_in_another_folder_than_the_reward(tmp_path):
    trial = moved(tmp_path, {OUTPUT: "grading/output.log"}, files={"verifier/reward.txt": "0"})
    assert review_of(trial).cause.files == ("grading/output.log",)
