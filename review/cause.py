"""Why a trial was lost."""

from typing import Literal, NamedTuple

from review.finding import Party

Kind = Literal[
    "cancelled",
    "setup-failed",
    "provider-error",
    "killed-itself",
    "sandbox-lost",
    "verifier-broke",
    "verifier-timeout",
    "agent-crashed",
    "calls-rejected",
    "terminal-stuck",
    "reply-cut-off",
    "out-of-time",
    "out-of-turns",
    "gave-up",
    "missing-output",
    "broken-code",
    "missed-threshold",
    "wrong-output",
    "task-broken",
    "unknown",
]
Detail = Literal["", "model", "commands", "subagents"]

MOST_CALLS = 3


class Meaning(NamedTuple):
    words: str
    """A few lower-case words that can stand as a title."""
    parties: tuple[Party, ...]
    """Whose it is where only the kind is known. Several mean that the kind doesn't tell."""
    was_tested: bool = True
    """False where the agent's work never had a fair test, so that a reward of 0 says nothing."""


KINDS: dict[Kind, Meaning] = {
    "cancelled": Meaning("cancelled", (), was_tested=False),
    "setup-failed": Meaning("set-up failed", ("infrastructure",), was_tested=False),
    "provider-error": Meaning("the model's API failed", ("provider",), was_tested=False),
    "killed-itself": Meaning("the agent killed itself", ("model",)),
    "sandbox-lost": Meaning("the sandbox was lost", ("infrastructure",), was_tested=False),
    "verifier-broke": Meaning("the verifier broke", ("infrastructure", "task"), was_tested=False),
    "verifier-timeout": Meaning("the verifier timed out", ("model", "task", "infrastructure")),
    "agent-crashed": Meaning("the agent crashed", ("harness",)),
    "calls-rejected": Meaning("calls rejected as malformed", ("model", "harness")),
    "terminal-stuck": Meaning("the terminal was stuck", ("model", "harness")),
    "reply-cut-off": Meaning("the last reply was cut off", ("provider", "model")),
    "out-of-time": Meaning("ran out of time", ("model", "provider", "harness")),
    "out-of-turns": Meaning("ran out of turns", ("model",)),
    "gave-up": Meaning("gave up", ("model",)),
    "missing-output": Meaning("missing output", ("model",)),
    "broken-code": Meaning("broken code", ("model",)),
    "missed-threshold": Meaning("missed a threshold", ("model",)),
    "wrong-output": Meaning("wrong output", ("model",)),
    "task-broken": Meaning("the task is broken", ("task",)),
    "unknown": Meaning("cause unknown", ()),
}


class Cause(NamedTuple):
    kind: Kind
    title: str
    """Plain lower-case words for a heading."""
    summary: str
    """One sentence. What stands between backticks in it is code."""
    calls: tuple[str, ...] = ()
    """The numbers of the calls to open first, the most telling first."""
    files: tuple[str, ...] = ()
    """The trial's files that show it."""
    parties: tuple[Party, ...] = ()
    """Whose it is. Of several, the files can't tell which; the likeliest is first."""
    reason: str = ""
    """A lower-case clause on why it is theirs, or on why that can't be told."""
    detail: Detail = ""
    basis: Literal["rules", "reviewer"] = "rules"

    @property
    def was_tested(self) -> bool:
        return KINDS[self.kind].was_tested
