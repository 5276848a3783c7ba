"""A trial's logs: the text files that are neither a transcript nor the tests' output."""

from collections.abc import Iterator
from pathlib import Path

from parsers.files.folders import files_under, tail_of
from parsers.files.text import MB
from parsers.layouts import layout_of
from parsers.model import Trial

LONGEST_LOG = 4 * MB

_SUFFIXES = (".log", ".txt")


def logs_of(trial: Trial) -> Iterator[tuple[str, str]]:
    """Each log's path in the trial, and its text or the end of it."""
    if trial.folder is None:
        return
    for path in _candidates(trial.folder):
        if path == trial.transcript:
            continue
        text = tail_of(trial.folder, path, LONGEST_LOG, [])
        if trial.session:  # An agent's stream of events only repeats its transcript.
            text = _without_events(text, is_cut=len(text) > LONGEST_LOG // 2)
        if text.strip():
            yield str(path.relative_to(trial.folder)), text


def _candidates(folder: Path) -> Iterator[Path]:
    layout = layout_of(folder)
    files = layout.files
    steps = sorted(folder.glob(f"{files.steps}/*/")) if files.steps else []
    entries = list(files_under(folder, 0))
    for part in (folder, *steps):
        entries += files_under(part / files.agent, 1)
        if files.verifier:
            entries += files_under(part / files.verifier, 0)
    return (Path(each.path) for each in entries if each.name.endswith(_SUFFIXES) and each.name not in layout.not_logs)


def _without_events(text: str, is_cut: bool) -> str:
    lines = text.split("\n")
    if is_cut:
        del lines[0]  # It may be the end of an event.
    return "\n".join(line for line in lines if not line.startswith('{"type"'))
