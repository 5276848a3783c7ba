"""`grep`."""

from pathlib import Path

from parsers.files.text import InputError
from review.jobs.copies import without_copies
from review.jobs.row import Row, fingerprints_of, quick_row
from review.jobs.saved_searches import tag_match, with_saved_search
from review.jobs.search import Searched, search_with_verdicts, tally, with_its_part
from review.patterns import Part, compiled
from review.report.document import Para
from review.report.job.as_json import searched_json
from review.report.job.score import missed_by_the_filter
from review.report.job.trials import trial_matches
from review.report.masking import Mask
from review.search import Query
from review.store.notes import tags_in
from review.store.settings import Settings
from review.text.english import counted, listed
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.jobs import surveyed
from tui.commands.output import print_json, print_report, remark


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
    rows = without_copies(mask.rows(each.row or quick_row(Path(each.path)) for each in results.values()))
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
