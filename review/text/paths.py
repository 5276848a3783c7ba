"""Paths as a report shows them."""

import posixpath
from pathlib import Path

_LANGUAGES = {".sql": "sql", ".py": "python", ".sh": "bash", ".js": "javascript", ".ts": "typescript", ".c": "c"}


def shown(path: Path) -> str:
    """A path from the working directory where it is below that, which keeps a home folder out of a posted report."""
    try:
        return str(path.relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def language_of(path: str) -> str:
    """For colouring its text."""
    return _LANGUAGES.get(posixpath.splitext(path)[1], "text")
