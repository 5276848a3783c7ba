"""What tells each task's losses from its passes, and a cause's trials from the others, in words."""

from collections.abc import Sequence

from review.jobs.signs import Sign, TaskSigns
from review.jobs.traits import NO_INPUT_TOKENS
from review.report.document import Bullets, Document, Inline, Para, Strong, Table, Words, section, with_code
from review.text.english import capital, counted, listed
from review.text.numbers import p_words

NO_PROOF = "A sign goes with an outcome, and need not be its reason."


def outcomes(task: TaskSigns) -> str:
    unscored = f", {len(task.unscored):,} unscored" if task.unscored else ""
    return f"{len(task.passed):,} passed, {len(task.lost):,} lost{unscored}"


def why_no_sign(task: TaskSigns) -> str:
    if all(row.control for row in task.rows):
        return "controls are not compared"
    if not (task.lost or task.passed or task.unscored):
        return "no trial has a result"
    if not task.lost:
        return "none was scored as a loss" if task.unscored else "none was lost"
    if not task.passed:
        return "no pass to compare with"
    return "no difference beyond chance" if task.has_enough_trials else "too few trials to tell"


def in_counts(sign: Sign) -> str:
    (hits, losses), (others, passes) = sign.inside, sign.outside
    if sign.p_value is None:
        return f"in {hits:,} of its {counted(losses, 'trial')}, none of which passed"
    return f"in {hits:,} of {counted(losses, 'loss', 'losses')} and {others:,} of {counted(passes, 'pass', 'passes')}"


def sign_words(sign: Sign) -> list[Inline]:
    chance = "" if sign.p_value is None else f" ({p_words(sign.p_value)})"
    return [*with_code(sign.trait.words), f", {in_counts(sign)}{chance}."]


def of_a_trial(sign: Sign) -> Words:
    lacks = " it lacks what most passes have: " if sign.is_of_the_others else " "
    return [Strong("Strongest sign:"), lacks, *sign_words(sign)]


def tasks_report(tasks: Sequence[TaskSigns]) -> Document:
    return [*signs_section(tasks), *_without_signs(tasks)]


def signs_section(tasks: Sequence[TaskSigns]) -> Document:
    rows: list[list[Words]] = []
    for task in tasks:
        for place, sign in enumerate(task.found):
            passes = "{}/{}".format(*sign.outside) if task.signs else "none"
            opening: Words = [Strong(task.task), f" ({len(task.passed)}/{len(task.rows)})"] if not place else []
            rows.append([opening, "{}/{}".format(*sign.inside), passes, with_code(sign.trait.words)])
    document: Document = []
    if rows:
        legend = f"{NO_PROOF} Where no trial passed, these are only what nearly all of its trials share."
        document += [Table(("task (passed)", "losses", "passes", "sign"), rows, frozenset({1, 2})), Para(legend, True)]
    return section("What tells losses from passes", *document)


def _without_signs(tasks: Sequence[TaskSigns]) -> Document:
    reasons: dict[str, list[str]] = {}
    for task in tasks:
        if not task.found:
            reasons.setdefault(why_no_sign(task), []).append(f"{task.task} ({len(task.passed)}/{len(task.rows)})")
    items: list[Words] = [[Strong(f"{capital(why)}:"), f" {listed(names)}."] for why, names in reasons.items()]
    return section("Tasks with no sign", Bullets(items))


def of_a_cause(sign: Sign) -> list[Inline]:
    (hits, among), (other_hits, others) = sign.inside, sign.outside
    share = f"all {among:,}" if hits == among else f"{hits:,} of {among:,}"
    noun = ("other reply", "other replies") if sign.trait.words == NO_INPUT_TOKENS else ("other trial", "other trials")
    return [*with_code(sign.trait.words), f": in {share}, against {other_hits:,} of {counted(others, *noun)}"]
