"""JSON from untrusted files: decoding it, and taking typed values that may be missing or wrong."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

from parsers.files import text
from parsers.files.opening import IS_A_POINTER, LFS_POINTER, plain_or_packed
from parsers.files.text import MB, Harmless, InputError, read_bytes

Json = dict[str, Any]
MAX_DOCUMENT = 256 * MB
_NUMERAL = re.compile(r"-?[0-9]{1,17}(?:\.[0-9]+)?")
_LAST_MOMENT = 32_503_680_000  # The year 3000: later stamps are noise, and overflow datetime.


class TooDeep(ValueError):
    """JSON that may be valid, and is nested too deeply to decode."""


def decode(raw: bytes) -> tuple[Any, bool]:
    """The value, and whether the bytes were valid UTF-8. Raises ValueError where they are no JSON."""
    try:
        return orjson.loads(raw), True
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:
            raise MemoryError from error
    # orjson refuses a BOM, a bad byte and JavaScript's lone surrogates; none of them should cost the value.
    try:
        value = json.loads(text.decode(raw), strict=False, parse_constant=lambda _: None)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")), is_utf8(raw)
    except RecursionError:
        raise TooDeep("nested deeper than the limit of about 1,000 levels") from None


def value_in(raw: bytes) -> Any:
    """The JSON value in some bytes, or None where they are no JSON."""
    try:
        return decode(raw)[0]
    except ValueError:
        return None


def is_utf8(raw: bytes) -> bool:
    try:
        raw.decode()
    except UnicodeDecodeError:
        return False
    return True


def read_json(path: Path, warnings: list[str] | None = None, limit: int = 16 * MB) -> Any:
    path = plain_or_packed(path)
    raw = read_bytes(path, limit)
    try:
        value, clean = decode(raw)
    except ValueError as error:
        raise InputError(path, " ", _why_not_json(raw, error)) from error
    if not clean and warnings is not None:
        warnings.append(Harmless(f"{path.name} has bytes that are not UTF-8; they were replaced"))
    return value


def _why_not_json(raw: bytes, error: ValueError) -> str:
    if raw.startswith(LFS_POINTER):
        return IS_A_POINTER
    if not is_utf8(raw):
        return "is not UTF-8 text"
    if not raw.strip():
        return "is empty"
    return f"is not valid JSON: {error}"


def obj(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def first_string(fields: Json, names: Iterable[str]) -> str:
    """The first of these fields that is a string, even an empty one."""
    for name in names:
        if name in fields and isinstance(value := fields[name], str):
            return value
    return ""


def joined_strings(separator: str, values: Iterable[Any]) -> str:
    """The values that are strings with something in them, joined."""
    return separator.join([value for value in values if string(value)])


def number(value: Any) -> float | None:
    if value is None:  # The commonest case, and so the first.
        return None
    if type(value) in (int, float) and -1e18 < value < 1e18:
        return float(value)
    if isinstance(value, str) and _NUMERAL.fullmatch(value):
        return float(value)
    return None


def integer(value: Any) -> int | None:
    found = number(value)
    return None if found is None else int(found)


def millis(value: Any) -> float | None:
    """A length of time in milliseconds, as seconds."""
    found = number(value)
    if found is None or not 0 <= found < _LAST_MOMENT:
        return None
    return found / 1000


def moment(value: Any) -> float | None:
    """Epoch seconds from epoch milliseconds or ISO 8601. A time with no zone is taken as UTC."""
    if isinstance(value, str) and not value.isdecimal():
        try:
            parsed = datetime.fromisoformat(value)
        except ValueError:
            return None
        if not parsed.tzinfo:
            parsed = parsed.replace(tzinfo=UTC)
        seconds = parsed.timestamp()
    else:
        seconds = (number(value) or 0) / 1000
    return seconds if 0 < seconds < _LAST_MOMENT else None


def dig(value: Any, *keys: str | int) -> Any:
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return None
    return value


def text_of(content: Any) -> str:
    """The text of a message's content: a string, or blocks of text, images and sound."""
    if isinstance(content, str):
        return content
    texts = []
    for block in objects(content):
        if block.get("type") in ("image", "audio"):
            texts.append(f"[{block['type']}]")
        elif isinstance(block.get("text"), str):
            texts.append(block["text"])
    return "\n".join(texts)
