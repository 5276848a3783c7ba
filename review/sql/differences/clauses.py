"""Each block's DISTINCT, GROUP BY, windows, set operation, ORDER BY and LIMIT."""

from collections.abc import Iterator, Set
from itertools import zip_longest
from typing import NamedTuple

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.differences.columns import selected_in_words
from review.sql.differences.match import Sides
from review.sql.differences.pair import Pair
from review.sql.differences.values import Value, value_of, value_of_nodes
from review.sql.differences.words import WIDTH, written
from review.sql.result import Difference, Kind
from review.sql.shape import Block, Column

_WITHOUT: dict[Kind, str] = {
    "limit": "has no LIMIT",
    "distinct": "has no DISTINCT",
    "set-operation": "is one SELECT",
    "group-keys": "has no GROUP BY",
    "window": "has no such window",
    "order": "has no ORDER BY",
    "other-clause": "has nothing like it",
}
_COMPARED_ELSEWHERE = {"this", "expression", "expressions", "with_", "from_", "joins", "where", "having", "qualify"}
_COMPARED_HERE = {"distinct", "group", "windows", "order", "limit", "offset"}


class _Clause(NamedTuple):
    kind: Kind
    block: Block
    words: str
    values: tuple[Value, ...]
    about: object
    changes_rows: bool = True

    def is_like(self, other: "_Clause", by_name: bool = False) -> bool:
        if self.kind != other.kind or len(self.values) != len(other.values):
            return False
        twins = zip(self.values, other.values, strict=True)
        return all(one.by_name == two.by_name if by_name else one.is_like(two) for one, two in twins)


def changed_clauses(sides: Sides) -> Iterator[Difference]:
    """A clause may stand in a block that has no twin, since queries cut their work into blocks in many ways."""
    my_spare = [each for graph in sides.spare(sides.mine) for each in _clauses(graph.block, None)]
    their_spare = [each for graph in sides.spare(sides.theirs) for each in _clauses(graph.block, None)]
    for pair in sides.pairs:
        here, there = _clauses(pair.mine.block, pair), _clauses(pair.theirs.block, pair)
        if pair is sides.pairs[0]:
            here += _clauses(sides.mine.final, None) if pair.mine.block is not sides.mine.final else []
            there += _clauses(sides.theirs.final, None) if pair.theirs.block is not sides.theirs.final else []
        if (pair.mine.block.role == "subquery") != (pair.theirs.block.role == "subquery"):
            # To be joined in place of a subquery, a block has to keep one row for each key.
            here, there = (
                [each for each in side if each.kind not in ("distinct", "group-keys")] for side in (here, there)
            )
        _cancel(here, there)
        opposed = {each.kind for each in here} & {each.kind for each in there}
        _cancel(here, their_spare, by_name=True, but_not=opposed)
        _cancel(there, my_spare, by_name=True, but_not=opposed)
        yield from _told(here, there, pair, sides.other)
    _cancel(my_spare, their_spare, by_name=True)
    here, there = ([each for each in spare if each.kind in ("window", "limit")] for spare in (my_spare, their_spare))
    yield from _told(here, there, None, sides.other)


def _cancel(
    first: list[_Clause], second: list[_Clause], by_name: bool = False, but_not: Set[Kind] = frozenset()
) -> None:
    """Take out of both lists what they share. Between blocks that are no twins, that is `by_name`."""
    for clause in [each for each in first if each.kind not in but_not]:
        same = next((each for each in second if each.is_like(clause, by_name)), None)
        if same and not (by_name and _depends_on_its_place(clause, same)):
            first.remove(clause)
            second.remove(same)


def _depends_on_its_place(one: _Clause, other: _Clause) -> bool:
    """A LIMIT does, and so does a window that comes after a join in one query and before it in the other."""
    return one.kind == "limit" or (one.kind == "window" and len(one.block.sources) != len(other.block.sources))


def _told(here: list[_Clause], there: list[_Clause], pair: Pair | None, other: str) -> Iterator[Difference]:
    """With no `pair`, they are of blocks that have no twin."""
    for kind, without in _WITHOUT.items():
        for mine, theirs in zip_longest(*([each for each in side if each.kind == kind] for side in (here, there))):
            found = [each for each in (mine, theirs) if each]
            block = mine.block if mine else pair.mine.block if pair else theirs.block
            if mine and theirs:
                source = ", of another source" if mine.words == theirs.words else ""
                clause = f"{block.title} {mine.words}, where {_whose(theirs.block, other)} {theirs.words}{source}"
            elif mine:
                lacks = f"{other}'s {pair.theirs.block.name} {without}" if pair else f"{other} has no matching step"
                clause = f"{block.title} {mine.words}, where {lacks}"
            elif pair:
                clause = f"{block.title} {without}, where {_whose(theirs.block, other)} {theirs.words}"
            else:
                clause = f"{_whose(block, other)} {theirs.words}, where this query has no matching step"
            about, changes_rows = tuple(each.about for each in found), any(each.changes_rows for each in found)
            yield Difference(kind, clause, block.name, about, changes_rows)


