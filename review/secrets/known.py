"""Secrets whose whole values are known, so that they can be masked where they are echoed or cut short."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from os.path import commonprefix
from typing import Any, TypeVar, cast

from parsers.files.text import printable
from review.secrets.looks import Span, has_a_random_run, is_generated, is_words
from review.secrets.patterns import secrets_in

MASK = "(masked)"

_T = TypeVar("_T")

_PIECE = 4
_SHORT_TEXT = 80
_TOO_LONG_FOR_CHANCE = 32
_MOST_PIECES = 500_000
_MOST_OWNERS = 8
_MOST_WITH_ONE_START = 100
_CUTS = ("…", "...")
_AFTER_ITS_NAME = re.compile(r"(?:…|pass|pw|secret|key)[^…]{0,30}[=:] ?[\"']?$|pass\w* [\"'`]?$", re.I)
_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_TOKEN = re.compile(r"[\w+-]{12,}", re.A)


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._short_texts: set[str] = set()
        """The short texts that were searched. Some, such as a tool's name, come hundreds of times."""
        self.fingerprints: set[str] = set()
        """Digests that recognise generated keys, another trial's too, and are safe to store."""
        self.masked_so_far: set[str] = set()
        self._places: dict[str, list[tuple[str, int]]] = {}
        """For each run of `_PIECE` characters, the values that have it, and where."""

    def add(self, values: Iterable[str]) -> None:
        for value in values:
            if value in self._values or MASK in value:
                continue
            self._values.add(value)
            self.fingerprints.update(_fingerprints(value))
            for offset in range(len(value) - _PIECE + 1 if len(self._places) < _MOST_PIECES else 1):
                places = self._places.setdefault(value[offset : offset + _PIECE], [])
                if len(places) < (_MOST_OWNERS if offset else _MOST_WITH_ONE_START) and not value[offset].isspace():
                    places.append((value, offset))

    def learn(self, text: str) -> None:
        if len(text) < _SHORT_TEXT:
            if text in self._short_texts:
                return
            self._short_texts.add(text)
        shown = printable(text) if "\x1b" in text else text  # A colour's escape may stand between a name and its value.
        self.add(shown[start:end] for start, end in secrets_in(shown))

    def masked(self, thing: _T) -> _T:
        """A text, or any records, lists and mappings of texts. What one of its texts names is masked in all."""
        spans: dict[str, list[Span]] = {}

        def look(text: str) -> str:
            if text not in spans:
                spans[text] = list(secrets_in(text))
                if spans[text] or "\x1b" in text:
                    self.learn(text)
            return text

        with_each_text(thing, look)
        changed = {text: new for text, named in spans.items() if (new := self._masked(text, named)) != text}
        return with_each_text(thing, lambda text: changed.get(text, text)) if changed else thing

    def _masked(self, text: str, named: list[Span]) -> str:
        found = [*self._echoes(text), *((*span, text[slice(*span)]) for span in [*named, *self._recognised(text)])]
        kept: list[str] = []
        done = 0
        for start, end, value in sorted(found, key=lambda each: each[0]):
            if start > done or not kept:
                kept += [text[done:start], MASK]
                self.masked_so_far.add(value)
            done = max(done, start + len(text[start:end].rstrip()))
        return "".join([*kept, text[done:]])

    def _echoes(self, text: str) -> Iterator[tuple[int, int, str]]:
        if not (places := self._places):
            return
        done = 0
        for start in [at for at in range(len(text)) if text[at : at + _PIECE] in places]:
            if start >= done and (echo := self._longest_echo(text, start)):
                done = echo[0]
                yield start, *echo

    def _longest_echo(self, text: str, start: int) -> tuple[int, str] | None:
        """Where the longest part of a secret that begins at `start` ends, and that secret."""
        echoes = []
        for value, offset in self._places[text[start : start + _PIECE]]:
            end = start + len(commonprefix([value[offset:], text[start : start + len(value)]]))  # noqa: RUF071
            if _gives_away(text, start, end, value):
                echoes.append((end, value))
        return max(echoes, key=lambda echo: (echo[0], len(echo[1])), default=None)

    def _recognised(self, text: str) -> Iterator[Span]:
        if self.fingerprints:
            for token in _TOKEN.finditer(text):
                if not self.fingerprints.isdisjoint(_fingerprints(token[0])):
                    yield token.span()


def with_each_text(thing: _T, change: Callable[[str], str]) -> _T:
    """Change each text in the thing. It goes by types alone, so no new field or kind of block can be missed."""
    return cast(_T, _changed(thing, change))


def _changed(thing: Any, change: Callable[[str], str]) -> Any:
    if isinstance(thing, str):
        return change(thing)
    if isinstance(thing, dict):
        return {name: _changed(each, change) for name, each in thing.items()}
    if isinstance(thing, list | tuple):
        parts = [_changed(each, change) for each in thing]
        return thing._make(parts) if hasattr(thing, "_make") else type(thing)(parts)
    if is_dataclass(thing) and not isinstance(thing, type):
        return replace(thing, **{each.name: _changed(getattr(thing, each.name), change) for each in fields(thing)})
    return thing


def _gives_away(text: str, start: int, end: int, value: str) -> bool:
    """Whether this part of a secret stands here as one. A password may hold a word, which is no secret elsewhere."""
    part = text[start:end]
    if len(part) >= _TOO_LONG_FOR_CHANCE or has_a_random_run(part):
        return True
    if part == value:
        return _is_no_chance_word(text, start, end)
    if len(part) >= 8 and is_generated(value) and not is_words(part.rstrip("=:")):
        return True
    is_like_a_word = part.isalpha() and len(part) < 7 and not is_generated(value)
    if is_like_a_word and (text.endswith(" ", 0, start) or text[start - 1 : start].isalpha()):
        return False
    begins = value.startswith(part) or text.endswith(_CUTS, 0, start)
    return begins and (value.endswith(part) or text.startswith(_CUTS, end))


def _is_no_chance_word(text: str, start: int, end: int) -> bool:
    """Whether a whole password is meant here. An ordinary word is one only after a name, or beside a cut."""
    value = text[start:end]
    if len(value) >= 8 and not is_words(value) and not value.isdecimal():
        return True
    if text[start - 1 : start].isalnum() or text[end : end + 1].isalnum():
        return False
    is_unusual = len(value) >= 12 or (len(value) >= 6 and any(map(str.isdigit, value)))
    return is_unusual or text.startswith("…", end) or bool(_AFTER_ITS_NAME.search(text, max(start - 40, 0), start))


def _fingerprints(text: str) -> Iterator[str]:
    """Digests of each generated word, and of both ends of its long runs, since a cut leaves one of them."""
    for token in filter(has_a_random_run, _TOKEN.findall(text)):
        ends = [end for run in _RUN.findall(token) for end in (run[:12], run[-12:]) if has_a_random_run(end)]
        yield from (hashlib.sha256(each.encode()).hexdigest()[:10] for each in (token, *ends))
