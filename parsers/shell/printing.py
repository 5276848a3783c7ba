"""What a shell command prints, where that follows from its own text."""

import re

from parsers.shell.script import Command
from parsers.shell.words import c_unescape

_MOST_FEEDERS = 50
_MOST_PRINTED = 10_000_000
_PLAIN_DIRECTIVES = ("%s", "%b", "%d", "%%")


def text_printed(command: Command) -> str | None:
    program, words = command.program, list(command.argv[1:])
    if program == ":":
        return ""
    if program == "echo":
        return _echo(words)
    if program == "printf":
        return _printf(words)
    if program == "tee" or (program == "cat" and words in ([], ["-"])):
        return _input_of(command)
    return None


def files_printed(command: Command) -> list[str]:
    """The files that the command prints unchanged, and nothing else."""
    if command.program == "tee" and len(command.fed_by) == 1:
        command = command.fed_by[0]
    is_plain_cat = command.program == "cat" and len(command.operands) == len(command.argv) - 1
    if is_plain_cat and command.operands:
        return command.operands
    if command.input_file and (is_plain_cat or command.program == "tee"):
        return [command.input_file]
    return []


def _input_of(command: Command) -> str | None:
    if command.stdin is not None or not command.fed_by:
        return command.stdin
    if len(command.fed_by) > _MOST_FEEDERS:
        return None
    parts = []
    for feeder in command.fed_by:
        if feeder.fed_by or (part := text_printed(feeder)) is None:
            return None
        parts.append(part)
    return "".join(parts)


def _echo(words: list[str]) -> str:
    flags = ""
    while words and re.fullmatch(r"-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words)
    if "e" in flags:
        text = c_unescape(text)
    return text if "n" in flags else text + "\n"


def _printf(words: list[str]) -> str | None:
    if words[:1] == ["--"]:
        words = words[1:]
    if not words or len(words[0]) * len(words) > _MOST_PRINTED:
        return None
    template, *values = words
    pieces = re.split(r"(%.?)", template)
    directives = pieces[1::2]
    if any(directive not in _PLAIN_DIRECTIVES for directive in directives):
        return None
    per_pass = len(directives) - directives.count("%%")
    if not per_pass or not values:
        return _filled(pieces, [])
    # The template is used again for as long as values are left.
    return "".join(_filled(pieces, values[start : start + per_pass]) for start in range(0, len(values), per_pass))


def _filled(pieces: list[str], values: list[str]) -> str:
    """One pass over a template, whose pieces are literal text and directives in turn."""
    unused = iter(values)
    output = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            output.append(c_unescape(piece, also="'\""))
        elif piece == "%%":
            output.append("%")
        elif piece == "%b":
            output.append(c_unescape(next(unused, "")))
        else:
            output.append(next(unused, ""))
    return "".join(output)
