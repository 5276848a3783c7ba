"""Following commands by the shell's prompt, which is learnt from the screens that the agent was shown."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice

from parsers.draft import DraftCall, Item
from parsers.formats import wordings
from parsers.formats.terminus.rounds import COMPARED, Round, Screen, TypedCommand, squeezed
from parsers.model import Message, ScreenEnd
from parsers.shell.script import is_unclosed

_MOST_CANDIDATES = 40
_LINES_COMPARED = 8
_NARROWEST_WINDOW = 80
_CONTINUED_LINE = re.compile(r"^> +(\S.{0,70})$", re.M)
ShellPrompt = re.Pattern[str]

_LONGEST_PROMPT = 200
_SIGNS = "#$%>\u276f\u00bb"
_ROUNDS_TRIED = 5
# Any user's at any host, since `su` and `ssh` lead to a shell too. Output with no newline may come before it.
_USUAL = r"@[\w.-]{1,80}:[~/][^\n#$]{0,200}[#$]"
_DISTINCTIVE = 5
_MOST_PROGRAMS = 10
_VARYING_PART = re.compile(r"[ :/~]")


def read_screens(rounds: list[Round], commands: list[TypedCommand], prompt: ShellPrompt) -> None:
    """Say, of each command, in which rounds it was seen running and seen over."""
    typed: defaultdict[Round, list[TypedCommand]] = defaultdict(list)
    for command in commands:
        typed[command.typed_in].append(command)
    watcher = _Watcher(prompt)
    since_prompt: deque[DraftCall] = deque(maxlen=_MOST_CANDIDATES)
    end: ScreenEnd = ""
    for each in rounds:
        watcher.add(typed[each])
        since_prompt += (press.call for press in each.presses)
        if each.screen:
            watcher.look(each, each.screen)
            was_open, end = end == "continuation", each.screen.call.screen_end or _end_of(each.screen, prompt)
            keys = "".join(call.intent.keys for call in since_prompt)
            pending = keys.rpartition("\n")[2]
            if pending and each.screen.text.endswith(f"\n> {pending}"):  # Its last line was sent with no Enter.
                end = "continuation"
            if end == "continuation" and not (was_open or _may_be_open(keys)):
                end = "output"  # It is the usual prompt of some programs.
            if end == "prompt":
                since_prompt.clear()
            each.screen.call.screen_end = end
    if end == "continuation":
        _mark_swallowed([call for call in since_prompt if call.intent.keys])


def _mark_swallowed(calls: list[DraftCall]) -> None:
    """Those from the one that left the shell waiting for good. A last line with no Enter was never given to it."""
    for count in range(len(calls), 0, -1):
        entered = "".join(call.intent.keys for call in calls[:count]).rpartition("\n")[0]
        if not is_unclosed(f"{entered}\n"):
            return
        calls[count - 1].intent = calls[count - 1].intent._replace(may_not_have_run=True)


def _may_be_open(text: str) -> bool:
    """A heredoc's last line that is sent with no newline runs into the next command."""
    return "<<" in text or "\\\n" in text or is_unclosed(text)


def _last_prompt(text: str, prompt: ShellPrompt) -> re.Match[str] | None:
    """It is nearly always on the last line."""
    for start in (text.rfind("\n") + 1, 0):
        if found := deque(prompt.finditer(text, start), maxlen=1):
            return found[0]
    return None


def _end_of(screen: Screen, prompt: ShellPrompt) -> ScreenEnd:
    last_line = screen.text[-2 * COMPARED :].rpartition("\n")[2]
    if not last_line:
        return ""
    if wordings.ASKS_FOR_MORE.search(last_line.strip()):
        return "continuation"
    if wordings.PAGER_LINE.search(last_line):
        return "pager"
    return "prompt" if any(map(_ends_bare, prompt.finditer(last_line))) else "output"


