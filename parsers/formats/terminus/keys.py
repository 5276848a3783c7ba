"""What a terminal receives for a call's keystrokes, which tmux takes as one key's name or else as text."""

import re

SIGNALS = frozenset("\x03\x1a\x1c")
"""C-c, C-z and C-\\. Each also makes the terminal discard what was typed ahead."""

_INTERRUPTS = re.compile(r"\s*[\x03\x04\x1a\x1c]+[ \n]*", re.ASCII)
_CONTROL_KEY = re.compile(r"(?:C-|\^)([A-Za-z@\[\\\]^_])")
_NAMED_KEYS = {
    "Enter": "\n",
    "KPEnter": "\n",
    "Space": " ",
    "Tab": "\t",
    "Escape": "\x1b",
    "BSpace": "\x7f",
    "Up": "\x1b[A",
    "Down": "\x1b[B",
    "Right": "\x1b[C",
    "Left": "\x1b[D",
}


def text_sent(keys: str) -> str:
    if control := _CONTROL_KEY.fullmatch(keys):
        return with_newlines(chr(ord(control[1].upper()) - ord("@")))
    return _NAMED_KEYS.get(keys) or with_newlines(keys)


def with_newlines(text: str) -> str:
    """A terminal takes a carriage return as the end of a line too."""
    return text.replace("\r", "\n")


def is_interrupt(text: str) -> bool:
    """Whether the text does nothing but ask the running program to stop, or end its input."""
    return bool(_INTERRUPTS.fullmatch(text))


def squeezed(text: str) -> str:
    """Text as it can be compared with its echo, which the terminal wraps and pads."""
    return "".join(text.split())
