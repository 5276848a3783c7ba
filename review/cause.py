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

Told = Literal["exception", "printed", "last-words", "what-was-left", "unwritten"]
MOST_CALLS = 3
LEAVE_THE_WORK_UNFINISHED: set[Kind] = {
    "killed-itself",
    "agent-crashed",
    "calls-rejected",
    "terminal-stuck",
    "reply-cut-off",
    "out-of-time",
    "out-of-turns",
    "gave-up",
}
"""The sentence of each goes on to say what the tests then found."""


class Meaning(NamedTuple):
    words: str
    """A few lower-case words that can stand as a title."""
    explanation: str
    parties: tuple[Party, ...]
    """Whose it is where only the kind is known. Several mean that the kind doesn't tell."""
    was_tested: bool = True
    """False where the agent's work never had a fair test, so that a reward of 0 says nothing."""


KINDS: dict[Kind, Meaning] = {
    "cancelled": Meaning("cancelled", "a person or the job stopped it", (), was_tested=False),
    "setup-failed": Meaning(
        "set-up failed", "the environment or the agent never started", ("infrastructure",), was_tested=False
    ),
    "provider-error": Meaning(
        "the model's API failed", "the model's API failed for good", ("provider",), was_tested=False
    ),
    "killed-itself": Meaning("the agent killed itself", "its own command ended it or its shell", ("model",)),
    "sandbox-lost": Meaning(
        "the sandbox was lost", "the container was killed or unreachable", ("infrastructure",), was_tested=False
    ),
    "verifier-broke": Meaning(
        "the verifier broke", "no test ran, or no reward could be read", ("infrastructure", "task"), was_tested=False
    ),
    "verifier-timeout": Meaning(
        "the verifier timed out", "the verifier was killed at its limit", ("model", "task", "infrastructure")
    ),
    "agent-crashed": Meaning("the agent crashed", "its process or harness ended with an error", ("harness",)),
    "calls-rejected": Meaning("calls were rejected", "its replies were refused as malformed", ("model", "harness")),
    "terminal-stuck": Meaning("the terminal was stuck", "the shell never came back", ("model", "harness")),
    "reply-cut-off": Meaning(
        "the last reply was cut off", "it broke off, or hit the output limit, with no call", ("provider", "model")
    ),
    "out-of-time": Meaning(
        "ran out of time", "it was still working at its time limit", ("model", "provider", "harness")
    ),
    "out-of-turns": Meaning("ran out of turns", "it was still working at its limit of turns or cost", ("model",)),
    "gave-up": Meaning("gave up", "its final answer admits that it is not done", ("model",)),
    "missing-output": Meaning("missing output", "a file or service that the tests need is not there", ("model",)),
    "broken-code": Meaning("broken code", "its work crashes, or fails to compile or import", ("model",)),
    "missed-threshold": Meaning("missed a threshold", "it fails only a bar of speed, size or accuracy", ("model",)),
    "wrong-output": Meaning("wrong output", "it runs, and the tests disagree with its result", ("model",)),
    "task-broken": Meaning("the task is broken", "the task's inputs or tests are at fault", ("task",)),
    "unknown": Meaning("cause unknown", "no other kind fits", ()),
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
    error: str = ""
    """The error behind it, in its own words, by which losses of one kind are grouped."""
    told: tuple[Told, ...] = ()
    """What its summary has told, so that a report need not say it again."""
    failure: int | None = None
    """The place, among the case's failures, of the one that its summary tells of."""

    @property
    def was_tested(self) -> bool:
        return KINDS[self.kind].was_tested
