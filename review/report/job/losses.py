"""Why the trials were lost, which tools kept failing, and which tasks flip, never pass or should run again."""

import shlex
from collections.abc import Sequence

from review.cause import KINDS
from review.jobs.losses import FailingTool, Group, LostTo, count_of_kinds
from review.jobs.row import Row
from review.jobs.survey import Survey
from review.jobs.tasks import Split, by_task, task_lines
from review.report.document import Bullets, Code, Document, Inline, Mono, Para, Strong, Table, Words, section, with_code
from review.report.job.score import summed
from review.report.job.signs import of_a_cause
from review.report.job.trials import opening_in_common, own_words
from review.text.english import capital, counted, listed
from review.text.numbers import p_words
from review.text.times import length

MOST_TOOLS = 8
MOST_SIGNS_TOLD = 2

_MOST_SHARED = 5
_MOST_TOLD = 60
_ROOM_FOR_ARMS = 60


def parties_of(group: Group) -> str:
    if len(group.parties) == 1:
        return party_words(group.parties[0][0])
    return ", ".join(f"{party_words(party)} {count}" for party, count in group.parties)


def party_words(party: str) -> str:
    """A row's party in words."""
    return f"likely {party[:-1]}" if party.endswith("?") else party


def time_of(group: Group) -> str:
    return summed(group.seconds, len(group.rows), length(group.seconds.total))


def losses_sections(survey: Survey) -> Document:
    lost = sum(len(each.group.rows) for each in survey.losses)
    title = f"Why {counted(lost, 'trial was', 'trials were')} lost"
    return [
        *section(title, *_causes(survey)),
        *section("Config values that go with an outcome", Bullets([split_words(each) for each in survey.splits])),
        *section("Tools that failed the same way", *_tools(survey.tools)),
    ]


def run_again(survey: Survey) -> Document:
    tasks, done = survey.reruns.of(survey.counted)
    outcomes: list[Words] = []
    for task, (arm, rows) in done.items():
        outcomes.append([Mono(task), f": {_outcome(rows)} in the later job ", Mono(arm.name)])
    already = section("Already run again", Bullets(outcomes))
    if not tasks:
        return already
    items: list[Words] = []
    for task, rows in tasks.items():
        jobs = listed(list(dict.fromkeys(survey.arms_by_path[row.path].in_full for row in rows)))
        items.append([Mono(task), f": {kinds_of(rows)}", f"; in {jobs}" if len(survey.arms) > 1 else ""])
    names = Code(shlex.join(tasks)) if len(tasks) > 1 else None
    opening = Para("These have no verdict, or never had a fair test.")
    return [*section("Run again", opening, Bullets(items), names), *already]


def _outcome(scored: Sequence[Row]) -> str:
    passed = sum(row.bucket == "PASS" for row in scored)
    if len(scored) > 1:
        return f"{passed:,} of {len(scored):,} passed"
    return "passed" if passed else "failed"


def kinds_of(rows: Sequence[Row]) -> str:
    """Their causes, each with its count where there are several trials."""
    kinds = [(KINDS[kind].words, count) for kind, count in count_of_kinds(rows).most_common()]
    return ", ".join(words if len(rows) == 1 else f"{words} ({count})" for words, count in kinds)


def cause_detail(lost: LostTo, group: Group, survey: Survey) -> Document:
    """Of a cause, or of those of its trials that share an error."""
    about = KINDS[lost.kind].explanation if group is lost.group else group.words
    tasks = len(by_task(group.rows))
    counts = f"{counted(len(group.rows), 'trial')} of {counted(tasks, 'task')}. At fault: {parties_of(group)}."
    document: Document = [Para([Strong(f"{capital(lost.group.words)}:", "accent"), f" {about.rstrip('.')}. {counts}"])]
    paths = {row.path for row in group.rows}
    for split in survey.splits:
        if split.outcome == lost.kind and any(row.path in paths for row in split.rows):
            document.append(Para(split_words(split)))
    if group is lost.group and (signs := survey.signs_of(lost)):
        document.append(Bullets([of_a_cause(sign) for sign in signs]))
    if group is lost.group and len(lost.shared) > 1:
        shared: list[list[Words]] = [[str(len(each.rows)), _words_of(each)] for each in lost.shared[:_MOST_TOLD]]
        document.append(Table(("trials", "have in common"), shared, frozenset({0})))
    return [*document, *told(group.rows, lost.group.words)]


def tool_detail(failing: FailingTool) -> Document:
    rows = failing.group.rows
    items: list[Words] = []
    for row, call in zip(rows[:_MOST_TOLD], failing.calls, strict=False):
        items.append([Strong(row.change, row.bucket), f" {row.trial}, from call {call}"])
    opening: Words = [
        Strong(f"{failing.tool}:", "accent"),
        " ",
        Mono(failing.group.words),
        f" in {_trials_and_losses(rows)}.",
    ]
    return [Para(opening), Bullets(items), *_more(rows)]


