"""The run time that a harness records with a result, in a field or a line of any name."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any

from parsers.draft import DraftCall, Turn
from parsers.files.json_values import Json, moment, number, obj
from parsers.formats.shapes import snake_case
from parsers.shell.programs import measures_elapsed, work_in
from parsers.shell.script import parse_script
from parsers.wording import Wording

_UNITS = {
    "ns|nanos(?:econds)?": 1e-9,
    "us|micros(?:econds)?": 1e-6,
    "ms(?:ecs?)?|millis(?:econds?)?": 1e-3,
    "s|sec(?:ond)?s?": 1,
    "m|min(?:ute)?s?": 60,
    "h|hours?": 3600,
}
_UNIT = "|".join(_UNITS)
_SPAN = "(?:duration|elapsed|took|taken|spent|latency|(?:run|wall)?time|wall|clock)"
_OF_A_CALL = "(?:total|tool|call|command|cmd|process|cell|exec|execution|run|real)"
_FIELD = rf"(?:{_OF_A_CALL}_){{0,2}}(?:{_SPAN}(?:_{_SPAN}){{0,2}}(?:_in)?(?:_({_UNIT}))?|(ms|millis|secs|seconds))"
_EDGES = ("(?:start(?:ed)?|beg[ai]n)(?:_at|_time)?", "(?:end(?:ed)?|finish(?:ed)?|completed)(?:_at|_time)?")
_ABOUT_THE_CALL = r"(?:\w+_)?(?:meta(?:data)?|details|metrics|stats|timings?|info|execution|telemetry|perf)"
_AMOUNT = Wording(rf"(\d{{1,15}}(?:\.\d{{1,20}})?) ?({_UNIT})(?![a-z])", "44ms", "1m 5.2s", but_not=("5 suites",))
_TIME_IN_A_LINE = Wording(
    rf"(?P<label>(?:{_SPAN}|in|after|for)(?:(?:_|(?=ms))(?P<unit>{_UNIT}))?)[\s:=>\"'*(]{{1,5}}"
    rf"(?P<amount>(?:\d[\d.]{{0,20}} ?(?:{_UNIT})(?![a-z]) ?){{1,3}}|(?(unit)\d[\d.]{{0,20}}|(?!)))",
    "[execution time: 0.04s]",
    "command finished in 1m 5s",
    '"executiontimems":44',
    "<duration_ms>44</duration_ms>",
    but_not=("timeout: 30s", "in 5 files"),
)
_DEEPEST = 2
_MOST_FIELDS = 40
_SAMPLED = 8
_EDGE = 120
_LONGEST = 86_400
_FEWEST_ALIKE = 3
_SLACK = 1.0
_EPOCH_IN_SECONDS = 1e9
"""A smaller start or end is an offset or a line, and one far larger counts milliseconds."""


@lru_cache(maxsize=64)
def _seconds_in(unit: str) -> float:
    return next(seconds for pattern, seconds in _UNITS.items() if re.fullmatch(pattern, unit))


@lru_cache(maxsize=512)
def _unit_of(name: str) -> str | None:
    """Empty for a run time that names no unit, and None for any other field."""
    found = re.fullmatch(_FIELD, snake_case(name))
    return found and (found[1] or found[2] or "")


def is_a_time(name: str) -> bool:
    return _unit_of(name) is not None


def _seconds(amount: Any, unit: str | None) -> float | None:
    if isinstance(amount, str) and (parts := _AMOUNT.regex.findall(amount[:40].lower())):
        return sum(float(part) * _seconds_in(its_unit) for part, its_unit in parts)
    value = number(amount)
    return value * _seconds_in(unit) if unit and value is not None and 0 <= value < 1e12 else None


def read_time(call: DraftCall, fields: Json, depth: int = _DEEPEST) -> bool:
    """Take the outermost run time among fields that are known to be the harness's. True if it has a unit."""
    if len(fields) > _MOST_FIELDS:
        return False
    for name in filter(is_a_time, fields):
        if (seconds := _seconds(fields[name], _unit_of(name))) is not None:
            call.own_seconds = seconds
            return True
        call.time_of_no_unit = number(fields[name])
    start, end = (_moment_among(fields, pattern) for pattern in _EDGES)
    if start and end and end >= start > _EPOCH_IN_SECONDS:
        call.own_seconds = end - start
        return True
    inner = (obj(value) for name, value in fields.items() if _is_named(name, _ABOUT_THE_CALL))
    return depth > 0 and any(read_time(call, each, depth - 1) for each in inner)


