"""Jobs as they arrive from a clone, a download cache or a zip file."""

import shutil

import pytest

from parsers.discover import discover
from parsers.trial import load_trial
from tests.build import answer, bash, session_file, trialdesk
from tests.jobs import job_of, json_lines, run
from tests.samples import ROOT, as_links
from tests.tui.driving import opened

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 81234\n"
TRANSCRIPTS = ("agent/pi.txt", "agent/pi/a.jsonl", "trajectory.json", "artifacts/trajectory.json", "agent/codex.txt")


def unread_of(trial):
    return [(each.file, each.why) for each in load_trial(trial).unread]


def without_its_transcript(job, name, text):
    trial = run(job, "gone", 0)
    shutil.rmtree(trial / "agent/pi")
    (trial / name).parent.mkdir(parents=True, exist_ok=True)
    (trial / name).write_text(text)
    return trial


@pytest.mark.parametrize("name", TRANSCRIPTS)
@pytest.mark.parametrize(("text", "why"), [(POINTER, "is a Git LFS pointer"), ("", "is empty")])
def test_every_answer_about_many_trials_counts_the_unread(tmp_path, name, text, why):
    job, other = job_of(tmp_path / "one", "f p"), job_of(tmp_path / "two", "p f")
    without_its_transcript(job, name, text)
    why = f"the transcript {why}"
    for command in (["score", job], ["scan", job], ["export", job], ["compare", job, other]):
        assert f"1 of 3 trials could not be read in full: {why}." in trialdesk(*command).stdout
    assert f"1 of 1 loss (100%), 1 of 1 pass (100%); 1 trial not searched: {why}" in trialdesk("grep", "ls", job).stdout
    assert f"gone__one-m-1 was not searched: {why}" in trialdesk("grep", "ls", job, "--json").stderr
    assert why in trialdesk("grep", "ls", job, "--filter", "rule:loop").stderr
    assert why in trialdesk("scan", job, "--json", "--filter", "rule:loop").stderr
    assert "2 of 2 losses" in trialdesk("grep", "in:verifier total", job).stdout
    assert why in trialdesk("score", job, "--filter", "rule:loop").stdout
    (score,) = json_lines(trialdesk("score", job, "--json"))
    assert (score["unread"], score["unread_why"]) == (1, {why: 1})
    (row,) = json_lines(trialdesk("scan", job, "--json", "--filter", "is:unread"))
    assert row["unread"] == [{"file": name, "why": why}]


@pytest.mark.parametrize(
    ("name", "what"),
    [
        ("result.json", "result.json"),
        ("trial.log", "trial.log"),
        ("agent/trajectory.cont-1.json", "a part of the transcript"),
        ("verifier/test-stdout.txt", "the tests' output"),
        ("agent/recording.cast", "a part of the transcript"),
    ],
)
def test_a_pointer_in_place_of_another_file(tmp_path, name, what):
    trial = run(tmp_path / "job", "a", 0)
    (trial / name).write_text(POINTER)
    assert unread_of(trial) == [(name, f"{what} is a Git LFS pointer")]
    assert load_trial(trial).warnings == (f"{name} is a Git LFS pointer: `git lfs pull` fetches the file",)


def test_one_step_of_several_with_no_transcript(tmp_path):
    trial = run(tmp_path / "job", "a", 0)
    shutil.rmtree(trial / "agent")
    session_file(trial / "steps/one/agent/pi/a.jsonl", bash("ls"), answer())
    (trial / "steps/two/agent").mkdir(parents=True)
    (trial / "steps/two/agent/trajectory.json").write_text("")
    assert unread_of(trial) == [("steps/two/agent/trajectory.json", "the transcript is empty")]
    assert "was not searched in full" in trialdesk("grep", "ls", trial).stderr


def test_a_format_that_we_do_not_know_is_not_called_damaged(tmp_path):
    trial = without_its_transcript(tmp_path / "job", "agent/trajectory.json", '{"history": [{"role": "user"}]}')
    assert unread_of(trial) == [("agent/trajectory.json", "the transcript was not understood")]


def test_a_bug_of_ours_is_not_blamed_on_the_trial(tmp_path, monkeypatch):
    run(tmp_path / "job", "a", 0)
    monkeypatch.setattr("review.jobs.scan.row_of_trial", lambda *_: 1 / 0)
    assert json_lines(trialdesk("score", tmp_path, "--json"))[0]["unread_why"] == {"the review failed": 1}


