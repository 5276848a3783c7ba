"""`scan` and `score`."""

from functools import cache
from pathlib import Path

from review.jobs.filters import config_key, config_keys
from review.jobs.order import in_order
from review.jobs.row import Row, quick_row
from review.jobs.scan import scan_in_order
from review.jobs.survey import Survey
from review.report.as_json import row_json
from review.report.document import section
from review.report.job.as_json import score_json
from review.report.job.known import known_section, what_is_back
from review.report.job.losses import losses_sections, run_again
from review.report.job.score import missed_by_the_filter, score_blocks
from review.report.job.spending import spending
from review.report.job.trials import trials_table
from review.report.masking import Mask
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.output import print_json, print_report, remark


def surveyed(paths: list[Path], mask: Mask, filter_text: str = "", by: str | None = None) -> Survey:
    """A mistake in the filter or the key is refused before the trials are reviewed."""

    @cache
    def first_rows() -> list[Row]:
        return [quick_row(path) for path in paths]

    mask.survey([]).filter_for(filter_text).check(first_rows)
    if by:
        config_key(by, config_keys(first_rows()))
    return mask.survey(scan_in_order(paths, mask.settings), filter_text)


def print_board(path: Path, as_json: bool, filter_text: str, options: Options) -> None:
    paths, mask = trials_at(path), Mask(settings_from(options))
    survey = surveyed(paths, mask, filter_text)
    if as_json:
        for row in survey.rows:
            print_json(row_json(row, survey), mask)
        remark(missed_by_the_filter(survey), mask)
        return
    document = section("Trials", trials_table(in_order(survey.rows))) if survey.rows else []
    document += section("Score", *score_blocks(survey, survey.scores))
    document += section("Time, tokens and cost", *spending(survey.scores))
    print_report([*document, *known_section(survey)], mask)


def print_scores(path: Path, by: str | None, as_json: bool, filter_text: str, options: Options) -> None:
    paths, mask = trials_at(path), Mask(settings_from(options))
    survey = surveyed(paths, mask, filter_text, by)
    scores = survey.scores_by(by) if by else survey.scores
    if as_json:
        for scored in scores:
            print_json(score_json(scored, survey), mask)
        remark(missed_by_the_filter(survey), mask)
        return
    document = section("Score", *score_blocks(survey, scores), *what_is_back(survey))
    print_report([*document, *losses_sections(survey), *run_again(survey), *known_section(survey)], mask)
