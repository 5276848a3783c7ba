"""What each block selects, and its DISTINCT, GROUP BY, windows, set operation, ORDER BY and LIMIT."""

from collections.abc import Iterator, Sequence, Set
from itertools import zip_longest
from typing import NamedTuple

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.differences.match import Sides
from review.sql.differences.pair import Pair
from review.sql.differences.words import WIDTH, definition, explained, meanings, written
from review.sql.result import Difference, Kind
from review.sql.shape import Block, Column, Output
from review.sql.spelling import spell_column
from review.text.english import counted, listed

_MOST_COLUMNS_TOLD = 3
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


class _Value(NamedTuple):
    """Some expressions of a block, as they are compared."""

    by_name: tuple[object, ...]
    traced: tuple[object, ...] | None = None

    def is_like(self, other: "_Value") -> bool:
        return self.traced == other.traced if self.traced and other.traced else self.by_name == other.by_name


class _Selection(NamedTuple):
    block: Block
    outputs: list[Output]


class _Clause(NamedTuple):
    kind: Kind
    block: Block
    words: str
    values: tuple[_Value, ...]
    about: object
    changes_rows: bool = True

    def is_like(self, other: "_Clause", by_name: bool = False) -> bool:
        if self.kind != other.kind or len(self.values) != len(other.values):
            return False
        twins = zip(self.values, other.values, strict=True)
        return all(one.by_name == two.by_name if by_name else one.is_like(two) for one, two in twins)


def _value(block: Block, pair: Pair | None, columns: Sequence[Column], *settings: object) -> _Value:
    """The columns in any order, each once."""
    is_paired = pair and block in (pair.mine.block, pair.theirs.block) and not block.branches
    traced = {pair.value(block, column) if pair and is_paired else None for column in columns}
    by_name = frozenset(spell_column(block, column) for column in columns)
    return _Value((by_name, *settings), None if None in traced else (frozenset(traced), *settings))


def _expressions(nodes: Sequence[exp.Expr]) -> list[Column]:
    return [Column("", alias_of=node) for node in nodes]


def changed_columns(sides: Sides) -> Iterator[Difference]:
    """Where the columns count by their place. Those of a CTE count where they are used."""
    for pair in sides.pairs:
        mine, theirs = pair.mine.block, pair.theirs.block
        if mine.branches and theirs.branches:
            continue
        if pair is sides.pairs[0]:
            mine = mine if sides.mine.final.branches else sides.mine.final
            theirs = theirs if sides.theirs.final.branches else sides.theirs.final
        elif mine.role != theirs.role or not (_gives_by_place(mine) and _gives_by_place(theirs)):
            continue
        here, there = mine.selected, theirs.selected
        if (above := pair.outer) and mine in above.mine.block.branches:
            here, there = above.lined_up(above.mine.block, mine), above.lined_up(above.theirs.block, theirs)
        yield from _columns_of(_Selection(mine, here), _Selection(theirs, there), pair, sides.other)


def _gives_by_place(block: Block) -> bool:
    return block.role == "branch" or (block.role == "subquery" and not isinstance(_user_of(block), exp.Exists))


def _user_of(block: Block) -> exp.Expr | None:
    node = block.node.parent
    while isinstance(node, exp.Subquery):
        node = node.parent
    return node


def _columns_of(mine: _Selection, theirs: _Selection, pair: Pair, other: str) -> Iterator[Difference]:
    here, there = ([(each, _value(block, pair, [each.value])) for each in outputs] for block, outputs in (mine, theirs))
    if len(here) == len(there) and all(one.is_like(two) for (_, one), (_, two) in zip(here, there, strict=True)):
        return
    extra = []
    for output, value in here:
        if same := next((each for each in there if each[1].is_like(value)), None):
            there.remove(same)
        else:
            extra.append(output)
    missing = [output for output, _ in there]
    my_names = meanings(mine.block.first_select, (each.value for each in extra))
    their_names = meanings(theirs.block.first_select, (each.value for each in missing))
    my_words = explained(_selected(mine.block, extra), my_names, their_names)
    their_words = explained(_selected(theirs.block, missing), their_names, my_names)
    if extra and missing:
        clause = f"selects {my_words}, where {other} selects {their_words}"
        clause += " from another source" if my_words.lower() == their_words.lower() else ""
    elif extra:
        clause = f"also selects {my_words}, and {other} doesn't"
    elif missing:
        clause = f"doesn't select {their_words}, and {other} does"
    else:
        clause = f"selects the same columns as {other}, in another order"
    about = tuple(output.node for output in extra + missing or mine.outputs + theirs.outputs)
    yield Difference("columns", f"{mine.block.title} {clause}", mine.block.name, about)


