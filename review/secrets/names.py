"""What a name says about its value, and the secrets that a text names: in an assignment, an option or a sentence."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from string import ascii_letters, hexdigits

from review.secrets.looks import PIECE, Span, has_a_random_run, is_generated, is_made_up, is_words, stands_in

PARTS_OF_NAMES = ("key", "token", "secret", "pass", "pw", "psk", "cred", "auth", "login", "pat")
"""Every name that hints at a secret has one of these, but for a PIN's, which is looked for only in a config."""

_SURE_NAMES = (
    r"pass_?w(?:or)?d|pass_?(?:phrase|code)|secret|(?:^|_)(?:pwd|psk)",
    r"(?:api|access|secret|private|auth|licen[cs]e|master|service|signing|encryption)_?keys?",
    r"(?:api|access|auth|refresh|session|bearer)_?token",
    r"(?:db|sql|pg|redis|smtp|mail|ftp|ssh|proxy|user|admin|root|store|key|require)_?(?:pass|pw)",
)
_SURE = "|".join(_SURE_NAMES)
_ENDS_SURE = re.compile(rf"(?:{_SURE})(?:_\d+)?$")
_HAS_SURE = re.compile(rf"(?:{_SURE})(?:_|$)")
_HAS_VAGUE = re.compile(
    r"(?:keys?|tokens?|secrets|passwords|credentials?|auth|authorization|(?:^|_)(?:pass|pw|pat|pin|creds|login|cookies?))"
    r"(?:_|$)"
)
_OF_SOMETHING_ELSE = re.compile(
    r"(?:^|_)(?:public|pub|pubkey|cache|idempotency|primary|foreign|partition|sort|page|next|continuation)_"
)

_PART_OF_A_NAME = re.compile(rf"(?!pat[^\W_])(?:{'|'.join(PARTS_OF_NAMES)})(?:(?<=pat)_)?")
"""Not the `pat` of `path`."""
_LETTERS = re.compile(r"[\w-]{0,60}")
_WORD_BEFORE = re.compile(r"\b(?:api|access|secret|license|cache|public|primary|foreign) $", re.I)
_VALUE = re.compile(
    r"""(?P<sign>
        (?:\\?["']|\*\*|\ \d(?=:))?
        # Kubernetes and Terraform give the value on the next line, which may begin with its number or a mark.
        (?:(?:,|\ \{)?(?:\s|\\n){1,40}+(?:[E\d:|>+→-]{1,8}\s{0,40})?\\?["']?(?:[Vv]alue|default)(?:\\?["'])?)?
        \]?(?::\ \w{1,12}(?=\ =))?\ {0,9}(?::=|=>|[=:])(?:\*\*|\ [>|]-?\s{1,40})?\ {0,9}(?![=:])
        |["'],\ ?|[>(]|(?:\ is|\ provided:)?[ \t]{1,40}+
    )(?:\[(?=\\?["']))?
    (?:b?\\?"(?P<double>[^"\\\n…]{1,2000})|b?['`](?P<single>[^'`\n…]{1,2000})|(?P<bare>[^\s"'`,;&|<>(){}\[\]\\”…]{1,2000}+))
    """,
    re.X,
)
_REST_OF_A_WORD = re.compile(r"[!#-&(-\[\]-_a-~]{0,200}[\w!#$%*+/=?@^~-]", re.A)
_REST_OF_A_PHRASE = re.compile(r"(?: (?!(?:if|in|is|or|and|not|for|to|the)\b)[a-z]{2,12}){2,11}$", re.M)
_NEXT_IN_A_LIST = re.compile(r"""["']?, ?["']?([\w+/=.-]{16,})""")
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")
_GPG_KEY_ID = re.compile(r"[0-9A-F]{16}|[0-9A-F]{40}")
_OF_A_PASSWORD = re.compile(r"pass_?w|pass_?phrase|_pass$|credentials|^auth$|^login$")
_WORD_NEARBY = re.compile(r"(?<![^\s\"'`(=:*,])[^\s\"'`(*,][^\s\"'`\\]{6,38}(?<![.,;:)*])(?![^\s\"'`.,;:)*\\])")
_KEY_NEARBY = re.compile(r"""(?:(?<=["'`])|(?<=\n) {0,20}+|--\w{1,12} )([\w+-]{20,200}={0,2})(?=["'`]|$)""", re.M)
_OF_NO_KEY = re.compile(r"commit|sha|hash|checksum|digest|fingerprint|id\b|name", re.I)
_GIVES_IT = re.compile(r"(?:default *=|\|\|| or| is:?)\s*[\"'`]?$")
_NEARBY = 80


