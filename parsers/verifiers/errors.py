"""The innermost error in what any runner, compiler or script printed, with its frames and the values compared."""

import re
from itertools import islice, takewhile

from parsers.testrun import Frame, NamedFiles, TestError, TestResult
from parsers.verifiers import messages, signs
from parsers.verifiers.messages import DOES_NOT_COMPILE, IS_A_CHECK, IS_NO_ERROR, ONLY_SUMS_UP, REPORTS_AN_ERROR
from parsers.verifiers.named_files import FILE, files_named_in, frames_in_the_work
from parsers.verifiers.traces import LONGEST_LINE, LONGEST_TRACE, TRACEBACK, frames_in, type_of

_LONGEST_STACK = 60
_LONGEST_END = 30_000
_MOST_LINES = 500
_NEARBY = 12
_TYPOS = ("SyntaxError", "IndentationError", "NameError")

_RAISED = re.compile(
    r"(?:Uncaught |Caused by: |Exception in thread \S+ |Unhandled exception\. |\*\* \(|→ )?"
    r"(?P<type>(?:[\w$]{1,80}(?:\.|::)){0,9}(?:[A-Z]\w{0,80})?(?:Error|Exception|Failure|Expired))(?: \[\w+\])?"
    r"(?:[:)]| : | at |$)"
)
_PANIC = re.compile(r"thread '.*' (?:\(\d+\) )?panicked at (?:'(?P<said>.*)', )?\S+?:?$")
_IS_NOISE = re.compile(
    r"[-=_~^.⎯ ]*$|at \S|>? ?\d+ ?\||\||note: |(?:Error Message|Stack Trace|Message):$|(?i:\W*(?:errors|failures)\W*$)|"
    r"Failure/Error:|❯ "
    r"|(?:duration_ms|location|failureType|type|code): |\S+:\d+(?:: Failure)?$|# \((?:in test|from function)"
)
_IS_A_PLACE = re.compile(r"at \S|File \"|\(in test |(?:duration_ms|location): ")
_ONLY_VALUES = re.compile(r"[\d.]{1,30}f? [<>]=? [\d.]{1,30}f?")
ANOTHER_CHECK_IS_FALSE = re.compile(
    r"(?im)^\W*(?!(?:pass\w*|ok|success|met|result)\W)(?!.*(?:thresh|target|enough))[\w ]*(?:ok|valid|correct"
    r"|match\w*|pass\w*)\W{1,4}false"
)
_ONLY_A_HEADING = re.compile(r"● |--- FAIL: |FAIL\s+\S+(?:\s+\[[\w ]+\]|\s+\(?[\d.]+ ?s\)?)?$|test \S+ \.\.\. FAILED$")
_A_CHANGE = re.compile(r"@@ -|\d+(?:,\d+)?[acd]\d+(?:,\d+)?$")
_C_ASSERTION = re.compile(r"\bAssertion `.*' failed|: error: .*(?:XCTAssert|has failed)")
_A_REASON = re.compile(
    r"[\w./-]+\.[a-z]+:\d+(?::\d+)?: (?!warning|note|in )\S|Cannot find module |assertion\b.* failed"
)
_PLACE = re.compile(
    r"(?:\bat (?P<within>[\w.$/<>]{1,300})\(|(?<![\w./:-])(?:file://)?(?:\./)?)"
    r"(?P<path>[\w./@+-]{1,300}\.[a-z]{1,6})(?::(?:line )?| line )(?P<line>\d{1,7})\b"
)
_A_LIBRARY = re.compile(
    r"(?:java|javax|jdk|sun|kotlin|scala|groovy|junit|org\.(?!example)|com\.(?:sun|google|fasterxml))\b"
)
_IS_THE_RUNNERS = re.compile(r"\bnode:|Context\.<anonymous>")
_EXPECTED = re.compile(
    r"(?i)(?:# +)?(?:expected|want(?:ed)?|correct(?= answer))(?: (?:answer|value|output|length|substring"
    r"|result))? *: +(\S.*)"
)
_GOT = re.compile(
    r"(?i)(?:# +)?(?:received|actual|got|have|but was|(?:agent|your|submitted)(?= answer))(?: (?:answer|value|output"
    r"|length|string|result))? *: +(\S.*)"
)
_SIDES = re.compile(r"left: +(\S.*?),?\nright: +(\S.*)")
_WANTS_EQUALITY = re.compile(r"expect\(\w+\)\.(?:toBe|toEqual|toStrictEqual)\(")
_BOTH = re.compile(r"\bexpected: ?<(.{0,300}?)> but was: ?<(.{0,300})>$")


