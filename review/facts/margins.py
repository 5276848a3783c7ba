"""By how much a test missed a threshold."""

from typing import NamedTuple

from parsers.testrun import Missed, TestError

NEAR_MISS = 1.5
"""A failed threshold is a near miss where the value is within this factor of the limit."""

_NEAR_SCORE = 1.1
"""The same for a minimum of 1 or less, such as an accuracy, which has little room to move."""


class Margin(NamedTuple):
    text: str
    near: bool


def margin_of(error: TestError) -> Margin | None:
    if ratio := error.missed_baseline:
        return _against_a_baseline(ratio)
    miss = error.missed
    if miss is None or miss.value == miss.limit:  # `new < old` fails on equal values because nothing changed.
        return None
    value, limit = _told_apart(miss.value, miss.limit)
    is_a_score = miss.bound == "minimum" and miss.limit <= 1
    near = _is_near(miss.value, miss.limit, _NEAR_SCORE if is_a_score else NEAR_MISS)
    if miss.width is not None and abs(miss.value - miss.limit) > miss.width:
        near = False
    return Margin(f"{value} against a {miss.bound} of {limit}", near)


def _against_a_baseline(miss: Missed) -> Margin:
    ratio, allowed = miss.value, miss.limit
    shown = f"{ratio:.2f}" if round(ratio, 2) != allowed else _told_apart(ratio, allowed)[0]
    return Margin(f"{shown}x {miss.baseline}, {miss.bound} {allowed:g}x", _is_near(ratio, allowed))


def _is_near(value: float, limit: float, factor: float = NEAR_MISS) -> bool:
    return min(value, limit) > 0 and max(value / limit, limit / value) <= factor


def _told_apart(value: float, limit: float) -> tuple[str, str]:
    """Both numbers, rounded no further than leaves them different."""
    for digits in range(4, 17):
        shown = _rounded(value, digits), _rounded(limit, digits)
        if shown[0] != shown[1] or value == limit:
            break
    return shown


def _rounded(number: float, digits: int) -> str:
    if 10**digits <= abs(number) < 1e10:
        return f"{number:.0f}"
    return f"{number:.{digits}g}"
