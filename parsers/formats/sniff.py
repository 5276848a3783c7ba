"""Telling which format a file is in, by its content."""

from collections.abc import Sequence
from pathlib import Path

from parsers.files.archives import is_archive
from parsers.files.links import is_beside
from parsers.files.opening import GZIP_SUFFIX, Ends, ends_of, is_file, is_packed_copy, is_piped, plain_path
from parsers.files.text import InputError
from parsers.formats.base import ANY_SUFFIX, Format, Found, Sample
from parsers.formats.registry import formats


def sniff(path: Path) -> Found | None:
    """The file as a transcript, whatever its name; None where it is none, or unreadable."""
    return _recognise(path, formats())


def sniff_listed(path: str) -> Found | None:
    """The same for a file that was met in a search, which is opened only for formats that have its suffix."""
    plain = path.removesuffix(GZIP_SUFFIX)
    candidates = [each for each in formats() if plain.endswith(each.suffixes)]
    if not candidates or is_packed_copy(path):
        return None
    return _recognise(Path(path), candidates)


def has_usual_name(path: Path) -> bool:
    name = plain_path(path).name
    return any(each.usual_name == name for each in formats())


def presumed_transcript(path: Path) -> Found:
    """A file that should be a transcript. Where no format recognises it, the likeliest one names the problem."""
    if not is_file(path):
        raise InputError(path, " is not a regular file")
    if found := sniff(path):
        return found
    ends = _ends(path) or Ends(0, b"", b"")
    return Found(path, _likeliest(plain_path(path)).name, ends.size, damage=ends.damage, is_recognised=False)


def formats_in_words() -> str:
    *others, last = dict.fromkeys(each.title or each.name for each in formats())
    return f"{', '.join(others)} and {last}"


def companions_of(path: Path) -> list[Path]:
    """The files that may belong with a lone transcript."""
    if is_piped(path):
        return []
    plain = plain_path(path)
    near = [found for each in formats() if each.companions for found in each.companions(plain)]
    others = [each for each in near if each not in (path, plain) and not is_packed_copy(str(each))]
    return [each for each in others if is_beside(each, path)]


def _likeliest(path: Path) -> Format:
    by_name = [each for each in formats() if each.usual_name == path.name]
    by_suffix = [each for each in formats() if path.suffix in each.fallback_for]
    for_any = [each for each in formats() if ANY_SUFFIX in each.fallback_for]
    return (by_name or by_suffix or for_any)[0]


def _recognise(path: Path, candidates: Sequence[Format]) -> Found | None:
    ends = _ends(path)
    if ends is None or is_archive(ends.start):
        return None
    sample = Sample(plain_path(path), ends.size, ends.start, ends.end)
    for candidate in candidates:
        if header := candidate.recognise(sample):
            return Found(path, candidate.name, ends.size, header.id, header.parent, ends.damage)
    return None


def _ends(path: Path) -> Ends | None:
    try:
        return ends_of(path) if is_file(path) else None
    except OSError:
        return None
