"""Linking the calls that poll a running command by its id to the call that started it."""

from parsers.draft import DraftCall, Outcome
from parsers.files.body import Body
from parsers.formats.poll_results import (
    TERMINAL,
    Seen,
    announced_by,
    asks_to_stop,
    gives_all_so_far,
    printed_in,
    seen_by,
)
from parsers.shell.script import parse_script

_READERS_AND_WAITS = ("cat", "tail", "head", "grep", "wc", "echo", "sleep")


class _Polled:
    """A command that outlived its call."""

    def __init__(self, starter: DraftCall, place: int, is_detached: bool) -> None:
        self.starter = starter
        self.place = place
        self.is_detached = is_detached
        self.printed: list[str] = []
        """The output that its polls showed."""
        self.polls_while_running = 0
        self.ran_beside_others = False
        self.end: Seen | None = None


def link_polls(calls: list[DraftCall]) -> None:
    """Set `waits_for`, `interrupts` and `outcome` among one session's calls. A growing session is linked again."""
    commands: list[_Polled] = []
    by_handle: dict[str, _Polled] = {}
    by_log: dict[str, _Polled] = {}
    for place, call in enumerate(calls):
        if call.intent.typed or call.refused:
            continue
        if by_handle and (command := _polled_by(call, by_handle)):
            _add_poll(command, call, place)
            # A script that polls a process can itself outlive its call, and the other way round.
            if announced := announced_by(call):
                by_handle[announced.handle] = command
        elif by_log and (command := by_log.get(_only_file_read(call))):
            _add_poll(command, call, place, reads_log=True)
        elif _may_start_a_command(call):
            by_handle.pop(TERMINAL, None)
            if announced := announced_by(call):
                commands.append(_Polled(call, place, announced.is_detached))
                by_handle[announced.handle] = commands[-1]
                if announced.log:
                    by_log[announced.log] = commands[-1]
    for command in commands:
        _settle(command)


def _polled_by(call: DraftCall, by_handle: dict[str, _Polled]) -> _Polled | None:
    intent = call.intent
    if intent.handle:
        return by_handle.get(intent.handle)
    command = by_handle.get(TERMINAL)
    if command is None or command.end or intent.kind != "shell":
        return None
    return command if intent.sends_input or not intent.command.strip() else None


def _only_file_read(call: DraftCall) -> str:
    """The file that a call reads, if it does nothing else but wait."""
    if call.intent.kind != "shell":
        return call.intent.path if call.intent.kind == "look" else ""
    commands = parse_script(call.intent.command).commands
    if not all(command.program in _READERS_AND_WAITS and not command.outputs for command in commands):
        return ""
    files = {word for command in commands for word in command.operands if word.startswith("/")}
    return files.pop() if len(files) == 1 else ""


def _may_start_a_command(call: DraftCall) -> bool:
    """A script whose commands can't be read from it is of no known kind."""
    if not call.done or call.intent.handle:
        return False
    return call.intent.kind == "shell" or call.output.head.startswith("Script ")


def _add_poll(command: _Polled, poll: DraftCall, place: int, reads_log: bool = False) -> None:
    poll.waits_for = command.starter
    seen = Seen() if reads_log else seen_by(poll)
    poll.found = seen.state
    has_ended = seen.state in ("exited", "stopped", "gone")
    poll.interrupts = asks_to_stop(poll) and command.end is None and seen.state != "gone"
    if seen.state in ("running", "exited", "stopped"):
        _clear_of_failure(poll)
    if _shows_output(poll, seen):
        _add_output(command, poll, reads_log)
    if command.end is None:
        command.polls_while_running += 1
        command.ran_beside_others = place - command.place > command.polls_while_running
        command.end = seen if has_ended else None
    elif command.end.state == "gone" and seen.state == "exited":
        command.end = seen


def _clear_of_failure(poll: DraftCall) -> None:
    """How the command ended is told on the call that started it. The poll keeps its records for the next linking."""
    poll.is_error = False
    poll.timed_out_after = None
    poll.outcome = Outcome(poll.output)


def _shows_output(poll: DraftCall, seen: Seen) -> bool:
    """Some results only acknowledge a request, or say why it failed."""
    if poll.is_error or seen.state == "gone" or poll.intent.stops:
        return False
    return not (poll.intent.manages and poll.intent.sends_input)


def _add_output(command: _Polled, poll: DraftCall, reads_log: bool) -> None:
    """Most polls give only what is new. Those that give all there is so far replace the polls before them."""
    if text := printed_in(poll):
        if reads_log or gives_all_so_far(poll):
            command.printed.clear()
        command.printed.append(text)


def _whole_output(command: _Polled) -> Body:
    if not command.printed and command.end is None:
        return command.starter.output
    pieces = [printed_in(command.starter), *command.printed]
    return Body.of("\n".join(piece.rstrip("\r\n") for piece in pieces if piece))


def _end_of(command: _Polled) -> Seen | None:
    """As a poll saw it, or as the format found it recorded elsewhere."""
    recorded = command.starter.outcome
    if recorded is None or recorded.still_running:
        return command.end
    end = command.end or Seen("exited")
    if end.exit_code is None:
        return end._replace(exit_code=recorded.exit_code)
    return end


def _settle(command: _Polled) -> None:
    starter, end = command.starter, _end_of(command)
    if end and end.failed:
        starter.is_error = True
    is_left_alone = command.is_detached and not command.polls_while_running
    starter.outcome = Outcome(
        _whole_output(command),
        exit_code=end.exit_code if end else None,
        still_running=end is None,
        background=command.ran_beside_others or is_left_alone,
    )
