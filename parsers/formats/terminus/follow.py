"""Following the commands that an agent typed into a live terminal, and gathering each one's output from the screens.

A call's own `duration` is only the wait that the agent asked for.
"""

import re
from bisect import bisect_left
from itertools import islice
from pathlib import Path

from parsers.draft import Draft, Outcome, Turn, calls_in
from parsers.files.body import Body
from parsers.files.json_values import dig, millis, read_json
from parsers.files.text import InputError
from parsers.formats import wordings
from parsers.formats.base import Source
from parsers.formats.terminus.durations import RoundPace, link_waits, run_of, time_waits
from parsers.formats.terminus.recording import recording_beside
from parsers.formats.terminus.replay import align, replay, time_responses
from parsers.formats.terminus.rounds import COMPARED, Round, Screen, TypedCommand, commands_in, rounds_in, squeezed
from parsers.formats.terminus.screens import ShellPrompt, learn_prompt, read_screens

_SLACK = 1.0
_MOST_SCREENS = 50
_MOST_PROMPTS = 300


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
    draft.shell_prompt = prompt.pattern
    read_screens(rounds, commands, prompt)
    recording = recording_beside(source, prompt) if source else None
    if recording and (alignment := align(recording, rounds)):
        replay(recording, alignment, rounds, commands)
        time_responses(recording, alignment, rounds)
    if source:
        _time_requests(draft.responses, source.file.path)
    link_waits(rounds, commands)
    pace = RoundPace(rounds)
    for each in rounds:
        time_waits(each, pace)
    for command in commands:
        _settle(command, rounds, prompt, pace)
    _mark_queued(commands)


def _mark_queued(commands: list[TypedCommand]) -> None:
    """What is typed behind a command waits for its end, and is discarded with it at an interrupt."""
    holder = None
    for command in commands:
        if command.was_seen_running:
            holder = None if command.is_session else command
        elif holder and command.lost:
            command.press.call.queued = holder.interrupted or holder.never_returned
        elif holder and command.ended_in is None:
            command.press.call.queued = holder.never_returned


def _settle(command: TypedCommand, rounds: list[Round], prompt: ShellPrompt, pace: RoundPace) -> None:
    call = command.press.call
    if command.lost:
        call.intent = call.intent._replace(may_not_have_run=True)
    outlived = _outlived_its_call(command)
    output = ""
    if outlived or _may_report_its_time(command):
        output = _own_part(command, _screens_of(command, rounds), prompt)
    call.run = run_of(command, output, pace) or call.run
    if command.is_awaited_job:
        call.outcome = Outcome(call.output, background=True)
    elif outlived:
        call.outcome = Outcome(
            _with_own_screen(command, output),
            exit_code=_exit_code_in(output, command),
            still_running=command.never_returned,
            background=command.is_session,
        )


def _may_report_its_time(command: TypedCommand) -> bool:
    if command.end_is_recorded or (command.has_twin and not command.running_at):
        return False
    return "time " in command.press.text


def _outlived_its_call(command: TypedCommand) -> bool:
    if command.lost:
        return False
    if command.polled_for is not None:
        return True
    return command.was_seen_running and command.ended_in is not command.typed_in


def _time_requests(turns: list[Turn], transcript: Path) -> None:
    """Take the request times in Harbor's result, since the gap before a step's keys holds the sandbox's delays too.

    They must plainly be these turns'. One more may be of a step that was lost at a kill.
    """
    times = _recorded_beside(transcript)
    if len(times) - len(turns) not in (0, 1):
        return
    pairs = list(zip(turns, times, strict=False))
    if all(_fits(turn, seconds) for turn, seconds in pairs):
        for turn, seconds in pairs:
            turn.own_seconds = seconds


def _recorded_beside(transcript: Path) -> list[float]:
    if transcript.parent.name != "agent":
        return []
    try:
        result = read_json(transcript.parent.parent / "result.json")
    except InputError:
        return []
    times = dig(result, "agent_result", "metadata", "api_request_times_msec")
    return [millis(each) or 0.0 for each in times] if isinstance(times, list) else []


