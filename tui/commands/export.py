"""`export`."""

import os
from pathlib import Path

from review.board.neighbours import neighbours_of
from review.report.job.whole import jobs_report
from review.report.postmortem import post_mortem
from review.review import review_path
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.jobs import surveyed
from tui.commands.output import write_markdown


def export(path: Path, output: Path | None, filter_text: str, options: Options) -> None:
    settings = settings_from(options)
    paths = trials_at(path)
    given = Path(os.path.abspath(path))
    above_its_trial = paths[0].is_dir() and not given.is_relative_to(paths[0])
    if len(paths) > 1 or above_its_trial or filter_text.strip():
        write_markdown(jobs_report(given.name, surveyed(paths, settings, filter_text)), output, settings)
    else:
        review = review_path(paths[0], settings)
        write_markdown(post_mortem(review, neighbours_of(review)), output, settings, review.trial)
