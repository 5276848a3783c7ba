"""The rules. Each is one pure function in its own file; `docs/rules.md` says when each fires."""

from importlib import import_module

_FILES = (
    "sql_unselective_index",
    "verifier_timeout",
    "provider_error",
    "long_command_ignored",
    "unmeasured_speed_claim",
    "unverified_change",
    "loop",
    "child_failed",
    "post_session_hang",
    "unfinished_call",
    "no_delegation",
)

RULES = [import_module(f"{__name__}.{name}") for name in _FILES]
"""Each has `ID`, `LOOKS_FOR` and `check(case)`. Findings of one severity keep this order."""
