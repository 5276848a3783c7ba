"""Running a program as a user would: to its end, or in a pseudo-terminal."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from dataclasses import dataclass
from typing import Self

TRIALDESK = [sys.executable, "-c", "from tui.cli import main; main()"]

_PATIENCE = 300.0
_PEAK = """
import os, sys
if not os.fork():
    os.execv(sys.argv[1], sys.argv[1:])
print(os.wait3(0)[2].ru_maxrss, file=sys.stderr)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    output: bytes


def run(command: list[str]) -> Run:
    began = time.perf_counter()
    cpu_before = _cpu_of_children()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return Run(time.perf_counter() - began, _cpu_of_children() - cpu_before, output)


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def peak_megabytes(command: list[str]) -> float:
    """Through a small parent, because a child's peak starts at its parent's size."""
    done = subprocess.run([sys.executable, "-S", "-c", _PEAK, *command], capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


class Terminal:
    def __init__(self, command: list[str], columns: int = 160, rows: int = 48) -> None:
        self._fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": str(columns), "LINES": str(rows)}
        self._began = time.perf_counter()
        self._process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._fd)

    def press(self, keys: str) -> None:
        self._began = time.perf_counter()
        os.write(self._fd, keys.encode())

    def until(self, text: str) -> float:
        """Seconds from the start, or from the last key, until the text is drawn."""
        seen = b""
        while text.encode() not in seen:
            if not self._has_output_within(_PATIENCE):
                raise TimeoutError(text)
            seen = seen[-200:] + os.read(self._fd, 1 << 16)
        return time.perf_counter() - self._began

    def settle(self, quiet: float) -> None:
        """Read until nothing has been drawn for `quiet` seconds."""
        while self._has_output_within(quiet):
            os.read(self._fd, 1 << 16)

    def _has_output_within(self, seconds: float) -> bool:
        readable, _, _ = select.select([self._fd], [], [], seconds)
        return bool(readable)
