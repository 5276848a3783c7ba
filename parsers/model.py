"""The immutable record of one trial, whichever agent wrote it. Times are epoch seconds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from parsers.files.body import Body
from parsers.intent import CallKind as CallKind
from parsers.intent import Edit as Edit
from parsers.intent import Intent
from parsers.testrun import TestResult, TestRun

Timing = Literal["measured", "estimated", "at-most", "unknown", "at-least"]
CallState = Literal["done", "open", "not-run", "summary"]
MessageKind = Literal[
    "prompt", "says", "error", "injected", "retry", "compaction", "stderr", "system", "step", "response"
]
ChildStatus = Literal["ok", "failed", "unknown"]
Stop = Literal["unrecorded", "finished", "tool-use", "length", "error", "aborted", "other"]
Span = tuple[float, float]
ScreenEnd = Literal["", "prompt", "continuation", "pager", "output"]
Allowance = Literal["", "turns", "cost"]
Part = Literal["result", "transcript", "tests", "log"]
Control = Literal["", "oracle", "nop"]
Rewards = tuple[tuple[str, float], ...]
ExceptionKind = Literal[
    "",
    "cancelled",
    "set-up",
    "sandbox",
    "provider",
    "harness",
    "output-limit",
    "agent-timed-out",
    "verifier-timed-out",
    "verifier-files",
    "no-reward",
    "tests-unread",
    "other",
]


class Duration(NamedTuple):
    seconds: float | None = None
    timing: Timing = "unknown"
    source: str = ""

    @property
    def known(self) -> float | None:
        """The seconds, unless they are only an upper bound."""
        return self.seconds if self.timing in ("measured", "estimated", "at-least") else None


class Usage(NamedTuple):
    input: int = 0
    """Cached tokens included."""
    output: int = 0
    cost: float = 0.0

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        return cls(*map(sum, zip(*parts, strict=True)))


class Message(NamedTuple):
    """Anything in a transcript that is not a tool call."""

    kind: MessageKind
    text: str
    at: float | None = None
    label: str = ""
    reasoning: str = ""
    requested_at: float | None = None
    response: Duration = Duration()
    """How long the model took over it."""
    abandoned: bool = False
    """It is on a branch that the session left."""
    rejection: str = ""
    """Why the harness refused the response as malformed."""


class Process(NamedTuple):
    """What became of a call's command. The defaults are those of one that ran to its own end."""

    queued: bool = False
    """It was typed while another command had the terminal, and is not seen to start."""
    background: bool = False
    """It ran beside the agent's other work, so only its polls kept the agent waiting."""
    still_running: bool = False
    """The call returned, but the command was running when it was last seen."""
    interrupted: bool = False
    """A later call asked for it to be stopped."""
    timed_out: bool = False
    """The tool stopped it at a time limit."""
    screen_end: ScreenEnd = ""
    """What the terminal's screen ended at, where it has one. `continuation` is the `>` that asks for more input."""


