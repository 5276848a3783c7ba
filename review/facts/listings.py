"""A file's text, taken from a listing that numbers its lines."""

import re

_NUMBERINGS = (
    r"\s*(\d{1,7})[#:][0-9A-Za-z]{2,4}\|",
    r"\s*(\d{1,7})#[0-9A-Za-z]{2,4}:",
    r"\s*(\d{1,7})(?:\t|→|:| ?\||$)",
)
_HEADING = re.compile(r"<\w+>.*|Here's the result of running `cat -n`.*|")
_ENDING = re.compile(r"</\w+>|\(End of file.*|")
_ADDED_NOTE = re.compile(r"^(?:<system-reminder>|\[metadata\] )", re.M)
_CUT_AT = 2000
"""Readers stop at this many lines, and cut each at this many characters, without always saying so."""


def is_listing(text: str) -> bool:
    """Whether its lines are numbered, even if they are only part of a file. No SQL starts with such a number."""
    lines = _without_frame(text)
    return bool(lines) and any(re.match(numbering, lines[0]) for numbering in _NUMBERINGS)


def listed_file(text: str) -> str | None:
    """The file's text, where the listing shows all of it."""
    lines = _without_frame(text)
    if not lines or len(lines) >= _CUT_AT or max(map(len, lines)) >= _CUT_AT:
        return None
    for numbering in _NUMBERINGS:
        if (bare := _without_numbers(lines, numbering)) is not None:
            return "\n".join(bare)
    return None


def _without_frame(text: str) -> list[str]:
    lines = _ADDED_NOTE.split(text, maxsplit=1)[0].split("\n")
    while lines and _ENDING.fullmatch(lines[-1]):
        lines.pop()
    for place, line in enumerate(lines):
        if line.startswith("<content>") and line != "<content>":
            return [line.removeprefix("<content>"), *lines[place + 1 :]]
        if not _HEADING.fullmatch(line):
            return lines[place:]
    return []


def _without_numbers(lines: list[str], numbering: str) -> list[str] | None:
    bare = []
    is_spaced = True
    for expected, line in enumerate(lines, 1):
        found = re.match(numbering, line)
        if found is None or int(found[1]) != expected:
            return None
        bare.append(line[found.end() :])
        if bare[-1] and not (found[0].endswith((":", "|")) and bare[-1].startswith(" ")):
            is_spaced = False
    return [line[1:] for line in bare] if is_spaced else bare
