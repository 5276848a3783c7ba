"""What the settings' known issues, and the configs of the trials around it, say about one trial."""

from parsers.files.json_values import Json
from review.jobs.neighbours import Neighbours
from review.jobs.splits import splits_of
from review.jobs.survey import survey_of
from review.report.document import Document, Para
from review.report.job.known import known_in_trial, known_json
from review.report.job.tasks import split_words
from review.store.settings import Settings


def known_issues(neighbours: Neighbours, settings: Settings) -> Document:
    own = neighbours.own
    return known_in_trial(survey_of([own, *neighbours.others], settings), own) if own and settings.known else []


def known_issues_json(neighbours: Neighbours, settings: Settings) -> list[Json]:
    own = neighbours.own
    return known_json(survey_of([own, *neighbours.others], settings), own) if own and settings.known else []


def config_splits(neighbours: Neighbours) -> Document:
    own = neighbours.own
    splits = splits_of([own, *neighbours.same_task]) if own else []
    return [Para(split_words(split)) for split in splits if own in split.rows]
