"""A call that an agent's own log has twice is one call."""

from parsers.trial import load_trial
from tests.build import trial_folder
from tests.parsers.native_logs import calls, claude_file, output, remark, result, rollout_file, says, user, uses

ID = "call_h2Jd8sKq0LmXw4Tz"


def test_in_a_session_of_claude_code(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=0)
    first = [uses(1, "r1", ID), result(2, ID)]
    claude_file(folder, user(0), *first, uses(3, "r2", "b"), result(4, "b"), *first, says(5, "r3"))
    session = load_trial(folder).session
    assert ([call.id for call in session.calls], session.responses) == ([ID, "b"], 3)


def test_in_a_rollout(tmp_path):
    folder = trial_folder(tmp_path / "t__1", reward=0)
    rollout_file(folder, *[calls(1, ID), output(2, ID)] * 2, remark(3))
    assert [(call.id, call.state) for call in load_trial(folder).calls] == [(ID, "done")]
