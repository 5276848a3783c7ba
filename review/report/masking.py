"""A document made safe to post: without secrets, and without the reviewer's home folder."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from parsers.files.text import printable
from parsers.model import Trial
from review.report.document import Document, Para
from review.search.passages import passages_of
from review.text.english import counted
from review.text.paths import without_home
from review.text.secrets import is_generated, may_name_a_secret, secrets_in

MASK = "(masked)"

_PIECE = 8
"""A shorter secret is masked only where it is recognised, since elsewhere it may be an ordinary word."""
_MOST_PIECES = 500_000
_LONGEST_PASSAGE = 200_000
_WORD = re.compile(rf"\S{{{_PIECE},}}")
_LINE_BREAK = re.compile(r"[\s⏎…]|\\n")
_CUTS = ("…", "...")


class Masked(NamedTuple):
    document: Document
    secrets: int
    """How many different ones it had."""

    @property
    def in_words(self) -> str:
        return f"{counted(self.secrets, 'secret')} masked"


def safe_to_post(document: Document, keep_secrets: bool = False, trials: Sequence[Trial] = ()) -> Masked:
    """Where it masks any, a last paragraph says how many.

    The `trials` that it is about show the secrets whose names it doesn't quote, and those that it quotes a part of.
    """
    document = _with_each_text(document, without_home)
    if keep_secrets:
        return Masked(document, 0)
    document = _with_each_text(document, printable)  # A colour's escape may stand between a name and its value.
    masker = _Masker()
    for text in _texts_of(trials):
        masker.learn(text)
    _with_each_text(document, masker.learn)
    masked = Masked(_with_each_text(document, masker.masked), len(masker.met))
    if not masked.secrets:
        return masked
    remark = Para(f"{masked.in_words}; --keep-secrets keeps them.", quiet=True)
    return masked._replace(document=[*masked.document, remark])


class _Masker:
    def __init__(self) -> None:
        self.met: set[str] = set()
        """Those that it has masked, each by its longest form, so that one that was also cut short counts once."""
        self._known: set[str] = set()
        self._owners: dict[str, str] = {}
        """For each run of `_PIECE` characters in a known secret, the longest such secret."""

    def learn(self, text: str) -> str:
        for start, end in secrets_in(text):
            secret = _LINE_BREAK.sub("", text[start:end])
            if secret not in self._known and not secret.isalpha() and len(self._owners) < _MOST_PIECES:
                self._known.add(secret)
                for piece in _pieces_of(secret):
                    self._owners[piece] = max(self._owners.get(piece, ""), secret, key=len)
        return text

    def masked(self, text: str) -> str:
        kept = []
        done = 0
        for start, end in sorted([*secrets_in(text), *self._parts_in(text)], key=lambda span: (span[0], -span[1])):
            if start >= done:
                kept += [text[done:start], MASK]
                self.met.add(self._whole(_LINE_BREAK.sub("", text[start:end])))
            done = max(done, end)
        return "".join([*kept, text[done:]])

    def _whole(self, part: str) -> str:
        """Keys of one kind begin alike, so its end tells which it is."""
        owner = self._owners.get(part[-_PIECE:], "")
        return owner if part.rpartition("...")[2] in owner else part

    def _parts_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Known secrets, and parts of them. A password may hold a word, which is no secret elsewhere."""
        if not self._owners:
            return
        for word in _WORD.finditer(text):
            places = [at for at, piece in enumerate(_pieces_of(word[0]), word.start()) if piece in self._owners]
            for start, end in _runs(places):
                part = text[start:end]
                was_cut = text.startswith(_CUTS, end) or text.endswith(_CUTS, 0, start)
                if part in self._known or was_cut or is_generated(part):
                    yield start, end


def _pieces_of(text: str) -> Iterator[str]:
    return (text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1))


def _runs(places: list[int]) -> list[tuple[int, int]]:
    """The spans that pieces at these places cover, where each follows straight on the last."""
    spans: list[tuple[int, int]] = []
    for place in places:
        start = spans.pop()[0] if spans and spans[-1][1] == place + _PIECE - 1 else place
        spans.append((start, place + _PIECE))
    return spans


def _texts_of(trials: Iterable[Trial]) -> Iterator[str]:
    for trial in trials:
        for passage in passages_of(trial):
            if may_name_a_secret(text := passage.text[:_LONGEST_PASSAGE]):
                yield printable(text)


def _with_each_text(part: Any, change: Callable[[str], str]) -> Any:
    """A document is lists, tuples and records of text, so no new kind of block can be missed."""
    if isinstance(part, str):
        return change(part)
    if hasattr(part, "_fields"):
        return part._make(_with_each_text(each, change) for each in part)
    if isinstance(part, list | tuple):
        return type(part)(_with_each_text(each, change) for each in part)
    return part
