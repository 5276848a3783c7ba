"""What went right: whether the agent checked and timed its work, and which harness mechanisms fired.

That tells what the agent did, not that its check was a good one, so a report says only which call ran what.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from parsers.model import Call, Message
from parsers.shell.changes import was_refused
from parsers.shell.waits import Wait
from parsers.wording import Wording
from review.facts.activity import Activity, has_name
from review.facts.comparisons import compares, decides_exit_code, shows_a_failure
from review.facts.final_version import FinalVersion
from review.facts.workspace import MOST_ASKED, Workspace
from review.prose.claims import prose_of
from review.prose.messages import BY_A_GUARD, ONLY_INFORMS
from review.text.english import cited, counted
from review.text.gaps import lacking
from review.text.quoting import quote

_CODE = re.compile(r"\.(?:sql|py|pyx|sh|js|mjs|tsx?|jsx|c|h|cc|cpp|rs|go|java|rb|pl|R|ml|hs|scm|lua|php)$|Makefile$")
_MOST_READ = 200_000
_SHOWS_A_PASS = Wording(
    r"(?im)(?<!\b0 )(?<!not )\b(?:pass(?:ed|es|ing)?|ok|success(?:ful)?|identical|same|match(?:es)?|correct)\b|[✓✔✅]"
    r"|\b(?:no|0) (?:diff|mismatch|fail)|\b(?:diff|mismatch|fail|exit|rc)[a-z _]{0,12}[:=] ?0$",
    "differences: 0",
    "3 passed in 0.1s",
    "Files are identical",
    but_not=("0 passed", "42"),
)
_HINTS_AT_A_FAILURE = Wording(
    r"(?m)^[ \t]{0,20}(?:not ok\b|[✗✘❌✕×●]|(?i:error|fatal)(?:\[\w+\])?:|\[ERROR\]|make: \*\*\*|Killed$)"
    r"|\b[1-9]\d{0,6} failing\b|\b(?:Failures|Errors|[Ff]ailed|fail):? [1-9]|panicked at|error TS\d|No such file or dir"
    r"|Segmentation fault|No module named"
    r"|(?i:\bno tests? (?:files? )?(?:found|to run|were)|\bRan 0 tests|\b(?:match(?:es)?|equal|correct): false)",
    "not ok 2 - adds",
    "Tests run: 3, Failures: 1",
    "Ran 0 tests in 0.0s",
    "Match: False",
    but_not=("Tests run: 3, Failures: 0, Errors: 0",),
)


class Check(NamedTuple):
    answer: Literal["yes", "no", "unknown"]
    message: str
    calls: tuple[Call, ...] = ()


class Mechanism(NamedTuple):
    name: Literal["guard", "truncation", "compaction", "retry", "nudge"]
    message: str
    calls: tuple[Call, ...] = ()


def was_blocked(call: Call) -> bool:
    """A harness's guard refused the call."""
    if not (call.refused or was_refused(call)) or call.kind == "delegate":
        return False
    return bool(BY_A_GUARD.search(prose_of(call.output.start[:160])))


def check_correctness(workspace: Workspace, final: FinalVersion | None) -> Check:
    if final is None:
        return Check("unknown", f"Correctness could not be checked: {_no_final_version(workspace)}.")
    if any(run.call.state == "summary" for run in final.runs):
        return Check("unknown", f"Correctness could not be checked: {workspace.timeline.out_of_sight}.")
    name = final.change.name
    if comparisons := _comparisons(workspace, final):
        return _judge_comparisons(workspace, final, comparisons)
    runs = [run for run in final.runs if _tries_out(run, name)]
    if ran := tuple(run.call for run in runs if run.finished)[-3:]:
        message = f"Something ran with the final {name} in place ({_cited(ran)}), and may or may not have tested it."
        return Check("unknown", message, ran)
    if started := tuple(run.call for run in runs)[-3:]:
        message = f"Correctness was not confirmed: with the final {name} in place, {_cut_short(started)}."
        return Check("unknown", message, started)
    return _without_a_run(workspace, final)


def _cut_short(calls: tuple[Call, ...]) -> str:
    """A command can survive an interrupt."""
    if not any(call.process.interrupted for call in calls):
        return f"{_cited(calls)} did not finish"
    was = "was" if len(calls) == 1 else "were"
    return f"{_cited(calls)} {was} interrupted or did not finish"


def _tries_out(run: Activity, name: str) -> bool:
    """A build is the only check that a proof or a document has."""
    return bool(run.tryouts) or name in run.files or run.loads(name) or run.wait is Wait.BUILD


