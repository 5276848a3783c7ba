"""Recognising secrets in a text: by their own form, or by the name that they are given.

A report has already cut long texts short, so a secret may end in `…`, and a private key may have lost either end.
"""

import re
from collections.abc import Iterator

_PROVIDERS_KEYS = (
    r"sk-(?=[a-z-]{0,20}[A-Z0-9_*])[\w*-]{12,}",  # OpenAI, Anthropic, OpenRouter, DeepSeek, Moonshot and LiteLLM
    r"sk-(?:ant|proj|or|svcacct|admin)-[\w*-]{6,}",
    r"sk-[A-Za-z0-9]{20,}",
    r"(?:xai|pplx|nvapi|csk|tvly|glpat|pypi|xox[abeprs]|xapp)-(?=[a-z-]{0,20}[A-Z0-9]|[a-z]{20})[\w-]{16,}",
    r"(?:hf|gsk|r8|fw|gh[pousr]|npm|dtn|e2b)_[A-Za-z0-9]{20,}",
    r"(?:github_pat|tgp_v1|lsv2_[ps][tk]|[rs]k_(?:live|test))_[\w-]{16,}",
    r"AIza[\w-]{20,}|ya29\.[\w-]{20,}",  # Google
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b|ABSK[A-Za-z0-9+/=]{40,}",  # AWS, and its Bedrock
    r"a[ks]-[A-Za-z0-9]{22}\b",  # Modal
    r"[0-9a-f]{32}\.(?=[a-z]{0,15}[A-Z0-9])[A-Za-z0-9]{16}\b",  # Z.ai
    r"eyJ[\w-]{8,2000}(?:\.[\w-]{8,}(?:\.[\w-]+)?|(?=…))",  # A JSON web token
    r"(?:sk-|xai-|hf_|gsk_|gh[pousr]_|AIza|AKIA)(?=[a-z-]{0,20}[A-Z0-9])[\w-]{4,40}(?=…)",
)
_BREAK = r"(?:\s|⏎|\\[nr]){1,40}"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=…)|(?:Proc-Type|DEK-Info|Version|Comment): \S{1,100})"
_KEY_KIND = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_BY_FORM = re.compile(
    "|".join(
        (
            rf"(?:(?<![A-Za-z0-9])|(?<=\\n))(?P<key>{'|'.join(_PROVIDERS_KEYS)})",
            rf"-----BEGIN {_KEY_KIND}{_BREAK}(?P<private>(?:(?!-----).){{16,20000}}+(?=-----END)"
            rf"|{_KEY_LINE}(?:{_BREAK}{_KEY_LINE})*)",
            r"://[^\s/:@]{0,200}:(?P<url>[^\s/]{1,200}(?=@[\w\[…])|(?![\d…])[^\s/@…]{1,200}(?=…))",
            r"://(?P<user>[A-Za-z0-9_-]{32,200})@",
            r"(?i:authorization)\W{1,6}(?i:bearer|basic|token) +(?P<header>[\w.~+/=*-]{6,})",
            r"\b[Bb]earer +(?P<bearer>(?=[A-Za-z_-]{0,40}\d)[\w.~+/=-]{10,}|[\w.~+/=-]{24,})",
            r"\bcurl [^\n]{0,300}?(?<= )(?:-u|--user) ?[\"']?[^\s:]{0,100}:(?P<login>[^\s\"']{3,200})",
        )
    ),
    re.S,
)
_KEY_END = re.compile(rf"-----END {_KEY_KIND}")
_KEY_LINES_BACKWARDS = re.compile(r"(?:\s{1,40}+[A-Za-z0-9+/=]++(?=\s|\Z))(?:\s{1,40}+[A-Za-z0-9+/=]{16,}+)+")
_LONGEST_KEY = 20_000

_VALUE = r"""\\?"(?P<double>[^"\\\n]{1,500})|'(?P<single>[^'\n]{1,500})|(?P<bare>[^\s"'`,;&|<>(){}\[\]\\]{1,500}+)"""
_NAMED = re.compile(
    r"(?<![\w-])(?P<name>[\w-]{0,60}(?i:key|token|secret|passw(?:or)?d|credentials?)|(?i:api key(?: provided)?))"
    rf"""(?P<sign>(?:\\?["'])?\]? {{0,3}}[=:] {{0,3}}| +)(?![=:])(?=(?:{_VALUE})(?P<after>.?))""",
    re.S,
)
_SURE_NAME = re.compile(
    r"(?i)(?:(?:api|access|secret|private|auth|license|master)[_-]?key|(?:api|access|auth|refresh|session)[_-]?token"
    r"|secret|passw(?:or)?d)$"
)
_VARIABLE = re.compile(r"[A-Z0-9_]+")
_STAND_IN = re.compile(
    r"[$<{%~…].*|/[a-z0-9_./-]*|[*.xX…]+|(?i:none|null|true|false|empty|unset|required|your[_ -].*)"
    r"|[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)"
)
_GENERATED = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w+/=*…-]{16,}")
_FEWEST_IN_A_NUMBER = 8


def secrets_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. They come in no order, and may overlap."""
    for found in _BY_FORM.finditer(text):
        if not _STAND_IN.fullmatch(found[found.lastgroup or 0]) or found.lastgroup == "private":
            yield found.span(found.lastgroup or 0)
    yield from _ends_of_private_keys(text)
    for found in _NAMED.finditer(text):
        group = next(name for name in ("double", "single", "bare") if found[name])
        if _is_a_secret(found, group):
            yield found.span(group)


def _ends_of_private_keys(text: str) -> Iterator[tuple[int, int]]:
    for end in _KEY_END.finditer(text):
        before = text[max(end.start() - _LONGEST_KEY, 0) : end.start()]
        if lines := _KEY_LINES_BACKWARDS.match(before[::-1]):
            yield end.start() - lines.end(), end.start()


def _is_a_secret(found: re.Match[str], group: str) -> bool:
    """The less its name says, the more a value has to look generated. Code assigns other variables to such names."""
    name, sign, value = found["name"], found["sign"], found[group]
    is_an_expression = group == "bare" and found["after"] in ("(", "[")
    if is_an_expression or _STAND_IN.fullmatch(value) or (value.isdecimal() and len(value) < _FEWEST_IN_A_NUMBER):
        return False
    if name.startswith("--") and _SURE_NAME.search(name):
        return not value.startswith("-") and (group != "bare" or sign == "=" or not value.isalpha())
    if sign.isspace():
        return (name.startswith("--") or bool(_SURE_NAME.search(name))) and bool(_GENERATED.fullmatch(value))
    if _VARIABLE.fullmatch(name) and name != "KEY" and (sign == "=" or group != "bare"):
        return len(value) > 2
    if _SURE_NAME.search(name):
        return _could_be_typed(value, is_quoted=group != "bare")
    return bool(_GENERATED.fullmatch(value))


def _could_be_typed(value: str, is_quoted: bool) -> bool:
    """As a password is. A word with no quotes and no digit is more likely a variable, or prose."""
    if len(value) < 4 or value[0].isspace():
        return False
    return is_quoted or any(map(str.isdigit, value))
