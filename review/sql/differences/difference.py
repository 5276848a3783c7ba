"""What each check is given, and what it yields."""

from typing import Literal, NamedTuple

from review.sql.differences.match import Pair
from review.sql.graph import Graph
from review.sql.shape import Shape

Kind = Literal[
    "cartesian",
    "correlated-subquery",
    "unnarrowed-input",
    "join-keys",
    "repeated-source",
    "extra-join",
    "grouping-moved",
    "filter-moved",
    "join-kind",
    "missing-join",
    "missing-filter",
    "extra-filter",
]
"""The likeliest cost first."""


class Difference(NamedTuple):
    kind: Kind
    message: str
    block: str
    about: tuple[object, ...] = ()
    """The sources, conditions and blocks of either query to mark in the drawing."""


class Sides(NamedTuple):
    mine: Shape
    theirs: Shape
    pairs: list[Pair]
    other: str
    """What the messages call the other query."""

    @property
    def twins(self) -> dict[Graph, Graph]:
        return {pair.mine: pair.theirs for pair in self.pairs}
