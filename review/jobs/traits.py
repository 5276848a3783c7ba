"""What a trial has that others may share: the stuff from which signs are picked."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from parsers.model import Message, Session
from review.text.quoting import code, fits, plain

if TYPE_CHECKING:
    from review.review import Review

Kind = Literal["reply", "input", "sql", "file", "finding", "tool", "config", "value", "test"]
"""Of two signs that are equally clear, the earlier kind says more."""

NO_INPUT_TOKENS = "its last reply records no input tokens"

_MOST_TESTS = 40
_MOST_VALUES = 5
_LONGEST_VALUE = 120
_TOO_SHORT_TO_TELL = 8
_MOST_FILES = 60
_A_LONG_REPLY = 30.0
_SCRATCH = ("/tmp/", "/var/tmp/", "/dev/")


class Trait(NamedTuple):
    kind: Kind
    words: str
    """The same in every trial that has it. What stands between backticks is code."""

    @property
    def name(self) -> str:
        return plain(self.words)


def of_sql(kind: str) -> Trait:
    return Trait("sql", f"SQL: {kind}")


def of_a_file(path: str) -> Trait:
    return Trait("file", f"changed {code(path, 200)}")


def traits_in(review: "Review") -> tuple[Trait, ...]:
    """Those that a row has no other field for."""
    return tuple(dict.fromkeys([*_of_the_tests(review), *_of_the_work(review), *_of_the_end(review.trial.session)]))


def _of_the_tests(review: "Review") -> Iterator[Trait]:
    for test in review.case.tests.failed[:_MOST_TESTS]:
        if test.name:
            yield Trait("test", f"{code(test.name, 90)} failed")
    for failure in review.failures[:_MOST_VALUES]:
        expected, got = failure.symptom.expected, failure.symptom.got
        if failure.tests and expected and got and fits(got, _LONGEST_VALUE) and "..." not in got:
            instead = f", not {code(expected)}" if len(got + expected) < _TOO_SHORT_TO_TELL else ""
            yield Trait("value", f"{code(failure.tests[0].name, 90)} got {code(got, _LONGEST_VALUE)}{instead}")


def _of_the_work(review: "Review") -> Iterator[Trait]:
    case = review.case
    if lost := case.trail.lost_input:
        yield Trait("input", f"{code(lost.name)} went missing")
    if case.sql and not case.sql.stand_in:
        yield from (of_sql(difference.kind) for difference in case.sql.differences)
    changed = [path for path, file in case.workspace.files.items() if file.last_change]
    kept = [path for path in changed if not path.startswith(_SCRATCH)][-_MOST_FILES:]
    yield from map(of_a_file, kept)


def _of_the_end(session: Session | None) -> Iterator[Trait]:
    if session is None or session.ending.usage is None or session.ending.made_calls:
        return
    if session.ends_unmetered:
        yield Trait("reply", NO_INPUT_TOKENS)
    last = next((step for step in reversed(session.steps) if step.response.seconds is not None), None)
    is_the_end = isinstance(last, Message) and last.at == session.ending.at and last.response.timing == "measured"
    if last and is_the_end and (seconds := last.response.seconds or 0) >= _A_LONG_REPLY:
        yield Trait("reply", f"its last reply ended after {seconds:.0f} s")
