"""The whole review of one trial. The screen, the text, the JSON and the Markdown all show this one object."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from parsers.files.text import InputError, read_text
from parsers.model import Call, Trial
from parsers.trial import load_trial
from review.evidence.budget import Budget, time_budget
from review.evidence.checks import Check, Mechanism, check_correctness, check_speed, mechanisms
from review.evidence.context import Context
from review.evidence.follow_ups import FollowUp
from review.finding import SEVERITIES, Finding
from review.rules import RULES
from review.rules.facts import Case, case_of
from review.sql.measurement import Measurement
from review.sql.recover import MAX_SQL, Submission
from review.sql.result import Golden, SqlAnalysis
from review.store.measurements import load_measurement, measurement_files
from review.store.notes import Annotations, Note, Notebook
from review.store.settings import Settings
from review.verdict.judge import Verdict, overruled


class Analysis(NamedTuple):
    """What the files show, before any reviewer has had a say."""

    case: Case
    measurement: Measurement | None
    findings: tuple[Finding, ...]
    unchecked: dict[str, str]
    """For each rule that could not tell, why."""
    budget: Budget | None
    correctness: Check
    speed: Check
    mechanisms: tuple[Mechanism, ...]
    warnings: tuple[str, ...]


class PlacedNote(NamedTuple):
    note: Note
    first: Call | None
    last: Call | None

    @property
    def place(self) -> str:
        if self.first is None:
            return "a call that is not in this transcript" if self.note.call_id else "the trial"
        return f"calls {self.first.n} to {self.last.n}" if self.last else f"call {self.first.n}"


@dataclass(frozen=True)
class Review:
    analysis: Analysis
    annotations: Annotations
    settings: Settings

    @property
    def context(self) -> Context:
        return self.analysis.case.context

    @property
    def trial(self) -> Trial:
        return self.context.trial

    @property
    def sql(self) -> SqlAnalysis | None:
        return self.analysis.case.sql

    @property
    def awaits_sql(self) -> bool:
        return self.sql is None and self.context.submission is not None

    @property
    def follow_ups(self) -> dict[str, FollowUp | None]:
        return self.analysis.case.follow_ups

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.trial.warnings, *self.analysis.warnings, *self.annotations.warnings)

    @cached_property
    def verdict(self) -> Verdict:
        return overruled(self.analysis.case.verdict, self.annotations)

    @cached_property
    def findings(self) -> list[Finding]:
        """Every finding with the reviewer's mark on it, dismissed ones too."""
        marks = self.annotations.marks
        return [
            each._replace(state=next(filter(None, (marks.get((each.rule, anchor)) for anchor in each.anchors)), ""))
            for each in self.analysis.findings
        ]

    @property
    def standing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state != "dismissed"]

    @cached_property
    def notes(self) -> list[PlacedNote]:
        """Notes on the trial first, then in the order of their calls."""
        wanted = {anchor for note in self.annotations.notes for anchor in (note.call_id, note.last_call_id)}
        calls = {call.id: call for call in self.trial.calls if call.id in wanted} if wanted else {}
        placed = [
            PlacedNote(note, calls.get(note.call_id), calls.get(note.last_call_id)) for note in self.annotations.notes
        ]
        return sorted(placed, key=lambda each: self.context.position[each.first.n] if each.first else -1)


def notebook_for(trial: Trial, settings: Settings) -> Notebook:
    return Notebook(settings.notes_dir, trial, settings.reviewer)


def review_trial(trial: Trial, settings: Settings, with_sql: bool = True) -> Review:
    """Without `with_sql` it is quicker to start, and lacks only what needs the SQL parsed and planned."""
    annotations = notebook_for(trial, settings).read()
    context = Context(trial, settings.long, settings.submission or annotations.submission)
    submission, warnings = context.submission, list[str]()
    if settings.submission and not (submission and submission.path.endswith(os.path.normpath(settings.submission))):
        files = ", ".join([submission.path, *submission.others]) if submission else "none"
        raise InputError(f"--submission: the agent left no {settings.submission}; its SQL files are: {files}")
    sql = measurement = None
    if submission and with_sql:
        sql = analyse_submission(submission, trial, settings, warnings)
        measurement = load_measurement(measurement_files(settings.notes_dir, trial.keys), sql)
    case = case_of(context, sql, measurement)
    findings, unchecked = [], {}
    for rule in RULES:
        for result in rule.check(case):
            if isinstance(result, Finding):
                findings.append(result)
            else:
                unchecked[rule.ID] = result.reason
    analysis = Analysis(
        case=case,
        measurement=measurement,
        findings=tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))),
        unchecked=unchecked,
        budget=time_budget(trial),
        correctness=check_correctness(context, case.final),
        speed=check_speed(context, case.final),
        mechanisms=tuple(mechanisms(context)),
        warnings=tuple(warnings),
    )
    return Review(analysis, annotations, settings)


def analyse_submission(
    submission: Submission, trial: Trial | None, settings: Settings, warnings: list[str]
) -> SqlAnalysis:
    from review.sql.analysis import analyse_sql  # sqlglot is slow to import, and most trials have no SQL.

    golden = None
    if settings.sql.golden:
        golden = read_golden(settings.sql.golden)
    elif trial and trial.task.folder and os.path.exists(path := trial.task.folder / "tests/golden.sql"):
        try:
            golden = read_golden(path)
        except InputError as error:
            warnings.append(str(error))
    return analyse_sql(submission, golden, trial.calls if trial else (), settings.sql)


def read_golden(path: Path) -> Golden:
    return Golden(read_text(path, MAX_SQL), str(path))


def review_path(path: Path, settings: Settings) -> Review:
    return review_trial(load_trial(path, settings.tasks), settings)
