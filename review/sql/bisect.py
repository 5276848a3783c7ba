"""Finding the smallest part of a slow query that is still slow."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from review.sql.measurement import Probe, ProbeKind
from review.sql.probes import block_sql, join_sql
from review.sql.shape import Block, Shape, Source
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
    conclusion: str
    block: str = ""
    join: tuple[str, ...] = ()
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
        """None where the block's correlated subqueries can't be blamed."""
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
        """Those that are slow without the others or, where none is, all of them."""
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
        """None where nothing connects the sources."""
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
