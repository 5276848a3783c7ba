"""`grep`."""

from pathlib import Path

from review.board.copies import without_copies
from review.board.row import quick_row
from review.board.search import note_on, search_with_verdicts, tally
from review.jobs.entries import with_saved_search
from review.patterns import Part, compiled
from review.report.document import Para
from review.report.job.as_json import searched_json
from review.report.job.matches import trial_matches
from review.search.matching import Query
from review.store.notes import tags_in
from review.text.english import counted, listed
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.output import print_document, print_json, remark


def print_matches(
    pattern: str, part: Part | None, path: Path, as_json: bool, filter_text: str, options: Options
) -> None:
    compiled(pattern)
    query, settings = Query(pattern, part), settings_from(options)
    paths = trials_at(path)
    if filter_text.strip():
        from tui.commands.jobs import surveyed  # A plain search doesn't wait for the rules' imports.

        paths = [Path(row.path) for row in surveyed(paths, settings, filter_text).rows]
    results = {each.path: each for each in search_with_verdicts(paths, query, settings)}
    rows = without_copies(each.row or quick_row(Path(each.path)) for each in results.values())
    matching = [row for row in rows if results[row.path].hits]
    unsearched = {row.path: results[row.path].problem for row in rows if results[row.path].problem}
    for name, problem in sorted(unsearched.items()):
        remark(f"{name} was not searched: {problem}")
    if as_json:
        for row in matching:
            print_json(searched_json(row, results[row.path]))
    else:
        document = [block for row in matching for block in trial_matches(row, results[row.path])]
        print_document([*document, Para(f"{tally(rows, {row.path for row in matching}, unsearched)}.")])
    if tags := tags_in(" ".join(options["tags"]), ()):
        from review.board.summarise import add_tags

        for row in matching:
            first = results[row.path].hits[0]
            add_tags(row, note_on(first, query, tags), first.call, settings)
        remark(f"tagged {counted(len(matching), 'trial')} with {listed(tags)}")
    if options["rule_id"] is not None:
        remark(f"saved the rule in {with_saved_search(settings, query, options['rule_id']).source}")
