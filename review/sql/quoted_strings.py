"""In SQLite, `"Africa"` is a string wherever it names no column."""

from collections.abc import Iterable, Mapping

from sqlglot import exp

from review.sql.parse import Parsed

_TAKES_VALUES = (exp.Case, exp.If, exp.Coalesce, exp.In, exp.Between, exp.Like, exp.Glob)


def read_quoted_strings(queries: list[Parsed], schema: Mapping[str, Iterable[str]]) -> None:
    """Make them strings in the queries' trees. With no schema, those that only ever stand as values are."""
    quoted = {id(each): _in_double_quotes(each) for each in queries if each.dialect == "sqlite"}
    values = {id(column) for columns in quoted.values() for column in columns if _is_a_value(column)}
    used = {
        column.name.lower()
        for each in queries
        for column in each.query.find_all(exp.Column)
        if id(column) not in values
    }
    for each in queries:
        if not quoted.get(id(each)):
            continue
        tables = {table.name.lower() for table in each.query.find_all(exp.Table)}
        tables -= {cte.alias.lower() for cte in each.query.find_all(exp.CTE)}
        names = {name for table in tables for name in schema.get(table, ())} | _names_given(each.query)
        if not tables <= schema.keys():
            names |= used
        for column in quoted[id(each)]:
            if column.name.lower() not in names:
                column.replace(exp.Literal.string(column.name)).meta.update(column.meta)


def _in_double_quotes(parsed: Parsed) -> list[exp.Column]:
    bare = [column for column in parsed.query.find_all(exp.Column) if not column.table and not column.is_star]
    return [column for column in bare if parsed.text.startswith('"', column.this.meta.get("start", len(parsed.text)))]


def _names_given(query: exp.Expr) -> set[str]:
    """The columns that the query itself names, and the one that every table has."""
    listed = [name.name for alias in query.find_all(exp.TableAlias) for name in alias.columns]
    return {name.lower() for name in [*listed, *(alias.alias for alias in query.find_all(exp.Alias)), "rowid"]}


def _is_a_value(column: exp.Column) -> bool:
    """Whether it stands where a constant usually does. Two quoted names in a join are two columns."""
    parent = column.parent
    if parent is None or column.arg_key == "this":
        return False
    if isinstance(parent, _TAKES_VALUES):
        return True
    if not isinstance(parent, exp.Predicate):
        return False
    select = column.parent_select
    is_quoted_too = isinstance(parent.this, exp.Column) and parent.this.this.args.get("quoted")
    return not (is_quoted_too and select and select.args.get("joins"))
