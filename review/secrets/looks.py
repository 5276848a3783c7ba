"""What a value's own look says about whether it is a secret."""

import re
from functools import lru_cache
from string import ascii_letters, digits

Span = tuple[int, int]

PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
"""A word or a number in a name."""

IN_A_KEY = ascii_letters + digits + "_*.+-"
SHORTEST_KEY = 16

_MARK_KEYS = bytes(ord("k" if chr(code) in IN_A_KEY else " ") for code in range(256))
_LONG_WORD = re.compile(b"k" * SHORTEST_KEY + b"+")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_ODD_CAPITAL = re.compile(r"[a-z](?=[A-Z](?![a-z]{2}))")
"""A capital that follows a small letter, and begins no word."""
_UNSPEAKABLE = re.compile(r"[^aeiouy]{6}|\d[a-z]|(?:[qxzj].*){3}", re.I)
_TOKEN = re.compile(r"[\w+/=*.~%:$-]{16,}")
_WORDS = re.compile(r"[_-]*[A-Za-z]+(?:[_ .-]+[A-Za-z]+)*(?:[_ .-]+\d{0,3}|\d{0,2})")
_MADE_UP = re.compile(
    r"[A-Z][a-z]+(?:[_-]?[A-Z][a-z]+)*(?:[_-]?\d{3,6}[A-Za-z]{0,3}|(?<=[a-z]{6})[_-]?\d\d?)"  # Falcon_2031
    r"|(?=.*[A-Za-z]{2})(?=.*\d)(?=.*\w[!#&@$]|.*[a-z][)>,][A-Z])"  # Tr0ub4dor&3
    r"(?!.*(?:@\w*[.\d]|[/=\[{\\]|&&|%2F))[!-~]+"  # But no address, path or code
)
_STAND_INS = {
    "a placeholder": r"[<{\[(…\s].*|\$[\w{(].*|%(?:s|\w+%)|[*.xX…_\\-]+|[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)(?:_HERE)?",
    "a word": r"(?i:none|null|true|false|yes|no|empty|unset|required|dummy|redacted|password|secret|your[_ -].*)",
    "a small number or a version": r"\d{1,7}|[~^]?\d{1,3}(?:\.\d{1,3})+",
    "a path": r"[~.]{0,2}/[a-z0-9_./-]*|[a-z0-9_.-]+/[a-z0-9_./-]+|[\w./~-]+\.(?:[a-z]{1,4}|json[a-z]?)",
    "a pattern or a template": r".{0,40}(?:\[[Aa0]-[Zz9]|\.[*+{]|\{\w+\}).*",
    "the code after a string": r"[),:;](?:\s.*)?",
    "a reference": r"(?:id|src|type)=.*",
    "a message": r"(?i:(?=.* .* ).*\b(?:password|secret|key|token)s?\b.*[a-z.])",
}
_STAND_IN = re.compile("|".join(_STAND_INS.values()), re.S)


def long_words(text: str) -> list[tuple[int, int]]:
    """The spans of the words that are long enough to be a key."""
    return [word.span() for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_MARK_KEYS))]


def is_generated(value: str) -> bool:
    is_random = has_a_random_run(value) or len(_ODD_CAPITAL.findall(value)) > 1
    return is_random and bool(_TOKEN.fullmatch(value)) and "://" not in value


def is_made_up(value: str) -> bool:
    """Whether it looks like a password that a person made up, with digits, capitals or marks."""
    return 8 <= len(value) <= 40 and bool(_MADE_UP.fullmatch(value)) and not stands_in(value)


def is_words(value: str) -> bool:
    """Whether it looks like the name of a column or a setting: `customer_id`, `address_line1`."""
    return bool(_WORDS.fullmatch(value)) and not has_a_random_run(value)


def stands_in(value: str) -> bool:
    """Whether it is a placeholder, a path or a pattern. A generated password may hold any mark."""
    return bool(_STAND_IN.fullmatch(value)) and ("/" in value or not has_a_random_run(value))


def has_a_random_run(text: str) -> bool:
    """Eight letters and digits together that spell no words: `Zq7Lm2Xw`, and not `Base64Encoder`."""
    return any(map(_is_random, _RUN.findall(text)))


@lru_cache(maxsize=4096)
def _is_random(run: str) -> bool:
    if run.isdecimal():
        return False
    if len(run) >= 20 and (run.islower() or run.isupper()) and _UNSPEAKABLE.search(run[:200]):
        return True
    pieces = PIECE.findall(run)
    digits_inside = sum(map(str.isdecimal, pieces[:-1]))
    return len(run) < 3 * len(pieces) or digits_inside > 1 or len(_ODD_CAPITAL.findall(run)) > 2
