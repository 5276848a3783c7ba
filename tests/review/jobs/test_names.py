"""What people see of jobs: their names, what their trials share, and no path of the reviewer's."""

import pytest

from review.jobs.scan import broken_row
from review.jobs.survey import survey_of
from review.report.job.export import jobs_report
from review.report.job.names import cut_apart
from review.report.job.trials import opening_in_common, own_words
from review.report.markdown import markdown
from review.store.settings import Settings
from scripts.demo_runs.__main__ import DEMO_RUNS
from tests.build import trialdesk
from tests.jobs import job_of, json_lines, surveyed


def agent(name, model):
    return {"model": model, "agent_info": {"name": name, "model_info": {"name": model}}}


def effort(value):
    return {"config": {"agent": {"kwargs": {"effort": value}}}}


@pytest.mark.parametrize(
    ("jobs", "titles"),
    [
        ([{}, {}], ["at-0", "at-1"]),
        ([{"model": "a"}, {"model": "b", **effort("high")}], ["a", "b"]),
        ([agent("x", "a"), agent("y", "b")], ["a, x", "b, y"]),
        ([agent("x", "a"), agent("y", "a")], ["x", "y"]),
        ([effort("low"), effort("high"), effort("high")], ["effort=low", "effort=high, at-1", "effort=high, at-2"]),
    ],
)
def test_jobs_are_named_by_what_differs_the_model_first(tmp_path, jobs, titles):
    for day, fields in enumerate(jobs):
        job_of(tmp_path / f"at-{day}", "p f", day=day, **fields)
    assert [each["title"] for each in json_lines(trialdesk("score", tmp_path, "--json"))] == titles


def test_a_model_that_no_config_names_is_among_the_differences(tmp_path):
    for name in ("small", "large"):
        job_of(tmp_path / f"at-{name[0]}", "p f", model=name, config={"agent": {"model_name": None}})
    text = trialdesk("compare", tmp_path / "at-s", tmp_path / "at-l").stdout
    assert "B: large (at-l) against A: small (at-s)" in text and "model  small  large" in text
    (result,) = json_lines(trialdesk("compare", tmp_path / "at-s", tmp_path / "at-l", "--json"))
    assert (result["a"]["name"], result["a"]["title"], result["config"]) == ("at-s", "small (at-s)", [])


def test_the_filter_of_each_job_or_model_leaves_just_its_trials(tmp_path):
    for folder, model in (("x/same", "a"), ("y/same", "a"), ("both", "a"), ("both", "b"), ("alone", "a")):
        job_of(tmp_path / folder, "p f", model=model)
    survey = surveyed(tmp_path)
    assert "job=alone" in [arm.term for arm in survey.arms]
    for arm in survey.arms:
        assert list(filter(survey.filter_for(arm.term).matches, survey.rows)) == arm.rows


@pytest.mark.parametrize(
    ("titles", "cut"),
    [
        (["haiku-4-5-20251001", "sonnet-4-6"], ["haiku-4-5-2…", "sonnet-4-6"]),
        (["2026-05-10__01-23", "2026-05-10__13-07"], ["2026…__01-23", "2026…__13-07"]),
        (["environment.type=a", "environment.type=b"], ["type=a", "type=b"]),
        (["p=/opt/prompts/one.j2", "p=/opt/prompts/two.j2"], ["p=…one.j2", "p=…two.j2"]),
    ],
)
def test_a_name_that_is_cut_keeps_its_telling_part(titles, cut):
    assert cut_apart(tuple(titles), 12) == cut


def test_what_a_causes_trials_share_is_said_once():
    rows = surveyed(DEMO_RUNS).rows
    cut_off, timeouts = ([row for row in rows if row.lost_to == kind] for kind in ("reply-cut-off", "out-of-time"))
    opening = opening_in_common(cut_off)
    assert opening.startswith("The last reply was cut off: it hit the output limit")
    assert own_words(cut_off[0], opening) == "`/app/departures.csv` was never written."
    assert opening_in_common(timeouts) == "Ran out of time"
    assert opening_in_common(cut_off + timeouts) == opening_in_common(cut_off[:1]) == ""


def test_an_export_has_no_path_of_the_reviewers(tmp_path):
    (trial,) = job_of(tmp_path / "job", "f").iterdir()
    rows = [broken_row(trial, f"cannot read {trial}/agent: Permission denied"), *surveyed(DEMO_RUNS).rows]
    text = markdown(jobs_report("runs", survey_of(rows, Settings())))
    assert f"cannot read {trial.name}/agent" in text.replace("\\", "")
    assert tmp_path.name not in text.replace("\\", "") and str(DEMO_RUNS.parent) not in text
