"""Finding the smallest part of a slow query that is still slow, and the SQL that times each part."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from sqlglot import exp

from review.sql.graph import Graph, Ref, columns_of, unmerged_graph_of
from review.sql.parse import AsWritten, own_nodes
from review.sql.result import Probe, ProbeKind
from review.sql.sandbox import quoted
from review.sql.shape import JOIN_KEYWORDS, Block, Condition, Shape, Source
from review.text.english import listed

MAX_PROBES = 60
MAX_OVER_LIMIT = 8

_SHARE = 0.25
"""A part is slow where it takes this share of the whole query's time…"""
_OVER_INPUTS = 2.0
"""…and this many times as long as the blocks that it reads."""


class _OutOfBudget(Exception):
    pass


class Culprit(NamedTuple):
    """The fields of a `Measurement` that the bisection fills."""

    conclusion: str
    slow_block: str = ""
    slow_join: tuple[str, ...] = ()
    innocent: tuple[str, ...] = ()


class Bisection:
    """`run` times a probe. `record` is given it once it is known to be slow or not."""

    def __init__(
        self, shape: Shape, whole: float, limit: float, run: Callable[[Probe], Probe], record: Callable[[Probe], None]
    ) -> None:
        self._shape = shape
        self._whole = whole
        self._limit = limit
        self._run = run
        self._record = record
        self._block_seconds: dict[Block, float] = {shape.final: whole}
        self._done: dict[str, Probe] = {}
        """Each probe so far, by its SQL."""

    def find(self) -> Culprit:
        try:
            block = self._slow_block()
            if block is None:
                return Culprit("No one block stands out: the time is spread over the query.")
            return self._in_subqueries(block) or self._in_joins(block)
        except _OutOfBudget:
            return Culprit("The bisection reached its limit on the number of probes before it found the cause.")

    def _time(self, probe: Probe, inputs: list[Block]) -> Probe:
        """The probe with its result. The same SQL is never timed twice."""
        if probe.sql in self._done:
            return self._done[probe.sql]
        over_limit = [each for each in self._done.values() if each.over_limit]
        if len(self._done) >= MAX_PROBES or len(over_limit) >= MAX_OVER_LIMIT:
            raise _OutOfBudget
        timed = self._run(probe)
        judged = replace(timed, slow=self._is_slow(self._seconds(timed), inputs))
        self._done[probe.sql] = judged
        self._record(judged)
        return judged

    def _seconds(self, probe: Probe) -> float:
        if probe.over_limit:
            return self._limit
        return probe.seconds or 0.0

    def _is_slow(self, seconds: float, inputs: list[Block]) -> bool:
        in_inputs = sum(self._block_seconds.get(block, 0.0) for block in set(inputs))
        return seconds >= _SHARE * self._whole and seconds >= _OVER_INPUTS * in_inputs

    def _slow_block(self) -> Block | None:
        """Time each block that can run alone, except those that read one that takes half the whole time."""
        slow: list[Block] = []
        explained: set[Block] = set()
        for block in self._shape.blocks[:-1]:
            if explained.intersection(block.inputs):
                explained.add(block)
            elif _can_run_alone(block) and self._time_block(block).slow:
                slow.append(block)
                if self._block_seconds[block] >= self._whole / 2:
                    explained.add(block)
        final = self._shape.final
        if not explained and self._is_slow(self._whole, final.inputs):
            slow.append(final)
        return max(slow, key=lambda block: self._block_seconds[block], default=None)

    def _time_block(self, block: Block) -> Probe:
        label = f"CTE {block.name}" if block.role == "cte" else block.name
        probe = self._time(Probe(label, "block", (block.name,), sql=block_sql(block)), block.inputs)
        self._block_seconds[block] = self._seconds(probe)
        return probe

    def _in_subqueries(self, block: Block) -> Culprit | None:
        """The culprit among the block's correlated subqueries, if they can be blamed."""
        correlated = [each for each in block.subqueries if each.correlated_with]
        if not correlated:
            return None
        label = f"{block.name} without its correlated subqueries"
        bare = self._time(Probe(label, "subquery", sql=block_sql(block, without=correlated)), block.inputs)
        if bare.slow:
            return None
        slow = self._slow_subqueries(block, correlated)
        if bare.error:
            return None
        return _blame_subqueries(block, slow)

    def _slow_subqueries(self, block: Block, correlated: list[Block]) -> list[Block]:
        """The subqueries that are slow without the others or, where none is, all of them."""
        if len(correlated) == 1:
            return correlated
        slow = []
        for kept in correlated:
            others = [each for each in correlated if each is not kept]
            probe = Probe(f"only {kept.name}", "subquery", _names(kept.sources), sql=block_sql(block, without=others))
            if self._time(probe, block.inputs).slow:
                slow.append(kept)
        return slow or correlated

    def _in_joins(self, block: Block) -> Culprit:
        opening = f"The time is in {block.title}"
        advice = "so look at its filters, grouping, windows and sorting."
        whole = None
        if len(block.sources) > 1:
            whole = self._time_join(block, block.sources, "join", _joined(block.sources))
        if whole is None:
            return Culprit(f"{opening}; it has no join, {advice}", block.name)
        if whole.error:
            return Culprit(f"{opening}, whose joins could not be probed: {whole.error}.", block.name)
        if not whole.slow:
            return Culprit(f"{opening}; its joins are fast alone, {advice}", block.name)
        return _blame_join(block, self._smallest_slow_join(block))

    def _smallest_slow_join(self, block: Block) -> list[Source]:
        slow_pairs = self._slow_pairs(block)
        smallest = block.sources
        while len(smallest) > 2:
            # Every source is left out of the whole join, for the reviewer to see. After that, one slow rest is enough.
            slow_rests = self._slow_rests(block, smallest, try_all=smallest is block.sources)
            if not slow_rests:
                break
            smallest = slow_rests[0]
        if len(smallest) > 2 and slow_pairs:
            return slow_pairs[0]
        return smallest

    def _slow_pairs(self, block: Block) -> list[list[Source]]:
        slow = []
        for first, second in combinations(block.sources, 2):
            pair = [first, second]
            probe = self._time_join(block, pair, "pair", _joined(pair))
            if probe and probe.slow:
                slow.append(pair)
        return slow

    def _slow_rests(self, block: Block, sources: list[Source], try_all: bool) -> list[list[Source]]:
        """Leave each source out in turn, the last first. Returns the rests that are still slow."""
        slow = []
        for left_out in reversed(sources):
            rest = [source for source in sources if source is not left_out]
            label = f"{_joined(rest)}, without {_unique_name(left_out, block)}"
            probe = self._time_join(block, rest, "without", label)
            if probe and probe.slow:
                slow.append(rest)
                if not try_all:
                    break
        return slow

    def _time_join(self, block: Block, kept: list[Source], kind: ProbeKind, label: str) -> Probe | None:
        """The timed join of the kept sources; None where nothing connects them."""
        sql = join_sql(block, kept)
        if sql is None:
            return None
        inputs = [source.block for source in kept if source.block]
        return self._time(Probe(label, kind, _names(kept), sql=sql), inputs)


