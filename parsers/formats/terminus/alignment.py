"""Finding the calls' keys in a recording, and the recording's place on the transcript's clock."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from statistics import median
from typing import NamedTuple

from parsers.formats.terminus.recording import Recording
from parsers.formats.terminus.rounds import Press, Round

_COMPARED = 100
_ROUNDING = 0.5
"""The header gives the start in whole seconds."""
_SLACK = 1.5
"""How far outside its round a key may seem to fall."""


class Alignment(NamedTuple):
    offset: float
    """What turns a time in the recording into the transcript's."""
    presses: dict[int, Press]
    """By the place of their first input in the recording."""


class _Range(NamedTuple):
    """The offsets that put one input inside its round."""

    least: float
    most: float

    def allows(self, offset: float) -> bool:
        return self.least - _SLACK <= offset <= self.most + _SLACK


def align(recording: Recording, rounds: list[Round]) -> Alignment | None:
    """None where the recording is not of these rounds, or their times are unknown."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, each in enumerate(recording.inputs):
        places[_opening(each.start)].append(place)
    offset = _offset(recording, _ranges(recording, rounds, places))
    if offset is None:
        return None
    presses = _matched(recording, rounds, places, offset)
    return Alignment(offset, presses) if presses else None


def _opening(text: str) -> str:
    """A long text arrives in several inputs, and on a busy machine several texts may arrive in one."""
    line, newline, _ = text[:_COMPARED].partition("\n")
    return line + newline


def _matched(
    recording: Recording, rounds: list[Round], places: dict[str, list[int]], offset: float
) -> dict[int, Press]:
    """Each press takes the next input that has its text and falls in its round."""
    times = [each.at + offset for each in recording.inputs]
    presses: dict[int, Press] = {}
    free = 0
    for now in rounds:
        if now.closed_at is None:
            continue
        free = max(free, bisect_left(times, (now.opened_at or 0) - _SLACK))
        for press in now.presses:
            alike = places.get(_opening(press.text), [])
            found = bisect_left(alike, free)
            if found < len(alike) and times[alike[found]] <= now.closed_at + _SLACK:
                presses[alike[found]] = press
                free = alike[found] + 1
    return presses


def _ranges(recording: Recording, rounds: list[Round], places: dict[str, list[int]]) -> list[_Range]:
    """A range for the first use of each text that was typed as often in the recording as in the rounds."""
    uses = Counter(_opening(press.text) for now in rounds for press in now.presses)
    ranges = []
    for now in rounds:
        for press in now.presses:
            text = _opening(press.text)
            if text and now.closed_at and uses.pop(text, 0) == len(places.get(text, ())) > 0:
                at = recording.inputs[places[text][0]].at
                ranges.append(_Range((now.opened_at or 0) - at, now.closed_at - at))
    return ranges


def _offset(recording: Recording, ranges: list[_Range]) -> float | None:
    """The header's time if the stamps bear it out. A remote sandbox's clock may be far from the host's."""
    if not ranges:
        return recording.began_at
    earliest = median(each.least for each in ranges)
    # Keys come just before their round's stamp, and well after the one before it.
    latest = min((each.most for each in ranges if each.most >= earliest), default=earliest)
    candidates = [latest]
    if recording.began_at is not None:
        candidates.insert(0, min(recording.began_at + _ROUNDING, latest))
    # A range may be wrong, since different calls can open with the same line.
    votes = {offset: sum(each.allows(offset) for each in ranges) for offset in candidates}
    best = max(votes, key=votes.__getitem__)
    return best if 2 * votes[best] >= len(ranges) else None


def time_responses(recording: Recording, alignment: Alignment, rounds: list[Round]) -> None:
    """A response ended as its first keys were typed."""
    line_times = [each.at + alignment.offset for each in recording.inputs if each.start.endswith("\n")]
    for now in rounds:
        if not now.presses or not now.opened_at or not now.closed_at:
            continue
        typed_at = now.presses[0].typed_at or _first_marker(now, line_times, now.opened_at)
        if typed_at and now.opened_at <= typed_at <= now.closed_at:
            now.turn.requested_at, now.turn.answered_at = now.opened_at, typed_at


def _first_marker(now: Round, line_times: list[float], opened_at: float) -> float | None:
    """A bare wait types nothing, but some harnesses follow every call with a line of their own."""
    if now.presses[0].text or now.presses[0].purpose != "wait":
        return None
    place = bisect_right(line_times, opened_at + _ROUNDING)
    first_keys = min((press.typed_at for press in now.presses if press.typed_at), default=math.inf)
    if place < len(line_times) and line_times[place] < first_keys:
        return line_times[place]
    return None
