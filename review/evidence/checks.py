"""What went right: whether the agent checked and timed its work, and which harness mechanisms fired."""

import re
from collections import Counter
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
    name: str
    message: str
    calls: tuple[Call, ...] = ()


def was_blocked(call: Call) -> bool:
    """A harness's guard refused the call."""
    return was_refused(call) and call.kind != "delegate" and bool(_GUARD.search(call.output.start[:160]))


def hides_calls(context: Context) -> bool:
    """Some child worked out of sight: its calls are unknown, or known only as summaries."""
    return any(not child.session.steps for child in context.trial.children) or any(
        call.state == "summary" for call in context.trial.calls
    )


def timings(final: FinalVersion) -> list[Activity]:
    return [run for run in final.runs if run.shows_a_time]


def check_correctness(context: Context, final: FinalVersion | None) -> Check:
    if final is None:
        return Check("unknown", f"Correctness could not be checked: {_no_final_version(context)}.")
    name = final.change.name
    runs = [run for run in final.runs if not all(map(expected_wait, run.runs)) and run.call.state != "open"]
    later = [call for call in context.after(runs[0].call) if call.kind == "shell"] if runs else []
    comparing = [call for call in [run.call for run in runs[:1]] + later if _compares(context, call)]
    if comparing and not comparing[-1].failed:
        good = tuple(call for call in comparing if not call.failed)[-3:]
        message = f"Correctness was verified by the agent: after its last change, to {name}, {_cited(good)} ran a"
        message += " comparison or tests without error."
        return Check("yes", message, good)
    if comparing:
        return Check(
            "no", f"Correctness was not confirmed: the last check, {_cited(comparing[-1:])}, failed.", (comparing[-1],)
        )
    if runs:
        ran = tuple(run.call for run in runs[-3:])
        message = f"Something ran after the last change to {name} ({_cited(ran)}), with no comparison or test in sight."
        return Check("unknown", message, ran)
    if hides_calls(context):
        return Check("unknown", "Correctness could not be checked: a subagent's calls are not in the files.")
    return Check("no", f"Correctness was not checked: nothing ran the final {name}.", (final.written_in,))


def _compares(context: Context, call: Call) -> bool:
    if not _COMPARES.search(call.command):
        return False
    activity = context.activity(call)
    comparers = [command for command in activity.script.commands if command.program in ("diff", "cmp", "comm")]
    return bool(comparers) or any(
        _COMPARES.search(given_to(each)) and not expected_wait(each) for each in activity.runs
    )


def check_speed(context: Context, final: FinalVersion | None) -> Check:
    if final is None:
        return Check("unknown", f"Speed measurement could not be checked: {_no_final_version(context)}.")
    if timed := tuple(run.call for run in timings(final)):
        return Check("yes", f"Speed was measured: the final {final.change.name} was timed in {_cited(timed)}.", timed)
    if hides_calls(context):
        return Check("unknown", "Speed measurement could not be checked: a subagent's calls are not in the files.")
    matters = "" if context.scored_by_speed else " The task doesn't ask for speed."
    return Check("no", f"Speed was never measured: nothing timed the final {final.change.name}.{matters}")


def mechanisms(context: Context) -> list[Mechanism]:
    messages = [step for _, step in context.steps if isinstance(step, Message)]
    kinds = Counter(message.kind for message in messages)
    nudges = Counter(
        m.label or "unnamed" for m in messages if m.kind == "injected" and not _ONLY_INFORMS.search(m.label)
    )
    blocked = tuple(call for call in context.trial.calls if call.failed and was_blocked(call))
    truncated = tuple(call for call in context.trial.calls if call.truncated)
    # A session file has no retry events: there, a failed response that is not the last was retried.
    failed = sum(message.label == "error" for message in messages if message.kind == "error")
    retries = max(
        kinds["retry"], failed - sum(s.ending.kind == "error" for s, _ in context.sessions) - kinds["compaction"]
    )
    names = ", ".join(f"{label} ×{count}" for label, count in nudges.most_common(5))
    found = [
        (blocked, Mechanism("guard", f"A guard blocked {_cited(blocked)}.", blocked)),
        (truncated, Mechanism("truncation", f"Output was truncated in {_cited(truncated)}.", truncated)),
        (
            kinds["compaction"],
            Mechanism("compaction", f"The context had {counted(kinds['compaction'], 'compaction')}."),
        ),
        (retries > 0, Mechanism("retry", f"Provider errors led to {counted(retries, 'retry', 'retries')}.")),
        (nudges, Mechanism("nudge", f"The harness injected {counted(nudges.total(), 'message')}: {names}.")),
    ]
    return [mechanism for fired, mechanism in found if fired]


def _cited(calls: tuple[Call, ...] | list[Call]) -> str:
    return cited([call.n for call in calls])


def _no_final_version(context: Context) -> str:
    return "no change to a file is seen" if context.trial.session else "there is no transcript"
