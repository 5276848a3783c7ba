"""Recognising secrets in a whole text: by their own form, by their place in a command, or by their name."""

import re
from collections.abc import Iterator

from review.secrets.names import Hint, has_a_random_run, hint_of, is_generated, is_words, words_of

Span = tuple[int, int]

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
_IN_A_KEY = bytes(ord("k" if re.match(r"[\w*.+-]", chr(code), re.A) else " ") for code in range(256))
_LONG_WORD = re.compile(b"k" * 16 + b"+")
"""Finding these in a text that is translated by `_IN_A_KEY` is ten times quicker than trying each prefix."""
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
_ARGUMENT = r"[\"']?([^\s\"'\\…]{3,200})"
_PLACES = (
    ("://", r"://[^\s/:]{0,200}:(?!\d{0,5}/)([^\s\"']{1,200})(?=@[\w\[])|://([\w-]{32,200})@"),
    ("absk", r"\b(?-i:(ABSK[A-Za-z0-9+/=]{40,}))"),
    ("hooks", r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]{16,})"),
    ("/bot", r"/bot\d{6,12}:([\w-]{30,})"),
    ("sig", r"[?&;](?:[\w-]{1,20}-)?sig(?:nature)?=([\w%+/=-]{16,})"),
    ("authorization", r"authorization\W{1,8}(?:bearer|basic|token) +([\w.~+/=*-]{6,})"),
    ("bearer ", r"bearer +((?=[a-z_-]{0,40}\d)[\w.~+/=-]{10,}|[\w.~+/=-]{24,})"),
    ("curl ", rf"curl {_SAME_COMMAND}(?:-u|--user)[ =]?[\"']?[^\s:]{{0,100}}:([^\s\"']{{3,200}})"),
    ("mysql", rf"mysql\w* {_SAME_COMMAND}(?-i:-p){_ARGUMENT}"),
    ("sshpass", rf"sshpass {_SAME_COMMAND}(?-i:-p) ?{_ARGUMENT}"),
    (" login ", rf" login {_SAME_COMMAND}(?:-p|(?<=\w )password) {_ARGUMENT}"),
    ("redis-cli", rf"redis-cli {_SAME_COMMAND}-a {_ARGUMENT}"),
    ("-stdin", rf"echo (?:-n )?{_ARGUMENT}[\"']? ?\| ?[^\n|]{{0,200}}--password-stdin"),
    ("chpasswd", r"\w:([^\s\"']{3,200})[\"']? ?\| ?(?:sudo )?chpasswd"),
    (" pass:", rf"-pass(?:in|out)? pass:{_ARGUMENT}"),
    ("identified by", r"identified by '([^'\n]{3,200})"),
    ("password '", r"(?:with|encrypted|login) password '([^'\n]{3,200})"),
)
"""Words that a text must have, and the pattern whose last group is then a secret. Case is ignored in both."""
_COOKIES = re.compile(r"cookie[\"']?: ?[\"']?([^\n\"']{1,4000})", re.I)
_COOKIE = re.compile(r"=([\w.%+/=-]{12,})")

_PART_OF_A_NAME = re.compile(r"key|token|secret|pass|pw|cred|auth|login|pat\b|pat_")
_START_OF_A_NAME = re.compile(r"[\w-]{0,60}")
_WORD_BEFORE = re.compile(r"\b(?:api|access|secret|license|cache|public|primary|foreign) $", re.I)
_NAMED = re.compile(
    r"""(?P<name>[\w-]{1,100}+)
    (?P<sign>
        (?:\\?["'])?
        # As Kubernetes gives a variable: its name and then its value, perhaps after a line's number or mark.
        (?:,?(?:\s|\\n){1,40}+(?:[E\d:|>+→-]{1,8}\s{0,40})?\\?["']?[Vv]alue(?:\\?["'])?)?
        \]?(?::\ str)?\ {0,9}(?::=|=>|[=:])\ {0,9}(?![=:])
        |["'],\ ?|>|(?:\ is|\ provided:)?[ \t]{1,9}
    )(?:\[(?=\\?["']))?
    (?:b?\\?"(?P<double>[^"\\\n…]{1,2000})|b?'(?P<single>[^'\n…]{1,2000})|`?(?P<bare>[^\s"'`,;&|<>(){}\[\]\\”…]{1,2000}+))
    """,
    re.X,
)
_REST_OF_A_WORD = re.compile(r"[!#-&(-\[\]-_a-~]*[\w!#$%*+/=?@^~-]", re.A)
_NEXT_IN_A_LIST = re.compile(r"""["']?, ?["']?([\w+/=.-]{16,})""")
_STAND_IN = re.compile(
    r"[<{\[(…\s].*|\$[\w{(].*|%(?:s|\w+%)|[*.xX…_\\-]+|[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)(?:_HERE)?"  # A placeholder
    r"|(?i:none|null|true|false|yes|no|empty|unset|required|dummy|redacted|password|secret|your[_ -].*)"
    r"|\d{1,7}|[~^]?\d{1,3}(?:\.\d{1,3})+"  # A small number, or a version
    r"|[~.]{0,2}/[a-z0-9_./-]*|[a-z0-9_.-]+/[a-z0-9_./-]+|[\w./~-]+\.(?:[a-z]{1,4}|json[a-z]?)"  # A path
    r"|.{0,40}(?:\[[Aa0]-[Zz9]|\.[*+{]|\{\w+\}).*|[),:;](?:\s.*)?",  # A pattern, a template, or the code after a string
    re.S,
)
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")


