"""One trial's line on the board, and how many of some rows could not be read."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from parsers.discover import is_trial_folder
from parsers.layouts import job_folder_of, read_record
from parsers.layouts.base import control_named
from parsers.model import Control, Result, Rewards, Timing, TrialFiles, Unread, Usage
from review.cause import Cause, Kind
from review.facts.tool_errors import ToolError
from review.finding import Severity, doubt_words
from review.jobs.traits import Trait
from review.store.settings import Settings
from review.text.english import counted
from review.text.times import length
from review.verdict.verdict import Verdict, counting, verdict_by_result

Bucket = Literal["PASS", "FAIL", "UNKNOWN", "RUNNING"]

METADATA = "metadata."
"""How the keys of what an agent reported of its own run begin."""

_WEIGHTS = {"high": 3, "medium": 1}
_MOST_WEIGHT = 49
_Key = TypeVar("_Key")


class RowFinding(NamedTuple):
    """A finding without its trial: its calls are their numbers."""

    rule: str
    severity: Severity
    calls: tuple[str, ...]
    files: tuple[str, ...]
    seconds: float | None
    timing: Timing
    title: str
    message: str
    quote: str
    state: str
    casts_doubt: bool = False


class RowNote(NamedTuple):
    """A note without its trial: its calls are their numbers."""

    call: str
    last_call: str
    tags: tuple[str, ...]
    text: str
    author: str
    at: str
    id: str
    earlier_attempt: bool
    shared: bool
    doubt: str


class Scoring(NamedTuple):
    """What the harness's own score takes from a trial's result."""

    result_id: str
    model: str
    evals: str
    """The name under which the job's result scores it."""
    rewards: Rewards
    is_valid: bool
    says_if_valid: bool
    harness: str


class Stamp(NamedTuple):
    """The state of what a row was made from, taken before that was read."""

    own: str
    """A digest for the trial's own files."""
    others: Sequence[Sequence[object]] = ()
    """The states of its task's, its notes' and its measurements' files."""


