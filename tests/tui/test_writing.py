"""What the commands write, and what they must leave as it is."""

import os
import resource
import shutil
import stat

import pytest

from parsers.trial import load_trial
from review.review import notebook_for
from review.store.settings import Settings, load_settings
from tests.build import START, answer, bash, iso, review_of, session_file, trial_folder, trialdesk
from tests.jobs import job_files, job_of
from tests.samples import as_links


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def job(tmp_path):
    job = job_of(tmp_path / "runs/job", "f p")
    job_files(job, "0.26.0")
    return job


READ = (
    "job/result.json job/config.json job/job.log job/t0__job-m-1/verifier/test-stdout.txt g.sql s.toml other.txt"
    " task/instruction.md task/tests/test_it.py notes.jsonl link.md"
)


@pytest.mark.parametrize("name", READ.split())
def test_an_export_replaces_nothing_that_is_read(job, name):
    runs = job.parent
    shutil.rmtree(job / "t0__job-m-1/agent")
    session_file(runs / "other.txt", bash("ls"), answer())
    (runs / "task/tests").mkdir(parents=True)
    for each in ("g.sql", "s.toml", "task/task.toml", "task/instruction.md", "task/tests/test_it.py"):
        (runs / each).write_text("# mine")
    (runs / "notes.jsonl").write_text('{"format": 1}')
    (runs / "link.md").symlink_to(job / "result.json")
    before = contents(runs)
    result = trialdesk("export", job, "-o", runs / name, "--golden", runs / "g.sql", "--config", runs / "s.toml")
    assert result.returncode == 1 and "choose another place" in result.stderr and contents(runs) == before


def test_a_comparison_replaces_neither_transcript(tmp_path):
    a, b = (session_file(tmp_path / f"{name}.txt", bash(name), answer(), id=name) for name in "ab")
    before = contents(tmp_path)
    assert trialdesk("compare", a, b, "-o", b).returncode == 1 and contents(tmp_path) == before


def test_an_export_is_not_written_through_a_trials_link(job, tmp_path):
    linked = as_links(job, tmp_path / "cache")
    before = contents(tmp_path)
    link = linked / "t0__job-m-1/verifier/test-stdout.txt"
    assert [trialdesk("export", linked, "-o", each).returncode for each in (link, link.resolve())] == [1, 1]
    assert contents(tmp_path) == before


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_report_keeps_its_mode(job, mode):
    report = job / "report.md"
    report.write_text("old")
    report.chmod(mode)
    assert trialdesk("export", job, "-o", report).returncode == 0
    assert report.read_text().startswith("# job") and stat.S_IMODE(report.stat().st_mode) == mode


@pytest.mark.slow
def test_grep_tags_and_saves_though_nobody_reads_its_output(job):
    reading, writing = os.pipe()
    os.close(reading)
    trialdesk("grep", "ls", job, "--tag", "seen", "--save", "lists", stdout=writing, stderr=writing)
    os.close(writing)
    assert [rule.id for rule in load_settings(None).rules] == ["lists"]
    assert [each.note.tags for each in review_of(job / "t1__job-m-1").notes] == [("seen",)]


def test_a_save_that_fails_halfway_leaves_the_settings_as_they_were(job, tmp_path):
    settings, text = tmp_path / "mine/settings.toml", "long = 90\n" + "# a remark\n" * 2000
    settings.parent.mkdir()
    settings.write_text(text)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(text) + 12, len(text) + 12))

    result = trialdesk("grep", "ls", job, "--save", "lists", "--config", settings, preexec_fn=fill_the_disk)
    assert "cannot write" in result.stderr and contents(settings.parent) == {settings: text.encode()}


@pytest.mark.parametrize(
    ("text", "pattern", "why"),
    [
        ("#" * (2**20 - 20), "ls", "limit of 1 MB"),
        ("", "a\udcffb", "not UTF-8"),
        ('rule = [{id = "a", matches = "b"}]', "ls", "[[rule]] table"),
    ],
    ids=["large", "bytes", "inline"],
)
def test_a_rule_that_could_not_be_loaded_again_is_not_saved(job, tmp_path, text, pattern, why):
    (settings := tmp_path / "s.toml").write_text(text)
    assert why in trialdesk("grep", pattern, job, "--save", "x", "--config", settings).stderr
    assert settings.read_text() == text


def test_the_usual_settings_are_not_replaced_while_others_are_in_use(job, tmp_path):
    trialdesk("grep", "ls", job, "--save", "lists")
    (other := tmp_path / "s.toml").write_text("")
    assert trialdesk("export", job, "--config", other, "-o", load_settings(None).source).returncode == 1


def test_a_stray_log_makes_no_trial_of_the_home_folder(job, private_home):
    (private_home / "trial.log").write_text("")
    assert trialdesk("note", job / "t0__job-m-1", "odd").returncode == 0


def test_grep_tags_a_trial_whose_result_has_local_times(tmp_path):
    def local(start, end):
        return {"started_at": iso(START + 7200 + start)[:19], "finished_at": iso(START + 7200 + end)[:19]}

    times = {**local(-10, 160), "agent_execution": local(0, 60), "environment_setup": None, "verifier": None}
    trial = trial_folder(tmp_path / "job/t__1", bash("ls"), answer(), reward=1, **times)
    assert load_trial(trial).result.started_at == START - 10
    assert trialdesk("grep", "ls", trial, "--tag", "seen").stderr == "trialdesk: tagged 1 trial with seen\n"


def test_one_trial_that_cannot_be_tagged_stops_no_other(job):
    notebook_for(load_trial(job / "t0__job-m-1"), Settings()).path.mkdir(parents=True)
    result = trialdesk("grep", "ls", job, "--tag", "seen")
    assert result.returncode == 1 and "1 trial could not be tagged" in result.stderr and "1 of 1 pass" in result.stdout
    assert review_of(job / "t1__job-m-1").notes


def test_grep_takes_its_part_from_the_pattern_too(job):
    assert "1 of 1 loss" in trialdesk("grep", "in:command ls", job, "--save", "lists").stdout
    assert "0 of 1 loss" in trialdesk("grep", "in:output ls", job).stdout
    assert [(rule.part, rule.matches) for rule in load_settings(None).rules] == [("command", "ls")]
    assert "different parts" in trialdesk("grep", "in:command ls", job, "--in", "output").stderr
