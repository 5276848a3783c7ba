"""One of the agent's files with its versions, and one of the trial's own files as it is."""

import posixpath
from pathlib import Path

from parsers.files.links import LEADS_OUT, is_in_trial
from parsers.files.opening import open_bytes
from parsers.files.text import MB, InputError, decode
from review.facts.replay import READ_BACK, Version
from review.facts.workspace import MadeFile, Workspace
from review.report.document import Bullets, Code, Document, Para, Strong, Words, section
from review.text.english import capital, cited, counted
from review.text.files import language_of, text_diff
from review.text.gaps import lacking

MOST_SHOWN = 2 * MB


def file_document(made: MadeFile, workspace: Workspace) -> Document:
    file = made.file
    document: Document = [
        Para([Strong(made.path, "accent"), ", which the instruction asks for" if made.asked_for else ""])
    ]
    document.append(Bullets(_what_is_known(made, workspace)))
    if file.text is None or file.deleted:
        return document
    title = "Its last known text" if file.stale else "Its text at the end"
    return document + section(
        f"{title}, {counted(len(file.text.splitlines()), 'line')}", Code(file.text, language_of(made.path))
    )


def _what_is_known(made: MadeFile, workspace: Workspace) -> list[Words]:
    file = made.file
    if file.last_change is None:
        return [_why_no_write(made.path, workspace)]
    items: list[Words] = [f"Changed in {cited([call.n for call in made.calls])}."]
    if file.deleted_by:
        items.append(f"Call {file.deleted_by.n} deleted it.")
    elif file.text is None:
        items.append([Strong("!", "medium"), f" Its text is not known. {_why_unknown(file.versions[-1])}"])
    elif file.stale:
        items.append([Strong("!", "medium"), f" {file.stale}"])
    return items


def _why_no_write(path: str, workspace: Workspace) -> str:
    if workspace.trial.session is None:
        return f"Whether it was written is not known: {lacking(workspace.trial, 'transcript')}."
    if call := workspace.unseen_writer(path):
        return f"Whether it was written is not known: call {call.n} may have done it."
    if unseen := workspace.timeline.out_of_sight:
        return f"Whether it was written is not known: {unseen}."
    if mentions := [call.n for call in workspace.mentions(posixpath.basename(path))]:
        return f"No call is seen to write it, though a program may have. It is named in {cited(mentions)}."
    return "No call is seen to write it or name it."


def version_document(made: MadeFile, index: int) -> Document:
    """What one version changed, against the last one before it whose text is known."""
    versions = made.file.versions
    version = versions[index]
    heading = f"Version {index + 1} of {len(versions)}, call {version.call.n} ({version.how}):"
    document: Document = [Para([Strong(heading, "accent"), f" {made.path}"])]
    if not version.certain:
        document.append(Para([Strong("!", "medium"), " Whether this change happened is not known."]))
    if version.text is None:
        edits = "\n".join(text_diff(edit.old, edit.new) for edit in version.edits)
        return [
            *document,
            Para(_why_unknown(version)),
            Code(edits, "diff") if edits else Code(version.call.command, "bash"),
        ]
    earlier = [each for each in versions[:index] if each.text is not None]
    if not earlier:
        return [*document, Code(version.text, language_of(made.path))]
    diff = text_diff(earlier[-1].text or "", version.text)
    change = Code(diff, "diff") if diff else Para("The texts are the same.")
    return document + section(f"Against the text from call {earlier[-1].call.n}", change)


def _why_unknown(version: Version) -> str:
    if version.is_edit:
        return f"Call {version.call.n} edited a text that is not in the transcript."
    if version.how == READ_BACK:
        return "It was not kept."
    return f"{capital(cited([version.call.n]))} made it with {version.how}, whose result is not in the transcript."


def raw_document(trial: Path, path: Path) -> Document:
    heading = Para(Strong(str(path.relative_to(trial)), "accent"))
    try:
        text, is_whole = raw_text(trial, path)
    except InputError as error:
        return [heading, Para(error.within(trial))]
    if "\0" in text:
        return [heading, Para("It is not a text file.")]
    document: Document = [heading]
    if not is_whole:
        document.append(Para(f"Only its first {MOST_SHOWN // MB} MB are shown.", quiet=True))
    return [*document, Code(text, language_of(path.name)) if text.strip() else Para("It is empty.")]


def raw_text(trial: Path, path: Path) -> tuple[str, bool]:
    """The start of one of a trial's files, and whether that is all of it."""
    if not is_in_trial(path, trial):
        raise InputError(path, f" {LEADS_OUT}")
    if not path.is_file():
        raise InputError(path, " is not a regular file")
    try:
        with open_bytes(path) as file:
            data = file.read(MOST_SHOWN + 1)
    except OSError as error:
        raise InputError("cannot read ", path, f": {error.strerror}") from error
    return decode(data[:MOST_SHOWN]), len(data) <= MOST_SHOWN