@dataclass(frozen=True, slots=True)
class Row:
    """A review without its trial, small enough to cache and to send between processes."""

    path: str
    trial: str
    task: str | None
    job: str | None
    model: str | None
    verdict: Verdict
    findings: tuple[RowFinding, ...] = ()
    title: str | None = None
    """None where the trial has not been reviewed, or could not be."""
    started_at: float | None = None
    seconds: float | None = None
    harness_loss_seconds: float | None = None
    delegated: bool | None = None
    usage: Usage | None = None
    notes: tuple[RowNote, ...] = ()
    reviewed: bool = False
    running: bool = False
    warnings: tuple[str, ...] = ()
    error: str | None = None
    complete: bool = True
    """False while only its result has been read."""
    cause: Cause | None = None
    diagnosis: str = ""
    """The reviewer's."""
    assertions: tuple[str, ...] = ()
    """What tells apart each assertion that failed, for finding it in other trials of the task."""
    agent: str = ""
    """Its name in the result, without its version."""
    scoring: Scoring | None = None
    """None where it has no readable result."""
    config: Mapping[str, str] = field(default_factory=dict)
    """With the agent's metadata, which is filtered, grouped by and hidden in the same way."""
    tool_errors: tuple[ToolError, ...] = ()
    transcript_digest: str = ""
    unchecked: tuple[str, ...] = ()
    """The rules that could not tell."""
    copies: tuple[str, ...] = ()
    """The paths of its copies, which are left out."""
    cached_tokens: int | None = None
    unread: tuple[Unread, ...] = ()
    stamp: Stamp | None = field(default=None, compare=False)
    """None where it was not made by a scan."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The trial's secrets that this row's texts give away, in whole or in part."""
    fingerprints: tuple[str, ...] = ()
    """Digests that recognise the trial's keys in another trial's text."""
    hidden_config: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For filters, the values that a report has hidden in `config`."""
    control: Control = ""
    is_loose: bool = False
    """It is a transcript in no trial's folder."""
    pass_mark: float = 1.0
    models: tuple[tuple[str, int], ...] = ()
    """Each model that answered, its subagents' too, with its count of responses."""
    cost_is_partial: bool = False
    task_org: str = ""
    """The organisation of its task's package."""
    harness_loss_is_at_most: bool = False
    verifier_was_off: bool = False
    traits: tuple[Trait, ...] = ()
    sql: str = field(default="", repr=False)
    """What it submitted, where there was no golden query to compare that with."""
    unmetered: tuple[int, int] = (0, 0)
    """How many of its responses record no input tokens, and of how many. Both are 0 where none records any."""

    @property
    def metadata(self) -> dict[str, str]:
        return {key: value for key, value in self.config.items() if key.startswith(METADATA)}

    @property
    def has_no_outcome(self) -> bool:
        """It is a loose transcript that has ended, and no reviewer has given it a verdict."""
        return self.is_loose and self.bucket == "UNKNOWN"

    @property
    def is_unscored(self) -> bool:
        return self.bucket == "UNKNOWN" and not self.is_loose

    @property
    def is_unexpected(self) -> bool:
        """It is an oracle that failed or a nop that passed, either of which speaks against its task."""
        return (self.control, self.bucket) in (("oracle", "FAIL"), ("nop", "PASS"))

    @property
    def job_folder(self) -> str:
        """A lone transcript's is the folder that it is in."""
        return job_folder_at(self.path)

    @property
    def task_or_trial(self) -> str:
        """A trial that names no task is a task of its own."""
        return self.task or self.trial

    @property
    def short_task(self) -> str:
        """Its task's name, without the organisation that a survey adds where two clash."""
        return (self.task or "").removeprefix(f"{self.task_org}/")

    @property
    def problem(self) -> str:
        """Its error, without the folders above the trial, which are the reviewer's own."""
        return (self.error or "").replace(self.path, Path(self.path).name)

    @property
    def time_lost(self) -> str:
        """To the harness. Empty where none is known to be."""
        bound = "≤" if self.harness_loss_is_at_most else ""
        return bound + length(self.harness_loss_seconds) if self.harness_loss_seconds else ""

    @property
    def is_lost(self) -> bool:
        """A nop is meant to fail."""
        return self.is_unscored or (self.bucket == "FAIL" and self.control != "nop")

    @property
    def doubts(self) -> list[RowFinding]:
        """The findings that put its pass in doubt."""
        is_an_agents_pass = self.bucket == "PASS" and not self.control
        return [finding for finding in self.serious if finding.casts_doubt] if is_an_agents_pass else []

    @property
    def needs_a_reward_named(self) -> bool:
        """It is unscored only because its rewards disagree."""
        has_several = self.scoring is not None and self.scoring.is_valid and len(self.scoring.rewards) > 1
        return has_several and self.bucket == "UNKNOWN" and self.verdict.reward is None

    @property
    def lost_to(self) -> Kind | None:
        """The kind of its cause, once it is reviewed. That of a loss that could not be reviewed is `unknown`."""
        if not self.is_lost:
            return None
        if self.cause:
            return self.cause.kind
        return "unknown" if self.complete else None

    @property
    def party(self) -> str:
        """Whose its outcome is. Where the files can't tell, the likeliest, with a question mark."""
        if self.verdict.attribution or not self.lost_to:
            return self.verdict.attribution
        return f"{self.cause.parties[0]}?" if self.cause and self.cause.parties else "undecided"

    @property
    def credit(self) -> float:
        """What it adds to our score: 1 for a pass, and otherwise 0 or, with no pass mark set, a partial reward."""
        if self.bucket == "PASS":
            return 1.0
        if self.bucket == "FAIL" and self.verdict.basis == "reward" and self.pass_mark == 1:
            return max(self.verdict.reward or 0.0, 0.0)
        return 0.0

    @property
    def sentence(self) -> str:
        """Its cause's, or that of the first doubt about its pass."""
        if self.cause:
            return self.cause.summary
        return "".join(doubt_words(each.title, each.message) for each in self.doubts[:1])

    @property
    def in_short(self) -> str:
        return self.diagnosis or self.sentence or self.title or ""

    @property
    def standing(self) -> list[RowFinding]:
        return [finding for finding in self.findings if finding.state != "dismissed"]

    @property
    def serious(self) -> list[RowFinding]:
        return [finding for finding in self.standing if finding.severity != "info"]

    @property
    def own_notes(self) -> list[RowNote]:
        """Its notes, less those on an earlier attempt."""
        return [note for note in self.notes if not note.earlier_attempt]

    @property
    def tags(self) -> set[str]:
        return {tag for note in self.own_notes for tag in note.tags}

    @property
    def bucket(self) -> Bucket:
        return "RUNNING" if self.running else self.verdict.actual

    @property
    def change(self) -> str:
        """The recorded verdict and, where it is another, the true one."""
        if self.running:
            return "running"
        if self.has_no_outcome:
            return "no result"
        if self.verdict.recorded == self.verdict.actual:
            return self.verdict.recorded
        return f"{self.verdict.recorded} → {self.verdict.actual}"

    @property
    def suspicion(self) -> int:
        """How much a review may change or explain: a doubtful pass, a wrong or open verdict, a loss, then findings."""
        if self.running:
            return 0
        weight = min(sum(_WEIGHTS[finding.severity] for finding in self.serious), _MOST_WEIGHT)
        if self.control and not self.is_unexpected:
            return int(self.is_unscored)
        if self.doubts:
            return 150 + weight
        if self.error or (self.verdict.recorded != self.verdict.actual and not self.has_no_outcome):
            return 100 + weight
        if self.is_lost or self.is_unexpected:
            return 50 + weight
        return weight


