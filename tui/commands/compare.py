"""`compare`."""

import os
from pathlib import Path

from parsers.files.text import InputError
from review.jobs.versus import Versus, side_of, versus
from review.report.comparison import comparison
from review.report.job.as_json import versus_json
from review.report.job.versus import versus_report
from review.report.masking import Mask
from review.review import review_path
from review.store.destinations import refuse_what_is_read
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.jobs import surveyed
from tui.commands.output import print_json, print_report, write_markdown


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
