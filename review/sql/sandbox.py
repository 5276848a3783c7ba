"""Running untrusted SQL: read-only, with no ATTACH or extensions, and capped in time and memory.

A measured query also has a process of its own, which is killed where SQLite can't be interrupted.
"""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Literal, NamedTuple

import apsw

from parsers.files.text import MB, InputError, one_line
from review.processes import follow_parent, process_context
from review.sql.parse import statements

VERSION = apsw.sqlite_lib_version()
MAX_MEMORY = 1024 * MB
MAX_VALUE = 64 * MB
_PRAGMA_NAMES = """
    analysis_limit automatic_index busy_timeout cache_size cache_spill case_sensitive_like foreign_keys mmap_size
    query_only synchronous temp_store threads
"""
PRAGMAS = frozenset(_PRAGMA_NAMES.split())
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
_STEPS_BETWEEN_COUNTS = 200
_SETTING = re.compile(r"\s*(?:pragma\s+)?(?P<name>\w+)\s*[=(]\s*['\"]?(?P<value>[+-]?\w+)['\"]?\s*\)?\s*", re.I)

MAX_ROWS = 2_000_000

Mode = Literal["time", "rows", "probe"]
"""Fetch the rows and drop them; fetch and hash them; or have SQLite compute them and return only their number."""

_GRACE = 2.0
_START_UP = 30.0
_PROGRAM_CODE = 32 * MB
"""Room for Python's and SQLite's own code, which the system's limit on data doesn't count."""
_LONG_VALUE = 1024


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
        self.connection.authorizer = self._authorize
        self._running: Literal["query", "definition", "our own"] = "query"
        self._reads: list[tuple[str, str]] | None = None
        self._deadline = time.monotonic() + limit
        self.connection.set_progress_handler(lambda: time.monotonic() > self._deadline, _STEPS_BETWEEN_CHECKS)

    def close(self) -> None:
        self.connection.close()

    def allow_steps(self, steps: int) -> None:
        """Stop what runs next after that many steps of SQLite's machine, which unlike a time is the same each run."""
        taken = count(step=_STEPS_BETWEEN_COUNTS)
        self.connection.set_progress_handler(
            lambda: next(taken) > steps or time.monotonic() > self._deadline, _STEPS_BETWEEN_COUNTS
        )

    def define_all(self, definitions: Iterable[str]) -> None:
        """Run each CREATE TABLE, and then each INDEX and VIEW. They may not run a query."""
        self._running = "definition"
        for definition in sorted(definitions, key=lambda text: not re.match(r"create\s+table", text, re.I)):
            with suppress(apsw.Error, MemoryError, ValueError):  # A query that needs what is missing names it.
                self.connection.execute(next(statements(definition)), can_cache=False)
        self._running = "query"

    @contextmanager
    def for_our_own(self) -> Iterator[apsw.Connection]:
        """For statements that trialdesk wrote, which may ask for the schema, and fill a database in memory."""
        self._running = "our own"
        try:
            yield self.connection
        finally:
            self._running = "query"

    def columns_read_by(self, query: str) -> list[tuple[str, str]]:
        """Each with its table, through any views. The query is compiled, and not run."""
        reads = self._reads = []
        try:
            column_names(self.connection, query)
        finally:
            self._reads = None
        return reads

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == apsw.SQLITE_READ and self._reads is not None:
            self._reads.append((first or "", second or ""))
        return apsw.SQLITE_OK if self._running == "our own" or self._allows(action, first, second) else apsw.SQLITE_DENY

    def _allows(self, action: int, first: str | None, second: str | None) -> bool:
        if action == apsw.SQLITE_FUNCTION and second == "load_extension":
            return False
        if action in (apsw.SQLITE_INSERT, apsw.SQLITE_UPDATE):
            # SQLite writes its own catalogue to define things, and to set up a table-valued function.
            return first in _CATALOGUES
        if self._running == "definition":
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
    """The name, in quotes unless it is a plain word that SQLite doesn't reserve."""
    text = str(name)
    if re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII) and text.upper() not in apsw.keywords:
        return text
    return '"' + text.replace('"', '""') + '"'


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


class Cancelled(Exception):
    """The reviewer stopped the measurement."""


class Outcome(NamedTuple):
    seconds: float | None = None
    over_limit: bool = False
    rows: int | None = None
    error: str = ""
    in_order: str = ""
    """A hash of the rows."""
    any_order: int = 0
    """A hash of the rows that their order doesn't change."""


class _Worker(NamedTuple):
    process: BaseProcess
    pipe: Connection


