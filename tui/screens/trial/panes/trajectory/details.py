"""What the detail shows for a call, a message or a subagent."""

import json
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from parsers.model import Call, Child, Message, Step
from parsers.shell.changes import requested_changes
from review.evidence.follow_ups import FollowUp
from review.finding import Finding
from review.report.document import Bullets, Code, Document, Para, Strong, Words, section
from review.report.findings import finding_words
from review.report.notes import note_words
from review.review import PlacedNote
from review.text.english import counted
from review.text.steps import child_line, outcome
from review.text.times import clock, took_in_words
from tui.screens.trial.pane import HEAVY

_LANGUAGES = {".sql": "sql", ".py": "python", ".sh": "bash", ".js": "javascript", ".ts": "typescript", ".c": "c"}


class Remarks(NamedTuple):
    """What the rules and the reviewers have said about one call."""

    findings: Sequence[Finding]
    notes: Sequence[PlacedNote]
    follow_up: FollowUp | None
    follow_up_key: str


def is_heavy(step: Step) -> bool:
    size = len(step.text) + len(step.reasoning)
    if isinstance(step, Call):
        size += step.output.size + sum(len(str(value)) for value in step.args.values())
    return size > HEAVY


def call_document(call: Call, remarks: Remarks) -> Document:
    document: Document = [Para([Strong(f"Call {call.n}, {call.tool}:", "accent"), " " + "; ".join(_facts(call))])]
    bullets = [_finding_remark(finding) for finding in remarks.findings]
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


def message_document(message: Message) -> Document:
    title = " ".join(part for part in (message.kind.capitalize(), message.label, clock(message.at)) if part)
    reasoning = section("Reasoning", Para(message.reasoning.strip(), quiet=True))
    return [*reasoning, *section(title, Para(message.text.strip() or "(no text)"))]


def child_document(child: Child) -> Document:
    document: Document = [Para([Strong(child_line(child), "high" if child.status == "failed" else "accent")])]
    usage = child.session.usage
    if usage.input:
        document.append(Para(f"{usage.input:,} tokens in, {usage.output:,} out", quiet=True))
    document += section("Why it ended", Para(child.error))
    document += section("Task", Para(child.task))
    document += section("Final answer", Para(child.session.ending.text))
    return document


def _facts(call: Call) -> list[str]:
    facts = [took_in_words(call.duration).replace(")", f": {call.duration.source})")]
    if call.batch > 1:
        facts.append(f"one of {call.batch} in a batch")
    if ending := outcome(call):
        facts.append(ending)
    elif call.exit_code == 0:
        facts.append("exit 0")
    if call.usage and call.usage.output:
        tokens = f"{call.usage.input:,} tokens in, {call.usage.output:,} out"
        if call.usage.cost:
            tokens += f", ${call.usage.cost:.4f}"
        facts.append(tokens)
    return facts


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
            language = _LANGUAGES.get(posixpath.splitext(change.path)[1], "text")
            document += section(f"Writes {change.path}", Code(change.text, language))
        elif change.edits:
            from review.report.sql import text_diff  # The first screen doesn't wait for this import.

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
