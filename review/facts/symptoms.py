"""What kind of thing went wrong in a test: something is missing, has crashed, has missed a bar or is wrong.

A site's failure that passes through a file that the agent wrote is that code's crash, since it may be a mock's.
"""

import posixpath
from typing import Literal, NamedTuple

from parsers.layouts.sandbox import VERIFIERS_FOLDER
from parsers.shell.words import words_in
from parsers.testrun import Frame, NamedFiles, TestError, TestResult
from parsers.verifiers.named_files import files_named_in
from review.facts.thresholds import Margin, failed_on_speed, margin_of
from review.facts.workspace import Workspace

Nature = Literal["missing", "crash", "threshold", "wrong", "outside", "verifier", "unclear"]
"""With `outside` a judge or a site failed, and with `verifier` its own script or runner did: neither is the work's.

An `unclear` one gives no sign of its own, though another line of the verifier's may explain the loss.
"""

_MOST_FRAMES = 30
_GRADES = frozenset({"grade", "grader", "grading", "verify", "verifier", "judge", "scorer", "checker", "harness"})


class Symptom(NamedTuple):
    nature: Nature
    error: str
    """The innermost error."""
    expected: str = ""
    got: str = ""
    margin: Margin | None = None
    path: str = ""
    """What is missing, or the file of the agent's that crashed."""
    frame: Frame | None = None
    """The innermost place that is in the agent's work."""
    named: NamedFiles = NamedFiles()
    is_a_part: bool = False
    """What was expected had only to be somewhere in what was got."""
    comparison: str = ""
    """The assertion with its values filled in."""
    hung: bool = False
    is_inferred: bool = False
    """That the file is missing follows from the transcript, and not from the verifier's words."""


def symptom_of(error: TestError, test: TestResult | None, workspace: Workspace) -> Symptom:
    """`test` is None for an error that is in the verifier's output, but in no test's."""
    frame = _frame_in_the_work(error, workspace)
    symptom = Symptom("wrong", error.message, frame=frame, named=error.named)
    is_in_its_work = frame is not None and _is_the_agents(frame.path, workspace)
    if not is_in_its_work and (error.outside or (error.is_the_verifiers and not _was_to_define(error, workspace))):
        return symptom._replace(nature="outside" if error.outside else "verifier", frame=None)
    if error.hung:
        return symptom._replace(nature="crash", hung=True)
    if importer := _importer_of_what_is_absent(error, workspace):
        return symptom._replace(nature="crash", path=importer)
    if frame is None and error.absent is not None:
        if error.absent_was_ordered and _is_known_only_to_the_test(error.absent, workspace):
            return symptom._replace(comparison=f"exists({error.absent!r})")
        if error.absent.startswith(VERIFIERS_FOLDER) and error.absent not in workspace.instruction.text:
            return symptom._replace(nature="unclear")
        said = error.got if error.is_a_part and not error.absent else error.message
        return symptom._replace(nature="missing", error=said, path=error.absent)
    if crash := _crash(symptom, error, workspace):
        return crash._replace(nature="crash")
    return symptom._replace(
        nature="threshold" if error.names_a_bar or (test and failed_on_speed(test)) else "wrong",
        expected=error.expected,
        got=error.got,
        is_a_part=error.is_a_part,
        margin=margin_of(error),
        comparison=error.comparison,
    )


def _frame_in_the_work(error: TestError, workspace: Workspace) -> Frame | None:
    """The innermost that the agent wrote. Code that can't be parsed is at fault itself, whoever imported it."""
    frames = error.frames[-_MOST_FRAMES:]
    own = [frame for frame in frames if workspace.namesakes(frame.path)]
    if own and not error.message.startswith(("SyntaxError", "IndentationError", "TabError")):
        return own[-1]
    others = [
        frame for frame in frames if _is_the_agents(frame.path, workspace) or _GRADES.isdisjoint(words_in(frame.path))
    ]
    return others[-1] if others else None


def _importer_of_what_is_absent(error: TestError, workspace: Workspace) -> str:
    """A file of the agent's that imports something that is not there."""
    if not error.absent:
        return ""
    importers = files_named_in(error.message.partition(" from ")[2])
    if error.absent.startswith(("./", "../")):
        return next((path for path in importers if workspace.mentions(posixpath.basename(path))), "")
    return next((path for path in importers if "module" in error.message and workspace.namesakes(path)), "")


def _was_to_define(error: TestError, workspace: Workspace) -> bool:
    """Tests may import every name of the work's at once."""
    name = error.message.split("'")[1] if error.message.startswith("NameError: name '") else ""
    return bool(name) and (
        name in workspace.instruction.text or not workspace.instruction.text or bool(workspace.mentions(name))
    )


def _is_known_only_to_the_test(path: str, workspace: Workspace) -> bool:
    name = posixpath.basename(path)
    return (
        "." in name
        and bool(workspace.instruction.text)
        and name not in workspace.instruction.text
        and not workspace.mentions(name)
    )


def _crash(symptom: Symptom, error: TestError, workspace: Workspace) -> Symptom | None:
    only_wraps = "CalledProcessError" in error.message and error.printed
    if symptom.frame and not (error.is_assertion or only_wraps):
        return symptom._replace(path=symptom.frame.path)
    if symptom.frame and error.printed:
        return symptom._replace(path=symptom.frame.path, error=error.printed)
    if ran := [path for path in error.named.in_a_failed_command if _is_the_agents(path, workspace)]:
        return symptom._replace(path=ran[0], error=error.printed or error.message)
    return symptom._replace(error=error.crash) if error.crash else None


def _is_the_agents(path: str, workspace: Workspace) -> bool:
    return workspace.is_asked_for(path) or bool(workspace.namesakes(path))
