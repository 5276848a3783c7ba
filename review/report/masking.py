"""A document made safe to post: without secrets, and without the reviewer's home folder."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from parsers.files.text import printable
from review.report.document import Document, Para
from review.text.english import counted
from review.text.paths import without_home
from review.text.secrets import secrets_in

MASK = "(masked)"

_SHORTEST_REPEATED = 8
"""A shorter secret is masked only where it is recognised, since elsewhere it may be an ordinary word."""
_MOST_REPEATED = 200


class Masked(NamedTuple):
    document: Document
    secrets: int
    """How many different ones it had."""

    @property
    def in_words(self) -> str:
        return f"{counted(self.secrets, 'secret')} masked"


def safe_to_post(document: Document, keep_secrets: bool = False) -> Masked:
    """Where it masks any, a last paragraph says how many."""
    document = _with_each_text(document, without_home)
    if keep_secrets:
        return Masked(document, 0)
    secrets: set[str] = set()
    document = _with_each_text(document, lambda text: _masked(text, secrets))
    if not secrets:
        return Masked(document, 0)
    if repeats := _any_of(secrets):
        document = _with_each_text(document, lambda text: repeats.sub(MASK, text))
    masked = Masked(document, _count(secrets))
    return masked._replace(document=[*document, Para(f"{masked.in_words}; --keep-secrets keeps them.", quiet=True)])


def _masked(text: str, secrets: set[str]) -> str:
    """It adds what it masks to `secrets`."""
    text = printable(text)  # A colour's escape sequence may stand between a name and its value.
    pieces = []
    done = 0
    for start, end in sorted(secrets_in(text), key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], MASK]
            secrets.add(text[start:end].strip("… \n"))
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _any_of(secrets: set[str]) -> re.Pattern[str] | None:
    """For the places where a secret stands with no name beside it."""
    telling = [each for each in secrets if len(each) >= _SHORTEST_REPEATED and not each.isalpha()]
    longest_first = sorted(telling, key=len, reverse=True)[:_MOST_REPEATED]
    return re.compile("|".join(map(re.escape, longest_first))) if telling else None


def _count(secrets: set[str]) -> int:
    """One that was also cut short, or put on one line, counts once."""
    ordered = sorted({re.sub(r"[\s⏎]|\\n", "", each) for each in secrets})
    following = [*ordered[1:], ""]
    return sum(not later.startswith(each) for each, later in zip(ordered, following, strict=True))


def _with_each_text(part: Any, change: Callable[[str], str]) -> Any:
    """A document is lists, tuples and records of text, so no new kind of block can be missed."""
    if isinstance(part, str):
        return change(part)
    if hasattr(part, "_fields"):
        return part._make(_with_each_text(each, change) for each in part)
    if isinstance(part, list | tuple):
        return type(part)(_with_each_text(each, change) for each in part)
    return part
