"""Long commands found by estimate on a slow local model: python -m benchmarks.estimates CORPUS

CORPUS holds `pim`, trials in ATIF, and `pim-as-pi`, the same trials as pi's stream. Neither records when a response
ended. The truth is read from the ATIF files alone: a step is stamped as its request begins, and a shell call is killed
after 30 s unless it gives `timeoutMs`.

- A call is impossible if it is marked long although its limit is under 60 s.
- A lone shell call is surely long if its limit allows it, and 60 s of its span is left after taking off 15 s, the
  output at 15 tokens a second and the uncached input at 100.
"""

import argparse
import json
import sys
from collections import Counter
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from parsers.trial import load_trial
from review.facts.timeline import Timeline

LONG = 60.0
FORMS = ("pim", "pim-as-pi")

_DEFAULT_LIMIT = 30.0
_LATENCY = 15.0
_OUTPUT_RATE = 15.0
_INPUT_RATE = 100.0

Step = dict[str, Any]


class Truth(NamedTuple):
    """The ids of one trial's calls."""

    impossible: set[str]
    surely_long: set[str]


def truth_of(trajectory: Path) -> Truth:
    steps = json.loads(trajectory.read_text())["steps"]
    truth = Truth(set(), set())
    for step in steps:
        truth.impossible.update(call["tool_call_id"] for call in _shell_calls(step) if _limit(call) < LONG)
    for step, following in pairwise(steps):
        calls = _shell_calls(step)
        is_lone = len(calls) == 1 and len(step["tool_calls"]) == 1
        if is_lone and _limit(calls[0]) >= LONG and _seconds_left(step, following) >= LONG:
            truth.surely_long.add(calls[0]["tool_call_id"])
    return truth


def _shell_calls(step: Step) -> list[Step]:
    return [call for call in step.get("tool_calls") or [] if call["function_name"] == "bash"]


def _limit(call: Step) -> float:
    millis = call["arguments"].get("timeoutMs")
    return float(millis) / 1000 if millis else _DEFAULT_LIMIT


def _seconds_left(step: Step, following: Step) -> float:
    span = datetime.fromisoformat(following["timestamp"]) - datetime.fromisoformat(step["timestamp"])
    metrics = step.get("metrics") or {}
    written = float(metrics.get("completion_tokens") or 0)
    read = float((metrics.get("prompt_tokens") or 0) - (metrics.get("cached_tokens") or 0))
    return span.total_seconds() - _LATENCY - written / _OUTPUT_RATE - read / _INPUT_RATE


def marked_long(path: Path) -> set[str]:
    trial = load_trial(path)
    timeline = Timeline(trial, LONG)
    return {call.id for call in trial.calls if timeline.is_long(call)}


def evaluate(corpus: Path, form: str) -> dict[str, Counter[str]]:
    """The counts for each run."""
    runs: dict[str, Counter[str]] = {}
    for trajectory in sorted((corpus / "pim").glob("*/*/trajectory.json")):
        folder = trajectory.parent.relative_to(corpus / "pim")
        truth, marked = truth_of(trajectory), marked_long(corpus / form / folder)
        runs.setdefault(folder.parts[0], Counter()).update(
            trials=1,
            marked=len(marked),
            impossible=len(marked & truth.impossible),
            long=len(truth.surely_long),
            found=len(marked & truth.surely_long),
        )
    return runs


def _row(form: str, run: str, counts: Counter[str]) -> str:
    impossible = f"{counts['impossible']} ({counts['impossible'] / max(counts['marked'], 1):.0%})"
    found = f"{counts['found']} ({counts['found'] / max(counts['long'], 1):.0%})"
    return f"| {form} | {run} | {counts['trials']} | {counts['marked']} | {impossible} | {counts['long']} | {found} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    for form in FORMS:
        if not any((corpus / form).glob("*/*/result.json")):
            sys.exit(f"Nothing was measured: {corpus / form} holds no trials. Unpack the `pim` corpus into {corpus}.")
    print("| form | run | trials | marked long | impossible | surely long | of those, marked |")
    print("|---|---|---|---|---|---|---|")
    for form in FORMS:
        runs = evaluate(corpus, form)
        for run, counts in runs.items():
            print(_row(form, run, counts))
        print(_row(form, "all", sum(runs.values(), Counter())))


if __name__ == "__main__":
    main()
