"""The documents of the tabs other than the trajectory."""

from review.board.neighbours import Neighbours
from review.finding import Finding
from review.report.document import Bullets, Document, Para, section
from review.report.parts import coverage, note_words, what_went_right
from review.report.sql import sql_document, text_document
from review.review import PlacedNote, Review
from review.sql.measurement import Measurement, project
from tui.screens.trial.details import finding_document


def findings_document(review: Review, selected: Finding | None, neighbours: Neighbours) -> Document:
    return [
        *(finding_document(selected, neighbours) if selected else []),
        *section("What was checked", Bullets(what_went_right(review)), *coverage(review)),
        *section("Warnings", Bullets(review.warnings)),
    ]


def notes_document(selected: PlacedNote | None, call_key: str, trial_key: str) -> Document:
    how = f"{call_key} adds a note on a call, and {trial_key} one on the trial."
    return [Para(note_words(selected)) if selected else Para(how, quiet=True)]


def sql_tab_document(review: Review, measuring: Measurement | None, as_text: bool) -> Document:
    if review.sql is None:
        return [Para("Analysing the SQL…" if review.awaits_sql else "No SQL was submitted in this trial.", quiet=True)]
    if as_text:
        return text_document(review.sql)
    measurement, runs = measuring or review.analysis.measurement, review.settings.sql.runs
    return sql_document(review.sql, measurement, project(runs, review.trial, measurement) if runs else None)
