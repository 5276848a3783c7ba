import json
import shutil

import pytest

from parsers.trial import load_trial
from tests.build import START, answer, bash, iso, tool, trial_folder
from tests.samples import case

TIMEOUT = "AgentTimeoutError"


def durations(folder):
    return [(call.duration.timing, round(call.duration.seconds or 0)) for call in load_trial(folder).calls]


def test_a_call_with_no_result_ran_at_least_until_the_kill(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("./a", None), agent_secs=902, exception=TIMEOUT)
    assert durations(folder) == [("at-least", 900)]


@pytest.mark.parametrize(
    "batch, expected",
    [
        ([tool("read", None, path="a"), bash("./a", None)], ["at-most", "at-least"]),
        ([bash("./a", None), bash("./b", None)], ["at-most", "at-most"]),
        ([bash("./a", None, timeout=30)], ["at-most"]),
    ],
)
def test_only_a_call_that_must_have_been_running_has_a_lower_bound(tmp_path, batch, expected):
    folder = trial_folder(tmp_path / "t__1", batch, agent_secs=902, exception=TIMEOUT)
    assert [timing for timing, _ in durations(folder)] == expected


def test_a_missing_result_that_the_session_outlived_proves_nothing(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("./a", None), bash("ls"), agent_secs=900, exception=TIMEOUT)
    assert durations(folder)[0] == ("unknown", 0)


def test_the_response_that_was_awaited_at_the_kill_is_a_step(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("./a", secs=8), agent_secs=610, exception=TIMEOUT)
    last = load_trial(folder).session.steps[-1]
    assert (last.kind, last.response.timing, round(last.response.seconds)) == ("response", "at-least", 600)


@pytest.mark.parametrize("exception, late", [(TIMEOUT, [False, False, True]), ("", [False, False, False])])
def test_calls_after_the_limit_are_too_late(tmp_path, exception, late):
    steps = bash("./a", secs=40), bash("./b", secs=40), bash("./c")
    folder = trial_folder(tmp_path / "t__1", *steps, agent_secs=60, exception=exception)
    assert [call.too_late for call in load_trial(folder).calls] == late


def test_an_empty_response_with_no_tokens_is_no_final_answer(tmp_path):
    empty = {**answer("", model_secs=90), "tokens": 0}
    session = load_trial(trial_folder(tmp_path / "t__1", bash("ls"), empty, agent_secs=900, exception=TIMEOUT)).session
    assert session.ending.kind == "cut-off"
    assert (session.steps[-1].text, round(session.steps[-1].response.seconds)) == ("The response was empty.", 90)


def test_a_command_outlasts_a_poll_that_never_returned(tmp_path):
    folder = shutil.copytree(case("codex-poll"), tmp_path / "t__1")
    (folder / "agent/trajectory.json").unlink()
    rollout = next(folder.rglob("rollout-*.jsonl"))
    lines = rollout.read_text().splitlines(keepends=True)
    first_poll = next(number for number, line in enumerate(lines) if "write_stdin" in line)
    rollout.write_text("".join(lines[: first_poll + 1]))
    trial = load_trial(folder)
    started = trial.calls[6]
    assert started.duration.timing == "at-least"
    assert started.duration.seconds == trial.result.agent_spans[0][1] - started.started_at > 190


def test_a_response_that_stopped_for_a_call_and_has_none_is_no_answer(tmp_path):
    folder = trial_folder(tmp_path / "t__1", bash("ls"), answer("Now I will write it:", stop="toolUse"))
    assert load_trial(folder).session.ending.kind == "cut-off"


@pytest.mark.parametrize(
    "hours, zone, moved", [(-8, "", True), (5.75, "", True), (-8, "Z", False), (-8.1, "", False), (-48, "", False)]
)
def test_harbors_local_times_are_moved_to_the_sessions_clock(tmp_path, hours, zone, moved):
    def local(at):
        return iso(START + hours * 3600 + at).removesuffix("+00:00") + zone

    folder = trial_folder(tmp_path / "t__1", bash("ls"), answer())
    phase = {"started_at": local(-1), "finished_at": local(30)}
    (folder / "result.json").write_text(json.dumps({**phase, "agent_execution": phase}))
    assert (load_trial(folder).result.agent_spans == ((START - 1, START + 30),)) == moved
