"""What makes an arm: pooled folders, controls, loose transcripts and metadata."""

import json
from itertools import product

import pytest

from review.jobs.neighbours import neighbours_of
from tests.build import answer, bash, review_of, session_file, trialdesk
from tests.jobs import control, job_of, json_lines, run, surveyed

TASKS = ("kilns", "looms", "mills")


def sizes(path):
    return {arm.name: len(arm.rows) for arm in surveyed(path).arms}


def test_attempts_filed_by_model_and_task_are_an_arm_a_model(tmp_path):
    for model in "ab":
        for task in TASKS[:2]:
            for n in (1, 2):
                config = {"environment": {"image": f"lab/{task}-Image:1"}}
                run(tmp_path / model / task, task, n - 1, n=n, model=model, config=config)
    lines = json_lines(trialdesk("score", tmp_path, "--json"))
    assert [(each["job"], each["trials"], each["tasks"], each["mixes"]) for each in lines] == [
        ("a", 4, 2, []),
        ("b", 4, 2, []),
    ]
    assert len(surveyed(tmp_path, "job=a").rows) == 4
    assert "It pools 2 folders of one task each." in trialdesk("score", tmp_path / "a").stdout


def test_an_attempt_is_held_against_its_tasks_attempts_in_the_runs_beside_it(tmp_path):
    for model, task, n in product("ab", TASKS[:2], (1, 2)):
        trial = run(tmp_path / model / task, task, n - 1, n=n, model=model)
        trial.rename(trial.with_name(f"attempt-{n}"))
    neighbours = neighbours_of(review_of(tmp_path / "a/kilns/attempt-1"))
    assert (len(neighbours.same_task), neighbours.passes) == (3, 2)


@pytest.mark.parametrize("folder", ["sweep/{task}/at-{n}", "sweep/at-{n}"])
def test_a_job_for_each_task_is_one_arm(tmp_path, folder):
    for n, task in enumerate(TASKS):
        run(tmp_path / folder.format(task=task, n=n), task, 1)
    assert sizes(tmp_path) == {"sweep": 3}


def test_a_name_that_recurs_under_each_task_is_an_arm(tmp_path):
    for task in TASKS:
        for variant in ("with", "without"):
            run(tmp_path / task.upper() / variant, task, 1)
    assert sizes(tmp_path) == {"with": 3, "without": 3}


def test_jobs_of_one_task_beside_a_real_job_stay_apart(tmp_path):
    job_of(tmp_path / "whole", "p f")
    for task in TASKS:
        run(tmp_path / f"try-{task}", task, 1)
    assert len(sizes(tmp_path)) == 4


def test_jobs_that_repeat_the_same_task_stay_apart(tmp_path):
    for name, task in zip("abcd", ("kilns", *TASKS), strict=True):
        for n in (1, 2):
            run(tmp_path / name, task, 1, n=n)
    assert sizes(tmp_path) == dict.fromkeys("abcd", 2)


@pytest.fixture
def with_controls(tmp_path):
    job_of(tmp_path / "agent", "f f p")
    for task, oracle, nop in (("t0", 1, 0), ("t1", 0, 0), ("t2", 1, 1)):
        control(tmp_path / "checks", task, "oracle", oracle)
        control(tmp_path / "checks", task, "nop", nop)
    return tmp_path


def test_controls_are_shown_apart_and_name_the_broken_tasks(with_controls):
    text = trialdesk("score", with_controls).stdout
    assert "agent (m, pi): 1/3 = 33%" in text and "Why 2 trials were lost" in text
    assert "6 controls, in no agent's score: oracle passed 2 of 3, nop passed 1 of 3." in text
    assert "t1: its own solution failed in 1 of 1 run" in text and "t2: doing nothing passed in 1 of 1 run" in text
    lines = json_lines(trialdesk("score", with_controls, "--json"))
    assert [(each["control"], each["passed"]) for each in lines] == [(None, 1), ("nop", 1), ("oracle", 2)]
    assert lines[1]["causes"] == {} and lines[1]["run_again"] == []


def test_controls_alone_are_scored(with_controls):
    assert [each.ours.passed for each in surveyed(with_controls, "is:control").scores] == [1, 2]


def test_an_oracles_pass_is_no_other_trial_of_the_task(with_controls):
    (trial,) = (with_controls / "agent").glob("t0__*")
    assert neighbours_of(review_of(trial)).same_task == []


def test_controls_join_no_comparison(with_controls, tmp_path_factory):
    other = job_of(tmp_path_factory.mktemp("other") / "job", "f f p", day=1)
    (result,) = json_lines(trialdesk("compare", with_controls, other, "--json"))
    assert (result["a"]["trials"], result["difference"]) == (3, 0)


def test_a_loose_transcript_is_no_loss(tmp_path):
    for name in "ab":
        session_file(tmp_path / f"{name}.jsonl", bash(f"ls {name}"), answer(), id=f"session-{name}1")
    (line,) = json_lines(trialdesk("score", tmp_path, "--json"))
    expected = {"loose": 2, "trials": 0, "unscored": 0, "mean": None, "causes": {}, "run_again": []}
    assert {key: line[key] for key in expected} == expected
    assert "lost" not in trialdesk("score", tmp_path).stdout
    assert surveyed(tmp_path, "is:lost").rows == [] and len(surveyed(tmp_path, "is:loose").rows) == 2
    assert "Matches in 1 of 2 transcripts with no result" in trialdesk("grep", "ls a", tmp_path).stdout


@pytest.fixture
def with_metadata(tmp_path):
    for task, episodes in zip(TASKS, (10, 9, 10), strict=True):
        metadata = {"episodes": episodes, "session": f"Zq8{task}Xv93LmT0pQ7rKd2Ww"}
        run(tmp_path / "job", task, int(episodes == 9), agent_result={"metadata": metadata})
    return tmp_path


def test_metadata_groups_and_filters_and_mixes_nothing(with_metadata):
    for _ in ("reviewed", "from the cache"):
        lines = json_lines(trialdesk("score", with_metadata, "--by", "metadata.episodes", "--json"))
        assert [(each["value"], each["passed"], each["trials"]) for each in lines] == [("9", 1, 1), ("10", 0, 2)]
    assert len(json_lines(trialdesk("scan", with_metadata, "--filter", "metadata.episodes=10", "--json"))) == 2
    assert surveyed(with_metadata).arms[0].mixes == []


def test_metadata_that_may_be_a_secret_is_hidden(with_metadata):
    lines = json_lines(trialdesk("score", with_metadata, "--by", "metadata.session", "--json"))
    assert len(lines) == 3 and "Xv93" not in json.dumps(lines)
