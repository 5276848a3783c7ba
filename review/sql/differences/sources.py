"""Sources that one query lacks, moves, repeats or summarises, or joins on nothing or in another way."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from review.sql.differences.match import Sides, fingerprint
from review.sql.differences.pair import Pair
from review.sql.graph import Graph, Node, graph_of, graphs_of
from review.sql.result import Difference, Kind
from review.sql.shape import Block, Shape
from review.text.english import listed

_TIMES = {0: "never", 1: "once", 2: "twice"}


def lacks_a_join_condition(graph: Graph, twin: Graph | None) -> bool:
    if graph.uncertain or len(graph.islands) < 2:
        return False
    return twin is None or twin.uncertain or len(twin.islands) < len(graph.islands)


def cartesian_products(sides: Sides) -> Iterator[Difference]:
    for graph in graphs_of(sides.mine):
        if lacks_a_join_condition(graph, next(iter(sides.twins_of(graph)), None)):
            firsts = [island[0] for island in graph.islands]
            names = listed([graph.name_of(node) for node in firsts])
            clause = f"{graph.block.title} has no condition between {names}, so each row of one meets all of the other"
            yield Difference("cartesian", clause, graph.block.name, tuple(node.written for node in firsts[1:]))


def correlated_subqueries(sides: Sides) -> Iterator[Difference]:
    """By the block that holds them, less those that the other query has too."""
    mine, theirs = _correlated(sides.mine), _correlated(sides.theirs)
    if len(mine) <= len(theirs):
        return
    unclaimed = Counter(map(fingerprint, theirs))
    by_host = defaultdict(list)
    for block in mine:
        unclaimed[fingerprint(block)] -= 1
        if unclaimed[fingerprint(block)] < 0 and block.outer:
            by_host[block.outer].append(block)
    for host, blocks in by_host.items():
        what = "a correlated subquery" if len(blocks) == 1 else f"{len(blocks)} correlated subqueries"
        tables = listed(sorted({table for block in blocks for table in block.tables})) or "no table"
        clause = f"{host.title} runs {what} on {tables} for each row, where {sides.other} has {len(theirs) or 'none'}"
        yield Difference("correlated-subquery", clause, host.name, tuple(blocks), changes_rows=False)


def _correlated(shape: Shape) -> list[Block]:
    return [block for block in shape.blocks if block.role == "subquery" and block.correlated_with]


def repeated_sources(sides: Sides) -> Iterator[Difference]:
    """Repeats within each block and then, for the tables not yet named, across the whole query."""
    reported = set()
    for pair in sides.pairs:
        for name, count in Counter(node.source.name for node in pair.mine.nodes).items():
            copies = [node for node in pair.mine.nodes if node.source.name == name]
            their_count = sum(map(pair.has_twin, copies))
            if count > max(their_count, 1):
                reported.add(name)
                clause = (
                    f"{pair.mine.block.title} reads {copies[-1].label} {_times(count)},"
                    f" where {sides.other}'s {pair.theirs.block.name} reads its counterpart {_times(their_count)}"
                )
                repeats = tuple(node.written for node in copies[1:])
                yield Difference("repeated-source", clause, pair.mine.block.name, repeats, changes_rows=False)
    theirs = _table_counts(sides.theirs)
    for name, count in _table_counts(sides.mine).items():
        written = [source for block in sides.mine.blocks for source in block.sources if source.name == name]
        if name not in reported and count > max(theirs[name], 1) and len(written) > 1:
            clause = f"the query reads {name} {_times(count)}, where {sides.other} reads it {_times(theirs[name])}"
            yield Difference("repeated-source", clause, sides.mine.final.name, tuple(written[1:]), changes_rows=False)


def _table_counts(shape: Shape) -> Counter[str]:
    return Counter(node.source.name for graph in graphs_of(shape) for node in graph.nodes if node.source.is_table)


def _times(count: int) -> str:
    return _TIMES.get(count, f"{count} times")


def other_sources(sides: Sides) -> Iterator[Difference]:
    """A source that one block has and its twin lacks has moved, where the other query has it to spare elsewhere."""
    joined = [pair for pair in sides.pairs if pair.nodes]
    extra = {node: pair for pair in joined for node in pair.without_twin(pair.mine) if node not in sides.told}
    missing = {node: pair for pair in joined for node in pair.without_twin(pair.theirs) if node not in sides.told}
    mine = {node: pair.mine for node, pair in extra.items()} | _in_unpaired_joins(sides, sides.mine)
    theirs = {node: pair.theirs for node, pair in missing.items()} | _in_unpaired_joins(sides, sides.theirs)
    for here, graph in mine.items():
        namesakes = (
            each for each in theirs if (here in extra or each in missing) and _reads_the_same(here, each, sides)
        )
        if there := next(namesakes, None):
            extra.pop(here, None)
            missing.pop(there, None)
            block, place = graph.block, theirs.pop(there).home_of(there).title
            clause = f"{block.title} joins {graph.name_of(here)}, which {sides.other} joins in {place}"
            yield Difference("join-moved", clause, block.name, (here.written, there.written))
    for node, pair in extra.items():
        block, their_block = pair.mine.block, f"{sides.other}'s {pair.theirs.block.name}"
        clause = f"{block.title} has an extra join, to {pair.mine.name_of(node)}, which {their_block} lacks"
        yield Difference("extra-join", clause, block.name, (node.written,))
    for node, pair in missing.items():
        block, their_block = pair.mine.block, f"{sides.other}'s {pair.theirs.block.name}"
        clause = f"{block.title} lacks the join to {pair.theirs.name_of(node)} that {their_block} has"
        yield Difference("missing-join", clause, block.name, (node.written,))
    for pair in sides.pairs:
        if _reads_other_things(pair) and not _only_split_in_two(pair, sides):
            yield _nothing_in_common(pair, sides.other)


def _in_unpaired_joins(sides: Sides, shape: Shape) -> dict[Node, Graph]:
    return {node: graph for graph in sides.unpaired(shape) if graph.has_joins for node in graph.nodes}


def _reads_the_same(here: Node, there: Node, sides: Sides) -> bool:
    if here.source.block and there.source.block:
        return graph_of(there.source.block) in sides.twins_of(graph_of(here.source.block))
    return here.source.is_table and there.source.is_table and here.tables == there.tables


def _reads_other_things(pair: Pair) -> bool:
    """Against a set operation, that is the difference."""
    reads = bool(pair.mine.nodes or pair.theirs.nodes)
    return reads and not pair.nodes and not pair.mine.block.branches and not pair.theirs.block.branches


def _nothing_in_common(pair: Pair, other: str) -> Difference:
    mine, theirs = (listed([*map(_what_is_read, each.nodes)]) or "no table" for each in (pair.mine, pair.theirs))
    about = tuple(node.written for node in pair.mine.nodes + pair.theirs.nodes)
    block = pair.mine.block
    my_tables, their_tables = (
        set[str]().union(*(node.tables for node in each.nodes)) for each in (pair.mine, pair.theirs)
    )
    kind: Kind = "grouping-moved" if my_tables & their_tables else "other-source"
    return Difference(kind, f"{block.title} reads {mine}, where {other} reads {theirs}", block.name, about)


def moved_groupings(sides: Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        block = pair.mine.block
        for mine, theirs in pair.nodes.items():
            is_summary = mine.source.block or theirs.source.block
            if is_summary and mine not in pair.below and not _only_split_in_two(pair, sides):
                clause = f"{block.title} reads {_what_is_read(mine)}, where {sides.other} reads {_what_is_read(theirs)}"
                yield Difference("grouping-moved", clause, block.name, (mine.written, theirs.written))


def _only_split_in_two(pair: Pair, sides: Sides) -> bool:
    """One query groups a table in a block and ranks in the next, where the other does both in one."""
    for graph in (pair.mine, pair.theirs):
        summary, twin = graph.nodes[0].source.block if len(graph.nodes) == 1 else None, pair.twin_of(graph)
        if summary and summary.group and not (graph.block.aggregates or graph.block.group or twin.has_joins):
            read = [node.tables for node in graph_of(summary).nodes if node not in sides.told]
            return graph_of(summary).grouping == twin.grouping and read == [node.tables for node in twin.nodes]
    return False


def _what_is_read(node: Node) -> str:
    if node.source.block and node.tables:
        return f"{node.source.name} (made from {listed(sorted(node.tables))})"
    return node.label


def changed_kinds(sides: Sides) -> Iterator[Difference]:
    for pair in sides.pairs:
        if not pair.mine.has_joins or not pair.theirs.has_joins:
            continue
        for mine, theirs in pair.nodes.items():
            my_kind, their_kind = _kind_of_join(mine), _kind_of_join(theirs)
            if my_kind != their_kind:
                block, name = pair.mine.block, pair.mine.name_of(mine)
                clause = f"{block.title} joins {name} with {my_kind}, where {sides.other} uses {their_kind}"
                yield Difference("join-kind", clause, block.name, (mine.written, theirs.written))


def _kind_of_join(node: Node) -> str:
    if any(source.kind == "full" for source in node.path):
        return "a FULL JOIN"
    return "an outer (LEFT) join" if node.optional else "an inner join"
