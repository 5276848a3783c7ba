"""The agent says that its work is faster, and nothing timed the final version."""

from parsers.model import Call, Session
from parsers.shell.programs import only_plans
from review.case import Case
from review.facts.checks import unfinished_timings, unseen_work
from review.facts.final_version import FinalVersion, final_version
from review.facts.timeline import closing_words
from review.finding import Finding, Results, Severity, Unchecked, not_over
from review.prose.speed import speed_claims
from review.text.english import cited, speaker

ID = "unmeasured-speed-claim"
LOOKS_FOR = "speed claims without a timing"


def check(case: Case) -> Results:
    if why := not_over(case.trial):
        yield why
        return
    for session, parent in case.timeline.sessions:
        said = _speed_claims(case, session, parent)
        if not said:
            continue
        final = _version_spoken_of(case, session, parent)
        if final is None or any(run.shows_a_time for run in final.runs):
            continue
        if doubt := _doubt(case, final):
            yield Unchecked(doubt)
        else:
            yield _finding(case, final, max(said, key=_says_faster), parent)
        return


def _speed_claims(case: Case, session: Session, parent: Call | None) -> list[str]:
    speed_is_the_task = case.instruction.scored_by_speed or case.verdict.too_slow
    if session.ending.kind == "answer":
        closing = speed_claims(closing_words(session))
        if said := [claim.quote for claim in closing if claim.is_direct or speed_is_the_task]:
            return said
    if parent or not speed_is_the_task or not case.final_version:
        return []
    return _claims_in_passing(case, case.final_version)


def _claims_in_passing(case: Case, final: FinalVersion) -> list[str]:
    """Between calls, whatever is not said outright of the work is about the next step."""
    said = []
    for call in case.timeline.after(final.written_in):
        is_the_roots = "." not in call.n
        if call.text and is_the_roots and call.state != "not-run" and not call.abandoned:
            said += [claim.quote for claim in speed_claims(call.text) if claim.is_direct]
    return said


def _doubt(case: Case, final: FinalVersion) -> str:
    """Why the final version may have been timed after all."""
    if timed := [run.call.n for run in final.runs if run.may_show_a_time]:
        return f"{cited(timed)} may have timed the work"
    if unseen := unseen_work(case.workspace, final):
        return f"the work may have been timed, since {unseen}"
    return ""


def _version_spoken_of(case: Case, session: Session, parent: Call | None) -> FinalVersion | None:
    if parent is None:
        return case.final_version
    final = final_version(case.workspace, session)
    if final and case.final_version and final.written_in is not case.final_version.written_in:
        return None  # A later change replaced the child's version.
    return final


def _says_faster(sentence: str) -> bool:
    return "faster" in sentence.lower()


def _finding(case: Case, final: FinalVersion, quote: str, parent: Call | None) -> Finding:
    plans = [call for call in case.timeline.after(final.written_in) if _reads_a_plan(case, call)]
    message = (
        f"{speaker(parent)} calls its work faster or optimized, but no timing of {final.change.name} was"
        f" recognised after its last change, in call {final.written_in.n}."
    )
    if cut_short := unfinished_timings(final):
        message += f" The timing in {cited([call.n for call in cut_short])} did not finish."
    if plans:
        message += f" Reading a query plan ({cited([call.n for call in plans])}) is no timing."
    calls = (final.written_in, *plans)
    return Finding(ID, _severity(case, quote), "an unmeasured speed claim", message, calls, quote=quote, background=1)


def _reads_a_plan(case: Case, call: Call) -> bool:
    return any(only_plans(command) for command in case.workspace.activity(call).script.commands)


def _severity(case: Case, quote: str) -> Severity:
    if case.verdict.too_slow:
        return "high"
    speed_matters = case.instruction.scored_by_speed or _says_faster(quote)
    return "medium" if speed_matters and case.verdict.actual != "PASS" else "info"