@lru_cache(maxsize=1 << 16)
def job_folder_at(path: str) -> str:
    return str(job_folder_of(Path(path)))


def grouped(rows: Iterable[Row], key: Callable[[Row], _Key]) -> dict[_Key, list[Row]]:
    groups: dict[_Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def fingerprints_of(rows: Iterable[Row]) -> set[str]:
    return {each for row in rows for each in row.fingerprints}


def scoring_of(result: Result | None, files: TrialFiles) -> Scoring | None:
    if result is None or not result.is_recorded:
        return None
    says_if_valid = result.reward_valid is not None
    return Scoring(
        result.id, result.model, result.scored_under, result.rewards, result.reward_counts, says_if_valid, files.harness
    )


def with_metadata(config: Mapping[str, str], result: Result | None) -> Mapping[str, str]:
    return {**config, **result.metadata} if result and result.metadata else config


def control_of(result: Result | None, config: Mapping[str, str]) -> Control:
    """Until it has a result, only its config tells."""
    if result and result.is_recorded:
        return result.control
    return "" if config.get("agent.import_path") else control_named(config.get("agent.name", ""))


def task_org_of(result: Result | None, config: Mapping[str, str]) -> str:
    return (result.task_org if result else "") or config.get("task.name", "").rpartition("/")[0]


def quick_row(path: Path, settings: Settings | None = None) -> Row:
    """The row as far as its result gives it."""
    if not is_trial_folder(path):
        return Row(str(path), path.name, None, None, None, verdict_by_result(None), complete=False, is_loose=True)
    record = read_record(path)
    result = counting(record.result, settings) if record.result and settings else record.result
    started_at = seconds = usage = None
    if result:
        started_at, usage = result.started_at, result.usage
        if result.started_at and result.finished_at:
            seconds = result.finished_at - result.started_at
    return Row(
        path=str(path),
        trial=record.name,
        task=record.task_name,
        job=record.job,
        model=record.model,
        verdict=verdict_by_result(result),
        started_at=started_at,
        seconds=seconds,
        usage=usage,
        complete=False,
        agent=result.agent_name if result else "",
        scoring=scoring_of(result, record.files),
        config=with_metadata(record.flat_config, result),
        control=control_of(result, record.flat_config),
        pass_mark=result.pass_mark if result else 1.0,
        task_org=task_org_of(result, record.flat_config),
    )


def count_unread(rows: Iterable[Row]) -> int:
    return sum(bool(row.unread) for row in rows)


def reasons_of(rows: Iterable[Row]) -> Counter[str]:
    """How many trials have each reason. A trial may have several."""
    return Counter(why for row in rows for why in dict.fromkeys(each.why for each in row.unread))


def reasons_in_words(reasons: Counter[str]) -> str:
    if len(reasons) == 1:
        return next(iter(reasons))
    return "; ".join(f"in {count:,}, {why}" for why, count in reasons.most_common())


def about_the_unread(rows: Sequence[Row], what: str = "trial") -> str:
    if not (count := count_unread(rows)):
        return ""
    return f"{count:,} of {counted(len(rows), what)} could not be read in full: {reasons_in_words(reasons_of(rows))}."
