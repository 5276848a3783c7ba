"""The names, paths and values in a failure, each with how much it would tell to find it in a call."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from parsers.shell.words import words_in
from review.facts.activity import has_name, stands_in
from review.facts.failures import Failure
from review.prose.messages import WORDS_OF_ANY_FAILURE

GOT, NAME, WORD = 3.0, 2.0, 0.6
_MOST_TERMS = 40
_LONGEST_TEXT = 600
_TOKEN = re.compile(r"(?<![\w-])--[a-z][\w-]+|(?<![^\W_])/?\w(?:[\w./+-]*\w)?")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.{3,60}?)\1""")
_LIKE_A_NAME = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\w[_/]\w|\w\.[A-Za-z]|^--|\d[\d.]{3}")
_WHAT_WAS_FOUND = re.compile(r"(?i)\b(?:got|found|received|actual|but was|unexpected|extra)\b(?<!not found)\W*(.+)")
_OF_A_WORD = re.compile(r"(?<![^\W\d_])"), re.compile(r"(?![^\W\d_])")
_OF_A_VALUE = re.compile(r"(?<!\w)(?<!\d\.)"), re.compile(r"(?!\w|(?<=\d)\.\d)")
_OF_THE_RUNNER = re.compile(r"(?:Error|Exception)$|^(?:to[A-Z]|assert|jest\.|os\.|self\.|pytest\.|subprocess\.|np\.)")


class Term(NamedTuple):
    text: str
    weight: float

    def is_in(self, text: str) -> bool:
        """As a whole. A name or a value has its own case, and a word is looked for in a text in lower case."""
        return self.text in text and stands_in(text, self.text, *(_OF_A_WORD if self.weight == WORD else _OF_A_VALUE))


def terms_of(failure: Failure) -> list[Term]:
    """The most telling first."""
    symptom = failure.symptom
    test = next(iter(failure.tests), None)
    said = f"{symptom.error[:_LONGEST_TEXT]}\n{symptom.expected[:_LONGEST_TEXT]}\n{symptom.path}"
    source = test.source_line[:_LONGEST_TEXT] if test else ""
    title = test.name.rpartition("::")[2][:_LONGEST_TEXT] if test else ""
    found = [
        *(Term(text, GOT) for text in _values_got(failure)),
        *(Term(text, NAME) for text in _names_in(f"{said}\n{symptom.got[:_LONGEST_TEXT]}")),
        *(Term(text, NAME) for text in _names_in(title if " " in title else "")),
        *(Term(text, NAME) for _, quoted in _QUOTED.findall(source) for text in _names_in(f"'{quoted}'")),
        *(Term(posixpath.basename(path), NAME) for path in symptom.named.read_from[:3] if "/" in path),
        *(Term(word, WORD) for word in words_in(f"{said} {title}") if _is_telling(word)),
    ]
    return list({term.text: term for term in reversed(found)}.values())[::-1][:_MOST_TERMS]


def _values_got(failure: Failure) -> Iterator[str]:
    """What the work gave, less what it has in common with what was expected."""
    symptom = failure.symptom
    told = _WHAT_WAS_FOUND.search(symptom.error[:_LONGEST_TEXT])
    right = f"{symptom.expected} {symptom.error[: told.start()] if told else ''}"
    for text in filter(None, ("" if symptom.is_a_part and "\\n" in symptom.got else symptom.got, told and told[1])):
        whole = text.strip("'\" .").removesuffix("\\n")
        pieces = [whole] if len(whole) <= 80 and not re.search(r"\.\.\.|['\"\\]", whole) else []
        pieces += [
            quoted
            for _, quoted in _QUOTED.findall(text[:_LONGEST_TEXT])
            if "..." not in quoted and not re.search("['\"]", quoted)
        ]
        pieces += _names_in(text[:_LONGEST_TEXT])
        yield from (
            piece
            for piece in pieces
            if not has_name(right, piece) and (_is_telling(piece.lower()) or _is_a_short_name(piece, text))
        )


def _names_in(text: str) -> Iterator[str]:
    for _, quoted in _QUOTED.findall(text):
        if (
            _TOKEN.fullmatch(quoted)
            and not re.fullmatch(r"/\w+", quoted)
            and _is_telling(quoted.lower())
            and "..." not in quoted
        ):
            yield quoted
    for token in _TOKEN.findall(re.sub(r"\\[nt]|\w*\.\.\.\w*", " ", text)):
        if _LIKE_A_NAME.search(token) and not _OF_THE_RUNNER.search(token):
            last = posixpath.basename(token) if "/" in token else token.rpartition(".")[2]
            yield from (token, last) if _LIKE_A_NAME.search(last) and not last.isdigit() else (token,)


def _is_a_short_name(piece: str, text: str) -> bool:
    """An item of a list, which may be of files."""
    return len(piece) == 3 and piece.isalpha() and text.startswith(("[", "{"))


def _is_telling(word: str) -> bool:
    return len(word) >= 4 and word not in WORDS_OF_ANY_FAILURE and len(re.sub(r"[\W0]", "", word)) > 1
