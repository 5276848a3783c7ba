"""SQL text into statements and syntax trees that keep the query's own words, and walking one block of a tree."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

import apsw
from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.dialects.sqlite import SQLite
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parser import Parser
from sqlglot.parsers.sqlite import SQLiteParser
from sqlglot.tokenizer_core import Token, TokenType

from parsers.files.text import InputError, one_line

MAX_ANALYSED = 100_000
"""Characters. A longer text is shown, and not analysed."""

_TOKEN_OR_CLASS = re.compile(r"<Token .*?text: (.*?), line.*>|<class .*\.(\w+)'>")
"""The Python objects that sqlglot prints in its messages."""

logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_WORDS = "as_written"

_LEADING_COMMENTS = re.compile(r"\A(?:\s+|--[^\n]*|/\*.*?\*/)*+", re.S)

_Node = TypeVar("_Node")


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
    text: str


def dialect_named(name: str) -> Dialect:
    if name.lower() == "sqlite":
        return AsWritten()
    try:
        return Dialect.get_or_raise(name.lower())
    except ValueError as error:
        raise InputError(f"--dialect: {error}") from error


def as_written(node: exp.Expr, dialect: str) -> str:
    """The node in the query's own words or, where they were not kept, in its dialect."""
    return words_of(node) or node.sql(dialect=dialect_named(dialect), comments=False)


def without_shell_commands(text: str) -> str:
    """Blank out lines such as `.timer on`, keeping the line numbers. They are for the shell, not SQL."""
    return re.sub(r"(?m)^[ \t]*[.\\][a-z]+(?:[ \t].*)?$", "", text)


def parse(text: str, dialect: str = "sqlite") -> Parsed:
    statements = statements_in(text, dialect)
    made = []
    for statement in statements:
        if isinstance(statement, exp.Create) and isinstance(statement.expression, exp.Query) and statement.this:
            # With a list of columns, the name lies one level deeper.
            name = statement.this.name or statement.this.this.name
            made.append((name, statement.expression))
    queries = [statement for statement in statements if isinstance(statement, exp.Query)]
    if queries:
        return Parsed(queries[-1], tuple(made), dialect.lower(), without_shell_commands(text))
    if made:
        _, last_made = made.pop()
        return Parsed(last_made, tuple(made), dialect.lower(), without_shell_commands(text))
    raise SqlError("none of its statements is a SELECT")


def statements_in(text: str, dialect: str) -> list[exp.Expr]:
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
    return [_with_tables_selected(each) if isinstance(grammar, SQLite) else each for each in statements if each]


def _with_tables_selected(statement: exp.Expr) -> exp.Expr:
    """In SQLite, `a IN t` is `a IN (SELECT * FROM t)`."""
    for test in list(statement.find_all(exp.In)):
        if isinstance(table := test.args.get("field"), exp.Column) and not table.table:
            test.set("query", exp.select("*").from_(exp.Table(this=table.this)).subquery())
            test.set("field", None)
    return statement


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


def words_of(node: exp.Expr) -> str | None:
    """The node's text without comments. None for a node that is no whole expression, or that the parser didn't make."""
    words: str | None = node.meta.get(_WORDS)
    return words


@cache
def keeping_words(parser: type[Parser]) -> type[Parser]:
    """A dialect's parser, extended at the rules for a whole expression, an operand of AND and a sort key."""

    class KeepingWords(parser):  # type: ignore[valid-type, misc]
        def _parse_disjunction(self) -> exp.Expr | None:
            start = self._index
            return self._with_words(super()._parse_disjunction(), start)

        def _parse_equality(self, *args: Any, **options: Any) -> exp.Expr | None:
            start = self._index
            return self._with_words(super()._parse_equality(*args, **options), start)

        def _parse_ordered(self, *args: Any, **options: Any) -> exp.Expr | None:
            start = self._index
            return self._with_words(super()._parse_ordered(*args, **options), start)

        def _with_words(self, node: exp.Expr | None, start: int) -> exp.Expr | None:
            if node:
                node.meta[_WORDS] = _text_of(self._tokens[start : self._index], self.sql)
            return node

    return KeepingWords


