"""Any text of a verifier's as lines that may tell of a failure, whatever its format."""

import re
from collections.abc import Iterator
from itertools import islice

from parsers.files.json_values import value_in
from parsers.testrun import known_status
from parsers.verifiers.messages import A_CHECK_PASSED, IS_NO_ERROR

_MOST_LINES = 400
_LONGEST_LINE = 500
_LONGEST_REPORT = 1_000_000
_DEEPEST = 12
_SAYS_IT_PASSED = frozenset({"ok", "pass", "passed", "met", "success", "correct"})


def clues_in(text: str) -> list[str]:
    """The last lines of a log, or the first values of a report, less those of checks that passed."""
    if "<testcase" in text[:5000]:
        return []  # Its failures have their own texts, and the rest is what passing tests printed.
    is_json = text[:100].lstrip().startswith(("{", "[")) and len(text) < _LONGEST_REPORT
    value = value_in(text.encode(errors="replace")) if is_json else None
    pieces = islice(_values(value, _DEEPEST), _MOST_LINES) if value else [text]
    lines = [
        line[:_LONGEST_LINE].strip() for piece in pieces for line in piece.rsplit("\n", _MOST_LINES)[-_MOST_LINES:]
    ]
    return [
        line for line in lines[-_MOST_LINES:] if re.search(r"\w| [<>]=?$|^[<>]=?$", line) and not _is_harmless(line)
    ]


def _is_harmless(line: str) -> bool:
    return bool(A_CHECK_PASSED.search(line) or IS_NO_ERROR.search(line))


def _values(value: object, depth: int) -> Iterator[str]:
    """A sentence stands alone, and a record's short fields share a line."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and depth:
        for each in value:
            yield from _values(each, depth - 1)
    elif isinstance(value, dict) and depth and not any(_passed(*field) for field in value.items()):
        short = {key: each for key, each in value.items() if not isinstance(each, dict | list) and " " not in str(each)}
        yield ", ".join(f"{key}: {each}" for key, each in short.items())
        yield from _values([each for key, each in value.items() if key not in short], depth - 1)


def _passed(key: str, value: object) -> bool:
    return known_status(value) == "passed" if isinstance(value, str) else value is True and key in _SAYS_IT_PASSED