def told(rows: Sequence[Row], said: str = "") -> Document:
    """What they all begin with comes once, less the words that were just `said`."""
    opening = opening_in_common(rows)
    items: list[Words] = []
    for row in rows[:_MOST_TOLD]:
        words = own_words(row, opening) if row.in_short else row.problem or row.change
        items.append([Strong(row.trial), "  ", *with_code(words)])
    rest = opening.removeprefix(capital(said)).strip(":;,. ")
    return [*([Para(["In each: ", *with_code(rest), "."])] if rest else []), Bullets(items), *_more(rows)]


def _more(rows: Sequence[Row]) -> Document:
    return [Para(f"And {len(rows) - _MOST_TOLD:,} more.", quiet=True)] if len(rows) > _MOST_TOLD else []


def _trials_and_losses(rows: Sequence[Row]) -> str:
    return f"{counted(len(rows), 'trial')}, {sum(row.is_lost for row in rows):,} of them lost"


def _causes(survey: Survey) -> Document:
    if not survey.losses:
        return []
    arms_fit = sum(len(arm.title) + 2 for arm in survey.arms) <= _ROOM_FOR_ARMS
    arms = survey.arms if len(survey.arms) > 1 and arms_fit else []
    kinds_in_arms = [count_of_kinds(arm.rows) for arm in arms]
    rows: list[list[Words]] = []
    shared: list[Words] = []
    for lost in survey.losses:
        group = lost.group
        in_arms = [str(kinds[lost.kind]) for kinds in kinds_in_arms]
        rows.append([Mono(lost.kind), str(len(group.rows)), *in_arms, time_of(group), parties_of(group)])
        shared += [
            [Strong(f"{lost.kind}:"), " ", *of_a_cause(sign)] for sign in survey.signs_of(lost)[:MOST_SIGNS_TOLD]
        ]
        shared += [_shared_words(lost, each) for each in lost.shared[:_MOST_SHARED]]
    headers = ("cause", "trials", *(arm.title for arm in arms), "time", "at fault")
    legend = "The time is those trials' whole time. “Likely” is where the files can't tell whose fault it was."
    return [
        Table(headers, rows, frozenset(range(1, len(headers) - 1))),
        Para(legend, quiet=True),
        *section("What they share", Bullets(shared), level=3),
    ]


def _shared_words(lost: LostTo, group: Group) -> Words:
    tasks = listed(list(by_task(group.rows)))
    return [Strong(f"{len(group.rows)} {lost.kind}:"), " ", _words_of(group), f" ({tasks})"]


def _words_of(group: Group) -> Mono | str:
    return Mono(group.words) if group.is_quoted else group.words


def _tools(tools: Sequence[FailingTool]) -> Document:
    items: list[Words] = []
    for each in tools[:MOST_TOOLS]:
        rows = each.group.rows
        example = f"as in call {each.calls[0]} of {rows[0].trial}"
        items.append(
            [Strong(f"{each.tool}:"), " ", Mono(each.group.words), f" in {_trials_and_losses(rows)}, {example}."]
        )
    if len(tools) > MOST_TOOLS:
        items.append(f"And {len(tools) - MOST_TOOLS:,} rarer ones.")
    return [Bullets(items)]


def split_in_short(split: Split) -> str:
    doubt = ", maybe by chance" if split.may_be_chance else ""
    return f"{split.task}: {split.outcome} with {split.key}={split.value}{doubt}"


def split_words(split: Split) -> list[Inline]:
    (hits, among), (other_hits, others) = split.with_it, split.without_it
    share = f"all {among}" if hits == among else f"{hits} of the {among}"
    rest = f"{other_hits} of the other {others}" if other_hits else f"none of the other {others}"
    words: list[Inline] = [Strong(f"{split.task}:"), f" {share} trials with ", Mono(f"{split.key}={split.value}")]
    words += [" passed"] if split.outcome == "pass" else [" ended in ", Mono(split.outcome)]
    words.append(f", and {rest} ({p_words(split.p_value)}).")
    if split.also:
        words.append(f" {listed(split.also)} would divide them in the same way.")
    if split.may_be_chance:
        words.append(" With so few trials, that may be chance.")
    else:
        words.append(" Those runs may differ in other ways too.")
    return words


def tasks_section(survey: Survey) -> Document:
    """Only where some task has several trials."""
    lines = task_lines(survey.arms)
    rows: list[list[Words]] = []
    for line in sorted(lines, key=lambda line: (line.flag, -line.passed)):
        if line.flag:
            rows.append([line.task, f"{line.passed}/{line.ended}", str(line.unscored or ""), line.flag])
    if not rows:
        return []
    legend = "A task flips where it has both passed and failed. “never” has failed at least twice, and never passed."
    table = Table(("task", "passed", "unscored", "flag"), rows, frozenset({1, 2}))
    return section("Tasks that flip or never pass", table, Para(legend, quiet=True))
