"""Adding a rule to the settings file. It is appended, so that all else in the file stays as it was written."""

import json
import os
from pathlib import Path

from parsers.files.text import MB, InputError, read_bytes, read_text
from review.store.entries import OwnRule
from review.store.files import refuse_inside_trial
from review.store.settings import settings_in


def save_rule(rule: OwnRule, path: Path) -> tuple[OwnRule, ...]:
    """Returns every rule that the file then has. Nothing is written unless the whole file would still be valid."""
    refuse_inside_trial(path)
    exists = os.path.exists(path)
    before = read_text(path) if exists else ""
    settings_in(before, path)
    addition = _as_toml(rule)
    if before:
        addition = f"\n{addition}" if before.endswith("\n") else f"\n\n{addition}"
    rules = settings_in(before + addition, path).rules
    if exists and b"\r\n" in read_bytes(path, MB):
        addition = addition.replace("\n", "\r\n")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(addition.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return rules


def _as_toml(rule: OwnRule) -> str:
    fields = {"id": rule.id, "title": rule.title, "in": rule.part, "matches": rule.matches, "tool": rule.tool}
    return "[[rule]]\n" + "".join(f"{name} = {_quoted(value)}\n" for name, value in fields.items() if value)


def _quoted(text: str) -> str:
    """In single quotes where that spares a pattern's backslashes. Otherwise JSON's string is TOML's too."""
    if "\\" in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