@dataclass(frozen=True, slots=True)
class Call:
    """One tool call. Only `tool` and `args` are in the agent's own terms."""

    n: str
    id: str
    """The tool call's id, made unique in the trial: a child's is prefixed by its parent's."""
    tool: str
    kind: CallKind
    args: Mapping[str, Any]
    command: str = ""
    path: str = ""
    cwd: str = ""
    intent: Intent = field(default_factory=Intent)
    waits_for: str = ""
    """The number of the call whose command this one polls or stops. That call has the whole time and the outcome."""
    interrupts: bool = False
    """It stops the command that it `waits_for`."""

    # The response that issued it. Its words, usage and time go with a batch's first call.
    reasoning: str = ""
    text: str = ""
    usage: Usage | None = None
    cached_tokens: int | None = None
    """How much of the response's input came from a cache. None where the session records no cache."""
    requested_at: float | None = None
    response: Duration = Duration()
    batch: int = 1
    in_batch: int = 0
    """How many calls of its response come before it."""
    abandoned: bool = False
    """It is on a branch that the session left."""

    # What came of it.
    state: CallState = "done"
    output: Body = Body()
    truncated: bool = False
    failed: bool = False
    exit_code: int | None = None
    refused: bool = False
    """The harness answered it without running it."""
    rejection: str = ""
    """Why the harness refused it, or its whole response, as malformed."""
    process: Process = Process()
    children: tuple["Child", ...] = ()

    # When it ran.
    started_at: float | None = None
    ended_at: float | None = None
    duration: Duration = Duration()
    clocked: bool = False
    """`started_at` and `ended_at` are recorded, rather than worked back from an estimate."""
    too_late: bool = False
    """It was made after the agent's time was up."""

    @property
    def limit(self) -> float | None:
        """The time limit that the agent gave the tool."""
        return self.intent.limit

    @property
    def runs_code(self) -> bool:
        """It runs a command or a program: in a shell, a notebook, an interpreter or a script of tool calls."""
        return self.intent.runs_code

    @property
    def code(self) -> str:
        """The text of that command or program."""
        return self.command or self.intent.code or ""

    @property
    def content(self) -> str | None:
        """The whole text that it gives a file."""
        return self.intent.content

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.intent.edits

    @property
    def counts(self) -> bool:
        """It was made in time, and on the branch that the session kept."""
        return not (self.too_late or self.abandoned)

    @property
    def step_count(self) -> int:
        """One, and one more for each step of its subagents."""
        return 1 + sum(child.session.step_count for child in self.children) if self.children else 1

    @property
    def surely_started(self) -> bool:
        return not (self.process.queued or self.intent.may_not_have_run)

    @property
    def holds_terminal(self) -> bool:
        """It was typed, and the prompt had not come back when it was last seen."""
        return self.intent.typed and self.process.still_running and not self.process.background

    @property
    def has_ended(self) -> bool:
        """It has a result, and its command is not known to be waiting or running still."""
        return self.state == "done" and not (self.process.queued or self.process.still_running)


Step = Call | Message


def last_batch(calls: Sequence[Call]) -> Sequence[Call]:
    """The calls of the last response that made any."""
    return calls[-calls[-1].batch :] if calls else []


class Ending(NamedTuple):
    """The model's last response."""

    kind: Literal["answer", "error", "cut-off"] = "cut-off"
    text: str = ""
    at: float | None = None
    """When the response ended or, if that is not `exact`, when it began."""
    exact: bool = False
    longest_seconds: float = 0.0
    """The longest that the response plausibly took, where its end is not recorded."""
    prodded: bool = False
    """A message came after it, which the model may have been answering."""
    stop: Stop = "unrecorded"
    """Why the response stopped. A reason that the table of agents lacks is `other`."""
    stop_word: str = ""
    """That reason as the transcript spells it."""
    words: str = ""
    """What the response said, whether or not that was an answer."""
    reasoning: str = ""
    made_calls: bool = False
    usage: Usage | None = None
    """None where the session has no response."""


