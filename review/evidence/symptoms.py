"""What one failing test says went wrong, read from its error alone."""

import posixpath
import re
from typing import Literal, NamedTuple

from parsers.harbor.traces import Frame, Trace, first_error, read_trace, type_of
from parsers.model import TestResult
from parsers.shell.words import words_in
from review.evidence.context import Context
from review.evidence.margins import Margin, margin_of, missed
from review.evidence.named_files import FILE, NOT_THE_WORK, NamedFiles, files_behind, files_named_in
from review.evidence.speed_tests import failed_on_speed

Nature = Literal["missing", "crash", "threshold", "wrong"]

_ABSENT = r"(?:does ?n[o']t exist|(?:was |is )?not (?:found(?! in)|created|generated|present)|(?:is )?missing(?! \w))"
_MISSING_FILE = (
    r"No such file or directory: b?'([^'\n]{1,300})'",
    r"(?:can't open file|[Cc]annot find module|cannot open file) '([^'\n]{1,300})'",
    rf"(?<![\w./-])({FILE})'?: No such file or directory",
    rf"(?<![\w./-])({FILE})['\"`]? (?:file |directory )?{_ABSENT}",
    rf"(?i:{_ABSENT}|missing(?: \w+)? file|could not find)(?: at| in|:)? ['\"`]?(/[\w./+-]{{1,300}}\w)",
    r"No module named '([\w.]{1,200})'",
    r"([\w.+-]{1,80})(?:: command not found| (?:is |was )?not (?:installed|found in PATH))",
)
_DID_NOT_EXIST = r"where False = .{0,80}\b(?:exists|is_?file|is_?dir)\b"
_CHECKS_EXISTENCE = r"assert (?!not\b)[^,]{0,200}\b(?:exists|is_?file|is_?dir)\("
_NO_SERVICE = r"Connection ?[Rr]efused|Failed to (?:establish a new connection|connect to)|Couldn't connect to server"
_FAILED_TO_BUILD = r"(?i)\b(?:compil\w+|build) (?:failed|error)|(?:failed to|could not) (?:compile|build|import)\b"
_BREAKS_A_CALLER = (
    "SyntaxError",
    "IndentationError",
    "ImportError",
    "NameError",
    "RecursionError",
    "NotImplementedError",
)
_AN_ERROR = r"(?:ERROR|Error|error|fatal)(?::| in )|[\w.]+(?:Error|Exception): "
_QUOTES_A_CRASH = r"Traceback \(most recent|\b(?!Assertion)[A-Z]\w+Error: |Segmentation fault|:\d+: (?:fatal )?error: "
_MISUSED = r"unexpected keyword|positional argument|(?:module '\w+'|' object) has no attribute"
_MISSED_A_BAR = (
    r"(?i)\b(?:below|under|above|over|exceed\w*|than) (?:the )?(?:required|threshold|limit|minimum|maximum|target)"
    r"|\btoo (?:slow|large|big|low)\b|^Expected: [<>]"
)
_BAR_NAMES = """
    accuracy acc score similarity size bytes kb mb memory ratio rate wins cost threshold coverage loss precision recall
    f1 iou speedup percent percentage quality latency throughput
"""
_BARS = frozenset(_BAR_NAMES.split())
_OPERAND = r"""(?:'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|[^'"])+?"""
_COMPARED = re.compile(rf"({_OPERAND}) (==|in) (.+)")


class Symptom(NamedTuple):
    nature: Nature
    error: str
    """The innermost error."""
    expected: str = ""
    got: str = ""
    margin: Margin | None = None
    path: str = ""
    """What is missing, or the file of the agent's that crashed."""
    frame: Frame | None = None
    """The innermost place that is in the agent's work."""
    named: NamedFiles = NamedFiles()
    is_a_part: bool = False
    """What was expected had only to be somewhere in what was got."""
    comparison: str = ""
    """The assertion with its values filled in."""


def symptom_of(test: TestResult, context: Context) -> Symptom:
    trace = read_trace(test.trace)
    if not trace.error:
        trace = Trace(test.assertion, type_of(test.assertion), test.assertion.partition("assert ")[2])
    frame = next((each for each in reversed(trace.frames) if not NOT_THE_WORK.search(each.path)), None)
    named = files_behind(f"{trace.error}\n{trace.command}", test.source_line, test.trace)
    error = trace.error.removeprefix("AssertionError: ")
    symptom = Symptom("wrong", error, frame=frame, named=named)
    if frame is None and (path := _missing(test, trace)) is not None:
        if _is_a_side_effect(path, test, context):
            return symptom._replace(comparison=f"exists({path!r})")
        return symptom._replace(nature="missing", path=path)
    symptom = _compared(symptom, trace, test.source_line)
    if crash := _crash(symptom, trace, context):
        return crash._replace(expected="", got="")
    nature: Nature = "threshold" if _is_a_bar(test, trace) else "wrong"
    return symptom._replace(nature=nature, margin=margin_of(test), comparison=trace.comparison)


