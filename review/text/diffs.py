"""The difference between two texts."""

import difflib

_MOST_COMPARED = 100_000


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
