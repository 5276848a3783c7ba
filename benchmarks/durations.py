"""How well long commands are found without the session file's clock: python -m benchmarks.durations FOLDER

Each pi session under FOLDER is copied without its entry timestamps and recorded durations, which leaves
what `pi.txt` knew before pi 1.10. The unit is a shell turn: a response with at least one shell call. Its true
time runs from the entry timestamp of the response to that of its last result.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from parsers.discover import discover
from parsers.formats.sniff import sniff
from parsers.model import Call
from parsers.trial import load_trial


class Turn(NamedTuple):
    """The seconds that a shell turn took, by each way of telling."""

    true: float
    subtracted: float
    """From the start of the response to its last result, which includes the model's time."""
    credited: float
    """What trialdesk gives the turn's longest call."""


def copy_without_clock(source: Path, target: Path) -> None:
    for path in source.rglob("*.jsonl"):
        if (found := sniff(path)) and found.format == "session":
            copy = target / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(_without_clock(path))


def _without_clock(session: Path) -> str:
    entries = [json.loads(line) for line in session.read_bytes().split(b"\n") if line.strip()]
    for entry in entries[1:]:
        entry.pop("timestamp", None)
        entry.get("message", {}).pop("durationMs", None)
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def shell_turns(calls: tuple[Call, ...]) -> Iterator[list[Call]]:
    batches: dict[tuple[str, float | None], list[Call]] = {}
    for call in calls:
        parent = call.n.rpartition(".")[0]
        batches.setdefault((parent, call.requested_at), []).append(call)
    for batch in batches.values():
        kinds = {call.kind for call in batch}
        if "shell" in kinds and "delegate" not in kinds and all(call.ended_at for call in batch):
            yield batch


def evaluate(folder: Path) -> list[Turn]:
    turns = []
    with tempfile.TemporaryDirectory() as scratch:
        copy_without_clock(folder, Path(scratch))
        for path in discover(Path(scratch)):
            clocked = {call.id: call for call in load_trial(folder / path.relative_to(scratch)).calls}
            turns += [_turn(batch, clocked) for batch in shell_turns(load_trial(path).calls)]
    return turns


def _turn(batch: list[Call], clocked: dict[str, Call]) -> Turn:
    """`clocked` has the same calls by id, as they are read with the clock."""
    first = clocked[batch[0].id]
    end = max(clocked[call.id].ended_at or 0 for call in batch)
    return Turn(
        true=end - (first.started_at or end),
        subtracted=end - (first.requested_at or end),
        credited=max(call.duration.known or 0 for call in batch),
    )


def _print_scores(turns: list[Turn], threshold: int, method: str, flagged: list[Turn]) -> None:
    long = sum(turn.true >= threshold for turn in turns)
    right = sum(turn.true >= threshold for turn in flagged)
    precision = right / max(len(flagged), 1)
    recall = right / max(long, 1)
    print(f"| {threshold} s | {method} | {long} | {len(flagged)} | {right} | {precision:.0%} | {recall:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    turns = evaluate(parser.parse_args().folder.absolute())
    print(f"{len(turns)} shell turns\n")
    print("| threshold | method | truly long | flagged | right | precision | recall |")
    print("|---|---|---|---|---|---|---|")
    for threshold in (60, 30, 15):
        _print_scores(turns, threshold, "plain subtraction", [turn for turn in turns if turn.subtracted >= threshold])
        _print_scores(turns, threshold, "trialdesk", [turn for turn in turns if turn.credited >= threshold])


if __name__ == "__main__":
    main()
