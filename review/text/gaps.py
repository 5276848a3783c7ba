"""The only words for a part of a trial that was not read. They never call an unread file absent."""

from parsers.files.text import one_line
from parsers.model import Part, Trial
from review.text.english import listed

_NAMES: dict[Part, str] = {"result": "result", "transcript": "transcript", "tests": "verifier's output", "log": "log"}
_ABSENT: dict[Part, str] = {
    "result": "no result is recorded",
    "transcript": "there is no transcript",
    "tests": "no output of the verifier was found",
    "log": "there is no log",
}
_MOST_NAMED = 2


def lacking(trial: Trial, part: Part) -> str:
    """A lower-case clause, such as "there is no transcript" or "no transcript could be read from agent/run.log"."""
    files = [one_line(each.file, 80) for each in trial.unread if each.part == part]
    if files:
        named = files[:_MOST_NAMED] + (["others"] if files[_MOST_NAMED:] else [])
        return f"no {_NAMES[part]} could be read from {listed(named, 'or')}"
    if trial.is_loose and part != "transcript":
        return f"only the transcript was opened, so the {_NAMES[part]} is not known"
    return _ABSENT[part]
