"""What the detail shows for a call, a message or a subagent."""

import json
from collections.abc import Sequence
from functools import partial

from parsers.formats.prompts import split_prompt
from parsers.model import Call, Child, Message, Step
from parsers.shell.changes import requested_changes
from review.facts.printed import printed_by
from review.facts.timeline import Timeline
from review.report.document import Bullets, Code, Document, Para, Strong, Words, section
from review.text.english import cited, counted
from review.text.files import language_of, text_diff
from review.text.numbers import tokens_in_words
from review.text.steps import child_line, outcome, started
from review.text.times import clock, took, took_with_source
from tui.screens.trial.outline import Entry, SlowResponse
from tui.widgets.pager import HEAVY, Detail


def step_detail(entry: Entry, timeline: Timeline, remarks: Sequence[Words] = ()) -> Detail:
    item = entry.item
    subject = (entry.place, type(item))
    if isinstance(item, Child):
        return Detail(subject, partial(_child_document, item))
    if isinstance(item, SlowResponse):
        return Detail(subject, partial(_response_document, item.call), _is_heavy(item.call))
    if isinstance(item, Message):
        return Detail(subject, partial(_message_document, item), _is_heavy(item))
    return Detail(subject, partial(_call_document, item, timeline, remarks), _is_heavy(item))


def _is_heavy(step: Step) -> bool:
    size = len(step.text) + len(step.reasoning)
    if isinstance(step, Call):
        size += step.output.size + sum(len(str(value)) for value in step.args.values())
    return size > HEAVY


def _call_document(call: Call, timeline: Timeline, remarks: Sequence[Words]) -> Document:
    """How its time is known, and its tokens, are seldom wanted, and come last."""
    facts = (
        f"{started(call)} UTC" if call.started_at else "",
        "" if call.duration.seconds is None else f"took {took(call.duration)}",
        outcome(call) or ("exit 0" if call.exit_code == 0 else ""),
    )
    shown = ", ".join(filter(None, facts))
    document: Document = [Para([Strong(f"Call {call.n}, {call.tool}{':' if shown else ''}", "accent"), f" {shown}"])]
    if bullets := [*remarks, *circumstances(call, timeline.polls.get(call.n, ()))]:
        document.append(Bullets(bullets))
    document += section("Reasoning", Para(call.reasoning.strip(), quiet=True))
    document += section("Says", Para(call.text.strip()))
    document += _request(call)
    document += section("Subagents", Bullets([child_line(child) for child in call.children]))
    document += _output(call, timeline)
    small_print = [f"It took {took_with_source(call.duration)}", *_tokens(call)]
    if call.batch > 1:
        small_print.insert(1, f"one of {call.batch} calls sent together")
    return [*document, Para("; ".join(small_print) + ".", quiet=True)]


def _response_document(call: Call) -> Document:
    facts = [took_with_source(call.response), *_tokens(call)]
    document: Document = [Para([Strong(f"The response before call {call.n}:", "accent"), " " + "; ".join(facts)])]
    document += section("Reasoning", Para(call.reasoning.strip(), quiet=True))
    document += section("Says", Para(call.text.strip()))
    return document + _request(call)


def _message_document(message: Message) -> Document:
    title = " ".join(part for part in (message.kind.capitalize(), message.label, clock(message.at)) if part)
    if message.kind == "prompt" and (prompt := split_prompt(message.text)).before:
        return [
            *section("The task", Para(prompt.task.strip())),
            *section(f"{title}: before the task", Para(prompt.before.strip(), quiet=True)),
            *section(f"{title}: after the task", Para(prompt.after.strip(), quiet=True)),
        ]
    reasoning = section("Reasoning", Para(message.reasoning.strip(), quiet=True))
    document = [*reasoning, *section(title, Para(message.text.strip() or "(no text)"))]
    if message.response.known:
        document.append(Para(f"The response took {took_with_source(message.response)}.", quiet=True))
    return document


def _child_document(child: Child) -> Document:
    document: Document = [Para([Strong(child_line(child), "high" if child.status == "failed" else "accent")])]
    usage = child.session.usage
    if usage.input:
        document.append(Para(tokens_in_words(usage, child.session.cached_tokens), quiet=True))
    document += section("Why it ended", Para(child.error))
    document += section("Task", Para(child.task))
    document += section("Final answer", Para(child.session.ending.text))
    return document


def _tokens(call: Call) -> list[str]:
    if not (call.usage and call.usage.output):
        return []
    tokens = tokens_in_words(call.usage, call.cached_tokens)
    if call.usage.cost:
        tokens += f", ${call.usage.cost:.4f}"
    return [tokens]


def circumstances(call: Call, polls: Sequence[Call] = ()) -> list[Words]:
    sentences: list[Words] = []
    if call.waits_for:
        does = "interrupts" if call.interrupts else "waits for"
        sentences.append(f"It {does} the command of call {call.waits_for}, which has the whole time and the outcome.")
    if waits := [poll.n for poll in polls if not poll.interrupts]:
        sentences.append(f"The agent waited for it in {cited(waits)}.")
    if call.process.queued:
        sentences.append("It was typed while another command had the terminal, and is not seen to start.")
    if call.too_late:
        sentences.append([Strong("Too late:", "medium"), " the agent's time was up, and the harness had moved on."])
    if call.abandoned:
        sentences.append([Strong("Abandoned:", "medium"), " the session went back and left this branch."])
    return sentences


def _request(call: Call) -> Document:
    if call.command:
        return section("Command", Code(call.command, "bash"))
    return _file_changes(call) or _arguments(call)


def _file_changes(call: Call) -> Document:
    if call.kind not in ("write", "edit"):
        return []
    document: Document = []
    for change in requested_changes(call):
        if change.operation == "write":
            document += section(f"Writes {change.path}", Code(change.text, language_of(change.path)))
        elif change.edits:
            diff = "\n".join(text_diff(edit.old, edit.new) for edit in change.edits)
            document += section(f"Edits {change.path}", Code(diff, "diff"))
    return document


def _arguments(call: Call) -> Document:
    lines = []
    for name, value in call.args.items():
        shown = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        lines.append(f"{name}: {shown}")
    if not lines:
        return []
    return section("Arguments", Code("\n".join(lines)))


def _output(call: Call, timeline: Timeline) -> Document:
    text, rest, holder = printed_by(call, timeline)
    cut_short = ", truncated by the harness" if call.truncated else ""
    document: Document = []
    if text:
        lines = counted(text.count("\n") + (not text.endswith("\n")), "line")
        document += section(f"Output, {lines}{cut_short}", Code(text))
    elif text is None and holder and holder is not call:
        document.append(Para(f"Its output can't be told apart on the screen, which call {holder.n} has.", quiet=True))
    if rest:
        document += section(f"On the screen{cut_short}" if text is None else "Also on the screen", Code(rest))
    return document
