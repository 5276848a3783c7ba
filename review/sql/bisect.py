"""Finding the smallest part of a slow query that is still slow."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from review.sql.differences import where
from review.sql.measurement import Probe
from review.sql.probes import block_sql, join_sql
from review.sql.shape import Block, Shape, Source
from review.text.english import capital, listed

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
        self._shape, self._whole, self._limit = shape, whole, limit
        self._run, self._record = run, record
        self._blocks: dict[Block, float] = {shape.final: whole}
        self._done: dict[str, Probe] = {}

    def find(self) -> Culprit:
        try:
            block = self._slow_block()
            if block is None:
                return Culprit("No one block stands out: the time is spread over the query.")
            return self._in_subqueries(block) or self._in_joins(block)
        except _OutOfBudget:
            return Culprit("The bisection reached its limit on the number of probes before it found the cause.")

    def _probe(self, label: str, kind: str, sources: list[str], sql: str, inputs: list[Block]) -> Probe:
        if sql not in self._done:
            over = sum(probe.over_limit for probe in self._done.values())
            if len(self._done) >= MAX_PROBES or over >= MAX_OVER_LIMIT:
                raise _OutOfBudget
            probe = self._run(Probe(label, kind, tuple(sources), sql=sql))
            self._done[sql] = replace(probe, slow=self._is_slow(self._seconds(probe), inputs))
            self._record(self._done[sql])
        return self._done[sql]

    def _seconds(self, probe: Probe) -> float:
        return self._limit if probe.over_limit else probe.seconds or 0.0

    def _is_slow(self, seconds: float, inputs: list[Block]) -> bool:
        below = sum(self._blocks.get(block, 0.0) for block in set(inputs))
        return seconds >= _SHARE * self._whole and seconds >= _OVER_INPUTS * below

    def _slow_block(self) -> Block | None:
        """Time each block that can run alone, except those that read one that is already known to be slow."""
        slow: list[Block] = []
        tainted: set[Block] = set()
        for block in self._shape.blocks[:-1]:
            if tainted.intersection(block.inputs):
                tainted.add(block)
            elif not block.correlated_with and not _is_recursive_step(block):
                name = f"CTE {block.name}" if block.role == "cte" else block.name
                probe = self._probe(name, "block", [block.name], block_sql(block), block.inputs)
                self._blocks[block] = self._seconds(probe)
                if probe.slow:
                    slow.append(block)
                    tainted.update([block] if self._blocks[block] >= self._whole / 2 else [])
        final = self._shape.final
        if not tainted and self._is_slow(self._whole, final.inputs):
            slow.append(final)
        return max(slow, key=self._blocks.__getitem__, default=None)

    def _in_subqueries(self, block: Block) -> Culprit | None:
        correlated = [each for each in block.subqueries if each.correlated_with]
        label = f"{block.name} without its correlated subqueries"
        if (
            not correlated
            or (bare := self._probe(label, "subquery", [], block_sql(block, correlated), block.inputs)).slow
        ):
            return None
        slow = correlated
        if len(correlated) > 1:
            slow = [each for each in correlated if self._alone(block, each, correlated).slow] or correlated
        names = [source.name for each in slow for source in (*each.correlated_with, *each.sources)]
        conclusion = (
            f"The time is in {listed([each.name for each in slow])}, which runs again for each row of"
            f" {slow[0].correlated_with[0].name}. Without correlated subqueries the block is fast."
        )
        return None if bare.error else Culprit(conclusion, block.name, tuple(dict.fromkeys(names)))

    def _alone(self, block: Block, kept: Block, correlated: list[Block]) -> Probe:
        sql = block_sql(block, [each for each in correlated if each is not kept])
        return self._probe(f"only {kept.name}", "subquery", [s.name for s in kept.sources], sql, block.inputs)

    def _join(self, block: Block, kept: list[Source], kind: str, label: str = "") -> Probe | None:
        sql, names = join_sql(block, kept), [source.name for source in kept]
        inputs = [source.block for source in kept if source.block]
        return self._probe(label or " JOIN ".join(names), kind, names, sql, inputs) if sql else None

    def _in_joins(self, block: Block) -> Culprit:
        sources = block.sources
        whole = self._join(block, sources, "join") if len(sources) > 1 else None
        if whole and whole.error:
            return Culprit(
                f"The time is in {where(block)}, whose joins could not be probed: {whole.error}.", block.name
            )
        if not whole or not whole.slow:
            rest = "its joins are fast alone, so look at its" if whole else "it has no join, so look at its"
            conclusion = f"The time is in {where(block)}; {rest} filters, grouping, windows and sorting."
            return Culprit(conclusion, block.name)
        pairs = [list(pair) for pair in combinations(sources, 2)]
        slow_pairs = [pair for pair in pairs if (probe := self._join(block, pair, "pair")) and probe.slow]
        smallest = sources
        while len(smallest) > 2 and (smaller := self._without_each(block, smallest)):
            smallest = smaller
        if len(smallest) > 2 and slow_pairs:
            smallest = slow_pairs[0]
        names = tuple(source.name for source in smallest)
        innocent = tuple(_named(source, sources) for source in sources if source not in smallest)
        conclusion = f"The smallest slow join is {' JOIN '.join(names)}, in {where(block)}."
        if len(smallest) > 2:
            conclusion += " Each pair of them that shares a key is fast."
        if innocent:
            joins, verb, them = ("join", "is", "it") if len(innocent) == 1 else ("joins", "are", "them")
            conclusion += f" {capital(f'the {joins}')} to {listed(innocent)} {verb} not the cause:"
            conclusion += f" the join is still slow without {them}."
        return Culprit(conclusion, block.name, names, innocent)

    def _without_each(self, block: Block, sources: list[Source]) -> list[Source] | None:
        """Leave each source out in turn, the last first. Returns the first remainder that is still slow."""
        slow = []
        for left_out in reversed(sources):
            rest = [source for source in sources if source is not left_out]
            label = f"{' JOIN '.join(source.name for source in rest)}, without {_named(left_out, block.sources)}"
            if (probe := self._join(block, rest, "without", label)) and probe.slow:
                slow.append(rest)
                if sources is not block.sources:
                    break
        return slow[0] if slow else None


def _named(source: Source, among: list[Source]) -> str:
    return f"{source.name} {source.alias}" if sum(each.name == source.name for each in among) > 1 else source.name


def _is_recursive_step(block: Block) -> bool:
    return block.role == "branch" and any(not source.block and not source.is_table for source in block.sources)
