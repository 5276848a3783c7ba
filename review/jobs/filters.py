"""Filtering trials by words that must all match, and sorting them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, get_args

from parsers.files.text import InputError
from review.cause import KINDS, Detail
from review.finding import Party
from review.jobs.row import Row
from review.text.english import did_you_mean
from review.text.errors import signature

FILTER_HELP = "words, verdict:fail, cause:…, model:…, job:…, rule:…, tag:…, config:KEY=VALUE; - negates"
UNSET = "unset"
"""The value of a config key that is absent or empty."""

Field = Callable[[Row], Iterable[str | None]]

_WORD = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_KEYED = re.compile(r"([a-z_][\w.-]*)([:=])(.*)")
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_NO_QUOTES = str.maketrans("", "", '"“”')
SORTS: dict[str, Callable[[Row], Any]] = {
    "most suspect": lambda row: -row.suspicion,
    "task": lambda row: row.task or "",
    "job": lambda row: row.job or "",
    "model": lambda row: row.model or "",
    "verdict": lambda row: (row.bucket, row.verdict.recorded),
    "duration": lambda row: -(row.seconds or 0),
    "time lost": lambda row: -(row.harness_loss_seconds or 0),
    "newest": lambda row: -(row.started_at or 0),
    "review state": lambda row: (row.reviewed, -len(row.notes)),
}


def _verdicts(row: Row) -> list[str]:
    holds = {row.bucket: True, "unscored": row.is_unscored, "ERR": row.verdict.recorded == "ERR"}
    return [verdict for verdict in holds if holds[verdict]]


def _causes(row: Row) -> list[str]:
    if row.is_lost and row.cause and row.cause.detail:
        return [row.cause.kind, f"{row.cause.kind}/{row.cause.detail}"]
    return [row.lost_to or ""]


def _errors(row: Row) -> list[str]:
    return [row.cause.error, signature(row.cause.error)] if row.cause else []


def _tool_errors(row: Row) -> list[str]:
    return [f"{each.tool}: {text}" for each in row.tool_errors for text in (each.error, signature(each.error))]


def _states(row: Row) -> list[str]:
    holds = {"broken": row.error, "unread": row.unread, "lost": row.is_lost, "unscored": row.is_unscored}
    holds |= {"control": row.control, "loose": row.has_no_outcome, "doubtful": bool(row.doubts)}
    return ["reviewed" if row.reviewed else "unreviewed", row.bucket, *(state for state in holds if holds[state])]


_SEARCHED: dict[str, Field] = {
    "verdict": _verdicts,
    "recorded": lambda row: (row.verdict.recorded,),
    "rule": lambda row: (finding.rule for finding in row.standing),
    "tag": lambda row: row.tags,
    "task": lambda row: (row.task,),
    "job": lambda row: (row.job,),
    "model": lambda row: (row.model,),
    "trial": lambda row: (row.trial, row.verdict.exception),
    "title": lambda row: (row.title,),
    "cause": _causes,
}
"""A word with no key is looked for in each of these."""
_FIELDS: dict[str, Field] = {
    **_SEARCHED,
    "agent": lambda row: (row.agent,),
    "answered": lambda row: (model for model, _ in row.models),
    "party": lambda row: (row.party,),
    "error": _errors,
    "tool-error": _tool_errors,
    "is": _states,
}
_CHOICES: dict[str, Sequence[str]] = {
    "cause": [*KINDS, *(f"out-of-time/{detail}" for detail in get_args(Detail) if detail)],
    "party": [*get_args(Party), *(f"{party}?" for party in get_args(Party)), "undecided"],
    "verdict": ["pass", "fail", "unknown", "unscored", "running", "err"],
    "recorded": ["pass", "fail", "err", "none"],
    "is": [
        *("reviewed", "unreviewed", "pass", "fail", "unknown", "unscored", "lost", "running", "broken", "unread"),
        *("control", "loose", "doubtful"),
    ],
}


class _Term(NamedTuple):
    negated: bool
    word: str
    key: str = ""
    is_exact: bool = False
    value: str = ""


class Filter:
    """`more` are keys that a row can't answer alone, such as its arm's name. `choices` are keys' possible values."""

    def __init__(
        self, text: str, more: Mapping[str, Field] | None = None, choices: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self._terms = [_term(word) for word in _WORD.findall(text.translate(_STRAIGHT_QUOTES).lower())]
        self._fields = {**_FIELDS, **(more or {})}
        self._choices = {**_CHOICES, **(choices or {})}

    def can_tell(self, row: Row) -> bool:
        """False where the trial is not read, or a rule that the filter asks about could not be checked in it."""
        rules = [term for term in self._terms if term.key == "rule"]
        is_read = row.complete and not row.unread and not row.running
        return is_read and not any(_fits(term, rule.lower()) for term in rules for rule in row.unchecked)

    def matches(self, row: Row) -> bool:
        return all(self._holds(term, row) != term.negated for term in self._terms)

    def check(self, rows: Callable[[], Sequence[Row]] | None) -> None:
        """Refuse a key, or a value from a fixed list, that is unknown. `rows` is asked only for other keys."""
        for term in self._terms:
            if term.key in self._choices:
                _check_choice(term, self._choices[term.key])
            elif term.key and term.key not in self._fields:
                self._check_key(term, rows() if rows else None)

    def _check_key(self, term: _Term, rows: Sequence[Row] | None) -> None:
        keys = [*self._fields, "config"]
        if rows is None:
            if term.key != "config" and "." not in term.key:
                raise InputError(f"unknown filter key {term.key}; {did_you_mean(term.key, keys)}")
            return
        known = config_keys(rows)
        if term.key == "config":
            if keyed := _KEYED.fullmatch(term.value):
                config_key(keyed[1], known)
        elif term.key not in map(str.lower, known) and not any(_has_word(row, term.word) for row in rows):
            suggestion = did_you_mean(term.key, keys, or_among=known)
            raise InputError(f"unknown filter key {term.key}; {suggestion}")

    def _holds(self, term: _Term, row: Row) -> bool:
        if term.key in self._fields:
            return any(_fits(term, _plain(value)) for value in self._fields[term.key](row) if value)
        if term.key == "config":
            return _in_config(term.value, row)
        return (bool(term.key) and _in_config(term.word, row)) or _has_word(row, term.word)


def term_for(key: str, value: str) -> str:
    """The word that leaves the trials with exactly this value."""
    value = value.translate(_NO_QUOTES)
    return f'{key}="{value}"' if not value or re.search(r"\s", value) else f"{key}={value}"


def config_keys(rows: Iterable[Row]) -> set[str]:
    return set().union(*(row.config for row in rows))


def config_key(typed: str, known: Collection[str]) -> str:
    """The key as the configs spell it."""
    for key in known:
        if key.lower() == typed.lower():
            return key
    if not known:
        raise InputError(f"unknown config key {typed}: these trials have no config")
    ends_so = [key for key in sorted(known) if key.lower().endswith(f".{typed.lower()}")]
    suggestion = f"did you mean {' or '.join(ends_so)}?" if ends_so else did_you_mean(typed, sorted(known))
    raise InputError(f"unknown config key {typed}; {suggestion}")


def _plain(value: str) -> str:
    return value.translate(_NO_QUOTES).lower()


def _term(word: str) -> _Term:
    negated, word = word.startswith("-"), word.lstrip("-")
    if unequal := re.fullmatch(r"([\w.:-]+)!(=.*)", word):
        negated, word = not negated, unequal[1] + unequal[2]
    keyed = _KEYED.fullmatch(word)
    word = word.replace('"', "")
    if keyed is None:
        return _Term(negated, word)
    return _Term(negated, word, keyed[1], keyed[2] == "=", keyed[3].replace('"', ""))


def _fits(term: _Term, value: str) -> bool:
    if term.is_exact:
        return value == term.value
    return value.startswith(term.value) if term.key == "is" else term.value in value


def _check_choice(term: _Term, choices: Sequence[str]) -> None:
    if not any(_fits(term, _plain(choice)) for choice in choices):
        suggestion = did_you_mean(term.value, choices) if choices else "the settings have none"
        raise InputError(f"unknown value in {term.word}; {suggestion}")


def _has_word(row: Row, word: str) -> bool:
    return any(word in value.lower() for field in _SEARCHED.values() for value in field(row) if value)


def _in_config(wanted: str, row: Row) -> bool:
    """`KEY=VALUE` is the whole value, `KEY:VALUE` a part of it, and any other text is in a key or value that is set."""
    keyed, config = _KEYED.fullmatch(wanted), {**row.config, **row.hidden_config}
    if keyed is None:
        return any(wanted in f"{key} {value}".lower() for key, value in config.items() if value)
    name, sign, text = keyed.groups()
    value = _plain(next((value for key, value in config.items() if key.lower() == name), "") or UNSET)
    return value in (text, text.removesuffix(".0")) if sign == "=" else text in value


def in_order(rows: Iterable[Row], sort: str = "most suspect") -> list[Row]:
    return sorted(rows, key=lambda row: (SORTS[sort](row), row.path))


def next_to_review(rows: Iterable[Row], besides: str = "") -> Row | None:
    waiting = [row for row in rows if row.path != besides and _awaits_review(row)]
    return max(waiting, key=lambda row: row.suspicion, default=None)


def _awaits_review(row: Row) -> bool:
    cannot_be_opened = row.error and not row.title
    return not (row.reviewed or row.running or cannot_be_opened)
