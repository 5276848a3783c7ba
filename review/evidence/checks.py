"""What went right: whether the agent checked and timed its work, and which harness mechanisms fired."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from parsers.model import Call, Message
from parsers.shell.changes import was_refused
from parsers.shell.programs import expected_wait, given_to
from review.evidence.activity import Activity
from review.evidence.context import Context
from review.evidence.final_version import FinalVersion
from review.text.english import cited, counted

_COMPARES = re.compile(
    r"(?<!git )\b(?:diff|cmp|comm|pytest|unittest|assert\w*|except\s+select|ctest|tox|jest|vitest)\b"
    r"|\b(?:make|npm|cargo|go|yarn|pnpm|run) (?:run )?(?:test|check)\b"
    r"|(?:test|verify|check|compare|validate)\w*\.(?:py|sh|js)",
    re.I,
)
_GUARD = re.compile(r"\bloop\b|\bguard\b|\bblocked\b|same \w+ call|\brepeated\b|not allowed", re.I)
_ONLY_INFORMS = re.compile(r"notify|summary|breadcrumb|ack$|reference")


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
    return was_refused(call) and call.kind != "delegate" and bool(_GUARD.search(call.output.start[:160]))


def hides_calls(context: Context) -> bool:
    """Some child worked out of sight: its calls are unknown, or known only as summaries."""
    if any(not child.session.steps for child in context.trial.children):
        return True
    return any(call.state == "summary" for call in context.trial.calls)


def timings(final: FinalVersion) -> list[Activity]:
    return [run for run in final.runs if run.shows_a_time]


def check_correctness(context: Context, final: FinalVersion | None) -> Check:
    if final is None:
        return Check("unknown", f"Correctness could not be checked: {_no_final_version(context)}.")
    name = final.change.name
    runs = [run.call for run in final.runs if not all(map(expected_wait, run.runs)) and run.call.state != "open"]
    if comparisons := _comparisons(context, runs):
        return _judge_comparisons(comparisons, name)
    if runs:
        ran = tuple(runs[-3:])
        message = f"Something ran after the last change to {name} ({_cited(ran)}), with no comparison or test in sight."
        return Check("unknown", message, ran)
    if hides_calls(context):
        return Check("unknown", "Correctness could not be checked: a subagent's calls are not in the files.")
    return Check("no", f"Correctness was not checked: nothing ran the final {name}.", (final.written_in,))


def _comparisons(context: Context, runs: list[Call]) -> list[Call]:
    """The calls that compared or tested something, from the first of the runs on."""
    if not runs:
        return []
    later = [call for call in context.after(runs[0]) if call.kind == "shell"]
    return [call for call in [runs[0], *later] if _compares(context, call)]


def _compares(context: Context, call: Call) -> bool:
    if not _COMPARES.search(call.command):
        return False
    activity = context.activity(call)
    if any(command.program in ("diff", "cmp", "comm") for command in activity.script.commands):
        return True
    return any(_COMPARES.search(given_to(command)) and not expected_wait(command) for command in activity.runs)


def _judge_comparisons(comparisons: list[Call], name: str) -> Check:
    last = comparisons[-1]
    if last.failed:
        return Check("no", f"Correctness was not confirmed: the last check, {_cited([last])}, failed.", (last,))
    good = tuple(call for call in comparisons if not call.failed)[-3:]
    message = (
        f"Correctness was verified by the agent: after its last change, to {name}, {_cited(good)} ran a"
        " comparison or tests without error."
    )
    return Check("yes", message, good)


def check_speed(context: Context, final: FinalVersion | None) -> Check:
    if final is None:
        return Check("unknown", f"Speed measurement could not be checked: {_no_final_version(context)}.")
    if timed := tuple(run.call for run in timings(final)):
        return Check("yes", f"Speed was measured: the final {final.change.name} was timed in {_cited(timed)}.", timed)
    if hides_calls(context):
        return Check("unknown", "Speed measurement could not be checked: a subagent's calls are not in the files.")
    message = f"Speed was never measured: nothing timed the final {final.change.name}."
    if not context.scored_by_speed:
        message += " The task doesn't ask for speed."
    return Check("no", message)


def mechanisms(context: Context) -> list[Mechanism]:
    messages = [step for _, step in context.steps if isinstance(step, Message)]
    kinds = Counter(message.kind for message in messages)
    found = _mechanisms_on_calls(context.trial.calls)
    if kinds["compaction"]:
        found.append(Mechanism("compaction", f"The context had {counted(kinds['compaction'], 'compaction')}."))
    # A session file has no retry events: there, a failed response that is not the last was retried.
    retries = max(kinds["retry"], _errors_survived(context, messages) - kinds["compaction"])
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
        found.append(Mechanism("truncation", f"Output was truncated in {_cited(truncated)}.", truncated))
    return found


def _errors_survived(context: Context, messages: list[Message]) -> int:
    """How many responses failed without ending their session."""
    failed = sum(message.kind == "error" and message.label == "error" for message in messages)
    fatal = sum(session.ending.kind == "error" for session, _ in context.sessions)
    return failed - fatal


def _nudges(messages: list[Message]) -> Counter[str]:
    """By label, how many messages the harness injected to steer the agent."""
    labels = [message.label for message in messages if message.kind == "injected"]
    return Counter(label or "unnamed" for label in labels if not _ONLY_INFORMS.search(label))


def _cited(calls: Iterable[Call]) -> str:
    return cited([call.n for call in calls])


def _no_final_version(context: Context) -> str:
    return "no change to a file is seen" if context.trial.session else "there is no transcript"
