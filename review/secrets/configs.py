"""Which of a config's values may be shown to others, and which are secrets wherever else they turn up."""

import re
from collections.abc import Iterator
from functools import lru_cache

from parsers.files.json_values import Json
from parsers.layouts.config import is_hidden
from review.secrets.looks import has_a_random_run, is_generated
from review.secrets.names import Hint, hint_of, is_secret_under, words_of
from review.secrets.patterns import secrets_in

_HARBORS_OWN = re.compile(
    r"trial_name|trials_dir|job_id|job_name|source_trial.*|tasks?\..*|datasets\..*"
    r"|(?:agent|agents\.\d+|environment)\.(?:name|model_name|import_path|version|type)"
)
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?(?:e-?\d+)?|true|false", re.I)
_NO_SECRET = re.compile(r"\d{1,3}|true|false|[A-Z]+(?:_[A-Z]+)*_(?:KEY|TOKEN)")
"""Even under a name that hints at one: a count, a switch, or the name of the variable that holds it."""
_WORD = re.compile(r"[a-z]{1,10}|[A-Z]{1,6}|v?\d{1,4}(?:\.\d{1,4})+|\d{1,6} ?[A-Za-z]{1,3}")
_ARGUMENT = re.compile(r"[a-z]{1,15}(?:[_-](?:[a-z]{1,15}|v?\d{1,2})){0,2}")
_NAME_OR_PLACE = re.compile(r"(?:https?://)?[\w./:~-]{1,200}(?:@[\d.]+)?")
_NAMES_SOMETHING = re.compile(
    r"(?:^|_)(?:models?|llm|provider|version|region|image|name|path|file|dir|url|base|host|endpoint|template)(?:_|$)"
)
_NAMES_A_REVISION = re.compile(r"(?:^|_)(?:commit|sha|rev|revision|ref|checksum|digest|version)(?:_id)?$")
_LOOKS_LIKE_A_PLACE = re.compile(r"https?://|[.~]?/\w+/|[a-z][\w-]+/[\w./:-]*\d")
_TOKEN = re.compile(r"[\w+/%~.-]{16,}=*")


@lru_cache(maxsize=4096)
def is_harmless(key: str, value: str) -> bool:
    """Plainly so: a number, a short word, or what names a model, a file or a server. `value` is a flat config's."""
    if any(secrets_in(value)):
        return False
    if not value or is_hidden(value) or _HARBORS_OWN.fullmatch(key):
        return True
    if hint := _hint_of(key):
        return hint < Hint.SURE and bool((_NUMBER if "token" in key.lower() else _NO_SECRET).fullmatch(value))
    if _NAMES_A_REVISION.search(words_of(key)) and re.fullmatch(r"(?:sha256:)?[0-9a-f]{7,64}", value):
        return True
    return all(_is_plain(key, item.strip('"')) for item in value.strip("[]").split(","))


def secrets_of_config(config: Json) -> Iterator[str]:
    """From a config as Harbor wrote it, with no value cut short or hidden."""
    pending: list[tuple[str, object]] = [("", config)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{key}.{name}".lstrip("."), each) for name, each in value.items()]
        elif isinstance(value, list):
            pending += [(f"{key}.0" if isinstance(each, dict) else key, each) for each in value]
        elif isinstance(value, str):
            yield from _secrets_of_value(key, value)


@lru_cache(maxsize=4096)
def _secrets_of_value(key: str, value: str) -> tuple[str, ...]:
    if is_harmless(key, value):
        return ()
    found = [value[start:end] for start, end in secrets_in(value)]
    if is_secret_under(_hint_of(key), value):
        found.append(value)
    if not _HARBORS_OWN.fullmatch(key):
        found += filter(is_generated, _TOKEN.findall(value) if "://" not in value else re.split(r"[^\w-]", value))
    return tuple(found)


def _hint_of(key: str) -> Hint:
    """The last part says most. Whatever is in a section such as `credentials` may be one."""
    *sections, name = key.split(".")
    return max([hint_of(name), *(min(hint_of(each), Hint.LIKELY) for each in sections)])


def _is_plain(key: str, value: str) -> bool:
    if has_a_random_run(value) or re.search(r"\d{10}", value.partition(".")[0]):
        return False
    if _NUMBER.fullmatch(value) or _WORD.fullmatch(value):
        return True
    if _ARGUMENT.fullmatch(value) and not re.search(r"(?i)\.env\.|headers\.", key):
        return True
    is_a_name = _NAMES_SOMETHING.search(words_of(key.rpartition(".")[2])) or _LOOKS_LIKE_A_PLACE.match(value)
    return bool(is_a_name and _NAME_OR_PLACE.fullmatch(value))
