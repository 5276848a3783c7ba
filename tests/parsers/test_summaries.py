"""The fields around the steps of a transcript that is one JSON document."""

import json

import pytest

from parsers.formats.summaries import summaries

RUN = json.dumps({"steps": [{"status": "error"}], "info": {"exit_status": "exit_cost", "stats": {"cost": 0.25}}})
FIELDS = {"info.exit_status": "exit_cost", "info.stats.cost": "0.25"}


def found_in(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return dict(summaries(folder, folder / "agent"))


@pytest.mark.parametrize("name", ["agent/run.traj", "agent/loom.trajectory.json", "agent/history.json", "traj.json"])
def test_the_fields_but_not_the_steps(tmp_path, name):
    assert found_in(tmp_path, {name: RUN}) == {name: FIELDS}


@pytest.mark.parametrize("name", ["agent/config.json", "agent/trajectory-2.json", "agent/child/trajectory.json"])
def test_a_file_that_is_not_of_the_whole_run(tmp_path, name):
    assert found_in(tmp_path, {name: RUN}) == {}


@pytest.mark.parametrize("text", ["", "[1]", RUN[:-5], "[" * 100_000], ids=["empty", "list", "cut", "deep"])
def test_a_file_that_is_no_document_has_no_fields(tmp_path, text):
    assert found_in(tmp_path, {"agent/run.traj": text}) == {"agent/run.traj": {}}


def test_only_the_first_few_are_read(tmp_path):
    assert len(found_in(tmp_path, {f"agent/{name}.traj": RUN for name in "abcde"})) == 3


def test_a_link_out_of_the_trial_is_not_followed(tmp_path):
    (tmp_path / "other.json").write_text(RUN)
    (tmp_path / "trial/agent").mkdir(parents=True)
    (tmp_path / "trial/agent/run.traj").symlink_to(tmp_path / "other.json")
    assert not any(found_in(tmp_path / "trial", {}).values())
