"""Any runner's summary: numbers beside words for passed, failed and total, in any order, on one line or several."""

import re
from collections import Counter
from typing import NamedTuple, get_args

from parsers.testrun import Status

_WORDS = {
    "passed": "pass passed passes passing ok success successes successful succeeded accepted correct met",
    "failed": "fail failed fails failing failure failures error errors errored cancelled rejected unmet wrong",
    "skipped": "skip skipped skips pending ignored todo disabled excluded incomplete xfailed broken undefined",
    "outside": "outside",
    "total": "total count ran run executed completed",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_TESTS = r"(?:(?:doc|sub)?test|check|case|example|spec|scenario|run|item|control|fact)s?|criteria|propert(?:y|ies)"
_PARTS = r"(?:suite|file|step|assertion|assert|feature|request|snapshot|package|module)s?"
"""Counted beside the tests, as what holds them or what they hold."""
_OF_A_RUN = r"score|overall|final|out|of|expected|unexpected"
_NOUN = rf"(?:(?:{_TESTS}|{_PARTS}) ){{0,2}}"
_WORD = rf"(?P<word>{'|'.join(_MEANINGS)}|{_TESTS})\b"
_NUMBER = r"(?<![\w./#-])(?P<count>\d{1,7})(?![\w/%]|[.:-]\d)"
_COUNT_FIRST = rf"{_NUMBER} +(?:{_NOUN}(?=pass|fail|succe|skip|ok\b))?{_WORD}(?! ?= ?\d|: +\d)"
_WORD_FIRST = rf"\b{_WORD}(?: (?:{_TESTS}|{_PARTS}))?(?: *+[:=\]] *+| ++){_NUMBER}"
_SHARE = (
    rf"(?:\b(?P<before>pass|fail)\w*:? +)?(?<![\w./#])(?P<some>\d{{1,7}})(?: ?/ ?| of | out of )(?P<all>\d{{1,7}})\b"
    rf"(?(before)| {_NOUN}(?P<after>pass|fail|(?<=[a-z] )(?:ok\b|succe|accepted|correct|met\b)))"
)
_LONGEST_LINE = 200
_MOST_LINES = 1000


class Summary(NamedTuple):
    start: int
    end: int
    numbers: Counter[str]
    """By their meanings. One that it doesn't give is not among the keys."""
    is_of_parts: bool = False
    counts_faults: bool = False
    """It says "failures" or "errors", of which one test may have several."""
    is_a_plan: bool = False
    """It was printed before the tests ran, and some may never have."""

    @property
    def is_whole(self) -> bool:
        return len(self.numbers.keys() & {"passed", "failed", "total"}) > 1

    @property
    def counts(self) -> Counter[Status]:
        """What a total leaves over has the outcome that is not given."""
        given = self.numbers
        counts: Counter[Status] = Counter({status: given[status] for status in get_args(Status)})
        if "total" in given and not given["total"]:
            return Counter[Status]()
        if given.keys() >= {"passed", "total"} and given["passed"] < given["total"]:  # It may both fail and err.
            counts["failed"] = min(counts["failed"], given["total"] - given["passed"])
        left_over: Status = "passed" if "passed" not in given else "failed" if "failed" not in given else "skipped"
        counts[left_over] += max(given["total"] - counts.total(), 0)
        return counts


def summary_of(text: str) -> Summary:
    """Of lines that are known to be one summary."""
    return Summary(0, len(text), sum_of([_numbers_in(line.lower()) for line in text.split("\n")]))


def sum_of(numbers: list[Counter[str]]) -> Counter[str]:
    """Unlike `+`, it keeps the zeros."""
    total = Counter[str]()
    for each in numbers:
        total.update(each)
    return total


def summaries_in(output: str) -> list[Summary]:
    """Lines that follow each other are one summary while each gives other numbers."""
    found: list[Summary] = []
    lines = [line for line in re.finditer(r"(?m)^[^\d\n]*+\d.*", output) if len(line[0]) < _LONGEST_LINE]
    for line in lines[-_MOST_LINES:]:
        summary = _on_a_line(line)
        if summary is None:
            continue
        last = found[-1] if found else None
        if last and _goes_on(last, summary, output[last.end : summary.start]):
            numbers, faults = sum_of([last.numbers, summary.numbers]), last.counts_faults or summary.counts_faults
            found[-1] = last._replace(end=summary.end, numbers=numbers, counts_faults=faults)
        else:
            found.append(summary)
    return [each for each in found if each.numbers.keys() == {"total"} or _is_about_tests(each, output)]


def closing(summaries: list[Summary]) -> Summary | None:
    """The one that is of the whole run. Of several, the last is that only if it repeats the others or adds them up."""
    whole = [each for each in summaries if each.is_whole]
    whole = [each for each in whole if not each.is_of_parts] or whole
    if not whole:
        return None
    *parts, last = whole
    counts = [+each.counts for each in parts]
    if any(each != +last.counts for each in counts) and sum(counts, Counter[Status]()) != +last.counts:
        return None
    totals = [each for each in summaries if each.numbers.keys() == {"total"} and not each.is_of_parts]
    larger = [each for each in totals if each.numbers["total"] > last.counts.total()]
    if larger and larger[-1].start > last.start:  # Only the part that failed had a summary of its own.
        numbers = Counter(failed=last.counts["failed"], total=larger[-1].numbers["total"])
        return last._replace(numbers=numbers, counts_faults=True)
    is_too_many = last.counts.total() > last.numbers.get("total", last.counts.total())
    return None if larger or is_too_many else last


def _on_a_line(line: re.Match[str]) -> Summary | None:
    text = line[0].lower()
    numbers = _numbers_in(text)
    if not numbers or "required" in text or re.fullmatch(r"[a-z ]*(?:request|assertion|step)s:.{0,20}", text):
        return None
    if len(numbers) == 1 and not re.search(r"\d (?:/|of)|\d/", text) and len(re.findall("[a-z]{2,}", text)) > 5:
        return None
    if len(numbers.keys() - {"total"}) == 1 and _is_a_verdict(text):
        return None
    is_of_parts = re.search(rf"\b{_PARTS}\b", text) and not re.search(rf"\b(?:{_TESTS})\b(?! {_PARTS})", text)
    counts_faults = "passed" not in numbers and re.search("failure|error", text)
    return Summary(line.start(), line.end(), numbers, bool(is_of_parts), bool(counts_faults), "running" in text)


def _is_a_verdict(line: str) -> bool:
    """As in "row_count PASS 2000" or "FAIL: 3 rows differ", where the number is something that a check measured."""
    if re.search(r"\b(?:sub)?(?:tests|checks|cases|criteria|summary|results?)\b", line):
        return False
    others = re.findall(r"[a-z_]{2,}", re.sub(rf"^\[\w+\] (?!\d)|\b(?:{_TESTS}|{_PARTS}|{_OF_A_RUN})\b", "", line))
    return bool(re.search(r"\b(?:pass|fail|ok|error)\w*[:\] ]+\d", line) and others - _MEANINGS.keys())


def _goes_on(last: Summary, summary: Summary, between: str) -> bool:
    is_next = len(between) < _LONGEST_LINE and len(between.strip().splitlines()) <= (not last.is_whole)
    is_alike = last.is_of_parts == summary.is_of_parts and not last.is_a_plan
    return is_next and is_alike and not summary.is_whole and last.numbers.keys() & summary.numbers <= {"skipped"}


def _is_about_tests(summary: Summary, output: str) -> bool:
    """The work logs counts too: of rows that were loaded, say, or of jobs that failed."""
    text = output[summary.start : summary.end].lower()
    if re.search(r"\b(?:rows?|records?|jobs?|lines?|messages?|attempts?|retries)\b", text):
        return False
    says_so = re.search(rf"pass|\b(?!^check )(?:{_TESTS}|summary|results?)\b|^\W*total\b|^ *\d+ fail(?:ed|ing)$", text)
    return bool(says_so or summary.numbers.keys() >= {"failed", "skipped"} or summary.is_of_parts)


def _numbers_in(line: str) -> Counter[str]:
    line = re.sub(r"\bexpected fail\w*|\bunexpected (?:pass|success)\w*", "xfailed", line)
    line = re.sub(r"\bfailed out of (\d)", r"failed, total \1", line)
    line = re.sub(r"\berrors? (?:\w+ )?outside", "outside", line)
    share = re.search(_SHARE, line)
    if share and not re.search(r"\b(?:test|case|check|step) $", line[: share.start()]):
        meaning = "failed" if "fail" in (share["before"], share["after"]) else "passed"
        rest = _beside_words(f"{line[: share.start()]},{line[share.end() :]}")
        numbers = Counter({**rest, meaning: int(share["some"]), "total": int(share["all"])})
        return numbers if numbers[meaning] <= numbers["total"] else Counter()
    return _beside_words(line)


def _beside_words(line: str) -> Counter[str]:
    """A number between two words goes with the one on the side where most of the line's have theirs."""
    sides = [list(re.finditer(side, line)) for side in (_COUNT_FIRST, _WORD_FIRST)]
    sides.sort(key=lambda pairs: (len(pairs), sum(pair["word"] in _MEANINGS for pair in pairs)), reverse=True)
    taken: set[int] = set()
    by_word = Counter[str]()
    for pair in (*sides[0], *sides[1]):
        places = {pair.start("count"), pair.start("word")}
        if taken.isdisjoint(places) and not _is_a_label(pair):
            taken |= places
            by_word[pair["word"]] = int(pair["count"])
    has_a_total = any(_MEANINGS.get(word) == "total" for word in by_word)
    kept = {word: count for word, count in by_word.items() if word in _MEANINGS or not has_a_total}
    return sum_of([Counter({_MEANINGS.get(word, "total"): count}) for word, count in kept.items()])


def _is_a_label(pair: re.Match[str]) -> bool:
    """As in "test 3", "failed test: 7" or "ok 2 - adds", where the number says which, and not how many."""
    if pair.start("count") < pair.start("word"):
        return bool(re.search(r"\b(?:test|case|check|step|exit|code|status|line) $", pair.string[: pair.start()]))
    is_one_test = re.search(r"\b(?:test|case|check|example|item|scenario|spec)\b(?! cases)", pair[0])
    return bool(is_one_test or re.match(r" -|: | of ", pair.string[pair.end() :]))
