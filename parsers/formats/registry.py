"""The one list of transcript formats.

Every listed module is imported at start-up, so one imports a large parser only inside its `read`.
"""

from functools import cache
from importlib import import_module

from parsers.formats.base import Format

FORMATS = (
    "parsers.formats.pi.formats:STREAM",
    "parsers.formats.pi.formats:SESSION",
    "parsers.formats.claude_code.format:SESSION",
    "parsers.formats.claude_code.format:STREAM",
    "parsers.formats.codex.format:CODEX",
    "parsers.formats.atif.format:ATIF",
    "parsers.formats.messages.format:MESSAGES",
    "parsers.formats.terminal_bench_1:STEPS",
    "parsers.formats.terminal_bench_1:KEYS",
)


def formats() -> tuple[Format, ...]:
    """Every format, from the highest priority down."""
    return _imported(FORMATS)


def format_named(name: str) -> Format:
    return next(each for each in formats() if each.name == name)


@cache
def _imported(references: tuple[str, ...]) -> tuple[Format, ...]:
    imported: list[Format] = []
    for reference in references:
        module, _, variable = reference.partition(":")
        imported.append(getattr(import_module(module), variable))
    return tuple(sorted(imported, key=lambda each: -each.priority))
