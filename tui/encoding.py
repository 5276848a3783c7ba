"""Getting on with a terminal that doesn't speak UTF-8."""

import codecs
import io
import sys
import unicodedata

_ERRORS = "trialdesk-lookalike"
_LOOKALIKES = {
    "-": "─━–—╌",
    "|": "│┃▏▎▍",
    "+": "┌┐└┘├┤┬┴┼╭╮╰╯✓",
    "#": "█▉▊▋▌▇▆▅",
    "%": "▓",
    "=": "▒",
    ":": "░",
    "_": "▁▂▃▄",
    ">": "→▶▸≥",
    "<": "←≤",
    "^": "↑",
    "v": "↓▾",
    "x": "✗×",
    "*": "•●✎",
    ".": "…·",
    '"': "“”",
    "'": "‘’",
}
_LOOKALIKE_OF = {glyph: plain for plain, glyphs in _LOOKALIKES.items() for glyph in glyphs}


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name == "utf-8"


def print_lookalikes() -> None:
    """Where stdout or stderr can't encode a character, have it print one that looks alike and is as wide."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not is_utf8(stream.encoding):
            codecs.register_error(_ERRORS, _replace)
            stream.reconfigure(errors=_ERRORS)


def _replace(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_lookalike, error.object[error.start : error.end])), error.end


def _lookalike(character: str) -> str:
    from rich.cells import cell_len

    if character in _LOOKALIKE_OF:
        return _LOOKALIKE_OF[character]
    base = unicodedata.normalize("NFD", character)[0]
    if base.isascii():
        return base
    return "?" * cell_len(character)
