"""Telling that two names are of one test, where one has more of its file, class or group before it."""

import re
from collections import deque
from collections.abc import Iterable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")
_MOST_WORDS = 40


class Names(Generic[_Value]):
    def __init__(self, named: Iterable[tuple[str, _Value]]) -> None:
        self._whole: dict[str, deque[_Value]] = {}
        self._by_ending: dict[str, list[str]] = {}
        for name, value in named:
            whole, *endings = _endings(name)
            if whole not in self._whole:
                for ending in endings:
                    self._by_ending.setdefault(ending, []).append(whole)
            self._whole.setdefault(whole, deque()).append(value)

    def find(self, name: str) -> _Value | None:
        values = self._values(name)
        return values[0] if values else None

    def take(self, name: str) -> _Value | None:
        """Each value is given once."""
        values = self._values(name)
        return values.popleft() if values else None

    def _values(self, name: str) -> deque[_Value] | None:
        if not name:
            return None
        endings = _endings(name)
        longer = self._by_ending.get(endings[0], [])
        keys = [endings[0], *(longer if len(longer) == 1 else []), *endings[1:]]
        return next(filter(None, map(self._whole.get, keys)), None)


def name_in(printed: str) -> str:
    """Without the padding, or the time that the test took."""
    return re.sub(r" (?:\([\d.]+ ?m?s\)|(?:in )?[\d.]+ ?ms)$", "", " ".join(printed.split()))


def _endings(name: str) -> list[str]:
    """The whole name without its separators, and then less and less of it."""
    if method := re.fullmatch(r"(\w+) ?\(([\w.$]+)\)", name):  # JUnit 4 and unittest put the class last.
        name = f"{method[2]}.{method[1]}"
    words = re.findall(r"[^\s›>:./#]+", name.removesuffix("()"))[-_MOST_WORDS:]
    return [" ".join(words[start:]) for start in range(len(words))] or [name]
