"""What a trial says when it has files and no session."""

import pytest

from parsers.trial import load_trial
from tests.build import answer, atif_file, bash, session_file, trial_folder


def put(folder, sizes):
    for name, size in sizes.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x" * size)


@pytest.fixture
def folder(tmp_path):
    return trial_folder(tmp_path / "t__1", reward=0)


def test_the_largest_files_are_named_and_it_is_no_error(folder):
    put(folder / "agent", {"a.sh": 1, "b.txt": 30, "c.txt": 2, "logs/d.jsonl": 40, "e.cast": 20})
    trial = load_trial(folder)
    expected = "agent/ holds files, but none could be read as a transcript: logs/d.jsonl, b.txt, e.cast and 2 more"
    assert (trial.warnings, trial.unreadable) == ((expected,), "")


def test_an_empty_folder_is_no_warning(folder):
    (folder / "agent/setup").mkdir(parents=True)
    assert load_trial(folder).warnings == ()


def test_nor_is_a_trial_that_is_still_running(folder):
    (folder / "result.json").unlink()
    put(folder / "agent", {"install.sh": 1})
    trial = load_trial(folder)
    assert (trial.running, trial.warnings) == (True, ())


def test_nor_a_trial_whose_transcript_is_among_the_artifacts(folder):
    put(folder / "agent", {"install.sh": 1})
    atif_file(folder / "artifacts/trajectory.json", {"source": "user", "message": "Do it."})
    assert load_trial(folder).warnings == ()


def test_a_trial_with_only_a_config_still_opens(folder):
    (folder / "result.json").unlink()
    (folder / "config.json").write_text('{"trial_name": "t__1"}')
    (folder / "verifier/reward.txt").write_text("0")
    put(folder / "agent", {"other.txt": 1})
    assert load_trial(folder).warnings == ("agent/ holds files, but none could be read as a transcript: other.txt",)


def test_a_damaged_transcript_is_an_error_and_is_told_once(folder):
    put(folder / "agent", {"pi.txt": 0, "install.sh": 1})
    trial = load_trial(folder)
    assert (trial.warnings, trial.unreadable) == (("agent/pi.txt is empty",), "agent/pi.txt is empty")


def test_it_is_no_error_where_another_transcript_serves(folder):
    put(folder / "agent", {"pi.txt": 0})
    session_file(folder / "agent/s.jsonl", bash("a"))
    trial = load_trial(folder)
    assert (trial.warnings, trial.unreadable) == (("agent/pi.txt is empty",), "")


def test_a_damaged_result_is_the_error_before_a_damaged_transcript(folder):
    put(folder, {"result.json": 0, "agent/pi.txt": 0, "verifier/test-stdout.txt": 1})
    assert load_trial(folder).unreadable == "result.json is empty"


def test_a_subagents_transcript_is_not_called_unreadable(folder):
    session_file(folder / "agent/child.jsonl", bash("a"), parentSession="/logs/root.jsonl")
    assert load_trial(folder).warnings == ("agent/ holds transcripts of subagents only: child.jsonl",)


def test_only_the_step_that_lacks_a_transcript_is_named(folder):
    session_file(folder / "steps/one/agent/s.jsonl", bash("a"), answer())
    put(folder, {"steps/two/agent/other.txt": 1, "agent/install.sh": 1})
    expected = "steps/two/agent/ holds files, but none could be read as a transcript: other.txt"
    assert load_trial(folder).warnings == (expected,)
