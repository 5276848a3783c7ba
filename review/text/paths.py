"""Paths as a report shows them."""

from pathlib import Path


def shown(path: Path) -> str:
    """A path from the working directory where it is below that, which keeps a home folder out of a posted report."""
    try:
        return str(path.relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)