class Session(NamedTuple):
    id: str = ""
    model: str = ""
    steps: tuple[Step, ...] = ()
    usage: Usage = Usage()
    span: Span | None = None
    ending: Ending = Ending()
    cut: bool = False
    """Its only file stops mid-line, so its last events may be missing."""
    responding: tuple[Span, ...] = ()
    """When the model is known or estimated to have been at work."""
    awaiting_model: bool = False
    """Its file ends with a request to the model that has no whole response."""
    responses: int = 0
    drops_running_call: bool = False
    """Its file gets a call only once that has returned, so a silence at its end may be a command's."""
    cached_tokens: int | None = None
    """How much of its input came from a cache. A server that doesn't count them records zeros, so those give None."""
    models: tuple[tuple[str, int], ...] = ()
    """Each model that answered, with its count of responses, the commonest first."""
    unpriced_tokens: int = 0
    """The tokens of responses that have no price, where others have one."""
    unmetered: int = 0
    """How many of its responses record no input tokens, though they did not fail."""
    shell_prompt: str = ""
    """A pattern for the prompt of the terminal that it typed into. A match ends where a command's echo begins."""

    @property
    def ends_unmetered(self) -> bool:
        """Its last response records no input tokens, which is not how its responses are usually recorded."""
        usage = self.ending.usage
        if usage is None or usage.input or self.ending.kind == "error":
            return False
        return self.unmetered * 2 <= self.responses or (self.responses == 1 and usage.output > 0)

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]

    @property
    def step_count(self) -> int:
        return sum(1 for _ in self.walk())

    @property
    def prompt(self) -> str:
        """What the agent was told before its first call."""
        prompts = []
        for step in self.steps:
            if isinstance(step, Call):
                break
            if step.kind == "prompt":
                prompts.append(step.text)
        return "\n\n".join(prompts)

    def walk(self) -> Iterator[tuple["Session", Step]]:
        """Every step with its session; a child's steps follow the call that started it."""
        for step in self.steps:
            yield self, step
            if isinstance(step, Call):
                for child in step.children:
                    yield from child.session.walk()


class Child(NamedTuple):
    role: str
    task: str
    status: ChildStatus
    session: Session
    exit_code: int | None = None
    error: str = ""
    duration: Duration = Duration()
    background: bool = False

    @property
    def has_a_transcript(self) -> bool:
        """Without one, its calls and tokens are unknown."""
        return bool(self.session.steps)


class StepResult(NamedTuple):
    name: str
    exception: str = ""


class Result(NamedTuple):
    """What the harness recorded of a trial. A multi-step trial has an agent and a verifier span for each step."""

    id: str = ""
    agent: str = ""
    agent_name: str = ""
    """`agent` without its version."""
    model: str = ""
    task_org: str = ""
    """The organisation in its task's name, where the task is a package's."""
    usage: Usage = Usage()
    is_recorded: bool = True
    """False where the harness left only a traceback."""
    control: Control = ""
    """Where no agent ran: `oracle` ran the task's own solution, and `nop` did nothing."""
    metadata: Mapping[str, str] = {}
    """What the agent reported of its own run, by flat keys such as `metadata.n_episodes`."""

    reward: float | None = None
    rewards: Rewards = ()
    """`reward` is the one that has that name, or else the lowest."""
    counted: str = ""
    """The name of the reward that `reward` was chosen to be, where one was."""
    pass_mark: float = 1.0
    """The least reward that passes."""
    reward_valid: bool | None = None
    """Where the harness says."""
    scored_under: str = ""
    """The name of the mean that it is part of, in its job's record."""

    exception: str = ""
    """Its name, in the harness's own terms."""
    exception_kind: ExceptionKind = ""
    misnamed: bool = False
    """The exception's name is the harness's guess, and the files show another end."""
    exception_message: str = ""
    exception_source: str = ""
    """The file that records it."""
    exception_module: str = ""
    """The Python module that defines it, where its traceback names one."""
    raised_after: str = ""
    """The name of the exception before it in its traceback."""
    is_an_error: bool = False
    """The harness lists the trial among its errors, whatever its reward."""
    voids_reward: bool = False
    """The exception is of a kind after which the harness counts no reward."""
    retried: bool | None = None
    """Whether the exception's own policy lets the harness run the trial again."""
    gave_up_on: str = ""
    """The provider's error, where the exception only says that the retries ran out."""
    timed_out_earlier: bool = False
    """The log says that the agent ran out of time, before the exception that the result keeps."""
    ran_to_its_end: bool = False
    """Its time limit did not stop the agent's program, which had ended when the tests began."""
    later_failure: str = ""
    """What the trial's log says went wrong after the exception. The result keeps only the first."""

    started_at: float | None = None
    finished_at: float | None = None
    setup: tuple[Span, ...] = ()
    agent_spans: tuple[Span, ...] = ()
    verifier_spans: tuple[Span, ...] = ()
    install_seconds: float | None = None
    """How much of the agent's phase went to installing it, where that counts against its limit."""
    began: tuple[str, ...] = ()
    """Of `set-up`, `agent` and `verifier`, the phases that have a start."""
    steps: tuple[StepResult, ...] = ()
    lost_in_step: int | None = None
    """The place among `steps` of the only one that did not pass."""
    verifier_was_off: bool = False
    """Its config turns the verifier off."""

    @property
    def reward_counts(self) -> bool:
        return not self.voids_reward if self.reward_valid is None else self.reward_valid


