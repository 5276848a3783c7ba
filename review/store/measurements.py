"""The last measurement of each trial's SQL, kept beside the notes."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from parsers.files.json_values import Json, read_json
from parsers.files.text import InputError
from review.sql import Measurement, Probe, SqlAnalysis
from review.store.files import file_stem, refuse_inside_trial, write_whole

FORMAT = 1


def measurement_files(notes_dir: Path, keys: Iterable[str]) -> list[Path]:
    """A measurement is saved in the first, and looked for in each."""
    return [notes_dir / "measurements" / f"{file_stem(key)}.json" for key in keys]


def save_measurement(path: Path, sql: SqlAnalysis, measurement: Measurement) -> None:
    refuse_inside_trial(path)
    write_whole(path, json.dumps({"format": FORMAT, **_digests(sql), "measurement": asdict(measurement)}, indent=1))


def load_measurement(paths: Iterable[Path], sql: SqlAnalysis) -> Measurement | None:
    """The first stored measurement that is of this submission and, if there is one, this golden."""
    if not sql.submission.text:
        return None
    for path in paths:
        with suppress(InputError, KeyError, TypeError, AttributeError):
            stored = read_json(path)
            if all(stored[name] == digest for name, digest in _digests(sql).items() if digest):
                return _measurement(stored["measurement"])
    return None


def _measurement(stored: Json) -> Measurement:
    values = _known_fields(Measurement, stored)
    for name in ("golden", "submitted"):
        if values[name]:
            values[name] = Probe(**_known_fields(Probe, values[name]))
    values["probes"] = tuple(Probe(**_known_fields(Probe, probe)) for probe in values["probes"])
    return Measurement(**values)


def _digests(sql: SqlAnalysis) -> dict[str, str]:
    golden = sql.true_golden.text if sql.true_golden else None
    return {"submitted_sha256": _digest(sql.submission.text), "golden_sha256": _digest(golden)}


def _digest(text: str | None) -> str:
    return hashlib.sha256(text.encode()).hexdigest() if text else ""


def _known_fields(kind: Any, stored: Json) -> Json:
    values = {}
    for each in fields(kind):
        if each.name in stored:
            value = stored[each.name]
            values[each.name] = tuple(value) if isinstance(value, list) else value
    return values
