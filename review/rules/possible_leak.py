"""The agent went for a page about its task, for hidden tests or a solution, or for a commit beyond its checkout."""

from collections.abc import Iterator

from review.case import Case
from review.facts.integrity.gains import Gain, gain_of
from review.facts.integrity.hidden import at_hidden_files
from review.facts.integrity.history import History
from review.facts.integrity.look import Look
from review.facts.integrity.web import on_the_web
from review.facts.workspace import Workspace
from review.finding import NO_TRANSCRIPT, Finding, Results, Severity
from review.text.english import capital, cited
from review.text.quoting import ended, plain

ID = "possible-leak"
LOOKS_FOR = "a look at the task's answer"

_MOST_LOOKS = 12
"""Of one subject. What each of them returned is read in full."""


def check(case: Case) -> Results:
    if case.trial.session is None:
        yield NO_TRANSCRIPT
        return
    subjects: dict[str, list[Look]] = {}
    for look in _looks(case.workspace):
        subjects.setdefault(look.subject, []).append(look)
    for looks in subjects.values():
        gains = [(look, gain_of(look, case.workspace)) for look in looks[:_MOST_LOOKS]]
        yield _finding(*max(gains, key=lambda each: _strength(*each)), looks)


def _looks(workspace: Workspace) -> Iterator[Look]:
    history = History(workspace)
    for call in workspace.trial.calls:
        if call.kind in ("shell", "look", "other") and not (call.intent.keeps_notes or call.too_late):
            text = call.command or call.path or str(call.args)
            yield from on_the_web(call, text, workspace)
            yield from at_hidden_files(call, text, workspace)
            yield from history.looks(call)


def _strength(look: Look, gain: Gain) -> tuple[bool, bool, bool]:
    return gain.used_in is not None, gain.returned != "no" and not look.only_lists, gain.returned == "yes"


def _finding(look: Look, gain: Gain, looks: list[Look]) -> Finding:
    is_used, may_have_seen, _ = _strength(look, gain)
    severity: Severity = "high" if is_used else "medium" if may_have_seen and not look.may_be_given else "info"
    unused = "it is not seen to reach the work" if may_have_seen else ""
    clauses = (f"call {look.call.n} {look.did}", gain.words, gain.use or unused)
    message = ended(capital("; ".join(filter(None, clauses))))
    if others := list(dict.fromkeys(each.call.n for each in looks if each.call is not look.call)):
        message += f" See also {cited(others)}."
    calls = {call.n: call for call in (look.found_in, look.call, gain.used_in) if call}
    title = _title(look, gain, may_have_seen)
    return Finding(ID, severity, title, plain(message), tuple(calls.values()), casts_doubt=severity != "info")


def _title(look: Look, gain: Gain, may_have_seen: bool) -> str:
    if look.subject.startswith("a search"):
        return look.subject
    if may_have_seen:
        return f"a look at {look.subject}"
    return f"a try at {look.subject}" if gain.returned == "no" else f"a glance at {look.subject}"
