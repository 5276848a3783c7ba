"""Whose a stored record is: trials can share a session id, and attempts share a folder."""

import hashlib
import os
import re
from contextlib import suppress
from functools import cached_property
from glob import escape
from io import BufferedIOBase
from pathlib import Path
from typing import Literal, cast

from parsers.files.json_values import Json, moment, obj, string
from parsers.files.opening import open_bytes
from parsers.files.text import InputError
from parsers.layouts import split_name
from parsers.model import Trial
from parsers.trial import load_trial

Owner = Literal["this", "earlier-attempt", "another-trial", "unsure"]

_GENERATED = re.compile(r"_*[A-Za-z0-9]{7}")
"""What follows the task in a name that no person chose."""
_LONGEST_NAME = 200


class Owners:
    def __init__(self, trial: Trial, transcript_sha256: str = "") -> None:
        """`transcript_sha256` is for a trial whose files are not here."""
        self._trial = trial
        self._given_sha256 = transcript_sha256
        self._identity = trial.identity

    def signature(self) -> Json:
        """The fields by which `of` will know a record as this trial's."""
        fields: Json = {"trial": self._trial.name}
        if self._identity.result_id:
            fields["trial_id"] = self._identity.result_id
        if not self._identity.name_is_recorded:
            fields["transcript"] = self._transcript
        return fields

    def of(self, record: Json, key: str) -> Owner:
        """`key` is the one that the record's file is named for."""
        if key == self._identity.folder_key:
            return "earlier-attempt" if self._is_earlier(record) else "this"
        if key != self._identity.session_id:
            return "this"
        result_id = string(record.get("trial_id"))
        if result_id and self._identity.result_id:
            return "this" if result_id == self._identity.result_id else "another-trial"
        if "transcript" in record:
            return self._by_transcript(obj(record["transcript"]))
        if string(record.get("trial")) in self._own_names:
            return self._under_this_name(record)
        return self._under_another_name(string(record.get("trial")))

    @property
    def _own_names(self) -> list[str]:
        """A transcript at a trial's root may have been opened as one that stands alone."""
        trial = self._trial
        if trial.folder and trial.transcript and trial.transcript.parent == trial.folder:
            return [trial.name, f"{trial.folder.name}/{trial.transcript.name}"]
        return [trial.name]

    def _is_earlier(self, record: Json) -> bool:
        if written_under := string(record.get("earlier_key")):
            return written_under == self._identity.folder_key or written_under not in self._trial.keys
        seen = moment(record.get("seen")) or moment(record.get("at"))
        return bool(seen and self._identity.started_at and seen < self._identity.started_at)

    def _under_this_name(self, record: Json) -> Owner:
        if self._identity.may_have_its_source_name or self._has_a_namesake:
            return "unsure"
        if self._identity.session_is_shared and self._is_earlier(record):
            return "earlier-attempt"
        return "this"

    def _under_another_name(self, name: str) -> Owner:
        """Only a name that the harness recorded is sure to last: a transcript by itself is named for its file."""
        if self._identity.name_is_recorded and self._is_another_trials_name(name):
            return "another-trial"
        if not self._identity.session_is_shared:
            return "this"  # The same session, moved or opened without its folder.
        if not self._identity.name_is_recorded and self._is_still_nearby(name):
            return "another-trial"
        return "unsure"

    def _by_transcript(self, written_on: Json) -> Owner:
        """For a record that was saved on a transcript with no trial's name or result."""
        if not self._identity.session_is_shared or written_on.get("sha256") == self._transcript.get("sha256"):
            return "this"
        if written_on.get("path_sha256", "") == self._transcript.get("path_sha256"):
            return "unsure"  # The file has grown, or another has taken its place.
        return "another-trial"

    def _is_another_trials_name(self, name: str) -> bool:
        if not _is_plain(name) or "/" in name:
            return False
        task_name, rest = split_name(name)
        if task_name and (self._identity.session_is_shared or _GENERATED.fullmatch(rest)):
            return True
        return bool(self._folders_named(name))

    def _is_still_nearby(self, name: str) -> bool:
        """Whether there is something else of that name beside this trial, so that it can't be its own former name."""
        if not _is_plain(name):
            return False
        if self._trial.folder:
            return bool(self._folders_named(name))
        beside = self._trial.path.parent
        return os.path.exists(beside.parent / name) or any(beside.glob(f"{escape(name)}.*"))

    def _folders_named(self, name: str) -> list[Path]:
        """The other folders of this name, in its job and in the jobs beside it."""
        folder = self._trial.folder
        if folder is None:
            return []
        return [other for other in folder.parent.parent.glob(f"*/{escape(name)}") if other != folder and other.is_dir()]

    @cached_property
    def _transcript(self) -> Json:
        """What tells its file from others with the same session id, where there may be any."""
        path = self._trial.transcript
        if not self._identity.session_is_shared:
            return {}
        if path is None:
            return {"sha256": self._given_sha256}
        fields = {"path_sha256": hashlib.sha256(os.fsencode(path)).hexdigest()}
        with suppress(OSError), open_bytes(path) as file:
            fields["sha256"] = hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()
        return fields

    @cached_property
    def _has_a_namesake(self) -> bool:
        """Whether a job beside this one has another trial with the same name and session id."""
        if self._trial.folder is None:
            return False
        for other in self._folders_named(self._trial.folder.name):
            with suppress(InputError):
                theirs = load_trial(other).identity
                if theirs.session_id == self._identity.session_id and theirs.result_id != self._identity.result_id:
                    return True
        return False


def _is_plain(name: str) -> bool:
    """Whether a name from a notes file is safe to look for: one or two ordinary parts of a path."""
    parts = name.split("/")
    if not name.isprintable() or len(name.encode()) > _LONGEST_NAME or len(parts) > 2:
        return False
    return all(part not in ("", ".", "..") for part in parts)
