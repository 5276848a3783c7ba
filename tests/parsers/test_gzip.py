"""Gzipped transcripts, and archives."""

import gzip
import shutil
import zlib

import pytest

from parsers.discover import discover
from parsers.files.text import InputError
from parsers.trial import load_trial
from tests.build import answer, atif_file, bash, session_file, stream_file, trial_folder
from tests.samples import copy_of, lone_stream, sample

PROMPT = {"source": "user", "message": "Do it."}


def packed(path, keep=False):
    target = path.with_name(path.name + ".gz")
    target.write_bytes(gzip.compress(path.read_bytes()))
    if not keep:
        path.unlink()
    return target


def told(trial):
    calls = [(call.n, call.id, call.state, call.duration, call.output.read()) for call in trial.calls]
    return trial.name, trial.keys, trial.usage, trial.warnings, calls


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("name", ["MVirB8r", "g36F5TQ"])
@pytest.mark.parametrize("removed", [(), ("pi.txt",), ("pi.txt", "*.jsonl")], ids=["stream", "sessions", "atif"])
def test_a_trial_reads_the_same_gzipped(tmp_path, name, removed, keep):
    folder = copy_of(name, tmp_path)
    for path in [path for pattern in removed for path in folder.rglob(pattern)]:
        path.unlink()
    expected = told(load_trial(folder))
    for path in list((folder / "agent").rglob("*.*")):
        packed(path, keep)
    files = set(folder.rglob("*"))
    assert told(load_trial(folder)) == expected
    assert set(folder.rglob("*")) == files


@pytest.mark.parametrize("name", ["pi.txt", "trajectory.json", "pi/sessions/*09ff.jsonl"])
def test_so_does_a_lone_transcript_with_its_companions(tmp_path, name):
    folder = shutil.copytree(sample("g36F5TQ") / "agent", tmp_path / "loose")
    path = next(folder.glob(name))
    expected = told(load_trial(path))
    for each in list(folder.rglob("*.*")):
        packed(each)
    assert told(load_trial(path.with_name(path.name + ".gz"))) == expected


def test_a_large_output_is_fetched_from_it(tmp_path):
    text = "a line of output\n" * 400_000
    path = packed(stream_file(tmp_path / "pi.txt", bash("a", text), bash("b", text.upper())))
    assert [call.output.read() for call in reversed(load_trial(path).calls)] == [text.upper(), text]


def test_a_continuation_is_found_gzipped(tmp_path):
    packed(atif_file(tmp_path / "t.cont-1.json", {"source": "agent", "message": "Done."}))
    path = packed(atif_file(tmp_path / "t.json", PROMPT, continued_trajectory_ref="t.cont-1.json"))
    assert list(discover(tmp_path)) == [path]
    assert load_trial(path).session.ending.text == "Done."


def test_a_scan_counts_each_once(tmp_path):
    both = atif_file(tmp_path / "a.json", PROMPT)
    packed(both, keep=True)
    alone = packed(session_file(tmp_path / "b.jsonl", bash("ls")))
    stream = packed(stream_file(tmp_path / "c/pi.txt", bash("ls")))
    folder = trial_folder(tmp_path / "d__1", reward=1)
    packed(atif_file(folder / "trajectory.json", PROMPT))
    assert list(discover(tmp_path)) == [both, alone, stream, folder]
    assert load_trial(folder).session.id == "atif-1"


@pytest.mark.parametrize(("tail", "damage"), [(b"", "a gzip file that is cut short"), (b"\xff", "a corrupt gzip file")])
def test_damage_loses_nothing_that_comes_before_it(tmp_path, tail, damage):
    path = lone_stream("2kFgcpe", tmp_path)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:80]) + b'{"type":"message_end","message":')
    expected = told(load_trial(path))[-1]
    packer = zlib.compressobj(wbits=31)
    path.write_bytes(packer.compress(path.read_bytes()) + packer.flush(zlib.Z_FULL_FLUSH) + tail)
    trial = load_trial(path)
    assert expected and told(trial)[-1] == expected
    assert f"pi.txt is {damage}; what could be unpacked was read" in trial.warnings


def test_a_wrong_checksum_is_a_warning(tmp_path):
    path = packed(atif_file(tmp_path / "t.json", PROMPT))
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    assert load_trial(path).warnings == ("t.json.gz is a corrupt gzip file; what could be unpacked was read",)


@pytest.mark.parametrize("kept", [2, 12, 60])
def test_a_cut_that_leaves_no_transcript_is_named_as_the_cause(tmp_path, kept):
    folder = trial_folder(tmp_path / "t__1", reward=0)
    path = packed(atif_file(folder / "agent/trajectory.json", PROMPT))
    path.write_bytes(path.read_bytes()[:kept])
    assert load_trial(folder).unreadable.startswith("agent/trajectory.json.gz is a gzip file that is cut short")


def test_one_that_unpacks_past_the_limit_is_refused_and_still_listed(tmp_path, monkeypatch):
    monkeypatch.setattr("parsers.files.spool.MAX_SPOOLED", 1 << 20)
    path = packed(session_file(tmp_path / "s.jsonl", bash("ls", "x" * (2 << 20)), answer()))
    assert list(discover(tmp_path)) == [path]
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        load_trial(path)


@pytest.mark.parametrize("kind", ["tar", "gztar", "bztar", "xztar", "zip"])
def test_an_archive_is_to_be_unpacked_whatever_its_name(tmp_path, kind):
    stream_file(tmp_path / "job/pi.txt", bash("ls"))
    archive = tmp_path / shutil.make_archive(str(tmp_path / "runs"), kind, tmp_path / "job")
    with pytest.raises(InputError, match="is an archive: unpack it"):
        list(discover(archive))
    with pytest.raises(InputError, match="unpack it"):
        load_trial(archive.rename(tmp_path / "runs.txt"))
    assert list(discover(tmp_path)) == [tmp_path / "job/pi.txt"]
