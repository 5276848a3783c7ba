"""The nature of a failure whose first error doesn't show it, from all of its lines and from what the agent did."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice

from parsers.layouts.sandbox import VERIFIERS_FOLDER
from parsers.testrun import Frame, NamedFiles, TestResult
from parsers.verifiers import signs
from parsers.verifiers.clues import clues_in
from parsers.verifiers.errors import ANOTHER_CHECK_IS_FALSE
from parsers.verifiers.messages import ONLY_SUMS_UP, SAYS_IT_DIFFERS
from parsers.verifiers.named_files import files_named_in
from parsers.wording import Wording
from review.facts.checks import is_code
from review.facts.symptoms import Symptom
from review.facts.workspace import MOST_ASKED, Workspace

_MOST_FILES = 12
_MOST_LINES = 12
_MOST_NAMES = 4
_NEARBY = 2
_LONGEST_END = 20_000

_ASKS_THE_SANDBOX = re.compile(r"(?i)localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|\bport \d")
_IS_SOURCE = re.compile(r">? ?\d+ ?\||at \S")
_A_COUNT = re.compile(r"(?i)\d (?:tests? )?pass(?:ed|ing)\b|\bpass(?:ed)?:? +\d|\b0 fail|failures: 0|\n(?:ok|pass)\b")
_ENDS_A_SUMMARY = re.compile(
    r"(?i)^\W*(?:(?:info\W*)?(?:total )?time|duration|ran all|finished)|reward|\b0(?: total)?$"
)
_ANOTHER_CHECK_FAILED = re.compile(r"(?i:not me[e]?t|exceed|violation|\d (?:problem|error)s?\b)|\bFAIL|[✗✘✖❌]")
_STOPS_A_PROGRAM = Wording(
    r"(?i:\b(?:run-?time|fatal|syntax|parse|compil\w+|uncaught|unhandled|internal)[ -](?:error|exception)"
    r"|\b(?:undefined|undeclared|unbound|unexpected|bad) (?:variable|method|function|reference|identifier|symbol"
    r"|token|argument)|stack overflow|compilation (?:failed|aborted)|\berror (?:loading|compiling)"
    r"|cannot read propert|is not a function"
    r"|attempt to (?:index|call|perform|compare)|(?:division|divide) by zero|out of (?:bounds|range)\W*$)"
    r"|\b[A-Z][A-Za-z]{1,40} ?(?:Error|Exception)(?::| in | at )|\bError in \w|\bpanic(?:ked)?\b",
    "Fortran runtime error: Index '0' of dimension 1",
    but_not=("2 errors", "error: line too long"),
)
_IS_A_CHECK = Wording(r"(?i)assert|(?<!un)expect(?:ed|ation)|\b(?:want|should|must)\b|TestFail|Comparison", "want 3")
_IS_MARKED_AS_FAILED = Wording(
    r"(?i)^\[(?!(?:info|debug|note|run|skip)\w*\])[a-z !]{1,8}\]|\b(?:fail\w*|error|not ok|miss\w*|bad|false|no"
    r"|not|cannot|unable)\b|n't\b|[✗✘❌]",
    "[MISS] the copy",
    but_not=("[INFO] reading a.csv",),
)
_IS_ABOUT_CONTENT = Wording(
    r"(?i)\b(?:got|differ\w*|mismatch\w*|wrong|incorrect|invalid|match\w*|contain\w*|lacks?|has|rows?|lines?|columns?"
    r"|keys?|fields?|header|modified|changed|still|case|input|mode|permissions?|exists?|should|must)\b"
    r"|\.\w+:\d|==| -[a-z] ",
    "a.csv has 3 rows",
)
_ONLY_A_TRUTH = Wording(r"(?i)\btrue\b.{1,20}\bfalse\b", "Expected TRUE, got FALSE")
_DOES_NOT_EXIST = Wording(
    r"(?i)\b(?:exists?|present|found|created)\W{1,4}(?:false|no\b|fail|expected\W+false to (?:equal|be)\W+true)",
    "a.csv: exists: false",
    but_not=("exists: expected false, got true",),
)
_COMPARES = Wording(
    r"(?im)assert|(?<!un)expect|\b(?:got|gave|want(?:ed)?|actual|instead of|rather than|differ\w*|mismatch\w*|wrong"
    r"|incorrect|invalid|should|must|tolerance|verdict|judge|reasoning|rows?|columns?|keys?|fields?|header|words|total)\b"
    r"|(?:not|n't) (?:match|equal|contain|sorted|valid)|\d, not \d| [!=]= ",
    "3 rows, want 4",
    but_not=("unexpected end of input",),
)
_A_DIFF = Wording(r"(?m)^(?:# )?(?:-(?!-).*\s(?:# )?\+|< .*\s> )", "-north +south", but_not=("--- FAIL +1",))
_CANNOT_OPEN = Wording(r"(?i)(?:not|n't|unable to|failed to) open|\bnothing (?:at|there)", "cannot open the connection")
_MAY_BE_NO_RESULT = Wording(
    r"(?i)(?:not|n't|unable to|failed to) (?:be )?(?:open|read|load|find|found|exist|connect|start|run|import|resolve)"
    r"|(?:should|to|must) exist|no such|\b(?:ENOENT|404|50[0-4]|undefined|crash\w*|killed|abort\w*|denied|refused)\b",
    "cannot open the connection",
)


def tells_of_wrong_content(text: str) -> bool:
    """Something was compared, and no line hints at an absence, a crash or a bar instead."""
    lines = list(filterfalse(_IS_SOURCE.match, clues_in(text)))[:_MOST_LINES]
    said = "\n".join(lines)
    if _A_DIFF.search(said):
        return True
    if signs.may_be_a_bar(said) or not _COMPARES.search(said):
        return False
    has_stopped = any(map(_STOPS_A_PROGRAM.search, lines[:_NEARBY])) and not _IS_A_CHECK.search(said)
    return any(map(_differs, lines)) or not (has_stopped or _MAY_BE_NO_RESULT.search(said))


def beside_the_tests(output: str) -> list[str]:
    """Of a run in which every test passed, the lines that may be another check's: marked so, or after the summary."""
    *before, after = _A_COUNT.split(output[-_LONGEST_END:])
    marked = filter(_ANOTHER_CHECK_FAILED.search, clues_in("".join(before)))
    return list(filterfalse(_ENDS_A_SUMMARY.search, [*marked, *clues_in(after.partition("\n")[2])]))


