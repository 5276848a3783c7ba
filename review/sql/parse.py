"""SQL text into the syntax tree of its main query."""

import logging
import re
from typing import NamedTuple

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.dialects.sqlite import SQLite
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parsers.sqlite import SQLiteParser

from parsers.files.text import InputError, one_line
from review.sql.wording import keeping_words, words_of

MAX_ANALYSED = 100_000
"""Characters. A longer text is shown, and not analysed."""

_TOKEN_OR_CLASS = re.compile(r"<Token .*?text: (.*?), line.*>|<class .*\.(\w+)'>")
"""The Python objects that sqlglot prints in its messages."""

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
    dialect: str


def dialect_named(name: str) -> Dialect:
    if name.lower() == "sqlite":
        return AsWritten()
    try:
        return Dialect.get_or_raise(name.lower())
    except ValueError as error:
        raise InputError(f"--dialect: {error}") from error


def as_written(node: exp.Expr, dialect: str) -> str:
    """In the query's own words or, where they were not kept, in its dialect."""
    return words_of(node) or node.sql(dialect=dialect_named(dialect), comments=False)


def without_shell_commands(text: str) -> str:
    """Blank out lines such as `.timer on`, keeping the line numbers. They are for the shell, not SQL."""
    return re.sub(r"(?m)^[ \t]*[.\\][a-z]+(?:[ \t].*)?$", "", text.removeprefix("\ufeff"))


def parse(text: str, dialect: str = "sqlite") -> Parsed:
    statements = _statements(text, dialect)
    made = []
    for statement in statements:
        if isinstance(statement, exp.Create) and isinstance(statement.expression, exp.Query) and statement.this:
            # With a list of columns, the name lies one level deeper.
            name = statement.this.name or statement.this.this.name
            made.append((name, statement.expression))
    queries = [statement for statement in statements if isinstance(statement, exp.Query)]
    if queries:
        return Parsed(queries[-1], tuple(made), dialect.lower())
    if made:
        _, last_made = made.pop()
        return Parsed(last_made, tuple(made), dialect.lower())
    raise SqlError("it holds no SELECT statement")


def _statements(text: str, dialect: str) -> list[exp.Expr]:
    if len(text) > MAX_ANALYSED:
        raise SqlError(f"it is longer than the limit of {MAX_ANALYSED:,} characters")
    if "\0" in text:
        line, _ = _line_and_column(text, text.index("\0"))
        raise SqlError(f"line {line} has a NUL character")
    grammar = dialect_named(dialect)
    parser = keeping_words(grammar.parser_class)(dialect=grammar)
    sql = without_shell_commands(text)
    try:
        statements = parser.parse(grammar.tokenize(sql), sql)
    except ParseError as error:
        raise SqlError(_syntax_error(error)) from error
    except RecursionError:
        raise SqlError("it is nested too deeply") from None
    except (SqlglotError, ValueError, IndexError, TypeError, AttributeError) as error:  # sqlglot leaks these on junk.
        raise SqlError(_token_error(error, text)) from error
    return [statement for statement in statements if statement]


def _syntax_error(error: ParseError) -> str:
    first = error.errors[0] if error.errors else {}
    reason = _TOKEN_OR_CLASS.sub(r"\1\2", first.get("description") or "")
    near = one_line(first.get("highlight") or "", 40)
    return f"line {first.get('line')}, column {first.get('col')}, near '{near}': {reason}"


def _token_error(error: Exception, text: str) -> str:
    missing = re.search(r"Missing (?P<quote>\S+) from \d+:(?P<offset>\d+)", str(error.__cause__))
    if not missing:
        return one_line(str(error))
    line, column = _line_and_column(without_shell_commands(text), int(missing["offset"]))
    return f"line {line}, column {column}: the closing {missing['quote']} is missing"


def _line_and_column(text: str, offset: int) -> tuple[int, int]:
    lines = text[:offset].split("\n")
    return len(lines), len(lines[-1]) + 1
