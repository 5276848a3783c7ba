"""The tests of a script, or of a runner that has no row: lines marked with an outcome, and the text that is theirs.

A reading that rests on less than a plain PASS or FAIL is kept only where the output's own summary agrees with it.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from parsers.testrun import Status, TestResult, TestRun, as_counted, known_status, tally
from parsers.verifiers.base import HOME_MADE, VerifierFiles
from parsers.verifiers.messages import IS_ABOUT_THE_WHOLE_RUN, REPORTS_AN_ERROR
from parsers.verifiers.names import name_in
from parsers.verifiers.summaries import Summary, closing, summaries_in, summary_of
from parsers.verifiers.traces import LONGEST_TRACE

_MOST_SOUGHT = 50

_WORD = r"PASS(?:ED)?|FAIL(?:ED)?|SKIP(?:PED)?|MISMATCH"
_LESSER_WORD = r"NOT OK|NOK?|KO|BAD|WRONG|MISSING|ABSENT"
"""An outcome only in brackets, or after a row of dots."""
_MARK = r"[✓✔√✅✗✘✕✖×❌]"
_NAME = r"""(?P<name>[\w/'"`].{0,300}?)(?:(?:: | - | — | -> )(?P<said>.*))?$"""
_LABEL = r"(?:\([\w ]{1,30}\) |\[[\w :./-]{1,30}\] |\d{4}-[\d:.,TZ -]{10,30}(?:[A-Z]+ +)?|\d\d:\d\d:\d\d +)?"
_RESULTS = (
    rf"(?:> (?=\[))? {{0,8}}{_LABEL}(?:{_MARK}\S? )?[\[(]? ?(?P<word>{_WORD}|(?:OK|{_LESSER_WORD}|MISS|!!)(?= *\])"
    rf"|ERROR(?=\]? test)|(?:pass|fail|ok)(?= *[\])]))(?: *[\])]|:| -)? +(?:in (?=\())?(?:\[ *[\d.]+s\] )?{_NAME}",
    rf" {{0,8}}(?:[-*|] |{_MARK}\S? )?(?P<name>[\w\[/].{{0,200}}?)(?::| ?\.{{3,}}+| [-=]?>?| \|| \*\*\*) *+"
    rf"\[?(?P<word>{_WORD}|OK|AC|WA|TLE|(?<=[:.] )ERROR|(?<=\.\. )(?:{_LESSER_WORD}|YES)"
    r"|(?<=\.{4} )(?:yes|no|good))\]?"
    r"(?:(?::| -| —| +\|| \*\*\*)?(?: (?P<said>.*))?)$",
    r" {0,8}(?P<name>\w.{0,200}?) ?\.{3,}+ ?(?P<word>ok|pass(?:ed)?|fail(?:ed)?)(?::? (?P<said>.*))?$",
    r" {0,8}(?P<name>\w.{0,200}?): (?P<word>pass(?:ed)?|fail(?:ed)?)(?:(?::| -| (?=\()) ?(?P<said>.*))?$",
    rf"\| *(?P<name>[^|\n]{{1,200}}?) *\|(?P<said>.{{0,300}}\|)? *(?P<word>{_MARK}|{_WORD})\S? *\|$",
    rf" {{0,8}}(?P<word>{_MARK})\S? +{_NAME}",
)
_PLAIN_NAME = r"[\W_]{0,12}?(?P<name>[\w/].{0,200}?)[^\w)\n]*+"
_FAILED = r"(?:Fail(?:ed|ure)|FAIL(?:ED|URE)?)"
_HEADINGS = (
    # The mark and a place, and the name on the next line.
    (r"(?:Failure|Error) (?:->|→) \S+ @ \d+\n(?P<name>.{1,300})$",),
    # The mark, and then the name. A message may begin so too, but seldom with a place or an identifier next.
    (
        rf"[^\w\n]{{0,12}}(?:{_FAILED}|Error(?= [(→]| ->)|ERROR(?= in \())"
        r"(?: test +'?| in \(|\[\w+\]: +| \(.{1,200}?\): +| (?:->|→) +|:? +(?=\S*\w[/_.]\w))"
        r"(?!\d+\b)(?P<name>[\w/].{0,200}?)(?:['):].*| \(.*|[ ─=-]*)$",
        r" *\[[-xX!]\] (?P<name>.{1,200})$",
    ),
    # The name, and then the mark.
    (
        rf" *+(?P<name>\S.{{0,200}}?)(?:: (?:Test Failed|Failure|Error During Test)"
        rf"| \[E\]|(?<=['\"\]]) (?:{_FAILED}|failed))"
        r"(?: (?:at|in|after) .*| \(.*)?\.?$",
    ),
    # A number, and then the name.
    (r" *\d{1,4}\) (?P<name>\S.{0,300}?)[ ─:]*$",),
    # The name, and the mark on the next line.
    (
        rf"{_PLAIN_NAME}\n(?= *(?!(?i:result|status|verdict|overall))"
        r"(?:\S{1,40} ){0,3}(?:FAIL(?:ED|URE)?|ASSERT)\b)",
    ),
    # A tag that is no known word, in the place where others have theirs.
    (rf" *\[ *(?!OK|PASS|SKIP|INFO|WARN|DEBUG|NOTE|RUN|ERROR|FATAL)[A-Z]{{2,12}} *\] +{_NAME}",),
    # A label, and what was expected on the next line.
    (r" *+(?P<name>\S.{0,200}):\n(?= *(?i:expected))",),
    # A test that a closing list of failures names.
    (r"\S.{0,200} # \w+: (?P<name>.{1,200})$",),
)
_A_SECTION = r"(?im)(?<=\n\n)[^\w\n]{0,80}(?:errors|failures|failed tests)[^\w\n]*$"
_ONLY_A_TIME = r"^\(?[\d.]+ ?m?s\)?$|^\|$| \|$"
_TELLS_OF_A_FAILURE = (
    r"(?im)^\W*(?:expected|got|actual|received|want|assert|traceback|@@ )|\.\w{1,4}:\d|\bexpected\b|!="
)


class _Block(NamedTuple):
    line: re.Match[str]
    test: TestResult
    below: str
    """From its line to the next result, or to a summary."""


def read(left: VerifierFiles) -> TestRun | None:
    """One line that says FAIL is a script's message. It takes two, or a count that agrees, to make a list of tests."""
    output = left.output
    lines = _lines(_RESULTS, output)
    summaries = _not_of_one_test(summaries_in(output), lines)
    blocks = _blocks(lines, output, summaries, *(found.start() for found in re.finditer(_A_SECTION, output)))
    tests, summary = _listed(blocks, output), closing(summaries)
    failed = next((each.numbers["failed"] for each in reversed(summaries) if each.numbers.keys() == {"failed"}), 0)
    failed = summary.counts["failed"] if summary else failed
    if failed > tally(tests)["failed"]:
        others = [test for test in tests if test.status != "failed"]
        headed = (each for each in _headed(output, summaries, blocks) if len(each) == failed)
        tests = next(([*others, *each] for each in headed), tests)
    tests = _with_text_from_elsewhere(tests, output)
    named = tally(tests)
    if summary and summary.counts.total() and _agrees(summary, tests):
        return TestRun(HOME_MADE, left.output_file, "finished", tuple(as_counted(tests, summary.counts)))
    if (len(tests) < 2 and not 0 < failed == named["failed"]) or (summary and failed < named["failed"]):
        return None
    is_all = re.search(rf"(?<![\d./]){named['passed']}(?:/| of ){len(tests)}\W*\Z", output[-200:]) and named["passed"]
    return TestRun(HOME_MADE, left.output_file, tests=tuple(tests), counts_every_test=bool(is_all and named["failed"]))


def _not_of_one_test(summaries: list[Summary], lines: list[re.Match[str]]) -> list[Summary]:
    """A count is a test's own where it is what the test said, or where other tests go on to pass."""
    named = (line for line in lines if summaries and not line["name"].isdecimal() and _is_of_a_test(line))
    results = [line for line in named if not summary_of(line["name"]).numbers]
    last_pass = max((line.start() for line in results if _test(line).status == "passed"), default=0)
    said = {line.start() for line in results if summary_of(line["said"] or "").is_whole}
    return [each for each in summaries if not each.is_whole or (each.end > last_pass and each.start not in said)]


def _agrees(summary: Summary, tests: list[TestResult]) -> bool:
    named, counts = tally(tests), summary.counts
    if summary.is_of_parts:
        return named["failed"] == counts["failed"] > 0 and named["passed"] <= counts["passed"]
    if summary.counts_faults and counts["failed"] > 1:
        return named["failed"] == counts["failed"]
    return named["failed"] <= counts["failed"] and named["passed"] <= counts["passed"]


def _lines(shapes: tuple[str, ...], output: str) -> list[re.Match[str]]:
    """Of two shapes that match one line, the first counts."""
    lines = {line.start(): line for shape in reversed(shapes) for line in re.finditer(f"(?m)^(?:{shape})", output)}
    return [lines[start] for start in sorted(lines)]


def _is_of_a_test(line: re.Match[str]) -> bool:
    return not IS_ABOUT_THE_WHOLE_RUN.search(line["name"].strip())


def _blocks(lines: list[re.Match[str]], output: str, summaries: list[Summary], *stops: int) -> list[_Block]:
    whole = [each for each in summaries if each.is_whole]
    counting = {place for each in whole for place in range(each.start, each.end)}
    ends = dict(pairwise(sorted({*map(re.Match.start, lines), *stops, *(each.start for each in whole), len(output)})))
    return [
        _Block(line, _test(line), output[line.end() : ends[line.start()]][:LONGEST_TRACE])
        for line in lines
        if line.start() not in counting and _is_of_a_test(line)
    ]


def _test(line: re.Match[str]) -> TestResult:
    groups = line.groupdict()
    word = groups.get("word") or ""
    status: Status = known_status(word) or ("passed" if word == "good" else "failed")
    name = name_in(groups["name"])
    name = name.rstrip(". ") if name.endswith("..") else name
    said = re.sub(_ONLY_A_TIME, "", groups.get("said") or "").strip() if status == "failed" else ""
    if word in ("MISSING", "ABSENT"):  # The mark is the reason too.
        said = f"{word} {said}".rstrip()
    return TestResult(name, status, said, trace=said)


def _with_text(test: TestResult, text: str) -> TestResult:
    text = re.sub(r"(?m)^[-=─_*]{10,}$", "", text)
    return test._replace(trace=(test.trace + text).strip("\n").rstrip()) if test.status == "failed" else test


def _listed(blocks: list[_Block], output: str) -> list[TestResult]:
    by_name: dict[str, tuple[TestResult, re.Match[str]]] = {}
    for block, text in zip(blocks, _texts(blocks, output, _belonging_to_it), strict=True):
        test = _with_text(block.test, text)
        key = _identity(test, by_name.get(test.name, (test,))[0])
        if key not in by_name or len(test.trace) > len(by_name[key][0].trace):
            by_name[key] = (test, block.line)
    # Set-up says OK and prints ticks too. Those are tests' only where a failure is told in the same way.
    failing = {block.line.re for block in blocks if block.test.status == "failed"}
    return [test for test, line in by_name.values() if line.re in failing or line["word"].upper().startswith("PASS")]


def _identity(test: TestResult, earlier: TestResult) -> str:
    """A closing list names the failures again, but lines that begin alike may tell of different checks."""
    is_another = earlier.status != test.status or test.assertion not in earlier.assertion
    return f"{test.name} {test.status} {test.assertion}" if is_another else test.name


def _headed(output: str, summaries: list[Summary], results: list[_Block]) -> Iterator[list[TestResult]]:
    """The failed tests, by each way of heading one."""
    for shapes in _HEADINGS:
        blocks = _blocks(_lines(shapes, output), output, summaries, *(block.line.start() for block in results))
        by_name: dict[str, TestResult] = {}
        for block, text in zip(blocks, _texts(blocks, output, lambda block: block.below), strict=True):
            name, _, said = block.test.name.partition("...")
            name = re.sub(r"^\d+/\d+ |^[A-Z]+ \[|\]$", "", name)
            test = block.test._replace(name=name, trace=block.test.trace or said)
            by_name.setdefault(test.name, _with_text(test, f"\n{text.lstrip(chr(10))}"))
        yield list(by_name.values())


def _texts(blocks: list[_Block], output: str, below: Callable[[_Block], str]) -> list[str]:
    """Some print a test's text before its verdict: then the first failure has some above, and the last none below."""
    texts = [below(block) if block.test.status == "failed" else "" for block in blocks]
    failed = [place for place, block in enumerate(blocks) if block.test.status == "failed"]
    may_be_set_up = failed == [0] and "word" in blocks[0].line.re.groupindex
    if not failed or may_be_set_up or _tells_of_a_failure(texts[failed[-1]]):
        return texts
    opening = "\n".join(output[: blocks[0].line.start()].rstrip().split("\n")[-10:])
    above = [f"\n{opening}", *(block.below for block in blocks[:-1])]
    is_loose = [bool(re.match(r"\n+\S", text)) and _tells_of_a_failure(text) for text in above]
    if not is_loose[failed[0]]:
        return texts
    return [(above[place] if is_loose[place] else "") + _indented(block) for place, block in enumerate(blocks)]


def _tells_of_a_failure(text: str) -> bool:
    lines = [line for line in text[:5000].split("\n") if not IS_ABOUT_THE_WHOLE_RUN.search(line.strip())]
    return any(REPORTS_AN_ERROR.search(line) or re.search(_TELLS_OF_A_FAILURE, line) for line in lines)


def _belonging_to_it(block: _Block) -> str:
    """A script's next lines may be only its progress, unless they are indented or tell of a failure."""
    indented = _indented(block)
    rest = block.below[len(indented) :].partition("\n\n")[0]
    return block.below if "Traceback (most recent" in block.line[0] or _tells_of_a_failure(rest) else indented


def _indented(block: _Block) -> str:
    indent = len(block.line[0]) - len(block.line[0].lstrip(" "))
    found = re.match(rf"(?:\n++(?: {{{indent + 1}}}|\t).*)*+", block.below)
    return found[0] if found else ""


def _with_text_from_elsewhere(tests: list[TestResult], output: str) -> list[TestResult]:
    """Its details, or more of them, may be apart from its result, under a line that ends with its name."""
    tests, output = list(tests), output[-LONGEST_TRACE:]
    failed = [place for place, test in enumerate(tests) if test.status == "failed" and len(test.name) > 3]
    for place in failed[:_MOST_SOUGHT]:
        test = tests[place]
        named = rf"{re.escape(test.name)}(?<!\w.{{{len(test.name)}}})(?: +(?:#|=>).*|[^\w\n]*+)(?=((?:\n.+){{1,60}}))"
        below = (found[1] for found in islice(re.finditer(named, output), 3) if not _lines(_RESULTS, _line_of(found)))
        news = (text for text in below if text.split("\n")[1].strip() not in test.trace)
        details = (text for text in news if not _lines(_RESULTS, text) and _tells_of_a_failure(text))
        tests[place] = _with_text(test, next(details, ""))
    return tests


def _line_of(found: re.Match[str]) -> str:
    return found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.end()]
