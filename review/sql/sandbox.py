"""SQLite connections for untrusted SQL: read-only, with no ATTACH or extensions, and capped in time and memory."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import apsw

from parsers.files.text import MB, InputError, one_line

VERSION = apsw.sqlite_lib_version()
MAX_MEMORY = 1024 * MB
MAX_VALUE = 64 * MB
PRAGMAS = (
    "analysis_limit",
    "automatic_index",
    "busy_timeout",
    "cache_size",
    "cache_spill",
    "case_sensitive_like",
    "foreign_keys",
    "mmap_size",
    "query_only",
    "synchronous",
    "temp_store",
    "threads",
)
"""The settings that may be changed: none of them touches the file."""

_READING = {apsw.SQLITE_SELECT, apsw.SQLITE_READ, apsw.SQLITE_FUNCTION, apsw.SQLITE_RECURSIVE}
_DEFINING = {
    apsw.SQLITE_CREATE_TABLE,
    apsw.SQLITE_CREATE_INDEX,
    apsw.SQLITE_CREATE_VIEW,
    apsw.SQLITE_CREATE_TEMP_TABLE,
    apsw.SQLITE_CREATE_TEMP_INDEX,
    apsw.SQLITE_CREATE_TEMP_VIEW,
    apsw.SQLITE_REINDEX,
    apsw.SQLITE_READ,
    apsw.SQLITE_FUNCTION,
}
_CATALOGUES = ("sqlite_master", "sqlite_temp_master")
_STEPS_BETWEEN_CHECKS = 20_000
_SETTING = re.compile(r"\s*(?:pragma\s+)?(?P<name>\w+)\s*[=(]\s*['\"]?(?P<value>[+-]?\w+)['\"]?\s*\)?\s*", re.I)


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
        return apsw.SQLITE_OK if self._allows(action, first, second) else apsw.SQLITE_DENY

    def _allows(self, action: int, first: str | None, second: str | None) -> bool:
        if action == apsw.SQLITE_FUNCTION and second == "load_extension":
            return False
        if action in (apsw.SQLITE_INSERT, apsw.SQLITE_UPDATE):
            # SQLite writes its own catalogue to define things, and to set up a table-valued function.
            return first in _CATALOGUES
        if self._defining:
            return action in _DEFINING
        if action == apsw.SQLITE_PRAGMA:
            return (first or "").lower() in PRAGMAS
        return action in _READING


def _open(path: Path) -> apsw.Connection:
    if not os.path.isfile(path):
        raise InputError(f"{path} is not a database file")
    # Even a read-only connection leaves -wal and -shm files beside a WAL database, unless it is immutable.
    log = f"{path}-wal"
    has_pending_log = os.path.isfile(log) and os.path.getsize(log) > 0
    mode = "mode=ro" if has_pending_log else "immutable=1"
    uri = f"{path.absolute().as_uri()}?{mode}"
    try:
        connection = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
        connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
    except apsw.Error as error:
        raise InputError(f"cannot open {path} as an SQLite database: {error}") from error
    return connection


def quoted(name: object) -> str:
    return '"' + str(name).replace('"', '""') + '"'


def column_names(connection: apsw.Connection, query: str) -> list[str]:
    """The names of a query's columns. The query is compiled, and not run."""
    names: list[str] = []

    def look_without_running(cursor: apsw.Cursor, *_: object) -> bool:
        names.extend(column[0].lower() for column in cursor.get_description())
        return False

    cursor = connection.cursor()
    cursor.exec_trace = look_without_running
    with suppress(apsw.ExecTraceAbort):
        cursor.execute(query)
    return names


def checked_pragmas(given: tuple[str, ...]) -> tuple[str, ...]:
    """Each setting as `name=value`, from `--pragma` values with or without the word PRAGMA."""
    parts = ";".join(given).split(";")
    return tuple(_checked_pragma(part) for part in parts if part.strip())


def _checked_pragma(text: str) -> str:
    setting = _SETTING.fullmatch(text)
    if not setting or setting["name"].lower() not in PRAGMAS:
        known = ", ".join(sorted(PRAGMAS))
        raise InputError(f"--pragma {one_line(text, 60)}: give NAME=VALUE, where NAME is one of {known}")
    return f"{setting['name'].lower()}={setting['value']}"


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
