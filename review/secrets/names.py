"""What a name says about the value that it is given."""

import re
from enum import IntEnum
from functools import lru_cache

from review.secrets.looks import PIECE, is_generated, is_words, stands_in

PART_OF_A_NAME = re.compile(r"key|token|secret|pass|pw|psk|cred|auth|login|pat\b|pat_")
"""Every name that hints at a secret has one of these, but for a PIN's, which is looked for only in a config."""

_SURE = (
    r"pass_?w(?:or)?d|pass_?(?:phrase|code)|secret|(?:^|_)(?:pwd|psk)"
    r"|(?:api|access|secret|private|auth|licen[cs]e|master|service|signing|encryption)_?keys?"
    r"|(?:api|access|auth|refresh|session|bearer)_?token"
    r"|(?:db|sql|pg|redis|smtp|mail|ftp|ssh|proxy|user|admin|root|store|key|require)_?(?:pass|pw)"
)
_ENDS_SURE = re.compile(rf"(?:{_SURE})(?:_\d+)?$")
_HAS_SURE = re.compile(rf"(?:{_SURE})(?:_|$)")
_HAS_VAGUE = re.compile(
    r"(?:keys?|tokens?|secrets|passwords|credentials?|auth|authorization|(?:^|_)(?:pass|pw|pat|pin|creds|login|cookies?))"
    r"(?:_|$)"
)
_OF_SOMETHING_ELSE = re.compile(
    r"(?:^|_)(?:public|pub|pubkey|cache|idempotency|primary|foreign|partition|sort|page|next|continuation)_"
)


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
    return "_".join(PIECE.findall(name)).lower()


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


def is_secret_under(hint: Hint, value: str) -> bool:
    if not hint or stands_in(value):
        return False
    if hint == Hint.SURE:
        return len(value) > 2
    if hint == Hint.LIKELY and len(value) >= 8 and " " not in value and "://" not in value:
        return not is_words(value) and any(map(str.isalpha, value))
    return is_generated(value)
