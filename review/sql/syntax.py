"""Walking the part of a syntax tree that belongs to one query block."""

from collections.abc import Iterator
from typing import TypeVar

from sqlglot import exp

_Node = TypeVar("_Node")


def own_nodes(root: exp.Expr, kind: type[_Node]) -> Iterator[_Node]:
    """The nodes of a kind that belong to this block, and not to one nested in it."""
    for node in root.dfs(prune=lambda node: node is not root and isinstance(node, exp.UNWRAPPED_QUERIES)):
        if isinstance(node, kind):
            yield node


def listed_in(node: exp.Expr, key: str) -> list[exp.Expr]:
    """The children in one of a node's lists, such as its joins. sqlglot leaves an empty list out."""
    return node.args.get(key) or []


def function_name(node: exp.Expr) -> str:
    """In lower case. An operator has the name that sqlglot gives it, such as `gte`."""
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
    """Such as `ON TRUE` and `1 = 1`."""
    if isinstance(condition, exp.EQ):
        return isinstance(condition.this, exp.Literal) and condition.this == condition.expression
    return condition in (exp.true(), exp.Literal.number(1))


def _is_parenthesised_join(node: exp.Expr) -> bool:
    return isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table | exp.Subquery) and not node.alias
