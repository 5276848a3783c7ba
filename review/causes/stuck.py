"""The kinds in which the agent's calls stopped being run."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from parsers.formats.wordings import PAGER_LINE
from parsers.model import Call, Message, ScreenEnd, Session, Step
from review.case import Case
from review.cause import Cause
from review.causes.phrases import call_words, numbers, sentence, words_given_to
from review.finding import Finding
from review.prose.messages import EDITS_A_FILE, REFUSES_A_REPLY, STILL_BUSY, TIMED_OUT, gist_of_error
from review.text.english import counted
from review.text.quoting import code, quote
from review.text.times import about

_FEWEST = 2
_LAST_REPLIES = 10
_SHARE_OF_THE_LAST = 0.7
_FEWEST_SCREENS = 3
"""A run that is stopped may be in the middle of typing a long command, or of reading in a pager."""
_FEWEST_INTERRUPTS = 2
_INSTANT = re.compile(r"(?:ls|pwd|echo|true|whoami|date)\b[^;&|\n$`]{0,40}")
_CTRL_C = re.compile(r"(?im)^\W?(?:\x03|\\x03|\\u0003|\^C|C-c|ctrl[+ _-]?c|sigint)\W?$")
_PROMPT = re.compile(r"(?m)(?:[$#]|\s%)[ \t]*(?:$|\\n|\")")
_WRAPPED = re.compile(r"(?s)<(\w{1,30})(?: [^<>]{0,200})?>(.*)</\1>")
_SHARE_OF_THE_TIME = 0.2


def calls_rejected(case: Case, culprit: Finding | None) -> Cause | None:
    """Most of the replies or calls that mattered were refused as malformed, and never ran."""
    session = case.trial.session
    if session is None:
        return None
    replies = _replies(session)
    refused = [reply for reply in replies if reply.rejection]
    if not (share := _share_that_mattered(case, replies, refused)):
        return None
    if not replies[-1].rejection and _at_another_prompt(case, case.timeline.in_time):
        return None  # It got past them, and then into that.
    why = f"the last with {quote(gist_of_error(refused[-1].rejection), 130)}"
    if isinstance(refused[-1], Call) and not (refused[-1].args or refused[-1].output.start):
        why = "the last with no arguments"  # The harness said nothing that could be quoted.
    in_all = "" if f"{len(refused)} " in share else f"{len(refused)} were refused in all"
    summary = sentence("Calls were rejected", f"{share} refused as malformed and never ran, {why}", in_all)
    calls = [step for step in refused if isinstance(step, Call)]
    return Cause(
        "calls-rejected",
        f"{counted(len(refused), 'reply', 'replies')} rejected as malformed",
        summary,
        numbers([*calls[:1], *calls[-1:]]) or numbers([case.timeline.last_call]),
        case.trial.transcript_names,
        ("model", "harness"),
        "the model may have written them wrongly, or the harness may have cut or misread them",
        error=refused[-1].rejection,
    )


def _replies(session: Session) -> list[Step]:
    """One step for each response: a refused one, where it has any."""
    replies: list[Step] = []
    for step in session.steps:
        if step.abandoned or (isinstance(step, Call) and step.too_late):
            continue
        if not isinstance(step, Call):
            if step.kind == "says":
                replies.append(step)
            elif replies and _refuses(step, replies[-1]):
                replies[-1] = Message("says", replies[-1].text, rejection=step.text)
        elif step.usage is not None or not replies:
            replies.append(step)
        elif step.rejection:
            replies[-1] = step
    return replies


def _refuses(message: Message, reply: Step) -> bool:
    """Whether the harness answered a reply that made no call by saying that it could not read it."""
    is_to_the_model = message.kind in ("prompt", "injected", "system")
    return is_to_the_model and isinstance(reply, Message) and bool(REFUSES_A_REPLY.search(message.text))


def _share_that_mattered(case: Case, replies: Sequence[Step], refused: Sequence[Step]) -> str:
    """How many were refused, in words. Nothing where the agent got past them."""
    if len(refused) < _FEWEST:
        return ""
    last = replies[-_LAST_REPLIES:]
    refused_lately = sum(bool(reply.rejection) for reply in last)
    finished_its_work = case.termination.answered and not case.failures_that_are("missing")
    recovered = finished_its_work and _changed_a_file_after(case, refused[-1])
    if 2 * len(refused) >= len(replies) and not recovered:
        return f"{len(refused)} of its {len(replies)} replies were"
    if refused_lately >= _SHARE_OF_THE_LAST * len(last) and not recovered:
        return f"{refused_lately} of its last {len(last)} replies were"
    writes = [call for call in case.trial.calls if call.kind in ("write", "edit") or _held_an_edit(call)]
    is_all = len(writes) >= _FEWEST or any(map(_held_an_edit, writes))
    if is_all and all(call.rejection for call in writes) and case.final_version is None:
        return f"no file is seen to change, and {len(refused)} replies, among them all with an edit, were"
    return ""


def _held_an_edit(call: Call) -> bool:
    """A reply that is refused for holding several commands is recorded with only one."""
    return bool(call.rejection and EDITS_A_FILE.search(f"{call.command}\n{call.text}"))


def _changed_a_file_after(case: Case, refused: Step) -> bool:
    final = case.final_version
    if final is None:
        return False
    later = case.timeline.steps[case.timeline.places[final.written_in.n] :]
    return not any(step is refused for _, step in later)


def terminal_stuck(case: Case, culprit: Finding | None) -> Cause | None:
    """The shell never came back, so what was typed later never ran."""
    calls = case.timeline.in_time
    finders = (
        _at_another_prompt,
        _behind_a_command,
        _interrupted_in_vain,
        _only_echoed,
        _refused_as_busy,
        _every_command_hangs,
    )
    return next(filter(None, (find(case, calls) for find in finders)), None)


def _at_another_prompt(case: Case, calls: list[Call]) -> Cause | None:
    """The last screens all end at bash's request for more input, or in a pager."""
    ends = {call.n: _screen_end(call) for call in calls}
    screens, position = [call for call in calls if ends[call.n]], case.timeline.position
    if not screens or (end := ends[screens[-1].n]) not in ("continuation", "pager"):
        return None
    earlier = [call for call in screens if ends[call.n] == "prompt"]
    since = position[earlier[-1].n] if earlier else -1
    stuck = [call for call in screens if position[call.n] > since and ends[call.n] == end]
    if len(stuck) < _FEWEST_SCREENS and not (case.termination.answered and screens[-1].process.screen_end):
        return None
    typed = [call for call in calls if position[call.n] > since and call.command.strip()]
    opener = _opener(case, typed, stuck[0])
    where = "in a pager" if end == "pager" else "waiting for the rest of that command"
    until = "when the agent finished" if case.termination.finished_in else "at the end"
    story = f"after {call_words(opener)}, it was still {where} {until}"
    title = "the terminal was stuck in a pager" if end == "pager" else "the terminal was stuck in an unclosed command"
    return _held_by(case, opener, story, screens[-1], by_the_model=True)._replace(title=title)


