"""Each speed figure beside its baseline, in one run: python -m benchmarks.speed [ROW…] [OPTIONS]"""

import argparse
import asyncio
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks.generate import SAMPLE_RUNS, Step, mixed_steps, write_runs, write_stream
from benchmarks.growth import growth, subagents
from benchmarks.terminal import TRIALDESK, Terminal, peak_megabytes, run
from parsers.files.text import MB
from review.processes import cores
from review.store.settings import Settings

_READ_ALL = "import json, sys\nfor line in open(sys.argv[1]).read().splitlines(): json.loads(line)"
_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("ready")
Empty().run()
"""
_JOB_SCANNER = """
import sys, pathlib
from harbor.viewer.scanner import JobScanner
scanner = JobScanner(pathlib.Path(sys.argv[1]))
trials = [(job, trial) for job in scanner.list_jobs() for trial in scanner.list_trials(job)]
print(sum(bool(scanner.get_trial_result(*each)) for each in trials))
"""
_PATTERNS = ("rate.?limit", "error")
"""One that few trials match, and one that nearly all do."""


def alternating(times: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each measure, taken in turns after one warm-up."""
    for measure in measures:
        measure()
    rounds = [[measure() for measure in measures] for _ in range(times)]
    return [median(column) for column in zip(*rounds, strict=True)]


def to_screen(command: list[str], text: str) -> float:
    with Terminal(command) as terminal:
        return terminal.until(text)


