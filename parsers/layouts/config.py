"""A trial's or a job's config as flat keys, such as `environment.type`, each with its value as text."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import orjson

from parsers.files.json_values import Json, objects
from parsers.files.text import one_line

Config = dict[str, str]
"""A value that is null or empty is the empty text."""

_DEEPEST = 8
_MOST_KEYS = 500
_LONGEST_VALUE = 200
_SECRET = re.compile(r"(?i)(?:api[_-]?key|[_-]key|token|secret|passw(?:or)?d|credentials?|authorization)$")
_PASSWORD_IN_A_URL = re.compile(r"(?<=://)[^/@\s]+(?=@)")


def flat_config(config: Json) -> Config:
    """A value that is named as a secret is hidden, even on screen."""
    flat: Config = {}
    for name, value in islice(config.items(), _MOST_KEYS):
        with suppress(orjson.JSONEncodeError):  # It is nested hundreds of levels deep.
            flat |= _section(name, orjson.dumps(value))
    return flat


def hidden(value: str) -> str:
    """Its digits still tell two values apart."""
    return f"(hidden {_mark(value)})"


def is_hidden(value: str) -> bool:
    return bool(re.fullmatch(r"\(hidden \w{4}\)", value))


def is_secret(key: str) -> bool:
    return bool(_SECRET.search(key))


@lru_cache(maxsize=512)
def _section(name: str, encoded: bytes) -> Config:
    """Most sections are the same in every trial of a job."""
    leaves = islice(_leaves("", {name: orjson.loads(encoded)}, _DEEPEST), _MOST_KEYS)
    return {one_line(key): _as_text(key, value) for key, value in leaves}


def _leaves(prefix: str, fields: Json, depth: int) -> Iterator[tuple[str, object]]:
    for name, value in fields.items():
        if isinstance(value, list) and objects(value):
            value = {str(index): item for index, item in enumerate(value)}
        if not (isinstance(value, dict) and value):
            yield prefix + name, value
        elif depth:
            yield from _leaves(f"{prefix}{name}.", value, depth - 1)


def _as_text(key: str, value: object) -> str:
    if value is None or value in ("", [], {}):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    if is_secret(key):
        return hidden(text)
    line = one_line(_PASSWORD_IN_A_URL.sub("(hidden)", text), _LONGEST_VALUE)
    return line if len(line) < _LONGEST_VALUE else f"{line} ({_mark(text)})"


def _mark(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:4]