def _without_a_run(workspace: Workspace, final: FinalVersion) -> Check:
    name, written = final.change.name, (final.written_in,)
    if unseen := unseen_work(workspace, final):
        return Check("unknown", f"Correctness could not be checked: {unseen}.")
    if not final.change.certain:
        doubt = f"it is not known whether call {final.written_in.n} changed {name}"
        return Check("unknown", f"Correctness could not be checked: {doubt}.", written)
    if chores := tuple(run.call for run in final.runs)[-3:]:
        message = f"Only installs, downloads or waits were recognised after the last change to {name}."
        return Check("no", message, (*written, *(call for call in chores if call is not final.written_in)))
    if not is_code(name):
        return Check(
            "unknown", f"No run was recognised after the last change, to {name}, which may not be runnable.", written
        )
    return Check("no", f"No run was recognised after call {final.written_in.n} changed {name}.", written)


def is_code(name: str) -> bool:
    return bool(_CODE.search(name))


def unseen_work(workspace: Workspace, final: FinalVersion) -> str:
    """What may have run the final version out of sight, as a clause."""
    if workspace.timeline.out_of_sight:
        return workspace.timeline.out_of_sight
    if final.written_in.intent.only_reports:
        return f"it is not known when {final.change.name}, which call {final.written_in.n} reports, was changed"
    mention = re.compile(rf"\b{re.escape(final.change.name.partition('.')[0])}\b")
    for call in workspace.timeline.run_after(final.written_in):
        activity = workspace.activity(call)
        if activity.is_unknown or (activity.is_opaque and mention.search(str(call.intent.request))):
            return f"what call {call.n} ran can't be told"
    return ""


def _comparisons(workspace: Workspace, final: FinalVersion) -> list[Activity]:
    """The calls that compared or tested something, from the first run of the final version on."""
    if not final.runs:
        return []
    first = final.runs[0].call
    calls = [call for call in (first, *workspace.timeline.run_after(first)) if call.command]
    return [activity for activity in map(workspace.activity, calls) if compares(activity)]


def _judge_comparisons(workspace: Workspace, final: FinalVersion, comparisons: list[Activity]) -> Check:
    last = comparisons[-1]
    unconfirmed = f"Correctness was not confirmed: the last check, call {last.call.n},"
    if not last.finished:
        return Check("unknown", f"{unconfirmed} did not finish.", (last.call,))
    if last.call.failed and decides_exit_code(last):
        return Check("no", f"The last check, call {last.call.n}, failed.", (last.call,))
    if not _went_well(workspace, last):
        return Check("unknown", f"{unconfirmed} shows an error or a difference.", (last.call,))
    if not _is_seen_to_pass(workspace, last):
        return Check("unknown", f"{unconfirmed} doesn't show whether it passed.", (last.call,))
    if later := _changed_after(workspace, last.call):
        return Check("unknown", f"{unconfirmed} came before call {later.n} changed the work.", (last.call, later))
    if later := _may_have_changed_after(workspace, final, last):
        return Check(
            "unknown", f"{unconfirmed} came before call {later.n}, which may have changed the work.", (last.call, later)
        )
    passed = (each for each in comparisons if _went_well(workspace, each) and _is_seen_to_pass(workspace, each))
    good = tuple(each.call for each in passed)[-3:]
    message = f"Call {last.call.n} ran {quote(last.call.command, 80)}"
    if workspace.timeline.position[last.call.n] >= workspace.timeline.position[final.written_in.n]:
        message += f" after the last change to {final.change.name}"
    return Check("yes", f"{message}.", good)


def _changed_after(workspace: Workspace, check: Call) -> Call | None:
    """A program may rewrite what was asked for, which is no edit."""
    changes = [workspace.history(path).last_change for path in workspace.instruction.asked_for[:MOST_ASKED]]
    later = [
        call for call in changes if call and workspace.timeline.position[call.n] > workspace.timeline.position[check.n]
    ]
    return next((call for call in later if not call.too_late), None)


def _may_have_changed_after(workspace: Workspace, final: FinalVersion, check: Activity) -> Call | None:
    for call in workspace.timeline.run_after(check.call):
        activity = workspace.activity(call)
        edits_code = any(is_code(change.name) and change is not final.change for change in activity.edits)
        if edits_code or has_name(activity.unknown_text, final.change.name):
            return call
    return None


