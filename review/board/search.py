"""Finding text in a trial: in what was said, asked and printed."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from parsers.files.text import InputError, one_line
from parsers.model import Call, Step
from parsers.trial import load_trial

MAX_HITS_PER_TRIAL = 50

_CHUNK = 1 << 20


class Hit(NamedTuple):
    path: str
    step: int
    """Its index in the session's `walk()`."""
    place: str
    excerpt: str


def excerpt_in(step: Step, query: str) -> str:
    """The text around the first match, whatever its case; empty where there is none."""
    pattern = re.compile(re.escape(query), re.I)
    for text in _texts(step):
        for start in range(0, len(text), _CHUNK):  # In pieces, so that other threads get their turn.
            if found := pattern.search(text, start, start + _CHUNK + len(query)):
                return one_line(text[max(found.start() - 30, 0) : found.end() + 120], 150) or query
    return ""


def _texts(step: Step) -> Iterator[str]:
    yield step.text
    yield step.reasoning
    if not isinstance(step, Call):
        return
    yield step.tool
    pending: list[object] = list(step.args.values())
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list):
            pending += value
        else:
            yield str(value)
    yield step.output.read()


def search_trials(paths: Sequence[Path], query: str, cancelled: Callable[[], bool]) -> Iterator[list[Hit]]:
    """The hits in each trial, as worker processes find them."""
    from review.board.pool import in_workers

    return (hits or [] for _, hits in in_workers(partial(_search_each, query), paths, cancelled))


def _search_each(query: str, paths: Sequence[Path]) -> list[list[Hit]]:
    return [_search(query, path) for path in paths]


def _search(query: str, path: Path) -> list[Hit]:
    try:
        session = load_trial(path).session
    except InputError:
        return []
    if session is None:
        return []
    hits = []
    for index, (_, step) in enumerate(session.walk()):
        if excerpt := excerpt_in(step, query):
            place = f"call {step.n}" if isinstance(step, Call) else step.kind
            hits.append(Hit(str(path), index, place, excerpt))
        if len(hits) == MAX_HITS_PER_TRIAL:
            break
    return hits