def test_grep_names_why_a_file_could_not_be_opened(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"PK\x03\x04")
    (tmp_path / "b.txt").write_text("no events here")
    assert "is an archive" in trialdesk("grep", "ls", tmp_path / "a.txt").stderr
    assert "b.txt is not a transcript" in trialdesk("grep", "ls", tmp_path / "b.txt").stderr


def test_a_loose_pointer_is_counted_too(tmp_path):
    session_file(tmp_path / "a.jsonl", bash("ls"), answer())
    (tmp_path / "b.jsonl").write_text(POINTER)
    assert "1 of 2 trials could not be read in full: the transcript is a Git" in trialdesk("scan", tmp_path).stdout


def test_an_agent_that_never_has_a_transcript_is_not_unread(tmp_path):
    trial = run(tmp_path / "job", "a", 1, agent_info={"name": "oracle"})
    shutil.rmtree(trial / "agent/pi")
    (trial / "agent/oracle.txt").write_text("")
    assert load_trial(trial).unread == ()


async def test_the_board_and_its_search_count_the_unread(tmp_path):
    without_its_transcript(job_of(tmp_path / "job", "f p"), "agent/pi.txt", POINTER)
    async with opened(tmp_path / "job") as user:
        assert "1 of 3 trials could not be read in full: the transcript is a Git LFS pointer" in user.screen
        await user.press("/", *"ls", "enter")
        assert "1 trial not searched: the transcript is a Git LFS pointer" in user.screen


@pytest.mark.parametrize("shard", [0, 2])
def test_a_job_of_links_into_a_store_reads_as_the_job_does(tmp_path, shard):
    job = ROOT / "demo_runs/made-up-1"
    plain, linked = (json_lines(trialdesk("scan", each, "--json")) for each in (job, as_links(job, tmp_path, shard)))
    assert [{**row, "path": ""} for row in linked] == [{**row, "path": ""} for row in plain]


@pytest.mark.parametrize("is_cached", [False, True])
@pytest.mark.parametrize("name", ["agent/pi.txt", "agent/b.jsonl", "verifier/ctrf.json", "verifier/test-stdout.txt"])
def test_a_link_that_an_agent_left_is_not_followed(tmp_path, name, is_cached):
    job = job_of(tmp_path / "job", "f")
    (trial,) = (as_links(job, tmp_path / "cache") if is_cached else job).iterdir()
    outside = session_file(tmp_path / "home/file", bash("private"), answer())
    if name.endswith("ctrf.json"):
        outside.write_text('{"results": {"tests": [{"name": "private", "status": "failed"}]}}')
    shutil.rmtree(trial / "agent/pi")
    (trial / name).unlink(missing_ok=True)
    (trial / name).symlink_to(outside)
    shown = trialdesk("show", trial, "--json").stdout
    assert "private" not in shown and "leads out of the trial's folder" in shown


def test_a_record_that_leads_to_some_other_file_opens_no_store(tmp_path):
    trial = run(tmp_path / "job", "a", 0)
    (tmp_path / "home").mkdir()
    for name in ("config.json", "verifier/test-stdout.txt"):
        (outside := tmp_path / "home" / name.replace("/", "-")).write_text('{"auths": "private"}')
        (trial / name).unlink(missing_ok=True)
        (trial / name).symlink_to(outside)
    assert load_trial(trial).verifier.output == ""


def test_a_linked_job_has_the_jobs_beside_it_and_beside_its_link(tmp_path):
    lost = run(tmp_path / "disk/one", "a", 0)
    beside_it, beside_the_link = run(tmp_path / "disk/two", "a", 1), run(tmp_path / "far/three", "a", 1)
    (tmp_path / "jobs").mkdir()
    for trial in (lost, beside_the_link):
        (tmp_path / "jobs" / trial.parent.name).symlink_to(trial.parent)
    (shown,) = json_lines(trialdesk("show", tmp_path / "jobs/one" / lost.name, "--json"))
    assert {each["trial"] for each in shown["contrast"]} == {beside_it.name, beside_the_link.name}


def test_what_a_zip_file_from_macos_adds_is_no_trial(tmp_path):
    trial = run(tmp_path / "job", "a", 0)
    for name in ("agent/._pi.txt", "verifier/._test-stdout.txt", "._result.json"):
        for folder in (tmp_path / "__MACOSX/job" / trial.name, trial):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(b"\x00\x05\x16\x07Mac OS X")
    (tmp_path / "__MACOSX/job" / trial.name / "trial.log").write_text("")
    assert list(discover(tmp_path)) == [trial] and not load_trial(trial).warnings
