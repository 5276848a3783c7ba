"""What is known of when each typed command ran."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from parsers.formats.terminus.keys import squeezed
from parsers.formats.terminus.rounds import Press, Round
from parsers.shell.programs import work_in
from parsers.shell.script import Script, parse_script

COMPARED = 240
"""How much of a line is compared with its echo."""
_LONE_AMPERSAND = re.compile(r"&(?<![&>]&)(?![&>])")


@dataclass(eq=False)
class Command:
    """The lines that one call entered. The screens bound its times, and a recording then makes them exact."""

    press: Press
    typed_in: Round
    running_in: Round | None = None
    """The last round that closed with it, as far as can be told, in the foreground."""
    ended_in: Round | None = None
    """The first round that closed with it over."""
    started_after: float | None = None
    started_by: float | None = None
    running_at: float | None = None
    """When it was last certainly running."""
    ended_by: float | None = None
    start_is_recorded: bool = False
    end_is_recorded: bool = False
    typed_ahead: bool = False
    """A command of an earlier round had yet to end when it was typed."""
    has_twin: bool = False
    """Another command of its round begins with the same line, so their echoes can't be told apart."""
    may_have_ended: bool = False
    """Since it was last seen running, a screen has shown a prompt that may or may not be new."""
    started_at_once: bool = False
    """It was seen running in its own round, with nothing slow before it."""
    is_last_to_end: bool = False
    """Nothing slow came between its end and the bare prompt that showed it."""
    lost: bool = False
    """No prompt took it: a running program read it, or an interrupt discarded it."""
    met_other_prompt: bool = False
    """Its start or its end was at the prompt of some program other than the shell."""
    is_session: bool = False
    """It is an interactive program, and the agent typed into it."""
    is_awaited_job: bool = False
    """It left a job in the background, and the agent then only waited."""
    interrupted: bool = False
    polled_for: float | None = None
    """The seconds that its polls asked to wait, if it had any."""

    @cached_property
    def echoes(self) -> list[str]:
        """Its lines, as they are looked for on a screen."""
        return [squeezed(line[:COMPARED]) for line in self.press.lines if line.strip()]

    @property
    def _source(self) -> str:
        return self.press.call.script or self.press.text

    @property
    def script(self) -> Script:
        return parse_script(self._source)

    @cached_property
    def could_be_slow(self) -> bool:
        return self.script.broken or any(not each.background for each in work_in(self.script))

    @property
    def starts_a_job(self) -> bool:
        """Whether all of its work goes to the background."""
        if "&" not in self.press.text or not _LONE_AMPERSAND.search(self._source) or self.could_be_slow:
            return False
        return any(each.background for each in self.script.commands)

    @property
    def was_seen_running(self) -> bool:
        return self.start_is_recorded or self.running_at is not None

    @property
    def never_returned(self) -> bool:
        return self.was_seen_running and not (self.ended_in or self.end_is_recorded or self.may_have_ended)

    @property
    def is_in_recorded_round(self) -> bool:
        return self.press.typed_at is not None or self.typed_in.turn.answered_at is not None


def commands_in(rounds: list[Round]) -> list[Command]:
    commands = []
    for each in rounds:
        presses = [press for press in each.presses if press.purpose == "command"]
        uses = Counter(press.lines[0] for press in presses)
        for press in presses:
            commands.append(Command(press, each, started_after=each.opened_at, has_twin=uses[press.lines[0]] > 1))
    return commands