def _is_seen_to_pass(workspace: Workspace, comparison: Activity) -> bool:
    """A pipe or a terminal hides the exit code, and some harnesses record none."""
    call, output = comparison.call, workspace.timeline.screen_after(comparison.call)
    if call.intent.may_not_have_run:
        return False
    shows_differences = any(each.program in ("diff", "cmp") and not each.outputs for each in comparison.script.commands)
    if shows_differences or _SHOWS_A_PASS.search(output):
        return True
    return decides_exit_code(comparison) and not (call.intent.typed or call.intent.hides_exits)


def _went_well(workspace: Workspace, comparison: Activity) -> bool:
    call = comparison.call
    output = workspace.timeline.screen_after(call)
    if not call.intent.typed and call.output.size <= _MOST_READ:
        output = call.output.read()
        if _HINTS_AT_A_FAILURE.search(output):
            return False
    return comparison.finished and not call.failed and not shows_a_failure(call, output)


def check_speed(workspace: Workspace, final: FinalVersion | None) -> Check:
    if final is None:
        return Check("unknown", f"Speed measurement could not be checked: {_no_final_version(workspace)}.")
    name = final.change.name
    timed = [run for run in final.runs if run.shows_a_time]
    if by_name := tuple(run.call for run in timed if name in run.files):
        return Check("yes", f"The final {name} was timed in {_cited(by_name)}.", by_name)
    if calls := tuple(run.call for run in timed):
        return Check("yes", f"With the final {name} in place, {_cited(calls)} timed a run.", calls)
    return _without_a_timing(workspace, final)


def _without_a_timing(workspace: Workspace, final: FinalVersion) -> Check:
    name = final.change.name
    if calls := tuple(run.call for run in final.runs if run.may_show_a_time)[-3:]:
        return Check(
            "unknown", f"Speed may have been measured: {_cited(calls)} read the clock or printed a time.", calls
        )
    if unseen := unseen_work(workspace, final):
        return Check("unknown", f"Speed measurement could not be checked: {unseen}.")
    message = f"No timing of the final {name} was recognised."
    if cut_short := unfinished_timings(final):
        message = f"The timing of the final {name} in {_cited(cut_short)} did not finish."
    return Check("no", message)


def unfinished_timings(final: FinalVersion) -> list[Call]:
    return [run.call for run in final.runs if not run.finished and any(command.timed for command in run.tryouts)]


def mechanisms(workspace: Workspace) -> list[Mechanism]:
    messages = [step for _, step in workspace.timeline.steps if isinstance(step, Message)]
    kinds = Counter(message.kind for message in messages)
    found = _mechanisms_on_calls(workspace.trial.calls)
    if kinds["compaction"]:
        found.append(Mechanism("compaction", f"The context had {counted(kinds['compaction'], 'compaction')}."))
    # A session file has no retry events: there, a failed response that is not the last was retried.
    retries = max(kinds["retry"], _errors_survived(workspace, messages) - kinds["compaction"])
    if retries:
        found.append(Mechanism("retry", f"Provider errors led to {counted(retries, 'retry', 'retries')}."))
    if nudges := _nudges(messages):
        names = ", ".join(f"{label} ×{count}" for label, count in nudges.most_common(5))
        found.append(Mechanism("nudge", f"The harness injected {counted(nudges.total(), 'message')}: {names}."))
    return found


def _mechanisms_on_calls(calls: tuple[Call, ...]) -> list[Mechanism]:
    found = []
    if blocked := tuple(call for call in calls if call.failed and was_blocked(call)):
        found.append(Mechanism("guard", f"A guard blocked {_cited(blocked)}.", blocked))
    if truncated := tuple(call for call in calls if call.truncated):
        found.append(Mechanism("truncation", f"The recorded output is cut short in {_cited(truncated)}.", truncated))
    return found


def _errors_survived(workspace: Workspace, messages: list[Message]) -> int:
    failed = sum(message.kind == "error" and message.label == "error" for message in messages)
    fatal = sum(session.ending.kind == "error" for session, _ in workspace.timeline.sessions)
    return failed - fatal


def _nudges(messages: list[Message]) -> Counter[str]:
    labels = [message.label for message in messages if message.kind == "injected"]
    return Counter(label or "unnamed" for label in labels if not ONLY_INFORMS.search(label))


def _cited(calls: Iterable[Call]) -> str:
    return cited([call.n for call in calls])


def _no_final_version(workspace: Workspace) -> str:
    if workspace.trial.session is None:
        return lacking(workspace.trial, "transcript")
    if unknown := next((call for call in workspace.trial.calls if workspace.activity(call).is_unknown), None):
        return f"what call {unknown.n} did can't be told"
    if workspace.timeline.out_of_sight:
        return workspace.timeline.out_of_sight
    return "no change is seen, other than to scratch files or logs"
