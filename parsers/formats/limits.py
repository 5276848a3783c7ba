"""The limits of turns or cost that an agent was given, by their names, and which of them its run came to."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from parsers.formats.limit_words import COST, TURN, spaced_out
from parsers.model import Allowance, Message, Result, Session, Step

_NUMBER = r"\d{1,9}(?:\.\d{1,20})?"
_BOUND = r"\b(?:max|maximum|limit|budget|cap|allowance|ceiling|allowed|quota)\b"
_OF_SOMETHING_ELSE = (
    r"retr|attempt|time|sec|\bms\b|min(?:ute)?s|wait|char|byte|line|size|len|depth|parallel|concurr|worker|thread|rate"
    r"|error|fail|consec|output|input|context|window|histor|keep|mem|cpu|think|reason|result|file|image|sub|left|remain"
    r"|used|spent|\bper (?!task|run|trial|instance|session)"
)
_COUNTS_TURNS = (
    rf"(?:n |num |total )?(?:(?:{TURN})s? (?:count|used|taken)|(?:{TURN}|api call)s)"  # Not "step", which is a place.
)
_COUNTS_COST = r"(?:total |instance |accumulated )?(?:cost|spent|spend)(?: usd)?|usd spent"
_SETTING = rf"(?<![\w-])-{{0,2}}([A-Za-z][\w-]{{0,40}}(?: [a-z]{{3,10}})?)\"?(?:[=:] ?| )\$?({_NUMBER})(?![\w%/])"
_PROGRESS = rf"(?i)\b({TURN})[ =#:\[]{{1,3}}(\d{{1,4}})(?:/| of )\2\b"
_FEWEST_BY_CHANCE = 3


class Limit(NamedTuple):
    setting: str
    """Its name and value, as they are written."""
    value: float
    unit: str
    """`turn`, `call`, `dollar` or `token`. Empty where its name doesn't tell."""

    @property
    def allowance(self) -> Allowance:
        return "cost" if self.unit in ("dollar", "token") else "turns"


def limits_in(fields: Mapping[str, str]) -> Iterator[Limit]:
    """Zero stands for no limit."""
    for key, name, value in _numbers(fields):
        is_a_limit = re.search(_BOUND, name) or key.endswith("kwargs.episodes")
        if value and is_a_limit and not re.search(_OF_SOMETHING_ELSE, name) and (unit := _unit_of(name)) is not None:
            yield Limit(f"{key.rpartition('.')[2]}: {fields[key]}", value, unit)


def _unit_of(name: str) -> str | None:
    if "token" in name:  # `max_tokens` is the limit of one reply.
        return "token" if re.search("total|budget", name) else None
    if re.search(rf"\b(?:{TURN}|call|request)s?\b", name):
        return "call" if "tool" in name else "turn"
    return "dollar" if re.search(rf"\b(?:{COST})s?\b", name.replace("budget", "")) else ""


def limit_reached(
    fields: Mapping[str, str], session: Session | None, result: Result, is_enforced: bool = False
) -> Limit | None:
    """A run that went well past a number was not stopped by it, unless the number `is_enforced` on the agent."""
    reported = {**result.metadata, **fields}
    turns = turns_reported(result.metadata if is_enforced else reported)
    cost = max([result.usage.cost, *(n for _, name, n in _numbers(reported) if re.fullmatch(_COUNTS_COST, name))])
    counts = [("turn", turns), ("dollar", cost), ("token", result.usage.input + result.usage.output)]
    if session:
        responses, usage = session.responses - sum(map(is_a_failed_request, session.steps)), session.usage
        own = [("turn", responses), ("dollar", usage.cost), ("token", usage.input + usage.output)]
        counts = [*own, *counts[is_enforced:], ("call", len(session.calls))]
    for limit in limits_in(fields):
        for unit, count in counts:
            if _came_to(limit, unit, count, is_enforced) and (limit.unit or not result.exception):
                return limit._replace(unit="call" if limit.unit == "call" else unit)
    return None


def _came_to(limit: Limit, unit: str, count: float, is_enforced: bool) -> bool:
    if unit in ("dollar", "token"):
        is_of_it = limit.unit == unit or (not limit.unit and "budget" in limit.setting.lower())
        return is_of_it and limit.value <= count and ((is_enforced and bool(limit.unit)) or count < 2 * limit.value)
    if limit.unit == unit and is_enforced:
        return count >= limit.value
    if limit.unit == unit:
        return count - limit.value in (0, 1)
    return limit.unit in ("", "turn") and count == limit.value >= _FEWEST_BY_CHANCE


def settings_in(log: str) -> dict[str, str]:
    """Each `name=number` of a log, and a count such as `step 30/30` as the limit that it shows."""
    found = {f"max {unit.lower()}s": limit for unit, limit in re.findall(_PROGRESS, log)}
    return found | {name: value for name, value in re.findall(_SETTING, log) if name.lower() not in ("max", "limit")}


def turns_reported(fields: Mapping[str, str]) -> int:
    return max((int(value) for _, name, value in _numbers(fields) if re.fullmatch(_COUNTS_TURNS, name)), default=0)


def is_a_failed_request(step: Step) -> bool:
    return isinstance(step, Message) and step.kind == "error" and step.label in ("error", "aborted")


def _numbers(fields: Mapping[str, str]) -> Iterator[tuple[str, str, float]]:
    """Each with its key, and its name in words. `limits.steps` is named by both of its parts."""
    for key, value in fields.items():
        if re.fullmatch(_NUMBER, value):
            *_, group, name = spaced_out(f".{key[-200:]}").lower().split(".")
            yield key, f"limit {name}" if group in ("limits", "limit", "max", "caps") else name, float(value)
