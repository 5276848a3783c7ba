"""Arithmetic on constants, worked out only where the result is surely the database's own."""

import re
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal

import apsw
from sqlglot import exp
from sqlglot.optimizer.simplify import Simplifier, extract_date

from review.sql.parse import function_name

_SHORT_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
"""A number that neither overflows nor was rounded."""
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATE_STEP = re.compile(r"[+-]?\d+ (?:second|minute|hour|day|month|year)s?|start of (?:day|month|year)", re.I)
_OPERATORS: dict[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_EXACT_DECIMALS = ("duckdb", "mysql", "oracle", "postgres", "redshift", "snowflake", "spark", "trino", "tsql")
"""The dialects in which 0.1 + 0.2 is 0.3."""
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}

_SIMPLIFIER = Simplifier(annotate_new_expressions=False)


def folded(node: exp.Expr, operands: list[exp.Expr], dialect: str) -> exp.Expr | None:
    """The value of an operation on constants, or None where that is not sure."""
    if isinstance(node, exp.Neg) and _are_numbers(operands):
        return _number(-operands[0].to_py())
    if dialect == "sqlite":
        return _in_sqlite(node, operands)
    if isinstance(node, exp.Interval) or _date_in(node):
        return node
    if type(node) not in _OPERATORS:
        return None
    if _are_numbers(operands):
        return _arithmetic(node, operands, dialect)
    return _moved_date(node, *operands)


def constant_text(constant: exp.Expr) -> str:
    """1.50 is 1.5, but 2.0 is not 2: it divides differently."""
    text = constant.sql(comments=False)
    if "." in text and _SHORT_NUMBER.fullmatch(text):
        whole, fraction = text.split(".")
        return f"{whole}.{fraction.rstrip('0') or '0'}"
    return text


def _are_numbers(operands: list[exp.Expr]) -> bool:
    return all(operand.is_number and _SHORT_NUMBER.fullmatch(operand.sql(comments=False)) for operand in operands)


def _number(value: object) -> exp.Expr | None:
    text = str(value)
    return exp.Literal.number(text) if _SHORT_NUMBER.fullmatch(text) else None


def _in_sqlite(node: exp.Expr, operands: list[exp.Expr]) -> exp.Expr | None:
    """SQLite is asked: it has its own rules for division, fractions and the ends of months."""
    if type(node) in _OPERATORS and _are_numbers(operands):
        left, right = (constant_text(operand) for operand in operands)
        return _number(_ask_sqlite(f"({left}) {_OPERATORS[type(node)]} ({right})"))
    name = function_name(node)
    if name not in ("date", "datetime") or not all(operand.is_string for operand in operands):
        return None
    start, *steps = (operand.name for operand in operands)
    if not _ISO_DATE.fullmatch(start) or not all(map(_DATE_STEP.fullmatch, steps)):
        return None
    arguments = ", ".join(operand.sql(comments=False) for operand in operands)
    text = _ask_sqlite(f"{name}({arguments})")
    return exp.Literal.string(text) if text else None


def _ask_sqlite(expression: str) -> object:
    try:
        with closing(apsw.Connection(":memory:")) as connection:
            return connection.execute(f"SELECT {expression}").get
    except (apsw.Error, MemoryError):
        return None


def _arithmetic(node: exp.Expr, operands: list[exp.Expr], dialect: str) -> exp.Expr | None:
    """sqlglot works in decimals, and leaves the division of whole numbers alone."""
    whole_numbers = all(operand.is_int for operand in operands)
    if not whole_numbers and (dialect not in _EXACT_DECIMALS or isinstance(node, exp.Div)):
        return None
    left, right = operands
    result = _SIMPLIFIER.simplify_literals(type(node)(this=left.copy(), expression=right.copy()))
    return _number(Decimal(result.to_py())) if result.is_number else None


def _date_in(node: exp.Expr) -> date | None:
    if isinstance(node, exp.Cast) and node.to.is_type("date") and _ISO_DATE.fullmatch(node.this.name):
        return extract_date(node)
    return None


def _moved_date(node: exp.Expr, start: exp.Expr, step: exp.Expr) -> exp.Expr | None:
    """sqlglot does this only where dateutil is installed."""
    day = _date_in(start)
    if day is None or not isinstance(step, exp.Interval) or not isinstance(node, exp.Add | exp.Sub):
        return None
    unit = step.text("unit").lower().removesuffix("s")
    try:
        count = int(step.this.sql().strip("'"))
        moved = _after(day, -count if isinstance(node, exp.Sub) else count, unit)
    except (KeyError, ValueError, OverflowError):  # Such as hours, 1.5 days, or a month after 31 January.
        return None
    return exp.cast(exp.Literal.string(moved), "date")


def _after(day: date, count: int, unit: str) -> date:
    if unit in _DAYS:
        return day + timedelta(days=count * _DAYS[unit])
    years, month = divmod(day.month - 1 + count * _MONTHS[unit], 12)
    return day.replace(year=day.year + years, month=month + 1)