def of_a_test(test: TestResult, is_home_made: bool, elsewhere: list[str]) -> TestError:
    """A script's own line often has no message, and then what stands for the test's name may be one.

    `elsewhere` are the output's other lines about it.
    """
    if outage := next(filter(signs.is_outside, elsewhere), ""):
        return TestError(outage, outside=True)
    text = test.trace if test.assertion in test.trace else f"{test.assertion}\n{test.trace}"
    if is_home_made and not text.strip():
        error = _by_all_its_text(_of_a_message(test.name), elsewhere, test.name)
        if path := re.fullmatch(rf"(?:\w+ )?({FILE}) (?:exists|is present|(?:is |was )?created)", test.name):
            error = error._replace(absent=path[1])
        return error if error.absent is not None or error.names_a_bar or error.outside or error.crash else TestError()
    error = error_in("\n".join([text, *elsewhere]) if is_home_made else text, test.name)
    if is_home_made and not error.frames and messages.TIMED_OUT.search(error.message) and not error.outside:
        return error._replace(names_a_bar=True)
    return error


def judges_reason(reason: str) -> TestError:
    """Prose about the work, in which an error's name shows no crash."""
    error = _of_a_message(" ".join(reason[:LONGEST_LINE].split()))
    opening = r"(?i)\W*(?:\w+ )?(?:judge|grader|grading|llm|error|exception|http|api|[\w.]+error)\b|.{0,100}\d{3}\W+\{"
    is_outside = error.outside and bool(re.match(opening, reason))
    return TestError(
        error.message, is_assertion=True, named=error.named, absent=error.absent or None, outside=is_outside
    )


def error_in(text: str, name: str = "") -> TestError:
    """Of a text that is all about one failure, so that its first words will do where no line looks like an error."""
    lines = _lines(text[:LONGEST_TRACE])
    error = _in_yaml(lines) or _raised_in(lines, within_a_test=True)
    if error is None:
        place = next((place for place, line in enumerate(lines) if not _IS_NOISE.match(line)), None)
        if place is None:
            return TestError()
        error = _compared(_of_a_message(_whole(lines, place)), lines[place:])
    return _by_all_its_text(error, lines, name)


def _by_all_its_text(error: TestError, lines: list[str], name: str = "") -> TestError:
    """The line that shows a failure's nature is often not its message. It then takes the message's place."""
    if error.absent and error.absent in error.expected and error.absent not in error.got:
        return error._replace(absent=None)
    if error.crash or error.absent or error.hung or error.outside:
        return error
    # Of an excerpt of the source, only the marked line failed.
    lines = [
        re.sub(r"^(?:# +)?(?:> ?\d+ ?\| *)?", "", line)
        for line in lines[:_LONGEST_STACK]
        if not re.match(r"\d+ ?\|", line)
    ]
    died = next((line for line in lines if signs.DIED.search(line) and not _EXPECTED.match(line)), "")
    if died and not any(map(_C_ASSERTION.search, lines)):
        return error._replace(message=died, crash=died)
    if absent := signs.absent_in(error.message.partition(" (Expected: ")[0], lines, name):
        path, line = absent
        is_its_own = error.is_the_verifiers or signs.is_the_verifiers(path)
        return error._replace(absent=path, message=line, is_the_verifiers=is_its_own)
    is_raised = _RAISED.match(error.message) and not error.is_assertion and not error.message.startswith("Error")
    if is_raised or error.expected.lower() not in ("", "true", "false"):
        return error._replace(names_a_bar=False)
    said = [line for line in lines if not _IS_A_PLACE.match(line)][:_NEARBY]
    if not signs.misses_a_bar(_PLACE.sub("", "\n".join(dict.fromkeys([error.message, *said]))), name):
        return error._replace(names_a_bar=False)
    if not (error.is_assertion or signs.is_measured(error.message)):  # It is only the first thing that was printed.
        error = error._replace(message=next(filter(signs.misses_a_bar, said), error.message))
    values = next((line for line in said if _ONLY_VALUES.fullmatch(line) and line not in error.message), "")
    return error._replace(
        names_a_bar=True, is_assertion=True, message=f"{error.message} ({values})" if values else error.message
    )


