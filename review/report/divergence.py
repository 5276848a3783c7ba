"""Two trials' calls side by side, and where what they did to the files first differs."""

import posixpath
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from parsers.model import Call
from review.facts.replay import READ_BACK
from review.facts.workspace import Workspace
from review.report.document import Columns, Document, MarkedLine, Para, with_code
from review.text.english import counted, listed
from review.text.gaps import lacking
from review.text.quoting import code
from review.text.steps import what
from review.text.times import TIMING_LEGEND, took

_MOST_ROWS = 2000
_MOST_ALIGNED = 2000
"""Calls of each trial, after their common start. The rest are paired in order."""
_ROWS_BEFORE = 20


class Aligned(NamedTuple):
    first: Call | None
    second: Call | None
    same: bool


class _Change(NamedTuple):
    call: Call
    name: str
    text: str | None


def trajectories(first: Workspace, second: Workspace) -> Document:
    if first.trial.session is None:
        return [Para(f"For A, {lacking(first.trial, 'transcript')}.")]
    if second.trial.session is None:
        return [Para(f"For B, {lacking(second.trial, 'transcript')}.")]
    aligned = align(first.trial.session.calls, second.trial.session.calls)
    if all(pair.same for pair in aligned):
        return [Para(f"Both make the same {len(aligned)} calls, so they never diverge.")]
    words, calls = _divergence(_changes(first), _changes(second))
    numbers = [call.n.partition(".")[0] if call else "" for call in calls]
    places = (
        i for i, pair in enumerate(aligned) if any(a and a.n == n for a, n in zip(pair[:2], numbers, strict=False))
    )
    split = next(places, None)
    start = max((split or 0) - _ROWS_BEFORE, 0)
    rows = [_lines(pair) for pair in aligned[start : start + _MOST_ROWS]]
    if split is not None:
        rows.insert(split - start, (("#", "first divergence"), ("#", "first divergence")))
    return [
        Para(with_code(words)),
        Columns(("A", "B"), rows, wrap=False),
        Para(f"= the same call   ~ different calls   + only here. {TIMING_LEGEND}", quiet=True),
    ]


def _changes(workspace: Workspace) -> list[_Change]:
    """In order, and not to scratch files. A file goes by its name, since a call may not show its folder."""
    changes = [
        _Change(version.call, posixpath.basename(made.path), version.text and version.text.strip())
        for made in workspace.made
        for version in made.file.versions
        if version.how != READ_BACK and (made.asked_for or not made.is_scratch)
    ]
    return sorted(changes, key=lambda change: (workspace.timeline.position[change.call.n], change.name))


def _divergence(mine: list[_Change], theirs: list[_Change]) -> tuple[str, list[Call | None]]:
    """Its sentences, and A's call and B's."""
    pairs = list(zip_longest(mine, theirs))
    place = next((index for index, (a, b) in enumerate(pairs) if not (a and b and _are_alike(a, b))), None)
    if place is None:
        same = f"both are seen to make the same {counted(len(pairs), 'change')}" if pairs else ""
        return f"Their calls differ, but {same or 'neither is seen to change a file'}.", []
    a, b = pairs[place]
    where = f"after {counted(place, 'equal change')}" if place else "at their first change"
    how = f"{_in_words(a, 'A')}, and {_in_words(b, 'B')}"
    if a and b and a.name == b.name:
        result = "in ways that can't be compared" if None in (a.text, b.text) else "and leave different texts"
        how = f"A's call {a.call.n} and B's call {b.call.n} both change {code(a.name)}, {result}"
    sentences = [f"In the files, the first divergence is {where}: {how}."]
    for side, own, other in (("A", mine, theirs), ("B", theirs, mine)):
        if only := sorted({each.name for each in own} - {each.name for each in other}):
            sentences.append(f"Only {side} is seen to change {listed(list(map(code, only)))}.")
    return " ".join(sentences), [each.call if each else None for each in (a, b)]


def _are_alike(a: _Change, b: _Change) -> bool:
    is_the_same = a.text == b.text if None not in (a.text, b.text) else _action(a.call) == _action(b.call)
    return a.name == b.name and is_the_same


def _in_words(change: _Change | None, side: str) -> str:
    if change is None:
        return f"{side} is seen to change nothing more"
    return f"{side}'s call {change.call.n} changes {code(change.name)}"


def align(first: Sequence[Call], second: Sequence[Call]) -> list[Aligned]:
    mine, theirs = list(map(_action, first)), list(map(_action, second))
    shorter = min(len(mine), len(theirs))
    start = next((index for index in range(shorter) if mine[index] != theirs[index]), shorter)
    end = start + _MOST_ALIGNED
    pairs: list[tuple[Call | None, Call | None]] = list(zip(first[:start], second[:start], strict=True))
    matcher = SequenceMatcher(None, mine[start:end], theirs[start:end], autojunk=len(mine) - start > 300)
    for _, a, a_end, b, b_end in matcher.get_opcodes():
        pairs += zip_longest(first[start + a : start + a_end], second[start + b : start + b_end])
    pairs += zip_longest(first[end:], second[end:])
    return [Aligned(a, b, same=a is not None and b is not None and _action(a) == _action(b)) for a, b in pairs]


def _action(call: Call) -> tuple[str, str]:
    """What a call does, whatever the agent's name for the tool and however the command is spaced."""
    if call.command:
        return call.kind, " ".join(call.command.split())
    asked = sorted((key, value) for key, value in call.args.items() if value != call.path)
    kind = call.tool if call.kind == "other" else call.kind
    return kind, f"{call.path} {asked}"


def _lines(pair: Aligned) -> tuple[MarkedLine, MarkedLine]:
    if pair.same:
        mark = "="
    elif pair.first and pair.second:
        mark = "~"
    else:
        mark = "+"
    return _line(pair.first, mark), _line(pair.second, mark)


def _line(call: Call | None, mark: str) -> MarkedLine:
    if call is None:
        return "", ""
    return mark, f"{call.n:>3} {took(call.duration):>6} {call.tool} {what(call, 56)}"
