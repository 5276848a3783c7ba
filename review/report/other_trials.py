"""What the trials around one say about it: how its task went elsewhere, known issues, and a pass's files."""

from pathlib import Path

from parsers.files.json_values import Json
from review.facts.replay import matching
from review.facts.verifier_progress import assertion_of
from review.facts.workspace import MadeFile, Workspace
from review.jobs.neighbours import Neighbours
from review.jobs.row import about_the_unread
from review.jobs.survey import survey_of
from review.jobs.tasks import splits_of
from review.peers import first_few_read
from review.report.document import Code, Document, Inline, Mono, Para, Strong, section, with_code
from review.report.job.known_issues import known_in_trial, known_json
from review.report.job.losses import split_words
from review.report.job.signs import of_a_trial
from review.review import Review
from review.store.settings import Settings
from review.text.english import counted
from review.text.files import text_diff


def other_trials(review: Review, neighbours: Neighbours) -> Document:
    contrast = neighbours.contrast()
    if not contrast:
        return []
    unread = about_the_unread(neighbours.same_task, "other trial")
    return [Para([Strong("Contrast:"), f" {contrast}", *_about_the_task(review, neighbours), f" {unread}".rstrip()])]


def _about_the_task(review: Review, neighbours: Neighbours) -> list[Inline]:
    """What the trials share, where that says something about the task."""
    words: list[Inline] = []
    shared = neighbours.shared_failure() if review.cause and review.cause.was_tested else None
    if shared:
        test = next(each.name for each in review.trial.verifier.run.failed if assertion_of(each) == shared.assertion)
        how_many = "all" if shared.trials == shared.among else f"at least {shared.trials} of the"
        others = f"{how_many} {shared.among} others"
        words += [" Its failure in ", Mono(test), f" is at the same assertion as in {others}."]
    return words


def against_nearest_pass(review: Review, neighbours: Neighbours, made: MadeFile | None = None) -> Document:
    """One file, or else each deliverable, against the nearest passing trial's that has its text."""
    mine = [made] if made else deliverables(review.case.workspace.made)
    names = []
    for workspace in first_few_read([Path(row.path) for row in neighbours.nearest_passes], review.settings):
        names.append(workspace.trial.name)
        if diffs := deliverable_diffs(mine, workspace, "this trial", workspace.trial.name):
            return [
                Para(["Against ", Mono(workspace.trial.name), ", the nearest trial of this task that passed."]),
                *diffs,
            ]
    if not neighbours.passes:
        return [Para("No passing trial of this task was found among the trials around this one.")]
    if not names:
        return [Para(f"The {counted(neighbours.passes, 'passing trial')} of this task could not be read.")]
    return [Para(f"No such file's text is known in the nearest {counted(len(names), 'passing trial')}.")]


def deliverables(files: list[MadeFile]) -> list[MadeFile]:
    """Those that were asked for or, where none is known to be, all that were written outside scratch folders."""
    return [each for each in files if each.asked_for] or [each for each in files if not each.is_scratch]


def deliverable_diffs(mine: list[MadeFile], other: Workspace, my_name: str, their_name: str) -> Document:
    theirs = {each.path: each for each in other.made if each.file.text}
    document: Document = []
    for made in mine:
        if matches := matching(made.path, list(theirs)):
            document += section(made.path, *_diff(made, theirs[matches[0]], my_name, their_name))
    return document


def _diff(mine: MadeFile, theirs: MadeFile, my_name: str, their_name: str) -> Document:
    doubts = [(name, each.file.stale) for name, each in ((my_name, mine), (their_name, theirs)) if each.file.stale]
    document: Document = [Para([Strong("!", "medium"), f" In {name}: {doubt}"]) for name, doubt in doubts]
    their_text = theirs.file.text or ""
    if mine.file.text is None:
        return [*document, Para(f"Its text in {my_name} is not known. In {their_name} it is:"), Code(their_text)]
    diff = text_diff(their_text, mine.file.text, (their_name, my_name))
    return [*document, Code(diff, "diff") if diff else Para("The texts are the same.")]


def known_issues(neighbours: Neighbours, settings: Settings) -> Document:
    own = neighbours.own
    return known_in_trial(survey_of([own, *neighbours.others], settings), own) if own and settings.known else []


def known_issues_json(neighbours: Neighbours, settings: Settings) -> list[Json]:
    own = neighbours.own
    return known_json(survey_of([own, *neighbours.others], settings), own) if own and settings.known else []


def signs_in_its_task(neighbours: Neighbours, was_tested: bool) -> Document:
    """A config value that decides the outcome, and its strongest sign, unless the contrast has told that."""
    own, sign = neighbours.own, neighbours.strongest_sign if was_tested else None
    splits = [split for split in splits_of([own, *neighbours.same_task]) if own in split.rows] if own else []
    splits = [split for split in splits if not split.also]  # Such a key may only go with the one that matters.
    told = {"finding", "config"} if splits else {"finding"}  # A finding says where else it occurs.
    told |= {"test"} if neighbours.shared_failure() else set()
    document: Document = []
    if sign and sign.trait.kind == "value":  # That a wrong value goes with losing is no news.
        hits, losses = sign.inside
        document.append(Para([*with_code(sign.trait.words), f" in {hits:,} of the task's {losses:,} losses."]))
    elif sign and sign.p_value is not None and sign.trait.kind not in told and not _may_be_the_model(neighbours):
        document.append(Para(of_a_trial(sign)))
    return [*document, *(Para(split_words(split)) for split in splits)]


def _may_be_the_model(neighbours: Neighbours) -> bool:
    """Where only other models passed, any habit of theirs is a sign."""
    own, passes = neighbours.own, neighbours.nearest_passes
    return own is not None and bool(passes) and all(row.model != own.model for row in passes)
