"""A password that only one of a trial's lesser files names is masked where a report quotes it."""

import json

import pytest

from tests.build import trialdesk
from tests.losses import failure, lost_trial, pytest_output

PASSWORD = "tin-kettle-1987"
NAMED = "x" * 1300 + f" DB_PASSWORD={PASSWORD}"


@pytest.mark.parametrize(
    "files",
    [
        {"analysis.json": json.dumps({"summary": NAMED})},
        {"verifier/inner/notes.out": NAMED},
        {"agent/trajectory.json": NAMED},
    ],
    ids=["the analysis", "a verifier's other file", "an unread transcript"],
)
def test_it_is_learnt_from_the_whole_file(tmp_path, files):
    output = pytest_output(failure("test_login", "assert ok", f"AssertionError: tried {PASSWORD} in vain"))
    trial = lost_trial(tmp_path / "job/a__1", stdout=output, files=files)
    assert PASSWORD in trialdesk("show", trial, "--keep-secrets").stdout
    assert PASSWORD not in trialdesk("export", trial).stdout