class AgentExit(NamedTuple):
    """What the files beside the transcript say of the end of the agent's process."""

    code: int | None = None
    code_source: str = ""
    never_started: bool = False
    """Its program was not found, could not be run, or was never launched."""
    died: bool = False
    """It ended on its `error`, whatever its exit code."""
    error: str = ""
    """The error that it printed last."""
    error_source: str = ""
    by_provider: bool = False
    """That error is the model API's."""
    used_up: Allowance = ""
    """That error says that it reached its limit of this."""
    failed_requests: int = 0
    """How many errors of the model's API its output ends with, with no sign of work between them."""
    last_line: str = ""
    """The last thing that it printed or reported, where no transcript was read. `error_source` has the file."""
    shell_ended: bool = False
    """The harness logged that the agent's terminal had closed."""


class Verifier(NamedTuple):
    output: str = ""
    run: TestRun = TestRun()
    killed: bool = False
    reward: float | None = None
    rewards: Rewards = ()
    """The rewards in its own files."""
    counted: str = ""
    """The name of the reward that `reward` was chosen to be, where one was."""
    pass_mark: float = 1.0

    @property
    def tests(self) -> tuple[TestResult, ...]:
        return self.run.tests


class TaskTest(NamedTuple):
    name: str
    source: str


class Task(NamedTuple):
    folder: Path | None = None
    instruction: str = ""
    image: str = ""
    dockerfile: str = ""
    golden_sql: Path | None = None
    tests: tuple[TaskTest, ...] = ()
    setup_limit: float | None = None
    agent_limit: float | None = None
    verifier_limit: float | None = None


class Identity(NamedTuple):
    """What tells a trial from others that have its session id, and from other attempts in its folder."""

    session_id: str = ""
    result_id: str = ""
    folder_key: str = ""
    """The key that every attempt in its folder has."""
    session_is_shared: bool = False
    """Other trials are known to have its session id: it is a placeholder, or this is a regrade."""
    name_is_recorded: bool = False
    """Its name is recorded in its files, and so stays the same wherever they are moved."""
    may_have_its_source_name: bool = False
    """It is a regrade, and the trial that it regrades is not known to have another name."""
    started_at: float | None = None
    """When this attempt began."""


class TrialFiles(NamedTuple):
    """What a layout calls a trial's files, each by its path from the trial's folder. One that it lacks is empty."""

    harness: str = ""
    """The name of the program that wrote them."""
    result: str = ""
    config: str = ""
    log: str = ""
    traceback: str = ""
    agent: str = ""
    """The folder of the agent's own files."""
    verifier: str = ""
    """The folder of the verifier's reports."""
    test_output: str = ""
    artifacts: str = ""
    """The folder of what was collected from the sandbox."""
    steps: str = ""
    """The folder with a folder for each step, laid out as a trial's own is."""
    of_the_agent: tuple[str, ...] = ()
    """The agent's files that lie outside its folder."""
    of_the_verifier: tuple[str, ...] = ()
    unplaced: tuple[str, ...] = ()
    """Files that may be either's."""


