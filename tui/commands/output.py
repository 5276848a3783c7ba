"""Printing documents and JSON, each through a `Mask`."""

import json
import sys
from pathlib import Path

from parsers.files.text import printable
from review.report.document import Document, Para
from review.report.markdown import markdown
from review.report.masking import Mask
from review.store.files import write_whole

_UNWRAPPED = 100_000
_TERMINAL_TONES = {
    "high": "red",
    "medium": "yellow",
    "info": "cyan",
    "good": "green",
    "quiet": "dim",
    "accent": "blue",
    "code": "cyan",
    "string": "magenta",
    "heading": "bold blue",
}


def write(text: str) -> None:
    """A file or a pipe gets UTF-8, whatever the locale. A terminal gets its own encoding."""
    sys.stdout.flush()
    if sys.stdout.isatty():
        sys.stdout.write(text)
        sys.stdout.flush()
        return
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def print_json(value: object, mask: Mask) -> None:
    # All in ASCII, so that no control or bidi character reaches a terminal.
    write(json.dumps(mask.masked(value)).replace("\x7f", "\\u007f") + "\n")


def write_markdown(document: Document, output: Path | None, mask: Mask) -> None:
    text = markdown(mask.document(document))
    if not output or str(output) == "-":
        write(text)
        return
    write_whole(output, text)
    if mask.count:
        remark(mask.in_words, mask)


def remark(words: str, mask: Mask) -> None:
    """On stderr, if there is anything to say."""
    if words:
        print(mask.masked(printable(f"trialdesk: {words}")), file=sys.stderr)


def print_report(document: Document, mask: Mask, last: Para | None = None) -> None:
    """In colour and wrapped on a terminal; plain and unwrapped in a pipe, so that a sentence can be searched for.

    `last` comes even after the count of secrets, for `tail -1`.
    """
    from rich.console import Console
    from rich.text import Text
    from rich.theme import Theme

    from tui.render import block_lines, is_spaced

    document = mask.document(document) + mask.masked([last] if last else [])
    console = Console(theme=Theme(_TERMINAL_TONES), highlight=False)
    on_terminal = sys.stdout.isatty()
    width = console.width if on_terminal else _UNWRAPPED
    for index, block in enumerate(document):
        lines = list(block_lines(block, width))
        if index and is_spaced(document[index - 1]):
            lines.insert(0, Text())
        if on_terminal:
            console.print(Text("\n").join(lines), soft_wrap=True)
        else:
            write("".join(f"{line.plain.rstrip()}\n" for line in lines))
