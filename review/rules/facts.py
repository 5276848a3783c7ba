"""All that a rule may look at."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from parsers.model import Trial
from review.evidence.context import Context
from review.evidence.failures import Failure, failures_of
from review.evidence.final_version import FinalVersion, final_version
from review.evidence.follow_ups import FollowUp, find_follow_ups
from review.evidence.verifier_tests import failing
from review.finding import Finding, NotApplicable, Unchecked
from review.sql import SqlAnalysis
from review.verdict.judge import judge
from review.verdict.verdict import Verdict

if TYPE_CHECKING:
    from review.sql import Measurement

Results = Iterator[Finding | Unchecked | NotApplicable]
NO_TRANSCRIPT = Unchecked("there is no transcript")
STILL_RUNNING = Unchecked("the trial is still running")


class Facts(NamedTuple):
    context: Context
    verdict: Verdict
    """By the files alone: a reviewer's overruling doesn't change what the rules find."""
    follow_ups: dict[str, FollowUp | None]
    final: FinalVersion | None
    sql: SqlAnalysis | None
    failures: tuple[Failure, ...] = ()

    @property
    def trial(self) -> Trial:
        return self.context.trial

    @property
    def not_over(self) -> Unchecked | None:
        """Why the agent's closing words can't be judged yet, if they can't."""
        session = self.trial.session
        if session is None:
            return NO_TRANSCRIPT
        if self.trial.running and session.ending.kind != "answer":
            return STILL_RUNNING
        return None

    @property
    def transcript(self) -> tuple[str, ...]:
        """The transcript's name, for citing."""
        return (self.trial.transcript.name,) if self.trial.transcript else ()


def gather_facts(context: Context, sql: SqlAnalysis | None, measurement: "Measurement | None") -> Facts:
    session = context.trial.session
    final = final_version(context, session) if session else None
    verdict = judge(context, final, sql, measurement)
    has_failures = verdict.actual != "PASS" or failing(context.trial)
    return Facts(context, verdict, find_follow_ups(context), final, sql, failures_of(context) if has_failures else ())
