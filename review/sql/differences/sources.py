"""Sources that one query joins and the other doesn't, reads more often, or summarises first."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from review.sql.differences.difference import Difference, Sides
from review.sql.differences.naming import node_name, subject
from review.sql.flatten import graphs_of
from review.sql.graph import Graph, Node
from review.sql.shape import Block, Shape
from review.text.english import listed

_TIMES = {0: "never", 1: "once", 2: "twice"}


def extra_joins(sides: Sides) -> Iterator[Difference]:
    for mine, theirs, matched in sides.pairs:
        if not mine.has_joins:
            continue
        for node in mine.nodes:
            if node in matched:
                continue
            message = (
                f"{subject(mine.block)} has an extra join, to {node_name(node, mine)},"
                f" which {sides.other}'s {theirs.block.name} lacks"
            )
            if reader := _other_reader(node, sides.theirs, besides=theirs):
                message += f"; it reads that table in {reader.title}"
            yield Difference("extra-join", f"{message}.", mine.block.name, (node.written,))


def missing_joins(sides: Sides) -> Iterator[Difference]:
    for mine, theirs, matched in sides.pairs:
        if not theirs.has_joins:
            continue
        for node in theirs.nodes:
            if node in matched.values() or _is_joined_upstream(node, mine):
                continue
            message = (
                f"{subject(mine.block)} lacks the join to {node_name(node, theirs)}"
                f" that {sides.other}'s {theirs.block.name} has"
            )
            if reader := _other_reader(node, sides.mine, besides=mine):
                message += f"; that table is read in {reader.title}"
            yield Difference("missing-join", f"{message}.", mine.block.name, (node.written,))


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
    """Within each block and then, for the tables not yet named, across the whole query."""
    reported = set()
    for mine, theirs, matched in sides.pairs:
        for name, copies in _nodes_by_name(mine).items():
            their_count = len([node for node in copies if node in matched])
            if len(copies) > max(their_count, 1):
                reported.add(name)
                message = (
                    f"{subject(mine.block)} reads {name} {_times(len(copies))};"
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
                message = f"{subject(block)} joins {_what_is_read(mine)}; {sides.other} joins {_what_is_read(theirs)}."
                yield Difference("grouping-moved", message, block.name, (mine.written, theirs.written))


def _what_is_read(node: Node) -> str:
    if node.source.block:
        return f"{node.label}, a summary of {listed(sorted(node.tables))}"
    return f"{node.label} itself"
