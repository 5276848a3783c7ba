"""Adding a rule to the settings file. All else in the file stays as it was written."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from parsers.files.text import MB, InputError, read_bytes, read_text
from review.store.files import refuse_inside_trial, write_whole
from review.store.settings import OwnRule, settings_in


def save_rule(rule: OwnRule, path: Path) -> tuple[OwnRule, ...]:
    """Returns every rule that the file then has. Nothing is written unless the whole file would still be valid."""
    refuse_inside_trial(path)
    with _alone_in(path.resolve().parent):
        exists = os.path.exists(path)
        before, stored = (read_text(path), read_bytes(path, MB)) if exists else ("", b"")
        settings_in(before, path)
        addition = _as_toml(rule)
        if before:
            addition = f"\n{addition}" if before.endswith("\n") else f"\n\n{addition}"
        if "rule" in tomllib.loads(before) and not re.search(r"(?m)^\s*\[\[", before):
            raise InputError(f"not saved: {path} has its rules as `rule = […]`; write each as a [[rule]] table")
        rules = settings_in(before + addition, path).rules
        if b"\r\n" in stored:
            addition = addition.replace("\n", "\r\n")
        try:
            whole = stored + addition.encode()
        except UnicodeEncodeError as error:
            raise InputError("not saved: the pattern or its name has bytes that are not UTF-8") from error
        if len(whole) > MB:
            raise InputError(f"not saved: {path} would be larger than the limit of 1 MB")
        write_whole(path, whole)
    return rules


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Or two saves at once would each replace the file, and one rule would be lost."""
    with ExitStack() as held:
        with suppress(ImportError, OSError):  # Windows and some network file systems have no such lock.
            import fcntl

            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _as_toml(rule: OwnRule) -> str:
    fields = {"id": rule.id, "title": rule.title, "in": rule.part, "matches": rule.matches, "tool": rule.tool}
    return "[[rule]]\n" + "".join(f"{name} = {_quoted(value)}\n" for name, value in fields.items() if value)


def _quoted(text: str) -> str:
    """In single quotes where that spares a pattern's backslashes. Otherwise JSON's string is TOML's too."""
    if "\\" in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
