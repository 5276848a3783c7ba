"""Recognising secrets in a text: by their own form, or by the name that they are given.

A report has already cut long texts short, so a secret may end in `…`, and a private key may have lost either end.
"""

import re
from collections.abc import Iterator

_WITH_A_HYPHEN = "sk|xai|pplx|nvapi|csk|tvly|glpat|pypi|xox[abeprs]|xapp"
_WITH_AN_UNDERSCORE = "hf|gsk|r8|fw|gh[pousr]|npm|dtn|e2b"
_WITH_PARTS = "github_pat|tgp_v1|lsv2_[ps][tk]|[rs]k_(?:live|test)"
_ANY_PREFIX = rf"(?:{_WITH_A_HYPHEN})-|(?:{_WITH_AN_UNDERSCORE}|{_WITH_PARTS})_|AIza|ya29\.|AKIA|ASIA|ABSK"
_NOT_WORDS = r"(?![a-z0-9-]{0,60}__)(?=[a-z_-]{0,20}[A-Z0-9*]|[a-z]{20})"
"""Nor a trial's name, such as `pypi-mirror__4Fg7hJk`."""
_PROVIDERS_KEYS = (
    rf"(?:{_ANY_PREFIX}){_NOT_WORDS}[\w-]{{4,200}}+(?:(?=…)|\.\.\.[\w-]+)",  # Cut short by a report, or by pytest
    r"sk-(?:ant|proj|or|svcacct|admin)-[\w*-]{6,}",
    rf"(?:{_WITH_A_HYPHEN})-{_NOT_WORDS}[\w*-]{{12,}}",
    rf"(?:{_WITH_AN_UNDERSCORE})_[A-Za-z0-9]{{20,}}",
    rf"(?:{_WITH_PARTS})_[\w-]{{16,}}",
    r"AIza[\w-]{20,}|ya29\.[\w-]{20,}",  # Google
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b|ABSK[A-Za-z0-9+/=]{40,}",  # AWS, and its Bedrock
    r"a[ks]-[A-Za-z0-9]{22}\b",  # Modal
    r"[0-9a-f]{32}\.(?=[a-z]{0,15}[A-Z0-9])[A-Za-z0-9]{16}\b",  # Z.ai
    r"eyJ[\w-]{8,2000}(?:\.[\w-]{8,}(?:\.[\w-]+)?|(?=…))",  # A JSON web token
)
_BREAK = r"(?:\s|⏎|\\[nr]){1,40}"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=…)|(?:Proc-Type|DEK-Info|Version|Comment): \S{1,100})"
_KEY_KIND = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_SAME_COMMAND = r"[^\n;&|⏎]{0,300}?(?<= )"
_FORMS = (
    rf"(?:(?<![A-Za-z0-9])|(?<=\\n))({'|'.join(_PROVIDERS_KEYS)})",
    rf"-----BEGIN {_KEY_KIND}{_BREAK}((?:(?!-----).){{16,20000}}+(?=-----END)|{_KEY_LINE}(?:{_BREAK}{_KEY_LINE})*)",
    r"://[^\s/:]{0,200}:(?!\d{0,5}[/…])([^\s\"']{1,200}(?=@[\w\[…])|[^\s/@…]{1,200}(?=…))",
    r"://([\w-]{32,200}(?=@)|(?=[A-Za-z_]{0,12}\d)\w{12,200}(?=…))",
    r"(?i:authorization)\W{1,6}(?i:bearer|basic|token) +([\w.~+/=*-]{6,})",
    r"\b[Cc]ookie: [^\n=]{1,60}=([\w.%+/=-]{12,})",
    r"\b[Bb]earer +((?=[A-Za-z_-]{0,40}\d)[\w.~+/=-]{10,}|[\w.~+/=-]{24,})",
    rf"\bcurl {_SAME_COMMAND}(?:-u|--user) ?[\"']?[^\s:]{{0,100}}:([^\s\"']{{3,200}})",
    rf"\b(?:mysql\w* {_SAME_COMMAND}-p|(?:sshpass|docker login) {_SAME_COMMAND}-p ?)[\"']?([^\s\"']{{3,200}})",
    r"\b(?i:identified by|(?:with|encrypted|login) password) '([^'\n]{3,200})",
)
"""The one group of each is the secret."""
_BY_FORM = re.compile("|".join(_FORMS), re.S)
_KEY_END = re.compile(rf"-----END {_KEY_KIND}")
_KEY_LINES_BACKWARDS = re.compile(r"(?:\s{1,40}+[A-Za-z0-9+/=]{1,15}+)?(?:\s{1,40}+[A-Za-z0-9+/=]{16,}+)+")
_LONGEST_KEY = 20_000

