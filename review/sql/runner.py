"""Running untrusted queries in a process of their own, which is killed where SQLite can't be interrupted."""

import hashlib
import time
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Literal, NamedTuple

import apsw

from review.processes import follow_parent, process_context
from review.sql.sandbox import Sandbox, column_names, explain_error

MAX_ROWS = 2_000_000

Mode = Literal["time", "rows", "probe"]
"""Fetch the rows and drop them; fetch and hash them; or have SQLite compute them and return only their number."""

_GRACE = 2.0
_START_UP = 30.0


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
        process = context.Process(target=_serve, args=(theirs, self._database, self._pragmas, self._limit), daemon=True)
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


def _serve(pipe: Connection, database: Path, pragmas: tuple[str, ...], limit: float) -> None:
    follow_parent()
    with suppress(EOFError, OSError):
        pipe.send(Outcome())  # Ready.
        while True:
            sql, mode = pipe.recv()
            with closing(Sandbox(database, limit).connection) as connection:
                outcome = _attempt(connection, pragmas, sql, mode)
            pipe.send(outcome)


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
    for rows, row in enumerate(connection.execute(sql), 1):
        if rows > MAX_ROWS:
            return Outcome(error=f"stopped: it returns more than the limit of {MAX_ROWS:,} rows")
        if hashed:
            values = [_comparable(value) for value in row]
            digest = hashlib.blake2b(repr(values).encode(), digest_size=16).digest()
            in_order.update(digest)
            any_order += int.from_bytes(digest)
    return Outcome(time.perf_counter() - start, rows=rows, in_order=in_order.hexdigest(), any_order=any_order)


def _comparable(value: object) -> object:
    """Sums of floats differ in their last digits with the order of the rows; 2 and 2.0 are one number."""
    if not isinstance(value, float):
        return value
    rounded = float(f"{value:.10g}")
    return int(rounded) if rounded.is_integer() else rounded
