"""How an agent's process ended: the last thing that it printed outside its transcript."""

from collections.abc import Iterable

from parsers.files.json_values import Json, dig, obj, string, value_in
from parsers.files.text import printable
from parsers.model import AgentExit, Allowance, Result, Session
from parsers.wording import Wording

END_OF_AN_OUTPUT = 1 << 15
_LAST_LINES = 12
_SHELL_ENDED = "Session has ended"
_OUT_OF_ACTIONS = "I've reached the maximum number of actions"
"""goose says so in the model's voice."""
_LIMITS: dict[Allowance, Wording] = {
    "cost": Wording(
        r"(?i)error_max_budget|reached maximum budget|exceeded usd budget|exit due to (?:total )?cost limit",
        "Exit due to cost limit",
    ),
    "turns": Wording(
        r"(?i)error_max_turns|reached max(?:imum)? (?:number of |session )?(?:turns|iteration|steps)"
        rf"|^(?:Exit:? *)?Limits ?Exceeded|{_OUT_OF_ACTIONS}",
        "Error: Reached max turns (30)",
    ),
}
_BY_A_PROVIDER = Wording(
    r"\blitellm\.[\w.]*(?:Error|Timeout)\b|\b(?:openai|anthropic)\.\w+Error\b|\bAPI Error\b|\bAPI(?:Call)?Error\b"
    r"|^(?:Connect|Retriable)Error: \[|Error when talking to \w+ API|Exit due to (?:context window|API error)"
    r"|(?i:quota exceeded|credit balance is too)"
    r"|RetryError\[.* raised (?:RateLimit|InternalServer|ServiceUnavailable|API\w*)Error",
    "litellm.RateLimitError: slow down",
    but_not=("KeyError: 'a'",),
)
_IN_PLACE_OF_AN_ANSWER = Wording(
    r"API Error\b|(?:Credit balance is too low|Prompt is too long|Request timed out)\Z|Invalid API key \W"
    r"|You've hit your (?:usage )?limit\b|Ran into this error: ",
    "API Error: 529",
    "Prompt is too long",
    but_not=("Prompt is too long, so I cut it",),
)
"""Claude Code and goose word these as the model's own reply, and a converted transcript has no other sign of them."""
_FATAL = Wording(
    r"^(?:[\w.]*(?:Error|Exception)|FATAL ERROR|[Ff]atal|error|panic):|: (?:command )?not found$|\bKilled\b"
    r"|:ERROR\b.{0,80} - \w+Error: |' not found \(required by ",
    "TypeError: x is undefined",
    "bash: pi: command not found",
    but_not=("0 errors",),
)


def read_exit(
    recorded: AgentExit,
    outputs: Iterable[tuple[str, str]],
    log: str,
    session: Session | None,
    result: Result | None = None,
) -> AgentExit:
    """What the harness `recorded`, with what the agent's `outputs`, each with its file, and the trial's `log` add."""
    found = _printed(outputs, session)
    return recorded._replace(
        error=found.error,
        error_source=found.error_source,
        by_provider=found.by_provider,
        used_up=found.used_up,
        shell_ended=_SHELL_ENDED in log,
    )


def _printed(outputs: Iterable[tuple[str, str]], session: Session | None) -> AgentExit:
    """After a final answer, an error among the last lines is only something that the agent was shown."""
    if session and session.ending.kind == "answer" and session.ending.made_calls:
        return AgentExit()
    if session and _IN_PLACE_OF_AN_ANSWER.regex.match(session.ending.words.strip()):
        return AgentExit(error=session.ending.words.strip(), by_provider=True)
    if session and session.ending.words.strip().startswith(_OUT_OF_ACTIONS):
        return AgentExit(error=session.ending.words.strip(), used_up="turns")
    has_answered = session is not None and session.ending.kind == "answer"
    for source, text in outputs:
        if found := _last_error(text, events_only=has_answered):
            return found._replace(error_source=source)
    return AgentExit()


def _last_error(output: str, events_only: bool) -> AgentExit | None:
    """Lines of plain text are read back to the last event, which alone says how a stream of events ended."""
    lines = output.rstrip().split("\n")
    if len(output) >= END_OF_AN_OUTPUT // 2:
        lines = lines[1:]  # It may be the end of a longer line.
    for line in reversed(lines[-_LAST_LINES:]):
        if line.startswith('{"'):
            return _in_event(obj(value_in(line.encode(errors="replace"))))
        if "Retrying in " in line:  # No error followed, so the retry worked.
            return None
        if not events_only and (found := _in_text(printable(line[:1000]).strip())):
            return found
    return None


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
        if pattern.search(line):
            return AgentExit(error=line, used_up=allowance)
    if _BY_A_PROVIDER.search(line):
        return AgentExit(error=line, by_provider=True)
    return AgentExit(error=line) if _FATAL.search(line) else None
