"""The program in a pseudo-terminal: signals, encodings and crashes."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest

from tests.build import answer, bash, command, review_of, session_file
from tests.samples import ROOT, RUNS, sample
from tests.tui.driving import PATIENCE

pytestmark = pytest.mark.slow

TRIAL = sample("2kFgcpe")
LEAVES_THE_APP_SCREEN = b"\x1b[?1049l"


class Terminal:
    def __init__(self, arguments, environment):
        self.fd, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        self.modes_before = termios.tcgetattr(self.fd)
        environment = {**os.environ, "TERM": "xterm-256color", **environment}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(arguments, env=environment, process_group=0, **streams)  # As a shell does.
        os.close(theirs)
        self.output = b""

    def read(self):
        assert select.select([self.fd], [], [], PATIENCE)[0], self.output[-2000:]
        try:
            data = os.read(self.fd, 1 << 16)
        except OSError:  # As Linux reports that the program has closed it.
            data = b""
        self.output += data
        return data

    def sees(self, text):
        while text not in self.output:
            assert self.read(), self.output[-2000:]

    def type(self, keys):
        os.write(self.fd, keys)

    def end(self):
        while self.read():
            continue
        return self.process.wait(PATIENCE)


@contextmanager
def running(arguments, **environment):
    terminal = Terminal(arguments, environment)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.fd)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_gives_the_terminal_back(number):
    with running(command(TRIAL)) as terminal:
        terminal.sees(b"sqlite3")
        terminal.process.send_signal(number)
        assert terminal.end() == 128 + number
        assert termios.tcgetattr(terminal.fd) == terminal.modes_before
    assert LEAVES_THE_APP_SCREEN in terminal.output and b"\x1b[?1003l" in terminal.output


def test_ctrl_c_on_an_idle_screen_quits():
    with running(command(TRIAL)) as terminal:
        terminal.sees(b"quadratic")
        terminal.type(b"\x03")
        assert terminal.end() == 0
        assert termios.tcgetattr(terminal.fd) == terminal.modes_before


def test_ctrl_z_gives_the_terminal_back_until_the_app_is_resumed():
    with running(command(TRIAL)) as terminal:
        terminal.sees(b"quadratic")
        terminal.type(b"\x1a")
        terminal.sees(LEAVES_THE_APP_SCREEN)
        assert os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED)[1])
        assert termios.tcgetattr(terminal.fd) == terminal.modes_before
        terminal.output = b""
        terminal.process.send_signal(signal.SIGCONT)
        terminal.sees(b"quadratic")
        terminal.type(b"q")
        assert terminal.end() == 0


def test_the_app_ends_when_its_terminal_is_closed():
    with running(command(TRIAL)) as terminal:
        terminal.sees(b"sqlite3")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), terminal.fd)
        terminal.process.send_signal(signal.SIGHUP)
        assert terminal.process.wait(PATIENCE) != 0


def test_keys_typed_before_the_app_has_started():
    with running(command(RUNS)) as terminal:
        terminal.type(b"\r]abad query\r\x1b[27urq")
        assert terminal.end() == 0
    review = review_of(TRIAL)
    assert [(each.place, each.note.text) for each in review.notes] == [("call 13", "bad query")]
    assert review.annotations.reviewed


@pytest.mark.parametrize("arguments", [["show", TRIAL], ["export", TRIAL], ["scan", RUNS], ["sql", TRIAL], ["--help"]])
def test_commands_on_a_latin_1_terminal(arguments):
    with running(command(*arguments), PYTHONIOENCODING="latin-1") as terminal:
        assert terminal.end() == 0
    assert b"\\u2" not in terminal.output and b"\xe2" not in terminal.output and len(terminal.output) > 300


def test_the_app_on_a_latin_1_terminal():
    with running(command(TRIAL), PYTHONIOENCODING="latin-1") as terminal:
        terminal.sees(b"ERR ? FAIL")
        terminal.type(b"Aplain\rq")
        assert terminal.end() == 0
    assert b"\\u2" not in terminal.output and review_of(TRIAL).notes[0].note.text == "plain"


@pytest.mark.parametrize(
    ("broken", "keys"),
    [
        ("tui.screens.trial.panes.verifier.VerifierPane.detail", b"4"),
        ("tui.screens.trial.panes.notes.NoteRows.header", b"5"),
        ("tui.screens.trial.tabs.holds_text", b"/x\r"),
    ],
    ids=["in an action", "in drawing", "in a job"],
)
def test_a_crash_is_one_line_and_a_report(tmp_path, private_home, broken, keys):
    path = session_file(tmp_path / "s.jsonl", bash("echo untrusted"), answer())
    program = f"""
import sys; sys.path.insert(0, {str(ROOT)!r})
import tui.cli, tui.screens.trial.tabs
def fail(*_):
    local = "sec" + "ret"
    raise KeyError("on purpose")
{broken} = fail
tui.cli.main()
"""
    with running([sys.executable, "-c", program, str(path)]) as terminal:
        terminal.sees(b"untrusted")
        terminal.type(keys)
        assert terminal.end() == 1
    last_words = terminal.output.rpartition(LEAVES_THE_APP_SCREEN)[2].decode()
    assert "hit a bug" in last_words and "on purpose" in last_words and last_words.count("\n") == 1
    (report,) = private_home.rglob("crash-*.txt")
    assert "in fail" in report.read_text() and "secret" not in report.read_text() + last_words