def _fits(turn: Turn, seconds: float) -> bool:
    ended_at = turn.calls[-1].ended_at if turn.calls else turn.answered_at
    return not (turn.requested_at and ended_at) or seconds <= ended_at - turn.requested_at + _SLACK


def _screens_of(command: TypedCommand, rounds: list[Round]) -> list[Screen]:
    """Those since the last that was not only new output, which would repeat them."""
    screens: list[Screen] = []
    for index in reversed(_rounds_lasted(command, rounds)):
        screen = rounds[index].screen
        if not screen or not screen.text or (screens and screens[-1][:2] == screen[:2]):
            continue
        screens.append(screen)
        if not screen.is_new or len(screens) == _MOST_SCREENS:
            break
    return screens[::-1]


def _rounds_lasted(command: TypedCommand, rounds: list[Round]) -> range:
    started = bisect_left(rounds, command.started_after or 0, key=lambda each: each.closed_at or 0)
    last = command.ended_in or command.running_in or command.typed_in
    if command.ended_in is None and command.start_is_recorded:
        last = rounds[-1]
    return range(max(command.typed_in.index, min(started, last.index)), last.index + 1)


def _own_part(command: TypedCommand, screens: list[Screen], prompt: ShellPrompt) -> str:
    """From its echo, or the start of the screens, to the prompt that follows it."""
    if not screens:
        return ""
    text = _joined(screens)
    last_screen = max(len(text) - len(screens[-1].text), 0)
    first_line, later_lines = command.echoes[0], tuple(command.echoes[1:])
    latest_start = len(screens[0].text) if _was_typed_again(command) else len(text)
    start, stop = 0, None
    for found in islice(prompt.finditer(text), _MOST_PROMPTS):
        echo = squeezed(text[found.end() : found.end() + 2 * COMPARED])
        if echo.startswith(first_line) and found.start() < latest_start:
            start, stop = found.start(), None
        elif stop is None and found.start() >= last_screen and not echo.startswith(later_lines):
            stop = found.end()
    return text[text.rfind("\n", 0, start) + 1 : stop].strip("\n ")


def _was_typed_again(command: TypedCommand) -> bool:
    """Whether the round that saw it end has an echo like its own, of a later call."""
    if command.ended_in is None or command.ended_in is command.typed_in:
        return False
    return any(press.lines[:1] == command.press.lines[:1] for press in command.ended_in.presses[:_MOST_PROMPTS])


def _joined(screens: list[Screen]) -> str:
    """New output begins with the line that the last screen ended on."""
    parts: list[str] = []
    for screen in screens:
        text = screen.text
        if parts:
            text = text.lstrip("\n")
            repeated, _, rest = text.partition("\n")
            if parts[-1].endswith(repeated):
                text = rest
        if text:
            parts.append(text)
    return "\n".join(parts)


def _with_own_screen(command: TypedCommand, output: str) -> Body:
    """The screen of a whole batch is held by its last call alone, so what precedes the command's part is kept."""
    screen = command.typed_in.screen
    if screen is None or screen.call is not command.press.call:
        return Body.of(output)
    first_line = output.partition("\n")[0]
    start = screen.text.rfind(first_line) if first_line else -1
    if start < 0:
        return Body.of(f"{screen.text}\n{output}".strip("\n"))
    return Body.of((screen.text[:start] + output).strip("\n"))


def _exit_code_in(output: str, command: TypedCommand) -> int | None:
    """A terminal shows one only where the command ends by echoing `$?`."""
    echo = wordings.ECHOES_STATUS.search(command.press.text[-120:])
    if not echo:
        return None
    codes = re.findall(rf"^{re.escape(echo[1])}(\d{{1,3}}){re.escape(echo[2].rstrip())}$", output, re.M)
    return int(codes[-1]) if codes else None
