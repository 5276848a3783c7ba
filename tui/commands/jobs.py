"""The commands on many trials: `scan`, `score`, `tasks`, `export`, `compare` and `grep`."""

import os
from functools import cache
from pathlib import Path

from parsers.discover import is_trial_folder
from parsers.files.text import InputError
from review.jobs.copies import without_copies
from review.jobs.filters import config_key, config_keys, in_order
from review.jobs.row import Row, fingerprints_of, quick_row
from review.jobs.saved_searches import tag_match, with_saved_search
from review.jobs.scan import scan_in_order
from review.jobs.search import Searched, search_with_verdicts, tally, with_its_part
from review.jobs.survey import Survey
from review.jobs.versus import Versus, side_of, versus
from review.patterns import Part, compiled
from review.report.as_json import row_json
from review.report.comparison import comparison
from review.report.document import Para, section
from review.report.job.as_json import score_json, searched_json, task_json, versus_json
from review.report.job.controls import controls_blocks
from review.report.job.export import jobs_report
from review.report.job.known_issues import known_section, what_is_back
from review.report.job.losses import losses_sections, run_again
from review.report.job.score import caveats, missed_by_the_filter, score_blocks, spending
from review.report.job.signs import tasks_report
from review.report.job.trials import trial_matches, trials_table
from review.report.job.versus import versus_report
from review.report.masking import Mask
from review.report.postmortem import post_mortem
from review.review import review_path
from review.search import Query
from review.store.files import refuse_what_is_read
from review.store.notes import tags_in
from review.store.settings import Settings
from review.text.english import counted, listed
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.output import print_json, print_report, remark, write_markdown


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
    document += section("Controls", *controls_blocks(survey.controls))
    document += section("Time, tokens and cost", *spending(survey.scores))
    print_report([*document, *known_section(survey)], mask)


def print_scores(path: Path, by: str | None, as_json: bool, filter_text: str, options: Options) -> None:
    paths, mask = trials_at(path), Mask(settings_from(options))
    survey = surveyed(paths, mask, filter_text, by)
    scores = survey.scores_by(by) if by else survey.scores
    if as_json:
        controls = [] if by else list(map(survey.scored, survey.control_arms))
        for scored in [*scores, *controls]:
            print_json(score_json(scored, survey), mask)
        remark(missed_by_the_filter(survey), mask)
        return
    document = section("Score", *score_blocks(survey, scores), *what_is_back(survey))
    document += [*losses_sections(survey), *run_again(survey), *section("Controls", *controls_blocks(survey.controls))]
    print_report([*document, *known_section(survey)], mask)


def print_tasks(path: Path, as_json: bool, filter_text: str, options: Options) -> None:
    paths, mask = trials_at(path), Mask(settings_from(options))
    survey = surveyed(paths, mask, filter_text)
    if as_json:
        for task in survey.tasks:
            print_json(task_json(task), mask)
        remark(missed_by_the_filter(survey), mask)
    else:
        print_report([*(tasks_report(survey.tasks) or [Para("No trial matches the filter.")]), *caveats(survey)], mask)


def export_report(path: Path, output: Path | None, filter_text: str, options: Options) -> None:
    settings = settings_from(options)
    paths, mask = trials_at(path), Mask(settings)
    if output:
        refuse_what_is_read(output, settings, paths)
    given = Path(os.path.abspath(path))
    above_its_trial = is_trial_folder(paths[0]) and not given.is_relative_to(paths[0])
    if len(paths) > 1 or above_its_trial or filter_text.strip():
        document = jobs_report(given.name, surveyed(paths, mask, filter_text))
    else:
        review = review_path(paths[0], settings)
        document = post_mortem(review, mask.neighbours(review))
    write_markdown(document, output, mask)