def _whose(block: Block, other: str) -> str:
    return other if block.role == "final" else f"{other}'s {block.name}"


def _clauses(block: Block, pair: Pair | None) -> list[_Clause]:
    found = [*_grouping(block, pair), *(_window(block, pair, each) for each in block.windows), *_others(block)]
    parts, around = block.node.args, block.used_in
    if block.branches:
        words = f"is the {block.set_operation} of {len(block.branches)} SELECTs"
        found.append(_Clause("set-operation", block, words, (Value((words,)),), block.node))
    is_one_value = block.role == "subquery" and not isinstance(around, exp.In | exp.Exists)
    if block.order and (block.role == "final" or block.limit or is_one_value):
        keys = tuple(_sort_key(block, pair, key, block.ordered_by(key)) for key in block.order)
        found.append(_Clause("order", block, f"orders by {written(block, *block.order)}", keys, parts["order"]))
    if block.limit:
        words, about = f"has LIMIT {one_line(block.limit, WIDTH)}", parts.get("limit") or parts["offset"]
        only_stops_early = block.limit == "1" and isinstance(around, exp.Exists)
        found.append(_Clause("limit", block, words, (Value((block.limit,)),), about, not only_stops_early))
    return found


def _grouping(block: Block, pair: Pair | None) -> Iterator[_Clause]:
    """To group by all that is selected, with no aggregate, is DISTINCT."""
    group, distinct = block.node.args.get("group"), None if block.branches else block.node.args.get("distinct")
    selected = value_of(block, pair, [each.value for each in block.selected])
    only_dedupes = not block.aggregates and value_of_nodes(block, pair, block.group).is_like(selected)
    if group and not only_dedupes:
        keys = value_of(block, pair, _needed_keys(block, pair))
        yield _Clause("group-keys", block, f"groups by {written(block, *block.group)}", (keys,), group)
    if about := distinct or (group if only_dedupes else None):
        values = [value_of_nodes(block, pair, [*distinct.iter_expressions()] if distinct else [])]
        words = f"has {written(block, about)}"
        if block.role != "final" and not block.is_read_by_position:
            words = f"keeps the distinct {selected_in_words(block, block.selected)}"
            values.append(selected)
        yield _Clause("distinct", block, words, tuple(values), about, _could_have_duplicates(block))


def _needed_keys(block: Block, pair: Pair | None) -> list[Column]:
    """A table's other columns add nothing to its primary key."""
    keys = [block.resolve(key) if isinstance(key, exp.Column) else Column.unnamed(key) for key in block.group]
    traced = {value_of(block, pair, [key]).traced for key in keys} - {None}
    for source in block.sources:
        for column in (Column(name, source) for name in block.columns.in_order(source)):
            declared = block.columns.declared(column)
            if declared and declared.is_key and (column in keys or value_of(block, pair, [column]).traced in traced):
                keys = [column, *(key for key in keys if key.source is not source)]
    return keys


def _could_have_duplicates(block: Block) -> bool:
    """Whether duplicates among the block's rows could reach the result."""
    around = block.used_in
    is_a_set = isinstance(around, exp.SetOperation) and around.args.get("distinct")
    return bool(block.limit) or not (block.single_row or is_a_set or isinstance(around, exp.In | exp.Exists))


def _window(block: Block, pair: Pair | None, window: exp.Window) -> _Clause:
    partition, frame = block.window_keys(window, "partition_by"), block.window_keys(window, "spec")
    order = [key for each in block.window_keys(window, "order") for key in each.expressions]
    values = [value_of_nodes(block, pair, nodes) for nodes in ([window.this], partition, frame)]
    values += [_sort_key(block, pair, key, Column.unnamed(key.this)) for key in order]
    words = f"computes {one_line(block.window_words(window), 2 * WIDTH)}"
    return _Clause("window", block, words, tuple(values), window)


def _sort_key(block: Block, pair: Pair | None, key: exp.Expr, column: Column) -> Value:
    return value_of(block, pair, [column], bool(key.args.get("desc")), bool(key.args.get("nulls_first")))


def _others(block: Block) -> Iterator[_Clause]:
    """What only some dialects have, and the arguments of a source that is a function or VALUES."""
    parts = [each for each in block.node.iter_expressions() if each.arg_key not in _COMPARED_ELSEWHERE | _COMPARED_HERE]
    parts = parts if isinstance(block.node, exp.Query) else [block.node]
    for source in block.sources:
        if not source.block and not isinstance(source.node.this, exp.Identifier):
            parts += [each for each in source.node.iter_expressions() if each.arg_key != "alias"]
    for part in parts:
        yield _Clause(
            "other-clause", block, f"has {written(block, part)}", (value_of_nodes(block, None, [part]),), part
        )
