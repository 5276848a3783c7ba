"""Searching many trials for a pattern, and counting those that match."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from parsers.files.text import InputError, one_line
from parsers.model import Trial
from parsers.trial import load_text, load_trial
from review.board.glance import row_at_a_glance
from review.board.row import Row
from review.patterns import PARTS, Part, compiled
from review.search.matching import MOST_RUNAWAYS, Query, RanAway, matches_in
from review.store.notes import Note
from review.store.settings import Settings
from review.text.english import counted, did_you_mean
from review.text.quoting import code

MAX_HITS_PER_TRIAL = 50

_RAN_AWAY = "the pattern took too long"


class Hit(NamedTuple):
    """A match without its trial."""

    path: str
    part: Part
    step: int | None
    """Its index in the session's `walk()`, unless it is in a `file`."""
    call: str
    file: str
    matched: str
    excerpt: str

    @property
    def place(self) -> str:
        return f"{self.part} {self.call}" if self.call else self.part


class Searched(NamedTuple):
    path: str
    hits: tuple[Hit, ...] = ()
    problem: str = ""
    """Why it could not be searched, so that it counts neither way."""
    row: Row | None = None
    """Where it was asked for. It may have no more than the trial's verdict."""


def typed_query(typed: str) -> tuple[Query, bool]:
    """From `in:PART REGEX`, and whether that is no regular expression and was taken as plain text."""
    query = _with_its_part(typed)
    try:
        compiled(query.pattern)
    except InputError:
        return query._replace(pattern=re.escape(query.pattern)), True
    return query, False


def _with_its_part(typed: str) -> Query:
    keyed = re.fullmatch(r"\s*in:(\w+)(?: +(.*))?", typed, re.S)
    if keyed is None:
        return Query(typed)
    name, pattern = keyed.groups()
    part = next((each for each in PARTS if each == name.lower()), None)
    if part is None:
        raise InputError(f"unknown part {name}; {did_you_mean(name, PARTS)}")
    if not pattern:
        raise InputError(f"type what to search for after in:{part}")
    return Query(pattern, part)


def search_trials(paths: Sequence[Path], query: Query, cancelled: Callable[[], bool]) -> Iterator[Searched]:
    """Each trial as worker processes finish it. A pattern that keeps running away ends the search with an error."""
    return _in_workers(paths, query, None, cancelled)


def search_with_verdicts(paths: Sequence[Path], query: Query, settings: Settings) -> list[Searched]:
    """For trials that have no rows yet. Only those whose verdict is in doubt are timed and reviewed."""
    found = {each.path: each for each in _in_workers(paths, query, settings, lambda: False)}
    return [found[str(path)] for path in paths]


def _in_workers(
    paths: Sequence[Path], query: Query, settings: Settings | None, cancelled: Callable[[], bool]
) -> Iterator[Searched]:
    from review.board.pool import in_workers

    runaways = 0
    for path, searched in in_workers(partial(_search_each, query, settings), paths, cancelled):
        searched = searched or Searched(str(path), problem="reading it ended the worker process")
        runaways += searched.problem == _RAN_AWAY
        if runaways == min(MOST_RUNAWAYS, len(paths)):
            raise InputError(
                f"the search was stopped: {one_line(query.pattern, 80)} took too long in {counted(runaways, 'trial')}."
                " Look for a repeat inside a repeat, or for .* at its start"
            )
        yield searched


def tally(rows: Sequence[Row], matched: Collection[str], unsearched: Collection[str]) -> str:
    """How many trials match, among the losses and among the passes."""
    searched = [row for row in rows if row.path not in unsearched]
    groups = (
        ("loss", "losses", [row for row in searched if row.is_lost]),
        ("pass", "passes", [row for row in searched if row.bucket == "PASS"]),
        ("running trial", "", [row for row in searched if row.running]),
    )
    shares = []
    for one, many, members in groups:
        count = sum(row.path in matched for row in members)
        if members:
            shares.append(f"{count:,} of {counted(len(members), one, many)} ({count / len(members):.0%})")
    words = f"Matches in {', '.join(shares) or 'no trial'}"
    if len(searched) < len(rows):
        words += f"; {len(rows) - len(searched):,} not searched"
    return words


def note_on(hit: Hit, query: Query, tags: tuple[str, ...]) -> Note:
    """The note that tags a trial for matching."""
    return Note(f"Matches {code(query.pattern, 200)}: {code(hit.excerpt, 160)}", tags)


def _search_each(query: Query, settings: Settings | None, paths: Sequence[Path]) -> list[Searched]:
    results: list[Searched] = []
    for path in paths:
        given_up = sum(each.problem == _RAN_AWAY for each in results) >= MOST_RUNAWAYS
        results.append(Searched(str(path), problem=_RAN_AWAY) if given_up else _search(query, settings, path))
    return results


def _search(query: Query, settings: Settings | None, path: Path) -> Searched:
    try:
        trial = load_text(path) if settings else load_trial(path)
        matches = list(islice(matches_in(trial, query), MAX_HITS_PER_TRIAL))
        row = _row_of(path, trial, settings) if settings else None
    except InputError as error:
        return Searched(str(path), problem=str(error))
    except RanAway:
        return Searched(str(path), problem=_RAN_AWAY)
    except Exception as error:  # As in a scan, a bug costs this trial alone.
        return Searched(str(path), problem=f"trialdesk could not search it ({type(error).__name__}: {error})")
    hits = []
    for each in matches:
        call = each.call.n if each.call else ""
        hits.append(Hit(str(path), each.part, each.step, call, each.file, each.matched, each.excerpt))
    return Searched(str(path), tuple(hits), "" if hits else trial.unreadable, row)


def _row_of(path: Path, trial: Trial, settings: Settings) -> Row:
    if row := row_at_a_glance(path, trial, settings):
        return row
    from review.board.summarise import Summariser  # Most workers never need the rules.

    summariser = Summariser(settings)
    return summariser.cached(path) or summariser.compute(path)
