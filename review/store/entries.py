"""The settings' `[[rule]]` and `[[known]]` entries: a reviewer's own rules, and the known issues."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parsers.files.text import InputError, one_line
from review.finding import SEVERITIES, Severity
from review.patterns import PARTS, Part, compiled
from review.text.english import did_you_mean

Entry = dict[str, Any]


class OwnRule(NamedTuple):
    id: str
    title: str
    matches: str
    part: Part | None = None
    """None for every part."""
    tool: str = ""
    at_least: int = 1
    severity: Severity = "medium"


class KnownIssue(NamedTuple):
    name: str
    description: str
    filter: str
    fixed_in: str = ""
    """The name of the first job that has the fix."""


def rules_from(entries: list[Entry], path: Path) -> tuple[OwnRule, ...]:
    rules = tuple(_rule(entry, f"{path}: [[rule]] {entry.get('id') or n}") for n, entry in enumerate(entries, 1))
    _refuse_repeats([rule.id for rule in rules], f"{path}: two rules have the id")
    return rules


def known_issues_from(entries: list[Entry], path: Path) -> tuple[KnownIssue, ...]:
    issues = tuple(_known(entry, f"{path}: [[known]] {entry.get('name') or n}") for n, entry in enumerate(entries, 1))
    _refuse_repeats([issue.name for issue in issues], f"{path}: two known issues have the name")
    return issues


def _rule(entry: Entry, where: str) -> OwnRule:
    fields = _fields(entry, ("id", "matches"), ("title", "in", "tool", "at_least", "severity"), where)
    if not re.fullmatch(r"\w[\w.-]{0,59}", fields["id"]):
        raise InputError(f"{where}: id must be one word of up to 60 letters, digits and dashes, such as blocked-fetch")
    for name, choices in (("in", PARTS), ("severity", SEVERITIES)):
        if name in fields:
            value = fields[name] = fields[name].strip().lower()
            if value not in choices:
                raise InputError(f"{where}: {name} can't be {value}; {did_you_mean(value, choices)}")
    try:
        compiled(fields["matches"])
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return OwnRule(
        id=fields["id"],
        title=one_line(fields.get("title", "")) or fields["id"],
        matches=fields["matches"],
        part=fields.get("in"),
        tool=fields.get("tool", ""),
        at_least=fields.get("at_least", 1),
        severity=fields.get("severity", "medium"),
    )


def _known(entry: Entry, where: str) -> KnownIssue:
    fields = _fields(entry, ("name", "filter"), ("description", "fixed_in"), where)
    description, job = fields.get("description", ""), fields.get("fixed_in", "")
    return KnownIssue(one_line(fields["name"]), description.strip(), fields["filter"], job.strip().rstrip("/"))


def _fields(entry: Entry, needed: Sequence[str], optional: Sequence[str], where: str) -> Entry:
    fields = {name.replace("-", "_"): value for name, value in entry.items()}
    for name, value in fields.items():
        if name not in (*needed, *optional):
            raise InputError(f"{where}: unknown key {name}; {did_you_mean(name, [*needed, *optional])}")
        if name == "at_least" and (type(value) is not int or value < 1):
            raise InputError(f"{where}: at_least must be a whole number from 1 up, not {value!r}")
        if name != "at_least" and not isinstance(value, str):
            raise InputError(f"{where}: {name} must be text in quotes, not {value}")
    for name in needed:
        if not fields.get(name, "").strip():
            raise InputError(f"{where}: {name} is missing")
    return fields


def _refuse_repeats(names: list[str], problem: str) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise InputError(f"{problem} {name}")
        seen.add(name.lower())
