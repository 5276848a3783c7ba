"""Sources that one query lacks, repeats or summarises, or joins on nothing, on other keys or in another way."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, product

from review.sql.differences.match import Pair, Sides, colours
from review.sql.differences.misplaced import misplaced_keys
from review.sql.graph import Graph, Node, Predicate, columns_of, graphs_of, predicates_of, united
from review.sql.result import Difference, Kind
from review.sql.shape import Block, Shape
from review.sql.spelling import equates_columns, operands_of, spell
from review.text.english import listed

_TIMES = {0: "never", 1: "once", 2: "twice"}


def cartesian_products(sides: Sides) -> Iterator[Difference]:
    twins = sides.twins
    for graph in graphs_of(sides.mine):
        if graph.uncertain or len(graph.islands) < 2:
            continue
        twin = twins.get(graph)
        if twin and not twin.uncertain and len(twin.islands) >= len(graph.islands):
            continue
        firsts = [island[0] for island in graph.islands]
        names = listed([graph.name_of(node) for node in firsts])
        message = (
            f"{graph.block.subject} has no condition between {names}: every row of one meets every row of the other."
        )
        yield Difference("cartesian", message, graph.block.name, tuple(node.written for node in firsts[1:]))


def changed_keys(sides: Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        if pair.mine.uncertain or pair.theirs.uncertain:
            continue
        changed = []
        if sorted(colours(pair.mine).values()) != sorted(colours(pair.theirs).values()):
            changed = list(_changed_keys_in(pair, sides.other))
        yield from changed or _swapped_keys(pair, sides.other)


def _swapped_keys(pair: Pair, other: str) -> Iterator[Difference]:
    """The same columns by name, from other sources: `t.a < u.b` and `u.a < t.b`."""
    if not pair.same_sources:
        return
    found = misplaced_keys(pair)
    block = pair.mine.block
    namesakes = {each.spelling: each for each in pair.theirs.joins + found.theirs}
    swapped = {here.condition: here for here in found.mine if here.spelling in namesakes}
    for here in swapped.values():
        there = namesakes[here.spelling]
        message = (
            f"{block.subject} joins on {here.excerpt(there)};"
            f" {other} takes those columns from other sources, in {there.excerpt(here)}."
        )
        yield Difference("join-keys", message, block.name, (here.condition, there.condition))
    reported = {each.spelling for each in found.mine}
    for there in {each.condition: each for each in found.theirs if each.spelling not in reported}.values():
        message = f"{block.subject} lacks the condition {there.excerpt()} that {other}'s {pair.theirs.block.name} has."
        yield Difference("join-keys", message, block.name, (there.condition,))


def _changed_keys_in(pair: Pair, other: str) -> Iterator[Difference]:
    mine, theirs = pair.mine, pair.theirs
    matched = [node for node in mine.nodes if node in pair.nodes]
    reported = set()
    for first, second in combinations(matched, 2):
        if second in reported or not _keys_differ(pair, first, second):
            continue
        reported.add(second)
        their_first, their_second = pair.nodes[first], pair.nodes[second]
        message = (
            f"{mine.block.subject} joins {mine.name_of(first)} and {mine.name_of(second)}"
            f" {_how_joined(mine, first, second, theirs)};"
            f" {other} joins them {_how_joined(theirs, their_first, their_second, mine)}."
        )
        yield Difference("join-keys", message, mine.block.name, (second.written, their_second.written))


def _keys_differ(pair: Pair, first: Node, second: Node) -> bool:
    my_keys = pair.mine.keys(first, second)
    their_keys = pair.theirs.keys(pair.nodes[first], pair.nodes[second])
    if my_keys == their_keys:
        return False
    if my_keys and their_keys:
        return True
    # One query has no key between them. An unmatched source or a cartesian product would explain that.
    return pair.same_sources and len(pair.mine.islands) < 2


def _how_joined(graph: Graph, first: Node, second: Node, twin: Graph) -> str:
    equalities = []
    for refs in graph.equal:
        for left, right in product(columns_of(first, refs), columns_of(second, refs)):
            equalities.append(left if left == right else f"{left} = {right}")
    conditions = {link.condition: link for link in graph.links if {first, second} <= link.nodes}
    links = [link.excerpt(*twin.links) for link in conditions.values()]
    if not equalities and not links:
        return "only through other sources"
    return f"on {listed(sorted(equalities) + links)}"


def changed_kinds(sides: Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        if not pair.mine.has_joins or not pair.theirs.has_joins:
            continue
        for mine, theirs in pair.nodes.items():
            my_kind, their_kind = _kind_of_join(mine), _kind_of_join(theirs)
            if my_kind != their_kind:
                message = (
                    f"{pair.mine.block.subject} joins {pair.mine.name_of(mine)} with {my_kind},"
                    f" where {sides.other} uses {their_kind}. They differ in whether rows with no match are kept."
                )
                yield Difference("join-kind", message, pair.mine.block.name, (mine.written, theirs.written))


def _kind_of_join(node: Node) -> str:
    if any(source.kind == "full" for source in node.path):
        return "a FULL JOIN"
    return "an outer (LEFT) join" if node.optional else "an inner join"


def extra_and_missing_joins(sides: Sides) -> Iterator[Difference]:
    for mine, theirs, matched in sides.pairs:
        block, their_block = mine.block, f"{sides.other}'s {theirs.block.name}"
        for node in mine.nodes:
            if mine.has_joins and node not in matched:
                message = f"{block.subject} has an extra join, to {mine.name_of(node)}, which {their_block} lacks"
                if reader := _other_reader(node, sides.theirs, besides=theirs):
                    message += f"; it reads that table in {reader.title}"
                yield Difference("extra-join", f"{message}.", block.name, (node.written,))
        for node in theirs.nodes:
            if theirs.has_joins and node not in matched.values() and not _is_joined_upstream(node, mine):
                message = f"{block.subject} lacks the join to {theirs.name_of(node)} that {their_block} has"
                if reader := _other_reader(node, sides.mine, besides=mine):
                    message += f"; that table is read in {reader.title}"
                yield Difference("missing-join", f"{message}.", block.name, (node.written,))


def _is_joined_upstream(node: Node, graph: Graph) -> bool:
    """The graph's only source has already joined the node's table to another."""
    return len(graph.nodes) == 1 and node.source.is_table and node.tables < graph.nodes[0].tables


def _other_reader(node: Node, shape: Shape, besides: Graph) -> Block | None:
    """Another block in which a query reads the node's table."""
    if not node.source.is_table:
        return None
    for graph in graphs_of(shape):
        if graph is not besides and node.source.name in _tables_in(graph):
            return graph.block
    return None


