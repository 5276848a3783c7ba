import shutil

import pytest

from benchmarks.generate import write_family, write_sidechains
from parsers.trial import load_trial
from tests.build import START, answer, bash, session_file, tool, trial_folder
from tests.samples import FORMATS, needs_shared, real, sample


def family(trial):
    return [(child.status, [call.n for call in child.session.calls]) for child in trial.children]


def test_a_forked_childs_copy_of_its_parent_counts_once():
    trial = load_trial(sample("MVirB8r"))
    assert [(child.role, child.exit_code, len(child.session.calls)) for child in trial.children] == [
        ("planner", 1, 22),
        ("planner", 0, 1),
        ("worker", 0, 3),
        ("reviewer", 0, 3),
    ]
    assert [call.n for call in trial.calls[:3]] == ["1", "1.1", "1.2"]


@needs_shared
@pytest.mark.parametrize("with_sessions", [True, False])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("0.80.3/subagent-single", [("ok", ["1.1"]), ("failed", ["2.1"])]),
        ("0.80.3/subagent-parallel", [("ok", ["1.1"]), ("ok", ["1.2"]), ("failed", ["1.3"])]),
        ("0.80.3/subagent-chain", [("ok", ["1.1"]), ("ok", ["1.2"])]),
        ("0.80.3/subagent-async", [("ok", ["1.1"])]),
        ("1.10.0/subagent-single", [("ok", ["1.1"]), ("failed", ["2.1"])]),
        ("1.10.0/subagent-parallel", [("ok", ["1.1"]), ("ok", ["1.2"])]),
        ("1.10.0/subagent-chain", [("ok", ["1.1"]), ("ok", ["1.2"])]),
        ("1.10.0/subagent-async", [("ok", ["1.1"])]),
    ],
)
def test_the_recorded_subagents(name, expected, with_sessions, tmp_path):
    path = FORMATS / name / "pi.txt"
    trial = load_trial(path if with_sessions else tmp_path / shutil.copy(path, tmp_path))
    if with_sessions or (name.startswith("0.80") and "async" not in name):
        assert family(trial) == expected
    assert [child.status for child in trial.children] == [status for status, _ in expected]
    assert {call.tool for call in trial.session.calls} <= {"subagent", "bash"}


@needs_shared
@pytest.mark.parametrize("name", ["TC9qCBH", "CQxrgXW", "mP94QaX"])
def test_every_child_linked_by_parent_session_is_placed(name):
    files = list(real(name).glob("agent/sessions/2026*.jsonl"))
    assert len({child.session.id for child in load_trial(real(name)).children}) == len(files)


def test_a_child_that_no_result_names_is_placed_by_its_start(tmp_path):
    steps = tool("Agent", secs=30, prompt="first"), tool("Agent", out=None, prompt="second")
    folder = trial_folder(tmp_path / "t__1", *steps)
    parent = {"parentSession": "/logs/agent/pi/sessions/root.jsonl"}
    session_file(folder / "agent/x/b.jsonl", bash("two"), id="b", start=START + 35, **parent)
    session_file(folder / "agent/x/a.jsonl", bash("one"), answer(), id="a", start=START + 3, **parent)
    assert [(call.n, call.command) for call in load_trial(folder).calls if call.command] == [
        ("1.1", "one"),
        ("2.1", "two"),
    ]


@pytest.mark.parametrize("route", ["absolute", "dot-dot", "link"])
def test_a_path_in_a_transcript_is_not_followed_out_of_the_trial(tmp_path, route):
    outside = session_file(tmp_path / "other.jsonl", bash("secret"), id="other", parentSession="root.jsonl")
    named = {"absolute": str(outside), "dot-dot": "/logs/agent/../../other.jsonl", "link": "/logs/agent/other.jsonl"}
    details = {"results": [{"agent": "a", "exitCode": 0, "sessionFile": named[route]}]}
    folder = trial_folder(tmp_path / "t__1", tool("subagent", details=details, agent="a"))
    if route == "link":
        (folder / "agent/other.jsonl").symlink_to(outside)
    assert [call.tool for call in load_trial(folder).calls] == ["subagent"]


@pytest.mark.parametrize("write", [write_family, write_sidechains])
def test_each_of_many_unnamed_children_goes_under_its_own_call(tmp_path, write):
    calls = load_trial(write(tmp_path / "t", 150)).calls
    assert [(call.n, call.command) for call in calls if call.command] == [
        (f"{n + 1}.1", f"ls part_{n}") for n in range(150)
    ]
