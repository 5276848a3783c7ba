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

from parsers.discover import discover
from parsers.formats.sniff import sniff
from parsers.model import Call
from parsers.trial import load_trial


def copy_without_clock(source: Path, target: Path) -> None:
    for path in source.rglob("*.jsonl"):
        if (found := sniff(path)) and found.format == "session":
            entries = [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]
            for entry in entries[1:]:
                entry.pop("timestamp", None)
                entry.get("message", {}).pop("durationMs", None)
            copy = target / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def shell_turns(calls: tuple[Call, ...]) -> Iterator[list[Call]]:
    batches: dict[tuple[str, float | None], list[Call]] = {}
    for call in calls:
        batches.setdefault((call.n.rpartition(".")[0], call.requested_at), []).append(call)
    for batch in batches.values():
        kinds = {call.kind for call in batch}
        if "shell" in kinds and "delegate" not in kinds and all(call.ended_at for call in batch):
            yield batch


def evaluate(folder: Path) -> list[tuple[float, float, float]]:
    """For each shell turn: its true time, the plain subtraction, and the time that trialdesk credits it with."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        copy_without_clock(folder, Path(scratch))
        for path in discover(Path(scratch)):
            truth = {call.id: call for call in load_trial(folder / path.relative_to(scratch)).calls}
            for batch in shell_turns(load_trial(path).calls):
                first, end = truth[batch[0].id], max(truth[call.id].ended_at or 0 for call in batch)
                credited = max(call.duration.known or 0 for call in batch)
                rows.append((end - (first.started_at or end), end - (first.requested_at or end), credited))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = evaluate(parser.parse_args().folder.absolute())
    print(f"{len(rows)} shell turns\n")
    print("| threshold | method | truly long | flagged | right | precision | recall |\n" + "|---" * 7 + "|")
    for threshold in (60, 30, 15):
        for method, column in (("plain subtraction", 1), ("trialdesk", 2)):
            long = sum(row[0] >= threshold for row in rows)
            flagged = [row for row in rows if row[column] >= threshold]
            right = sum(row[0] >= threshold for row in flagged)
            scores = f"{right / max(len(flagged), 1):.0%} | {right / max(long, 1):.0%}"
            print(f"| {threshold} s | {method} | {long} | {len(flagged)} | {right} | {scores} |")


if __name__ == "__main__":
    main()
