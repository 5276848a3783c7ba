"""Planned trials, the pass mark, pass^k, reruns, models and lower bounds."""

import json
from dataclasses import replace

import pytest

from review.jobs.records import Records
from review.jobs.row import quick_row
from review.jobs.survey import Survey
from review.jobs.versus import side_of, versus
from review.report.job.export import jobs_report
from review.report.job.versus import versus_report
from review.report.markdown import markdown
from review.store.settings import Settings
from tests.build import trialdesk
from tests.jobs import job_of, json_lines, run, surveyed
from tests.samples import ROOT

CASES = ROOT / "tests/cases"


def score(*args):
    return json_lines(trialdesk("score", *args, "--json"))


def changed(survey, **fields):
    return Survey([replace(row, **fields) for row in survey.rows], Settings(), Records())


def test_a_killed_job_says_how_many_trials_it_planned():
    assert score(CASES / "killed-job")[0]["planned"] == 20
    assert "Only 5 of the 20 planned trials are here" in trialdesk("score", CASES / "killed-job").stdout
    assert score(CASES / "killed-job", "--filter", "is:pass")[0]["planned"] is None
    assert "planned" not in trialdesk("score", CASES / "rerun-jobs").stdout


@pytest.mark.parametrize(("agents", "planned", "words"), [(2, 5, "2 of 5"), (3, None, "4 of 10 in job")])
def test_a_jobs_agents_share_its_plan(tmp_path, agents, planned, words):
    job = tmp_path / "job"
    for model in "ab":
        job_of(job, "p f", model=model)
    (job / "result.json").write_text(json.dumps({"n_total_trials": 10}))
    (job / "config.json").write_text(json.dumps({"agents": [{"name": "pi"}] * agents}))
    assert [each["planned"] for each in score(job)] == [planned, planned]
    assert words in trialdesk("score", job).stdout


def test_the_pass_mark_holds_in_every_command(tmp_path):
    job, settings = CASES / "graded-job", tmp_path / "config.toml"
    settings.write_text("pass_mark = 0.8")
    assert score(job)[0]["passed"] == 0 and "--pass-mark X" in trialdesk("score", job).stdout
    for given in (("--pass-mark", "0.8"), ("--config", settings)):
        (line,) = score(job, *given)
        assert (line["passed"], line["mean"], line["pass_mark"]) == (3, 0.75, 0.8)
        (shown,) = json_lines(trialdesk("show", job / "brief0__a", "--json", *given))
        assert (shown["verdict"]["actual"], shown["cause"]) == ("PASS", None)
        assert "of 3 passes" in trialdesk("grep", ".", job, *given).stdout
    assert score(job, "--config", settings, "--pass-mark", "0")[0]["passed"] == 4
    assert quick_row(job / "brief0__a", Settings(pass_mark=0.8)).change == "PASS"


def test_a_pass_mark_may_be_above_1(tmp_path):
    for task, reward in (("a", 40), ("b", 70)):
        run(tmp_path / "job", task, reward)
    assert score(tmp_path, "--pass-mark", "50")[0]["mean"] == 0.5


@pytest.mark.parametrize("mark", ["nan", "inf", "most"])
def test_a_pass_mark_must_be_a_number(tmp_path, mark):
    (tmp_path / "config.toml").write_text(f"pass_mark = {mark}")
    for given in (("--pass-mark", mark), ("--config", tmp_path / "config.toml")):
        result = trialdesk("score", CASES / "graded-job", *given)
        assert result.returncode and not result.stdout


def test_pass_hat_k_is_the_chance_that_all_pass(tmp_path):
    job = job_of(tmp_path / "job", "ppp ppf fff")
    assert score(job)[0]["pass_all"] == pytest.approx({"1": 5 / 9, "2": 4 / 9, "3": 1 / 3})
    assert "pass^2 is 44% and pass^3 is 33%" in trialdesk("score", job).stdout


