"""Why a call that a cause cites is worth opening."""

from parsers.model import Call
from review.evidence.checks import is_code
from review.evidence.context import Context
from review.evidence.ending import calls_in_time, has_answered, last_at_work, running_at_the_end
from review.evidence.failures import Failure
from review.evidence.final_version import FinalVersion
from review.evidence.writers import last_whole_write, link_to
from review.text.quoting import code
from review.text.steps import only_waits
from review.text.times import about

_BY_RELATION = {
    "wrote-line": "wrote line {line} of {path}",
    "wrote": "last wrote {path}",
    "may-have-written": "is the last call meant to write {path}",
    "started": "started the last run that writes {path}",
    "changed-database": "ran a statement that changes a database",
    "too-late": "wrote {path} too late",
    "deleted": "deleted {path}",
    "elsewhere": "wrote {other}",
    "named": "is the last to use the name {name}",
}
_MOST_ASKED = 3
_A_PAUSE = 10.0


def role_of(call: Call, context: Context, failures: tuple[Failure, ...], final: FinalVersion | None) -> str:
    """What follows "Call 7" in a sentence, or nothing."""
    if call is running_at_the_end(context):
        return "was still running at the end"
    if context.is_slow_response(call) and not has_answered(context.trial):
        return f"came after a response of {about(call.response)}"
    if role := _with_a_file(call, context, failures):
        return role
    if any(failure.seen_in is call for failure in failures):
        return "showed the error that the tests then met"
    if final and final.written_in is call:
        return f"last changed {code(final.change.name)}"
    return _by_its_place(call, context)


def _by_its_place(call: Call, context: Context) -> str:
    if call in calls_in_time(context.trial)[-1:]:
        return "is the last call recorded"
    if call.interrupts:
        return f"tried to stop call {call.waits_for}"
    if (polls := sum(map(only_waits, context.polls.get(call.n, [])))) > 1:
        return f"was waited for in {polls} polls"
    if context.is_long(call):
        return "was a long call"
    if call is last_at_work(context.trial) and has_answered(context.trial):
        return "is the last step before the agent finished"
    return f"came after a response of {about(call.response)}" if (call.response.known or 0) >= _A_PAUSE else ""


def _with_a_file(call: Call, context: Context, failures: tuple[Failure, ...]) -> str:
    """What it did to a file that a failure leads to, or that was asked for."""
    links = [failure.link for failure in failures]
    links += [link_to(context, path) for path in context.asked_for[:_MOST_ASKED] if context.history(path).last_change]
    for link in sorted(links, key=lambda link: not is_code(link.path)):
        if link.call is call:
            name = code(link.path.rpartition("/")[2])
            path, other = code(link.path, 80), code(link.other_path, 80)
            return _BY_RELATION[link.relation].format(line=link.line, path=path, other=other, name=name)
    for link in links:
        if link.relation == "wrote" and last_whole_write(context.history(link.path)) is call:
            return f"last wrote {code(link.path, 80)} in full"
    return ""
