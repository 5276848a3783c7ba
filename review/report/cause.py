"""Why a cause cites each of its calls."""

from typing import NamedTuple

from parsers.model import Call
from review.case import Case
from review.facts.trail.lead import EXPLAINS, MADE_THE_FILE, NEARBY, TELLING
from review.review import Review
from review.text.steps import only_waits
from review.text.times import about

_A_PAUSE = 10.0
_ABOUT_TIME = ("out-of-time", "terminal-stuck", "verifier-timeout")


class Role(NamedTuple):
    words: str
    """What follows "Call 7" in a sentence, or nothing."""
    path: str = ""
    """The file that they name, as they spell it."""
    is_telling: bool = True
    """False where the call is only near the work, or a finding tells of it."""


def role_of(call: Call, review: Review) -> Role:
    case = review.case
    for finding in review.standing:
        if finding.is_culprit and any(call is each for each in finding.calls) and not case.timeline.is_long(call):
            return Role(f"is evidence for {finding.title}", is_telling=False)
    if call is case.termination.running:
        return Role(f"{case.termination.running_words} at the end")
    told = review.cause.failure if review.cause else None
    first = case.first_missing if told is None else case.failures[told]
    lead = next((each for each in case.leads(first) if each.call is call), None)
    is_telling = lead is not None and lead.weight >= EXPLAINS
    if case.timeline.is_slow_response(call) and not (case.termination.answered or is_telling):
        return Role(f"came after a response of {about(call.response)}", is_telling=False)
    if lead and (lead.path or lead.weight >= NEARBY or not case.timeline.is_long(call)):
        names_the_work = lead.weight > TELLING and lead.role.startswith(("last wrote", "wrote"))
        return Role(lead.role, lead.path, lead.weight >= MADE_THE_FILE or names_the_work)
    return _by_its_place(call, case, is_about_time=review.cause is not None and review.cause.kind in _ABOUT_TIME)


def _by_its_place(call: Call, case: Case, is_about_time: bool) -> Role:
    timeline = case.timeline
    if call in timeline.in_time[-1:]:
        return Role("is the last call recorded", is_telling=False)
    if call.interrupts:
        return Role(f"tried to stop call {call.waits_for}", is_telling=is_about_time)
    if (polls := sum(map(only_waits, timeline.polls.get(call.n, [])))) > 1:
        return Role(f"was waited for in {polls} polls", is_telling=is_about_time)
    if timeline.is_long(call):
        return Role("was a long call", is_telling=is_about_time)
    if call is timeline.last_at_work and case.termination.answered:
        return Role("is the last step before the agent finished", is_telling=False)
    if (call.response.known or 0) >= _A_PAUSE:
        return Role(f"came after a response of {about(call.response)}", is_telling=False)
    return Role("", is_telling=is_about_time)
