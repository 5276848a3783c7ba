"""What a session's results show only together: which calls were refused, and what a missing exit code means."""

from parsers.draft import DraftCall, Item, calls_in, turns_in
from parsers.files.body import Body
from parsers.formats.atif.refusals import find_refusals, find_refused_replies
from parsers.formats.atif.unclosed import find_stuck_shell
from parsers.formats.calls import record_output
from parsers.formats.intents import last_words_in
from parsers.formats.outputs import exit_field
from parsers.formats.shapes import closes
from parsers.formats.wrappers import text_inside

_NEED_ARGUMENTS = ("shell", "write", "edit")
_FEWEST_ZEROS = 3
"""So many show that the harness records an exit code for every command that ends."""
_NEARLY_ALL = 0.75


def find_closing_call(calls: list[DraftCall]) -> None:
    """A tool of any name may end the session. One that the agent used before, and went on from, does not."""
    if not calls:
        return
    last, intent = calls[-1], calls[-1].intent
    is_for_work = intent.command or intent.handle or intent.keeps_notes or intent.only_reads or intent.role
    if intent.kind != "other" or is_for_work or last.is_error or not closes(last.tool, last.args):
        return
    if all(call.is_error for call in calls[:-1] if call.tool == last.tool):
        last.intent, last.done = intent._replace(kind="finish", last_words=last_words_in(last.args)), True


def settle_calls(items: list[Item]) -> None:
    calls = calls_in(items)
    find_refusals(calls)
    find_refused_replies(items)
    find_stuck_shell(calls)
    answered = {call for call in calls if call.done and call.intent.kind != "finish"}
    passed = set(calls_in(turns_in(items)[:-1]))
    loses_arguments = any(call.malformed and not call.args for call in calls)
    takes_arguments = {call.tool for call in calls if call.args or loses_arguments}
    for call in calls:
        has_no_result = call in passed and call not in answered and bool(answered)
        came_to_nothing = call.is_error or (has_no_result and call.intent.kind in _NEED_ARGUMENTS)
        if not call.args and call.tool in takes_arguments and came_to_nothing:
            call.is_error = call.refused = call.malformed = True
        # The agent went on, so the call ended. Converters drop a command's empty output, and a change's error.
        if call in passed and (call.refused or not has_no_result or call.intent.kind not in ("write", "edit")):
            call.done = True
        if call not in answered and call.intent.kind == "shell":
            call.intent = call.intent._replace(hides_exits=True)
    commands = [call for call in calls if call in answered and call.intent.kind == "shell" and not call.refused]
    _unwrap_all(commands)
    _settle_exit_codes([call for call in commands if not (call.intent.sends_input or call.intent.handle)])


def _unwrap_all(commands: list[DraftCall]) -> None:
    """One command may print a JSON object. Where different ones all do, it is the harness's."""
    uncoded = [call for call in commands if call.known_exit_code is None]
    if len({call.intent.command for call in uncoded}) < 2 or any(call.output.head[:1] != "{" for call in uncoded):
        return
    for call in uncoded:
        if (text := text_inside(call)) is not None:
            record_output(call, Body.of(text))


def _settle_exit_codes(commands: list[DraftCall]) -> None:
    uncoded = [call for call in commands if call.known_exit_code is None]
    if len(uncoded) == len(commands):
        _without_exit_codes(commands)
    elif sum(call.exit_code == 0 for call in commands) >= _FEWEST_ZEROS:
        for call in uncoded:
            if not (call.truncated or call.is_error):
                call.intent = call.intent._replace(may_not_have_run=True)


def _without_exit_codes(commands: list[DraftCall]) -> None:
    fields = {call: code for call in commands if (code := exit_field(call)) is not None}
    for call in commands:
        if len(fields) >= _NEARLY_ALL * len(commands):
            call.printed_exit_code = fields.get(call)
        else:
            call.intent = call.intent._replace(hides_exits=True)
