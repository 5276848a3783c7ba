"""A full row for one trial."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from parsers.files.text import InputError, one_line
from parsers.identity import digest_of_session
from parsers.model import Trial, Unread
from parsers.trial import TrialReader, load_trial
from parsers.unread import why_refused
from review.facts.tool_errors import tool_errors
from review.facts.verifier_progress import assertion_of
from review.finding import Finding
from review.jobs.row import Row, RowFinding, RowNote, Stamp, quick_row, scoring_of, with_secrets
from review.jobs.row_cache import RowCache, own_digest
from review.review import PlacedNote, Review, notebook_for, review_trial
from review.secrets.known import Secrets
from review.secrets.of_a_trial import secrets_of
from review.store.cache import digest_of
from review.store.notes import Note
from review.store.settings import Settings
from review.text.times import rounded

_MOST_ASSERTIONS = 100


def row_of(review: Review) -> Row:
    trial, budget = review.trial, review.case.budget
    seconds = harness_loss = delegated = None
    if trial.session:
        delegated = any(call.kind == "delegate" for call in trial.session.calls)
    if budget:
        seconds = rounded(budget.wall)
        harness_loss = rounded(budget.harness_loss) if trial.session else None
    return Row(
        path=str(trial.path),
        trial=trial.name,
        task=trial.task_name or None,
        job=trial.job or None,
        model=trial.model or None,
        verdict=review.verdict,
        findings=tuple(map(row_finding, review.findings)),
        title=review.title,
        started_at=_started_at(trial),
        seconds=seconds,
        harness_loss_seconds=harness_loss,
        delegated=delegated,
        usage=trial.usage,
        cached_tokens=trial.cached_tokens,
        notes=tuple(map(row_note, review.notes)),
        reviewed=review.annotations.reviewed,
        running=trial.running,
        warnings=tuple(map(str, review.warnings)),
        error=trial.unreadable or None,
        cause=review.cause,
        diagnosis=review.annotations.diagnosis,
        assertions=tuple(assertion_of(test) for test in trial.verifier.run.failed[:_MOST_ASSERTIONS] if test.name),
        agent=trial.result.agent_name if trial.result else "",
        scoring=scoring_of(trial.result, trial.files),
        config=trial.config,
        tool_errors=tool_errors(trial),
        unchecked=tuple(review.ruled.unchecked),
        transcript_digest=digest_of_session(trial.session),
        unread=trial.unread,
    )


def row_finding(finding: Finding) -> RowFinding:
    return RowFinding(
        rule=finding.rule,
        severity=finding.severity,
        calls=tuple(finding.numbers),
        files=finding.files,
        seconds=rounded(finding.cost.seconds),
        timing=finding.cost.timing,
        title=finding.title,
        message=finding.message,
        quote=finding.quote,
        state=finding.state,
    )


def row_note(placed: PlacedNote) -> RowNote:
    note = placed.note
    return RowNote(
        call=placed.first.n if placed.first else "",
        last_call=placed.last.n if placed.last else "",
        tags=note.tags,
        text=note.text,
        author=note.author,
        at=note.at,
        id=note.id,
        earlier_attempt=note.earlier_attempt,
        shared=note.shared,
        doubt=placed.doubt,
    )


def broken_row(path: Path, reason: str) -> Row:
    stamp, unread = Stamp(own_digest(path)), (Unread(path.name, why_refused(path) or "the review failed"),)
    error = one_line(Secrets().masked(reason), 300)
    return replace(quick_row(path), error=error, complete=True, unread=unread, stamp=stamp)


def toggle_reviewed(row: Row, settings: Settings) -> Row:
    trial = _still_the_same(row, settings)
    notebook_for(trial, settings).set("reviewed", "" if row.reviewed else "yes")
    return row_of_trial(trial, settings)


def add_tags(row: Row, note: Note, call_number: str, settings: Settings, fingerprints: Collection[str]) -> Trial:
    """Save the note on that call, or on the trial, unless the trial has its tags already.

    Notes are shared, so the trial's secrets are masked in it, and those of other trials by their `fingerprints`.
    """
    trial = _still_the_same(row, settings)
    notebook = notebook_for(trial, settings)
    has = {tag for each in notebook.read().notes if not each.earlier_attempt for tag in each.tags}
    if not has.issuperset(note.tags):
        call_id = next((call.id for call in trial.calls if call.n == call_number), "")
        secrets = secrets_of(trial)
        secrets.fingerprints.update(fingerprints)
        notebook.save(replace(note, text=secrets.masked(note.text), call_id=call_id))
    return trial


def row_of_trial(trial: Trial, settings: Settings) -> Row:
    return row_of(review_trial(trial, settings, alone=True))


def _still_the_same(row: Row, settings: Settings) -> Trial:
    trial = load_trial(Path(row.path), settings.tasks)
    had_ended = row.verdict.recorded != "NONE"
    starts = (None, _started_at(trial), quick_row(Path(row.path)).started_at)  # A review may move it to another zone.
    if had_ended and (trial.running or row.started_at not in starts):
        raise InputError(f"{row.trial} was not marked: a retry has replaced it")
    return trial


def _started_at(trial: Trial) -> float | None:
    if trial.result and trial.result.started_at:
        return trial.result.started_at
    if trial.session and trial.session.span:
        return trial.session.span[0]
    return None


class Summariser:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cache = RowCache(settings)

    def cached(self, path: Path) -> Row | None:
        return self._cache.get(path)

    def compute(self, path: Path) -> Row:
        """Review the trial. Whatever goes wrong costs this row alone."""
        try:
            reader = TrialReader(path, self._settings.tasks)
            trial = reader.read()
            before = Stamp(digest_of(reader.states), reader.task_states)
            annotations = self._cache.annotation_states(trial)
            row = row_of_trial(trial, self._settings)
            row = with_secrets(row, trial, replace(row, config={}))
        except InputError as error:
            return broken_row(path, str(error))
        except Exception as error:
            return broken_row(path, f"trialdesk could not review it ({type(error).__name__}: {error})")
        row = replace(row, stamp=before._replace(others=[*before.others, *annotations]))
        if not row.running and not row.error:
            self._cache.put(path, before, annotations, row)
        return row