class Hint(IntEnum):
    """The less its name says, the more a value has to look like a secret."""

    NONE = 0
    VAGUE = 1
    """`key` or `token`, which code also gives to columns and to words."""
    LIKELY = 2
    """`HF_TOKEN` or `password_prod`."""
    SURE = 3
    """`password` or `api_key`."""


@lru_cache(maxsize=4096)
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


def named_secrets(text: str, lowered: str, places: list[int]) -> Iterator[Span]:
    """`places` are where the `PARTS_OF_NAMES` begin, in order."""
    end = end_of_part = 0
    for place in places:
        if place < end_of_part or not (part := _PART_OF_A_NAME.match(lowered, place)):
            continue
        end_of_part = part.end()
        if place < end:
            continue
        start = place - _letters_at(text[max(place - 60, 0) : place][::-1], 0)
        end = part.end() + _letters_at(text, part.end())
        word_before = _WORD_BEFORE.search(text, max(start - 8, 0), start)
        name = text[word_before.start() if word_before else start : end]
        hint = hint_of(name)
        if _OF_A_PASSWORD.search(words_of(name)):
            yield from _made_up_nearby(text, end)
        if hint > Hint.VAGUE:
            yield from _generated_nearby(text, end)
        if hint and (found := _VALUE.match(text, end)):
            yield from _Naming(name, start, found).secrets()
            end = max(end, found.end() - _NEARBY)  # Or each name inside a long value would read it all again.


def _letters_at(text: str, start: int) -> int:
    found = _LETTERS.match(text, start)
    return len(found[0]) if found else 0


def _made_up_nearby(text: str, start: int) -> Iterator[Span]:
    """A password may be a few words on from the mention of one, or below it in a table or after a prompt."""
    line = text[start : start + _NEARBY].partition("\n")[0]
    end = start + len(line)
    heads_a_column = text[max(start - 20, 0) : start].rstrip(ascii_letters + "_").rstrip().endswith(("|", ","))
    if text.startswith("\n", end) and (heads_a_column or not line.strip(":\"' ")):
        end += len(text[end : end + (8 if heads_a_column else 1) * _NEARBY].partition("\n\n")[0])
    for word in _WORD_NEARBY.finditer(text, start, end):
        last_cell = word[0].rpartition(",")[2]
        if found := next(filter(is_made_up, (last_cell, word[0])), ""):
            yield word.end() - len(found), word.end()


def _generated_nearby(text: str, start: int) -> Iterator[Span]:
    """The first key soon after the mention of one, if it is quoted, an option's or on its own line, and is no hash."""
    found = _KEY_NEARBY.search(text, start, start + _NEARBY + 200)
    if not found or found.start() > start + _NEARBY or _OF_NO_KEY.search(text, start, found.start()):
        return
    may_be_a_hash = not found[1].strip(hexdigits) and not _GIVES_IT.search(text, start, found.start())
    if is_generated(found[1]) and not may_be_a_hash:
        yield found.span(1)


