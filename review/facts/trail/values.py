"""Leads to where a value that the test got first came out, and to the code that printed it."""

from collections.abc import Iterator

from parsers.model import Call
from parsers.shell.programs import files_named, is_quick
from parsers.shell.script import Command
from review.facts.checks import is_code
from review.facts.trail.files import of_a_script
from review.facts.trail.lead import GAVE_THE_VALUE, NEARBY, Lead
from review.facts.trail.terms import GOT, Term
from review.facts.workspace import Workspace
from review.text.english import cited
from review.text.quoting import code

_MOST_VALUES = 3
_PRINT_NO_RESULT = ("cd", "echo", "chmod")


def printing(terms: list[Term], workspace: Workspace) -> Iterator[Lead]:
    values = [term for term in terms if term.weight == GOT and not term.is_in(workspace.instruction.text)]
    for term in values[:_MOST_VALUES]:
        if call := _source_of(term, workspace):
            yield from _of_an_output(call, code(term.text, 40), workspace)
            return


def _source_of(term: Term, workspace: Workspace) -> Call | None:
    """None where a call had typed the value before any showed it."""
    calls = [each.call for each in workspace.recent]
    first = next((call for call in calls if _has(call, term)), None)
    if first is None or first.kind in ("write", "edit", "finish") or not term.is_in(_printed(first)):
        return None
    if any(term.is_in(call.code) for call in workspace.timeline.sharing_a_screen(first)):
        return None
    showing = [call for call in calls if term.is_in(_printed(call))]
    typed = next((call for call in calls if _writes(call, term, workspace)), None)
    if typed and (before := [call for call in showing if workspace.timeline.is_after(typed, call)]):
        return before[-1]  # The agent copied it by hand, most likely from there.
    scripts = _scripts_run(first, workspace)
    return next((call for call in reversed(showing) if scripts and _scripts_run(call, workspace) == scripts), first)


def _of_an_output(call: Call, value: str, workspace: Workspace) -> Iterator[Lead]:
    scripts, batch = _scripts_run(call, workspace), workspace.timeline.sharing_a_screen(call)
    runs = [each for each in batch if workspace.activity(each).runs]
    if len(scripts) == 1:
        clause = f"and {value} is in the output of {cited([each.n for each in batch])}"
        if _only_one_prints(batch, workspace):
            clause = f"whose run in call {runs[0].n} printed {value}"
        yield from of_a_script(min(scripts), runs[-1], clause, GAVE_THE_VALUE + 0.6, workspace)
    weight = GAVE_THE_VALUE + 0.5 if runs or call.kind == "other" else NEARBY
    if len(batch) > 1:
        shared = f"has {value} in the output that {cited([each.n for each in batch])} share"
        yield Lead(
            runs[0] if len(runs) == 1 else call, shared, weight if _only_one_prints(batch, workspace) else NEARBY + 1
        )
    else:
        yield Lead(call, f"has {value} in its output", weight)


def _only_one_prints(batch: list[Call], workspace: Workspace) -> bool:
    return sum(_may_print(each) for call in batch for each in workspace.activity(call).script.commands) == 1


def _may_print(command: Command) -> bool:
    """Something of its own, and not only what is piped into it."""
    return not (is_quick(command) and (command.fed_by or command.outputs or command.program in _PRINT_NO_RESULT))


def _printed(call: Call) -> str:
    return f"{call.output.head}\n{call.output.tail}"


def _writes(call: Call, term: Term, workspace: Workspace) -> bool:
    changes = workspace.activity(call).changes if term.is_in(call.content or call.command) else []
    return any(not is_code(change.name) and term.is_in(change.text) for change in changes)


def _has(call: Call, term: Term) -> bool:
    texts = (_printed(call), call.code, call.content or "", *(edit.new for edit in call.edits))
    return not call.intent.keeps_notes and any(map(term.is_in, texts))


def _scripts_run(call: Call, workspace: Workspace) -> set[str]:
    """The agent's own, by that call or by one that shares its screen."""
    activities = map(workspace.activity, workspace.timeline.sharing_a_screen(call))
    names = (name for each in activities for command in each.runs for name in files_named(command))
    return {name for name in names if is_code(name) and workspace.namesakes(name)}
