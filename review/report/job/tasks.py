"""The tasks that never pass or that flip, and the config values that separate a task's outcomes."""

from review.jobs.splits import Split
from review.jobs.survey import Survey
from review.jobs.tasks import task_lines
from review.report.document import Document, Inline, Mono, Para, Strong, Table, Words, section
from review.text.english import listed
from review.text.shares import p_words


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
