"""Searching many trials for a pattern, and counting those that match."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from parsers.files.text import InputError, one_line
from parsers.identity import digest_of_session
from parsers.model import Trial
from parsers.trial import load_text, load_trial
from parsers.unread import why_refused
from review.jobs.row import Row, quick_row, reasons_in_words
from review.patterns import PARTS, Part, compiled
from review.search import MOST_RUNAWAYS, Query, RanAway, matches_in
from review.store.settings import Settings
from review.text.english import counted, did_you_mean

MAX_HITS_PER_TRIAL = 50

_RAN_AWAY = "the pattern took too long"
_READ_FOR: dict[Part | None, tuple[str, ...]] = {
    None: ("transcript", "tests", "log"),
    "verifier": ("tests",),
    "log": ("log",),
}
"""The parts of a trial that a search needs. Any other search is of the transcript."""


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
    """Why what was asked for could not all be searched, so that it counts neither way."""
    row: Row | None = None
    """Where it was asked for. It may have no more than the trial's verdict."""


def typed_query(typed: str) -> tuple[Query, bool]:
    """From `in:PART REGEX`, and whether that is no regular expression and was taken as plain text."""
    query = with_its_part(typed)
    try:
        compiled(query.pattern)
    except InputError:
        return query._replace(pattern=re.escape(query.pattern)), True
    return query, False


def with_its_part(typed: str) -> Query:
    """From `in:PART REGEX`, or just `REGEX`."""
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
    from review.processes import in_workers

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


def tally(rows: Sequence[Row], results: Mapping[str, Searched]) -> list[str]:
    """How many trials match, among the losses and among the passes; then how many could not be searched, if any."""
    outcomes = [(row, results.get(row.path) or Searched(row.path, problem="the search was stopped")) for row in rows]
    matched = {row.path for row, each in outcomes if each.hits}
    problems = Counter(each.problem for _, each in outcomes if each.problem)
    searched = [row for row, each in outcomes if not each.problem]
    groups = (
        ("loss", "losses", [row for row in searched if row.is_lost and not row.control]),
        ("pass", "passes", [row for row in searched if row.bucket == "PASS" and not row.control]),
        ("control", "", [row for row in searched if row.control and not row.running]),
        ("transcript with no result", "transcripts with no result", [row for row in searched if row.has_no_outcome]),
        ("running trial", "", [row for row in searched if row.running]),
    )
    shares = []
    for one, many, members in groups:
        count = sum(row.path in matched for row in members)
        if members:
            shares.append(f"{count:,} of {counted(len(members), one, many)} ({count / len(members):.0%})")
    words = [f"Matches in {', '.join(shares)}"] if shares else []
    if problems:
        elsewhere = sum(bool(each.hits and each.problem) for _, each in outcomes)
        though = f" in full, of which {elsewhere:,} matched" if elsewhere else ""
        words.append(f"{counted(problems.total(), 'trial')} not searched{though}: {reasons_in_words(problems)}")
    return words or ["Matches in no trial"]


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
        row = _row_of(path, trial, settings, [each.excerpt for each in matches]) if settings else None
    except InputError as error:
        return Searched(str(path), problem=why_refused(path) or error.within(path.parent))
    except RanAway:
        return Searched(str(path), problem=_RAN_AWAY)
    except Exception as error:  # As in a scan, a bug costs this trial alone.
        return Searched(str(path), problem=f"trialdesk could not search it ({type(error).__name__}: {error})")
    hits = tuple(
        Hit(str(path), each.part, each.step, each.call.n if each.call else "", each.file, each.matched, each.excerpt)
        for each in matches
    )
    return Searched(str(path), hits, _left_unsearched(trial, query.part), row)


def _left_unsearched(trial: Trial, part: Part | None) -> str:
    needed = _READ_FOR.get(part, ("transcript",))
    return next((each.why for each in trial.unread if each.part in needed), "")


def _row_of(path: Path, untimed: Trial, settings: Settings, excerpts: list[str]) -> Row:
    """Only the verdict matters, and it seldom needs the rules or the calls' times."""
    from review.jobs.scan import Summariser, with_secrets  # Typing a search doesn't wait for these imports.
    from review.review import settled_verdict

    if verdict := settled_verdict(untimed, settings):
        digest = digest_of_session(untimed.session)
        row = replace(quick_row(path, settings), verdict=verdict, transcript_digest=digest)
    else:
        summariser = Summariser(settings)
        row = summariser.cached(path) or summariser.compute(path)
    return with_secrets(row, untimed, excerpts)