class _Watcher:
    def __init__(self, prompt: ShellPrompt) -> None:
        self._prompt = prompt
        self._pending: deque[TypedCommand] = deque()
        """The commands not yet seen to end, in the order that bash takes them."""
        self._knows_state = True
        """The last prompt that was seen was bare, or was followed by a command's echo."""
        self._awaits_keys = False
        """The running program was last seen at a prompt of its own."""
        self._typed_into: TypedCommand | None = None
        """The program that this round's keys went to, if it turns out to be running still."""
        self._is_in_program = False
        """The last prompt was an interactive program's."""
        self._has_seen_prompt = False
        self._has_seen_bare_prompt = False

    def add(self, commands: list[TypedCommand]) -> None:
        self._typed_into = None
        if commands and self._pending:
            front = self._pending[0]
            if self._awaits_keys or wordings.FULL_SCREEN_PROGRAM.search(front.press.lines[0]):
                self._typed_into = front
            for command in commands:
                command.typed_ahead = True
        self._pending += commands

    def look(self, now: Round, screen: Screen) -> None:
        last_prompt = _last_prompt(screen.text, self._prompt)
        rest = self._text_after(last_prompt, screen.text)
        if rest is not None:
            self._has_seen_prompt = True
            self._note_program(bool(last_prompt and last_prompt.lastgroup == "program"))
        if not self._pending:
            return
        last_line = screen.text.rpartition("\n")[2]
        if rest is not None:
            self._after_prompt(now, rest)
        elif self._knows_state and not wordings.ASKS_FOR_MORE.search(last_line):
            self._without_prompt(now, screen)
        if self._typed_into and self._typed_into.running_in is now:
            self._typed_into.is_session = True
        if last_line:
            self._awaits_keys = bool(self._pending and wordings.ASKS_FOR_KEYS.search(last_line[-40:]))

    def _note_program(self, is_in_program: bool) -> None:
        """A command that leads to another program's prompt has started a session, whose lines are commands too."""
        has_begun = is_in_program and not self._is_in_program
        self._is_in_program = is_in_program
        if has_begun and (starter := next((each for each in self._candidates() if each.could_be_slow), None)):
            starter.is_session = True

    def _text_after(self, last_prompt: re.Match[str] | None, text: str) -> str | None:
        """Empty where the screen ends at a bare prompt, and None where it shows no prompt."""
        # After output with no newline, the window's edge may break the prompt in two.
        before, _, last_line = text[-2 * COMPARED :].rpartition("\n")
        is_wrapped = len(before.rpartition("\n")[2]) >= _NARROWEST_WINDOW
        unwrapped = before + last_line
        if is_wrapped and any(_ends_bare(found) for found in self._prompt.finditer(unwrapped)):
            return ""
        return text[last_prompt.end() :] if last_prompt else None

    def _after_prompt(self, now: Round, rest: str) -> None:
        if not rest:
            self._end_before(None, now)
            self._knows_state = self._has_seen_bare_prompt = True
            return
        running = self._echoed(rest)
        self._knows_state = running is not None and not wordings.ASKS_FOR_MORE.search(_last_line(rest))
        if running:
            running = self._continued(running, rest)
            self._end_before(running, now)
        if running and self._knows_state:
            self._see_running(running, now)
        else:
            self._pending[0].may_have_ended = True

    def _without_prompt(self, now: Round, screen: Screen) -> None:
        if screen.is_new and self._pending[0].running_at:
            self._see_running(self._pending[0], now)
            return
        if len(self._pending) > 1 and (taken := self._last_continued(screen.text)):
            self._end_before(taken, now)
        possible = self._may_be_running(screen)
        if len(possible) == 1 and (self._has_seen_prompt or screen.is_new):
            self._end_before(possible[0], now)
            self._see_running(possible[0], now)
        elif possible[0].could_be_slow:
            possible[0].running_in = now

    def _may_be_running(self, screen: Screen) -> list[TypedCommand]:
        """Output has pushed the prompt out of sight, and other commands may have come and gone with it."""
        front, *queued = self._candidates()
        if not queued:
            return [front]
        shown = squeezed(screen.text)
        possible = [front, *(each for each in queued if each.echoes[0] not in shown)]
        return [each for each in possible if each.could_be_slow] or possible

    def _last_continued(self, text: str) -> TypedCommand | None:
        """The first command that has all of the last lines that bash took at its `>` prompt."""
        taken = _continued_lines(text)
        if not taken:
            return None
        return next((each for each in self._candidates() if taken.issubset(each.echoes)), None)

    def _candidates(self) -> list[TypedCommand]:
        """Where very many wait, the first of them and the latest."""
        if len(self._pending) <= _MOST_CANDIDATES:
            return list(self._pending)
        latest = list(islice(reversed(self._pending), _MOST_CANDIDATES - 1))
        return [self._pending[0], *reversed(latest)]

    def _echoed(self, rest: str) -> TypedCommand | None:
        """The command that bash took at the prompt before this text."""
        start = squeezed(rest[: 2 * COMPARED])
        candidates = self._candidates()
        matching = [echo for each in candidates for echo in each.echoes if start.startswith(echo)]
        if not matching:
            # A background job's output may come between the prompt and the echo.
            lines = [squeezed(line) for line in rest.split("\n")]
            return next((each for each in candidates if each.echoes[0] in lines), None)
        return _taken_among(candidates, max(matching, key=len), rest)

    def _continued(self, command: TypedCommand, rest: str) -> TypedCommand:
        """The call that typed the last part of a command, such as the end of a here-document."""
        candidates = self._candidates()
        for following in candidates[candidates.index(command) + 1 :]:
            if f"\n> {following.press.lines[0][:60]}".rstrip() not in rest or command.press.call.script:
                break
            command = following
        return command

    def _see_running(self, command: TypedCommand, now: Round) -> None:
        if not self._has_seen_bare_prompt and not command.could_be_slow:  # These screens may leave the prompt out.
            return
        if command.starts_a_job:  # Its prompt came back at once, and the job's output has followed it.
            return
        command.running_in, command.running_at = now, now.closed_at
        command.started_by = command.started_by or now.closed_at
        command.may_have_ended = False

    def _end_before(self, running: TypedCommand | None, now: Round) -> None:
        ended = []
        busy_at = None
        while self._pending and self._pending[0] is not running:
            command = self._pending.popleft()
            _start_after(command, busy_at)
            command.ended_in, command.ended_by = now, now.closed_at
            busy_at = command.running_at or busy_at
            ended.append(command)
        if running:
            _start_after(running, busy_at)
            if running.typed_in is now and not running.typed_ahead:
                running.started_at_once = _are_quick(ended)
        elif ended[0].running_at:
            ended[0].is_last_to_end = _are_quick(ended[1:])