class _Naming:
    """A name that hints at a secret, and what follows it."""

    def __init__(self, name: str, name_start: int, found: re.Match[str]) -> None:
        self._name, self._hint = name, hint_of(name)
        self._text, self._sign, self._quoting = found.string, found["sign"], found.lastgroup or ""
        self._before = self._text[max(name_start - 1, 0) : name_start]
        self._start, self._end = found.span(self._quoting)
        self._is_bare = self._quoting == "bare"
        self._value = found[self._quoting].rstrip(".:") if self._is_bare else found[self._quoting]
        self._after = self._text[self._end : self._end + 2]

    def secrets(self) -> Iterator[Span]:
        if self._gives_no_value():
            return
        text, start, end = self._text, self._start, self._end
        if (rest := self._rest()) and is_secret_under(Hint.SURE, text[start : rest.end()]):
            yield start, rest.end()
        value = self._value
        if self._quoting == "single":
            value = re.sub(r"^\$(?![A-Z_]+$|[{(])", "Z", value)  # A shell expands nothing there.
        if self._is_code() or not is_secret_under(self._hint_here(), value):
            return
        yield start, start + len(value)
        while self._name[-1] in "sS" and (more := _NEXT_IN_A_LIST.match(text, end)) and is_generated(more[1]):
            yield more.span(1)
            end = more.end()

    def _gives_no_value(self) -> bool:
        """A tag that is not closed, a test's `PASS:`, and the quote that ends a string such as `"PASSWORD="`."""
        if self._sign == ">":
            return self._after != "</"
        if self._name.lower() == "pass" and self._sign.strip() in ("", ":"):
            return True
        if self._hint < Hint.SURE and "key" in self._name.lower() and _GPG_KEY_ID.fullmatch(self._value):
            return True
        quote = self._text[self._start - 1]
        return not self._is_bare and quote == self._before and quote not in self._sign

    def _rest(self) -> re.Match[str] | None:
        """The rest of an unquoted value that has marks or spaces: `DB_PASSWORD=a(b&c`, `password = red fox jumps`."""
        if not self._is_bare or self._hint < Hint.SURE or self._sign.strip() not in ("=", ":"):
            return None
        if self._sign == "=" and (self._name.isupper() or self._before in ("", "\n", ".")):
            return _REST_OF_A_WORD.match(self._text, self._end)
        is_a_setting = self._before in ("", "\n") and self._value.islower() and "=" in self._sign
        return _REST_OF_A_PHRASE.match(self._text, self._end) if is_a_setting else None

    def _is_code(self) -> bool:
        """A call, an attribute, or a variable that is itself named for a secret."""
        if not self._is_bare or has_a_random_run(self._value):
            return False
        is_a_variable = is_words(self._value) and "_" in self._value and hint_of(self._value) and self._name.islower()
        return bool(self._after.startswith(("(", "[")) or _ATTRIBUTE.fullmatch(self._value) or is_a_variable)

    def _hint_here(self) -> Hint:
        """A name says less in prose than in an assignment, and less about a bare word, which may be a variable."""
        name, sign, hint = self._name, self._sign, self._hint
        if sign == ">" or "value" in sign or (sign == "=" and (name.isupper() or name.startswith("-"))):
            return hint
        if "=" not in sign and ":" not in sign:
            return self._hint_with_no_sign()
        if self._is_bare and not any(map(str.isdigit, self._value)):
            return hint if self._is_a_long_word_alone() else Hint.VAGUE
        return Hint.LIKELY if name.lower() == "secret" and sign.strip("* ") == ":" else hint

    def _hint_with_no_sign(self) -> Hint:
        name, hint = self._name, self._hint
        is_a_bare_word = self._is_bare and (is_words(self._value) or self._value.startswith("-"))
        if name.startswith("-") or (hint == Hint.SURE and self._sign == " is " and name.lower() != "secret"):
            return Hint.VAGUE if is_a_bare_word and not self._value[-1].isdigit() else hint
        if hint == Hint.SURE and self._before in ("", "\n") and name.islower() and self._is_a_long_word_alone():
            return hint
        ends_its_line = self._after[:1] in ("", "\n")
        if hint == Hint.SURE and ends_its_line and re.fullmatch(r"[A-Za-z]{6,}\d+", self._value):
            return hint
        if hint == Hint.SURE and not self._is_bare:
            return hint if self._sign == " " and self._is_a_long_word() else Hint.LIKELY
        is_about_it = name.isupper() or hint > Hint.VAGUE or hint_of(words_of(name).rpartition("_")[2])
        return Hint.VAGUE if is_about_it else Hint.NONE

    def _is_a_long_word(self) -> bool:
        """One long word in small letters, or several with hyphens."""
        return bool(re.fullmatch(r"[a-z][a-z-]{9,}", self._value)) and not hint_of(self._value)

    def _is_a_long_word_alone(self) -> bool:
        """A settings file has it so. Code has spaces around its `=`, or more after the word."""
        is_alone = self._after[:1] in ("", "\n") or (self._sign == "=" and self._after[:1] in " ;&")
        return self._is_a_long_word() and is_alone and (self._sign != " = " or "-" in self._value)
