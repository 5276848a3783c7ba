"""How an agent's process ended: its exit code, and the last thing that it printed outside its transcript."""

import re
from pathlib import Path

from parsers.files.folders import files_under, tail_of
from parsers.files.json_values import Json, decode, dig, obj, string
from parsers.files.text import printable
from parsers.harbor.record import Record
from parsers.model import AgentExit, Allowance, Result, Session

_END_OF_AN_OUTPUT = 1 << 15
_LAST_LINES = 12
_MOST_OUTPUTS = 20
_NOT_OUTPUTS = ("command.txt", "return-code.txt", "exit-code.txt", "instruction.txt", "prompt.txt")
_SHELL_ENDED = "Session has ended"
_FAILED_COMMAND = r"(?:Command|Agent \w+) failed \(exit (-?\d{1,4})\)"
_OUT_OF_ACTIONS = "I've reached the maximum number of actions"
"""goose says so in the model's voice."""
_LIMITS: dict[Allowance, str] = {
    "cost": r"(?i)error_max_budget|reached maximum budget|exceeded usd budget|exit due to (?:total )?cost limit",
    "turns": r"(?i)error_max_turns|reached max(?:imum)? (?:number of |session )?(?:turns|iteration|steps)"
    rf"|^(?:Exit:? *)?Limits ?Exceeded|{_OUT_OF_ACTIONS}",
}
_BY_A_PROVIDER = (
    r"\blitellm\.[\w.]*(?:Error|Timeout)\b|\b(?:openai|anthropic)\.\w+Error\b|\bAPI Error\b|\bAPI(?:Call)?Error\b"
    r"|^(?:Connect|Retriable)Error: \[|Error when talking to \w+ API|Exit due to (?:context window|API error)"
    r"|(?i:quota exceeded|credit balance is too)"
)
_IN_PLACE_OF_AN_ANSWER = (
    r"API Error\b|(?:Credit balance is too low|Prompt is too long|Request timed out)\Z|Invalid API key \W"
    r"|You've hit your (?:usage )?limit\b|Ran into this error: "
)
"""Claude Code and goose word these as the model's own reply, and a converted transcript has no other sign of them."""
_FATAL = (
    r"^(?:[\w.]*(?:Error|Exception)|FATAL ERROR|[Ff]atal|error|panic):|: (?:command )?not found$|\bKilled\b"
    r"|:ERROR\b.{0,80} - \w+Error: |' not found \(required by "
)


def read_exit(record: Record, parts: list[Path], result: Result | None, session: Session | None) -> AgentExit:
    agent = next((part / "agent" for part in reversed(parts) if (part / "agent").is_dir()), record.folder / "agent")
    commands = sorted(agent.glob("command-*/"), key=lambda path: (len(path.name), path.name))
    found = _printed(record.folder, [agent, *commands[-1:]], result, session)
    code, source = _exit_code(record.folder, [agent, *commands], result)
    return found._replace(code=code, code_source=source, shell_ended=_SHELL_ENDED in record.log)


def _exit_code(trial: Path, folders: list[Path], result: Result | None) -> tuple[int | None, str]:
    """The last command's. Harbor runs an agent's set-up as commands before it."""
    if result and (failed := re.match(_FAILED_COMMAND, result.exception_message)):
        return int(failed[1]), result.exception_source
    for path in (folders[-1] / "return-code.txt", folders[0] / "exit-code.txt"):
        if code := re.fullmatch(r"-?\d{1,4}", tail_of(trial, path, 100, []).strip()):
            return int(code[0]), str(path.relative_to(trial))
    return None, ""


def _printed(trial: Path, folders: list[Path], result: Result | None, session: Session | None) -> AgentExit:
    """After a final answer, an error among the last lines is only something that the agent was shown."""
    if session and session.ending.kind == "answer" and session.ending.made_calls:
        return AgentExit()
    if session and re.match(_IN_PLACE_OF_AN_ANSWER, session.ending.words.strip()):
        return AgentExit(error=session.ending.words.strip(), by_provider=True)
    if session and session.ending.words.strip().startswith(_OUT_OF_ACTIONS):
        return AgentExit(error=session.ending.words.strip(), used_up="turns")
    outputs = [
        (str(path.relative_to(trial)), tail_of(trial, path, _END_OF_AN_OUTPUT, [])) for path in _outputs(folders)
    ]
    if result and re.match(_FAILED_COMMAND, result.exception_message):
        printed = result.exception_message.partition("\nstdout: ")[2]
        outputs.append((result.exception_source, printed.replace("\nstderr: ", "\n")))
    has_answered = session is not None and session.ending.kind == "answer"
    for source, text in outputs:
        if found := _last_error(text, events_only=has_answered):
            return found._replace(error_source=source)
    return AgentExit()


def _outputs(folders: list[Path]) -> list[Path]:
    entries = [entry for folder in folders for entry in files_under(folder, 0)]
    paths = [Path(entry.path) for entry in entries if entry.name.endswith(".txt") and entry.name not in _NOT_OUTPUTS]
    return paths[:_MOST_OUTPUTS]


def _last_error(output: str, events_only: bool) -> AgentExit | None:
    """Lines of plain text are read back to the last event, which alone says how a stream of events ended."""
    lines = output.rstrip().split("\n")
    if len(output) >= _END_OF_AN_OUTPUT // 2:
        lines = lines[1:]  # It may be the end of a longer line.
    for line in reversed(lines[-_LAST_LINES:]):
        if line.startswith('{"'):
            return _in_event(_event(line))
        if "Retrying in " in line:  # No error followed, so the retry worked.
            return None
        if not events_only and (found := _in_text(printable(line[:1000]).strip())):
            return found
    return None


def _event(line: str) -> Json:
    try:
        return obj(decode(line.encode(errors="replace"))[0])
    except ValueError:
        return {}


def _in_event(event: Json) -> AgentExit | None:
    if event.get("type") in ("turn.failed", "error"):  # Codex and opencode
        message = string(
            dig(event, "error", "message") or dig(event, "error", "data", "message") or event.get("message")
        )
        is_a_retry = message.startswith("Reconnecting")
        return None if is_a_retry or not message else AgentExit(error=message, by_provider=True)
    if event.get("type") == "result":  # Claude Code and Cursor
        words = string(event.get("result")) if event.get("is_error") is True else ""
        return _in_text(words) or _in_text(string(event.get("subtype")))
    return None


def _in_text(line: str) -> AgentExit | None:
    for allowance, pattern in _LIMITS.items():
        if re.search(pattern, line):
            return AgentExit(error=line, used_up=allowance)
    if re.search(_BY_A_PROVIDER, line):
        return AgentExit(error=line, by_provider=True)
    return AgentExit(error=line) if re.search(_FATAL, line) else None
