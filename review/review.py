"""The whole review of one trial. The screen, the text, the JSON and the Markdown all show this one object.

`review_trial` gathers the evidence, judges the verdict and runs the rules. `Review` then applies the reviewer's marks,
and only after that reaches the cause, the attribution and the title, so a new mark needs no new
analysis.
"""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from parsers.files.text import InputError, read_text
from parsers.model import Call, Trial
from parsers.trial import load_trial
from review.cause import Cause
from review.conclusion import cause_for, verdict_for
from review.evidence.budget import Budget, time_budget
from review.evidence.checks import Check, Mechanism, check_correctness, check_speed, mechanisms
from review.evidence.context import Context
from review.evidence.ending import HowItEnded, how_it_ended
from review.evidence.failures import Failure, claimed_success
from review.evidence.follow_ups import FollowUp
from review.evidence.roles import role_of
from review.files.made import MadeFile, made_files
from review.finding import Finding
from review.rules.facts import Facts, gather_facts
from review.rules.run import run_rules
from review.sql import MAX_SQL, Golden, SqlAnalysis, Submission, analyse
from review.store.anchors import CallFinder
from review.store.notes import Annotations, Note, Notebook
from review.store.settings import Settings
from review.text.english import did_you_mean
from review.verdict.attribution import attributed
from review.verdict.title import title_of
from review.verdict.verdict import Verdict, counting, verdict_by_result

if TYPE_CHECKING:
    from review.sql import Measurement

_LEFT_OUT = Check("unknown", "It was not looked into.")


class Analysis(NamedTuple):
    """What the files show, before any reviewer has had a say."""

    case: Facts
    measurement: "Measurement | None"
    findings: tuple[Finding, ...]
    unchecked: dict[str, str]
    """For each rule that could not tell, why."""
    budget: Budget | None
    correctness: Check
    speed: Check
    mechanisms: tuple[Mechanism, ...]
    warnings: tuple[str, ...]
    not_applicable: frozenset[str] = frozenset()
    """The rules that had nothing to look at."""


class PlacedNote(NamedTuple):
    note: Note
    first: Call | None
    last: Call | None

    @property
    def doubt(self) -> str:
        """Why it may not be about this attempt, if it may not."""
        if self.note.earlier_attempt:
            return "from an earlier attempt"
        if self.note.shared:
            return "maybe from another trial"
        return ""

    @property
    def place(self) -> str:
        return f"{self._subject}, {self.doubt}" if self.doubt else self._subject

    @property
    def _subject(self) -> str:
        if self.first and self.last:
            return f"calls {self.first.n} to {self.last.n}"
        if self.first:
            return f"call {self.first.n}"
        if not self.note.call_id:
            return "the trial"
        return "a call" if self.note.earlier_attempt else "a call that is not in this transcript"


@dataclass(frozen=True)
class Review:
    """What the files show, with what the reviewers have said."""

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
    def findings(self) -> list[Finding]:
        """Every finding with the reviewer's mark on it, dismissed ones too."""
        return [self._marked(finding) for finding in self.analysis.findings]

    @property
    def standing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state != "dismissed"]

    @cached_property
    def cause(self) -> Cause | None:
        """Why it was lost. None for a pass, and for a trial that is still running."""
        return cause_for(self.analysis.case, self.analysis.budget, self.findings, self.annotations)

    @property
    def cause_calls(self) -> tuple[str, ...]:
        return self.cause.calls if self.cause else ()

    def role_of(self, call: Call) -> str:
        """Why a call that the cause cites is worth opening."""
        for finding in self.standing:
            if finding.is_culprit and any(call is each for each in finding.calls) and not self.context.is_long(call):
                return f"is evidence for {finding.title}"
        return role_of(call, self.context, self.failures, self.analysis.case.final)

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_for(self.analysis.case, self.cause, self.standing, self.annotations)

    @cached_property
    def title(self) -> str:
        return self.annotations.title or title_of(self.verdict, self.trial, self.standing, self.cause)

    @property
    def failures(self) -> tuple[Failure, ...]:
        return self.analysis.case.failures

    @cached_property
    def claim(self) -> str:
        """The final answer's claim of success, where tests then failed."""
        broke_off = self.cause is not None and self.cause.kind in ("reply-cut-off", "gave-up")
        return claimed_success(self.context) if self.failures and not broke_off else ""

    @cached_property
    def ending(self) -> HowItEnded:
        return how_it_ended(self.context)

    @cached_property
    def files(self) -> list[MadeFile]:
        """What was asked for and what was written. It replays every call, so a first screen should not wait for it."""
        return made_files(self.context.files, self.context.asked_for)

    @cached_property
    def notes(self) -> list[PlacedNote]:
        """Notes on the trial first, then in the order of their calls."""
        if not self.annotations.notes:
            return []
        find = CallFinder(self.trial.calls).find
        placed = []
        for note in self.annotations.notes:
            if note.earlier_attempt:  # A retry's calls may have the same ids, and are other calls.
                placed.append(PlacedNote(note, None, None))
            else:
                placed.append(PlacedNote(note, find(note.call_id), find(note.last_call_id)))
        return sorted(placed, key=lambda each: self.context.position[each.first.n] if each.first else -1)

    def _marked(self, finding: Finding) -> Finding:
        for anchor in finding.anchors:
            if state := self.annotations.marks.get((finding.rule, anchor)):
                return finding._replace(state=state)
        return finding


