"""The whole review of one trial. The screen, the text, the JSON and the Markdown all show this one object.

`review_trial` gathers the case and runs the rules. `Review` then applies the reviewer's marks, and only after that
reaches the cause, the attribution and the title, so a new mark needs no new analysis.
"""

import os
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from parsers.files.text import InputError, read_text
from parsers.model import Trial
from parsers.trial import load_trial
from review.case import Case
from review.cause import Cause
from review.conclusion import cause_for, is_settled, title_of, verdict_for
from review.facts.failures import Failure
from review.facts.sql_failure import database_was_left_alone
from review.facts.timeline import Timeline
from review.facts.workspace import Workspace
from review.finding import Finding
from review.rules import Ruled, run_rules
from review.sql import MAX_SQL, Golden, Search, SqlAnalysis, Submission, analyse
from review.store.anchors import CallFinder, PlacedNote
from review.store.notes import Annotations, Notebook
from review.store.settings import Settings
from review.text.english import did_you_mean
from review.verdict.verdict import Verdict, counting


@dataclass(frozen=True)
class Review:
    """What the files show, with what the reviewers have said."""

    case: Case
    ruled: Ruled
    """What the rules found, before any reviewer has had a say."""
    annotations: Annotations
    settings: Settings
    problems: tuple[str, ...] = ()
    """Warnings about the settings and the task's files."""

    @property
    def trial(self) -> Trial:
        return self.case.trial

    @property
    def timeline(self) -> Timeline:
        return self.case.timeline

    @property
    def sql(self) -> SqlAnalysis | None:
        return self.case.sql

    @property
    def failures(self) -> tuple[Failure, ...]:
        return self.case.failures

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.trial.warnings, *self.problems, *self.ruled.crashes, *self.annotations.warnings)

    @cached_property
    def findings(self) -> list[Finding]:
        """Every finding with the reviewer's mark on it, dismissed ones too."""
        return [self._marked(finding) for finding in self.ruled.findings]

    @property
    def standing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state != "dismissed"]

    @cached_property
    def cause(self) -> Cause | None:
        """Why it was lost. None for a pass, and for a trial that is still running."""
        return cause_for(self.case, self.findings, self.annotations)

    @property
    def cause_calls(self) -> tuple[str, ...]:
        return self.cause.calls if self.cause else ()

    @property
    def doubts(self) -> list[Finding]:
        """The findings that put its pass in doubt."""
        found = [each for each in self.standing if each.casts_doubt]
        return found if self.verdict.actual == "PASS" and not self.case.result.control else []

    @property
    def why_calls(self) -> tuple[str, ...]:
        """The numbers of the calls behind its loss, or behind the doubt on its pass."""
        return self.cause_calls or tuple(dict.fromkeys(number for each in self.doubts for number in each.numbers))

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_for(self.case, self.cause, self.standing, self.annotations)

    @cached_property
    def title(self) -> str:
        return self.annotations.title or title_of(self.verdict, self.trial, self.standing, self.cause)

    @property
    def claim(self) -> str:
        """The final answer's claim of success, where tests then failed."""
        broke_off = self.cause is not None and self.cause.kind in ("reply-cut-off", "gave-up")
        return self.case.claim_of_success if self.failures and not broke_off else ""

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
        return sorted(placed, key=lambda each: self.timeline.position[each.first.n] if each.first else -1)

    def _marked(self, finding: Finding) -> Finding:
        for anchor in finding.anchors:
            if state := self.annotations.marks.get((finding.rule, anchor)):
                return finding._replace(state=state)
        return finding


def notebook_for(trial: Trial, settings: Settings) -> Notebook:
    return Notebook(settings.notes_dir, trial, settings.reviewer)


def review_path(path: Path, settings: Settings) -> Review:
    return review_trial(load_trial(path, settings.tasks), settings)


