"""Recognising secrets in a whole text: by their own form, by their place in a command, or by their name."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

from review.secrets.looks import IN_A_KEY, SHORTEST_KEY, Span, has_a_random_run, is_words, stands_in
from review.secrets.names import PARTS_OF_NAMES, named_secrets

_Starts = Mapping[str, list[int]]
"""Where each sign begins in a text. A sign is a word that a text must have for a pattern to be worth trying."""

_SHORTEST = len("secret=abc")

_PROVIDERS = {
    # pytest cuts a key with dots.
    "sk- xai- pplx- nvapi- csk- tvly- glpat- pypi- xapp- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs-": (
        r"[\w*-]{6,}+(?:\.\.\.[\w-]+)?"
    ),
    "hf_ gsk_ r8_ fw_ ghp_ gho_ ghu_ ghs_ ghr_ npm_ dtn_ e2b_": r"[A-Za-z0-9]{20,}",
    "github_pat_ tgp_v1_ wandb_v1_ whsec_ dckr_pat_ lsv2_pt_ lsv2_pk_ lsv2_st_ lsv2_sk_": r"[\w-]{16,}",
    "rk_live_ rk_test_ sk_live_ sk_test_": r"[\w-]{16,}",  # Stripe
    "AIza ya29.": r"[\w-]{20,}",  # Google
    "AKIA ASIA": r"[A-Z0-9]{16}\b",  # AWS
    "ak- as-": r"[A-Za-z0-9]{22}\b",  # Modal
    "SG.": r"[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    "eyJ": r"[\w-]{8,2000}\.[\w-]{8,}(?:\.[\w-]+)?",  # A JSON web token
}
"""The ways for a key to begin, and the pattern for the rest of it."""
_PREFIXES = {prefix.lower() for prefixes in _PROVIDERS for prefix in prefixes.split()}
_PREFIXED_KEY = "|".join(f"(?:{'|'.join(map(re.escape, starts.split()))}){rest}" for starts, rest in _PROVIDERS.items())
_ZAI_KEY = r"[0-9a-f]{32}\.(?=[a-z]{0,15}[A-Z0-9])[A-Za-z0-9]{16}\b"
_DOT_OF_A_ZAI_KEY = re.compile(r"\.(?<=[0-9a-f]{32}\.)")
_PROVIDERS_KEY = re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\n))({_PREFIXED_KEY}|{_ZAI_KEY})")
_REST_OF_A_KEY = re.compile(f"[{re.escape(IN_A_KEY)}]+")
_LOOKS_REAL = re.compile(r"\*{3}|\d{6}|^sk-(?:ant|proj|or)-.*\d")
_TRIALS_NAME = re.compile(r"[a-z0-9-]+__[A-Za-z0-9]{7}")

_KEY_KIND = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_START, _KEY_END = re.compile(f"-----BEGIN {_KEY_KIND}"), re.compile(f"-----END {_KEY_KIND}")
_BREAK = r"(?:\s|\\[nr]){1,40}+"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100}"
_KEY_LINES = re.compile(
    rf"(?:{_BREAK}{_KEY_HEADER})*+{_BREAK}([\w+/=]{{16,}}+(?:{_BREAK}(?:[\w+/=]{{16,}}+|[\w+/=]++(?={_BREAK}-)))*+)"
)
_KEY_LINES_BACKWARDS = re.compile(r"\s{1,40}+((?:[\w+/=]{1,15}+\s{1,40}+)?[\w+/=]{16,}+(?:\s{1,40}+[\w+/=]{16,}+)*+)")
_LONGEST_KEY = 20_000

_SAME_COMMAND = r"[^\n;&|]{0,300}?(?<= )"
_ARGUMENT = r"""(?:"([^"\\\n…]{3,200})|'([^'\n…]{3,200})|(?!-)([^\s"'`\\…]{3,200}))"""
_PASSWORD_OPTIONS = {
    "mysql": "-p",
    "mariadb": "-p",
    "mongo": "-p ",
    "sqlcmd": "-P ?",
    "redis-cli": "-a ",
    "ldap": "-w ",
    "sshpass": "-p ?",
    "ssh-keygen": "-[NP] ",
    "7z": "-p",
    "zip": "-P ",
    "unzip": "-P ",
    "openssl": r"(?:-[kK] |-pass(?:in|out)? pass:)",
    "login": r"(?:-p|(?<=\w )password) ",
    "curl": r"""(?:-u|--user)[ =]?["']?[^\s:]{0,100}:""",
    "smbclient": r"""-U ?["']?[^\s%]{1,100}%""",
}
"""How a program's name begins, and what comes before its password."""
_IN_COMMANDS = (
    *(
        (name, rf"{name}(?<!\w{name})\w* {_SAME_COMMAND}{option}{_ARGUMENT}")
        for name, option in _PASSWORD_OPTIONS.items()
    ),
    ("--password-stdin", rf"echo (?:-n )?{_ARGUMENT}[\"']? ?\| ?[^\n|]{{0,200}}--password-stdin"),
    ("curl ", rf"curl {_SAME_COMMAND}-u [\"']?([\w-]{{20,200}}):(?![^\s\"'])"),  # A key in place of the user
    ("sudo -S", rf"echo {_ARGUMENT}[\"']? ?\| ?sudo -S"),
)
"""The signs, with `|` between them, and the pattern whose last group is a secret."""
_ELSEWHERE = (
    ("://", r"://(?:[^\s/:]{0,200}:(?!\d{0,5}/)([^\s\"']{1,200})(?=@[\w\[])|([\w-]{32,200})@)"),
    ("absk", r"\b(absk[a-z0-9+/=]{100,})"),  # Bedrock's key, which is not one word
    ("hooks", r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]{16,})"),
    ("/bot", r"/bot\d{6,12}:([\w-]{30,})"),
    ("sig=|signature=", r"sig(?<=[?&;-]sig)(?:nature)?=([\w%+/=-]{16,})"),
    ("authorization", r"authorization\W{1,8}(?:bearer|basic|token) +([\w.~+/=*-]{6,})"),
    ("bearer ", r"bearer +((?=[a-z_-]{0,40}\d)[\w.~+/=-]{10,}|[\w.~+/=-]{24,})"),
    ("chpasswd", r"\w:([^\s\"']{3,200})[\"']? ?\| ?(?:sudo )?chpasswd"),
    ("identified by", r"identified by '([^'\n]{3,200})"),
    ("password '", r"(?:with|encrypted|login) password '([^'\n]{3,200})"),
    ("sqlplus ", r"sqlplus (?:-\w )?\w+/([^\s@\"']{3,200})"),
    (" key '|pragma key", r"(?:attach [^\n;]{1,200} key |pragma key ?= ?)'([^'\n]{3,200})"),
    (":5432:", r"(?m)^[\w.*-]+:5432:[\w*-]+:[\w*-]+:(\S{3,200})"),  # A line of `.pgpass`
    (":$", r"\w:\$(?:[156y]|2[aby]|apr1)\$([\w./$]{20,200})"),  # Of `/etc/shadow` or `.htpasswd`
)
"""The same, for the text in small letters."""
_COOKIES = re.compile(r"""(?:cookie["']?: ?|curl (?:[^\n;|]{0,300} )?(?:-b|--cookie) )["']?([^\n"']{1,4000})""", re.I)
_COOKIE = re.compile(r"=([\w.%+/=-]{12,})")


class _SignFinder:
    """Finds many words in a few passes over a text.

    `re` runs to a given character as fast as `in` finds a word, and is many times slower with a choice of words. So
    the words that share a rare character are looked for together, around each place where that character stands.
    """

    _ANCHORS = "kzxybg:hcp_s"
    """Few, so that the passes are few, and the rarer first. Any order finds the same."""

    def __init__(self, signs: Iterable[str]) -> None:
        by_anchor: dict[str, dict[str, int]] = defaultdict(dict)
        for sign in sorted(signs):
            anchor = next(character for character in self._ANCHORS + sign if character in sign)
            by_anchor[anchor][sign] = sign.index(anchor)
        self._passes = []
        for anchor, offsets in by_anchor.items():
            choices = [f"{re.escape(sign[offset + 1 :])}(?<={re.escape(sign)})" for sign, offset in offsets.items()]
            self._passes.append((re.compile(f"{re.escape(anchor)}(?:{'|'.join(choices)})").search, offsets))

    def starts_in(self, text: str) -> _Starts:
        starts: dict[str, list[int]] = {}
        for search, offsets in self._passes:
            found = search(text)
            while found:
                at = found.start()
                for sign, offset in offsets.items():
                    if text.startswith(sign, at - offset):
                        starts.setdefault(sign, []).append(at - offset)
                found = search(text, at + 1)
        return starts


_SIGNS_OF_PLACES = {sign.lower() for signs, _ in (*_IN_COMMANDS, *_ELSEWHERE) for sign in signs.split("|")}
_SIGNS = _SignFinder({*_PREFIXES, *_SIGNS_OF_PLACES, *PARTS_OF_NAMES, "private key", "cookie", " -b "})


def secrets_in(text: str) -> Iterator[Span]:
    """The spans come in no order, and may overlap."""
    if len(text) < _SHORTEST:
        return
    lowered = text.replace("İ", "I").lower()  # No other letter changes its length.
    signs = _SIGNS.starts_in(lowered)
    if not signs and not _DOT_OF_A_ZAI_KEY.search(text):
        return
    yield from _providers_keys(text, _starts_of(_PREFIXES, signs))
    if "private key" in signs:
        yield from _private_keys(text)
    if "cookie" in signs or (" -b " in signs and " -b " in text):
        yield from _cookies(text)
    if not _SIGNS_OF_PLACES.isdisjoint(signs):
        if " -" in text or " password " in text:
            yield from _in_places(text, text, _IN_COMMANDS, signs)
        yield from _in_places(text, lowered, _ELSEWHERE, signs)
    yield from named_secrets(text, lowered, _starts_of(PARTS_OF_NAMES, signs))


def _starts_of(wanted: Container[str], signs: _Starts) -> list[int]:
    return sorted([start for sign, starts in signs.items() if sign in wanted for start in starts])


def _providers_keys(text: str, prefixes: list[int]) -> Iterator[Span]:
    """Only a long word is searched, and only one with a key's prefix in it. Z.ai's keys have none."""
    end = 0
    for place in sorted(prefixes + [dot.start() for dot in _DOT_OF_A_ZAI_KEY.finditer(text)]):
        if place < end or not (rest := _REST_OF_A_KEY.match(text, place)):
            continue
        start, end = end + len(text[end:place].rstrip(IN_A_KEY)), rest.end()
        if end - start < SHORTEST_KEY:
            continue
        for found in _PROVIDERS_KEY.finditer(text, start, end):
            if (has_a_random_run(found[1]) or _LOOKS_REAL.search(found[1])) and not _TRIALS_NAME.fullmatch(found[1]):
                yield found.span(1)


def _private_keys(text: str) -> Iterator[Span]:
    """`head` and `tail` print one end of a key without the other."""
    for start in _KEY_START.finditer(text):
        if lines := _KEY_LINES.match(text, start.end()):
            yield lines.span(1)
    for end in _KEY_END.finditer(text):
        if lines := _KEY_LINES_BACKWARDS.match(text[max(end.start() - _LONGEST_KEY, 0) : end.start()][::-1]):
            yield end.start() - lines.end(1), end.start() - lines.start(1)


def _in_places(text: str, searched: str, places: Iterable[tuple[str, str]], signs: _Starts) -> Iterator[Span]:
    for needed, pattern in places:
        if not signs.keys().isdisjoint(needed.lower().split("|")):
            spans = (found.span(found.lastindex or 0) for found in re.finditer(pattern, searched))
            yield from (span for span in spans if not stands_in(text[slice(*span)]))


def _cookies(text: str) -> Iterator[Span]:
    for header in _COOKIES.finditer(text):
        yield from (each.span(1) for each in _COOKIE.finditer(text, *header.span(1)) if not is_words(each[1]))
