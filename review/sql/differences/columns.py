"""What each block selects."""

from collections.abc import Iterator
from typing import NamedTuple

from review.sql.differences.match import Sides
from review.sql.differences.pair import Pair
from review.sql.differences.values import value_of
from review.sql.differences.words import definition, explained, meanings
from review.sql.result import Difference
from review.sql.shape import Block, Output
from review.text.english import counted, listed

_MOST_COLUMNS_TOLD = 3


class _Selection(NamedTuple):
    block: Block
    outputs: list[Output]


def changed_columns(sides: Sides) -> Iterator[Difference]:
    """Where the columns count by their place. Those of a CTE count where they are used."""
    for pair in sides.pairs:
        mine, theirs = pair.mine.block, pair.theirs.block
        if mine.branches and theirs.branches:
            continue
        if pair is sides.pairs[0]:
            mine = mine if sides.mine.final.branches else sides.mine.final
            theirs = theirs if sides.theirs.final.branches else sides.theirs.final
        elif mine.role != theirs.role or not (mine.is_read_by_position and theirs.is_read_by_position):
            continue
        here, there = mine.selected, theirs.selected
        if (above := pair.outer) and mine in above.mine.block.branches:
            here, there = above.lined_up(above.mine.block, mine), above.lined_up(above.theirs.block, theirs)
        yield from _columns_of(_Selection(mine, here), _Selection(theirs, there), pair, sides.other)


def _columns_of(mine: _Selection, theirs: _Selection, pair: Pair, other: str) -> Iterator[Difference]:
    here, there = (
        [(each, value_of(block, pair, [each.value])) for each in outputs] for block, outputs in (mine, theirs)
    )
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
    my_words = explained(selected_in_words(mine.block, extra), my_names, their_names)
    their_words = explained(selected_in_words(theirs.block, missing), their_names, my_names)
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


def selected_in_words(block: Block, outputs: list[Output]) -> str:
    words = [definition(block.first_select, each.value) for each in outputs[:_MOST_COLUMNS_TOLD]]
    more = len(outputs) - len(words)
    return listed([*words, counted(more, "more column")] if more else words)