def _screen_end(call: Call) -> ScreenEnd:
    """A shell that is not known to be a live terminal shows that it is one by how its outputs end."""
    if call.process.screen_end or call.intent.typed or call.kind != "shell" or call.state != "done":
        return call.process.screen_end
    last_line = _last_line(call)
    if last_line in (">", "heredoc>", "quote>", "dquote>") or last_line == f"> {call.command.strip()}":
        return "continuation"
    return "pager" if PAGER_LINE.search(last_line) else "prompt"


def _opener(case: Case, typed: list[Call], first_stuck: Call) -> Call:
    """Of the commands up to the first stuck screen, the one that doesn't parse as whole, or else the last."""
    position = case.timeline.position
    before = [call for call in typed if position[call.n] <= position[first_stuck.n]]
    unfinished = [
        call for call in before if call.intent.may_not_have_run or case.workspace.activity(call).script.broken
    ]
    return next(iter([*unfinished, *reversed(before), first_stuck]))


def _behind_a_command(case: Case, calls: list[Call]) -> Cause | None:
    holders = [call for call in calls if call.holds_terminal]
    if not holders:
        return None
    holder = holders[-1]
    later = [call for call in calls if case.timeline.position[call.n] > case.timeline.position[holder.n]]
    interrupts = [call for call in later if call.interrupts and call.waits_for == holder.n]
    never_ran = [call for call in later if call.process.queued]
    if any(call.process.screen_end == "prompt" for call in later[-1:]):
        return None
    if case.termination.answered and not interrupts and len(never_ran) >= _FEWEST_SCREENS and case.first_missing:
        held = f"{call_words(holder)}, still had it when the agent finished"
        held += f", so {len(never_ran)} later commands were not seen to run"
        return _held_by(case, holder, held, never_ran[0], by_the_model=True)
    if len(interrupts) < _FEWEST_INTERRUPTS:
        return None
    if not (case.termination.answered or _cost_much(case, interrupts[0], later[-1])):
        return None
    held = f"{call_words(holder)}, never gave the prompt back"
    if holder.duration.known:
        held += f" in {about(holder.duration)}"
    held += f", despite {counted(len(interrupts), 'interrupt')}"
    if never_ran:
        held += f", so {counted(len(never_ran), 'later command was', 'later commands were')} not seen to run"
    return _held_by(case, holder, held, interrupts[0])


