"""SQLite connections for untrusted SQL: read-only, with no ATTACH or extensions, and capped in time and memory."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

import apsw

from parsers.files.text import MB, InputError, one_line
from review.sql.parse import without_shell_commands

VERSION = apsw.sqlite_lib_version()
MAX_MEMORY = 1024 * MB
MAX_VALUE = 64 * MB
PRAGMAS = frozenset(
    {"analysis_limit", "automatic_index", "busy_timeout", "cache_size", "cache_spill", "case_sensitive_like"}
    | {"foreign_keys", "mmap_size", "query_only", "synchronous", "temp_store", "threads"}
)
"""The settings that may be changed: none of them touches the file."""

_READING = {apsw.SQLITE_SELECT, apsw.SQLITE_READ, apsw.SQLITE_FUNCTION, apsw.SQLITE_RECURSIVE}
_DEFINING = {
    *(apsw.SQLITE_CREATE_TABLE, apsw.SQLITE_CREATE_INDEX, apsw.SQLITE_CREATE_VIEW, apsw.SQLITE_REINDEX),
    *(apsw.SQLITE_CREATE_TEMP_TABLE, apsw.SQLITE_CREATE_TEMP_INDEX, apsw.SQLITE_CREATE_TEMP_VIEW),
    *(apsw.SQLITE_READ, apsw.SQLITE_FUNCTION),
}
_CATALOGUES = ("sqlite_master", "sqlite_temp_master")
_STEPS_BETWEEN_CHECKS = 20_000
_COMMENTS = r"(?:\s+|--[^\n]*|/\*.*?\*/)*+"


class Sandbox:
    """A database file opened for reading, or an empty one in memory."""

    def __init__(self, path: Path | None, limit: float, memory: int = MAX_MEMORY) -> None:
        apsw.hard_heap_limit(memory)
        if path is None:
            self.connection = apsw.Connection(":memory:")
        else:
            self.connection = _open(path)
        self.connection.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
        self.connection.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
        self.connection.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
        self.connection.limit(apsw.SQLITE_LIMIT_LENGTH, MAX_VALUE)
        self._defining = False
        self.connection.authorizer = self._authorize
        deadline = time.monotonic() + limit
        self.connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)

    def define(self, statement: str) -> None:
        """Run one CREATE TABLE, INDEX or VIEW. It may not run a query."""
        self._defining = True
        try:
            self.connection.execute(statement, can_cache=False)
        finally:
            self._defining = False

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == apsw.SQLITE_FUNCTION and second == "load_extension":
            return apsw.SQLITE_DENY
        # SQLite writes its own catalogue to define things, and to set up a table-valued function.
        bookkeeping = action in (apsw.SQLITE_INSERT, apsw.SQLITE_UPDATE) and first in _CATALOGUES
        setting = action == apsw.SQLITE_PRAGMA and (first or "").lower() in PRAGMAS and not self._defining
        allowed = bookkeeping or setting or action in (_DEFINING if self._defining else _READING)
        return apsw.SQLITE_OK if allowed else apsw.SQLITE_DENY


def _open(path: Path) -> apsw.Connection:
    if not os.path.isfile(path):
        raise InputError(f"{path} is not a database file")
    # Even a read-only connection leaves -wal and -shm files beside a WAL database, unless it is immutable.
    pending = os.path.isfile(f"{path}-wal") and os.path.getsize(f"{path}-wal")
    uri = f"{path.absolute().as_uri()}?{'mode=ro' if pending else 'immutable=1'}"
    try:
        connection = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
        connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
    except apsw.Error as error:
        raise InputError(f"cannot open {path} as an SQLite database: {error}") from error
    return connection


def statements(text: str) -> Iterator[str]:
    """The text's statements as they were written, without the comments before each."""
    text, start = without_shell_commands(text).replace("\0", " "), 0
    ends = [found.end() for found in re.finditer(";", text)]
    for end in [*ends, len(text)]:
        if end == len(text) or apsw.complete(text[start:end]):
            if statement := re.sub(rf"\A{_COMMENTS}", "", text[start:end], flags=re.S).strip().lstrip(";"):
                yield statement
            start = end


def is_query(statement: str) -> bool:
    return bool(re.match(r"(?:select|with|values)\b", statement, re.I))


def is_definition(statement: str) -> bool:
    return bool(re.match(r"create\s+(?:(?:unique|temp|temporary)\s+)?(?:table|index|view)\b", statement, re.I))


def checked_pragmas(given: tuple[str, ...]) -> tuple[str, ...]:
    """Each setting as `name=value`, from `--pragma` values with or without the word PRAGMA."""
    settings = []
    for text in (part for each in given for part in each.split(";") if part.strip()):
        found = re.fullmatch(r"\s*(?:pragma\s+)?(\w+)\s*[=(]\s*['\"]?([+-]?\w+)['\"]?\s*\)?\s*", text, re.I)
        if not found or found[1].lower() not in PRAGMAS:
            known = ", ".join(sorted(PRAGMAS))
            raise InputError(f"--pragma {one_line(text, 60)}: give NAME=VALUE, where NAME is one of {known}")
        settings.append(f"{found[1].lower()}={found[2]}")
    return tuple(settings)


def explain_error(error: Exception) -> str:
    if isinstance(error, apsw.AuthError | apsw.ReadOnlyError) or "not authorized" in str(error):
        return "refused: only reading is allowed, with no writes, ATTACH or extensions"
    if isinstance(error, MemoryError | apsw.NoMemError):
        return f"stopped: it needs more than the memory limit of {apsw.hard_heap_limit(-1) // MB} MB"
    if isinstance(error, apsw.TooBigError):
        return f"stopped: it makes a value over the size limit of {MAX_VALUE // MB} MB"
    if isinstance(error, apsw.InterruptError):
        return "stopped at the time limit"
    return one_line(str(error))
