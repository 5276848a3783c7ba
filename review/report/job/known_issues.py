"""Known issues in words: across the jobs, and in the report of a trial that matches."""

from parsers.files.json_values import Json
from review.jobs.ledger import History
from review.jobs.row import Row
from review.jobs.survey import Survey
from review.report.document import Document, Inline, Mono, Para, Strong, Table, Words, section, with_code
from review.text.english import counted, listed, ordinal
from review.text.times import iso

_MOST_NAMED = 3
_FEW_JOBS = 6


def status_of(history: History) -> str:
    """Its state since the fix, or nothing where it has no fix."""
    fixed_in = history.issue.fixed_in
    if history.problem and not history.back_in:
        return f"its filter has an {history.problem}"
    if not fixed_in:
        return ""
    if not history.fix_is_placed:
        return f"fixed in {fixed_in}, which is not among these jobs or beside them"
    if history.back_in:
        trials = counted(sum(len(job.rows) for job in history.back_in), "trial")
        return f"back in {trials} of {listed([job.job for job in history.back_in])}, though fixed in {fixed_in}"
    since = sum(job.trials for job in history.jobs if job.has_the_fix)
    if not since:
        return f"fixed in {fixed_in}, after these jobs"
    words = f"fixed in {fixed_in}, and not seen in the {counted(since, 'trial')} since"
    unchecked = sum(job.unchecked for job in history.jobs if job.has_the_fix)
    return f"{words}, though {unchecked:,} could not be checked" if unchecked else words


def what_is_back(survey: Survey) -> Document:
    back = [history for history in survey.known if history.back_in]
    return [Para([Strong(f"Known issue, {each.issue.name}:", "high"), f" {status_of(each)}."]) for each in back]


def known_section(survey: Survey) -> Document:
    blocks: Document = []
    for history in survey.known:
        blocks += section(history.issue.name, *history_blocks(history), level=3)
    return section("Known issues", *blocks)


def history_blocks(history: History) -> Document:
    words: list[Inline] = [Strong("It is back.", "high"), " "] if history.back_in else []
    words += [f"{counted(len(history.rows), 'trial matches', 'trials match')} ", Mono(history.issue.filter)]
    status = status_of(history)
    if status:
        words.append(f"; {status}")
    if not status.endswith("?"):
        words.append(".")
    blocks: Document = [Para(words)]
    if history.issue.description:
        blocks.append(Para(with_code(history.issue.description)))
    if not history.rows:
        return blocks
    if len(history.jobs) > _FEW_JOBS:
        blocks.append(Para(_in_a_line(history)))
    return [*blocks, _by_job(history)]


def known_in_trial(survey: Survey, row: Row) -> Document:
    """Each known issue that the trial matches, with which occurrence it is."""
    document: Document = []
    for history in survey.known:
        paths = [each.path for each in history.rows]
        if row.path not in paths:
            continue
        words: list[Inline] = [Strong(f"Known issue: {history.issue.name}.")]
        if history.is_back_in(row):
            words += [" ", Strong(f"It is back, though fixed in {history.issue.fixed_in}.", "high")]
        elif history.issue.fixed_in:
            words.append(f" Marked as fixed in {history.issue.fixed_in}.")
        if len(paths) > 1:
            among = counted(len(survey.rows), "trial")
            words.append(f" {ordinal(paths.index(row.path) + 1)} occurrence of {len(paths)} in the {among} read.")
        document.append(Para([*words, " ", *with_code(history.issue.description)]))
    return document


def known_json(survey: Survey, row: Row) -> list[Json]:
    matched = survey.known_in(row)
    return [{"name": each.issue.name, "back": each.is_back_in(row)} for each in survey.known if each.issue in matched]


def _in_a_line(history: History) -> str:
    before = " ".join(str(len(job.rows)) for job in history.jobs if not job.has_the_fix)
    since = " ".join(str(len(job.rows)) for job in history.jobs if job.has_the_fix)
    return "In each job, oldest first: " + "; since the fix: ".join(filter(None, [before, since])) + "."


def _by_job(history: History) -> Table:
    rows: list[list[Words]] = []
    for job in history.jobs:
        names = [row.trial for row in job.rows[:_MOST_NAMED]]
        if len(job.rows) > _MOST_NAMED:
            names.append("…")
        state: Words = "has the fix" if job.has_the_fix else ""
        if job.has_the_fix and job.rows:
            state = Strong("back", "high")
        rows.append([job.job, (iso(job.began) or "")[:10], f"{len(job.rows)}/{job.trials}", state, ", ".join(names)])
    return Table(("job", "began", "trials", "", "which"), rows, frozenset({2}))
