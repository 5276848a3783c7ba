"""A home-made log of events is read where each call has a name, arguments and a result."""

import pytest

from parsers.trial import load_trial
from tests.build import trial_folder, write_lines


def trial_with(tmp_path, events):
    folder = trial_folder(tmp_path / "t__1", reward=0)
    (folder / "agent").mkdir(exist_ok=True)
    write_lines(folder / "agent/events.jsonl", events)
    return load_trial(folder)


@pytest.mark.parametrize(("kind", "name"), [("event", "tool"), ("ev", "op"), ("type", "fn")])
def test_calls_and_their_returns(tmp_path, kind, name):
    events = [
        {kind: "say", "who": "user", "text": "Build it."},
        {kind: "invoke", name: "bash", "params": {"command": "make"}, "say": "Building."},
        {kind: "return", "body": "built"},
        {kind: "say", "text": "Done."},
    ]
    trial = trial_with(tmp_path, events)
    assert [(call.text, call.command, call.output.start) for call in trial.calls] == [("Building.", "make", "built")]
    assert trial.session.ending.text == "Done."


def test_operations_with_no_results_are_no_transcript(tmp_path):
    assert trial_with(tmp_path, [{"op": "add", "args": [n]} for n in range(4)]).session is None
