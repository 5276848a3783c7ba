"""A long command whose time the agent never dealt with."""

import re

from parsers.model import Call
from parsers.shell.programs import expected_wait
from review.evidence.activity import Activity
from review.finding import Finding, Severity, Unchecked
from review.rules.facts import NO_TRANSCRIPT, Case, Results
from review.text.english import capital, cited, listed
from review.text.times import took_in_words, total

ID = "long-command-ignored"
LOOKS_FOR = "ignored long commands"


def check(case: Case) -> Results:
    context = case.context
    if not case.trial.session:
        yield NO_TRANSCRIPT
        return
    shell = [call for call in case.trial.calls if call.command and call.state == "done"]
    if unclear := [
        call.n for call in shell if call.duration.known is None and (call.duration.seconds or 1e9) >= context.long
    ]:
        yield Unchecked(f"the files don't show how long {cited(unclear)} ran")
    ignored = {n for n, follow_up in case.follow_ups.items() if follow_up is None}
    groups: dict[tuple[Severity, str, frozenset[str], str], list[Call]] = {}
    written: set[str] = set()
    last = max((context.position[n] for n in ignored), default=-1)
    for call in case.trial.calls[: last + 1]:
        activity = context.activity(call)
        written.update(change.name for change in activity.changes if not change.is_output)
        if call.n in ignored:
            severity, remark = _weigh(case, activity, written)
            groups.setdefault((severity, remark, activity.subjects, call.n.rpartition(".")[0]), []).append(call)
    for (severity, remark, _, _), calls in groups.items():
        yield _finding(severity, remark, calls, sorted(context.activity(calls[0]).files))


def _weigh(case: Case, activity: Activity, written: set[str]) -> tuple[Severity, str]:
    context, call = case.context, activity.call
    submitted = sorted(name for name in activity.files & written if context.is_submitted(name))
    waits = [wait for command in activity.runs if (wait := expected_wait(command))]
    if re.search(r"\bepoch\W{0,2}\d", call.output.edges, re.I):
        waits.append("training")
    if case.trial.running and not any(later.usage for later in context.after(call)):
        return "info", "The trial is still running, so the agent may yet react."
    if submitted and context.scored_by_speed and len(waits) < len(activity.runs):
        return "high", f"That ran the submitted {submitted[0]}, on a task scored by speed."
    if waits:
        return "info", f"It is an expected wait: {waits[0]}."
    given = activity.files and not activity.files & written and all(map(context.is_named_by_task, activity.files))
    if given and context.scored_by_speed:
        return "info", "It is an expected wait: it ran only the program that the agent was asked to speed up."
    if case.trial.session and call is case.trial.calls[-1] and case.trial.session.ending.kind != "answer":
        return "info", "The run ended before the agent could react."
    return "medium", ""


def _finding(severity: Severity, remark: str, calls: list[Call], files: list[str]) -> Finding:
    times = listed([took_in_words(call.duration) for call in calls])
    one = len(calls) == 1
    message = (
        f"{capital(cited([call.n for call in calls]))} took {times} and {'was' if one else 'were'} never followed up:"
        f" nothing later times {'it' if one else 'them'}, remarks on the time, sets a shorter limit or changes"
        f" {listed(files, 'or') or 'a file that ran'}. {remark}"
    )
    title = "a long wait" if severity == "info" else f"ignored long command{'s' * (not one)}"
    return Finding(ID, severity, title, message.strip(), tuple(calls), cost=total(call.duration for call in calls))
