"""SQL text into the syntax tree of its main query."""

import logging
import re
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.dialects.sqlite import SQLite
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parsers.sqlite import SQLiteParser

from parsers.files.text import InputError, one_line

MAX_ANALYSED = 100_000
"""Characters. A longer text is shown, and not analysed."""

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class AsWritten(SQLite):
    """SQLite with comma joins kept. The stock dialect makes them CROSS JOINs, which fixes the join order."""

    class Parser(SQLiteParser):
        JOINS_HAVE_EQUAL_PRECEDENCE = False
        ADD_JOIN_ON_TRUE = False


class SqlError(Exception):
    """Why a text can't be analysed, with the position where there is one."""


class Parsed(NamedTuple):
    query: exp.Query
    made: tuple[tuple[str, exp.Query], ...]
    """The views and tables that earlier statements create from a query."""


def dialect_named(name: str) -> Dialect:
    try:
        return AsWritten() if name.lower() == "sqlite" else Dialect.get_or_raise(name.lower())
    except ValueError as error:
        raise InputError(f"--dialect: {error}") from error


def without_shell_commands(text: str) -> str:
    """Blank out lines such as `.timer on`, keeping the line numbers. They are for the shell, not SQL."""
    return re.sub(r"(?m)^[ \t]*[.\\][a-z]+(?:[ \t].*)?$", "", text.removeprefix("\ufeff"))


def parse(text: str, dialect: str = "sqlite") -> Parsed:
    if len(text) > MAX_ANALYSED:
        raise SqlError(f"it is longer than the limit of {MAX_ANALYSED:,} characters")
    if "\0" in text:
        raise SqlError(f"line {text[: text.index(chr(0))].count(chr(10)) + 1} has a NUL character")
    grammar = dialect_named(dialect)
    try:
        statements = [each for each in sqlglot.parse(without_shell_commands(text), dialect=grammar) if each]
    except ParseError as error:
        where = error.errors[0] if error.errors else {}
        reason = re.sub(r"<Token .*?text: (.*?), line.*>|<class .*\.(\w+)'>", r"\1\2", where.get("description") or "")
        near = one_line(where.get("highlight") or "", 40)
        raise SqlError(f"line {where.get('line')}, column {where.get('col')}, near '{near}': {reason}") from error
    except RecursionError:
        raise SqlError("it is nested too deeply") from None
    except (SqlglotError, ValueError, IndexError, TypeError, AttributeError) as error:  # sqlglot leaks these on junk.
        raise SqlError(_token_error(error, text)) from error
    made = [
        (each.this.name or each.this.this.name, each.expression)
        for each in statements
        if isinstance(each, exp.Create) and isinstance(each.expression, exp.Query) and each.this
    ]
    queries = [each for each in statements if isinstance(each, exp.Query)]
    if not queries and made:
        queries.append(made.pop()[1])
    if not queries:
        raise SqlError("it holds no SELECT statement")
    return Parsed(queries[-1], tuple(made))


def _token_error(error: Exception, text: str) -> str:
    found = re.search(r"Missing (\S+) from (\d+):(\d+)", str(error.__cause__))
    if not found:
        return one_line(str(error))
    before = without_shell_commands(text)[: int(found[3])]
    line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
    return f"line {line}, column {column}: the closing {found[1]} is missing"
