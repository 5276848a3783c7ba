import gzip
import json
import shutil

import pytest

from review.jobs.neighbours import neighbours_of
from review.report.job.export import jobs_report
from review.report.markdown import markdown
from review.review import notebook_for
from tests.build import answer, bash, review_of, session_file
from tests.jobs import job_files, job_of, run, surveyed
from tests.samples import ROOT

CASES = ROOT / "tests/cases"


def only_score(path, *filter_text, **settings):
    (scored,) = surveyed(path, *filter_text, **settings).scores
    return scored


def test_harbors_newer_rule_leaves_out_invalid_rewards():
    _, ours, harbor = only_score(CASES / "job-mean")
    assert (harbor.value, harbor.rule, harbor.is_recorded) == (pytest.approx(2 / 3), "valid", False)
    assert (ours.trials, ours.passed, ours.unscored, ours.mean, ours.at_best) == (5, 2, 2, 0.4, 0.8)
    assert ours.errors == {"PASS": 1, "UNKNOWN": 2}


@pytest.mark.parametrize(
    ("version", "mean"), [("0.25.3", 2 / 5), ("0.7.1", 2 / 5), ("0.26.0", 2 / 3), ("1.0.0", 2 / 3)]
)
def test_the_locks_version_picks_the_rule(tmp_path, version, mean):
    job = shutil.copytree(CASES / "job-mean", tmp_path / "job")
    job_files(job, version)
    assert only_score(job).harbor.value == pytest.approx(mean)


def test_with_no_lock_and_no_validity_a_missing_reward_is_0(tmp_path):
    assert only_score(job_of(tmp_path / "job", "p f u u")).harbor.value == 0.25


def test_the_recorded_mean_stands_unless_a_filter_leaves_trials_out(tmp_path):
    job = job_of(tmp_path / "job", "p f")
    job_files(job, pi__m__adhoc=[{"max": 1}, {"mean": 0.25}])
    harbor = only_score(job).harbor
    assert (harbor.value, harbor.is_recorded, harbor.value_here) == (0.25, True, 0.5)
    assert "0.250, as the job recorded it. The 2 trials here would give 0.500." in markdown(
        jobs_report("j", surveyed(job))
    )
    narrowed = only_score(job, "task:t0").harbor
    assert (narrowed.value, narrowed.is_recorded) == (1, False)


def test_an_arms_datasets_are_weighted_by_their_trials(tmp_path):
    job = job_of(tmp_path / "job", "p p f", source="one")
    run(job, "other", 0, source="two")
    job_files(job, pi__m__one=[{"mean": 2 / 3}], pi__m__two=[{"mean": 0}])
    assert only_score(job).harbor[:2] == ({"mean": pytest.approx(0.5)}, True)


def test_a_damaged_job_result_is_named_and_the_mean_computed(tmp_path):
    job = job_of(tmp_path / "job", "p f")
    (job / "result.json").write_text("{")
    text = markdown(jobs_report("j", surveyed(job)))
    assert "0.500, computed here" in text and "job/result.json is not valid JSON" in text


def test_two_models_are_two_arms():
    scores = surveyed(CASES / "job-two-models").scores
    assert {each.arm.label: each.harbor.value for each in scores} == {
        "job-two-models (bad)": 0,
        "job-two-models (good)": 1,
    }


def test_arms_are_labelled_by_the_config_value_that_tells_them_apart(tmp_path):
    for day, effort in enumerate(["low", "high"]):
        job_of(
            tmp_path / f"at-{9 + day}", "p", day=day, config={"agent": {"kwargs": {"effort": effort, "api_key": "k"}}}
        )
    assert [arm.label for arm in surveyed(tmp_path).arms] == ["at-9 (effort=low)", "at-10 (effort=high)"]


def test_trials_with_no_result_or_no_model_join_their_arm(tmp_path):
    job = job_of(tmp_path / "job", "p f")
    run(job, "early", None, agent_info={"name": "pi", "model_info": None}, exception="EnvironmentStartTimeoutError")
    live = job / "live__1"
    (live / "agent").mkdir(parents=True)
    (live / "config.json").write_text(
        json.dumps({"trial_name": "live__1", "agent": {"name": "pi", "model_name": "lab/m"}})
    )
    ours = only_score(job).ours
    assert (ours.trials, ours.buckets["RUNNING"], ours.mean) == (3, 1, pytest.approx(1 / 3))


