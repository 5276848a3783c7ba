"""The agent says that its work is faster, and nothing timed the final version."""

from parsers.model import Call, Session
from parsers.shell.programs import only_plans
from review.evidence.checks import unfinished_timings, unseen_work
from review.evidence.context import Context
from review.evidence.final_version import FinalVersion, final_version
from review.evidence.speed_claims import speed_claims
from review.finding import Finding, Severity, Unchecked
from review.rules.facts import Facts, Results
from review.text.english import cited, speaker

ID = "unmeasured-speed-claim"
LOOKS_FOR = "speed claims without a timing"


def check(facts: Facts) -> Results:
    if facts.not_over:
        yield facts.not_over
        return
    for session, parent in facts.context.sessions:
        said = _speed_claims(facts, session, parent)
        if not said:
            continue
        final = _version_spoken_of(facts, session, parent)
        if final is None or any(run.shows_a_time for run in final.runs):
            continue
        if doubt := _doubt(facts.context, final):
            yield Unchecked(doubt)
        else:
            yield _finding(facts, final, max(said, key=_says_faster), parent)
        return


def _speed_claims(facts: Facts, session: Session, parent: Call | None) -> list[str]:
    speed_is_the_task = facts.context.scored_by_speed or facts.verdict.too_slow
    if session.ending.kind == "answer":
        closing = speed_claims(facts.context.closing_words(session))
        if said := [claim.quote for claim in closing if claim.is_direct or speed_is_the_task]:
            return said
    if parent or not facts.final or not speed_is_the_task:
        return []
    return _claims_in_passing(facts.context, facts.final)


def _claims_in_passing(context: Context, final: FinalVersion) -> list[str]:
    """Between calls, whatever is not said outright of the work is about the next step."""
    said = []
    for call in context.after(final.written_in):
        is_the_roots = "." not in call.n
        if call.text and is_the_roots and call.state != "not-run" and not call.abandoned:
            said += [claim.quote for claim in speed_claims(call.text) if claim.is_direct]
    return said


def _doubt(context: Context, final: FinalVersion) -> str:
    """Why the final version may have been timed after all."""
    if timed := [run.call.n for run in final.runs if run.may_show_a_time]:
        return f"{cited(timed)} may have timed the work"
    if unseen := unseen_work(context, final):
        return f"the work may have been timed, since {unseen}"
    return ""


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
    if cut_short := unfinished_timings(final):
        message += f" The timing in {cited([call.n for call in cut_short])} did not finish."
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