def secrets_in(text: str) -> Iterator[Span]:
    """They come in no order, and may overlap."""
    if len(text) < _SHORTEST:
        return
    lowered = text.replace("İ", "I").lower()  # No other letter changes its length.
    yield from _providers_keys(text)
    if "private key" in lowered:
        yield from _private_keys(text)
    yield from _in_their_places(text, lowered)
    yield from _named(text, lowered)


def is_secret_under(hint: Hint, value: str) -> bool:
    """Whether a value that is given to a name is a secret."""
    if not hint or _stands_in(value):
        return False
    if hint == Hint.SURE:
        return len(value) > 2
    if hint == Hint.LIKELY and len(value) >= 8 and " " not in value and "://" not in value:
        return not is_words(value) and any(map(str.isalpha, value))
    return is_generated(value)


def _stands_in(value: str) -> bool:
    """A generated password may begin with any mark, or hold any."""
    return bool(_STAND_IN.fullmatch(value)) and ("/" in value or not has_a_random_run(value))


def _providers_keys(text: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_IN_A_KEY)):
        for found in _PROVIDERS_KEY.finditer(text, *word.span()):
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


def _in_their_places(text: str, lowered: str) -> Iterator[Span]:
    for sign, pattern in _PLACES:
        if sign in lowered:
            for found in re.finditer(pattern, text, re.I):
                if not _stands_in(found[found.lastindex or 0]):
                    yield found.span(found.lastindex or 0)
    if "cookie" in lowered:
        for header in _COOKIES.finditer(text):
            yield from (each.span(1) for each in _COOKIE.finditer(text, *header.span(1)) if not is_words(each[1]))


def _named(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for part in _PART_OF_A_NAME.finditer(lowered):
        if part.start() < done:
            continue
        before = _START_OF_A_NAME.match(text[max(part.start() - 60, 0) : part.start()][::-1])
        start = part.start() - (before.end() if before else 0)
        if not (found := _NAMED.match(text, start)):
            continue
        word_before = _WORD_BEFORE.search(text, max(start - 8, 0), start)
        if hint := hint_of(text[word_before.start() if word_before else start : found.end("name")]):
            done = found.end("name")
            yield from _values_of(found, hint)


def _values_of(found: re.Match[str], hint: Hint) -> Iterator[Span]:
    text, quoting = found.string, found.lastgroup or ""
    start, end = found.span(quoting)
    value = text[start:end].rstrip(".:") if quoting == "bare" else text[start:end]
    if quoting == "single":
        value = re.sub(r"^\$(?![A-Z_]+$|[{(])", "Z", value)  # A shell expands nothing there.
    elif quoting == "bare" and _is_code(value, text[end : end + 1]) and not _is_a_variables_line(found, hint):
        return
    hint_here = _hint_in_context(found, hint, value)
    rest = _REST_OF_A_WORD.match(text, end) if quoting == "bare" and _is_a_variables_line(found, hint) else None
    if rest and is_secret_under(hint_here, text[start : rest.end()]):
        yield start, rest.end()
    if not is_secret_under(hint_here, value):
        return
    yield start, start + len(value)
    is_of_several = words_of(found["name"]).endswith("s")
    while is_of_several and (following := _NEXT_IN_A_LIST.match(text, end)) and is_generated(following[1]):
        yield following.span(1)
        end = following.end()


def _is_code(value: str, after: str) -> bool:
    return after in ("(", "[") or (bool(_ATTRIBUTE.fullmatch(value)) and not has_a_random_run(value))


def _is_a_variables_line(found: re.Match[str], hint: Hint) -> bool:
    """As `env` prints it: `DB_PASSWORD=a(b&c`, where no mark ends the value."""
    return hint == Hint.SURE and found["name"].isupper() and found["sign"] == "=" and "[" not in found[0]


def _hint_in_context(found: re.Match[str], hint: Hint, value: str) -> Hint:
    """A name says less in prose than in an assignment, and less about a bare word, which may be a variable."""
    name, sign, is_bare = found["name"], found["sign"], found.lastgroup == "bare"
    if _gives_no_value(found):
        return Hint.NONE
    is_a_bare_word = is_bare and value.isalpha()
    if sign == ">" or "value" in sign or (sign == "=" and (name.isupper() or name.startswith("--"))):
        return hint
    if hint == Hint.VAGUE and not sign.strip() and re.fullmatch(r"[0-9A-F]{16}|[0-9A-F]{40}", value):
        return Hint.NONE  # As gpg names a key.
    if name.startswith("--") or (sign == " is " and hint == Hint.SURE):
        return Hint.VAGUE if is_a_bare_word or value.startswith("-") else hint
    if "=" not in sign and ":" not in sign:
        return Hint.VAGUE
    if is_bare and not any(map(str.isdigit, value)):
        return Hint.VAGUE
    return Hint.LIKELY if is_bare and name.lower() == "secret" else hint


def _gives_no_value(found: re.Match[str]) -> bool:
    """A tag that is not closed, a test's `PASS:`, and the quote that ends a string such as `"PASSWORD="`."""
    text, sign, quoting = found.string, found["sign"], found.lastgroup or ""
    if sign == ">":
        return not text.startswith("</", found.end())
    if found["name"].lower() == "pass" and sign.strip() in ("", ":"):
        return True
    quote = text[found.start(quoting) - 1]
    return quoting != "bare" and quote not in sign and text.endswith(quote, 0, found.start())
