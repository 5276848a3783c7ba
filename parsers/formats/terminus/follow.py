"""Following the commands that an agent typed into a live terminal."""

from parsers.draft import Draft, Outcome, calls_in, turns_in
from parsers.formats.base import Source
from parsers.formats.terminus.alignment import align, time_responses
from parsers.formats.terminus.commands import Command, commands_in
from parsers.formats.terminus.outputs import exit_code_in, own_part, screens_of, with_own_screen
from parsers.formats.terminus.pace import Pace
from parsers.formats.terminus.prompts import Prompt, learn_prompt
from parsers.formats.terminus.recording import recording_beside
from parsers.formats.terminus.replay import replay
from parsers.formats.terminus.requests import time_requests
from parsers.formats.terminus.rounds import Round, rounds_in
from parsers.formats.terminus.runs import run_of
from parsers.formats.terminus.screens import read_screens
from parsers.formats.terminus.waits import link_waits, time_waits


def follow_terminal(draft: Draft, source: Source | None) -> None:
    """Link the draft's polls to their commands, and time both. With no source, there are only the screens."""
    calls = calls_in(draft.items)
    for call in calls:
        for child in call.children:
            if child.draft:
                follow_terminal(child.draft, None)
    if any(call.intent.typed for call in calls):
        _follow(draft, source)


def _follow(draft: Draft, source: Source | None) -> None:
    rounds = rounds_in(draft.items)
    commands = commands_in(rounds)
    prompt = learn_prompt(draft.items, rounds)
    read_screens(rounds, commands, prompt)
    recording = recording_beside(source, prompt) if source else None
    if recording and (alignment := align(recording, rounds)):
        replay(recording, alignment, rounds, commands)
        time_responses(recording, alignment, rounds)
    if source:
        time_requests(turns_in(draft.items), source.file.path)
    link_waits(rounds, commands)
    pace = Pace(rounds)
    for each in rounds:
        time_waits(each, pace)
    for command in commands:
        _settle(command, rounds, prompt, pace)
    _mark_queued(commands)


def _mark_queued(commands: list[Command]) -> None:
    """What is typed behind a command waits for its end, and is discarded with it at an interrupt."""
    holder = None
    for command in commands:
        if command.was_seen_running:
            holder = None if command.is_session else command
        elif holder and command.lost:
            command.press.call.queued = holder.interrupted or holder.never_returned
        elif holder and command.ended_in is None:
            command.press.call.queued = holder.never_returned


def _settle(command: Command, rounds: list[Round], prompt: Prompt, pace: Pace) -> None:
    call = command.press.call
    outlived = _outlived_its_call(command)
    output = ""
    if outlived or _may_report_its_time(command):
        output = own_part(command, screens_of(command, rounds), prompt)
    call.run = run_of(command, output, pace) or call.run
    if command.is_awaited_job:
        call.outcome = Outcome(call.output, background=True)
    elif outlived:
        call.outcome = Outcome(
            with_own_screen(command, output),
            exit_code=exit_code_in(output, command),
            still_running=command.never_returned,
            background=command.is_session,
        )


def _may_report_its_time(command: Command) -> bool:
    if command.end_is_recorded or (command.has_twin and not command.running_at):
        return False
    return "time " in command.press.text


def _outlived_its_call(command: Command) -> bool:
    if command.lost:
        return False
    if command.polled_for is not None:
        return True
    return command.was_seen_running and command.ended_in is not command.typed_in
