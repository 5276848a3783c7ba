"""The mutable form that a format's parser fills, and that `assemble` freezes into a `Session`."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace

from parsers.files.body import Body, Place
from parsers.files.json_values import Json
from parsers.model import CallKind, ChildStatus, Edit, Message, Stop, Usage


class Intent:
    """What a call asks for, whichever agent's tool it is. `Call` explains the fields that it shares.

    Most calls leave most fields at their defaults, so a plain class is quicker to make than a dataclass.
    """

    command: str = ""
    """The command among its arguments, even where its tool is not known as a shell."""
    keys: str = ""
    """What it types into a live terminal."""
    typed: bool = False
    sends_input: bool = False
    cwd: str = ""
    limit: float | None = None
    path: str = ""
    searches: bool = False
    verbatim: bool = False
    content: str | None = None
    edits: tuple[Edit, ...] = ()
    patch: str = ""
    role: str = ""
    task: str = ""
    description: str = ""
    in_series: bool = False
    """Its subagents run one after another."""
    manages: bool = False
    asks_after_agents: bool = False
    last_words: str = ""
    """The answer that it gives, if it finishes the session."""

    def __init__(self, kind: CallKind, request: Json) -> None:
        self.kind = kind
        self.request = request


@dataclass(slots=True, eq=False)
class DraftChild:
    """A subagent: what was asked of it, what was reported of it, and its own session."""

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


@dataclass(slots=True, eq=False)
class DraftCall:
    """Made by `formats.calls.new_call`, and given its output by `record_output`."""

    id: str
    tool: str
    args: Json
    intent: Intent
    output: Body = field(default_factory=Body)
    script: str = ""
    """The whole command, where its arguments hold only the last part."""
    done: bool = False
    summary: bool = False
    is_error: bool = False
    exit_code: int | None = None
    printed_exit_code: int | None = None
    """The exit code that the harness wrote in the output. A recorded `exit_code` wins over it."""
    timed_out_after: float | None = None
    truncated: bool = False
    ended_at: float | None = None
    own_seconds: float | None = None
    """The run time that the harness recorded for this call alone."""
    finished_last: bool = False
    """It ran beside the rest of its batch, and outlasted them."""
    last_update: Place | None = None
    children: list[DraftChild] = field(default_factory=list)

    def child_asked_for(self) -> DraftChild:
        return DraftChild(role=self.intent.role, task=self.intent.task)


@dataclass(slots=True, eq=False)
class Turn:
    """One model response and the calls that it issued."""

    text: str = ""
    reasoning: str = ""
    calls: list[DraftCall] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    model: str = ""
    stop: Stop = "unrecorded"
    error: str = ""
    requested_at: float | None = None
    answered_at: float | None = None
    following: "Turn | None" = None
    """Where results carry no time, the next response: its end bounds this turn's calls."""

    @property
    def failed(self) -> bool:
        return self.stop in ("error", "aborted")


Item = Turn | Message


@dataclass(slots=True, eq=False)
class Draft:
    """One session."""

    id: str = ""
    cwd: str = ""
    started_at: float | None = None
    items: list[Item] = field(default_factory=list)
    awaiting_model: bool = False
    cut: bool = False


def turns_in(items: Iterable[Item]) -> list[Turn]:
    return [item for item in items if isinstance(item, Turn)]


def calls_in(items: Iterable[Item]) -> list[DraftCall]:
    return [call for turn in turns_in(items) for call in turn.calls]


def identities(items: Iterable[Item]) -> list[Hashable]:
    """For each item, a key that is the same in every file that holds a copy of it."""
    seen: Counter[Hashable] = Counter()
    keys: list[Hashable] = []
    for item in items:
        key = _likeness(item)
        seen[key] += 1
        keys.append((key, seen[key]))
    return keys


def without_copies(items: list[Item], earlier: list[Item]) -> list[Item]:
    """`items` less the history that a fork or a resumed session copied from `earlier`."""
    copied = {(key, _stamp(item)) for key, item in zip(identities(earlier), earlier, strict=True)}
    pairs = zip(identities(items), items, strict=True)
    return [item for key, item in pairs if _stamp(item) is None or (key, _stamp(item)) not in copied]


def chain(drafts: list[Draft]) -> Draft:
    """Sessions that ran one after another, as one. History that a later one repeats counts once."""
    items = list(drafts[0].items)
    for draft in drafts[1:]:
        items += without_copies(draft.items, items)
    first = next((draft for draft in drafts if draft.id), drafts[0])
    return replace(drafts[-1], id=first.id, cwd=first.cwd, started_at=first.started_at, items=items)


def _likeness(item: Item) -> Hashable:
    if isinstance(item, Message):
        return item.kind, item.text, item.at if item.kind == "prompt" else None
    if item.calls:
        return item.calls[0].id
    return item.requested_at, item.text


def _stamp(item: Item) -> float | None:
    if isinstance(item, Message):
        return item.at
    return item.requested_at or item.answered_at
