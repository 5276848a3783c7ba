"""Which of the agent's files is the submitted SQL, and where its text comes from."""

import re
from pathlib import Path

from parsers.files.text import InputError, decode, read_text
from parsers.shell.words import is_literal
from review.facts.replay import File, Version, matching
from review.prose.instructions import introduces_an_output
from review.sql import MAX_SQL, SqlVersion, Submission

_SQL_PATH = re.compile(r"(?<![\w./~-])[\w./~-]{1,200}\.sql\b", re.I)
_LOOKS_LIKE_SQL = re.compile(r"\bselect\b", re.I)
_MOST_CITED = 6


def submission_among(files: dict[str, File], artifacts: list[Path], instruction: str, choice: str) -> Submission | None:
    """The reviewer's `choice`, else the file that the instruction asks for, else the last query."""
    left = _sql_files_left(files, artifacts)
    asked = _asked_for(instruction)
    wanted = [choice, *asked] if choice else asked
    named = _first_match(wanted, left)
    path = named or _last_query(left, files)
    if path is None:
        return None
    doubt = ""
    if asked and not named:
        doubt = f"The instruction asks for {asked[0]}, whose text is not in the transcript: this may be a scratch file."
    replayed = _as_replayed(path, files.get(path, File()), left, doubt)
    return _from_artifact(replayed, artifacts, doubt)


def is_sql_file(path: str) -> bool:
    return path.lower().endswith(".sql") and is_literal(path)


def _sql_files_left(files: dict[str, File], artifacts: list[Path]) -> list[str]:
    """The paths that the agent wrote, and then the names of the artifacts that are none of those."""
    written = [path for path, file in files.items() if file.last_change and not file.deleted and is_sql_file(path)]
    collected = dict.fromkeys(path.name for path in artifacts)
    return written + [name for name in collected if not matching(name, written)]


def _asked_for(instruction: str) -> list[str]:
    """The SQL files that the instruction names, those after a word such as "save" first."""
    outputs = []
    mentioned = []
    for found in _SQL_PATH.finditer(instruction):
        if introduces_an_output(instruction, found.start()):
            outputs.append(found[0])
        else:
            mentioned.append(found[0])
    return [*reversed(outputs), *reversed(mentioned)]


def _first_match(wanted: list[str], left: list[str]) -> str | None:
    for name in wanted:
        if matches := matching(name, left):
            return matches[0]
    return None


def _last_query(left: list[str], files: dict[str, File]) -> str | None:
    """The last file that may hold a query. One in /tmp counts only where there is no other."""
    queries = [path for path in left if path not in files or _LOOKS_LIKE_SQL.search(files[path].text or "")]
    if not queries:
        return None
    lasting = [path for path in queries if not path.startswith("/tmp/")]
    return lasting[-1] if lasting else queries[-1]


def _as_replayed(path: str, file: File, left: list[str], doubt: str) -> Submission:
    versions = [version for version in file.versions if version.text is not None]
    return Submission(
        path,
        file.text and decode(file.text.encode(errors="replace")),  # As the file itself would be read.
        origin=_origin(versions),
        versions=tuple(SqlVersion(each.call, each.text or "", each.how) for each in versions),
        last_change=file.last_change,
        stale=f"{doubt} {file.stale}".strip(),
        others=tuple(other for other in left if other != path),
    )


def _origin(versions: list[Version]) -> str:
    """Cites the last version that was no edit, and the edits after it."""
    if not versions:
        return "not recovered"
    last_whole = max((index for index, version in enumerate(versions) if not version.is_edit), default=0)
    cited = versions[last_whole:][-_MOST_CITED:]
    return "replayed from " + ", ".join(f"call {version.call.n} ({version.how})" for version in cited)


def _from_artifact(replayed: Submission, artifacts: list[Path], doubt: str) -> Submission:
    """With the text of the collected copy, where there is one."""
    copies = [path for path in artifacts if path.name == replayed.name]
    if not copies:
        return replayed
    at_its_path = [path for path in copies if path.as_posix().endswith(replayed.path)]
    copy = at_its_path[-1] if at_its_path else copies[-1]
    try:
        text = read_text(copy, MAX_SQL)
    except InputError as error:
        return replayed._replace(stale=f"{replayed.stale} The collected artifact was not used: {error}.".strip())
    return replayed._replace(text=text, origin="the collected artifact", stale=doubt)
