"""JSON from untrusted files: decoding it, and taking typed values that may be missing or wrong."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

from parsers.files.text import MB, InputError, read_bytes

Json = dict[str, Any]
MAX_DOCUMENT = 256 * MB
_NUMERAL = re.compile(r"-?[0-9]{1,17}(?:\.[0-9]+)?")
_LAST_MOMENT = 32_503_680_000  # The year 3000: later stamps are noise, and overflow datetime.


def decode(raw: bytes) -> tuple[Any, bool]:
    """The value, and whether the bytes were valid UTF-8. Raises ValueError where they are no JSON."""
    try:
        return orjson.loads(raw), True
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:
            raise MemoryError from error
    # orjson refuses a BOM, a bad byte and JavaScript's lone surrogates; none of them should cost the value.
    try:
        value = json.loads(raw.decode("utf-8-sig", "replace"), strict=False, parse_constant=lambda _: None)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")), is_utf8(raw)
    except RecursionError:
        raise ValueError("nested deeper than the limit of about 1,000 levels") from None


def is_utf8(raw: bytes) -> bool:
    try:
        raw.decode()
    except UnicodeDecodeError:
        return False
    return True


def read_json(path: Path, warnings: list[str] | None = None, limit: int = 16 * MB) -> Any:
    raw = read_bytes(path, limit)
    try:
        value, clean = decode(raw)
    except ValueError as error:
        cause = "is empty" if not raw.strip() else f"is not valid JSON: {error}"
        raise InputError(f"{path} {cause if is_utf8(raw) else 'is not UTF-8 text'}") from error
    if not clean and warnings is not None:
        warnings.append(f"{path.name} has bytes that are not UTF-8; they were replaced")
    return value


def obj(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def number(value: Any) -> float | None:
    if isinstance(value, str) and _NUMERAL.fullmatch(value):
        return float(value)
    return float(value) if type(value) in (int, float) and abs(value) < 1e18 else None


def integer(value: Any) -> int | None:
    found = number(value)
    return None if found is None else int(found)


def millis(value: Any) -> float | None:
    """A length of time in milliseconds, as seconds."""
    found = number(value)
    return found / 1000 if found is not None and 0 <= found < _LAST_MOMENT else None


def moment(value: Any) -> float | None:
    """Epoch seconds from epoch milliseconds or ISO 8601. A time with no zone is taken as UTC."""
    if isinstance(value, str) and not value.isdecimal():
        try:
            parsed = datetime.fromisoformat(value)
        except ValueError:
            return None
        seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    else:
        seconds = (number(value) or 0) / 1000
    return seconds if 0 < seconds < _LAST_MOMENT else None


def dig(value: Any, *keys: str | int) -> Any:
    for key in keys:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and key < len(value) else None
        else:
            value = obj(value).get(key)
    return value


def text_of(content: Any) -> str:
    """The text of a message's content: a string, or blocks of text and images."""
    if isinstance(content, str):
        return content
    return "\n".join(
        "[image]" if block.get("type") == "image" else block["text"]
        for block in objects(content)
        if block.get("type") == "image" or isinstance(block.get("text"), str)
    )
