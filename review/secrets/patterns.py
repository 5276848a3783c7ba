"""Recognising secrets in a whole text: by their own form, by their place in a command, or by their name."""

import re
from collections.abc import Iterable, Iterator

from review.secrets.beside_names import Span, named_secrets
from review.secrets.looks import has_a_random_run, is_words, long_words, stands_in

_SHORTEST = len("secret=abc")

_PROVIDERS_KEY = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\n))("
    r"(?:sk|xai|pplx|nvapi|csk|tvly|glpat|pypi|xox[abeprs]|xapp)-[\w*-]{6,}+(?:\.\.\.[\w-]+)?"  # pytest cuts with dots.
    r"|(?:hf|gsk|r8|fw|gh[pousr]|npm|dtn|e2b)_[A-Za-z0-9]{20,}"
    r"|(?:github_pat|tgp_v1|wandb_v1|lsv2_[ps][tk]|[rs]k_(?:live|test)|whsec|dckr_pat)_[\w-]{16,}"
    r"|AIza[\w-]{20,}|ya29\.[\w-]{20,}"  # Google
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b"  # AWS
    r"|a[ks]-[A-Za-z0-9]{22}\b"  # Modal
    r"|SG\.[\w-]{16,}\.[\w-]{16,}"  # SendGrid
    r"|[0-9a-f]{32}\.(?=[a-z]{0,15}[A-Z0-9])[A-Za-z0-9]{16}\b"  # Z.ai
    r"|eyJ[\w-]{8,2000}\.[\w-]{8,}(?:\.[\w-]+)?"  # A JSON web token
    r")"
)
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
"""Words that a text must have, and the pattern whose last group is then a secret."""
_ELSEWHERE = (
    ("://", r"://(?:[^\s/:]{0,200}:(?!\d{0,5}/)([^\s\"']{1,200})(?=@[\w\[])|([\w-]{32,200})@)"),
    ("absk", r"\b(absk[a-z0-9+/=]{100,})"),  # Bedrock's key, which is not one word
    ("hooks", r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]{16,})"),
    ("/bot", r"/bot\d{6,12}:([\w-]{30,})"),
    ("sig", r"sig(?<=[?&;-]sig)(?:nature)?=([\w%+/=-]{16,})"),
    ("authorization", r"authorization\W{1,8}(?:bearer|basic|token) +([\w.~+/=*-]{6,})"),
    ("bearer ", r"bearer +((?=[a-z_-]{0,40}\d)[\w.~+/=-]{10,}|[\w.~+/=-]{24,})"),
    ("chpasswd", r"\w:([^\s\"']{3,200})[\"']? ?\| ?(?:sudo )?chpasswd"),
    ("identified by", r"identified by '([^'\n]{3,200})"),
    ("password '", r"(?:with|encrypted|login) password '([^'\n]{3,200})"),
    ("sqlplus ", r"sqlplus (?:-\w )?\w+/([^\s@\"']{3,200})"),
    (" key", r"(?:attach [^\n;]{1,200} key |pragma key ?= ?)'([^'\n]{3,200})"),
    (":5432:", r"(?m)^[\w.*-]+:5432:[\w*-]+:[\w*-]+:(\S{3,200})"),  # A line of `.pgpass`
    (":$", r"\w:\$(?:[156y]|2[aby]|apr1)\$([\w./$]{20,200})"),  # Of `/etc/shadow` or `.htpasswd`
)
"""The same, for the text in small letters."""
_COOKIES = re.compile(r"""(?:cookie["']?: ?|curl (?:[^\n;|]{0,300} )?(?:-b|--cookie) )["']?([^\n"']{1,4000})""", re.I)
_COOKIE = re.compile(r"=([\w.%+/=-]{12,})")


def secrets_in(text: str) -> Iterator[Span]:
    """They come in no order, and may overlap."""
    if len(text) < _SHORTEST:
        return
    lowered = text.replace("İ", "I").lower()  # No other letter changes its length.
    yield from _providers_keys(text)
    if "private key" in lowered:
        yield from _private_keys(text)
    if "cookie" in lowered or " -b " in text:
        yield from _cookies(text)
    if " -" in text or " password " in text:
        yield from _in_places(text, text, _IN_COMMANDS)
    yield from _in_places(text, lowered, _ELSEWHERE)
    yield from named_secrets(text, lowered)


def _providers_keys(text: str) -> Iterator[Span]:
    for word in long_words(text):
        for found in _PROVIDERS_KEY.finditer(text, *word):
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


def _in_places(text: str, searched: str, places: Iterable[tuple[str, str]]) -> Iterator[Span]:
    for sign, pattern in places:
        if sign in searched:
            spans = (found.span(found.lastindex or 0) for found in re.finditer(pattern, searched))
            yield from (span for span in spans if not stands_in(text[slice(*span)]))


def _cookies(text: str) -> Iterator[Span]:
    for header in _COOKIES.finditer(text):
        yield from (each.span(1) for each in _COOKIE.finditer(text, *header.span(1)) if not is_words(each[1]))