def _can_run_alone(block: Block) -> bool:
    if block.correlated_with:
        return False
    may_recurse = block.role == "branch" and any(not each.block and not each.is_table for each in block.sources)
    return not may_recurse


def _blame_subqueries(block: Block, slow: list[Block]) -> Culprit:
    involved: list[Source] = []
    for subquery in slow:
        involved += subquery.correlated_with + subquery.sources
    outer = slow[0].correlated_with[0]
    conclusion = (
        f"The time is in {listed([each.name for each in slow])}, which runs again for each row of"
        f" {outer.name}. Without correlated subqueries the block is fast."
    )
    return Culprit(conclusion, block.name, tuple(dict.fromkeys(_names(involved))))


def _blame_join(block: Block, smallest: list[Source]) -> Culprit:
    innocent = tuple(_unique_name(source, block) for source in block.sources if source not in smallest)
    conclusion = f"The smallest slow join is {_joined(smallest)}, in {block.title}."
    if len(smallest) > 2:
        conclusion += " Each pair of them that shares a key is fast."
    if len(innocent) == 1:
        conclusion += f" The join to {innocent[0]} is not the cause: the join is still slow without it."
    elif innocent:
        conclusion += f" The joins to {listed(innocent)} are not the cause: the join is still slow without them."
    left_out = {source.name: source for source in block.sources if source not in smallest}
    for source in left_out.values():
        if readers := [each for each in smallest if _reads(each, source)]:
            names = listed([_unique_name(each, block) for each in readers])
            conclusion += f" But {source.name} is also read by {names}, so it is still part of the slow join."
    return Culprit(conclusion, block.name, _names(smallest), innocent)


def _reads(reader: Source, source: Source) -> bool:
    """Whether the reader is a block that reads the source's table or CTE, directly or through others."""
    if reader.block is None:
        return False
    if source.is_table:
        return source.name in reader.block.tables
    reached = list(reader.block.inputs)
    for block in reached:  # The list grows as the loop follows each input.
        reached += [each for each in block.inputs if each not in reached]
    return source.block in reached


def _names(sources: list[Source]) -> tuple[str, ...]:
    return tuple(source.name for source in sources)


def _joined(sources: list[Source]) -> str:
    return " JOIN ".join(_names(sources))


def _unique_name(source: Source, block: Block) -> str:
    if _names(block.sources).count(source.name) > 1:
        return f"{source.name} {source.alias}"
    return source.name