def strongest_in_the_files(workspace: Workspace) -> Symptom | None:
    texts = workspace.trial.verifier.run.texts[:_MOST_FILES]
    return strongest([line for _, text in texts for line in (*clues_in(text), *[""] * _NEARBY)], workspace)


def strongest(lines: Sequence[str], workspace: Workspace) -> Symptom | None:
    """A crash or an outage explains what follows it. A bar stands for the whole only where no values differ."""
    for signs_of in (_crashes, _outages, _absences, _differences, _unmade, _bars):
        if symptom := next(signs_of(lines, workspace), None):
            return symptom
    return None


def is_borne_out(sign: Symptom, workspace: Workspace) -> bool:
    """The verifier says that a file is missing, and the transcript shows why. That outranks any test's message."""
    is_said = sign.nature == "missing" and bool(sign.path) and not sign.is_inferred
    is_asked_for = is_said and sign.path in workspace.instruction.text
    return is_said and (_is_unmade(sign.path, workspace) or (is_asked_for and workspace.shows_no_write(sign.path)))


def is_a_bar(test: TestResult, workspace: Workspace) -> bool:
    """The only failure is a one-sided comparison, or another line says that the test is a threshold."""
    if len(workspace.trial.verifier.run.failed) == 1 and signs.is_one_sided(test.error.message or test.name, test.name):
        return True
    lines = workspace.trial.verifier.output[-5000:].split("\n")
    name = test.name.rstrip(". ")
    about = [line.replace(name, "") for line in lines if name in line and test.assertion not in line]
    return any(
        "threshold" in line.lower() and signs.misses_a_bar(f"{line} {test.assertion[:500]}")
        for line in about[:_MOST_NAMES]
    )


def _crashes(lines: Sequence[str], workspace: Workspace) -> Iterator[Symptom]:
    """An error that no check raised, beside the name of some code that the agent wrote."""
    for place, line in enumerate(lines):
        if not _STOPS_A_PROGRAM.search(line) or _IS_A_CHECK.search(line) or ONLY_SUMS_UP.search(line):
            continue
        for near in (line, *lines[max(place - 1, 0) : place], *lines[place + 1 : place + 1 + _NEARBY]):
            for path in files_named_in(near)[:_MOST_NAMES]:
                number = re.search(
                    rf"""{re.escape(path)}["']?(?:[:(]|[,:]? line )(\d{{1,7}})|\bline (\d{{1,7}}) of""", near
                )
                is_its_own = workspace.mentions(posixpath.basename(path)) if number else workspace.namesakes(path)
                is_unseen = not workspace.trial.session and path.startswith("/app/")
                if (is_its_own or is_unseen) and (number or (near is line and is_code(path))):
                    frame = Frame(path, int(number[1] or number[2])) if number else None
                    yield Symptom("crash", line, path=path, frame=frame)


def _outages(lines: Sequence[str], workspace: Workspace) -> Iterator[Symptom]:
    """It must account for every failure: a judge may be asked again, and answer."""
    refused = [line for line in lines if signs.is_outside(line)]
    if len(refused) >= max(len(workspace.trial.verifier.run.failed), _NEARBY):
        yield Symptom("outside", refused[0])


def _absences(lines: Sequence[str], workspace: Workspace) -> Iterator[Symptom]:
    """A script's set-up may miss files too, so it must be one that the task or the agent knows of."""
    for place, line in enumerate(lines):
        names, whole = files_named_in(line), " ".join(lines[place : place + 5])
        if names and (denied := _DOES_NOT_EXIST.search(whole)) and denied.start() < len(line):
            yield Symptom("missing", whole, path=names[0])
        elif absent := signs.absent_in("", [line]) or signs.absent_in(line):
            path = absent[0]
            if _is_of_the_work(path, workspace) if path else _ASKS_THE_SANDBOX.search(line):
                yield Symptom("missing", line.lstrip("|^ "), path=path)