def symptom_of_output(error: str, frames: tuple[Frame, ...]) -> Symptom:
    """For an error that is in the verifier's output, but in no test's."""
    frame = next((each for each in reversed(frames) if not NOT_THE_WORK.search(each.path)), None)
    symptom = Symptom("wrong", error, frame=frame, named=NamedFiles(files_named_in(error)))
    if frame:
        return symptom._replace(nature="crash", path=frame.path)
    if path := _missing_in(error):
        return symptom._replace(nature="missing", path=path)
    if re.search(_NO_SERVICE, error):
        return symptom._replace(nature="missing")
    if type_of(error) in _BREAKS_A_CALLER or re.search(_FAILED_TO_BUILD, error):
        return symptom._replace(nature="crash")
    if re.search(_MISSED_A_BAR, error) and re.search(r"\d", error):
        return symptom._replace(nature="threshold")
    return symptom


def _missing(test: TestResult, trace: Trace) -> str | None:
    """Empty for something that is missing and has no name, such as a service."""
    own_lines = "\n".join(line for line in test.trace[:20_000].split("\n") if line.startswith("E "))
    if re.search(_DID_NOT_EXIST, own_lines) or re.match(_CHECKS_EXISTENCE, test.source_line):
        paths = re.findall(r"(?:Path|exists|isfile|isdir)[^'\n]{0,40}\('([^'\n]{1,300})'\)", own_lines)
        return next(iter([*paths, _missing_in(trace.error) or "", *files_named_in(test.source_line)]))
    if path := _missing_in(trace.error) or _missing_in(trace.printed):
        return path
    return "" if re.search(_NO_SERVICE, f"{trace.error} {trace.printed}") else None


def _is_a_side_effect(path: str, test: TestResult, context: Context) -> bool:
    """The test itself told the work to make this file: it hands over the name in a command, and nobody else has it."""
    name = posixpath.basename(path)
    if "." not in name or not context.instruction or name in context.instruction or context.mentions(name):
        return False
    source = test.trace[:20_000].partition("\n>")[0]
    return bool(re.search(rf"""\w\(f?["'][^"'\n]{{0,200}} {re.escape(path)}""", source))


def _missing_in(error: str) -> str:
    for pattern in _MISSING_FILE:
        if found := re.search(pattern, error):
            return found[1]
    return ""


def _crash(symptom: Symptom, trace: Trace, context: Context) -> Symptom | None:
    crash = symptom._replace(nature="crash", error=trace.printed or symptom.error)
    is_an_assertion = trace.error_type in ("AssertionError", "Failed", "")
    if symptom.frame and (trace.printed or not is_an_assertion):
        return crash._replace(path=symptom.frame.path, error=trace.printed if is_an_assertion else symptom.error)
    exited_badly = trace.error_type == "CalledProcessError" or bool(
        re.search(r"returncode == 0|^-?\d+ == 0$", trace.comparison) and trace.command
    )
    ran = [path for path in files_named_in(trace.command) if _is_the_agents(path, context)]
    if exited_badly and ran:
        return crash._replace(path=ran[0])
    if re.search(_FAILED_TO_BUILD, trace.error):
        return crash
    if is_an_assertion:
        return _crash_in_its_words(symptom)
    if (
        trace.nested
        or trace.error_type in _BREAKS_A_CALLER
        or re.search(_MISUSED, trace.error.replace("'NoneType'", ""))
    ):
        return symptom._replace(nature="crash")
    return None


def _crash_in_its_words(symptom: Symptom) -> Symptom | None:
    """A test may quote the error that the work printed, in its message or as what it got."""
    if symptom.is_a_part and re.match(_AN_ERROR, symptom.got):
        return symptom._replace(nature="crash", error=symptom.got)
    return symptom._replace(nature="crash") if re.search(_QUOTES_A_CRASH, symptom.error) else None


def _is_the_agents(path: str, context: Context) -> bool:
    return posixpath.basename(path) in map(posixpath.basename, context.asked_for) or bool(context.namesakes(path))


def _is_a_bar(test: TestResult, trace: Trace) -> bool:
    """A bound on speed, size or quality. A tolerance around the right answer is not one."""
    if failed_on_speed(test) or trace.error_type == "TimeoutExpired":
        return True
    is_an_order = re.search(r"^[^'\"]{1,200} [<>]=? ", trace.comparison)
    miss = missed(test)
    if not is_an_order or (miss and miss.width is not None) or "abs(" in test.source_line:
        return False
    return "%" in trace.error or not _BARS.isdisjoint(words_in(f"{test.name} {test.source_line} {trace.error[:300]}"))


def _compared(symptom: Symptom, trace: Trace, source_line: str) -> Symptom:
    """With what was expected and what was got. The first is on the right, unless the source shows otherwise."""
    comparison = trace.comparison
    found = _COMPARED.fullmatch(comparison[:1000])
    if found is None or found[1].endswith(" not") or comparison.startswith(("(", "not ")):
        return symptom
    left, operator, right = found.groups()
    if operator == "in":
        printed = first_error(right.strip("'\"").replace("\\n", "\n"))
        is_a_text = right.startswith(("'", '"'))
        return symptom._replace(expected=left, got=printed or right, is_a_part=True) if is_a_text else symptom
    typed_left = source_line.removeprefix("assert ").partition(" == ")[0]
    is_reversed = typed_left == left or "expected" in typed_left.lower()
    if trace.sides and left.startswith("'") and "..." in comparison and "\\n" not in comparison:
        left, right = (f"'{side}'" for side in trace.sides)
    if is_reversed:
        return symptom._replace(expected=left, got=right)
    return symptom._replace(expected=right, got=left)
