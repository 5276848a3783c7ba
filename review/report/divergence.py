"""Two trials' calls side by side, and where what they did to the files first differs."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from parsers.model import Call
from review.facts.replay import READ_BACK, matching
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
    """All that one call did to the files."""

    call: Call
    texts: dict[str, str | None]
    """By each file's path. None where its text is not known."""


def trajectories(first: Workspace, second: Workspace) -> Document:
    if first.trial.session is None:
        return [Para(f"For A, {lacking(first.trial, 'transcript')}.")]
    if second.trial.session is None:
        return [Para(f"For B, {lacking(second.trial, 'transcript')}.")]
    aligned = align(first.trial.session.calls, second.trial.session.calls)
    if all(pair.same for pair in aligned):
        return [Para(f"Both make the same {counted(len(aligned), 'call')}, so they never diverge.")]
    words, calls = _divergence(_changes(first, second), _changes(second, first))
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


def _changes(workspace: Workspace, other: Workspace) -> list[_Change]:
    """In order, and not to scratch files. Where a call doesn't show a file's folder, the other trial's may."""
    changes: dict[str, _Change] = {}
    known = [made.path for made in other.made]
    for made in [each for each in workspace.made if each.asked_for or not each.is_scratch]:
        path = max([made.path, *matching(made.path, known)[:1]], key=len)
        for version in [each for each in made.file.versions if each.how != READ_BACK]:
            change = changes.setdefault(version.call.n, _Change(version.call, {}))
            change.texts[path] = version.text and version.text.strip()
    return [changes[number] for number in sorted(changes, key=workspace.timeline.position.__getitem__)]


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
    if a and b and a.texts.keys() == b.texts.keys():
        differ = any(None not in (text, b.texts[path]) and text != b.texts[path] for path, text in a.texts.items())
        result = "and leave different texts" if differ else "by different commands"
        how = f"A's call {a.call.n} and B's call {b.call.n} both change {_paths(a.texts)}, {result}"
    sentences = [f"In the files, the first divergence is {where}: {how}."]
    for side, own, other in (("A", mine, theirs), ("B", theirs, mine)):
        if only := set().union(*(each.texts for each in own)).difference(*(each.texts for each in other)):
            sentences.append(f"Only {side} is seen to change {_paths(only)}.")
    return " ".join(sentences), [each.call if each else None for each in (a, b)]


def _are_alike(a: _Change, b: _Change) -> bool:
    is_known = None not in (*a.texts.values(), *b.texts.values())
    return a.texts == b.texts and (is_known or _action(a.call) == _action(b.call))


def _in_words(change: _Change | None, side: str) -> str:
    if change is None:
        return f"{side} is seen to change nothing more"
    return f"{side}'s call {change.call.n} changes {_paths(change.texts)}"


def _paths(paths: Iterable[str]) -> str:
    return listed([code(path, 80) for path in sorted(paths)])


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
