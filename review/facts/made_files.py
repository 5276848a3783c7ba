"""The files that were asked for and those that were written, as one list."""

import posixpath
from typing import NamedTuple

from parsers.model import Call
from review.facts.replay import READ_BACK, File, matching

_SCRATCH = ("/tmp/", "/var/tmp/")


class MadeFile(NamedTuple):
    path: str
    file: File
    asked_for: bool

    @property
    def calls(self) -> list[Call]:
        """Those that changed it."""
        changes = {version.call.n: version.call for version in self.file.versions if version.how != READ_BACK}
        return list(changes.values())

    @property
    def is_scratch(self) -> bool:
        return self.path.startswith(_SCRATCH)

    @property
    def state(self) -> str:
        """How much is known of it, in a word or two."""
        file = self.file
        if file.last_change is None:
            return "no write seen"
        if file.deleted:
            return "deleted"
        if file.text is None:
            return "text unknown"
        return "may be stale" if file.stale else "recovered"


def made_files(files: dict[str, File], asked: list[str]) -> list[MadeFile]:
    """Those that were asked for first, and scratch files last."""
    written = [path for path, file in files.items() if file.last_change]
    listed: dict[str, MadeFile] = {}
    for wanted in asked:
        if matches := _outside_scratch_first(matching(wanted, written)):
            shown = max(wanted, matches[0], key=len)
            listed[matches[0]] = MadeFile(shown, files[matches[0]], asked_for=True)
        elif not _is_a_folder(wanted, written):
            listed[wanted] = MadeFile(wanted, File(), asked_for=True)
    for path in _outside_scratch_first(written):
        listed.setdefault(path, MadeFile(path, files[path], asked_for=False))
    return list(listed.values())


def _outside_scratch_first(paths: list[str]) -> list[str]:
    return sorted(paths, key=lambda path: path.startswith(_SCRATCH))


def _is_a_folder(path: str, written: list[str]) -> bool:
    return "." not in posixpath.basename(path) and any(each.startswith(f"{path}/") for each in written)
