"""Full rows: for one trial from its review, and for many using the cache and every core."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from parsers.files.text import InputError, one_line
from parsers.identity import digest_of_session
from parsers.model import Session, Trial, Unread
from parsers.trial import TrialReader, load_trial
from parsers.unread import why_refused
from review.facts.tool_errors import tool_errors
from review.facts.verifier_progress import assertion_of
from review.finding import Finding
from review.jobs.row import (
    Row,
    RowFinding,
    RowNote,
    Stamp,
    control_of,
    quick_row,
    scoring_of,
    task_org_of,
    with_metadata,
)
from review.jobs.row_cache import RowCache, own_digest
from review.jobs.traits import traits_in
from review.review import Review, notebook_for, review_trial
from review.secrets.known import Secrets
from review.secrets.of_a_trial import secrets_of
from review.store.anchors import PlacedNote
from review.store.cache import digest_of
from review.store.settings import Settings
from review.text.times import rounded

_FEW = 12
"""Fewer trials than this are quicker to review than workers are to start."""
_MOST_ASSERTIONS = 100
_LONGEST_SQL = 20_000


def scan(paths: Sequence[Path], settings: Settings, cancelled: Callable[[], bool] = lambda: False) -> Iterator[Row]:
    """Cached rows first, then the others as they finish."""
    summariser = Summariser(settings)
    missing = []
    for path in paths:
        if cancelled():
            return
        if row := summariser.cached(path):
            yield row
        else:
            missing.append(path)
    if len(missing) < _FEW:
        yield from (summariser.compute(path) for path in missing if not cancelled())
    elif missing:
        from review.processes import in_workers  # Slow to import, and a cached scan needs none.

        for path, row in in_workers(partial(_rows, settings), missing, cancelled):
            yield row or broken_row(path, "reading it ended the worker process, probably for lack of memory", settings)


def scan_in_order(
    paths: Sequence[Path], settings: Settings, cancelled: Callable[[], bool] = lambda: False
) -> Iterator[Row]:
    ready: dict[str, Row] = {}
    position = 0
    for row in scan(paths, settings, cancelled):
        ready[row.path] = row
        while position < len(paths) and str(paths[position]) in ready:
            yield ready.pop(str(paths[position]))
            position += 1


def _rows(settings: Settings, paths: Sequence[Path]) -> list[Row]:
    return list(map(Summariser(settings).compute, paths))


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
        config=with_metadata(trial.config, trial.result),
        tool_errors=tool_errors(trial),
        unchecked=tuple(review.ruled.unchecked),
        transcript_digest=digest_of_session(trial.session),
        unread=trial.unread,
        control=control_of(trial.result, trial.config),
        is_loose=trial.is_loose,
        pass_mark=review.settings.pass_mark,
        models=_models(trial),
        cost_is_partial=trial.cost_is_partial,
        task_org=task_org_of(trial.result, trial.config),
        harness_loss_is_at_most=bool(budget and harness_loss and budget.hang.timing == "at-most"),
        verifier_was_off=bool(trial.result and trial.result.verifier_was_off),
        traits=traits_in(review),
        sql=_uncompared_sql(review),
        unmetered=_unmetered(trial.session),
    )


def _uncompared_sql(review: Review) -> str:
    sql = review.sql
    if sql is None or (sql.golden and not sql.stand_in) or sql.submission.stale:
        return ""
    text = sql.submission.text or ""
    return text if len(text) <= _LONGEST_SQL else ""


def _unmetered(session: Session | None) -> tuple[int, int]:
    is_metered = session and (session.usage.input or session.ends_unmetered)
    return (session.unmetered, session.responses) if session and is_metered else (0, 0)


def _models(trial: Trial) -> tuple[tuple[str, int], ...]:
    counts: Counter[str] = Counter()
    for session in filter(None, (trial.session, *(child.session for child in trial.children))):
        counts.update(dict(session.models))
    return tuple(counts.most_common())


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
        casts_doubt=finding.casts_doubt,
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


def broken_row(path: Path, reason: str, settings: Settings | None = None) -> Row:
    stamp, unread = Stamp(own_digest(path)), (Unread(path.name, why_refused(path) or "the review failed"),)
    error = one_line(Secrets().masked(reason), 300)
    return replace(quick_row(path, settings), error=error, complete=True, unread=unread, stamp=stamp)


def toggle_reviewed(row: Row, settings: Settings) -> Row:
    trial = trial_of(row, settings)
    notebook_for(trial, settings).set("reviewed", "" if row.reviewed else "yes")
    return row_of_trial(trial, settings)


def row_of_trial(trial: Trial, settings: Settings) -> Row:
    return row_of(review_trial(trial, settings, alone=True))


def trial_of(row: Row, settings: Settings) -> Trial:
    """For marking it. Raises `InputError` where a retry has taken its folder since the row was made."""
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
            return broken_row(path, str(error), self._settings)
        except Exception as error:
            return broken_row(path, f"trialdesk could not review it ({type(error).__name__}: {error})", self._settings)
        row = replace(row, stamp=before._replace(others=[*before.others, *annotations]))
        if not row.running and not row.error:
            self._cache.put(path, before, annotations, row)
        return row


def with_secrets(row: Row, trial: Trial, shown: object) -> Row:
    """The row with the secrets that the texts in `shown` give away, and with the trial's fingerprints.

    Where nothing is shown only the fingerprints matter, and those are of generated keys, which are quicker to find.
    """
    secrets = secrets_of(trial, only_keys=not shown)
    secrets.masked(shown)
    given_away = tuple(sorted(secrets.masked_so_far))
    return replace(row, secrets=given_away, fingerprints=tuple(sorted(secrets.fingerprints)))