def _tables_in(graph: Graph) -> list[str]:
    return [node.source.name for node in graph.nodes if node.source.is_table]


def repeated_sources(sides: Sides) -> Iterator[Difference]:
    """Repeats within each block and then, for the tables not yet named, across the whole query."""
    reported = set()
    for mine, theirs, matched in sides.pairs:
        for name, copies in _nodes_by_name(mine).items():
            their_count = len([node for node in copies if node in matched])
            if len(copies) > max(their_count, 1):
                reported.add(name)
                message = (
                    f"{mine.block.subject} reads {name} {_times(len(copies))};"
                    f" {sides.other}'s {theirs.block.name} reads its counterpart {_times(their_count)}."
                )
                repeats = tuple(node.written for node in copies[1:])
                yield Difference("repeated-source", message, mine.block.name, repeats)
    yield from _repeated_across_blocks(sides, reported)


def _repeated_across_blocks(sides: Sides, reported: set[str]) -> Iterator[Difference]:
    their_counts = _table_counts(sides.theirs)
    all_written = [source for block in sides.mine.blocks for source in block.sources]
    for name, count in _table_counts(sides.mine).items():
        if name in reported or count <= max(their_counts[name], 1):
            continue
        written = [source for source in all_written if source.name == name]
        if len(written) > 1:
            message = f"The query reads {name} {_times(count)}; {sides.other} reads it {_times(their_counts[name])}."
            yield Difference("repeated-source", message, sides.mine.final.name, tuple(written[1:]))


