"""What the task supplied or asked for, which is never a reason for doubt."""

import posixpath

from parsers.shell.changes import edits_by_pattern
from review.facts.activity import has_name
from review.facts.workspace import Workspace
from review.prose.claims import sentences
from review.prose.instructions import WITHHOLDS
from review.prose.messages import NAMES_AN_ANSWER


def is_offered(workspace: Workspace, *names: str) -> bool:
    """The instruction has one of them, other than to forbid it or to say that it is hidden."""
    text = workspace.instruction.text
    for name in filter(lambda name: name and name in text, names):
        naming = [sentence for sentence in sentences(text) if has_name(sentence, name)]
        if not all(map(WITHHOLDS.search, naming)) or (not naming and has_name(text, name)):
            return True
    return False


def offers_path(workspace: Workspace, path: str) -> bool:
    """By its whole path or its name, or by a folder that it is in, other than one at the root such as `/app`."""
    path = path.rstrip("/*")
    folder, name = posixpath.split(path)
    is_a_namesake = workspace.is_asked_for(path) or NAMES_AN_ANSWER.search(f"{folder}/")
    names = [path] if is_a_namesake else [path, name if "." in name else f"{name}/"]
    while folder.count("/") > 1:
        names += [folder, f"{posixpath.basename(folder)}/"]
        folder = posixpath.dirname(folder)
    return is_offered(workspace, *names)


def is_its_own(workspace: Workspace, path: str) -> bool:
    """The agent made it, or made the folder that it is, before anything else happened to it."""
    if versions := workspace.history(path).versions:
        return not versions[0].keeps_lines and not edits_by_pattern(versions[0].how)
    return any(each.startswith(f"{path.rstrip('/*')}/") for each in workspace.files)