class _Test(NamedTuple):
    """A condition of a probe."""

    owner: Source | None
    """The source whose join it belongs on."""
    sql: str


def block_sql(block: Block, without: Collection[Block] = ()) -> str:
    """The block by itself, with the given subqueries of it replaced by constants."""
    if block.role == "cte" and not without:
        return _with_ctes(block, f"SELECT * FROM {quoted(block.name)}")
    copy = block.node.copy()
    copied = {id(node): twin for node, twin in zip(block.node.dfs(), copy.dfs(), strict=True)}
    for subquery in without:
        hosts = [each for each in block.conditions if each.clause != "on" and each.holds(subquery)]
        if hosts:
            copied[id(hosts[0].node)].replace(exp.true())
        else:
            copied[id(subquery.node)].replace(exp.select(exp.null()))
    copy.set("with_", None)
    return _with_ctes(block, _text(copy))


def join_sql(block: Block, kept: Sequence[Source]) -> str | None:
    """The join of some of a block's sources, in the same order and kinds; None where nothing would connect them."""
    graph = unmerged_graph_of(block)
    nodes = [node for node in graph.nodes if node.source in kept]
    if len(graph.islands) < 2 and len(graph.groups_among(nodes)) > 1:
        return None
    tests = [*_written_tests(block, kept), *_bridging_tests(graph, kept)]
    outputs = ", ".join(_used_columns(block, kept)) or "1"
    return _with_ctes(block, f"SELECT {outputs} {_from_and_where(kept, tests)}")


def _written_tests(block: Block, kept: Sequence[Source]) -> Iterator[_Test]:
    for condition in block.conditions:
        if condition.clause == "having" or _is_correlated(condition, block):
            continue
        if all(column.source in kept for column in block.columns_in(condition.node)):
            yield _Test(condition.owner, f"({_qualified(block, condition.node)})")


def _is_correlated(condition: Condition, block: Block) -> bool:
    return any(subquery.correlated_with and condition.holds(subquery) for subquery in block.subqueries)


def _bridging_tests(graph: Graph, kept: Sequence[Source]) -> Iterator[_Test]:
    """Sources that shared a key through one that is left out now share it directly."""
    node_of = {node.source: node for node in graph.nodes}
    kept_nodes = [node_of[source] for source in kept]
    for refs in graph.equal:
        remaining = [Ref(node, column) for node in kept_nodes for column in columns_of(node, refs)]
        if not remaining or len(remaining) == len(refs):
            continue
        first, *others = remaining
        anchor = _column(first.node.source, first.column)
        for node, column in others:
            yield _Test(node.source, f"{_column(node.source, column)} = {anchor}")


def _used_columns(block: Block, kept: Sequence[Source]) -> list[str]:
    used = []
    for node in own_nodes(block.node, exp.Column):
        if node.is_star:
            continue
        column = block.resolve(node)
        if column.source and column.source in kept:
            used.append(_column(column.source, column.name))
    used += [f"{quoted(source.alias)}.*" for source in block.stars if source in kept]
    return list(dict.fromkeys(used))


def _from_and_where(kept: Sequence[Source], tests: list[_Test]) -> str:
    """Each test goes on its owner's join or, where that join is gone, in the WHERE clause."""
    first, *joined = kept
    on = defaultdict(list)
    where = []
    for test in tests:
        if test.owner in joined:
            on[test.owner].append(test.sql)
        else:
            where.append(test.sql)
    text = f"FROM {_source(first)}"
    for source in joined:
        text += f" {JOIN_KEYWORDS[source.kind]} {_source(source)}"
        if on[source]:
            text += " ON " + " AND ".join(on[source])
    if where:
        text += " WHERE " + " AND ".join(where)
    return text


def _text(node: exp.Expr) -> str:
    return node.sql(dialect=AsWritten, comments=False)


def _with_ctes(block: Block, query: str) -> str:
    by_name = {cte.alias.lower(): _text(cte) for cte in block.ctes}  # An inner CTE hides an outer one of its name.
    if not by_name:
        return query
    return f"WITH {', '.join(by_name.values())} {query}"


def _column(source: Source, name: str) -> str:
    return f"{quoted(source.alias)}.{quoted(name)}"


def _source(source: Source) -> str:
    copy = source.node.copy()
    copy.set("joins", None)
    if source.block and not source.node.alias_or_name:
        return f"{_text(copy)} AS {quoted(source.alias)}"
    return _text(copy)


def _qualified(block: Block, node: exp.Expr) -> str:
    copy = node.copy()
    copied_columns = list(own_nodes(copy, exp.Column))
    for column, copied in zip(block.columns_in(node), copied_columns, strict=True):
        if column.source:
            copied.set("this", exp.to_identifier(column.name, quoted=True))
            copied.set("table", exp.to_identifier(column.source.alias, quoted=True))
    return _text(copy)