class Runner:
    def __init__(self, database: Path, pragmas: tuple[str, ...], limit: float, cancelled: Callable[[], bool]) -> None:
        self._database = database
        self._pragmas = pragmas
        self._limit = limit
        self._cancelled = cancelled
        self._worker: _Worker | None = None

    def run(self, sql: str, mode: Mode) -> Outcome:
        try:
            worker = self._worker or self._start()
            worker.pipe.send((sql, mode))
            outcome = self._receive(worker.pipe, self._limit + _GRACE)
        except (EOFError, OSError):
            self.close()
            return Outcome(error="stopped: the query's process ended, probably for lack of memory")
        if outcome is None:
            self.close()
            return Outcome(over_limit=True)
        return outcome

    def close(self) -> None:
        if self._worker is None:
            return
        process, pipe = self._worker
        self._worker = None
        if process.pid:
            process.kill()
            process.join()
        pipe.close()

    def _start(self) -> _Worker:
        """Wait until it is ready, so that its start-up doesn't count against a query's limit."""
        context = process_context()
        ours, theirs = context.Pipe()
        arguments = (theirs, self._database, self._pragmas, self._limit, MAX_MEMORY)
        process = context.Process(target=_serve, args=arguments, daemon=True)
        self._worker = _Worker(process, ours)
        process.start()
        theirs.close()
        self._receive(ours, _START_UP)
        return self._worker

    def _receive(self, pipe: Connection, patience: float) -> Outcome | None:
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            if self._cancelled():
                raise Cancelled
            if pipe.poll(0.05):
                outcome: Outcome = pipe.recv()
                return outcome
        return None


def _serve(pipe: Connection, database: Path, pragmas: tuple[str, ...], limit: float, memory: int) -> None:
    follow_parent()
    _limit_process(memory)
    with suppress(EOFError, OSError):
        pipe.send(Outcome())  # Ready.
        while True:
            sql, mode = pipe.recv()
            with closing(Sandbox(database, limit, memory).connection) as connection:
                outcome = _attempt(connection, pragmas, sql, mode)
            pipe.send(outcome)


def _limit_process(memory: int) -> None:
    """SQLite's own limit doesn't count Python's copy of a row, which for text can be four times as large."""
    if sys.platform != "linux":
        return
    import resource  # Windows has none.

    allowed = memory - _PROGRAM_CODE
    current, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    if current == resource.RLIM_INFINITY or current > allowed:
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, ceiling))


def _attempt(connection: apsw.Connection, pragmas: tuple[str, ...], sql: str, mode: Mode) -> Outcome:
    try:
        for setting in pragmas:
            connection.execute(f"PRAGMA {setting}").fetchall()
        if mode == "probe":
            return _count_rows(connection, sql)
        return _fetch_rows(connection, sql, hashed=mode == "rows")
    except apsw.InterruptError:
        return Outcome(over_limit=True)
    except (apsw.Error, MemoryError, ValueError) as error:
        return Outcome(error=explain_error(error))


def _count_rows(connection: apsw.Connection, sql: str) -> Outcome:
    # The planner drops columns and joins that nothing uses, so every column is given a use.
    columns = [f"c{index}" for index in range(len(column_names(connection, sql)))]
    uses = "".join(f", max({column})" for column in columns)
    counting = f"WITH probed_rows({', '.join(columns)}) AS ({sql}) SELECT count(*){uses} FROM probed_rows"
    start = time.perf_counter()
    rows, *_ = next(connection.execute(counting))
    return Outcome(time.perf_counter() - start, rows=rows)


def _fetch_rows(connection: apsw.Connection, sql: str, hashed: bool) -> Outcome:
    in_order = hashlib.blake2b()
    any_order = 0
    rows = 0
    start = time.perf_counter()
    for row in connection.execute(sql):
        rows += 1
        if rows > MAX_ROWS:
            return Outcome(error=f"stopped: it returns more than the limit of {MAX_ROWS:,} rows")
        if hashed:
            digest = _digest(repr([comparable(value) for value in row]))
            in_order.update(digest)
            any_order += int.from_bytes(digest)
        del row  # Or it would stay in memory beside the next one.
    return Outcome(time.perf_counter() - start, rows=rows, in_order=in_order.hexdigest(), any_order=any_order)


def _digest(value: str | bytes) -> bytes:
    data = value.encode() if isinstance(value, str) else value
    return hashlib.blake2b(data, digest_size=16).digest()


def comparable(value: object) -> object:
    """What stands for a value where rows are compared. A long one is not written out, which would multiply its size."""
    if isinstance(value, float):
        # Sums of floats differ in their last digits with the order of the rows; 2 and 2.0 are one number.
        rounded = float(f"{value:.10g}")
        return int(rounded) if rounded.is_integer() else rounded
    if isinstance(value, (str, bytes)) and len(value) > _LONG_VALUE:
        return type(value), _digest(value)
    return value