class Opinion(NamedTuple):
    """What a language model wrote about the trial. No verdict, finding or cause rests on it."""

    file: str
    summary: str
    checks: tuple[tuple[str, str, str], ...]
    """Each one's name, outcome and explanation."""


class Unread(NamedTuple):
    """A file that a review needs, which is there and could not be read."""

    file: str
    why: str
    """The same for every trial that has this fault, such as `the transcript is empty`."""
    part: Part = "transcript"
    """What it is, or may be. Without a file of that part here, a part that was not read is known to be absent."""
    is_only_printed: bool = False
    """It is what the agent's program printed, and its last lines were read for how the run ended."""


@dataclass(frozen=True, slots=True)
class Trial:
    path: Path
    """What was opened: the trial's folder, or a transcript."""
    keys: tuple[str, ...]
    """What identifies it wherever it is moved, best first."""
    name: str
    task_name: str = ""
    job: str = ""
    folder: Path | None = None
    transcript: Path | None = None
    session: Session | None = None
    calls: tuple[Call, ...] = ()
    """Children's calls too, each after its parent."""
    result: Result | None = None
    verifier: Verifier = field(default_factory=Verifier)
    task: Task = Task()
    artifacts: tuple[Path, ...] = ()
    running: bool = False
    warnings: tuple[str, ...] = ()
    unreadable: str = ""
    """Why its result or its transcript, though there, could not be read. It is among the warnings too."""
    identity: Identity = Identity()
    read_at: float | None = field(default=None, compare=False)
    """When its files were read."""
    exit: AgentExit = field(default_factory=AgentExit)
    config: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The harness's config for it, by flat keys such as `environment.type`."""
    raw_config: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)
    """The same as it was written, with no secret hidden."""
    unread: tuple[Unread, ...] = ()
    files: TrialFiles = field(default_factory=TrialFiles)
    instruction: str = ""
    """The task as the agent was given it or, failing that, as the task's files have it."""
    opinion: Opinion | None = None

    @property
    def model(self) -> str:
        if self.result and self.result.model:
            return self.result.model
        return self.session.model if self.session else ""

    @property
    def is_loose(self) -> bool:
        """It is a transcript in no trial's folder, so it has no outcome, and is neither a pass nor a loss."""
        return self.folder is None

    def could_not_read(self, part: Part) -> bool:
        return any(each.part == part for each in self.unread)

    @property
    def transcript_names(self) -> tuple[str, ...]:
        return (self.transcript.name,) if self.transcript else ()

    @property
    def children(self) -> list[Child]:
        return [child for call in self.calls for child in call.children]

    @property
    def usage(self) -> Usage:
        """Tokens and cost by the transcript, children included, or else by the result."""
        own = self.session.usage if self.session else Usage()
        total = Usage.total([own, *(child.session.usage for child in self.children)])
        recorded = self.result.usage if self.result else Usage()
        # Some converters give each step the cost so far, so for the same tokens the result's cost is the better.
        is_of_the_same_tokens = total.input == recorded.input and total.output == recorded.output
        cost = recorded.cost if is_of_the_same_tokens and recorded.cost else total.cost or recorded.cost
        return Usage(total.input or recorded.input, total.output or recorded.output, cost)

    @property
    def cost_is_partial(self) -> bool:
        """Some tokens have no price, so the cost is a lower bound."""
        sessions = [each for each in (self.session, *(child.session for child in self.children)) if each]
        unpriced = any(each.unpriced_tokens or (each.usage.input and not each.usage.cost) for each in sessions)
        return unpriced and any(each.usage.cost for each in sessions)

    @property
    def cached_tokens(self) -> int | None:
        """None unless every session that records its input also records a cache."""
        sessions = [self.session, *(child.session for child in self.children)]
        counts = [session.cached_tokens for session in sessions if session and session.usage.input]
        if not counts or None in counts:
            return None
        return sum(filter(None, counts))
