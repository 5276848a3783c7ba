"""A transcript at the root of its trial's folder."""

import shutil

import pytest

from parsers.discover import discover
from parsers.trial import load_trial
from tests.build import atif_file, bash, session_file, stream_file, trial_folder
from tests.samples import case, copy_of

PROMPT = {"source": "user", "message": "Do it."}


@pytest.mark.parametrize("inner", ["", "trajectory.json", "result.json"])
def test_it_is_the_trials_transcript_whatever_is_opened(inner):
    folder = case("root-trajectory")
    trial = load_trial(folder / inner)
    assert (len(trial.calls), trial.folder, trial.warnings) == (1, folder, ())
    assert trial.keys == load_trial(folder).keys


def test_it_counts_once_in_a_scan(tmp_path):
    folder = shutil.copytree(case("root-trajectory"), tmp_path / "job/t")
    assert list(discover(tmp_path)) == [folder]


@pytest.mark.parametrize(("write", "name"), [(stream_file, "pi.txt"), (session_file, "saved.jsonl")])
def test_any_format_may_be_there(tmp_path, write, name):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    write(folder / name, bash("ls"))
    assert len(load_trial(folder).calls) == 1
    assert load_trial(folder / name).result.reward == 1


def test_the_agents_own_folder_comes_first(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    stream_file(folder / "pi.txt", bash("ls"))
    inner = atif_file(folder / "agent/trajectory.json", PROMPT)
    assert load_trial(folder).transcript == inner


def test_a_damaged_one_is_the_trials_error(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    (folder / "trajectory.json").write_text("")
    assert load_trial(folder).unreadable == "trajectory.json is empty"


@pytest.mark.parametrize("session_id", ["atif-1", "unknown", None])
def test_it_keeps_the_keys_of_the_file_alone_and_of_the_folder_alone(tmp_path, session_id):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    before = load_trial(folder).keys + load_trial(atif_file(tmp_path / "a.json", PROMPT, session_id=session_id)).keys
    atif_file(folder / "trajectory.json", PROMPT, session_id=session_id)
    assert set(load_trial(folder).keys) == set(before)


@pytest.mark.parametrize("inner", ["", "pi.txt"])
def test_its_children_move_up_with_it(tmp_path, inner):
    folder = copy_of("g36F5TQ", tmp_path)
    expected = [(call.n, call.id, call.duration) for call in load_trial(folder).calls]
    for path in list((folder / "agent").iterdir()):
        path.rename(folder / path.name)
    assert [(call.n, call.id, call.duration) for call in load_trial(folder / inner).calls] == expected
