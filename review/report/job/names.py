"""Arms' titles where room is short, and the heading that they stand under."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from review.jobs.arms import Arm

_PATH_TO_A_KEY = re.compile(r"[\w.]+\.(?=\w+=)")
_PATH_TO_A_VALUE = re.compile(r"(?<==)[^,\s]*/(?=[^,\s])")


def heading_of(arms: Sequence[Arm]) -> str:
    """What their titles begin with."""
    if arms and arms[0].key:
        return arms[0].key
    agents = [arm for arm in arms if not arm.control]
    if not any(arm.setup for arm in agents):
        return "job"
    if len({arm.model for arm in agents}) > 1:
        return "model"
    return "agent" if len({arm.agent for arm in agents}) > 1 else "setting"


@lru_cache(maxsize=16)
def cut_apart(titles: tuple[str, ...], width: int) -> Sequence[str]:
    """Each cut to `width` at its end or, where that would make it like another, in its middle or at its start."""
    if max(map(len, titles), default=0) <= width:
        return titles
    short = [_PATH_TO_A_VALUE.sub("…", _PATH_TO_A_KEY.sub("", title)) for title in titles]
    whole = short if len(set(short)) == len(set(titles)) else list(titles)
    cut = [_cut(title, width, 0) for title in whole]
    for tail in (width * 3 // 5, width - 1):
        alike = Counter(cut)
        cut = [each if alike[each] == 1 else _cut(title, width, tail) for each, title in zip(cut, whole, strict=True)]
    return cut


def _cut(title: str, width: int, tail: int) -> str:
    if len(title) <= width:
        return title
    return f"{title[: max(width - tail - 1, 0)]}…{title[len(title) - tail :]}"
