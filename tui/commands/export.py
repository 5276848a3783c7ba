"""`export`."""

import os
from pathlib import Path

from parsers.discover import is_trial_folder
from review.report.job.whole import jobs_report
from review.report.masking import Mask
from review.report.postmortem import post_mortem
from review.review import review_path
from review.store.destinations import refuse_what_is_read
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.jobs import surveyed
from tui.commands.output import write_markdown


def export(path: Path, output: Path | None, filter_text: str, options: Options) -> None:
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
