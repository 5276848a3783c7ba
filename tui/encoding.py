"""ASCII for the app's marks, on a terminal that lacks them. A plain ? would read as an unknown time."""

import codecs
import io
import sys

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


def print_lookalikes() -> None:
    """Where stdout or stderr can't encode one of the marks, have it print one that means the same."""
    codecs.register_error(_ERRORS, _replace)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERRORS)


def _replace(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    characters = error.object[error.start : error.end]
    return "".join(_LOOKALIKE_OF.get(character, "?") for character in characters), error.end
