"""A file's path, its language and its changes, as a report shows them."""

import difflib
import os
import posixpath
import re
import shlex
from functools import cache
from pathlib import Path

_LANGUAGES = {".sql": "sql", ".py": "python", ".sh": "bash", ".js": "javascript", ".ts": "typescript", ".c": "c"}
_MOST_COMPARED = 100_000


def shown(path: Path) -> str:
    """From the working directory, where it is below that. The home folder stays whole, for `without_home`."""
    try:
        folder = Path.cwd()
        is_above_home = folder in Path(os.path.expanduser("~")).parents
        return str(path if is_above_home else path.relative_to(folder))
    except (ValueError, OSError):
        return str(path)


def for_a_shell(path: Path) -> str:
    """A shell expands `~` only outside quotes."""
    text = without_home(shown(path))
    return f"~/{shlex.quote(text[2:])}" if text.startswith("~/") else shlex.quote(text)


def without_home(text: str) -> str:
    home = _home_pattern(os.path.expanduser("~"))
    return home.sub("~", text) if home else text


@cache
def _home_pattern(home: str) -> re.Pattern[str] | None:
    """A home such as `/root` names nobody, and in a transcript it is the container's."""
    spellings = [each for each in {os.path.normpath(home), os.path.realpath(home)} if len(Path(each).parts) > 2]
    if not spellings:
        return None
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(rf"(?:(?<![\w.-])|(?<= -[A-Z]))(?:{either})(?![\w-]|\.\w)")


def language_of(path: str) -> str:
    return _LANGUAGES.get(posixpath.splitext(path)[1], "text")


def text_diff(before: str, after: str, names: tuple[str, str] | None = None) -> str:
    """A unified diff. Without names, it has no header."""
    old = before[:_MOST_COMPARED].splitlines()
    new = after[:_MOST_COMPARED].splitlines()
    if names:
        lines = list(difflib.unified_diff(old, new, *names, lineterm=""))
    else:
        lines = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    if before != after and max(len(before), len(after)) > _MOST_COMPARED:
        lines.append(f"(Only the first {_MOST_COMPARED:,} characters were compared.)")
    return "\n".join(lines)