def _taken_among(candidates: list[TypedCommand], echo: str, rest: str) -> TypedCommand:
    alike = [each for each in candidates if echo in each.echoes]
    if continued := _continued_lines(rest):  # Here-documents often open alike.
        alike = [each for each in alike if continued.issubset(each.echoes)] or alike
    if len(alike) == 1:
        return alike[0]
    # A line that is typed again while it runs is echoed again, with no prompt before it.
    still_queued = squeezed(rest).count(echo) - 1
    return alike[max(len(alike) - 1 - still_queued, 0)]


def _continued_lines(text: str) -> set[str]:
    return {squeezed(line) for line in _CONTINUED_LINE.findall(text)[-_LINES_COMPARED:]}


def _ends_bare(prompt: re.Match[str]) -> bool:
    return prompt.end() == len(prompt.string)


def _are_quick(commands: list[TypedCommand]) -> bool:
    return not any(command.could_be_slow for command in commands)


def _start_after(command: TypedCommand, busy_at: float | None) -> None:
    if busy_at and not command.started_by:
        command.started_after = max(command.started_after or busy_at, busy_at)


def learn_prompt(items: list[Item], rounds: list[Round]) -> ShellPrompt:
    """A pattern whose match ends where a command's echo would begin. Its group `program` is not the shell's prompt."""
    shell = _shell_prompt(items, rounds)
    if programs := "|".join(map(re.escape, _program_prompts(rounds, shell))):
        return re.compile(rf"(?:{shell}|^(?P<program>{programs}))(?: |$)", re.M)
    return re.compile(rf"(?:{shell})(?: |$)", re.M)  # With one fixed first character, it is far quicker to find.


def _shell_prompt(items: list[Item], rounds: list[Round]) -> str:
    for example in _examples(items, rounds):
        if not example or example[-1] not in _SIGNS or len(example) > _LONGEST_PROMPT:
            continue
        if re.search(_USUAL + r"\Z", example):
            break
        if len(example) >= _DISTINCTIVE:  # It can be known after output with no newline.
            return f"{_USUAL}|{_like(example)}|{re.escape(example)}"
        return f"{_USUAL}|{_like(example)}"
    return _USUAL


def _program_prompts(rounds: list[Round], shell: str) -> list[str]:
    """Those at which a screen ended, such as `sqlite>`. Elsewhere the same text may be only output."""
    last_lines = dict.fromkeys(_last_line(each.screen.text[-_LONGEST_PROMPT:]) for each in rounds if each.screen)
    prompts = [line for line in last_lines if wordings.PROGRAM_PROMPT.search(line) and not re.fullmatch(shell, line)]
    return prompts[:_MOST_PROGRAMS]


def _examples(items: list[Item], rounds: list[Round]) -> Iterator[str]:
    """What may be the prompt: the opening screen, what precedes the first echoes, and what ends the first screens."""
    if items and isinstance(items[0], Message):
        _, heading, screen = items[0].text.rpartition("Current Terminal Screen:\n")
        if heading:
            yield _last_line(screen)
    screens = [(each, each.screen.text) for each in rounds[:_ROUNDS_TRIED] if each.screen]
    for each, text in screens:
        yield from _before_echoes(each, text)
    for _, text in screens:
        if text.endswith(("#", "$")):
            yield _last_line(text)


def _before_echoes(now: Round, screen: str) -> Iterator[str]:
    for press in now.presses:
        if press.purpose == "command" and press.lines[0]:
            before, echo, _ = screen.partition(f" {press.lines[0][:40]}")
            if echo and _last_line(before) != ">":
                yield _last_line(before)


def _like(example: str) -> str:
    """The same start and sign, with any directory between and any environment's name before."""
    sign = re.escape(example[-1])
    before = r"^(?:\([^()\n]{1,60}\) )?"
    example = re.sub(r"\A\([^()]+\) (?=.)", "", example)
    if len(example) == 1:
        return before + sign
    if example[0] in "/~":
        return rf"{before}[/~]\S{{0,{_LONGEST_PROMPT}}} ?{sign}"
    start = _VARYING_PART.split(example[:-1])[0]
    return rf"{before}{re.escape(start)}(?:[ :/~][^\n]{{0,{_LONGEST_PROMPT}}}?)?{sign}"


def _last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]
