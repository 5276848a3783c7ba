"""A failed test's error, from pytest's section about it or else from its one-line message."""

import posixpath
import re
from typing import NamedTuple

from parsers.testrun import Frame, Missed, TestError, TestResult
from parsers.verifiers import messages, signs
from parsers.verifiers.bounds import expected_side, missed, missed_baseline
from parsers.verifiers.named_files import files_behind, files_named_in, frames_in_the_work
from parsers.verifiers.traces import LONGEST_LINE, LONGEST_TRACE, TRACEBACK, first_error, frames_in, type_of

_CAPTURED = re.compile(r"^-+ Captured (\w+) \w+ -+$", re.M)
_FIRST_BLOCK = re.compile(r"(?:^E(?: .*)?$\n?)+", re.M)
_STREAM = re.compile(r"""\bstd(?:err|out)=b?(['"])((?:\\.|(?!\1).){0,5000})""")
_PROCESS = re.compile(r"""(?:CompletedProcess\(args=|Command ')(\[.{0,500}?\]|'.{0,500}?'|[^'\n]{1,500})""")
_OPERAND = r"""(?:'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|[^'"])+?"""
_COMPARED = re.compile(rf"({_OPERAND}) (==|in) (.+)")
_DID_NOT_EXIST = r"where False = .{0,80}\b(?:exists|is_?file|is_?dir)\b"
_CHECKS_EXISTENCE = r"assert (?!not\b)[^,]{0,200}\b(?:exists|is_?file|is_?dir)\("
_LONGEST_SOURCE = 20_000


class _Trace(NamedTuple):
    error: str
    """The innermost error, with its type."""
    comparison: str
    frames: tuple[Frame, ...] = ()
    command: str = ""
    """The program that the test ran, where its error is about one."""
    printed: str = ""
    nested: bool = False
    """The error comes from the traceback of another process."""
    sides: tuple[str, ...] = ()
    """The left and the right of a comparison of two lines, in full. pytest shortens them in `comparison`."""


def error_of(test: TestResult) -> TestError:
    trace = _read_trace(test.trace) or _Trace(test.assertion, test.assertion.partition("assert ")[2])
    error_type, miss, absent = type_of(trace.error), missed(test), _absent(test, trace)
    named = files_behind(f"{trace.error}\n{trace.command}", test.source_line, test.trace)
    if error_type == "CalledProcessError" or re.search(r"returncode == 0|^-?\d+ == 0$", trace.comparison):
        named = named._replace(in_a_failed_command=files_named_in(trace.command))
    error = TestError(
        message=trace.error.removeprefix("AssertionError: "),
        is_assertion=error_type in ("AssertionError", "Failed", ""),
        printed=trace.printed,
        frames=frames_in_the_work(trace.frames),
        named=named,
        comparison=trace.comparison,
        missed=miss,
        missed_baseline=missed_baseline(test),
        names_a_bar=error_type == "TimeoutExpired" or _misses_a_bar(test, trace, miss),
        hung=bool(messages.RUNNER_STOPPED_IT.search(trace.error)),
        outside=signs.is_outside(trace.error, test.trace[:_LONGEST_SOURCE].partition("\nE ")[0]),
        is_the_verifiers=bool(messages.THE_SCRIPT_BROKE.search(trace.error)) or _is_its_own_typo(trace),
        absent=absent,
        absent_was_ordered=bool(absent) and _is_handed_over(absent or "", test),
    )
    error = _with_expected_and_got(error, trace, test.source_line)
    return error._replace(crash=_crash(error, trace, test.source_line))


def _misses_a_bar(test: TestResult, trace: _Trace, miss: Missed | None) -> bool:
    """pytest's own comparison tells how it was compared. Without one, the words do."""
    message = trace.error.removeprefix("AssertionError: ")
    if trace.comparison in ("", "False") and type_of(trace.error) in ("AssertionError", "Failed", ""):
        return signs.misses_a_bar(f"{message}\n{test.source_line[:LONGEST_LINE]}", test.name)
    is_an_order = re.search(r"^[^'\"]{1,200} [<>]=? ", trace.comparison) and "abs(" not in test.source_line
    if not is_an_order or (miss and (miss.width is not None or (miss.value == 0 and miss.limit >= 1))):
        return False
    is_a_score = miss is not None and miss.bound == "minimum" and 0 < miss.limit < 1
    return is_a_score or signs.is_measured(f"{test.name} {test.source_line[:LONGEST_LINE]} {message[:300]}")


def _is_its_own_typo(trace: _Trace) -> bool:
    in_the_tests = bool(trace.frames) and all("tests/" in frame.path for frame in trace.frames)
    return in_the_tests and not trace.nested and type_of(trace.error) == "NameError"


def _read_trace(text: str) -> _Trace | None:
    body, *captured = _CAPTURED.split(text[:LONGEST_TRACE])
    block = _FIRST_BLOCK.search(body)
    if block is None:
        return None
    lines = [line[1:LONGEST_LINE].strip() for line in block[0].splitlines()]
    said = "\n".join(line[1:] for line in block[0].splitlines())
    error = first_error(said[said.index(TRACEBACK) :]) if _has_a_traceback(lines) else ""
    error = error or _headline(lines)
    if not error:
        return None
    streams = _streams_in(said)
    streams += [stream for name, stream in zip(captured[::2], captured[1::2], strict=True) if name == "stderr"]
    process = _PROCESS.search(said)
    return _Trace(
        error=error,
        comparison=next((line.partition("assert ")[2] for line in lines if _is_a_comparison(line)), ""),
        frames=frames_in("\n".join([body[: _end_of_place(body, block.end())], *streams])),
        command=" ".join(re.sub(r"""[\[\]'",]""", " ", process[1]).split()) if process else "",
        printed=next(filter(None, map(first_error, streams)), ""),
        nested=_has_a_traceback(lines),
        sides=_sides(lines),
    )


