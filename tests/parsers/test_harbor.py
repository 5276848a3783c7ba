import json
import os
import shutil

import pytest

from parsers.discover import discover
from parsers.files.text import InputError
from parsers.trial import load_trial
from tests.build import START, answer, bash, iso, review_of, session_file, trial_folder
from tests.samples import RUNS, TASK, copy_of, sample


@pytest.mark.parametrize("stamp", ["2026-01-02T03:04:05.000001Z", "2026-01-02T03:04:05.000", "2026-01-02T03:04:05Z"])
def test_time_stamps(tmp_path, stamp):
    assert int(load_trial(trial_folder(tmp_path / "t__1", started_at=stamp)).result.started_at) == 1767323045


def test_irregular_results(tmp_path):
    fields = {"agent_execution": None, "agent_info": {"model_info": None}, "task_name": "terminal-bench/thing"}
    trial = load_trial(trial_folder(tmp_path / "t__1", verifier_result={"rewards": {"a": 1, "b": "0"}}, **fields))
    assert (trial.task_name, trial.result.reward, trial.result.agent_spans, trial.model) == ("thing", 0, (), "")


def test_a_damaged_result_costs_only_the_result(tmp_path):
    folder = copy_of("caPz7MV", tmp_path)
    (folder / "result.json").write_text('{"id": ')
    trial = load_trial(folder)
    assert (len(trial.calls), trial.result, trial.running) == (10, None, False)
    assert trial.warnings[0].startswith("result.json is not valid JSON")


def test_a_session_in_any_folder_and_saved_twice_counts_once(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    session_file(folder / "agent/logs/checkpoint.jsonl", bash("a"))
    shutil.copy(
        session_file(folder / "agent/logs/run.jsonl", bash("a"), bash("b"), answer()), folder / "agent/copy.log"
    )
    assert [call.command for call in load_trial(folder).calls] == ["a", "b"]


def test_a_multi_step_trial(tmp_path):
    def step(name, start):
        session_file(tmp_path / f"t__1/steps/{name}/agent/s.jsonl", bash(name), answer(), id=name, start=START + start)
        return {
            "step_name": name,
            "agent_execution": {"started_at": iso(START + start), "finished_at": iso(START + start + 9)},
        }

    folder = trial_folder(tmp_path / "t__1", reward=1, agent_execution=None, verifier=None)
    result = {**json.loads((folder / "result.json").read_text()), "step_results": [step("setup", 0), step("fix", 30)]}
    (folder / "result.json").write_text(json.dumps(result))
    review = review_of(folder)
    assert [(call.n, call.command) for call in review.trial.calls] == [("1", "setup"), ("2", "fix")]
    assert review.case.budget.agent_phase == pytest.approx(18)


def test_the_task_is_found_by_flag_config_or_cache(tmp_path, private_home):
    assert load_trial(sample("2kFgcpe")).task.folder == TASK
    moved = shutil.copytree(sample("2kFgcpe"), tmp_path / "moved")
    assert load_trial(moved).task.folder is None
    assert load_trial(moved, RUNS / "tasks").task.folder == TASK
    for place in ("abc123/query-optimize", "packages/org/query-optimize/digest"):
        cached = shutil.copytree(TASK, private_home / ".cache/harbor/tasks" / place)
        assert load_trial(moved).task.folder == cached


def test_the_effective_limits(tmp_path):
    config = {"timeout_multiplier": 2, "verifier_timeout_multiplier": 3, "agent": {"max_timeout_sec": 100}}
    task = load_trial(trial_folder(tmp_path / "query-optimize__1", config=config), RUNS / "tasks").task
    assert (task.agent_limit, task.verifier_limit) == (200, 2700)


def test_pytests_output_without_a_report(tmp_path):
    folder = copy_of("caPz7MV", tmp_path)
    (folder / "verifier/ctrf.json").unlink()
    stdout = folder / "verifier/test-stdout.txt"
    stdout.write_bytes(b"10%\r100%\r\x1b[1m" + stdout.read_bytes().replace(b"\n", b"\r\n"))
    verifier = load_trial(folder).verifier
    assert (verifier.run.ended.index("failed"), verifier.run.finished, len(verifier.tests)) == (2, True, 6)
    assert verifier.tests[-1].assertion.startswith("assert 0.729")


def test_the_verifiers_output_is_not_read_through_a_link(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=0)
    (tmp_path / "private").write_text("secret")
    (folder / "verifier/test-stdout.txt").unlink()
    (folder / "verifier/test-stdout.txt").symlink_to(tmp_path / "private")
    assert load_trial(folder).verifier.output == ""


def test_discovery_goes_through_hidden_folders_and_survives_loops_and_pipes(tmp_path):
    first, second = trial_folder(tmp_path / ".hidden/job/t__1"), trial_folder(tmp_path / "job/t__2")
    (tmp_path / "job/result.json").write_text('{"stats": {}}')
    (tmp_path / "job/up").symlink_to(tmp_path)
    (tmp_path / "job/self").symlink_to(tmp_path / "job/self")
    os.mkfifo(tmp_path / "job/pipe.jsonl")
    lone = session_file(tmp_path / "loose/s.jsonl", bash("a"))
    assert list(discover(tmp_path)) == [first, second, lone]
    assert list(discover(second / "verifier")) == [second]
    with pytest.raises(InputError, match="does not exist"):
        list(discover(tmp_path / "missing"))


def test_a_project_that_only_resembles_a_trial_is_searched(tmp_path):
    (tmp_path / "agent").mkdir()
    (tmp_path / "config.json").write_text('{"model": "m"}')
    trial = trial_folder(tmp_path / "runs/job/t__1")
    assert list(discover(tmp_path)) == [trial]
