"""A query made to break all of its ties at random, which shows whether its result rests on them.

SQL leaves open which of two equal rows a LIMIT keeps, which row a bare column in a group is from, and more.
"""

from collections.abc import Mapping

from sqlglot import exp

from review.sql.parse import AsWritten, SqlError, parse

SHUFFLE = "shuffle_key"
"""The name of a function that gives a seeded random number."""

_MOST_VIEWS = 50


def with_ties_shuffled(query: exp.Query, views: Mapping[str, str]) -> str:
    """Every table is read in a random order, and so is the result of each SELECT, as far as its ORDER BY allows.

    Where this can't be written, the text fails to run or gives other rows, so that the query has no example.
    """
    holder = exp.Subquery(this=query.copy())
    _write_out_views(holder, views)
    for node in reversed(list(holder.find_all(exp.Select, exp.SetOperation))):
        if not isinstance(node.parent, exp.SetOperation) and not _is_recursive(node):
            _shuffle(node if isinstance(node, exp.Select) else _selected_from(node))
    for table in _tables_of(holder):
        _replace(table, _shuffle(exp.select("*").from_(exp.Table(this=table.this.copy()))))
    return str(holder.this.sql(dialect=AsWritten, comments=False))


def _tables_of(tree: exp.Expr) -> list[exp.Table]:
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    tables = [table for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier)]
    return [table for table in tables if table.name.lower() not in ctes]


def _write_out_views(tree: exp.Expr, views: Mapping[str, str]) -> None:
    for _ in range(_MOST_VIEWS):
        view = next((table for table in _tables_of(tree) if table.name.lower() in views), None)
        if view is None:
            return
        _replace(view, parse(views[view.name.lower()]).query)
    raise SqlError(f"a query reads more than {_MOST_VIEWS} views")


def _replace(table: exp.Table, query: exp.Query) -> None:
    alias = table.args.get("alias") or exp.TableAlias(this=table.this)
    table.replace(exp.Subquery(this=query, alias=alias, joins=table.args.get("joins")))


def _is_recursive(query: exp.Expr) -> bool:
    cte = query.parent
    return isinstance(cte, exp.CTE) and any(
        each.name.lower() == cte.alias.lower() for each in query.find_all(exp.Table)
    )


def _selected_from(operation: exp.Expr) -> exp.Select:
    """A set operation can only be ordered by its columns, so a SELECT around it takes over its ORDER BY and LIMIT."""
    select = operation.replace(exp.select("*"))
    for key in ("with_", "order", "limit", "offset"):
        select.set(key, operation.args.pop(key, None))
    for column in select.args["order"].find_all(exp.Column) if select.args.get("order") else ():
        column.set("table", None)
    return select.from_(exp.Subquery(this=operation), copy=False)


def _shuffle(select: exp.Select) -> exp.Select:
    """SQLite drops the ORDER BY of a subquery that has no LIMIT."""
    select.order_by(exp.Ordered(this=exp.Anonymous(this=SHUFFLE), nulls_first=True), copy=False)
    return select if select.args.get("limit") else select.limit(-1, copy=False)
