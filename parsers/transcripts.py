"""Choosing a trial's transcripts among its files, and reading each by its format."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from parsers.draft import Draft
from parsers.files.archives import refuse_archive
from parsers.files.folders import files_under, largest_first
from parsers.files.lines import Progress
from parsers.files.links import LEADS_OUT, is_in_trial
from parsers.files.opening import is_packed_copy
from parsers.files.text import InputError, one_line
from parsers.formats.base import Extent, Found, Source
from parsers.formats.registry import format_named, formats
from parsers.formats.sniff import (
    companions_of,
    formats_in_words,
    has_usual_name,
    presumed_transcript,
    sniff,
    sniff_listed,
)
from parsers.layouts import transcripts_among
from parsers.layouts.base import Record
from parsers.model import Message

_MOST_FILES_NAMED = 3

Memories = defaultdict[Path, dict[object, Any]]
"""For each transcript, what its format keeps from one reading to the next."""


class Transcript(NamedTuple):
    """A root session."""

    path: Path
    draft: Draft


class Reading:
    """One pass over a trial's transcripts, and what went wrong in it."""

    def __init__(self, memories: Memories, running: bool, progress: Progress | None, extent: Extent) -> None:
        self._extent = extent
        self._memories = memories
        self._running = running
        self._progress = progress
        self.warnings: list[str] = []
        self.failure = ""
        """The first warning that says why a transcript that is no artifact could not be read."""
        self.failed: list[Path] = []
        """Every such transcript."""
        self.uncovered: list[Path] = []
        """The trial, or those of its steps, that gave no transcript."""
        self.gaps: list[str] = []
        """Warnings about each agent's folder that gave no transcript, for no reason that `warnings` gives."""

    def of_lone_file(self, file: Found) -> Transcript:
        return self._read_opened(file, _companions(file))

    def of_trial(self, record: Record, parts: list[Path], opened: Found | None) -> list[Transcript]:
        """Its root sessions. A transcript that was opened by name is the only one, unless the trial has steps."""
        trial = record.folder
        if opened and len(parts) == 1:
            at_root = [] if opened.path.is_relative_to(trial / record.files.agent) else _found_elsewhere(trial, record)
            return [self._read_opened(opened, self._found_in(parts[0], record) + at_root)]
        transcripts: list[Transcript] = []
        for part in parts:
            warnings_before = len(self.warnings)
            found = self._found_in(part, record)
            roots = self._best(part, found, record) or self._best(part, _found_elsewhere(part, record), record)
            if roots and len(parts) > 1:
                roots[0] = opening_with(roots[0], Message("step", part.name))
            transcripts += roots
            # Where the steps have transcripts, the trial's own folder, which comes last, needs none.
            is_covered = bool(transcripts if part == trial else roots)
            if not is_covered:
                self.uncovered.append(part)
            if not is_covered and len(self.warnings) == warnings_before:
                self._note_gap(part / record.files.agent, trial, found)
        return transcripts

    def _best(self, part: Path, found: list[Found], record: Record) -> list[Transcript]:
        """The root sessions, from the best format of which every chosen file can be read."""
        for each in formats():
            transcripts = []
            try:
                for file in each.choose_in_trial([file for file in found if file.format == each.name]):
                    transcripts.append(self._read(file, found))
            except InputError as error:
                self._note_failure(file, error.within(part), file.path in record.layout.artifacts_of(part))
                continue
            if transcripts:
                return sorted(transcripts, key=lambda transcript: transcript.draft.started_at or 0)
        return []

    def _read_opened(self, file: Found, beside: list[Found]) -> Transcript:
        try:
            return self._read(file, beside)
        except InputError as error:
            is_unreadable = file.damage or isinstance(error.__cause__, OSError)
            if file.is_recognised or is_unreadable or not file.size:
                raise
            raise InputError(*error.args, f"; trialdesk reads {formats_in_words()} transcripts") from error

    def _read(self, file: Found, beside: list[Found]) -> Transcript:
        if not file.is_recognised:
            refuse_archive(file.path)
        source = Source(
            file, beside, self._running, self._progress, self.warnings, self._memories[file.path], self._extent
        )
        try:
            draft = format_named(file.format).read(source)
        except InputError as error:
            if file.damage:
                raise InputError(file.path, f" {file.damage}, and what is left is no transcript") from error
            raise
        self._note_damage(file, beside)
        return Transcript(file.path, draft)

    def _note_damage(self, main: Found, beside: list[Found]) -> None:
        for file in [main, *beside]:
            if file.damage and (file.id == main.id or format_named(file.format).is_child(file)):
                self.warnings.append(f"{file.path.name} {file.damage}; what could be unpacked was read")

    def _found_in(self, part: Path, record: Record) -> list[Found]:
        agent = part / record.files.agent
        found = []
        for path in [*(entry.path for entry in files_under(agent)), *map(str, record.layout.artifacts_of(part))]:
            is_usual = os.path.dirname(path) == str(agent) and _is_usual_transcript(Path(path))
            file = presumed_transcript(Path(path)) if is_usual else sniff_listed(path)
            if file and not is_in_trial(file.path, record.folder):
                self.warnings.append(f"{file.path.name} {LEADS_OUT}")
            elif file and (file.path.is_relative_to(agent) or format_named(file.format).in_artifacts):
                found.append(file)
        return found

    def _note_failure(self, file: Found, warning: str, is_an_artifact: bool) -> None:
        if self._running:  # It may only be unfinished.
            return
        self.warnings.append(warning)
        if not is_an_artifact:
            self.failure = self.failure or warning
            self.failed.append(file.path)

    def _note_gap(self, agent: Path, trial: Path, found: list[Found]) -> None:
        if self._running:
            return
        shown = agent.relative_to(trial)
        if subagents := [file.path for file in found if file.path.is_relative_to(agent)]:
            self.gaps.append(f"{shown}/ holds transcripts of subagents only: {_a_few(subagents, agent)}")
        elif paths := [Path(entry.path) for entry in files_under(agent)]:
            self.gaps.append(f"{shown}/ holds files, but none could be read as a transcript: {_a_few(paths, agent)}")


def _companions(file: Found) -> list[Found]:
    return [found for path in companions_of(file.path) if (found := sniff(path))]


def _found_elsewhere(part: Path, record: Record) -> list[Found]:
    """Some who publish trials move the transcript, and what belongs with it, out of the agent's folder."""
    paths = [Path(entry.path) for entry in files_under(part, 0)]
    if part == record.folder:
        paths += [part / name for name in (*record.files.of_the_agent, *record.files.unplaced) if "/" in name]
    found = []
    for path in paths:
        if _is_usual_transcript(path):
            found.append(presumed_transcript(path))
        else:
            found += transcripts_among(path.parent, [path.name])
    found += [companion for file in found for companion in _companions(file)]
    return [file for file in dict.fromkeys(found) if is_in_trial(file.path, record.folder)]


def _is_usual_transcript(path: Path) -> bool:
    return has_usual_name(path) and os.path.isfile(path) and not is_packed_copy(str(path))


def opening_with(transcript: Transcript, message: Message) -> Transcript:
    return transcript._replace(draft=replace(transcript.draft, items=[message, *transcript.draft.items]))


def _a_few(paths: list[Path], folder: Path) -> str:
    largest = largest_first(paths)[:_MOST_FILES_NAMED]
    names = ", ".join(one_line(str(path.relative_to(folder))) for path in largest)
    if len(paths) > len(largest):
        return f"{names} and {len(paths) - len(largest)} more"
    return names
