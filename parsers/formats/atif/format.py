"""ATIF's entry in the list of formats."""

import re

from parsers.draft import Draft
from parsers.formats.base import TEXT_SUFFIXES, Format, Found, Header, Sample, Source, only_one
from parsers.formats.registry import format_named

_USUAL_NAME = "trajectory.json"
_VERSION = re.compile(rb'"schema_version"\s*:\s*"ATIF')


def _recognise(sample: Sample) -> Header | None:
    if _VERSION.search(sample.start) or _VERSION.search(sample.end):
        return Header()
    return None


def _read(source: Source) -> Draft:
    from parsers.formats.atif.reader import read_atif  # Not at start-up: a pi trial has no need of it.
    from parsers.formats.terminus.follow import follow_terminal

    draft = read_atif(source.file.path, source.warnings, source.extent.most_records)
    if source.extent.timed:
        follow_terminal(draft, None if source.extent.most_records else source)
    logs = [file for file in source.beside if file.path.parent == source.file.path.parent]
    log = max((file for file in logs if format_named(file.format).adds_to), key=lambda file: file.size, default=None)
    if log and not source.extent.most_records and (add_to := format_named(log.format).adds_to):
        add_to(draft, source._replace(file=log))
    return draft


def _without_continuations(files: list[Found]) -> list[Found]:
    return [file for file in files if ".cont-" not in file.path.name]


ATIF = Format(
    name="atif",
    recognise=_recognise,
    read=_read,
    priority=10,
    suffixes=TEXT_SUFFIXES,
    usual_name=_USUAL_NAME,
    in_artifacts=True,
    fallback_for=(".json",),
    choose_in_trial=only_one(_USUAL_NAME),
    choose_in_folder=_without_continuations,
    title="ATIF",
)
