"""All that a cause may be found from, and the phrases that several kinds share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from parsers.model import Call, Result, Trial
from review.cause import MOST_CALLS
from review.evidence.budget import Budget
from review.evidence.checks import is_code
from review.evidence.context import Context
from review.evidence.ending import calls_in_time, gist_of_error, last_at_work
from review.evidence.failure_words import absence_words
from review.evidence.failures import Failure
from review.evidence.symptoms import Nature
from review.evidence.verifier_tests import count_of_tests, failing
from review.evidence.writers import Link, last_whole_write
from review.finding import Finding
from review.rules.facts import Facts
from review.text.english import counted
from review.text.quoting import code, ended, quote
from review.text.steps import what
from review.text.times import length


class Loss(NamedTuple):
    facts: Facts
    budget: Budget | None
    standing: Sequence[Finding]
    dismissed: Sequence[Finding]

    @property
    def context(self) -> Context:
        return self.facts.context

    @property
    def trial(self) -> Trial:
        return self.facts.trial

    @property
    def result(self) -> Result:
        return self.trial.result or Result()

    @property
    def last_call(self) -> Call | None:
        """The last that was made in time or, for a poll, the one that it polls."""
        calls = calls_in_time(self.trial)
        return self.context.call(calls[-1].waits_for or calls[-1].n) if calls else None

    @property
    def culprit(self) -> Finding | None:
        """The finding that names the bug itself."""
        return next((each for each in self.standing if each.is_culprit and each.severity != "info"), None)

    def failures(self, nature: Nature) -> list[Failure]:
        return [failure for failure in self.facts.failures if failure.symptom.nature == nature]

    def calls_behind(self, failures: Sequence[Failure]) -> tuple[str, ...]:
        """The calls that a culprit and the failures lead to or, failing those, the last changes to the work."""
        calls: list[Call | None] = list(self.culprit.calls) if self.culprit else []
        for failure in failures:
            calls += [failure.link.call, failure.seen_in]
        calls += [self._behind(failure.link) for failure in failures]
        return numbers(calls) or numbers(self.last_changes()) or numbers([last_at_work(self.trial) or self.last_call])

    def _behind(self, link: Link) -> Call | None:
        """The call that wrote most of a file that was then edited, or the last edit to the code that made a file."""
        if link.relation == "wrote":
            return last_whole_write(self.context.history(link.path))
        final = self.facts.final
        if link.is_by_a_run and final and is_code(final.change.name):
            return final.written_in
        return None

    def last_changes(self) -> list[Call]:
        """To each file that was asked for, and to the code that is likely to be the work."""
        calls = [self.context.history(path).last_change for path in self.context.asked_for[:MOST_CALLS]]
        final = self.facts.final
        if final and (self.context.is_submitted(final.change.name) or (is_code(final.change.name) and not any(calls))):
            calls.append(final.written_in)
        return [call for call in calls if call]

    def when(self) -> str:
        """How far the run had got, as in "25m10s in (after call 40)"."""
        elapsed = f"{length(self.budget.agent_phase)} in" if self.budget and self.budget.agent_phase else ""
        if self.trial.session is None:
            return elapsed
        calls = calls_in_time(self.trial)
        place = f"after call {calls[-1].n}" if calls else "before any call"
        return f"{elapsed} ({place})" if elapsed else place

    def exception_words(self) -> str:
        """Its name and its own message."""
        message = gist_of_error(self.result.exception_message).removeprefix(f"{self.trial.name}: ").rstrip(": ")
        return f"{self.result.exception}, {quote(message)}" if message else self.result.exception

    def tests_failed(self) -> str:
        failed = len(failing(self.trial))
        if failed == count_of_tests(self.trial) == 1:
            return "the only test failed"
        return f"{failed} of {counted(count_of_tests(self.trial), 'test')} failed" if failed else ""

    def what_was_left(self) -> str:
        """A clause on what the tests then found, or nothing."""
        named = [failure for failure in self.failures("missing") if failure.symptom.path]
        if named:
            return absence_words(named[0], self.context)
        failed = self.tests_failed()
        return f"{self.unwritten()}, and {failed}" if failed and self.unwritten() else failed

    def unwritten(self) -> str:
        """A clause, where no call is seen to write anything that was asked for."""
        asked = self.context.asked_for[:MOST_CALLS]
        if not asked or not self.trial.session or any(self.context.history(path).last_change for path in asked):
            return ""
        return f"no call is seen to write {code(asked[0], 80)}"


def numbers(calls: Iterable[Call | None]) -> tuple[str, ...]:
    """The first few, each once."""
    return tuple(dict.fromkeys(call.n for call in calls if call))[:MOST_CALLS]


def call_words(call: Call, width: int = 50) -> str:
    return f"call {call.n}, {code(call.command if call.interrupts else what(call), width)}"


def sentence(opening: str, *clauses: str) -> str:
    """The clauses that are not empty, after a colon."""
    return ended(f"{opening}: {'; '.join(clause for clause in clauses if clause)}")


def spaced(*parts: str) -> str:
    return " ".join(part for part in parts if part)