_NAME = r"[\w-]{0,60}(?i:keys?|token|secret|pass(?:w(?:or)?d)?|_pwd|credentials?|auth|authorization)"
_SIGN = r"""(?:\\?["'])?\]?(?:: str)? {0,3}(?::=|[=:]) {0,3}(?![=:])|["'], ?|(?: is| provided:)? {1,3}"""
_VALUE = (
    r"""b?\\?"(?P<double>[^"\\\n…]{1,500}…?)|b?'(?P<single>[^'\n…]{1,500}…?)"""
    r"""|`?(?P<bare>[^\s"'`,;&|<>(){}\[\]\\”]{1,500}+)"""
)
_NAMED = re.compile(
    rf"(?<![\w-])(?P<name>(?i:api key)|{_NAME}(?:_\d|_BASE)?)(?P<sign>{_SIGN})(?=(?:{_VALUE})(?P<after>.?))", re.S
)
_SURE_NAME = re.compile(
    r"(?i)(?:(?:api|access|secret|private|auth|license|master)[ _-]?key|(?:api|access|auth|refresh|session)[_-]?token"
    r"|secret|passw(?:or)?d)$"
)
_VARIABLE = re.compile(r"(?:[A-Z0-9_]+(?:KEY|TOKEN|_PASS|_PWD)|[A-Z0-9_]*(?:SECRET|PASSW(?:OR)?D)|TOKEN)(?:_\d|_BASE)?")
_STAND_IN = re.compile(
    r"[<{\[…\s].*|\$[\w{(].*|%(?:s|\w+%)|[*.xX…]+|(?i:none|null|true|false|empty|unset|required|your[_ -].*)"
    r"|[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)|[~.]{0,2}/[a-z0-9_./-]*…?|[a-z0-9_.-]+/[a-z0-9_./-]+…?",
    re.S,
)
"""A placeholder, another variable or a path."""
_GENERATED = re.compile(
    r"(?=.*?(?=[A-Za-z]{0,40}\d)[A-Za-z0-9+/]{8})(?=[^A-Za-z]*[A-Za-z])(?:[\w+/=*-]{16,}…?|[\w+/=*-]{8,}…)"
)
"""It has a run of eight letters and digits together, which words and numbers that are joined by `_` or `-` lack."""
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")
_FEWEST_IN_A_NUMBER = 8
_HINT = re.compile(r"key|token|secret|pass|pwd|credential|auth|bearer|identified|@|curl|mysql|login|cookie|sk-|hf_")


def secrets_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. They come in no order, and may overlap."""
    for found in _BY_FORM.finditer(text):
        if not _STAND_IN.fullmatch(found[found.lastindex or 0]):
            yield found.span(found.lastindex or 0)
    yield from _ends_of_private_keys(text)
    for found in _NAMED.finditer(text):
        quoting = next(name for name in ("double", "single", "bare") if found[name])
        value = found[quoting].rstrip(".") if quoting == "bare" else found[quoting]
        if not _stands_for_another(value, quoting, found) and _is_a_secret(value, quoting != "bare", found):
            yield found.start(quoting), found.start(quoting) + len(value.removesuffix("…"))


def may_name_a_secret(text: str) -> bool:
    """Many times quicker than `secrets_in`, for passing over most of a transcript."""
    return bool(_HINT.search(text.lower()))


def is_generated(text: str) -> bool:
    return bool(_GENERATED.fullmatch(text))


def _ends_of_private_keys(text: str) -> Iterator[tuple[int, int]]:
    for end in _KEY_END.finditer(text):
        before = text[max(end.start() - _LONGEST_KEY, 0) : end.start()]
        if lines := _KEY_LINES_BACKWARDS.match(before[::-1]):
            yield end.start() - lines.end(), end.start()


def _stands_for_another(value: str, quoting: str, found: re.Match[str]) -> bool:
    """Code gives such names other variables, calls, paths and small numbers."""
    if quoting == "bare" and (found["after"] in ("(", "[") or _ATTRIBUTE.fullmatch(value)):
        return True
    if quoting == "single" and value.startswith("$"):  # A shell expands nothing there.
        return False
    return bool(_STAND_IN.fullmatch(value)) or (value.isdecimal() and len(value) < _FEWEST_IN_A_NUMBER)


def _is_a_secret(value: str, is_quoted: bool, found: re.Match[str]) -> bool:
    """The less its name says, the more a value has to look generated."""
    name, sign = found["name"], found["sign"]
    is_sure = bool(_SURE_NAME.search(name))
    if name.startswith("--") and is_sure:
        return not value.startswith("-") and (is_quoted or sign == "=" or not value.isalpha())
    if "=" not in sign and ":" not in sign:  # In prose, or in a list. A hash is all in one case.
        return is_generated(value) and (is_sure or name.startswith("--") or not value.islower())
    if _VARIABLE.fullmatch(name) and (sign == "=" or is_quoted):
        return len(value) > 2
    if is_sure:  # A word with no quotes and no digit is more likely a variable, or prose.
        return len(value) > 3 and (is_quoted or any(map(str.isdigit, value)))
    return is_generated(value)
