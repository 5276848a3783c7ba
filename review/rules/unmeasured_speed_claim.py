"""The agent says that its work is faster, and nothing timed the final version."""

import re

from parsers.model import Call, Session
from parsers.shell.programs import only_plans
from review.evidence.checks import hides_calls, timings
from review.evidence.claims import CLAIMS_SPEED, claims
from review.evidence.context import Context
from review.evidence.final_version import FinalVersion, final_version
from review.finding import Finding, Severity, Unchecked
from review.rules.facts import Facts, Results
from review.text.english import cited, speaker

ID = "unmeasured-speed-claim"
LOOKS_FOR = "speed claims without a timing"

_CLAIMS_IN_PASSING = re.compile(r"\b(?:is|runs|now|be)(?: \w+){0,2} (?:faster|optimi[sz]ed)\b", re.I)
"""Between calls, "the optimized query" is only a name for it."""


def check(facts: Facts) -> Results:
    if facts.not_over:
        yield facts.not_over
        return
    for session, parent in facts.context.sessions:
        said = _speed_claims(facts, session, parent)
        if not said:
            continue
        final = _version_spoken_of(facts, session, parent)
        if final is None or timings(final):
            continue
        if hides_calls(facts.context):
            yield Unchecked("a subagent's calls are not in the files, and may have timed it")
        else:
            yield _finding(facts, final, max(said, key=_says_faster), parent)
        return


def _speed_claims(facts: Facts, session: Session, parent: Call | None) -> list[str]:
    said = claims(CLAIMS_SPEED, facts.context.closing_words(session))
    if said or parent or not facts.final:
        return said
    for call in facts.context.after(facts.final.written_in):
        is_the_roots = "." not in call.n
        if call.text and is_the_roots:
            said += claims(_CLAIMS_IN_PASSING, call.text)
    return said


def _version_spoken_of(facts: Facts, session: Session, parent: Call | None) -> FinalVersion | None:
    if parent is None:
        return facts.final
    final = final_version(facts.context, session)
    if final and facts.final and final.written_in is not facts.final.written_in:
        return None  # A later change replaced the child's version.
    return final


def _says_faster(sentence: str) -> bool:
    return "faster" in sentence.lower()


def _finding(facts: Facts, final: FinalVersion, quote: str, parent: Call | None) -> Finding:
    plans = [call for call in facts.context.after(final.written_in) if _reads_a_plan(facts.context, call)]
    message = (
        f"{speaker(parent)} calls its work faster or optimized, but nothing timed {final.change.name} after its last"
        f" change, in call {final.written_in.n}."
    )
    if plans:
        message += f" Reading a query plan ({cited([call.n for call in plans])}) is no timing."
    calls = (final.written_in, *plans)
    return Finding(ID, _severity(facts, quote), "an unmeasured speed claim", message, calls, quote=quote, background=1)


def _reads_a_plan(context: Context, call: Call) -> bool:
    if "explain" not in call.command.lower():
        return False
    return any(only_plans(command) for command in context.activity(call).script.commands)


def _severity(facts: Facts, quote: str) -> Severity:
    if facts.verdict.too_slow:
        return "high"
    speed_matters = facts.context.scored_by_speed or _says_faster(quote)
    return "medium" if speed_matters and facts.verdict.actual != "PASS" else "info"
