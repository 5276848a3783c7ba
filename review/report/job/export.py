"""The report on a job or a folder of jobs."""

from review.jobs.survey import Survey
from review.jobs.versus import side_of, versus
from review.report.document import Document, Heading, section
from review.report.job.controls import controls_blocks
from review.report.job.known_issues import known_section, what_is_back
from review.report.job.losses import losses_sections, run_again, tasks_section
from review.report.job.score import score_blocks, spending
from review.report.job.signs import signs_section
from review.report.job.trials import ledger, summaries, trials_table
from review.report.job.versus import versus_report
from review.text.english import counted


def jobs_report(name: str, survey: Survey) -> Document:
    rows = survey.rows
    return [
        Heading(f"{name}: {counted(len(rows), 'trial')}", 1),
        *section("Score", *score_blocks(survey, survey.scores), *what_is_back(survey)),
        *losses_sections(survey),
        *run_again(survey),
        *section("Controls", *controls_blocks(survey.controls)),
        *known_section(survey),
        *_later_against_earlier(survey),
        *tasks_section(survey),
        *signs_section(survey.tasks),
        *section("Time, tokens and cost", *spending(survey.scores)),
        *section("Trials", trials_table(rows)),
        *section("Ledger", *ledger(rows)),
        *section("Reviewed trials", *summaries(rows)),
    ]


def _later_against_earlier(survey: Survey) -> Document:
    """Only for two arms that a filter has left whole, since a filter on outcomes would decide the result."""
    if len(survey.arms) != 2 or not all(arm.is_whole for arm in survey.arms):
        return []
    result = versus(*(side_of(arm.name, [arm], survey.records) for arm in survey.arms))
    return versus_report(result, level=2) if result.all.pairs else []