@lru_cache(maxsize=1024)
def _is_named(name: str, pattern: str) -> bool:
    return re.fullmatch(pattern, snake_case(name)) is not None


def _moment_among(fields: Json, pattern: str) -> float | None:
    value = next((value for name, value in fields.items() if _is_named(name, pattern)), None)
    count = number(value)
    return count if count and _EPOCH_IN_SECONDS < count < 100 * _EPOCH_IN_SECONDS else moment(value)


def settle_times(turns: list[Turn]) -> None:
    """Read the times that only a tool's results together show, for the calls that no clock has timed."""
    stamps = [turn.requested_at or turn.answered_at for turn in turns]
    if not any(stamps):
        return
    rooms: dict[str, dict[DraftCall, float]] = defaultdict(dict)
    for before, turn, after in zip([stamps[0], *stamps], turns, [*stamps[1:], None], strict=False):
        for call in filter(_may_state_its_time, turn.calls):
            if not (turn.answered_at and call.ended_at):
                rooms[call.tool][call] = after - before + _SLACK if before and after else _LONGEST
    for room in rooms.values():
        fitting = (times for times in _readings(list(room)) if all(0 <= times[call] <= room[call] for call in times))
        for call, seconds in next(fitting, {}).items():
            call.own_seconds = seconds


def _may_state_its_time(call: DraftCall) -> bool:
    is_untimed = call.own_seconds is None and call.done and not call.refused
    return is_untimed and call.intent.runs_code and not (call.intent.typed or call.intent.handle)


def _readings(calls: list[DraftCall]) -> list[dict[DraftCall, float]]:
    """What the times of one tool's calls may be. The first reading that fits between the stamps is taken."""
    bare = {call: call.time_of_no_unit for call in calls if call.time_of_no_unit is not None}
    if len(bare) >= _FEWEST_ALIKE or any(amount % 1 for amount in bare.values()):
        return [{call: amount * unit for call, amount in bare.items()} for unit in (1, 1e-3)]
    labels = _labels_of_a_harness(calls[:_SAMPLED])
    lines = {call: _times_in_lines(call) for call in calls} if labels else {}
    return [{call: times[label] for call, times in lines.items() if label in times} for label in labels]


def _labels_of_a_harness(calls: list[DraftCall]) -> list[str]:
    """One program may print its own time in each of its runs. A line that different ones all have is the harness's."""
    having = defaultdict(list)
    for call in calls:
        for label in _times_in_lines(call):
            having[label].append(call)
    fewest = max(_FEWEST_ALIKE, len(calls) / 2)
    return [
        label for label, some in having.items() if len(some) >= fewest and not set.intersection(*map(_programs, some))
    ]


def _programs(call: DraftCall) -> set[str]:
    names = {command.program for command in work_in(parse_script(call.intent.command))}
    return names or {call.intent.code or call.intent.command}


def _times_in_lines(call: DraftCall) -> dict[str, float]:
    """The times in a result's outermost lines, by their labels, unless the call itself may print one."""
    first, last = call.output.start[:_EDGE].split("\n")[:3], call.output.end[-_EDGE:].rstrip().split("\n")[-3:]
    times = {}
    for found in _TIME_IN_A_LINE.finditer("\n".join(first + last).lower()):
        if (seconds := _seconds(found["amount"], found["unit"])) is not None:
            times[found["label"]] = seconds
    return {} if times and measures_elapsed(call.intent.code or call.intent.command) else times