def _nodes_by_name(graph: Graph) -> dict[str, list[Node]]:
    nodes = defaultdict(list)
    for node in graph.nodes:
        nodes[node.source.name].append(node)
    return nodes


def _table_counts(shape: Shape) -> Counter[str]:
    return Counter(table for graph in graphs_of(shape) for table in _tables_in(graph))


def _times(count: int) -> str:
    return _TIMES.get(count, f"{count} times")


def moved_groupings(sides: Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        if len(pair.nodes) < 2:
            continue
        block = pair.mine.block
        for mine, theirs in pair.nodes.items():
            if bool(mine.source.block) != bool(theirs.source.block):
                message = f"{block.subject} joins {_what_is_read(mine)}; {sides.other} joins {_what_is_read(theirs)}."
                yield Difference("grouping-moved", message, block.name, (mine.written, theirs.written))


def _what_is_read(node: Node) -> str:
    if node.source.block:
        return f"{node.label}, a summary of {listed(sorted(node.tables))}"
    return f"{node.label} itself"


def unplaced_conditions(sides: Sides) -> Iterator[Difference]:
    """Conditions on bare columns, whose tables only a schema could tell, compared by the columns' names.

    Only between blocks with the same sources: a join that one lacks takes its conditions with it.
    """
    for pair in sides.pairs:
        mine, theirs = pair.mine, pair.theirs
        if not pair.same_sources or not (mine.uncertain or theirs.uncertain):
            continue
        block, their_block = mine.block, f"{sides.other}'s {theirs.block.name}"
        extra, missing = _lacking(mine, theirs, sides.theirs), _lacking(theirs, mine, sides.mine)
        for here in extra:
            lacks = "has only in part" if _has_part(theirs, here, mine) else "lacks"
            message = f"{block.subject} has the condition {here.excerpt(*missing)}, which {their_block} {lacks}."
            yield Difference(_kind_of_difference(here, "extra-filter"), message, block.name, (here.condition,))
        for there in missing:
            lacks = "lacks part of" if _has_part(mine, there, theirs) else "lacks"
            message = f"{block.subject} {lacks} the condition {there.excerpt(*extra)} that {their_block} has."
            yield Difference(_kind_of_difference(there, "missing-filter"), message, block.name, (there.condition,))


def _has_part(twin: Graph, predicate: Predicate, graph: Graph) -> bool:
    parts = {each.spelling for each in graph.predicates if each.condition is predicate.condition}
    return any(each.spelling in parts for each in twin.predicates)


def _kind_of_difference(predicate: Predicate, as_a_filter: Kind) -> Kind:
    return "join-keys" if equates_columns(predicate.formula) else as_a_filter


def _lacking(graph: Graph, twin: Graph, twins_query: Shape) -> list[Predicate]:
    """A predicate for each condition that may join the graph's sources, and that the other query doesn't have."""
    equal = _equal_columns(twin)
    anywhere = {each.spelling for each in predicates_of(twins_query)}
    lacking = {}
    for predicate in graph.joins + graph.unplaced:
        if equates_columns(predicate.formula):
            is_there = any(_sides(predicate) <= columns for columns in equal)
        else:
            is_there = predicate.spelling in anywhere
        if not is_there and not predicate.subqueries:
            lacking[predicate.condition] = predicate
    return list(lacking.values())


def _equal_columns(graph: Graph) -> list[set[str]]:
    groups: list[set[str]] = []
    for predicate in graph.predicates:
        if equates_columns(predicate.formula):
            groups = united(groups, _sides(predicate))
    return groups


def _sides(equality: Predicate) -> set[str]:
    return {spell(equality.block, column) for column in operands_of(equality.formula)}