def review_trial(trial: Trial, settings: Settings, alone: bool = False) -> Review:
    """`alone`, it reads no other trial, so the SQL is compared only with a golden query."""
    trial = _with_reward(trial, settings)
    annotations = notebook_for(trial, settings).read()
    workspace = workspace_of(trial, settings, annotations)
    warnings = _about_the_reward(trial, settings.reward)
    sql = measurement = None
    if workspace.submission:
        from review.store.measurements import load_measurement, measurement_files  # Most trials have no SQL.

        sql = analyse_submission(workspace.submission, trial, settings, warnings, with_stand_in=not alone)
        measurement = load_measurement(measurement_files(settings.notes_dir, trial.keys), sql)
    case = Case(workspace, sql, measurement)
    return Review(case, run_rules(case, settings.rules), annotations, settings, tuple(warnings))


def settled_verdict(trial: Trial, settings: Settings) -> Verdict | None:
    """Much quicker than a review, and the trial need not be timed. None where a review might change it."""
    case = Case(Workspace(_with_reward(trial, settings), settings.long))
    if trial.unread or not is_settled(case, notebook_for(trial, settings).read()):
        return None
    return case.verdict


def workspace_of(trial: Trial, settings: Settings, said: Annotations) -> Workspace:
    """Raises `InputError` where the agent left no such submission as the settings name."""
    workspace = Workspace(trial, settings.long, settings.submission or said.submission)
    if settings.submission:
        _require_submission(settings.submission, workspace.submission)
    return workspace


def analyse_submission(
    submission: Submission, trial: Trial | None, settings: Settings, warnings: list[str], with_stand_in: bool = True
) -> SqlAnalysis:
    from review.peers import stand_in_for

    golden = _golden_for(trial, settings, warnings)
    if golden is None and trial and with_stand_in:
        golden = stand_in_for(trial, submission, settings)
    is_unchanged = trial is not None and database_was_left_alone(trial.verifier.run)
    sql = analyse(submission, golden, trial.calls if trial else (), settings.sql, is_unchanged=is_unchanged)
    if sql.searcher is None or settings.keep_secrets:
        return sql
    return replace(sql, searcher=partial(_search_unless_secret, sql, trial))


def _search_unless_secret(sql: SqlAnalysis, trial: Trial | None) -> Search:
    """An example has values made from the queries' constants, in which masking would not know a secret again."""
    from review.secrets.of_a_trial import secrets_of

    text = f"{sql.submission.text}\n{sql.golden.text if sql.golden else ''}"
    secrets = secrets_of(trial)
    secrets.learn(text)
    if secrets.masked(text) == text:
        return sql.search
    return Search(why_not="a query holds a secret, which an example could give away; --keep-secrets allows that")


def read_golden(path: Path) -> Golden:
    return Golden(read_text(path, MAX_SQL), str(path))


def _with_reward(trial: Trial, settings: Settings) -> Trial:
    if not settings.reward and settings.pass_mark == 1:
        return trial
    result = counting(trial.result, settings) if trial.result else None
    return replace(trial, result=result, verifier=counting(trial.verifier, settings))


def _about_the_reward(trial: Trial, name: str) -> list[str]:
    names = [each for each, _ in (trial.result or trial.verifier).rewards]
    if not name or name in names or len(names) < 2:
        return []
    return [f"no reward is named {name}; {did_you_mean(name, names)}"]


def _golden_for(trial: Trial | None, settings: Settings, warnings: list[str]) -> Golden | None:
    if settings.sql.golden:
        return read_golden(settings.sql.golden)
    if trial is None or trial.task.golden_sql is None:
        return None
    try:
        return read_golden(trial.task.golden_sql)
    except InputError as error:
        warnings.append(str(error))
        return None


def _require_submission(wanted: str, found: Submission | None) -> None:
    if found and found.path.endswith(os.path.normpath(wanted)):
        return
    files = ", ".join([found.path, *found.others]) if found else "none"
    raise InputError(f"--submission: the agent left no {wanted}; its SQL files are: {files}")
