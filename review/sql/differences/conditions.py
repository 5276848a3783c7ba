"""Filters and join conditions that one query has and the other lacks."""

from collections.abc import Iterator

from review.sql.differences import moves
from review.sql.differences.match import Sides
from review.sql.differences.pair import Pair
from review.sql.differences.sources import lacks_a_join_condition
from review.sql.differences.uses import Conditions, Use
from review.sql.differences.words import explained, meanings
from review.sql.graph import Predicate
from review.sql.result import Difference
from review.sql.shape import Column
from review.text.english import listed


def changed_conditions(sides: Sides) -> Iterator[Difference]:
    """A condition is cited as it was written, and once, however many of its parts differ."""
    mine, theirs = Conditions(sides.mine, sides), Conditions(sides.theirs, sides)
    yield from moves.in_other_clauses(mine, sides)
    yield from moves.in_other_words(mine, theirs, sides)
    yield from moves.in_other_blocks(mine, theirs, sides)
    for pair in sides.pairs:
        yield from _changed_keys(_keys_left(mine, pair), _keys_left(theirs, pair), pair, sides.other)
    extra, missing = _filters_left(mine), _filters_left(theirs)
    for here in extra:
        block = here.predicate.block
        clause = f"{block.title} filters on {_quoted([here], missing)}, and {sides.other} {_has_of(here, theirs)}"
        yield Difference("extra-filter", clause, block.name, (here.predicate.condition,))
    for there in missing:
        block, has = there.predicate.block, _has_of(there, mine)
        clause = f"{sides.other}'s {block.name} filters on {_quoted([there], extra)}, and this query {has}"
        yield Difference("missing-filter", clause, block.name, (there.predicate.condition,))


def _keys_left(query: Conditions, pair: Pair) -> list[Use]:
    """A join or a subquery that the other query lacks takes its keys with it."""
    return [use for use in query.left if use.pair is pair and use.is_key and use.has_twin_sources]


def _filters_left(query: Conditions) -> list[Use]:
    return list({use.predicate.condition: use for use in query.left if not use.is_key}.values())


def _changed_keys(here: list[Use], there: list[Use], pair: Pair, other: str) -> Iterator[Difference]:
    block = here[0].predicate.block if here else pair.mine.block
    their_block = f"{other}'s {there[0].predicate.block.name if there else pair.theirs.block.name}"
    mine, theirs = _quoted(here, there), _quoted(there, here)
    name = "correlated filter" if any(use.predicate.is_correlated for use in here + there) else "join condition"
    if here and there:
        clause = f"{block.title} has the {name} {mine}, where {their_block} has {theirs}"
    elif here:
        clause = f"{block.title} has the {name} {mine}, which {their_block} lacks"
    elif there and not lacks_a_join_condition(pair.mine, pair.theirs):
        clause = f"{block.title} lacks the {name} {theirs} that {their_block} has"
    else:
        return
    yield Difference("join-keys", clause, block.name, tuple(use.predicate.condition for use in here + there))


def _quoted(uses: list[Use], beside: list[Use]) -> str:
    """Where the other query has the very same words, this says what a name in them stands for."""
    others = [use.predicate for use in beside]
    quoted = {}
    for predicate in (use.predicate for use in uses):
        words = excerpt = predicate.excerpt(*others)
        for namesake in (each for each in others if each.text.lower() == predicate.text.lower()):
            words = explained(excerpt, _meanings(predicate), _meanings(namesake))
        quoted[predicate.condition] = words
    return listed(list(quoted.values()))


def _meanings(predicate: Predicate) -> dict[str, str]:
    return meanings(predicate.block, [Column.unnamed(predicate.condition.node)])


def _has_of(use: Use, other: Conditions) -> str:
    """What the other query has of a filter."""
    if use.predicate.spelling in other.spellings:
        beside = use.pair.twin_of(use.graph).predicates if use.pair else []
        is_in_the_twin = any(each.spelling == use.predicate.spelling for each in beside)
        return "has it only on another source" if is_in_the_twin else "applies it only at another step"
    parts = (each.spelling for each in use.graph.predicates if each.condition is use.predicate.condition)
    return "has only part of it" if other.spellings.intersection(parts) else "has no matching filter"