def first_failure(output: str) -> TestError:
    """Of a whole output, what went wrong first. A line that only sums up comes after any other."""
    last = _lines(output[-_LONGEST_END:])[-_MOST_LINES:]
    lines = [line for line in last if not messages.A_CHECK_PASSED.search(line)]
    error = _raised_in(lines, within_a_test=False) or _first_said(lines)
    refused = next(filter(messages.REFUSES_AN_OPTION.search, lines), "")
    if refused and any(map(messages.NAMES_A_RUNNER.search, lines)):
        return TestError(
            refused if not messages.REFUSES_AN_OPTION.search(error.message) else error.message, is_the_verifiers=True
        )
    place = next((place for place, line in enumerate(lines) if error.message[:80] in line), 0)
    around = "\n".join(lines[max(place - _LONGEST_STACK // 2, 0) : place + 3])
    return error._replace(outside=error.outside or signs.is_outside(error.message, around))


def _first_said(lines: list[str]) -> TestError:
    """A missed bar stands for the whole only where no other line says that a result is wrong."""
    places = (place for place, line in enumerate(lines) if _tells_what_is_wrong(line, lines[place + 1 : place + 2]))
    if (place := next(places, None)) is None:
        last = "\n".join(lines[-_LONGEST_STACK:])
        if (bound := signs.missed_bound(last)) and not ANOTHER_CHECK_IS_FALSE.search(last):
            return TestError(bound, is_assertion=True, names_a_bar=True)
        if verdict := next((at for at, line in enumerate(lines, 1) if messages.ONLY_A_VERDICT.search(line)), 0):
            return _compared(_of_a_message(_whole(lines, verdict - 1)), lines[verdict - 1 :])
        return _of_a_message(next(filter(_reports_an_error, lines), ""))._replace(is_assertion=False, crash="")
    error = _said_at(lines, place)
    others = (_said_at(lines, other) for other in islice(places, _NEARBY)) if error.names_a_bar else ()
    return next(
        (
            other
            for other in others
            if other.absent or (not other.names_a_bar and messages.SAYS_IT_DIFFERS.search(other.message))
        ),
        error,
    )


def _said_at(lines: list[str], place: int) -> TestError:
    if _A_CHANGE.match(lines[place]):
        return _of_a_message(_first_change(lines[place:]))._replace(is_assertion=True)
    error = _compared(_of_a_message(_whole(lines, place)), lines[place:])
    return _by_all_its_text(error, lines[place : place + 4])


def _lines(text: str) -> list[str]:
    return [line[:LONGEST_LINE].strip() for line in text.split("\n") if line.strip()]


def _reports_an_error(line: str) -> bool:
    return bool(REPORTS_AN_ERROR.search(line)) and not IS_NO_ERROR.search(line)


def _tells_what_is_wrong(line: str, following: list[str]) -> bool:
    if _ONLY_A_HEADING.match(line) or ONLY_SUMS_UP.search(line) or IS_NO_ERROR.search(line):
        return False
    if _reports_an_error(line) or _C_ASSERTION.search(line) or _A_REASON.match(line) or _A_CHANGE.match(line):
        return True
    pair = [line, *following]
    expected, got = (next(filter(None, map(side.match, pair)), None) for side in (_EXPECTED, _GOT))
    if (expected and got and expected[1] != got[1]) or messages.THE_SCRIPT_BROKE.search(line):
        return True
    is_absent = signs.absent_in(line) is not None
    return bool(
        is_absent
        or messages.SAYS_IT_DIFFERS.search(line)
        or signs.is_outside(line)
        or signs.says_a_bar_was_missed(line)
    )


def _raised_in(lines: list[str], within_a_test: bool) -> TestError | None:
    """A compiler's error, or else the first panic or exception."""
    for place, line in enumerate(lines):
        if DOES_NOT_COMPILE.search(line) and not (within_a_test and place and _RAISED.match(lines[0])):
            return _of_a_compiler(lines, place)
    for place, line in enumerate(lines):
        if panic := _PANIC.match(line):
            return _of_a_panic(panic["said"] or "".join(lines[place + 1 : place + 2]), lines[place:])
    return _exception_in(lines, within_a_test)


def _exception_in(lines: list[str], within_a_test: bool) -> TestError | None:
    """In a whole output, one with no frames may be only a line of some log."""
    for place, line in enumerate(lines):
        if line.endswith(TRACEBACK):
            return _of_a_traceback(lines[place:])
        if (within_a_test and line.startswith(("expect(", "assert"))) or _C_ASSERTION.search(line):
            return None
        if _RAISED.match(line) or signs.DIED.search(line):
            error, frames = _of_an_exception(lines, place)
            if frames or within_a_test or error.crash:
                return error
    return None


def _of_a_compiler(lines: list[str], place: int) -> TestError:
    message = lines[place].removeprefix("[ERROR] ")
    found = re.search(
        r"([\w./+-]{1,300}\.[A-Za-z]{1,6})(?:[:(]\[?|: line | on line )(\d{1,7})", "\n".join(lines[place : place + 2])
    )
    frames = (Frame(found[1].removeprefix("./").replace("///", "/"), int(found[2])),) if found else ()
    error = TestError(
        message, frames=frames_in_the_work(frames), named=NamedFiles(files_named_in(message)), crash=message
    )
    is_its_own_script = any(frame.path.startswith("/tests/") and frame.path.endswith(".sh") for frame in frames)
    return error._replace(is_the_verifiers=is_its_own_script)


def _of_a_traceback(lines: list[str]) -> TestError:
    """Python's. Where one error led to another, the last is the one that was not handled."""
    start, end = 0, len(lines) - 1
    for place, line in enumerate(lines):
        if place and (_RAISED.match(line) or type_of(line)) and not line.startswith("assert "):
            end = place
            if not "".join(lines[place + 1 : place + 2]).startswith(("During handling", "The above exception")):
                break
            start = place + 1
    frames = frames_in("\n  ".join(["", *lines[start:end]]))
    return _of_a_python_error(_whole(lines, end), frames, lines[end:])


def _of_a_python_error(message: str, frames: tuple[Frame, ...], following: list[str]) -> TestError:
    error = _compared(_of_a_message(message, frames), following)
    if message == "AssertionError" and frames and frames[-1].source.startswith("assert "):
        error = error._replace(message=frames[-1].source)
    sources = " ".join(frame.source for frame in frames)
    error = error._replace(named=error.named._replace(read_from=files_named_in(sources)))
    kind, in_its_own = type_of(message), bool(frames) and frames[-1].path.startswith("/tests/") and not error.frames
    return error._replace(is_the_verifiers=error.is_the_verifiers or (in_its_own and kind in _TYPOS))


def _of_an_exception(lines: list[str], place: int) -> tuple[TestError, tuple[Frame, ...]]:
    """The error, and all of its frames. pytest prints those before it, and other languages after, innermost first."""
    message = _whole(lines, place).removeprefix("→ ")
    before = lines[max(place - _LONGEST_STACK, 0) : place]
    if place == 1 and _RAISED.fullmatch(message):  # A report gives the message, and then the bare type.
        message = f"{message}: {lines[0]}"
    if any(re.match(r'File "|\S+\.py:\d+: in ', line) for line in before[-4:]):
        frames = frames_in("\n".join(line if re.match(r"\S+:\d+: in ", line) else f"  {line}" for line in before))
        return _of_a_python_error(message, frames, lines[place:]), frames
    frames = _frames_after(lines[place : place + _LONGEST_STACK])
    if type_of(message) == "SyntaxError":  # Its own place is in its message, or above it.
        own = re.search(r"(/[\w./+-]{1,300}): .*\((\d{1,7}):\d+\)", message)
        above = _frames_after([line for line in before[-4:] if _PLACE.fullmatch(line)])
        frames = (Frame(own[1], int(own[2])),) if own else above or frames
    return _compared(_of_a_message(message, frames), lines[place:]), frames


def _of_a_panic(message: str, lines: list[str]) -> TestError:
    """Rust's checks panic too, and its tests may be in the same file as the work."""
    error = _compared(_of_a_message(message, _frames_after(lines[:1])), lines)
    if re.match(
        r"index out of|attempt to |called `|not (?:yet )?implemented|internal error|explicit panic|byte index", message
    ):
        return error._replace(is_assertion=False)
    return error._replace(is_assertion=True, frames=())


def _in_yaml(lines: list[str]) -> TestError | None:
    """The block that TAP may have below a failure."""
    if lines[:1] != ["---"]:
        return None
    fields: dict[str, str] = {}
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        key, _, value = line.partition(": ")
        fields.setdefault(key, following if value in ("|-", "|", ">-") else re.sub(r"""^(['"])(.*)\1$""", r"\2", value))
    message = fields.get("error") or fields.get("message", "")
    if message and type_of(fields.get("name", "")):
        message = f"{fields['name']}: {message}"
    error = _compared(_of_a_message(message, _frames_after(lines[: _LONGEST_STACK * 2])), lines, reach=len(lines))
    return error if error.message else None


def _frames_after(lines: list[str]) -> tuple[Frame, ...]:
    places = [found for line in lines if not _IS_THE_RUNNERS.search(line) and (found := _PLACE.search(line))]
    own = [found for found in places if not _A_LIBRARY.match((found["within"] or "").rpartition("/")[2])]
    return tuple(Frame(found["path"], int(found["line"])) for found in reversed(own))


def _whole(lines: list[str], place: int) -> str:
    """A message may go on in the next line, or have its reason there."""
    line = re.sub(r"^# +", "", lines[place])
    if line == "Expected":  # Each of its values has a line.
        return " ".join(lines[place : place + 4])
    following = "".join(lines[place + 1 : place + 2])
    if "Expecting" in line or following.startswith("Expecting"):  # So has each of its phrases.
        return " ".join([line, *takewhile(lambda each: not _IS_A_PLACE.match(each), lines[place + 1 : place + 7])])
    goes_on = line.endswith(":") or re.match(r"(?i)(?:reason(?:ing)?|explanation):", following)
    return f"{line} {following}" if goes_on and not _IS_NOISE.match(following) else line


def _of_a_message(message: str, frames: tuple[Frame, ...] = ()) -> TestError:
    raised = _RAISED.match(message)
    kind = raised["type"].rpartition(".")[2] if raised else ""
    has_died = bool(signs.DIED.search(message))
    is_assertion = bool(re.search("Assert|Expectation|Comparison|TestFail", kind))
    if is_assertion:
        message = message.partition(": ")[2] or message
    elif kind in ("", "Error") and not has_died and (not frames_in_the_work(frames) or "expect(" in message):
        is_assertion = bool(IS_A_CHECK.search(message)) or bool(signs.missed_bound(message))
    is_a_crash = has_died or kind in messages.BREAKS_A_CALLER or messages.FAILED_TO_BUILD.search(message)
    absent = signs.absent_in(message)
    return TestError(
        message,
        is_assertion,
        frames=frames_in_the_work(frames),
        named=NamedFiles(files_named_in(message)),
        names_a_bar=(is_assertion or not kind) and signs.misses_a_bar(message),
        absent=absent[0] if absent else None,
        crash=message if is_a_crash else "",
        hung=bool(messages.RUNNER_STOPPED_IT.search(message)),
        outside=signs.is_outside(message),
        is_the_verifiers=bool(absent and signs.is_the_verifiers(absent[0]))
        or bool(messages.THE_SCRIPT_BROKE.search(message)),
    )


def _compared(error: TestError, lines: list[str], reach: int = _NEARBY) -> TestError:
    """With the values, where the runner labels them. `left` and `right` don't say which was expected."""
    nearby = lines[:reach]
    if both := _BOTH.search(error.message):
        return error._replace(expected=both[1], got=both[2])
    if sides := _SIDES.search("\n".join(nearby)):
        return error._replace(message=f"{error.message} (left: {sides[1]}, right: {sides[2]})")
    expected, got = (next(filter(None, map(side.match, nearby)), None) for side in (_EXPECTED, _GOT))
    if expected and got and expected[1] not in ("|-", "|"):
        return _with_both(error, expected, got)
    return _with_its_change(error, lines) if error.message.startswith("expect(") else error


def _with_both(error: TestError, expected: re.Match[str], got: re.Match[str]) -> TestError:
    """They stand as expected and got only where the two had to be equal."""
    pair = ", ".join(" ".join(found[0].removeprefix("# ").split()).rstrip(",") for found in (expected, got))
    message, values = error.message, (expected[1].rstrip(","), got[1].rstrip(","))
    if message in (expected[0].lstrip("# "), got[0].lstrip("# "), "") or _WANTS_EQUALITY.match(message):
        error = error._replace(message=pair, is_assertion=True)
    elif message.startswith("expect("):
        message = f"{message.partition(' //')[0]}: {pair}"
        return error._replace(message=message)
    elif not all(value in message for value in values):
        error = error._replace(message=f"{message} ({pair})")
    if values[0].startswith(("< ", "> ", "<= ", ">= ", "not ")):
        return error
    return error._replace(expected=values[0], got=values[1])


def _with_its_change(error: TestError, lines: list[str]) -> TestError:
    """Jest's first line names only the matcher."""
    shown = []
    for line in lines[1:_LONGEST_STACK]:
        if re.match(r">? ?\d+ \||at ", line):
            break
        if re.match(r"[-+] (?!Expected|Received)|Expected|Received|Number of calls|Rejected|Resolved", line):
            shown.append(" ".join(line.split())[:80])
    return error._replace(message=f"{error.message.partition(' //')[0]}: {' '.join(shown[:4])}".removesuffix(": "))


def _first_change(diff: list[str]) -> str:
    removed, added = (next((line for line in diff if line.startswith(marks)), "") for marks in (("-", "<"), ("+", ">")))
    return f"{removed} {added}".strip()