def _interrupted_in_vain(case: Case, calls: list[Call]) -> Cause | None:
    """On a terminal that is not known: a run of interrupts, after which other input brings nothing new back."""
    since = list(takewhile(_shows_no_prompt, reversed(calls[-2 * _LAST_REPLIES :])))[::-1]
    interrupts = [
        call for call in since if call.interrupts or _CTRL_C.search(f"{words_given_to(call)}\n{_last_line(call)[-2:]}")
    ]
    if len(interrupts) < _FEWEST_SCREENS or interrupts[0] is calls[0]:
        return None
    first = interrupts[0]
    place = case.timeline.position
    others = [call for call in since if place[call.n] > place[first.n] and call.tool == first.tool]
    seen = {line.strip() for call in interrupts for line in call.output.end.splitlines()}
    if any(call not in interrupts and _shows_more_than(seen, call, words_given_to(call)) for call in others):
        return None
    if not any(place[one.n] + 1 == place[other.n] for one, other in pairwise(interrupts)):
        return None  # Each may have ended a command of its own.
    holder = [call for call in calls if place[call.n] < place[first.n]][-1]
    held = f"after {call_words(holder)}, it sent {len(interrupts)} interrupts, and no prompt was seen to come back"
    return _held_by(case, holder, held, first)


def _shows_no_prompt(call: Call) -> bool:
    has_exited = call.exit_code is not None and call.exit_code >= 0
    return not (call.process.screen_end or has_exited or _PROMPT.search(call.output.end[-200:]))


def _shows_more_than(seen: set[str], call: Call, typed: str) -> bool:
    return any(line.strip() not in seen and line.strip() not in typed for line in call.output.end.splitlines())


def _only_echoed(case: Case, calls: list[Call]) -> Cause | None:
    """Some program took the terminal: each later screen ends as its first did, and adds only what was typed."""
    screens = [call for call in calls if call.kind in ("shell", "other") and call.output.end.strip()]
    foot = _last_line(screens[-1]) if screens else ""
    same = list(takewhile(lambda call: _last_line(call) == foot and _shows_no_prompt(call), reversed(screens)))
    if not _FEWEST_SCREENS < len(same) < len(screens) or foot == ">>>":
        return None
    *later, holder = same
    seen = set.intersection(*({line.strip() for line in call.output.end.splitlines()} for call in later))
    for call in later:
        if _shows_more_than(seen, call, words_given_to(call)) or not _shows_more_than(seen, call, typed=""):
            return None
    held = f"after {call_words(holder)}, the screens of the last {len(later)} calls only echoed what was typed"
    return _held_by(case, holder, held, later[0], by_the_model=True)


def _last_line(call: Call) -> str:
    """Inside any tag that the harness puts around the whole output."""
    output = call.output.end.strip()
    wrapped = _WRAPPED.fullmatch(output)
    return (wrapped[2] if wrapped else output).rstrip().rpartition("\n")[2].strip()


def _refused_as_busy(case: Case, calls: list[Call]) -> Cause | None:
    """Some harnesses refuse a command while the one before it runs."""
    commands = [call for call in calls if call.kind == "shell" and not (call.intent.sends_input or call.waits_for)]
    refused = list(takewhile(lambda call: STILL_BUSY.search(call.output.edges), reversed(commands)))
    if len(refused) < _FEWEST_SCREENS or len(refused) == len(commands):
        return None
    if not all(call.refused for call in refused) and len({call.command for call in refused}) == 1:
        return None  # One command that keeps saying so may be telling of something else.
    holder = commands[-len(refused) - 1]
    held = f"{call_words(holder)}, never gave the prompt back, so the last {len(refused)} commands were refused"
    return _held_by(case, holder, held, refused[-1])


def _every_command_hangs(case: Case, calls: list[Call]) -> Cause | None:
    """The last commands all timed out, even those that can take no time."""
    commands = [call for call in calls if call.kind == "shell" and call.command.strip()]
    hung = list(
        takewhile(lambda call: call.process.timed_out or TIMED_OUT.search(call.output.start), reversed(commands))
    )
    instant = [call for call in hung[:-1] if _INSTANT.fullmatch(call.command.strip())]
    if len(hung) < _FEWEST_SCREENS or not instant:
        return None
    held = f"{call_words(hung[-1])}, timed out, and so did the {len(hung) - 1} commands after it"
    held += f", even {code(instant[-1].command)}"
    return _held_by(case, hung[-1], held, instant[-1])


def _held_by(case: Case, holder: Call, story: str, sign: Call, by_the_model: bool = False) -> Cause:
    title, summary = f"the terminal was stuck behind call {holder.n}", sentence("The terminal was stuck", story)
    cause = Cause("terminal-stuck", title, summary, numbers([holder, sign]), case.trial.transcript_names)
    if by_the_model:
        return cause._replace(parties=("model",), reason="it did not get back to the prompt after its own command")
    reason = "the command may have ignored any interrupt, or the terminal may never have passed one on"
    return cause._replace(parties=("harness", "infrastructure", "model"), reason=reason)


def _cost_much(case: Case, first_interrupt: Call, last: Call) -> bool:
    """Whether the agent spent a good part of its time trying to get the prompt back."""
    if not (case.budget and first_interrupt.started_at and last.started_at):
        return True
    seconds = (last.ended_at or last.started_at) - first_interrupt.started_at
    return seconds >= _SHARE_OF_THE_TIME * case.budget.agent_phase
