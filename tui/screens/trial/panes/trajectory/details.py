"""What the detail shows for a call, a message or a subagent."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from parsers.formats.prompts import split_prompt
from parsers.model import Call, Child, Duration, Message, Step
from parsers.shell.changes import requested_changes
from review.cause import Cause
from review.facts.follow_ups import FollowUp
from review.finding import Finding
from review.report.document import Bullets, Code, Document, Para, Strong, Words, section, with_code
from review.report.findings import finding_words
from review.report.notes import note_words
from review.review import PlacedNote
from review.text.english import cited, counted
from review.text.paths import language_of
from review.text.steps import child_line, outcome
from review.text.times import clock, took_in_words
from review.text.tokens import tokens_in_words
from tui.screens.trial.pane import HEAVY


class Remarks(NamedTuple):
    """What the rules and the reviewers have said about one call."""

    findings: Sequence[Finding] = ()
    notes: Sequence[PlacedNote] = ()
    follow_up: FollowUp | None = None
    follow_up_key: str = ""
    polls: Sequence[Call] = ()
    failures: Sequence[Words] = ()
    """A line on each that leads to it."""
    cause: Cause | None = None
    """The trial's, if it cites the call."""
    role: str = ""


def is_heavy(step: Step) -> bool:
    size = len(step.text) + len(step.reasoning)
    if isinstance(step, Call):
        size += step.output.size + sum(len(str(value)) for value in step.args.values())
    return size > HEAVY


def call_document(call: Call, remarks: Remarks) -> Document:
    document: Document = [Para([Strong(f"Call {call.n}, {call.tool}:", "accent"), " " + "; ".join(_facts(call))])]
    bullets = [*_circumstances(call, remarks.polls), *map(_finding_remark, remarks.findings)]
    if remarks.cause:
        why = f"it {remarks.role}" if remarks.role else remarks.cause.title
        bullets.insert(0, [Strong("The cause cites this call:", "high"), *with_code(f" {why}.")])
    bullets += filter(None, remarks.failures)
    if remarks.follow_up:
        bullets.append(_follow_up_remark(call, remarks.follow_up, remarks.follow_up_key))
    bullets += [note_words(placed) for placed in remarks.notes]
    if bullets:
        document.append(Bullets(bullets))
    document += section("Reasoning", Para(call.reasoning.strip(), quiet=True))
    document += section("Says", Para(call.text.strip()))
    document += _request(call)
    document += section("Subagents", Bullets([child_line(child) for child in call.children]))
    document += _output(call)
    return document


def response_document(call: Call) -> Document:
    facts = [_time_and_source(call.response), *_tokens(call)]
    document: Document = [Para([Strong(f"The response before call {call.n}:", "accent"), " " + "; ".join(facts)])]
    document += section("Reasoning", Para(call.reasoning.strip(), quiet=True))
    document += section("Says", Para(call.text.strip()))
    return document + _request(call)


def message_document(message: Message) -> Document:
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
        document.append(Para(f"The response took {_time_and_source(message.response)}.", quiet=True))
    return document


def child_document(child: Child) -> Document:
    document: Document = [Para([Strong(child_line(child), "high" if child.status == "failed" else "accent")])]
    usage = child.session.usage
    if usage.input:
        document.append(Para(tokens_in_words(usage, child.session.cached_tokens), quiet=True))
    document += section("Why it ended", Para(child.error))
    document += section("Task", Para(child.task))
    document += section("Final answer", Para(child.session.ending.text))
    return document


def _time_and_source(duration: Duration) -> str:
    words = took_in_words(duration)
    if not duration.source or duration.seconds is None:
        return words
    if words.endswith(")"):
        return f"{words[:-1]}: {duration.source})"
    return f"{words} ({duration.source})"


def _facts(call: Call) -> list[str]:
    facts = [_time_and_source(call.duration)]
    if call.batch > 1:
        facts.append(f"one of {call.batch} in a batch")
    if ending := outcome(call):
        facts.append(ending)
    elif call.exit_code == 0:
        facts.append("exit 0")
    return facts + _tokens(call)


def _tokens(call: Call) -> list[str]:
    if not (call.usage and call.usage.output):
        return []
    tokens = tokens_in_words(call.usage, call.cached_tokens)
    if call.usage.cost:
        tokens += f", ${call.usage.cost:.4f}"
    return [tokens]


def _circumstances(call: Call, polls: Sequence[Call]) -> list[Words]:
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


def _finding_remark(finding: Finding) -> Words:
    if finding.state == "dismissed":
        return [Strong(f"Dismissed: {finding.title}.", "quiet")]
    return finding_words(finding, with_evidence=False)


def _follow_up_remark(call: Call, follow_up: FollowUp, key: str) -> Words:
    if follow_up.step is call:
        return [Strong("Long, and dealt with:", "good"), f" {follow_up.how}."]
    words = f" the agent {follow_up.how}."
    if follow_up.quote:
        words += f" “{follow_up.quote}”"
    return [Strong(f"Followed up {follow_up.place}:", "good"), f"{words} ({key} goes there)"]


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
            from review.text.diffs import text_diff  # The first screen doesn't wait for this import.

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


def _output(call: Call) -> Document:
    output = call.output.read()
    if not output:
        return []
    lines = output.count("\n")
    if not output.endswith("\n"):
        lines += 1
    title = f"Output, {counted(lines, 'line')}"
    if call.truncated:
        title += ", truncated by the harness"
    return section(title, Code(output))
