"""Two trials' trajectories, lined up."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from parsers.model import Call

MAX_ALIGNED = 2000
"""Calls of each trial, after their common start. The rest are paired in order."""


class Aligned(NamedTuple):
    first: Call | None
    second: Call | None
    same: bool


def _action(call: Call) -> tuple[str, str]:
    """What a call does, whatever the agent's name for the tool and however the command is spaced."""
    if call.command:
        return call.kind, " ".join(call.command.split())
    asked = sorted((key, value) for key, value in call.args.items() if value != call.path)
    return call.kind if call.kind != "other" else call.tool, f"{call.path} {asked}"


def align(first: Sequence[Call], second: Sequence[Call]) -> list[Aligned]:
    mine, theirs = list(map(_action, first)), list(map(_action, second))
    start = next((i for i, (a, b) in enumerate(zip(mine, theirs, strict=False)) if a != b), min(len(mine), len(theirs)))
    end = start + MAX_ALIGNED
    pairs = [(index, index) for index in range(start)]
    matcher = SequenceMatcher(None, mine[start:end], theirs[start:end], autojunk=len(mine) - start > 300)
    for _, a, a_end, b, b_end in matcher.get_opcodes():
        pairs += zip_longest(range(start + a, start + a_end), range(start + b, start + b_end), fillvalue=-1)
    pairs += zip_longest(range(end, len(mine)), range(end, len(theirs)), fillvalue=-1)
    return [
        Aligned(first[a] if a >= 0 else None, second[b] if b >= 0 else None, min(a, b) >= 0 and mine[a] == theirs[b])
        for a, b in pairs
    ]