def test_pass_at_k_is_given_where_every_task_repeats(tmp_path):
    assert only_score(job_of(tmp_path / "a", "pff fff")).ours.pass_at == pytest.approx({1: 1 / 6, 2: 1 / 3, 3: 0.5})
    assert only_score(job_of(tmp_path / "b", "p f")).ours.pass_at == {}


def test_partial_rewards_are_averaged_and_a_ruling_counts_only_in_ours(tmp_path):
    folders = [run(tmp_path / "job", f"t{n}", reward) for n, reward in enumerate([1, 0.5, 0.25, 0])]
    _, ours, harbor = only_score(tmp_path)
    assert (ours.mean, harbor.value, ours.passed, ours.partial) == (0.4375, 0.4375, 1, 2)
    review = review_of(folders[3])
    notebook_for(review.trial, review.settings).set("verdict", "PASS")
    _, ours, harbor = only_score(tmp_path)
    assert (ours.mean, harbor.value) == (0.6875, 0.4375)


def test_a_setting_names_the_reward_that_counts():
    _, ours, harbor = only_score(CASES / "multi-key")
    assert (ours.unscored, harbor.value, harbor.means) == (1, None, {"accuracy": 1, "hack_detected": 0})
    _, ours, harbor = only_score(CASES / "multi-key", reward="accuracy")
    assert (ours.passed, harbor.value) == (1, 1)
    assert review_of(CASES / "multi-key", reward="hack_detected").verdict.actual == "FAIL"


def test_a_regrades_cache_holds_no_trials():
    assert [row.job for row in surveyed(CASES / "sources").rows] == ["regraded"]


def test_a_copy_counts_once_and_the_original_is_kept(tmp_path):
    job = job_of(tmp_path / "job", "p ff")
    original = job / "t1__job-m-1"
    copy = shutil.copytree(original, tmp_path / "best-of" / original.name)
    cut = shutil.copytree(original, tmp_path / "cut" / original.name)
    (cut / "result.json").rename(cut / "config.json")
    survey = surveyed(tmp_path)
    assert [(row.job, row.copies) for row in survey.rows] == [("job", ()), ("job", (str(copy), str(cut))), ("job", ())]
    assert [row.trial for row in neighbours_of(review_of(original)).same_task] == ["t1__job-m-2"]


def test_with_no_result_the_same_transcript_is_a_copy_and_the_same_id_is_not(tmp_path):
    first = session_file(tmp_path / "a/one.jsonl", bash("ls"), answer(), id="agent-session")
    session_file(tmp_path / "b/other.jsonl", bash("pwd"), answer(), id="agent-session")
    (tmp_path / "c").mkdir()
    (tmp_path / "c/packed.jsonl.gz").write_bytes(gzip.compress(first.read_bytes()))
    assert [(row.trial, len(row.copies)) for row in surveyed(tmp_path).rows] == [("one", 1), ("other", 0)]


def test_scores_by_a_config_key(tmp_path):
    job_of(tmp_path / "a", "p f", config={"environment": {"type": "docker"}})
    job_of(tmp_path / "b", "p p", config={"environment": {"type": "docker"}})
    job_of(tmp_path / "c", "f f")
    scores = surveyed(tmp_path).scores_by("Environment.Type")
    assert {each.arm.label: each.ours.mean for each in scores} == {
        "environment.type=docker": 0.75,
        "environment.type=unset": 0,
    }


def test_rewards_that_disagree_need_a_name_and_no_new_run():
    text = markdown(jobs_report("j", surveyed(CASES / "multi-key", reward="acuracy")))
    assert "Run again" not in text and "No reward is named acuracy; did you mean accuracy?" in text


def test_an_arm_that_mixes_settings_says_so(tmp_path):
    for n, effort in enumerate(["low", "high"]):
        run(tmp_path / "job", "t", n, n=n, config={"agent": {"kwargs": {"effort": effort}}})
    assert "job mixes values of agent.kwargs.effort." in markdown(jobs_report("j", surveyed(tmp_path)))