def _is_of_the_work(path: str, workspace: Workspace) -> bool:
    name = posixpath.basename(path)
    if not files_named_in(path) or path.startswith(VERIFIERS_FOLDER):
        return False
    folders = {posixpath.basename(posixpath.dirname(made.path)) for made in workspace.made if not made.is_scratch}
    is_beside_it = posixpath.basename(posixpath.dirname(path)) in folders - {""}
    if name in workspace.instruction.text or is_beside_it or workspace.namesakes(path):
        return True
    return not workspace.instruction.text and not path.startswith(("/tmp/", "/usr/", "/root/.", "/logs/"))


def _differences(lines: Sequence[str], workspace: Workspace) -> Iterator[Symptom]:
    return (Symptom("wrong", line, named=NamedFiles(files_named_in(line))) for line in filter(_differs, lines))


def _differs(line: str) -> bool:
    return bool(SAYS_IT_DIFFERS.search(line)) and not signs.misses_a_bar(line) and not _ONLY_A_TRUTH.search(line)


def _unmade(lines: Sequence[str], workspace: Workspace) -> Iterator[Symptom]:
    """In any words: a failing line names a file that the agent wrote in another folder, or never knew of."""
    failing = filterfalse(_IS_ABOUT_CONTENT.search, filter(_IS_MARKED_AS_FAILED.search, lines))
    for line in islice(failing, _MOST_LINES):
        for path in files_named_in(line)[:1]:
            if posixpath.splitext(path)[1] and _is_of_the_work(path, workspace) and _is_unmade(path, workspace):
                yield Symptom("missing", line, path=path, is_inferred=True)


def absence_in_a_test(name: str, lines: Sequence[str], workspace: Workspace) -> Symptom | None:
    """Its name may say what was to exist, or any line may name an output that is not where it was asked for."""
    whole = " ".join([name, *lines[:4]])
    if (names := files_named_in(name)) and _DOES_NOT_EXIST.search(whole):
        return Symptom("missing", whole, path=names[0])
    if re.search(r"(?:should|must) exist$", name) and lines and name in lines[0] and len(lines) == 1:
        return Symptom("missing", lines[0])
    if lines and not tells_of_wrong_content("\n".join(lines)):
        asked = {posixpath.basename(path): path for path in workspace.instruction.asked_for}
        for named in files_named_in(" ".join([name, *lines[:_MOST_LINES]]))[:_MOST_NAMES]:
            path = asked.get(named, named)
            is_wanted = workspace.namesakes(path) or _CANNOT_OPEN.search(lines[0])
            if is_wanted and path in workspace.instruction.text and _is_elsewhere(path, workspace):
                return Symptom("missing", lines[0], path=path, is_inferred=True)
    return None


def asked_for_and_unmade(said: str, workspace: Workspace) -> Symptom | None:
    """Where what the verifier `said` shows no look at any content, and the work is not where it was asked for."""
    asked = [path for path in workspace.instruction.asked_for[:MOST_ASKED] if posixpath.splitext(path)[1]]
    asked = list(files_named_in(" ".join(asked)))  # An instruction may name the tests' own files.
    if re.search(r"\d|\w(?:Error|Exception)", said) or _IS_ABOUT_CONTENT.search(said) or _COMPARES.search(said):
        return None
    for path in asked:
        is_absent = workspace.namesakes(path) or path == workspace.unwritten
        if is_absent and _is_unmade(path, workspace):
            return Symptom("missing", said, path=path, is_inferred=True)
    return None


def _is_elsewhere(path: str, workspace: Workspace) -> bool:
    return path.startswith("/") and not workspace.history(path).last_change and not workspace.mentions(path)


def _is_unmade(path: str, workspace: Workspace) -> bool:
    name = posixpath.basename(path)
    if workspace.namesakes(path):
        return _is_elsewhere(path, workspace)
    is_seen = workspace.mentions(name) or any(name in call.output.edges for call in workspace.trial.calls)
    return not is_seen and bool(workspace.trial.calls) and not workspace.timeline.out_of_sight


def _bars(lines: Sequence[str], workspace: Workspace) -> Iterator[Symptom]:
    """As many as there are failed tests, since another's reason may only be in words that are not known."""
    if any(map(ANOTHER_CHECK_IS_FALSE.search, lines)):
        return
    missed = [line for line in lines if signs.says_a_bar_was_missed(line)]
    if not missed:  # A check's name, its value and its bound may each have a line.
        starts = (place for place, line in enumerate(lines) if re.search(r"(?i)\bfailed\b|^not ok", line))
        blocks = (
            " ".join(re.sub("^(?:# *|> (?=[A-Za-z]))", "", each) for each in lines[place : place + 5])
            for place in starts
        )
        missed = [block for block in islice(blocks, _MOST_LINES) if signs.misses_a_bar(re.sub("['`]", "", block))]
    if missed and len(missed) >= len(workspace.trial.verifier.run.failed):
        yield Symptom("threshold", missed[0])
