"""A block's conditions cut into what each requires, so that regrouping or factoring them makes no difference.

This is conjunctive normal form. sqlglot's `normalize` rewrites the tree, takes `a` and `t.a` for two columns, and
doesn't factor a condition that is too large to multiply out.
"""

from collections import defaultdict
from functools import lru_cache, partial
from itertools import product
from math import prod

from sqlglot import exp

from review.sql.parse import own_nodes
from review.sql.shape import Block, Condition
from review.sql.spelling import Formula, Junction, Speller, Term, formula_of, is_volatile, junction

MAX_REQUIREMENTS = 64
"""An OR that would multiply out into more only has its common parts taken out."""
_MANY_COLUMNS = 1000
"""In a block whose conditions name more, no OR is multiplied out."""

_Choice = frozenset[str]
"""Tests of which one must hold, by their names."""


@lru_cache(maxsize=4096)
def requirements_of(block: Block) -> list[tuple[Condition, Formula]]:
    """The requirements in the order written, less those like `a OR b` beside `a`."""
    cutter = _Cutter(block)
    choices = {condition: cutter.cut(condition.node) for condition in block.conditions}
    sure: dict[object, set[str]] = defaultdict(set)
    for condition, its_choices in choices.items():
        sure[condition.clause, condition.owner].update(*[choice for choice in its_choices if len(choice) == 1])
    requirements = []
    for condition, its_choices in choices.items():
        for choice in its_choices:
            if len(choice) == 1 or choice.isdisjoint(sure[condition.clause, condition.owner]):
                requirements.append((condition, cutter.formula(choice)))
    return requirements


class _Cutter:
    def __init__(self, block: Block) -> None:
        self._speller = Speller(block.dialect, partial(_exact_reference, block))
        self._tests: dict[str, Formula] = {}
        columns = sum(len(list(own_nodes(each.node, exp.Column))) for each in block.conditions)
        self._most = MAX_REQUIREMENTS if columns <= _MANY_COLUMNS else 1

    def cut(self, condition: exp.Expr) -> list[_Choice]:
        formula = formula_of(condition)
        if is_volatile(condition):
            return [self._as_one_test(formula)]
        return self._choices(formula)

    def formula(self, choice: _Choice) -> Formula:
        return junction(exp.Or, [self._tests[name] for name in sorted(choice)])

    def _as_one_test(self, formula: Formula) -> _Choice:
        name = self._speller.formula(formula).spelling
        self._tests.setdefault(name, formula)
        return frozenset({name})

    def _choices(self, formula: Formula) -> list[_Choice]:
        if not isinstance(formula, Junction):
            return [self._as_one_test(formula)]
        parts = [self._choices(part) for part in formula.parts]
        if formula.operator is exp.And:
            return _fewest([choice for part in parts for choice in part])
        return self._either(parts)

    def _either(self, branches: list[list[_Choice]]) -> list[_Choice]:
        """`(a AND b) OR (a AND c)` requires `a`, and `b OR c`."""
        shared = set(branches[0]).intersection(*branches)
        common = [choice for choice in branches[0] if choice in shared]
        rests = [[choice for choice in branch if choice not in shared] for branch in branches]
        if not all(rests):
            return common
        if self._can_multiply_out(rests):
            return _fewest(common + [frozenset().union(*picked) for picked in product(*rests)])
        alternatives = [junction(exp.And, [self.formula(choice) for choice in rest]) for rest in rests]
        return [*common, self._as_one_test(junction(exp.Or, alternatives))]

    def _can_multiply_out(self, branches: list[list[_Choice]]) -> bool:
        """A part that was left whole is never copied, or nested ones would multiply."""
        count = prod(len(branch) for branch in branches)
        if count > self._most:
            return False
        names = (name for branch in branches for choice in branch for name in choice)
        return count == 1 or not any(isinstance(self._tests[name], Junction) for name in names)


def _fewest(choices: list[_Choice]) -> list[_Choice]:
    """The choices without repeats and, where they are few enough to compare, without those that another implies."""
    distinct = list(dict.fromkeys(choices))
    if len(distinct) > 2 * MAX_REQUIREMENTS:
        return distinct
    return [choice for choice in distinct if not any(other < choice for other in distinct)]


def _exact_reference(block: Block, node: exp.Expr) -> Term | None:
    """Within a block, two sources' columns of one name are different, and so are any two subqueries."""
    if isinstance(node, exp.Column):
        column = block.resolve(node)
        qualifier = column.source.alias if column.source else node.table
        return Term(f"{qualifier}.{column.name}")
    if isinstance(node, exp.Query):
        return Term(f"(subquery {id(node)})")
    return None
