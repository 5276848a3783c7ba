"""Two trials' trajectories, lined up."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from parsers.model import Call

MAX_ALIGNED = 2000
"""Calls of each trial, after their common start. The rest are paired in order."""

_Action = tuple[str, str]


class Aligned(NamedTuple):
    first: Call | None
    second: Call | None
    same: bool


def _action(call: Call) -> _Action:
    """What a call does, whatever the agent's name for the tool and however the command is spaced."""
    if call.command:
        return call.kind, " ".join(call.command.split())
    asked = sorted((key, value) for key, value in call.args.items() if value != call.path)
    kind = call.tool if call.kind == "other" else call.kind
    return kind, f"{call.path} {asked}"


def align(first: Sequence[Call], second: Sequence[Call]) -> list[Aligned]:
    mine = [_action(call) for call in first]
    theirs = [_action(call) for call in second]
    aligned = []
    for a, b in _paired_indexes(mine, theirs):
        if a is not None and b is not None:
            aligned.append(Aligned(first[a], second[b], same=mine[a] == theirs[b]))
        elif a is not None:
            aligned.append(Aligned(first[a], None, same=False))
        elif b is not None:
            aligned.append(Aligned(None, second[b], same=False))
    return aligned


def _paired_indexes(mine: list[_Action], theirs: list[_Action]) -> list[tuple[int | None, int | None]]:
    start = _common_start(mine, theirs)
    end = start + MAX_ALIGNED
    pairs: list[tuple[int | None, int | None]] = [(index, index) for index in range(start)]
    matcher = SequenceMatcher(None, mine[start:end], theirs[start:end], autojunk=len(mine) - start > 300)
    for _, a, a_end, b, b_end in matcher.get_opcodes():
        pairs += zip_longest(range(start + a, start + a_end), range(start + b, start + b_end))
    pairs += zip_longest(range(end, len(mine)), range(end, len(theirs)))
    return pairs


def _common_start(mine: list[_Action], theirs: list[_Action]) -> int:
    """How many actions at the start are the same."""
    for index, (a, b) in enumerate(zip(mine, theirs, strict=False)):
        if a != b:
            return index
    return min(len(mine), len(theirs))