def without_subqueries(words: str, tokens: Sequence[Token]) -> str:
    """The words, with `…` between the parentheses of each subquery."""
    kept = ""
    start = depth = 0
    for token, following in zip_longest(tokens, tokens[1:]):
        opens = token.token_type is TokenType.L_PAREN
        if opens and depth:
            depth += 1
        elif opens and following and following.token_type in (TokenType.SELECT, TokenType.WITH):
            kept += f"{words[start : token.end + 1]}…"
            depth = 1
        elif token.token_type is TokenType.R_PAREN and depth:
            depth -= 1
            start = token.start
    return kept + words[start:]


def _text_of(tokens: Sequence[Token], sql: str) -> str:
    """The tokens as written. One space stands for whatever lies between two tokens."""
    parts: list[str] = []
    reached = 0
    for token in tokens:
        if parts and token.start > reached:
            parts.append(" ")
        parts.append(sql[max(token.start, reached) : token.end + 1])
        reached = token.end + 1
    return "".join(parts)


def statements(text: str) -> Iterator[str]:
    """The text's statements as they were written, without the comments before each."""
    text = without_shell_commands(text).replace("\0", " ")
    after_semicolons = [found.end() for found in re.finditer(";", text)]
    start = 0
    for end in [*after_semicolons, len(text)]:
        piece = text[start:end]
        if end < len(text) and not apsw.complete(piece):
            continue  # This semicolon is inside a string, a comment or a trigger.
        start = end
        statement = _LEADING_COMMENTS.sub("", piece).strip().lstrip(";")
        if statement:
            yield statement


def is_query(statement: str) -> bool:
    return bool(re.match(r"(?:select|with|values)\b", statement, re.I))


def is_definition(statement: str) -> bool:
    return bool(re.match(r"create\s+(?:(?:unique|temp|temporary)\s+)?(?:table|index|view)\b", statement, re.I))


def own_nodes(root: exp.Expr, kind: type[_Node]) -> Iterator[_Node]:
    """The nodes of a kind that belong to this block, and not to one nested in it."""
    for node in root.dfs(prune=lambda node: node is not root and isinstance(node, exp.UNWRAPPED_QUERIES)):
        if isinstance(node, kind):
            yield node


def listed_in(node: exp.Expr, key: str) -> list[exp.Expr]:
    """The children in one of a node's lists, such as its joins. sqlglot leaves an empty list out."""
    return node.args.get(key) or []


def function_name(node: exp.Expr) -> str:
    """The name in lower case. An operator has the name that sqlglot gives it, such as `gte`."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


def without_parentheses(node: exp.Expr) -> exp.Expr:
    """A subquery keeps its own."""
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def from_clause(holder: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Join | None]]:
    """Each source in the order written, with the join that brings it in."""
    written: list[tuple[exp.Expr, exp.Join | None]] = []
    if first := holder.args.get("from_"):
        written.append((first.this, None))
    for join in holder.args.get("joins") or ():
        written.append((join.this, join))
    for node, join in written:
        while _is_parenthesised_join(node):
            node = node.this
        if node:
            yield node, join
            yield from from_clause(node)


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """The parts of a condition that AND joins, in the order written."""
    if condition is None:
        return []
    found = []
    pending = [condition]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.Paren):
            node = node.unnest()
        if isinstance(node, exp.And):
            pending += [node.expression, node.this]
        elif not _says_nothing(node):
            found.append(node)
    return found


def _says_nothing(condition: exp.Expr) -> bool:
    """Whether a condition is always true, as `ON TRUE` and `1 = 1` are."""
    if isinstance(condition, exp.EQ):
        return isinstance(condition.this, exp.Literal) and condition.this == condition.expression
    return condition in (exp.true(), exp.Literal.number(1))


def _is_parenthesised_join(node: exp.Expr) -> bool:
    return isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table | exp.Subquery) and not node.alias