def _absent(test: TestResult, trace: _Trace) -> str | None:
    own_lines = "\n".join(line for line in test.trace[:_LONGEST_SOURCE].split("\n") if line.startswith("E "))
    if re.search(_DID_NOT_EXIST, own_lines) or re.match(_CHECKS_EXISTENCE, test.source_line):
        checked = re.search(r"(?:Path|exists|isfile|isdir)[^'\n]{0,40}\('([^'\n]{1,300})'\)", own_lines)
        if checked is None:
            return signs.missing_in(trace.error)
        joined = re.match(r"(?:\)? / '[^'\n]{1,300}')*", own_lines[checked.end() :])
        return posixpath.join(checked[1], *re.findall(r"'([^']+)'", joined[0] if joined else ""))
    if path := signs.missing_in(trace.error) or signs.missing_in(trace.printed):
        return path
    return "" if signs.NO_SERVICE.search(f"{trace.error} {trace.printed} {trace.comparison}") else None


def _is_handed_over(path: str, test: TestResult) -> bool:
    source = test.trace[:_LONGEST_SOURCE].partition("\n>")[0]
    return bool(re.search(rf"""\w\(f?["'][^"'\n]{{0,200}} {re.escape(path)}""", source))


def _with_expected_and_got(error: TestError, trace: _Trace, source_line: str) -> TestError:
    """Where the source doesn't show which side was expected, neither is named."""
    comparison = trace.comparison
    found = _COMPARED.fullmatch(comparison[:1000])
    if found is None or found[1].endswith(" not") or comparison.startswith(("(", "not ")):
        return error
    left, operator, right = found.groups()
    if operator == "in":
        printed = first_error(right.strip("'\"").replace("\\n", "\n"))
        is_a_text = right.startswith(("'", '"'))
        return error._replace(expected=left, got=printed or right, is_a_part=True) if is_a_text else error
    if trace.sides and left.startswith("'") and "..." in comparison and "\\n" not in comparison:
        left, right = (f"'{side}'" for side in trace.sides)
    side = expected_side(source_line)
    if side == "left":
        return error._replace(expected=left, got=right)
    return error._replace(expected=right, got=left) if side else error._replace(comparison=f"{left} == {right}")


def _crash(error: TestError, trace: _Trace, source_line: str) -> str:
    """An assertion may quote the error that the work printed, in its message or as what it got."""
    if messages.FAILED_TO_BUILD.search(trace.error):
        return error.printed or error.message
    if died := next(filter(signs.DIED.search, (error.printed, error.message)), ""):
        return died
    if "returncode" in source_line and re.fullmatch("(?:-11|-6|134|139) == 0", trace.comparison):
        return f"returncode {trace.comparison.partition(' ')[0]}"
    if not error.is_assertion:
        breaks_a_caller = type_of(trace.error) in messages.BREAKS_A_CALLER or messages.WAS_MISUSED.search(trace.error)
        quoted = [frame for frame in trace.frames if frame.source]
        is_a_checks = bool(quoted) and quoted[-1].source.startswith("assert ") and not error.frames
        return error.message if breaks_a_caller or (trace.nested and not is_a_checks) else ""
    if error.is_a_part and messages.OPENS_AS_AN_ERROR.search(error.got):
        return error.got
    return error.message if messages.QUOTES_A_CRASH.search(error.message) else ""


def _has_a_traceback(lines: list[str]) -> bool:
    """One on lines of its own, and not inside a quoted string."""
    return any(line.endswith(TRACEBACK) for line in lines)


def _end_of_place(body: str, end_of_block: int) -> int:
    """pytest names the place of an error after the error."""
    place = re.compile(r"\s*\S{1,300}:\d+: \w+").match(body, end_of_block)
    return place.end() if place else end_of_block


def _headline(lines: list[str]) -> str:
    """A syntax error comes after its place, and a message may begin on the next line."""
    start = next((index for index, line in enumerate(lines) if type_of(line)), 0)
    headline = lines[start]
    following = next((line for line in lines[start + 1 :] if line), "")
    if headline.endswith(":") and not following.startswith(("assert ", "+ ")):
        return f"{headline} {following}".strip()
    return headline


def _is_a_comparison(line: str) -> bool:
    return line.startswith(("assert ", "AssertionError: assert "))


def _sides(lines: list[str]) -> tuple[str, ...]:
    left, right = ([line[2:] for line in lines if re.match(rf"{mark} (?! )", line)] for mark in ("[+]", "-"))
    return (left[0], right[0]) if len(left) == len(right) == 1 else ()


def _streams_in(said: str) -> list[str]:
    """A finished process's streams as pytest quotes them, standard error first."""
    quoted = [found for found in _STREAM.finditer(said) if found[2]]
    quoted.sort(key=lambda found: not found[0].startswith("stderr"))
    return [found[2].replace("\\n", "\n").replace("\\'", "'") for found in quoted]
