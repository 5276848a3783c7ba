"""Labels and notes that travel: `export --format csv`, `export --format notes` and `import`."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from parsers.files.text import one_line, printable
from review.jobs.row import Row
from review.report.job.score import missed_by_the_filter
from review.report.masking import Mask
from review.review import notebook_for
from review.secrets.known import MASK, with_each_text
from review.sharing.collect import annotated_trial, to_send
from review.sharing.merge import ALL, Merged, merge
from review.sharing.sent_file import HEADING, SentTrial, Version, read_sent, text_of
from review.sharing.spreadsheet import csv_of, labels_of
from review.store.files import refuse_what_is_read, write_whole
from review.store.notes import Annotations
from review.text.english import counted
from review.text.files import without_home
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.jobs import surveyed
from tui.commands.output import remark, write

_TYPED = ("text", "tags", "value")
"""The fields of a record that may hold a secret. The others are ids, which must stay as they are."""


def export_csv(path: Path, output: Path | None, filter_text: str, options: Options) -> None:
    rows, mask, warnings = _rows(path, output, filter_text, options)
    table = []
    for row in rows:
        trial = annotated_trial(row, mask.settings, warnings)
        table.append(labels_of(row, notebook_for(trial, mask.settings).read() if trial else Annotations()))
    table = mask.masked(with_each_text(table, lambda text: printable(without_home(text))))
    _deliver(csv_of(table), output, mask, warnings)


def export_notes(path: Path, output: Path | None, filter_text: str, options: Options) -> None:
    rows, mask, warnings = _rows(path, output, filter_text, options, HEADING)
    sent = []
    for row in rows:
        for trial, notes in to_send(row, mask.settings, warnings):
            mask.learn(trial)
            sent.append(notes)
    text = text_of(_masked(sent, mask))
    counts = Counter(each.kind == "note" for trial in sent for each in trial.versions if each.said)
    what = f"{counted(counts[True], 'note')} and {counted(counts[False], 'mark or label', 'marks and labels')}"
    _deliver(text, output, mask, [*warnings, f"exported {what}, on {counted(len(sent), 'trial')}"])


def _rows(
    path: Path, output: Path | None, filter_text: str, options: Options, own_start: re.Pattern[str] | None = None
) -> tuple[list[Row], Mask, list[str]]:
    paths, mask = trials_at(path), Mask(settings_from(options))
    if output:
        refuse_what_is_read(output, mask.settings, paths, own_start)
    survey = surveyed(paths, mask, filter_text)
    return survey.rows, mask, [missed_by_the_filter(survey)]


def _masked(sent: list[SentTrial], mask: Mask) -> list[SentTrial]:
    """All at once, so that a secret which one note names is masked in the others."""
    versions = [each for trial in sent for each in trial.versions]
    typed = [{name: each.said[name] for name in _TYPED if name in each.said} for each in versions]
    safe = iter(mask.masked(with_each_text(typed, without_home)))
    return [
        trial._replace(versions=tuple(each._replace(said=each.said | next(safe)) for each in trial.versions))
        for trial in sent
    ]


def _deliver(text: str, output: Path | None, mask: Mask, remarks: list[str]) -> None:
    if output and str(output) != "-":
        write_whole(output, text)
    else:
        write(text)
    if MASK in text and not mask.settings.keep_secrets:
        remarks.append("secrets were masked; --keep-secrets keeps them")
    for words in dict.fromkeys(remarks):
        remark(words, mask)


def import_notes(file: Path, take: Sequence[str], options: Options) -> None:
    mask, warnings = Mask(settings_from(options)), list[str]()
    merged = merge(read_sent(file), mask.settings.notes_dir, take, warnings)
    counts = Counter(each.outcome for each in merged if each.theirs.said or each.outcome not in ("same", "older"))
    conflicts = [each for each in merged if each.outcome == "conflict"]
    changes = [each for each in merged if each.outcome in ("added", "changed", "removed")]
    lines = [line for each in (*changes, *conflicts) for line in _told(each)]
    older = f", {counts['older']:,} older than yours" if counts["older"] else ""
    lines.append(
        f"{counts['added']:,} added, {counts['changed']:,} changed, {counts['removed']:,} removed, "
        f"{counts['same']:,} already here{older}, {counted(len(conflicts), 'conflict')}."
    )
    if conflicts:
        command = f"trialdesk import {shlex.quote(str(file))}"
        for name in ("notes_dir", "config"):
            command += f" --{name.replace('_', '-')} {shlex.quote(str(options[name]))}" if options[name] else ""
        lines.append(f"In a conflict, yours stands. To take theirs: {command} --take {conflicts[0].handle}")
        lines.append(f"--take may be repeated, and --take {ALL} takes them all.")
    # A text's further lines are set in, so that none can pass for one of ours.
    write("".join(line.replace("\n", "\n        | ") + "\n" for line in mask.masked(list(map(printable, lines)))))
    for words in dict.fromkeys(warnings):
        remark(words, mask)


def _told(merged: Merged) -> list[str]:
    outcome, trial, theirs, mine, handle = merged
    rule = theirs.said.get("rule") or (mine and mine.said.get("rule"))
    names = {"note": "a note", "finding": f"the mark on {rule}", "reviewed": "the reviewed mark"}
    what = one_line(f"{trial}: {names.get(theirs.kind, f'the {theirs.kind}')}")
    if outcome == "conflict":
        return [f"conflict {handle} in {what}", _side_line("yours", mine), _side_line("theirs", theirs)]
    if outcome == "added":
        return [f"added to {what}: {_words(theirs)}"]
    return [f"{outcome} in {what}", _side_line("was", mine), *([_side_line("now", theirs)] if theirs.said else [])]


def _side_line(side: str, version: Version | None) -> str:
    return f"  {side + ':':<8}{_words(version) if version and version.said else '(deleted)'}"


def _words(version: Version) -> str:
    said = version.said
    parts = [said.get("value") or said.get("text"), *(f"#{tag}" for tag in said.get("tags", ()))]
    return " ".join(filter(None, [*parts, version.author and f"(by {version.author})"]))
