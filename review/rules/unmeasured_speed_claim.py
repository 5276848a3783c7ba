"""The agent says that its work is faster, and nothing timed the final version."""

import re

from parsers.shell.programs import only_plans
from review.evidence.checks import hides_calls, timings
from review.evidence.claims import CLAIMS_SPEED, claims
from review.evidence.final_version import FinalVersion, final_version
from review.finding import Finding, Severity, Unchecked
from review.rules.facts import Case, Results
from review.text.english import cited

ID = "unmeasured-speed-claim"
LOOKS_FOR = "speed claims without a timing"

_CLAIMS_IN_PASSING = re.compile(r"\b(?:is|runs|now|be)(?: \w+){0,2} (?:faster|optimi[sz]ed)\b", re.I)
"""Between calls, "the optimized query" is only a name for it."""


def check(case: Case) -> Results:
    context = case.context
    if case.not_over:
        yield case.not_over
        return
    for session, parent in context.sessions:
        said = claims(CLAIMS_SPEED, context.closing_words(session))
        if not said and not parent and case.final:
            later = (call.text for call in context.after(case.final.written_in) if call.text and "." not in call.n)
            said = [sentence for text in later for sentence in claims(_CLAIMS_IN_PASSING, text)]
        final = (final_version(context, session) if parent else case.final) if said else None
        if final is None or timings(final):
            continue
        if parent and case.final and final.written_in is not case.final.written_in:
            continue  # A later change replaced the child's version.
        if hides_calls(context):
            yield Unchecked("a subagent's calls are not in the files, and may have timed it")
            return
        quote = max(said, key=lambda sentence: "faster" in sentence.lower())
        yield _finding(case, final, quote, f"The subagent of call {parent.n}" if parent else "The agent")
        return


def _finding(case: Case, final: FinalVersion, quote: str, who: str) -> Finding:
    context = case.context
    plans = [
        call
        for call in context.after(final.written_in)
        if "explain" in call.command.lower() and any(map(only_plans, context.activity(call).script.commands))
    ]
    message = f"{who} calls its work faster or optimized, but nothing timed {final.change.name} after its last change,"
    message += f" in call {final.written_in.n}."
    message += f" Reading a query plan ({cited([call.n for call in plans])}) is no timing." if plans else ""
    severity: Severity = "medium"
    if case.verdict.too_slow:
        severity = "high"
    elif case.verdict.actual == "PASS" or not (context.scored_by_speed or "faster" in quote.lower()):
        severity = "info"
    return Finding(
        ID, severity, "an unmeasured speed claim", message, (final.written_in, *plans), quote=quote, background=1
    )
