"""A transcript on standard input, and an archive, on each command."""

import gzip
import json
import os
import shlex
import shutil
import subprocess

import pytest

from tests.build import atif_file, bash, command, stream_file, trialdesk
from tests.samples import sample
from tests.tui.test_terminal import running

pytestmark = pytest.mark.slow

STREAM = sample("2kFgcpe") / "agent/pi.txt"


def piped(data, *args, **options):
    done = subprocess.run(command(*args), input=data, capture_output=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def in_bash(line):
    return ["bash", "-c", line.format(trialdesk=shlex.join(command()), stream=shlex.quote(str(STREAM)))]


@pytest.mark.parametrize(("name", "pack"), [("-", bytes), ("-", gzip.compress), ("/dev/stdin", bytes)])
def test_it_is_reviewed_as_the_file_is_and_leaves_nothing(tmp_path, name, pack):
    expected = json.loads(trialdesk("show", shutil.copy(STREAM, tmp_path), "--json").stdout)
    (temporary := tmp_path / "temporary").mkdir()
    data = pack(STREAM.read_bytes() + (b" " * 1000 + b"\n") * 5000)
    output = piped(data, "show", name, "--json", env={**os.environ, "TMPDIR": str(temporary)})
    assert json.loads(output)["calls"] == expected["calls"]
    assert str(temporary) not in output and not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("args", "text"),
    [(["export", "-"], "stdin"), (["sql", "-", "--raw"], "SELECT"), (["compare", "-", STREAM], "stdin")],
)
def test_each_command_takes_it(args, text):
    assert text in piped(STREAM.read_bytes(), *args)


def test_a_note_on_it_stays_with_the_session():
    piped(STREAM.read_bytes(), "note", "-", "seen in a pipe", "--call", "2")
    (note,) = json.loads(trialdesk("show", STREAM, "--json").stdout)["notes"]
    assert (note["call"], note["text"]) == ("2", "seen in a pipe")


def test_a_scan_never_shows_the_row_of_an_earlier_pipe(tmp_path):
    for model in ("a", "b"):
        path = atif_file(tmp_path / "t.json", {"source": "agent", "message": "Done.", "model_name": model})
        assert json.loads(piped(path.read_bytes(), "scan", "-", "--json"))["model"] == model


def test_a_shell_may_give_two_pipes():
    line = "{trialdesk} compare <(cat {stream}) <(gzip -c {stream})"
    done = subprocess.run(in_bash(line), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "fd/63" in done.stdout and "fd/62" in done.stdout


def test_an_empty_pipe_is_named():
    assert trialdesk("show", "-").stderr == "trialdesk: /dev/stdin is empty\n"


def test_the_app_takes_its_keys_from_the_terminal():
    with running(in_bash("cat {stream} | {trialdesk} -")) as terminal:
        terminal.sees(b"sqlite3")
        terminal.type(b"q")
        assert terminal.end() == 0


def test_a_terminal_is_not_waited_for():
    with running(command("show", "-")) as terminal:
        terminal.sees(b"nothing is piped in")
        assert terminal.end() == 1


@pytest.mark.parametrize("name", ["open", "show", "export", "scan", "sql"])
def test_an_archive_is_to_be_unpacked(tmp_path, name):
    stream_file(tmp_path / "job/pi.txt", bash("ls"))
    archive = shutil.make_archive(str(tmp_path / "saved/runs"), "tar", tmp_path / "job")
    assert trialdesk(name, archive).stderr == f"trialdesk: {archive} is an archive: unpack it, and give the folder\n"


def test_a_folder_with_only_an_archive_says_so(tmp_path):
    (tmp_path / "runs.tar.zst").touch()
    assert "runs.tar.zst is an archive: unpack it" in trialdesk("scan", tmp_path).stderr