def test_tasks_that_a_later_job_scored_are_not_to_run_again():
    first, _ = score(CASES / "rerun-jobs")
    assert (first["run_again"], first["already_run_again"]) == ([], ["t4", "t5"])
    text = trialdesk("score", CASES / "rerun-jobs").stdout
    assert "Run again" not in text and "t4: passed in the later job again" in text


@pytest.mark.parametrize(
    ("other", "is_due"),
    [
        ({"day": 2, "config": {"timeout_multiplier": 2}}, False),
        ({"day": 0}, True),
        ({"day": 2, "model": "other"}, True),
        ({"day": 2, "config": {"agent": {"kwargs": {"thinking": "high"}}}}, True),
    ],
)
def test_a_rerun_is_later_and_of_the_same_setup(tmp_path, other, is_due):
    job_of(tmp_path / "a", "u p", day=1)
    job_of(tmp_path / "b", "f p", **other)
    assert score(tmp_path, "--filter", "job=a")[0]["run_again"] == (["t0"] if is_due else [])


def test_two_organisations_tasks_of_one_name_are_two_tasks():
    job = CASES / "job-two-orgs"
    assert (score(job)[0]["tasks"], score(job)[0]["pass_at"]) == (2, {})
    tasks = [line["task"] for line in json_lines(trialdesk("scan", job, "--json"))]
    assert len(set(tasks)) == 2 and tasks[0] == "north-pottery/kilns"
    assert json_lines(trialdesk("scan", job / "t0__x", "--json"))[0]["task"] == "kilns"
    assert json_lines(trialdesk("compare", job, job / "t0__x", "--json"))[0]["tasks"] == 1


def test_a_datasets_own_figures_are_not_harbors_means():
    (line,) = score(CASES / "job-own-metric")
    assert (line["metrics"], line["harbor_means"]) == ({"weighted_score": 0.8, "n_hard": 1}, {"mean": 0.5})
    text = trialdesk("score", CASES / "job-own-metric").stdout
    assert "The dataset's metrics" in text and "Harbor's means" not in text


@pytest.mark.parametrize(
    ("models", "words"),
    [((("lab/m-0501", 2),), None), ((("osprey", 2),), "osprey (4)"), ((("x", 3), ("m", 1)), "x (6) and m (2)")],
)
def test_any_other_model_that_answered_is_named(tmp_path, models, words):
    survey = changed(surveyed(job_of(tmp_path / "job", "p f")), models=models)
    text = markdown(jobs_report("job", survey))
    assert f"Responses came from {words}." in text if words else "Responses came" not in text
    assert all(map(survey.filter_for(f"answered:{models[0][0]}").matches, survey.rows))


def test_a_partial_cost_is_a_lower_bound_and_gives_no_change(tmp_path):
    paid = surveyed(job_of(tmp_path / "job", "p f", agent_result={"cost_usd": 1.5}))
    partial = changed(paid, cost_is_partial=True)
    assert "≥\\$3.00" in markdown(jobs_report("job", partial)).replace("≥$", "≥\\$")
    text = markdown(versus_report(versus(*(side_of("side", each.arms, Records()) for each in (paid, partial)))))
    (line,) = (each for each in text.splitlines() if "cost per trial" in each)
    assert line.count("≥") == 1 and "%" not in line


def test_an_upper_bound_on_the_time_lost_stays_one(tmp_path):
    survey = changed(surveyed(job_of(tmp_path / "job", "p f")), harness_loss_seconds=90, harness_loss_is_at_most=True)
    text = markdown(jobs_report("job", survey))
    assert "≤3m00s" in text and "≤1m30s" in text


def test_a_trial_that_was_not_meant_to_be_scored_is_not_to_run_again(tmp_path):
    run(tmp_path / "job", "t0", None, config={"verifier": {"disable": True}})
    assert (score(tmp_path)[0]["unscored"], score(tmp_path)[0]["run_again"]) == (1, [])
