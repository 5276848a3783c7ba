"""What the transcript shows about the speed of the final version of the agent's work."""

import re
from typing import NamedTuple

from parsers.model import Call, Session
from parsers.shell.changes import Change
from parsers.shell.programs import given_to
from review.evidence.activity import Activity
from review.evidence.context import Context
from review.sql.recover import squeezed
from review.text.english import cited
from review.text.times import took_in_words, total

_DRIVER = re.compile(r"test|eval|bench|check|verif|main|run|driver|harness", re.I)


class FinalVersion(NamedTuple):
    change: Change
    written_in: Call
    runs: list[Activity]
    """The calls that ran it, or that ran something whose files can't be told."""


def final_version(context: Context, session: Session) -> FinalVersion | None:
    last = context.last_edit(session, prefer_submitted=True)
    if last is None:
        return None
    call, change = last
    later = [context.activity(each) for each in context.after(call)]
    own = context.activity(call)
    if own.runs_after(change):
        later.insert(0, own)
    is_sql = change.name.endswith(".sql")
    is_new = re.search(
        rf"\b(?:save|write|create|put|store)\b[^\n]{{0,80}}{re.escape(change.name)}", context.instruction, re.I
    )

    def original(run: Activity) -> bool:
        """It runs only the program that the new file was to replace. Any other command may use the new file."""
        given = all(context.is_named_by_task(name) and not _DRIVER.search(name) for name in run.files)
        return bool(is_new and context.scored_by_speed and run.files and given)

    runs = [each for each in later if change.name in each.files or (each.runs and not is_sql and not original(each))]
    return FinalVersion(change, call, _runs_of_the_same_text(context, call, change) + runs)


def _runs_of_the_same_text(context: Context, call: Call, change: Change) -> list[Activity]:
    """Runs of the file that the final version was copied from, and of its text given inline."""
    source = change.text.rpartition("/")[2] if change.operation == "copy" else ""
    submission = context.submission
    text = squeezed(submission.text or "") if submission and submission.name == change.name else ""
    runs = []
    for index in range(context.position[call.n], -1, -1) if source or text else ():
        earlier = context.trial.calls[index]
        if text and len(earlier.command) >= len(text) and text in squeezed(earlier.command):
            activity = context.activity(earlier)
            runs += [activity] if any(text in squeezed(given_to(each)) for each in activity.runs) else []
        if source and source in earlier.command + earlier.path:
            activity = context.activity(earlier)
            runs += [activity] if source in activity.files else []
            if any(each.name == source and each.operation != "delete" for each in activity.changes):
                source = ""
    return runs[::-1]


def shown_slow(context: Context, final: FinalVersion | None) -> str:
    """Why the transcript shows the submission to be slow, or nothing where it doesn't."""
    if final is None:
        return ""
    name, slow = final.change.name, []
    for run in (each for each in final.runs if name in each.files and each.call.state == "done"):
        alone, whole = run.seconds_of(name), run.call.duration.seconds
        if (
            not run.call.failed
            and min(each for each in (alone, whole, context.long) if each is not None) < context.long
        ):
            return ""
        if context.is_long(run.call) and not _explained_by_others(context, run, name):
            slow.append(run)
    if not slow:
        return ""
    others = sorted(frozenset().union(*(run.files for run in slow)) - {name})
    return (
        f"{cited([run.call.n for run in slow])} ran {name}{f' (with {others[0]})' if others else ''} and took"
        f" {took_in_words(total(run.call.duration for run in slow))}"
    )


def _explained_by_others(context: Context, run: Activity, name: str) -> bool:
    """It also ran another file, which took most of that time when it ran alone."""
    others = run.files - {name}
    if not others or run.seconds_of(name) is not None:
        return False
    alone = (context.activity(call) for call in context.trial.calls if context.is_long(call))
    enough = 0.7 * (run.call.duration.known or 0)
    return any(each.files and each.files <= others and (each.call.duration.known or 0) >= enough for each in alone)
