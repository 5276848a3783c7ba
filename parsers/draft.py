"""The mutable form that a format's parser fills, and that `assemble` freezes into a `Session`."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from parsers.files.body import Body, Place
from parsers.files.json_values import Json
from parsers.model import ChildStatus, Message, Usage


@dataclass(slots=True)
class DraftChild:
    role: str = ""
    task: str = ""
    status: ChildStatus = "unknown"
    exit_code: int | None = None
    error: str = ""
    seconds: float | None = None
    background: bool = False
    run_id: str = ""
    session_file: str = ""
    summaries: tuple[str, ...] = ()
    answer: str = ""
    usage: Usage = field(default_factory=Usage)
    draft: "Draft | None" = None


@dataclass(slots=True)
class DraftCall:
    id: str
    tool: str
    args: Json
    output: Body = field(default_factory=Body)
    script: str = ""
    """The whole command, where its arguments hold only the last part."""
    done: bool = False
    summary: bool = False
    is_error: bool = False
    exit_code: int | None = None
    truncated: bool = False
    ended_at: float | None = None
    own_seconds: float | None = None
    """The run time that the harness recorded for this call alone."""
    finished_last: bool = False
    """It ran beside the rest of its batch, and outlasted them."""
    last_update: Place | None = None
    children: list[DraftChild] = field(default_factory=list)


@dataclass(slots=True)
class Turn:
    """One model response and the calls that it issued."""

    text: str = ""
    reasoning: str = ""
    calls: list[DraftCall] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    model: str = ""
    stop: str = ""
    error: str = ""
    requested_at: float | None = None
    answered_at: float | None = None
    following: "Turn | None" = None
    """Where results carry no time, the next response: its end bounds this turn's calls."""


Item = Turn | Message


@dataclass(slots=True)
class Draft:
    id: str = ""
    cwd: str = ""
    started_at: float | None = None
    items: list[Item] = field(default_factory=list)
    awaiting_model: bool = False
    cut: bool = False


def identities(items: Iterable[Item]) -> list[Hashable]:
    """For each item, a key that is the same in every file that holds a copy of it."""
    seen: Counter[Hashable] = Counter()
    keys: list[Hashable] = []
    for item in items:
        key: Hashable
        if isinstance(item, Turn):
            key = item.calls[0].id if item.calls else (item.requested_at, item.text)
        else:
            key = (item.kind, item.text, item.at if item.kind == "prompt" else None)
        seen[key] += 1
        keys.append((key, seen[key]))
    return keys


def without_copies(items: list[Item], earlier: list[Item]) -> list[Item]:
    """`items` less the history that a fork or a resumed session copied from `earlier`."""
    copied = {(key, _stamp(item)) for key, item in zip(identities(earlier), earlier, strict=True)}
    pairs = zip(identities(items), items, strict=True)
    return [item for key, item in pairs if _stamp(item) is None or (key, _stamp(item)) not in copied]


def _stamp(item: Item) -> float | None:
    return (item.requested_at or item.answered_at) if isinstance(item, Turn) else item.at
