"""The mutable form that a format's parser fills, and that `assemble` freezes into a `Session`."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from parsers.files.body import Body, Place
from parsers.files.json_values import Json
from parsers.intent import Intent
from parsers.model import ChildStatus, Duration, Message, ScreenEnd, Stop, Usage

State = Literal["running", "exited", "stopped", "gone", "unknown"]
"""`stopped` is a command that ran until a poll stopped it, and `gone` one that the harness no longer has."""


class Run(NamedTuple):
    """When a call ran, by a better clock than the transcript's stamps, such as a terminal's recording."""

    duration: Duration
    started_at: float | None
    ended_at: float | None
    """When it ended or, if it never did, when it was last seen."""


class Outcome(NamedTuple):
    """What became of a command that outlived its call."""

    output: Body
    exit_code: int | None = None
    still_running: bool = False
    background: bool = False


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
    time_of_no_unit: float | None = None
    """Such a time, where its field doesn't say whether it counts seconds or milliseconds."""
    finished_last: bool = False
    """It ran beside the rest of its batch, and outlasted them."""
    last_update: Place | None = None
    children: list[DraftChild] = field(default_factory=list)
    refused: bool = False
    queued: bool = False
    run: Run | None = None
    """It overrides all that the stamps say."""
    waits_for: "DraftCall | None" = None
    interrupts: bool = False
    found: State = "unknown"
    """What it saw of the command that it `waits_for`."""
    outcome: Outcome | None = None
    """It replaces the call's own output and exit code."""
    malformed: bool = False
    """It was refused for its form: an unknown tool, or arguments that don't fit."""
    screen_end: ScreenEnd = ""

    @property
    def known_exit_code(self) -> int | None:
        return self.printed_exit_code if self.exit_code is None else self.exit_code

    def child_asked_for(self) -> DraftChild:
        return DraftChild(role=self.intent.role, task=self.intent.task)

    def give_session(self, draft: "Draft") -> DraftChild:
        """Put a subagent's session under the first child that lacks one, or else under a new child."""
        child = next((child for child in self.children if child.draft is None), None)
        if child is None:
            child = self.child_asked_for()
            self.children.append(child)
        child.draft = draft
        return child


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
    own_seconds: float | None = None
    """The time that the harness recorded for the request alone."""
    following: "Turn | None" = None
    """Where results carry no time, the next response: its end bounds this turn's calls."""
    cached_tokens: int | None = None
    """How much of `usage.input` was read from a cache, where that is recorded."""
    rejection: str = ""
    """Why the harness refused the whole response, so that none of its calls ran."""
    abandoned: bool = False
    is_bookkeeping: bool = False
    """It is no step of the conversation, and only holds usage, such as a compaction's."""
    stop_word: str = ""
    """The reason for `stop`, as the transcript spells it."""

    @property
    def rejected(self) -> bool:
        return bool(self.rejection)

    @property
    def failed(self) -> bool:
        return self.stop in ("error", "aborted")


Item = Turn | Message
MAX_NESTING = 8
"""How many levels of subagents are read."""


@dataclass(slots=True, eq=False)
class Draft:
    id: str = ""
    cwd: str = ""
    started_at: float | None = None
    items: list[Item] = field(default_factory=list)
    awaiting_model: bool = False
    cut: bool = False
    drops_running_call: bool = False
    shell_prompt: str = ""

    @property
    def prompt(self) -> str:
        return next((item.text for item in self.items if isinstance(item, Message) and item.kind == "prompt"), "")

    @property
    def responses(self) -> list[Turn]:
        return [turn for turn in turns_in(self.items) if not turn.is_bookkeeping]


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


def history_of(items: list[Item]) -> set[Hashable]:
    return {(key, _stamp(item)) for key, item in zip(identities(items), items, strict=True)}


def without_copies(items: list[Item], copied: set[Hashable]) -> list[Item]:
    """`items` less what a fork or a resumed session copied from an earlier session's history."""
    pairs = zip(identities(items), items, strict=True)
    return [item for key, item in pairs if _stamp(item) is None or (key, _stamp(item)) not in copied]


def chain(drafts: list[Draft]) -> Draft:
    """Sessions that ran one after another, as one. History that a later one repeats counts once."""
    items = list(drafts[0].items)
    for draft in drafts[1:]:
        items += _without_replay(without_copies(draft.items, history_of(items)), items)
    first = next((draft for draft in drafts if draft.id), drafts[0])
    return replace(drafts[-1], id=first.id, cwd=first.cwd, started_at=first.started_at, items=items)


def _without_replay(items: list[Item], history: list[Item]) -> list[Item]:
    """`items` less an opening that repeats the whole history, which shows even where nothing is stamped."""
    earlier = [_wording(item) for item in history if _is_conversation(item)]
    opening = [item for item in items if _is_conversation(item)][: len(earlier)]
    if not turns_in(opening) or list(map(_wording, opening)) != earlier or any(map(_stamp, opening)):
        return items
    repeated = set(map(id, opening))
    counted = Usage.total(turn.usage for turn in turns_in(history) if turn.is_bookkeeping)
    return [_less(item, counted) for item in items if id(item) not in repeated]


def _less(item: Item, counted: Usage) -> Item:
    """The totals of a session that repeats another include that one's."""
    if not (isinstance(item, Turn) and item.is_bookkeeping):
        return item
    own = item.usage
    usage = Usage(
        max(own.input - counted.input, 0), max(own.output - counted.output, 0), max(own.cost - counted.cost, 0)
    )
    return replace(item, usage=usage, cached_tokens=None)


def _is_conversation(item: Item) -> bool:
    return not item.is_bookkeeping if isinstance(item, Turn) else item.kind != "step"


def _wording(item: Item) -> tuple[str, list[Json]]:
    return item.text, [call.args for call in calls_in([item])]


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
