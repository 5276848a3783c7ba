"""A trial's own text inside a sentence. Backticks and curly quotes mark it there, so it loses its own."""

import re

from parsers.files.text import one_line

WIDTH = 110
_SHORTEST_QUOTATION = 60
_PLAIN_MARKS = str.maketrans("`“”", '\'""')
_CLAUSE = re.compile(r"((?:`[^`]*`|“[^”]*”|(?!; ).)+)(?:; )?")


def code(text: str, width: int = 60) -> str:
    return f"`{_tamed(text, width)}`"


def quote(text: str, width: int = WIDTH) -> str:
    return f"“{_tamed(text, width)}”"


def fits(text: str, width: int) -> bool:
    """Whether a quotation of that width has all of it."""
    return len(one_line(text, width + 1)) <= width


def quote_end(text: str, width: int = 90) -> str:
    line = _tamed(text[-4 * width :], 5 * width)
    if len(line) > width:
        line = "…" + (line[-width:].partition(" ")[2] or line[-width:])
    return f"“{line}”"


def both_ends(error: str, width: int) -> str:
    """A long error begins with what failed and ends with why, so its middle is what is left out."""
    if fits(error, width):
        return one_line(error, width)
    end = one_line(error[-4 * width :], 5 * width)[-(width // 2) :]
    return f"{one_line(error, width - len(end) - 1)} {end.partition(' ')[2] or end}"


def quote_error(error: str, width: int = WIDTH) -> str:
    return quote(both_ends(error, width), width)


def with_quotations_cut(sentence: str, by: int) -> str:
    """Up to so many characters shorter, which are taken from its first long quotations."""

    def cut(found: re.Match[str]) -> str:
        nonlocal by
        kept = one_line(found[1], max(len(found[1]) - by, _SHORTEST_QUOTATION)) if by > 0 else found[1]
        by -= len(found[1]) - len(kept)
        return f"“{kept}”"

    return re.sub("“([^“”]+)”", cut, sentence)


def ended(words: str) -> str:
    """With a full stop, unless a quotation at its end has one."""
    return words if words.endswith((".”", "?”", "!”", "…”")) else f"{words}."


def clauses_of(sentence: str) -> list[str]:
    """What stands between its semicolons, other than those in code or in a quotation."""
    return [clause.strip() for clause in _CLAUSE.findall(sentence.removesuffix(".")) if clause.strip()]


def plain(sentence: str) -> str:
    return sentence.replace("`", "")


def _tamed(text: str, width: int) -> str:
    return one_line(text, width).translate(_PLAIN_MARKS) or " "