def _selected(block: Block, outputs: list[Output]) -> str:
    words = [definition(block.first_select, each.value) for each in outputs[:_MOST_COLUMNS_TOLD]]
    more = len(outputs) - len(words)
    return listed([*words, counted(more, "more column")] if more else words)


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
    parts, user = block.node.args, _user_of(block)
    if block.branches:
        words = f"is the {block.set_operation} of {len(block.branches)} SELECTs"
        found.append(_Clause("set-operation", block, words, (_Value((words,)),), block.node))
    is_one_value = block.role == "subquery" and not isinstance(user, exp.In | exp.Exists)
    if block.order and (block.role == "final" or block.limit or is_one_value):
        keys = tuple(_sort_key(block, pair, key, block.ordered_by(key)) for key in block.order)
        found.append(_Clause("order", block, f"orders by {written(block, *block.order)}", keys, parts["order"]))
    if block.limit:
        words, about = f"has LIMIT {one_line(block.limit, WIDTH)}", parts.get("limit") or parts["offset"]
        only_stops_early = block.limit == "1" and isinstance(user, exp.Exists)
        found.append(_Clause("limit", block, words, (_Value((block.limit,)),), about, not only_stops_early))
    return found


def _grouping(block: Block, pair: Pair | None) -> Iterator[_Clause]:
    """To group by all that is selected, with no aggregate, is DISTINCT."""
    group, distinct = block.node.args.get("group"), None if block.branches else block.node.args.get("distinct")
    selected = _value(block, pair, [each.value for each in block.selected])
    only_dedupes = not block.aggregates and _value(block, pair, _expressions(block.group)).is_like(selected)
    if group and not only_dedupes:
        keys = _value(block, pair, _needed_keys(block, pair))
        yield _Clause("group-keys", block, f"groups by {written(block, *block.group)}", (keys,), group)
    if about := distinct or (group if only_dedupes else None):
        values = [_value(block, pair, _expressions([*distinct.iter_expressions()] if distinct else []))]
        words = f"has {written(block, about)}"
        if block.role != "final" and not _gives_by_place(block):
            words = f"keeps the distinct {_selected(block, block.selected)}"
            values.append(selected)
        yield _Clause("distinct", block, words, tuple(values), about, _could_have_duplicates(block))


def _needed_keys(block: Block, pair: Pair | None) -> list[Column]:
    """A table's other columns add nothing to its primary key."""
    keys = [block.resolve(key) if isinstance(key, exp.Column) else Column("", alias_of=key) for key in block.group]
    traced = {_value(block, pair, [key]).traced for key in keys} - {None}
    for source in block.sources:
        for column in (Column(name, source) for name in block.columns.in_order(source)):
            declared = block.columns.declared(column)
            if declared and declared.is_key and (column in keys or _value(block, pair, [column]).traced in traced):
                keys = [column, *(key for key in keys if key.source is not source)]
    return keys


def _could_have_duplicates(block: Block) -> bool:
    """Whether duplicates among the block's rows could reach the result."""
    user = _user_of(block)
    is_a_set = isinstance(user, exp.SetOperation) and user.args.get("distinct")
    return bool(block.limit) or not (block.single_row or is_a_set or isinstance(user, exp.In | exp.Exists))


def _window(block: Block, pair: Pair | None, window: exp.Window) -> _Clause:
    partition, frame = block.window_keys(window, "partition_by"), block.window_keys(window, "spec")
    order = [key for each in block.window_keys(window, "order") for key in each.expressions]
    values = [_value(block, pair, _expressions(nodes)) for nodes in ([window.this], partition, frame)]
    values += [_sort_key(block, pair, key, Column("", alias_of=key.this)) for key in order]
    words = f"computes {one_line(block.window_words(window), 2 * WIDTH)}"
    return _Clause("window", block, words, tuple(values), window)


def _sort_key(block: Block, pair: Pair | None, key: exp.Expr, column: Column) -> _Value:
    return _value(block, pair, [column], bool(key.args.get("desc")), bool(key.args.get("nulls_first")))


def _others(block: Block) -> Iterator[_Clause]:
    """What only some dialects have, and the arguments of a source that is a function or VALUES."""
    parts = [each for each in block.node.iter_expressions() if each.arg_key not in _COMPARED_ELSEWHERE | _COMPARED_HERE]
    parts = parts if isinstance(block.node, exp.Query) else [block.node]
    for source in block.sources:
        if not source.block and not isinstance(source.node.this, exp.Identifier):
            parts += [each for each in source.node.iter_expressions() if each.arg_key != "alias"]
    for part in parts:
        yield _Clause(
            "other-clause", block, f"has {written(block, part)}", (_value(block, None, _expressions([part])),), part
        )
