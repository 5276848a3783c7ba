"""How the time and memory of reading a trial, and of each rule, grow with ten times the calls or subagents."""

import gc
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from types import ModuleType

from benchmarks.generate import mixed_steps, write_family, write_sidechains, write_stream
from parsers.model import Trial
from parsers.shell.script import parse_script
from parsers.trial import load_trial
from review.case import Case
from review.facts.workspace import Workspace
from review.review import review_trial
from review.rules import RULES
from review.store.settings import Settings
from tui.cli import GC_THRESHOLDS

Work = Callable[[], object]


def growth(folder: Path, _: object) -> Iterator[str]:
    gc.set_threshold(*GC_THRESHOLDS)
    small = _trial_of(2000, folder)
    large = _trial_of(20_000, folder)
    jobs: dict[str, Callable[[Trial], Work]] = {
        "reading": lambda trial: partial(load_trial, trial.path),
        "the whole review": lambda trial: partial(review_trial, trial, Settings()),
    }
    for rule in RULES:
        jobs[rule.ID] = partial(_rule_alone, rule)
    for name, prepare in jobs.items():
        yield f"10x the calls, {name}: {_compare(prepare, small, large)}"


def subagents(folder: Path, _: object) -> Iterator[str]:
    gc.set_threshold(*GC_THRESHOLDS)
    for name, write in (("pi", write_family), ("ATIF", write_sidechains)):
        small, large = (load_trial(write(folder / f"{name}-{count}", count)) for count in (200, 2000))
        assert all(len(call.children) == 1 for call in large.calls if call.kind == "delegate")
        assert len(large.calls) == 4000
        yield f"10x the subagents that no result names, {name}: {_compare(_read_and_review, small, large)}"


def _read_and_review(trial: Trial) -> Work:
    return lambda: review_trial(load_trial(trial.path), Settings())


def _trial_of(calls: int, folder: Path) -> Trial:
    return load_trial(write_stream(folder / str(calls) / "pi.txt", mixed_steps(calls)))


def _compare(prepare: Callable[[Trial], Work], small: Trial, large: Trial) -> str:
    # The two sizes take turns, so that a slow spell of the machine falls on both.
    rounds = [(_seconds(prepare(small)), _seconds(prepare(large))) for _ in range(7)]
    seconds = median(more for _, more in rounds)
    if seconds < 0.001:
        return "under 1 ms at both sizes"
    slower = median(more / less for less, more in rounds)
    small_peak = _peak_bytes(prepare(small))
    large_peak = _peak_bytes(prepare(large))
    return f"{slower:.1f}x the time ({seconds:.3f} s), {large_peak / small_peak:.1f}x the memory"


def _rule_alone(rule: ModuleType, trial: Trial) -> Work:
    return lambda: list(rule.check(Case(Workspace(trial, 60))))


def _seconds(work: Work) -> float:
    parse_script.cache_clear()
    gc.collect()
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _peak_bytes(work: Work) -> int:
    tracemalloc.start()
    _seconds(work)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
