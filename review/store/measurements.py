"""The last measurement of each trial's SQL, kept beside the notes."""

import hashlib
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from parsers.files.json_values import read_json
from parsers.files.text import InputError
from review.sql.measurement import Measurement, Probe
from review.sql.result import SqlAnalysis
from review.store.files import file_stem, refuse_inside_trial, write_whole

FORMAT = 1


def measurement_file(notes_dir: Path, key: str) -> Path:
    return notes_dir / "measurements" / f"{file_stem(key)}.json"


def save_measurement(path: Path, sql: SqlAnalysis, measurement: Measurement) -> None:
    refuse_inside_trial(path)
    write_whole(path, json.dumps({"format": FORMAT, **_digests(sql), "measurement": asdict(measurement)}, indent=1))


def load_measurement(path: Path, sql: SqlAnalysis) -> Measurement | None:
    """The stored measurement, where it is of this submission and, if there is one, this golden."""
    try:
        stored = read_json(path)
        if any(digest and stored[name] != digest for name, digest in _digests(sql).items()) or not sql.submission.text:
            return None
        values = _known(Measurement, stored["measurement"])
        for name in ("golden", "submitted"):
            values[name] = values[name] and Probe(**_known(Probe, values[name]))
        values["probes"] = tuple(Probe(**_known(Probe, probe)) for probe in values["probes"])
        return Measurement(**values)
    except (InputError, KeyError, TypeError, AttributeError):
        return None


def _digests(sql: SqlAnalysis) -> dict[str, str]:
    texts = {"submitted_sha256": sql.submission.text, "golden_sha256": sql.golden.text if sql.golden else None}
    return {name: hashlib.sha256(text.encode()).hexdigest() if text else "" for name, text in texts.items()}


def _known(kind: Any, values: dict[str, Any]) -> dict[str, Any]:
    names = {each.name for each in fields(kind)}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items() if name in names}
