"""Telling which format a file is in, by its content."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from parsers.files.text import InputError
from parsers.formats.base import ANY_SUFFIX, Format, Found, Sample
from parsers.formats.registry import formats

_SAMPLE = 32 * 1024
_NEVER_TRANSCRIPTS = {"result.json", "config.json", "lock.json", "job.log", "trial.log"}


def sniff(path: Path) -> Found | None:
    """The file as a transcript, whatever its name; None where it is none, or unreadable."""
    return _recognise(path, formats())


def sniff_listed(path: str) -> Found | None:
    """The same for a file that was met in a search, which is opened only for formats that have its suffix."""
    candidates = [each for each in formats() if path.endswith(each.suffixes)]
    if not candidates:
        return None
    return _recognise(Path(path), candidates)


def sniff_among(folder: str | Path, names: Iterable[str]) -> list[Found]:
    """The transcripts among these files of a folder, in name order."""
    paths = [os.path.join(folder, name) for name in sorted(names) if name not in _NEVER_TRANSCRIPTS]
    return [file for path in paths if (file := sniff_listed(path))]


def has_usual_name(path: Path) -> bool:
    return any(each.usual_name == path.name for each in formats())


def presumed_transcript(path: Path) -> Found:
    """A file that should be a transcript. Where no format recognises it, the likeliest one names the problem."""
    if not path.is_file():
        raise InputError(path, " is not a regular file")
    return sniff(path) or Found(path, _likeliest(path).name, path.stat().st_size)


def companions_of(path: Path) -> list[Path]:
    """The files that may belong with a lone transcript."""
    paths = []
    for each in formats():
        if each.companions:
            paths += each.companions(path)
    return paths


def _likeliest(path: Path) -> Format:
    by_name = [each for each in formats() if each.usual_name == path.name]
    by_suffix = [each for each in formats() if path.suffix in each.fallback_for]
    for_any = [each for each in formats() if ANY_SUFFIX in each.fallback_for]
    return (by_name or by_suffix or for_any)[0]


def _recognise(path: Path, candidates: Sequence[Format]) -> Found | None:
    sample = _sample(path)
    if sample is None:
        return None
    for candidate in candidates:
        if header := candidate.recognise(sample):
            return Found(path, candidate.name, sample.size, header.id, header.parent)
    return None


def _sample(path: Path) -> Sample | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            start = file.read(_SAMPLE)
            file.seek(max(size - _SAMPLE, 0))
            return Sample(path, size, start, file.read(_SAMPLE))
    except OSError:
        return None
