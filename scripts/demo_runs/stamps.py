"""Ids, times and small variations that look random and are the same on every run."""

import hashlib
import uuid
from datetime import UTC, datetime


def digest(seed: str, length: int) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()[:length]


def unique_id(seed: str) -> str:
    return str(uuid.UUID(digest(seed, 32), version=4))


def jitter(seed: str) -> float:
    """From 0 up to 1."""
    return int(digest(seed, 4), 16) / 16**4


def millis(at: float) -> int:
    return round(at * 1000)


def iso(at: float) -> str:
    moment = datetime.fromtimestamp(millis(at) / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