def show(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    path = write_stream(folder / "pi.txt", mixed_steps(10**6, thinking_words=400), updates=True, size=320e6)
    ours = [*TRIALDESK, "show", str(path), "--json"]
    theirs = [sys.executable, "-c", _READ_ALL, str(path)]
    mine, base = alternating(5, lambda: run(ours).seconds, lambda: run(theirs).seconds)
    yield f"show --json, 320 MB: {mine:.2f} s against {base:.2f} s, {base / mine:.1f}x faster"
    yield f"  peak memory: {peak_megabytes(ours):.0f} MB against {peak_megabytes(theirs):.0f} MB"


def launch(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    trial = next(SAMPLE_RUNS.glob("runs/*/*2kFgcpe"))
    ours = [*TRIALDESK, str(trial)]
    theirs = [sys.executable, "-c", _EMPTY_APP]
    mine, base = alternating(31, partial(to_screen, ours, "sqlite3"), partial(to_screen, theirs, "ready"))
    yield f"launch to the trajectory: {mine:.3f} s against {base:.3f} s, {mine / base:.2f}x"


def launch_large(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    sample = [*TRIALDESK, str(next(SAMPLE_RUNS.glob("runs/*/*2kFgcpe")))]
    large = [*TRIALDESK, str(write_stream(folder / "pi.txt", mixed_steps(20_000)))]
    measures = partial(to_screen, sample, "sqlite3"), partial(to_screen, large, "sed -n"), partial(_to_call_2, large)
    base, shown, moved = alternating(9, *measures)
    yield f"launch with 20,000 calls: {shown:.3f} s against the sample's {base:.3f} s, {shown / base:.2f}x"
    yield f"  and moving to its second call: {moved:.3f} s, {moved / base:.2f}x"


def _to_call_2(command: list[str]) -> float:
    with Terminal(command) as terminal:
        shown = terminal.until("sed -n")
        terminal.press("jj")
        return shown + terminal.until("Call 2,")


class _KeyTimes(NamedTuple):
    seconds_to_open: float
    p95_ms: float


def _key_times(folder: Path, calls: int) -> _KeyTimes:
    path = write_stream(folder / str(calls) / "pi.txt", mixed_steps(calls))
    up_and_down = "k" * 14 + "j" * 14  # Through the last 15 calls.
    with Terminal([*TRIALDESK, str(path)]) as terminal:
        terminal.press("Gk")
        seconds_to_open = terminal.until(f"Call {calls},")
        terminal.settle(1.5)
        latencies = []
        here = calls
        for key in up_and_down * 10:
            if key == "j":
                here += 1
            else:
                here -= 1
            terminal.press(key)
            latencies.append(terminal.until(f"Call {here},"))
            terminal.settle(0.04)
    return _KeyTimes(seconds_to_open, quantiles(latencies, n=20)[-1] * 1000)


def _reading_times(folder: Path, calls: int) -> _KeyTimes:
    """From the last call, so that the page is far from anything that was drawn before."""
    path = write_stream(
        folder / str(calls) / "pi.txt", (Step("bash", {"command": f"cat {n}.txt"}) for n in range(calls))
    )
    with Terminal([*TRIALDESK, str(path)]) as terminal:
        terminal.press("Gk")
        terminal.until(f"Call {calls},")
        terminal.settle(3)
        terminal.press(" ")
        seconds_to_open = terminal.until("space")
        latencies = []
        for key in ("k" * 14 + "j" * 14) * 10:
            terminal.settle(0.04)
            terminal.press(key)
            latencies.append(terminal.until("▶"))
    return _KeyTimes(seconds_to_open, quantiles(latencies, n=20)[-1] * 1000)


def reading(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    small, large = _reading_times(folder, 15), _reading_times(folder, 100_000)
    ratio = large.p95_ms / small.p95_ms
    yield f"reading view, key p95: {large.p95_ms:.1f} ms with 100,000 calls against {small.p95_ms:.1f} ms, {ratio:.2f}x"
    yield f"  opening it: {large.seconds_to_open * 1000:.0f} ms against {small.seconds_to_open * 1000:.0f} ms"


def keys(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    small = _key_times(folder, 15).p95_ms
    seconds_to_open, large = _key_times(folder, 100_000)
    yield f"key to repaint, p95: {large:.1f} ms with 100,000 calls against {small:.1f} ms with 15, {large / small:.2f}x"
    yield f"  opening the 100,000 calls: {seconds_to_open:.1f} s"


async def _longest_stall(folder: Path, output: str) -> float:
    """The most milliseconds for which the event loop is held up while a call with this output is shown."""
    from tui.commands.launch import make_app
    from tui.screens.trial.screen import TrialScreen

    path = write_stream(folder / "pi.txt", [Step("bash", {"command": "cat big"}, output)])
    app = make_app(path, Settings())
    async with app.run_test(size=(160, 48)) as pilot:
        screen = app.screen
        assert isinstance(screen, TrialScreen)
        await screen.loaded.wait()
        await pilot.pause(0.5)
        screen.action_move(1)
        longest = 0.0
        began = time.perf_counter()
        while screen.pager.jobs or time.perf_counter() - began < 0.3:
            before = time.perf_counter()
            await asyncio.sleep(0.001)
            longest = max(longest, time.perf_counter() - before)
        assert len(screen.pager.page) > len(output) / 200
    return longest * 1000


def big_output(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    row = "x" * 79 + "\n"
    small = asyncio.run(_longest_stall(folder / "small", "ok\n"))
    lines = asyncio.run(_longest_stall(folder / "lines", row * (50 * MB // len(row))))
    line = asyncio.run(_longest_stall(folder / "line", "word " * MB))
    yield f"longest stall: {lines:.0f} ms for 50 MB, {line:.0f} ms for a 5 MB line, {small:.0f} ms for a small call"


def board(folder: Path, options: argparse.Namespace) -> Iterator[str]:
    runs = write_runs(folder / "board", 10_000, results_only=True)
    ours = [*TRIALDESK, str(runs)]
    measures = [partial(to_screen, ours, "task-0"), partial(to_screen, ours, "10,000 trials")]
    if not options.harbor:
        first, whole = alternating(3, *measures)
        yield f"first board screen: {first:.2f} s, all 10,000 rows: {whole:.2f} s; no baseline without --harbor"
        return
    scanner = [options.harbor, "-c", _JOB_SCANNER, str(runs)]
    assert int(run(scanner).output) == 10_000
    first, whole, base = alternating(7, *measures, lambda: run(scanner).seconds)
    yield f"first board screen, 10,000 trials: {first:.2f} s against {base:.2f} s, {base / first:.1f}x faster"
    yield f"  all 10,000 rows: {whole:.2f} s, {base / whole:.1f}x faster"


def _cold_scan(runs: Path) -> list[str]:
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
    return [*TRIALDESK, "scan", str(runs), "--json"]


def cache(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    command = _cold_scan(write_runs(folder / "cache", 400))
    cold = run(command)
    cached = [run(command) for _ in range(3)]
    warm = min(cached, key=lambda each: each.seconds)
    same = "equal" if cold.output == warm.output else "DIFFERENT"
    ratio = cold.seconds / warm.seconds
    yield f"scan --json, 400 trials: {warm.seconds:.2f} s cached against {cold.seconds:.2f} s, {ratio:.1f}x faster"
    yield f"  {same} output; the cold scan kept {cold.cpu_seconds / cold.seconds:.1f} of {cores()} cores busy"


def trials(folder: Path, _: argparse.Namespace) -> Iterator[str]:
    few = write_runs(folder / "scale-100", 100)
    many = write_runs(folder / "scale-1000", 1000)
    times = [run(_cold_scan(runs)).seconds for runs in (few, many)]
    sizes = [peak_megabytes(_cold_scan(runs)) for runs in (few, many)]
    yield f"10x the trials, cold scan: {times[1] / times[0]:.1f}x the time, {sizes[1] / sizes[0]:.1f}x the memory"


def real(folder: Path, options: argparse.Namespace) -> Iterator[str]:
    if not options.jobs:
        yield "real jobs: not measured without --jobs"
        return

    def cold(*command: str) -> float:
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        return run([*command, options.jobs, "--json"]).seconds

    searches = [partial(cold, *TRIALDESK, "grep", pattern) for pattern in _PATTERNS]
    mine, *searched = alternating(3, partial(cold, *TRIALDESK, "scan"), *searches)
    yield f"cold scan --json: {mine:.1f} s"
    for pattern, seconds in zip(_PATTERNS, searched, strict=True):
        yield f"  cold grep {pattern}: {seconds:.1f} s, {mine / seconds:.2f}x as fast as the scan"


ROWS = {
    each.__name__: each
    for each in (show, launch, launch_large, keys, reading, big_output, board, cache, growth, subagents, trials, real)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument("--harbor", metavar="PYTHON", help="the Python of an environment that has Harbor 0.25")
    parser.add_argument("--jobs", metavar="FOLDER", help="real jobs to scan and search")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program has its bytecode, as the baselines do.
    for name in options.rows or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            for kind in ("CACHE", "DATA", "CONFIG", "STATE"):
                os.environ[f"XDG_{kind}_HOME"] = f"{folder}/{kind.lower()}-home"
            for line in ROWS[name](Path(folder), options):
                print(line, flush=True)


if __name__ == "__main__":
    main()
