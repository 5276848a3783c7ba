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
from review.sql.plan import column_names
from review.sql.sandbox import Sandbox, explain_error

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
    any_order: int = 0


class Runner:
    def __init__(self, database: Path, pragmas: tuple[str, ...], limit: float, cancelled: Callable[[], bool]) -> None:
        self._settings = (database, pragmas, limit)
        self._limit = limit
        self._cancelled = cancelled
        self._worker: tuple[BaseProcess, Connection] | None = None

    def run(self, sql: str, mode: Mode) -> Outcome:
        try:
            if self._worker is None:
                context = process_context()
                ours, theirs = context.Pipe()
                self._worker = (context.Process(target=_serve, args=(theirs, *self._settings), daemon=True), ours)
                self._worker[0].start()
                theirs.close()
                self._receive(ours, _START_UP)
            self._worker[1].send((sql, mode))
            outcome = self._receive(self._worker[1], self._limit + _GRACE)
        except (EOFError, OSError):
            outcome = Outcome(error="stopped: the query's process ended, probably for lack of memory")
        else:
            if outcome:
                return outcome
        self.close()
        return outcome or Outcome(over_limit=True)

    def close(self) -> None:
        if self._worker:
            process, pipe = self._worker
            self._worker = None
            if process.pid:
                process.kill()
                process.join()
            pipe.close()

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
        pipe.send(Outcome())
        while True:
            sql, mode = pipe.recv()
            with closing(Sandbox(database, limit).connection) as connection:
                try:
                    for setting in pragmas:
                        connection.execute(f"PRAGMA {setting}").fetchall()
                    outcome = _execute(connection, sql, mode)
                except apsw.InterruptError:
                    outcome = Outcome(over_limit=True)
                except (apsw.Error, MemoryError, ValueError) as error:
                    outcome = Outcome(error=explain_error(error))
            pipe.send(outcome)


def _execute(connection: apsw.Connection, sql: str, mode: Mode) -> Outcome:
    if mode == "probe":
        # The planner drops columns and joins that nothing uses, so every column is given a use.
        columns = [f"c{index}" for index in range(len(column_names(connection, sql)))]
        uses = "".join(f", max({column})" for column in columns)
        sql = f"WITH probed_rows({', '.join(columns)}) AS ({sql}) SELECT count(*){uses} FROM probed_rows"
    in_order, any_order, rows = hashlib.blake2b(), 0, 0
    start = time.perf_counter()
    for rows, row in enumerate(connection.execute(sql), 1):
        if mode == "probe":
            return Outcome(time.perf_counter() - start, rows=row[0])
        if rows > MAX_ROWS:
            return Outcome(error=f"stopped: it returns more than the limit of {MAX_ROWS:,} rows")
        if mode == "rows":
            digest = hashlib.blake2b(repr([_comparable(value) for value in row]).encode(), digest_size=16).digest()
            in_order.update(digest)
            any_order += int.from_bytes(digest)
    return Outcome(time.perf_counter() - start, rows=rows, in_order=in_order.hexdigest(), any_order=any_order)


def _comparable(value: object) -> object:
    """Sums of floats differ in their last digits with the order of the rows; 2 and 2.0 are one number."""
    if not isinstance(value, float):
        return value
    rounded = float(f"{value:.10g}")
    return int(rounded) if rounded.is_integer() else rounded
