"""Random rows that may tell two queries apart: their constants, the neighbours of those, duplicates and NULLs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import chain, count, islice
from random import Random
from string import ascii_lowercase

from sqlglot import exp

from review.sql.counterexample.tables import Rows, Table
from review.sql.graph import united
from review.sql.parse import SqlError, function_name, own_nodes, statements_in
from review.sql.result import Value

_SIZES = (1, 2, 3, 3, 4, 5, 6, 8, 10, 12)
_LARGEST_COUNT = 40
"""A LIMIT or a bar on a count is reached only up to this."""
_PLAIN_ATTEMPTS = 60
"""The first databases have no NULLs, since an example without them is easier to believe."""
_MOST_CONSTANTS = 12
_LONGEST_CONSTANT = 200

_FIRST_DAYS = ("2020-01-01", "2020-01-31", "2021-01-01", "2020-01-01 12:00:00", "2020-07-15", "2001-12-31")
"""They share a day, a month or a year in each way, and two are 30 days apart."""
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?![\d.])")
_OF_NUMBERS = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Round, exp.Abs, exp.Cast)
_OF_DATES = {"date", "datetime", "julianday", "unixepoch", "strftime", "timetostr", "tsordstotimestamp"}


@dataclass
class _Domain:
    """What the columns that are compared with each other may hold."""

    constants: list[Value] = field(default_factory=list)
    is_numeric: bool = False
    is_whole: bool = False
    is_dated: bool = False

    def values(self, chance: Random, size: int) -> list[Value]:
        """In the order that columns take them: one that has few values has the first few."""
        plain = list(islice(self._plain(), size + 3))
        if not self.is_whole:
            plain[:4] = chance.sample(plain[:4], 4)
        if self.is_numeric and chance.random() < 0.2:
            plain.insert(chance.randrange(3), chance.choice([0, -1, 10, 10 if self.is_whole else 1.5]))
        constants = chance.sample(self.constants, min(len(self.constants), _MOST_CONSTANTS))
        near = [value for each in constants for value in self._near(each)]
        mixed = constants + chance.sample(near, min(len(near), 3)) + plain[:1]
        if chance.random() < 0.6:
            chance.shuffle(mixed)
        values = dict.fromkeys(mixed + plain)
        return [value for value in values if isinstance(value, int) or not self.is_whole]

    def _plain(self) -> Iterator[Value]:
        if self.is_dated:
            return chain(_FIRST_DAYS, (str(date(2020, 2, 1) + timedelta(days)) for days in count()))
        if self.is_numeric:
            return count(1)
        return (letter * length for length in count(1) for letter in ascii_lowercase)

    def _near(self, constant: Value) -> list[Value]:
        if isinstance(constant, int | float):
            return [round(each, 9) for each in (constant - 1, constant + 1, constant + 2, constant * 2)]
        text = str(constant)
        if (start := _DATE.match(text)) and (self.is_dated or start[2]):
            with suppress(ValueError, OverflowError):
                day = date(*(int(part or 1) for part in start.groups()))
                return [f"{day} 12:00:00", *(str(day + timedelta(days=days)) for days in (-1, 0, 1, 40, 364))]
        return [text.swapcase(), f"{text}x", f"x{text}"]


class RowMaker:
    def __init__(self, tables: list[Table], queries: Sequence[exp.Expr], definitions: Sequence[str]) -> None:
        self._tables = tables
        trees = [*queries, *_parsed(each for each in definitions if re.search(r"(?i)\b(?:check|view)\b", each))]
        self._domains = _domains(tables, trees)
        self._counts = sorted({each for tree in trees for each in _counts_in(tree) if 2 <= each <= _LARGEST_COUNT})

    def rows(self, chance: Random, attempt: int) -> Rows:
        """The databases grow with the attempts, and then start small again."""
        size = _SIZES[attempt // 3 % len(_SIZES)]
        if self._counts and attempt % 3 == 2 and attempt > len(_SIZES):
            size = round((chance.choice(self._counts) + 1) * chance.choice([1, 1, 1.5, 2]))
        nulls = chance.choice([0, 0.1, 0.4]) if attempt >= _PLAIN_ATTEMPTS else 0
        drawn: dict[int, list[Value]] = {}
        columns: dict[tuple[str, str], list[Value]] = {}
        for table in self._tables:
            length = chance.choice([size, size, chance.randint(1, size), chance.randint(0, min(size, 3))])
            referred = {name: (parent, to) for parent, key in table.parents for name, to in key.items()}
            for name in table.filled:
                domain = self._domains[name]
                values = drawn[id(domain)] = drawn.get(id(domain)) or domain.values(chance, size)
                if name in referred:
                    values = [each for each in values if each in columns.get(referred[name], values)] or values
                column = _column(chance, values, length, name in table.unique)
                may_be_null = 0 if table.columns[name].is_required else nulls
                columns[table.name.lower(), name] = [None if chance.random() < may_be_null else each for each in column]
        return {
            table.name: list(zip(*(columns[table.name.lower(), name] for name in table.filled), strict=False))
            for table in self._tables
        }


def _column(chance: Random, values: list[Value], length: int, is_unique: bool) -> list[Value]:
    if is_unique or (len(values) >= length and chance.random() < 0.25):
        return chance.sample(values[:length], min(len(values), length))
    return chance.choices(values[: chance.choice([1, 2, 2, 3, 4, len(values)])], k=length)


def _parsed(definitions: Iterator[str]) -> Iterator[exp.Expr]:
    for definition in definitions:
        with suppress(SqlError):
            yield from statements_in(definition, "sqlite")


def _domains(tables: list[Table], trees: list[exp.Expr]) -> dict[str, _Domain]:
    """By the column's name. Columns of one name share theirs, as do those that a query or a foreign key compares."""
    groups = [{name} for name in {name for table in tables for name in table.filled}]
    related = [names for tree in trees for names in _related_in(tree)]
    for names in related + [set(twins) for table in tables for _, key in table.parents for twins in key.items()]:
        groups = united(groups, names) if names else groups
    domains = {name: domain for group in groups for domain in [_Domain()] for name in group}
    for table in tables:
        for name in table.filled:
            declared = table.columns[name].type
            domains[name].is_dated |= "DATE" in declared or "TIME" in declared
            domains[name].is_numeric |= not table.columns[name].is_text
            domains[name].is_whole |= "INT" in declared and name in table.unique
    for column in [column for tree in trees for column in tree.find_all(exp.Column)]:
        if domain := domains.get(column.name.lower()):
            _learn_from(column, domain)
    for domain in domains.values():
        domain.is_dated &= not domain.is_whole
    return domains


