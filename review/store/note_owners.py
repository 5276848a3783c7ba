"""Whose a stored record is: trials can share a session id, and attempts share a folder."""

import os
from contextlib import suppress
from functools import cached_property
from glob import escape
from typing import Literal

from parsers.files.json_values import Json, moment, string
from parsers.files.text import InputError
from parsers.model import Trial
from parsers.trial import load_trial

Owner = Literal["this", "earlier-attempt", "another-trial", "unsure"]


class Owners:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._identity = trial.identity

    def of(self, record: Json, key: str) -> Owner:
        """`key` is the one that the record's file is named for."""
        if key == self._identity.folder_key:
            return "earlier-attempt" if self._is_earlier(record) else "this"
        if key != self._identity.session_id:
            return "this"
        result_id = string(record.get("trial_id"))
        if result_id and self._identity.result_id:
            return "this" if result_id == self._identity.result_id else "another-trial"
        if string(record.get("trial")) == self._trial.name:
            return self._under_this_name(record)
        return self._under_another_name(string(record.get("trial")))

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
        """A transcript by itself is named for its file, so only two names of one kind can be compared."""
        names_a_folder = self._is_a_trials_name(name)
        if names_a_folder and self._identity.named_by_harbor:
            return "another-trial"
        if not self._identity.session_is_shared:
            return "this"  # The same session, moved or opened without its folder.
        both_lone = bool(name) and not names_a_folder and self._trial.folder is None
        return "another-trial" if both_lone else "unsure"

    def _is_a_trials_name(self, name: str) -> bool:
        if not name or "/" in name:
            return False
        folder = self._trial.folder
        return "__" in name or bool(folder and name != folder.name and os.path.isdir(folder.parent / name))

    @cached_property
    def _has_a_namesake(self) -> bool:
        """Whether a job beside this one has another trial with the same name and session id."""
        folder = self._trial.folder
        if folder is None:
            return False
        for other in folder.parent.parent.glob(f"*/{escape(folder.name)}"):
            if other == folder:
                continue
            with suppress(InputError):
                theirs = load_trial(other).identity
                if theirs.session_id == self._identity.session_id and theirs.result_id != self._identity.result_id:
                    return True
        return False
