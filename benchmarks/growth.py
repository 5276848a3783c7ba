"""How the time and memory of reading a trial, and of each rule, grow with ten times the calls."""

import gc
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from types import ModuleType

from benchmarks.generate import mixed_steps, write_stream
from parsers.model import Trial
from parsers.shell.script import parse_script
from parsers.trial import load_trial
from review.evidence.context import Context
from review.review import review_trial
from review.rules import RULES
from review.rules.facts import case_of
from review.store.settings import Settings
from tui.cli import GC_THRESHOLDS

Work = Callable[[], object]


def growth(folder: Path, _: object) -> Iterator[str]:
    gc.set_threshold(*GC_THRESHOLDS)
    trials = [load_trial(write_stream(folder / str(count) / "pi.txt", mixed_steps(count))) for count in (2000, 20_000)]
    jobs: dict[str, Callable[[Trial], Work]] = {
        "reading": lambda trial: partial(load_trial, trial.path),
        "the whole review": lambda trial: partial(review_trial, trial, Settings()),
        **{rule.ID: partial(_rule_alone, rule) for rule in RULES},
    }
    for name, prepare in jobs.items():
        # The two sizes take turns, so that a slow spell of the machine falls on both.
        rounds = [[_seconds(prepare(trial)) for trial in trials] for _ in range(7)]
        large, slower = median(more for _, more in rounds), median(more / less for less, more in rounds)
        if large < 0.001:
            yield f"10x the calls, {name}: under 1 ms at both sizes"
        else:
            less, more = (_peak_bytes(prepare(trial)) for trial in trials)
            yield f"10x the calls, {name}: {slower:.1f}x the time ({large:.3f} s), {more / less:.1f}x the memory"


def _rule_alone(rule: ModuleType, trial: Trial) -> Work:
    case = case_of(Context(trial, 60), None, None)
    return lambda: list(rule.check(case))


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
