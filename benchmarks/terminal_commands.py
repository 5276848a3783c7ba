"""How well commands typed into a terminal are timed: python -m benchmarks.terminal_commands CORPUS_DIR

The truth is each trial's `agent/recording.cast`, read here with none of the product's code. Bash prints ESC[?2004l
as it takes a line and ESC[?2004h at its next prompt, and the time between is the command's. Each trial is then read
twice: as it is, and from a copy of its `trajectory.json` alone.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from parsers.model import Call
from parsers.trial import load_trial

LONG = 60
TOLERANCE = 2
"""How far a bound may miss before it counts as contradicted: the recording's header gives only whole seconds."""

_MARK = re.compile(r"\x1b\[\?2004([hl])")
_NOT_TEXT = re.compile(r"\x1b\[[0-?]*[@-~]|[^\n]\r(?!\n)|\s")


class Keys(NamedTuple):
    """One call's keystrokes, and the stamps on either side of its step."""

    call: int
    text: str
    after: float
    before: float


class Line(NamedTuple):
    """A line that bash took. `call` is 0 where no call in the trajectory typed it."""

    call: int
    started_at: float
    seconds: float
    finished: bool


def keys_in(trajectory: Path) -> list[Keys]:
    found = []
    calls, previous = 0, 0.0
    for step in json.loads(trajectory.read_bytes())["steps"]:
        at = datetime.fromisoformat(step["timestamp"]).timestamp()
        for call in step.get("tool_calls") or []:
            calls += 1
            if "\n" in call["arguments"].get("keystrokes", ""):
                found.append(Keys(calls, call["arguments"]["keystrokes"], previous, at))
        previous = at
    return found


class Terminal:
    """A recording played event by event."""

    def __init__(self, keys: list[Keys]) -> None:
        self.lines: list[Line] = []
        self._untyped = keys
        self._waiting: list[tuple[int, str]] = []
        self._rest_of_keys = ""
        self._running: tuple[int, float] | None = None
        self._prompted_at = 0.0
        self._echo = ""

    def type(self, at: float, text: str) -> None:
        if self._rest_of_keys.startswith(text):
            self._rest_of_keys = self._rest_of_keys[len(text) :]
            return
        if text.startswith("\x03") or (not self._running and at - self._prompted_at > 1):
            self._waiting = []
        call, whole = 0, text.replace("\r", "\n")
        for place, keys in enumerate(self._untyped):
            if keys.after - TOLERANCE <= at <= keys.before + TOLERANCE and keys.text.startswith(text):
                call, whole = keys.call, keys.text
                self._untyped = self._untyped[place + 1 :]
                break
        self._rest_of_keys = whole[len(text) :]
        self._waiting += [(call, "".join(line.split())[-40:]) for line in whole.split("\n")[:-1]]

    def print(self, at: float, text: str) -> None:
        first, *rest = _MARK.split(text)
        self._echo = (self._echo + first)[-400:]
        for mark, following in zip(rest[::2], rest[1::2], strict=True):
            if mark == "l":
                self._running = self._typist(), at
            else:
                self.stop(at, finished=True)
                self._prompted_at = at
            self._echo = following[-400:]

    def stop(self, at: float, finished: bool) -> None:
        if self._running:
            call, started_at = self._running
            self.lines.append(Line(call, started_at, at - started_at, finished))
        self._running = None

    def _typist(self) -> int:
        """The call that typed the line just echoed."""
        if not self._waiting:
            return 0
        echo = _NOT_TEXT.sub("", self._echo)
        place = 0
        if self._waiting[0][1] or not echo.endswith(("#", "$", ">")):
            place = next((place for place, (_, line) in enumerate(self._waiting) if line and echo.endswith(line)), 0)
        call = self._waiting[place][0]
        del self._waiting[: place + 1]
        return call


def lines_in(agent: Path) -> list[Line]:
    terminal = Terminal(keys_in(agent / "trajectory.json"))
    with (agent / "recording.cast").open("rb") as recording:
        at = began_at = json.loads(recording.readline())["timestamp"]
        for raw in recording:
            seconds, kind, text = json.loads(raw)
            at = began_at + seconds
            if kind == "i":
                terminal.type(at, text)
            elif kind == "o":
                terminal.print(at, text)
    terminal.stop(at, finished=False)
    return terminal.lines


def whole_calls(lines: list[Line]) -> dict[int, Line]:
    """Each call's lines as one, from the start of the first to the end of the last."""
    calls: dict[int, Line] = {}
    for line in lines:
        if line.call:
            started_at = calls.get(line.call, line).started_at
            calls[line.call] = line._replace(started_at=started_at, seconds=line.started_at + line.seconds - started_at)
    return calls


