"""The fields around the steps of a transcript that is one JSON document, where an agent may say how its run ended."""

import re
from collections.abc import Iterator
from pathlib import Path

from parsers.files.folders import files_under, tail_of
from parsers.files.json_values import obj, value_in
from parsers.formats.last_lines import fields_of

_OF_A_WHOLE_RUN = re.compile(r"(?:traj|transcript|history|conversation)[a-z._-]*\.json\Z|\.traj\Z")
_LONGEST = 1 << 24
_MOST = 3


def summaries(folder: Path, agent_folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each such file of the trial in `folder`, with its flat fields. Nothing is read until it is asked for."""
    entries = files_under(agent_folder if agent_folder.is_dir() else folder, 0)
    paths = [Path(entry.path) for entry in entries if _OF_A_WHOLE_RUN.search(entry.name)]
    for path in paths[:_MOST]:
        if path.is_relative_to(folder):
            document = obj(value_in(tail_of(folder, path, _LONGEST, []).encode(errors="replace")))
            yield str(path.relative_to(folder)), fields_of(document, depth=3)
