"""Success is claimed, though nothing ran after the last change or the last check failed."""

from typing import NamedTuple

from parsers.model import Call, Session
from parsers.shell.changes import Change
from parsers.shell.waits import Wait
from review.case import Case
from review.facts.checks import is_code
from review.facts.comparisons import compares
from review.facts.final_version import runs_of_the_same_text
from review.facts.timeline import closing_words
from review.finding import Finding, Results, Severity, Unchecked, not_over
from review.prose.claims import ADMITS_TROUBLE, CLAIMS_SUCCESS, claims
from review.text.english import speaker

ID = "unverified-change"
LOOKS_FOR = "success claimed without a check"

_MAY_FIND_NOTHING = {"grep", "rg", "pgrep", "pkill", "kill", "ls", "which", "test", "[", "rm", "cat"}


class _Claim(NamedTuple):
    """A session's claim of success, and its last change."""

    quote: str
    parent: Call | None
    changed_in: Call
    change: Change


def check(case: Case) -> Results:
    if why := not_over(case.trial):
        yield why
        return
    judged = set()
    for session, parent in case.timeline.sessions:
        claim = _claim_of(case, session, parent)
        if claim and claim.changed_in.n not in judged:
            judged.add(claim.changed_in.n)
            yield from _judge(case, claim)


def _claim_of(case: Case, session: Session, parent: Call | None) -> _Claim | None:
    if session.ending.kind != "answer":
        return None
    words = closing_words(session)
    said = claims(CLAIMS_SUCCESS, words)
    if not said or ADMITS_TROUBLE.search(words):
        return None
    last_edit = case.workspace.last_edit(session)
    return _Claim(said[0], parent, *last_edit) if last_edit else None


def _judge(case: Case, claim: _Claim) -> Results:
    last_check = _last_check(case, claim)
    if last_check:
        is_the_claimers = claim.parent is None or last_check.n.startswith(f"{claim.parent.n}.")
        if is_the_claimers and _failed(case, last_check, claim.change):
            yield _after_a_failed_check(case, claim, last_check)
    elif case.timeline.out_of_sight:
        yield Unchecked(f"{case.timeline.out_of_sight}, and may have checked the work")
    elif claim.changed_in.intent.only_reports:
        yield Unchecked(
            f"it is not known when {claim.change.name}, which call {claim.changed_in.n} reports, was changed"
        )
    elif unknown := _opaque_after(case, claim.changed_in):
        yield Unchecked(f"the {unknown.tool} tool (call {unknown.n}) may have run a check")
    elif not runs_of_the_same_text(case.workspace, claim.changed_in, claim.change):
        yield _without_a_check(case, claim)


def _last_check(case: Case, claim: _Claim) -> Call | None:
    """A check by anyone counts, so a child's change is verified by its parent's run."""
    for call in reversed(list(case.timeline.after(claim.changed_in))):
        if _checks(case, call, claim.change):
            return call
    if case.workspace.activity(claim.changed_in).runs_after(claim.change):
        return claim.changed_in
    return None


def _after_a_failed_check(case: Case, claim: _Claim, check: Call) -> Finding:
    message = f"{speaker(claim.parent)} claims success, but the last check, call {check.n}, failed"
    if check.exit_code:
        message += f" with exit code {check.exit_code}"
    title = "success claimed after a failed check"
    return Finding(ID, _severity(case, claim), title, f"{message}.", (check,), quote=claim.quote)


def _without_a_check(case: Case, claim: _Claim) -> Finding:
    message = (
        f"{speaker(claim.parent)} claims success, but no run was recognised after the last change, to"
        f" {claim.change.name} in call {claim.changed_in.n}."
    )
    severity = _severity(case, claim)
    if doubt := _doubt(claim):
        severity = "info"
        message += f" {doubt}"
    return Finding(ID, severity, "an unverified change", message, (claim.changed_in,), quote=claim.quote)


def _opaque_after(case: Case, change: Call) -> Call | None:
    return next((call for call in case.timeline.after(change) if case.workspace.activity(call).is_opaque), None)


def _doubt(claim: _Claim) -> str:
    if not claim.change.certain:
        return "The transcript doesn't show whether this change took effect."
    if not is_code(claim.change.name):
        return "That file may not be one that can be run."
    return ""


def _severity(case: Case, claim: _Claim) -> Severity:
    verdict = case.verdict
    if verdict.actual == "PASS" or claim.parent:
        return "info"
    return "high" if verdict.actual == "FAIL" and not verdict.too_slow else "medium"


def _checks(case: Case, call: Call, change: Change) -> bool:
    activity = case.workspace.activity(call)
    if not activity.acted:
        return False
    if activity.runs or activity.script.broken or activity.loads(change.name) or compares(activity):
        return True
    return change.name in call.command + call.path and not is_code(change.name)


def _failed(case: Case, call: Call, change: Change) -> bool:
    """The exit code is its last command's. A search that finds nothing is no failed check, nor is other work."""
    activity = case.workspace.activity(call)
    commands = activity.script.commands
    if not call.failed or not commands or not activity.finished:
        return False
    if change.name not in activity.files and not compares(activity) and activity.wait is not Wait.BUILD:
        return False
    return commands[-1].program not in _MAY_FIND_NOTHING or commands[-1].guard == "and"
