"""The value and the bound in a failed Python assertion that compares numbers."""

import re

from parsers.shell.words import words_in
from parsers.testrun import Bound, Missed, TestResult

_PLAIN = r"-?\d{1,30}(?:\.\d{1,30})?(?:e[+-]?\d{1,2})?"
_NUMBER = rf"(?:np\.\w+\()?({_PLAIN})\)?"
_COMPARISON = re.compile(rf"assert {_NUMBER} ([<>])=? (?:{_NUMBER}|\({_NUMBER} \* {_NUMBER}\))$")
_RANGE = rf"[\[(]({_PLAIN}), ?({_PLAIN})[\])]|\bbetween ({_PLAIN}) and ({_PLAIN})"
_ORDER = re.compile(r"(?<![<>-])[<>]=?(?![<>])")
_BASELINES = ("golden", "baseline", "reference", "original")
_BOUNDS = {"min", "minimum", "max", "maximum", "low", "lower", "lo", "high", "upper", "hi"}
_THRESHOLDS = {"limit", "threshold", "required", "budget", "tolerance", "tol", "expected", "ref", *_BASELINES}
_RIGHT_ANSWERS = {"expected", "expect", "exp", "want", "wanted", "ref", "gold", "truth", "correct", "true", *_BASELINES}
_RESULTS = {
    "actual",
    "got",
    "result",
    "results",
    "output",
    "out",
    "stdout",
    "agent",
    "submitted",
    "student",
    "candidate",
}
_LONGEST_LINE = 2000


def missed(test: TestResult) -> Missed | None:
    """None where no comparison of numbers failed, or where nothing shows which of them was measured."""
    found = _COMPARISON.search(test.assertion[-_LONGEST_LINE:])
    if not found:
        return None
    first, operator, second, factor, base = found.groups()
    left = float(first)
    right = float(second) if second else float(factor) * float(base)
    as_written = Missed(left, _bound(operator == "<"), right)
    mirrored = Missed(right, _bound(operator == ">"), left)
    operands = _operands(test.source_line)
    for low, high in _ranges(operands, test.assertion):
        for reading in (as_written, mirrored):
            if (reading.bound, reading.limit) in (("minimum", low), ("limit", high)):
                return reading._replace(width=high - low)
    side = _measured_side(operands, left, right) or _by_roundness(first, operator, second)
    return {"left": as_written, "right": mirrored}.get(side)


def _bound(is_upper: bool) -> Bound:
    return "limit" if is_upper else "minimum"


def _operands(source_line: str) -> list[str]:
    """The sides of an assertion's comparison as they were typed: three for a range, and none for any other line."""
    if not source_line.startswith("assert "):
        return []
    condition = re.split(r""", *(?:\(?$|\(?f?["'])""", source_line[len("assert ") : _LONGEST_LINE])[0]
    operands = [operand.strip() for operand in _ORDER.split(condition)]
    return operands if len(operands) > 1 else []


def _ranges(operands: list[str], message: str) -> list[tuple[float, float]]:
    if len(operands) == 2:
        return []
    pairs = [(found[1] or found[3], found[2] or found[4]) for found in re.finditer(_RANGE, message[:_LONGEST_LINE])]
    if len(operands) == 3 and all(re.fullmatch(_PLAIN, end) for end in operands[::2]):
        pairs.insert(0, (operands[0], operands[2]))
    return [(min(map(float, pair)), max(map(float, pair))) for pair in pairs]


def _measured_side(operands: list[str], left: float, right: float) -> str:
    """By the source: `left`, `right`, or nothing where it doesn't tell."""
    if len(operands) == 2:
        return "right" if _fixedness(operands[0]) > _fixedness(operands[1]) else "left"
    if not operands:
        return ""
    # Of a chain, pytest shows only the pair that failed.
    if _is_typed_as(operands[0], left) or _is_typed_as(operands[-1], right, differs=True):
        return "right"
    if _is_typed_as(operands[-1], right) or _is_typed_as(operands[0], left, differs=True):
        return "left"
    return "neither"


def _is_typed_as(operand: str, number: float, differs: bool = False) -> bool:
    """Whether the operand is a literal, and is that number or, with `differs`, is another."""
    return bool(re.fullmatch(_PLAIN, operand)) and (float(operand) == number) != differs


def _fixedness(operand: str) -> int:
    """How surely an operand is the bound. `max_error` may be measured, and `MAX_ERROR` is not."""
    if _is_constant(operand):
        return 3
    words = words_in(operand)
    if _THRESHOLDS.intersection(words):
        return 2
    return int(bool(words) and _BOUNDS.issuperset(words))


def _by_roundness(first: str, operator: str, second: str | None) -> str:
    """With no source, `62 <= 61` may be either end of a range. A bound is a much rounder number than a measure."""
    if operator == ">" or second is None:
        return "left"
    extra_digits = _significant_digits(first) - _significant_digits(second)
    if abs(extra_digits) < 2:
        return "neither"
    return "left" if extra_digits > 0 else "right"


def _significant_digits(number: str) -> int:
    return len(number.partition("e")[0].replace(".", "").strip("-0"))


def missed_baseline(test: TestResult) -> Missed | None:
    """For a bound that is typed as a factor times a baseline."""
    found = _COMPARISON.search(test.assertion[-_LONGEST_LINE:])
    operands = _operands(test.source_line)
    if not found or found[3] or len(operands) != 2:
        return None
    value, operator, _, left, right = found.groups()
    typed_left, _, typed_right = operands[1].partition("*")
    for factor, base, typed in ((left, right, typed_right), (right, left, typed_left)):
        name = next((word for word in words_in(typed) if word in _BASELINES), "")
        if name and float(base):
            return Missed(float(value) / float(base), _bound(operator == "<"), float(factor), baseline=name)
    return None


def _is_constant(operand: str) -> bool:
    return not re.search("[a-z]", re.sub(r"\de[+-]?\d", "", operand))


def expected_side(source_line: str) -> str:
    """Of a failed `==`, by how its sides were typed: `left`, `right`, or nothing where that doesn't tell."""
    condition = re.split(r""", *(?:\(?$|\(?f?["'][^,()\[\]]* )| +# """, source_line[:_LONGEST_LINE])[0]
    sides = condition.removeprefix("assert ").split(" == ")
    if len(sides) != 2:
        return ""
    left, right = map(_likeness_to_an_answer, sides)
    if left == right:
        return ""
    return "left" if left > right else "right"


def _likeness_to_an_answer(operand: str) -> int:
    bare = re.sub(r"""\b(?:pytest\.)?approx\b|[bfr]?("[^"]*"|'[^']*')|\b(?:True|False|None)\b""", "0", operand)
    if _is_constant(bare):
        return 2
    words = words_in(bare)
    if _RIGHT_ANSWERS.intersection(words):
        return 1
    return -1 if _RESULTS.intersection(words) else 0
