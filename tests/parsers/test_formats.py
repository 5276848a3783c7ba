import pytest

from parsers.discover import discover
from parsers.files.text import InputError
from parsers.formats import registry
from parsers.trial import load_trial
from review.jobs.scan import scan
from review.store.settings import Settings
from tests.build import atif_file, bash, session_file, stream_file, trial_folder

NAMES = ["run.toy", "run.txt", "run.json", "run"]


@pytest.fixture
def with_toy(monkeypatch):
    monkeypatch.setattr(registry, "FORMATS", (*registry.FORMATS, "tests.parsers.toy_format:TOY"))


def toy_file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#toy\nls => a b\nmake => Command exited with code 2\n")
    return path


def commands(path):
    return [call.command for call in load_trial(path).calls]


def test_a_format_that_is_not_listed_is_not_read(tmp_path):
    path = toy_file(tmp_path / "run.txt")
    assert list(discover(tmp_path)) == []
    with pytest.raises(InputError, match="is not a transcript"):
        load_trial(path)


@pytest.mark.parametrize("name", NAMES)
def test_a_new_format_opens_alone(with_toy, tmp_path, name):
    calls = load_trial(toy_file(tmp_path / name)).calls
    assert [(call.kind, call.command, call.exit_code) for call in calls] == [
        ("shell", "ls", None),
        ("shell", "make", 2),
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_new_format_is_found_by_a_scan(with_toy, tmp_path, name):
    path = toy_file(tmp_path / "runs/deep" / name)
    rows = scan(list(discover(tmp_path / "runs")), Settings())
    assert [(row.path, row.error, row.delegated) for row in rows] == [(str(path), None, False)]


@pytest.mark.parametrize("name", [*NAMES, "logs/run.toy"])
def test_a_new_format_is_read_inside_a_trial(with_toy, tmp_path, name):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    path = toy_file(folder / "agent" / name)
    trial = load_trial(folder)
    assert (trial.transcript, trial.warnings) == (path, ())
    assert commands(folder) == commands(path) == ["ls", "make"]
    assert list(discover(tmp_path)) == [folder]


def test_the_highest_priority_is_read(with_toy, tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=1)
    call = {"function_name": "bash", "arguments": {"command": "from atif"}}
    atif_file(folder / "agent/trajectory.json", {"source": "agent", "tool_calls": [call]})
    assert commands(folder) == ["from atif"]
    toy_file(folder / "agent/run.toy")
    assert commands(folder) == ["ls", "make"]
    stream_file(folder / "agent/pi.txt", bash("from pi"))
    assert commands(folder) == ["from pi"]


def test_a_session_saved_in_two_formats_is_one_trial(tmp_path):
    stream = stream_file(tmp_path / "stream.jsonl", bash("a"))
    session_file(tmp_path / "saved.jsonl", bash("a"))
    other = session_file(tmp_path / "other.jsonl", bash("b"), id="session-2")
    assert list(discover(tmp_path)) == [other, stream]


def test_each_format_has_its_own_name_and_priority():
    formats = registry.formats()
    assert len({each.name for each in formats}) == len({each.priority for each in formats}) == len(registry.FORMATS)
