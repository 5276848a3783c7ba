"""Each query's conditions where they are used, and which of them the other query has in the twin block."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from review.sql.differences.match import Sides
from review.sql.differences.pair import Pair
from review.sql.graph import Graph, Predicate, united
from review.sql.shape import Shape
from review.sql.spelling import equates_columns, operands_of


@dataclass(frozen=True, eq=False)
class Use:
    predicate: Predicate
    graph: Graph
    pair: Pair | None

    @property
    def is_key(self) -> bool:
        """Whether it connects sources: in a join, or a subquery to the block around it."""
        predicate = self.predicate
        if predicate.subqueries or predicate.condition.is_late:
            return False
        if len(predicate.nodes) > 1 or predicate.is_correlated:
            return True
        # With no schema, a key can look like a filter.
        columns = operands_of(predicate.formula) if equates_columns(predicate.formula) else []
        return bool(columns) and (not predicate.constant or any(map(predicate.block.may_be_outer, columns)))

    @property
    def has_twin_sources(self) -> bool:
        return self.pair is not None and all(map(self.pair.has_twin, self.predicate.nodes))

    @property
    def outer_effect(self) -> tuple[bool, bool]:
        return self.predicate.after_outer_join, self.predicate.keeps_failing_rows


class Conditions:
    """Those of one query."""

    def __init__(self, shape: Shape, sides: Sides) -> None:
        self.shape = shape
        self.matched: list[tuple[Use, list[Use]]] = []
        """Each use that the twin block has, with its counterparts there."""
        left = []
        for pair in sides.pairs:
            for use, same in _counterparts(pair, pair.mine if shape is sides.mine else pair.theirs):
                if same:
                    self.matched.append((use, same))
                elif not _is_implied(use, pair):
                    left.append(use)
        left += [Use(each, graph, None) for graph in sides.unpaired(shape) for each in graph.predicates]
        self.spellings = {use.predicate.spelling for use in [*left, *(use for use, _ in self.matched)]}
        self.left = dict.fromkeys(use for use in left if use.predicate.condition not in sides.told)
        """The uses that nothing has accounted for so far, in order."""

    def settle(self, *uses: Use) -> None:
        for use in uses:
            del self.left[use]


def by_spelling(uses: Iterable[Use]) -> dict[str, list[Use]]:
    found = defaultdict(list)
    for use in uses:
        found[use.predicate.spelling].append(use)
    return found


def _counterparts(pair: Pair, graph: Graph) -> Iterator[tuple[Use, list[Use]]]:
    """The same columns of the same sources or, where a source is not known, the same columns by name."""
    others = _readings(pair, pair.twin_of(graph))
    by_name, untraced = by_spelling(others), by_spelling(use for use, reading in others.items() if not reading)
    by_reading = defaultdict(list)
    for use, reading in others.items():
        by_reading[reading].append(use)
    for use, reading in _readings(pair, graph).items():
        name = use.predicate.spelling
        yield use, (by_reading[reading] + untraced[name]) if reading else by_name[name]


def _readings(pair: Pair, graph: Graph) -> dict[Use, object]:
    equalities = {Use(each, graph, pair): pair.columns(each.refs) for each in graph.equalities}
    return {**equalities, **{Use(each, graph, pair): pair.condition(each) for each in graph.links + graph.filters}}


def _is_implied(use: Use, pair: Pair) -> bool:
    """Whether the twin block makes two columns equal through others. An outer join does so only for its own rows."""
    equality, twin = use.predicate, pair.twin_of(use.graph)
    is_traced_outwards = equality.is_correlated and pair.condition(equality)
    if not use.is_key or not equates_columns(equality.formula) or is_traced_outwards:
        return False
    joined = pair.columns(equality.refs) if equality in use.graph.equalities else None
    traced = {each: pair.columns(each.refs) for each in twin.equalities}
    if not joined or twin.uncertain or not all(traced.values()):
        keys = (each for each in twin.predicates if Use(each, twin, pair).is_key and equates_columns(each.formula))
        return _are_connected(equality.sides, [each.sides for each in keys])
    usable = (
        set(columns or ())
        for each, columns in traced.items()
        if not (each.in_outer_join and equality.in_outer_join)
        or (pair.columns(ref for ref in each.refs if ref.node.optional) or joined) <= joined
    )
    return _are_connected(set(joined), usable)


def _are_connected(columns: set[str], equalities: Iterable[set[str]]) -> bool:
    groups: list[set[str]] = []
    for equality in equalities:
        groups = united(groups, equality)
    return any(columns <= group for group in groups)
