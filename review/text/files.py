"""A file's path, its language and its changes, as a report shows them."""

import difflib
import os
import posixpath
import re
from collections.abc import Iterable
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


def local_paths(paths: Iterable[Path], wherever: str = "") -> re.Pattern[str]:
    """It matches the folders that lead to each path's name, and those that lead to `wherever` on any machine.

    A path as short as `/app/x` names nobody, and may be the sandbox's too.
    """
    spellings = {Path(spell(path)) for path in paths for spell in (os.path.abspath, os.path.realpath)}
    longest_first = sorted((each for each in spellings if len(each.parts) > 3), key=lambda each: -len(each.parts))
    folders = [f"{re.escape(str(each.parent))}/(?={re.escape(each.name)})" for each in longest_first]
    if wherever:
        folders.append(rf"/(?:[^\s/]{{1,255}}/){{1,30}}?(?={re.escape(wherever)})")
    return re.compile(rf"(?<![\w.~-])(?:{'|'.join(folders) or '(?!)'})")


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
