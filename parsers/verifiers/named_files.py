"""The files that a failing test is about, read from its error and from the source that pytest quotes."""

import re
from functools import lru_cache

from parsers.testrun import Frame, NamedFiles

FILE = r"(?:(?:/[\w.+-]{1,80}){1,12}|(?:[\w.-]{1,80}/){0,8}[\w-]{1,80}\.[A-Za-z]\w{0,9})"
_NOT_THE_WORK = re.compile(
    r"^<|(?:^|/)(?:[Tt]ests?|__tests__|spec)/|(?:^|/)(?:test_[^/]*|conftest\.py)$|/(?:site|dist)-packages/|/lib/python|^node:"
    r"|(?:^|/)node_modules/|_(?:test|testmain|spec)\.\w+$|\.(?:test|spec)\.\w+$|(?:Tests?|Spec|IT)\.(?:java|kt|groovy|scala|cs|php)$"
    r"|^/usr/(?:local/go|include|lib)/|^/rustc/|/\.cargo/|/pkg/mod/|/gems/|/src/(?:runtime|testing)/|(?:^|/)vendor/"
)

_NAMED_FILE = re.compile(rf"(?<![\w./-]){FILE}(?![\w(/])")
_STRING = re.compile(r"""(?<!f)("[^"\n]*"|'[^'\n]*')""")
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?!\()")
_WORD = re.compile(r"\w+")
_MAY_BIND = re.compile(r"= |\.(?:append|add|extend|update)\(|as |for ")
_BINDS = re.compile(
    r"^\s*+([\w, ]+?)(?:\[.*\])? [+|]?= |^\s*(\w+)\.(?:append|add|extend|update)\(|\bas (\w+)|\bfor (.+?) in "
)
_THE_RIGHT_ANSWER = re.compile(r"(?i)expect|(?<![a-z])ref(?:erence)?(?![a-z])|golden|correct|truth")
_KEYWORDS = frozenset({"assert", "with", "as", "for", "in", "if", "else", "not", "and", "or", "is", "self"})
_MOST_LINES = 300
_LONGEST_LINE = 500


def files_named_in(text: str) -> tuple[str, ...]:
    words = " ".join([word for word in text.split() if "." in word or "/" in word])
    names = (found[0].rstrip(".") for found in _NAMED_FILE.finditer(words))
    return tuple(dict.fromkeys(name for name in names if not _NOT_THE_WORK.search(name)))


def frames_in_the_work(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
    return tuple(frame for frame in frames if not _NOT_THE_WORK.search(frame.path))


def files_behind(error: str, source_line: str, trace: str) -> NamedFiles:
    source = trace[:20_000].partition("\nE ")[0]
    return NamedFiles(files_named_in(f"{error}\n{source_line}"), *_in_the_source(source, source_line[:_LONGEST_LINE]))


@lru_cache(maxsize=256)
def _in_the_source(source: str, failing_line: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that the line's values came from, and all. The trials of one task quote the same source."""
    nearest_first = [line[1:_LONGEST_LINE] for line in reversed(source.split("\n")[-_MOST_LINES:])]
    feeding = _lines_that_feed(failing_line, nearest_first)
    return files_named_in("\n".join(feeding)), files_named_in("\n".join(nearest_first))


def _lines_that_feed(failing_line: str, nearest_first: list[str]) -> list[str]:
    """Those that set its variables, then those that set theirs, and so on. The right answer's are left out."""
    wanted = _variables(failing_line)
    feeding = []
    for line in nearest_first:
        if not _MAY_BIND.search(line) or wanted.isdisjoint(_WORD.findall(line)):
            continue
        bound = {name for found in _BINDS.finditer(line) for name in _variables(found[found.lastindex or 0])}
        if bound & wanted:
            feeding.append(line)
            wanted |= _variables(line)
    return feeding


def _variables(line: str) -> set[str]:
    names = set(_VARIABLE.findall(_STRING.sub("", line))) - _KEYWORDS
    return {name for name in names if not _THE_RIGHT_ANSWER.search(name)}
