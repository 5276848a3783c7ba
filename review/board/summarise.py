"""A full row for one trial, from the cache where nothing that it depends on has changed."""

from dataclasses import asdict, replace
from pathlib import Path

from parsers.discover import enclosing_trial
from parsers.files.text import InputError, one_line
from parsers.harbor.record import read_record
from parsers.harbor.task import find_task, task_files
from parsers.trial import file_states, load_trial
from review import __version__
from review.board.row import Row, quick_row
from review.report.as_json import finding_json, notes_json, rounded, verdict_json
from review.report.parts import cause
from review.review import Review, notebook_for, review_trial
from review.store.cache import Cache, states_of
from review.store.measurements import measurement_files
from review.store.notes import notes_file
from review.store.settings import Settings


def row_of(review: Review) -> Row:
    trial, budget = review.trial, review.analysis.budget
    began = trial.session.span[0] if trial.session and trial.session.span else None
    missing = {"result.json": trial.result, "agent/": trial.session}
    unreadable = [each for each in trial.warnings for name, part in missing.items() if part is None and name in each]
    return Row(
        path=str(trial.path),
        trial=trial.name,
        task=trial.task_name or None,
        job=trial.job or None,
        model=trial.model or None,
        verdict=verdict_json(review.verdict),
        findings=[finding_json(finding) for finding in review.findings],
        title=cause(review),
        started_at=(trial.result.started_at if trial.result else None) or began,
        seconds=rounded(budget.wall) if budget else None,
        harness_loss_seconds=rounded(budget.harness_loss) if budget and trial.session else None,
        delegated=any(call.kind == "delegate" for call in trial.session.calls) if trial.session else None,
        usage=trial.usage._asdict(),
        notes=notes_json(review),
        reviewed=review.annotations.reviewed,
        running=trial.running,
        warnings=list(review.warnings),
        error=next(iter(unreadable), None),
    )


def broken_row(path: Path, reason: str) -> Row:
    return replace(quick_row(path), error=one_line(reason, 300), complete=True)


class Summariser:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cache = Cache()
        sql = settings.sql
        # This file stands for the installation, which may change without a new version number.
        given = states_of(path.absolute() for path in (sql.golden, sql.schema, sql.db, Path(__file__)) if path)
        self._common = (__version__, settings.long, str(settings.notes_dir.absolute()), sql.dialect, given)
        self._tasks: dict[object, object] = {}

    def cached(self, path: Path) -> Row | None:
        fields = self._cache.get(str(path), self._inputs(path))
        return Row(**fields) if fields else None

    def compute(self, path: Path) -> Row:
        """Review the trial. Whatever goes wrong costs this row alone."""
        try:
            inputs, notes_dir = self._inputs(path), self._settings.notes_dir
            trial = load_trial(path, self._settings.tasks)
            stored = states_of([*(notes_file(notes_dir, key) for key in trial.keys), *measurement_files(notes_dir, trial.keys)])
            row = row_of(review_trial(trial, self._settings))
        except InputError as error:
            return broken_row(path, str(error))
        except Exception as error:
            return broken_row(path, f"trialdesk could not review it ({type(error).__name__}: {error})")
        if not row.running and not row.error:
            self._cache.put(str(path), inputs, stored, asdict(row))
        return row

    def _inputs(self, path: Path) -> object:
        folder = path if path.is_dir() else enclosing_trial(path)
        record = read_record(folder) if folder else None
        key = record and (record.folder.parent, record.task_name, repr(record.config.get("task")))
        if key not in self._tasks:
            task = find_task(record, self._settings.tasks)
            self._tasks[key] = states_of(task_files(task)) if task else None
        return self._common, self._tasks[key], file_states(path)


def set_reviewed(path: Path, settings: Settings, reviewed: bool) -> Row:
    trial = load_trial(path, settings.tasks)
    notebook_for(trial, settings).set("reviewed", "yes" * reviewed)
    return row_of(review_trial(trial, settings))