@dataclass
class Score:
    """One way of reading the trials, against their recordings."""

    name: str
    within: int
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    seconds_reading: float = 0.0

    def add(self, trial: Path, opened: Path, lines: list[Line]) -> None:
        started = time.process_time()
        calls = dict(enumerate(load_trial(opened).calls, 1))
        self.seconds_reading += time.process_time() - started
        for line in lines:
            if line.seconds >= LONG:
                self._add_long(trial, line, calls.get(line.call))
        for number, truth in whole_calls(lines).items():
            self.counts["checked"] += 1
            for fault in _faults(calls[number], truth):
                self._note(fault, trial, truth, calls[number])

    def _add_long(self, trial: Path, line: Line, call: Call | None) -> None:
        kind = "finished" if line.finished else "unfinished"
        self.counts[kind] += 1
        if call is None or not _is_marked(call):
            self._note(f"{kind}, missed", trial, line, call)
        elif line.finished and abs((call.duration.known or 0) - line.seconds) > self.within:
            self._note("finished, far off", trial, line, call)
        else:
            self.counts[f"{kind}, found"] += 1

    def _note(self, fault: str, trial: Path, truth: Line, call: Call | None) -> None:
        self.counts[fault] += 1
        said = f"{call.duration.timing} {call.duration.seconds or 0:.1f} s" if call else "in no call"
        self.faults.append(f"{fault}: {trial.name} call {truth.call} ran {truth.seconds:.1f} s; {said}")

    def row(self) -> str:
        counts = self.counts
        share = counts["finished, found"] / max(counts["finished"], 1)
        cells = (
            self.name,
            f"{counts['finished, found']} of {counts['finished']} ({share:.0%}) within {self.within} s",
            f"{counts['unfinished, found']} of {counts['unfinished']}",
            counts["falsely long"],
            counts["at-most below the truth"],
            counts["at-least above the truth"],
            counts["measured wrongly"],
            f"{self.seconds_reading:.1f} s",
        )
        return f"| {' | '.join(map(str, cells))} |"


def _is_marked(call: Call) -> bool:
    return not call.waits_for and (call.duration.known or 0) >= LONG


def _is_short(truth: Line) -> bool:
    return truth.finished and truth.seconds < LONG


def _faults(call: Call, truth: Line) -> list[str]:
    seconds, timing = call.duration.seconds or 0, call.duration.timing
    is_under = seconds < truth.seconds - TOLERANCE
    is_over = truth.finished and seconds > truth.seconds + TOLERANCE
    faults = {
        "falsely long": _is_marked(call) and _is_short(truth),
        "at-most below the truth": timing == "at-most" and is_under,
        "at-least above the truth": timing == "at-least" and is_over,
        "measured wrongly": timing == "measured" and (is_under or is_over),
    }
    return [fault for fault, holds in faults.items() if holds]


def evaluate(trials: list[Path]) -> list[Score]:
    recorded, alone = Score("with the recording", within=5), Score("`trajectory.json` alone", within=90)
    with tempfile.TemporaryDirectory() as scratch:
        for trial in trials:
            lines = lines_in(trial / "agent")
            recorded.add(trial, trial, lines)
            alone.add(
                trial, Path(shutil.copyfile(trial / "agent/trajectory.json", f"{scratch}/trajectory.json")), lines
            )
    return [recorded, alone]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the unpacked `terminus` corpus")
    parser.add_argument("--list", action="store_true", help="list every miss and fault")
    arguments = parser.parse_args()
    recordings = sorted(arguments.corpus.absolute().rglob("agent/recording.cast"))
    trials = [path.parent.parent for path in recordings if path.with_name("trajectory.json").is_file()]
    if not trials:
        sys.exit(f"The terminus corpus is not in {arguments.corpus}: no trial there has an agent/recording.cast.")
    scores = evaluate(trials)
    print(f"{len(trials)} trials with a recording, which shows {scores[0].counts['checked']} of their calls run\n")
    print(
        "| read | finished, marked long | unfinished, marked long | falsely long | at-most below the truth "
        "| at-least above it | measured wrongly | CPU to read |"
    )
    print("|---|---|---|---|---|---|---|---|")
    for score in scores:
        print(score.row())
    if arguments.list:
        for score in scores:
            print(f"\n{score.name}", *sorted(score.faults), sep="\n")


if __name__ == "__main__":
    main()
