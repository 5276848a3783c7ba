import os
import random
from types import SimpleNamespace

import pytest

from parsers.trial import TrialReader, load_trial
from tests.build import bash, first_is_quick, review_of, stream_file
from tests.samples import copy_of, sample


@pytest.mark.parametrize("name", first_is_quick(["MVirB8r", "2kFgcpe", "g36F5TQ"]))
def test_a_stream_followed_in_arbitrary_pieces_equals_the_one_loaded_whole(tmp_path, name):
    data, path = (sample(name) / "agent/pi.txt").read_bytes(), tmp_path / "pi.txt"
    ends = [index for index, byte in enumerate(data) if byte == 10]
    chance = random.Random(name)
    cuts = sorted({*chance.sample(range(ends[0], len(data)), 40), *chance.sample(ends, 15), len(data)})
    reader, counts = TrialReader(path), []
    for start, end in zip([0, *cuts], cuts, strict=False):
        with path.open("ab") as file:
            file.write(data[start:end])
        assert reader.changed()
        counts.append(len((followed := reader.read()).calls))
    assert followed == load_trial(path)
    assert counts == sorted(counts) and not reader.changed()


def test_only_the_new_part_is_read(tmp_path):
    path = stream_file(tmp_path / "pi.txt", bash("first" + " " * 300), bash("second"))
    reader = TrialReader(path)
    reader.read()
    path.write_bytes(path.read_bytes().replace(b"second", b"SECOND") + b"stderr\n")
    assert reader.read().calls[1].command == "second"


def test_a_replaced_file_is_read_afresh(tmp_path):
    reader = TrialReader(stream_file(tmp_path / "pi.txt", bash("a"), bash("b")))
    reader.read()
    stream_file(tmp_path / "pi.txt", bash("c"))
    assert [call.command for call in reader.read().calls] == ["c"]


def test_a_running_trial_is_not_hung_or_unfinished_until_it_is_abandoned(tmp_path, monkeypatch):
    folder = copy_of("2kFgcpe", tmp_path, sessions=False)
    (folder / "result.json").unlink()
    data = (folder / "agent/pi.txt").read_bytes()
    (folder / "agent/pi.txt").write_bytes(
        data[: data.index(b'"tool_execution_start"', data.index(b"First the row")) + 9]
    )
    stopped_at = load_trial(folder).session.span[1]
    monkeypatch.setattr("parsers.running.time", SimpleNamespace(time=lambda: stopped_at + 60))
    for path in folder.rglob("*"):
        os.utime(path, (stopped_at, stopped_at))
    running = review_of(folder)
    assert (running.trial.running, running.trial.calls[-1].state, running.warnings) == (True, "open", ())
    assert not {"unfinished-call", "post-session-hang"} & {finding.rule for finding in running.findings}
    for path in folder.rglob("*"):
        os.utime(path, (1e9, 1e9))
    assert "unfinished-call" in {finding.rule for finding in review_of(folder).findings}