def notebook_for(trial: Trial, settings: Settings) -> Notebook:
    return Notebook(settings.notes_dir, trial, settings.reviewer)


def review_path(path: Path, settings: Settings) -> Review:
    return review_trial(load_trial(path, settings.tasks), settings)


def review_trial(trial: Trial, settings: Settings, with_sql: bool = True, for_a_row: bool = False) -> Review:
    """Without `with_sql` it is quicker to start, and lacks only what needs the SQL parsed and planned.

    `for_a_row` it reads no other trial, so the SQL is compared only with a golden query, and it leaves out the checks
    of correctness and speed, which no row shows.
    """
    trial = _with_reward(trial, settings.reward)
    annotations = notebook_for(trial, settings).read()
    context = Context(trial, settings.long, settings.submission or annotations.submission)
    if settings.submission:
        _require_submission(settings.submission, context.submission)
    warnings = _about_the_reward(trial, settings.reward)
    sql = measurement = None
    if context.submission and with_sql:
        from review.store.measurements import load_measurement, measurement_files  # Most trials have no SQL.

        sql = analyse_submission(context.submission, trial, settings, warnings, with_stand_in=not for_a_row)
        measurement = load_measurement(measurement_files(settings.notes_dir, trial.keys), sql)
    facts = gather_facts(context, sql, measurement)
    ruled = run_rules(facts, settings.rules)
    budget = time_budget(trial)
    by_the_files = cause_for(facts, budget, ruled.findings, Annotations())
    analysis = Analysis(
        case=facts._replace(verdict=attributed(facts.verdict, trial, ruled.findings, by_the_files)),
        measurement=measurement,
        findings=tuple(ruled.findings),
        unchecked=ruled.unchecked,
        budget=budget,
        correctness=_LEFT_OUT if for_a_row else check_correctness(context, facts.final),
        speed=_LEFT_OUT if for_a_row else check_speed(context, facts.final),
        mechanisms=tuple(mechanisms(context)),
        warnings=(*warnings, *ruled.crashes),
        not_applicable=frozenset(ruled.not_applicable),
    )
    return Review(analysis, annotations, settings)


def unjudged(trial: Trial, settings: Settings) -> Review:
    """For showing a part of a trial, of which any finding or verdict could be false."""
    facts = Facts(Context(trial, settings.long), verdict_by_result(None), {}, None, None)
    return Review(Analysis(facts, None, (), {}, None, _LEFT_OUT, _LEFT_OUT, (), ()), Annotations(), settings)


def analyse_submission(
    submission: Submission, trial: Trial | None, settings: Settings, warnings: list[str], with_stand_in: bool = True
) -> SqlAnalysis:
    from review.peers import stand_in_for

    golden = _golden_for(trial, settings, warnings)
    if golden is None and trial and with_stand_in:
        golden = stand_in_for(trial, submission, settings)
    return analyse(submission, golden, trial.calls if trial else (), settings.sql)


def read_golden(path: Path) -> Golden:
    return Golden(read_text(path, MAX_SQL), str(path))


def _with_reward(trial: Trial, name: str) -> Trial:
    if not name:
        return trial
    result = counting(trial.result, name) if trial.result else None
    return replace(trial, result=result, verifier=counting(trial.verifier, name))


def _about_the_reward(trial: Trial, name: str) -> list[str]:
    names = [each for each, _ in (trial.result or trial.verifier).rewards]
    if not name or name in names or len(names) < 2:
        return []
    return [f"no reward is named {name}; {did_you_mean(name, names)}"]


def _golden_for(trial: Trial | None, settings: Settings, warnings: list[str]) -> Golden | None:
    if settings.sql.golden:
        return read_golden(settings.sql.golden)
    if trial is None or trial.task.folder is None:
        return None
    path = trial.task.folder / "tests/golden.sql"
    if not os.path.exists(path):
        return None
    try:
        return read_golden(path)
    except InputError as error:
        warnings.append(str(error))
        return None


def _require_submission(wanted: str, found: Submission | None) -> None:
    if found and found.path.endswith(os.path.normpath(wanted)):
        return
    files = ", ".join([found.path, *found.others]) if found else "none"
    raise InputError(f"--submission: the agent left no {wanted}; its SQL files are: {files}")