def _related_in(tree: exp.Expr) -> Iterator[set[str]]:
    for node in tree.walk():
        if isinstance(node, exp.Predicate) and not isinstance(node, exp.Exists):
            yield _names_in(node)
        elif isinstance(node, exp.Alias) and len(names := _names_in(node.this)) == 1:
            yield names | {node.alias.lower()}
        elif isinstance(node, exp.SetOperation):
            yield from (
                _names_in(one) | _names_in(other)
                for one, other in zip(node.this.selects, node.expression.selects, strict=False)
            )


def _names_in(node: exp.Expr) -> set[str]:
    """The columns whose values an expression has, a subquery's among them. A count has none of its column's."""
    names = set()
    for each in node.dfs(prune=lambda each: isinstance(each, exp.Select | exp.Count)):
        if isinstance(each, exp.Column):
            names.add(each.name.lower())
        elif isinstance(each, exp.Select):
            names.update(*map(_names_in, each.expressions))
    return names


def _learn_from(column: exp.Column, domain: _Domain) -> None:
    """What the functions around a column and the constants that it is compared with say of it."""
    node: exp.Expr = column
    while node.parent and not isinstance(node, exp.Predicate | exp.Case | exp.Count | exp.Select):
        node = node.parent
        domain.is_numeric |= isinstance(node, _OF_NUMBERS)
        domain.is_dated |= function_name(node) in _OF_DATES
    for literal in own_nodes(node, exp.Literal) if isinstance(node, exp.Predicate | exp.Case) else ():
        value = _value_of(literal)
        is_a_format = isinstance(literal.parent, exp.TimeToStr)
        if value not in domain.constants and len(str(value)) <= _LONGEST_CONSTANT and not is_a_format:
            domain.constants.append(value)
            domain.is_numeric |= not isinstance(value, str)


def _value_of(literal: exp.Literal) -> Value:
    """A pattern gives the shortest text that it matches, and digits in quotes give their number."""
    text = literal.name
    if isinstance(literal.parent, exp.Like | exp.Glob):
        return re.sub("[%*]", "", text)
    if re.fullmatch(r"(?:0|[1-9]\d{0,14})(?:\.\d{1,9})?", text):
        number = float(text) if "." in text else int(text)
        return -number if isinstance(literal.parent, exp.Neg) else number
    return text


def _counts_in(tree: exp.Expr) -> Iterator[int]:
    """The small numbers that a count of rows may have to pass."""
    for literal in tree.find_all(exp.Literal):
        if literal.is_int and len(literal.name) < 4:
            yield int(literal.name)