def print_comparison(first: Path, second: Path, as_json: bool, output: Path | None, options: Options) -> None:
    if as_json and output:
        raise InputError("-o writes Markdown, so it can't go with --json")
    settings = settings_from(options)
    trials, mask = [trials_at(first), trials_at(second)], Mask(settings)
    if output:
        refuse_what_is_read(output, settings, [*trials[0], *trials[1]])
    are_two_trials = all(len(paths) == 1 for paths in trials)
    if are_two_trials and not as_json:
        reviews = [review_path(paths[0], settings) for paths in trials]
        for review in reviews:
            mask.learn(review.trial, review.sql)
        document = comparison(*reviews)
    else:
        result = _versus(_names(first, second), trials, mask)
        if not (result.all.pairs or are_two_trials):
            raise InputError(f"{first} and {second} have no finished task in common, so they can't be paired")
        if as_json:
            print_json(versus_json(result), mask)
            return
        document = versus_report(result)
    if output:
        write_markdown(document, output, mask)
    else:
        print_report(document, mask)


def _versus(names: list[str], trials: list[list[Path]], mask: Mask) -> Versus:
    surveys = [surveyed(paths, mask) for paths in trials]
    return versus(*(side_of(name, each.arms, each.records) for name, each in zip(names, surveys, strict=True)))


def _names(*paths: Path) -> list[str]:
    """As much of the end of each path as tells them apart."""
    whole = [os.path.abspath(path) for path in paths]
    names = [os.path.basename(path) for path in whole]
    if len(set(names)) == len(set(whole)):
        return names
    return [os.path.relpath(path, os.path.dirname(os.path.commonpath(whole))) for path in whole]


def print_matches(
    pattern: str, part: Part | None, path: Path, as_json: bool, filter_text: str, options: Options
) -> None:
    query, settings = _query(pattern, part), settings_from(options)
    paths, mask = trials_at(path), Mask(settings)
    missed = ""
    if filter_text.strip():
        survey = surveyed(paths, mask, filter_text)
        paths, missed = [Path(row.path) for row in survey.rows], missed_by_the_filter(survey)
    results = {each.path: each for each in search_with_verdicts(paths, query, settings)}
    rows = without_copies(mask.rows(each.row or quick_row(Path(each.path), settings) for each in results.values()))
    matching = [row for row in rows if results[row.path].hits]
    # Before anything is printed, since a reader such as `head` may stop the program by closing the pipe.
    saved = _save(query, options["rule_id"], settings)
    tagged, refusals = _tag(query, rows, results, options["tags"], settings)
    unsearched = [_why_not_searched(results[row.path]) for row in rows if results[row.path].problem]
    for words in (*unsearched, missed):
        remark(words, mask)
    counts = "; ".join(tally(rows, results))
    if as_json:
        for row in matching:
            print_json(searched_json(row, results[row.path]), mask)
        remark(counts if unsearched else "", mask)
    else:
        document = [block for row in matching for block in trial_matches(row, results[row.path])]
        print_report(document, mask, last=Para(f"{counts}."))
    remark(saved, mask)
    remark(tagged, mask)
    if refusals:
        raise InputError(f"{counted(len(refusals), 'trial')} could not be tagged: {refusals[0]}")


def _why_not_searched(searched: Searched) -> str:
    return f"{searched.path} was not searched{' in full' if searched.hits else ''}: {searched.problem}"


def _query(typed: str, part: Part | None) -> Query:
    query = with_its_part(typed)
    if part and query.part not in (None, part):
        raise InputError(f"--in {part} and in:{query.part} name different parts; give one of them")
    compiled(query.pattern)
    return query._replace(part=query.part or part)


def _save(query: Query, rule_id: str | None, settings: Settings) -> str:
    if rule_id is None:
        return ""
    return f"saved the rule in {with_saved_search(settings, query, rule_id).source}"


def _tag(
    query: Query, rows: list[Row], results: dict[str, Searched], typed: tuple[str, ...], settings: Settings
) -> tuple[str, list[str]]:
    """What was done, and why any trial was left out."""
    if not (tags := tags_in(" ".join(typed), ())):
        return "", []
    firsts = [(row, results[row.path].hits[0]) for row in rows if results[row.path].hits]
    fingerprints, refusals = fingerprints_of(rows), []
    for row, hit in firsts:
        try:
            tag_match(row, hit, query, tags, settings, fingerprints)
        except InputError as error:
            refusals.append(str(error))
    return f"tagged {counted(len(firsts) - len(refusals), 'trial')} with {listed(tags)}", refusals
