"""What a name says about the value beside it, and what a value's own look says."""

import re
from enum import IntEnum
from functools import lru_cache

_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_ODD_CAPITAL = re.compile(r"[a-z](?=[A-Z](?![a-z]{2}))")
"""It follows a small letter, and begins no word."""
_TOKEN = re.compile(r"[\w+/=*.~%:$-]{16,}")
_WORDS = re.compile(r"[A-Za-z]+(?:[_ .-][A-Za-z]+)*[_ .-]?\d{0,2}")

_SURE = (
    r"pass_?w(?:or)?d|pass_?phrase|secret|_pwd"
    r"|(?:api|access|secret|private|auth|licen[cs]e|master|service|signing|encryption)_?keys?"
    r"|(?:api|access|auth|refresh|session|bearer)_?token"
    r"|(?:db|sql|pg|redis|smtp|mail|ftp|ssh|proxy|user|admin|root)_?(?:pass|pw)"
)
_ENDS_SURE = re.compile(rf"(?:{_SURE})(?:_\d+)?$")
_HAS_SURE = re.compile(rf"(?:{_SURE})(?:_|$)")
_HAS_VAGUE = re.compile(
    r"(?:keys?|tokens?|secrets|passwords|credentials?|auth|authorization|(?:^|_)(?:pass|pw|pat|creds|login|cookies?))"
    r"(?:_|$)"
)
_OF_SOMETHING_ELSE = re.compile(r"(?:^|_)(?:public|pub|pubkey|cache|idempotency|primary|foreign|partition|sort)_")


class Hint(IntEnum):
    """The less its name says, the more a value has to look like a secret."""

    NONE = 0
    VAGUE = 1
    """`key` or `token`, which code also gives to columns and to words."""
    LIKELY = 2
    """`HF_TOKEN` or `password_prod`."""
    SURE = 3
    """`password` or `api_key`."""


def words_of(name: str) -> str:
    """`x-apiKey` as `x_api_key`."""
    return "_".join(_PIECE.findall(name)).lower()


@lru_cache(maxsize=4096)
def hint_of(name: str) -> Hint:
    words = words_of(name)
    if _ENDS_SURE.search(words):
        return Hint.SURE
    if _HAS_SURE.search(words):
        return Hint.LIKELY
    if not _HAS_VAGUE.search(words) or _OF_SOMETHING_ELSE.search(words):
        return Hint.NONE
    return Hint.LIKELY if name.isupper() else Hint.VAGUE


def is_generated(value: str) -> bool:
    is_random = has_a_random_run(value) or len(_ODD_CAPITAL.findall(value)) > 1
    return is_random and bool(_TOKEN.fullmatch(value)) and "://" not in value


def has_a_random_run(text: str) -> bool:
    """Eight letters and digits together that spell no words: `Zq7Lm2Xw`, and not `Base64Encoder`."""
    return any(map(_is_random, _RUN.findall(text)))


def is_words(value: str) -> bool:
    """As a column or a setting is named: `customer_id`, `address_line1`."""
    return bool(_WORDS.fullmatch(value)) and not has_a_random_run(value)


def _is_random(run: str) -> bool:
    pieces = _PIECE.findall(run)
    if run.isdecimal():
        return False
    if len(run) >= 20 and (run.islower() or run.isupper()):
        return True
    digits_inside = sum(map(str.isdecimal, pieces[:-1]))
    return len(run) < 3 * len(pieces) or digits_inside > 1 or len(_ODD_CAPITAL.findall(run)) > 2
