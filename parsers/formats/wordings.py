"""The words of agents and their harnesses, each pattern with examples that run as tests.

The tables for a call's result are beside their readers, in `outputs.py`, `failures.py` and `polls.py`.
"""

import re
from functools import cache

from parsers.wording import Wording

_compiled = cache(re.compile)


class Openings:
    """Ways for a text to begin: literal starts of two characters or more.

    A start may come with a pattern for what follows it, and then with an example of that. Nearly every result is ruled
    out by the literal starts, so most trials never pay for compiling a pattern.
    """

    def __init__(self, *openings: str | tuple[str, str, str]) -> None:
        self.rows = [(each, "", "") if isinstance(each, str) else each for each in openings]
        self.by_initials: dict[str, list[tuple[str, str]]] = {}
        """The starts and their patterns, by their first two characters."""
        for start, rest, _ in self.rows:
            self.by_initials.setdefault(start[:2], []).append((start, rest))

    def match(self, text: str) -> re.Match[str] | None:
        for start, rest in self.by_initials.get(text[:2], ()):
            if text.startswith(start) and (found := _compiled(rest).match(text, len(start))):
                return found
        return None


def initials_of(*openings: Openings) -> set[str]:
    return {initials for each in openings for initials in each.by_initials}


# Prompts, in which Terminus and OpenHands put the task among their own instructions
TASK_HEADING = Wording(r"(?i)task description(?::| -{3,})\n", "Task Description:\n", "NEW TASK DESCRIPTION ---\n")
TASK_END = Wording(
    r"(?i)\n(?:Current terminal state:\n|-{3,80} END OF NEW TASK DESCRIPTION)", "\nCurrent terminal state:\n"
)

# Calls that a model writes in its message
FUNCTION = Wording(r"<function=([\w.-]+)>", "<function=execute_bash>")
PARAMETER = Wording(r"<parameter=([\w.-]+)>", "<parameter=command>")
KEYSTROKES = Wording(r"<keystrokes([^<>]{0,80})>", '<keystrokes duration="0.1">')
KEYSTROKES_WAIT = Wording(r"duration=[\"']?([\d.]+)", ' duration="0.1"')
COMMAND_FENCE = Wording(r"(?m)^```(?:bash|mswea_bash_command)\n", "Next:\n```bash\nls", but_not=("```python\n",))

# What converters to ATIF put in a step's message
PLACEHOLDER = Wording(
    r"\A(?:[\[(](?:tool (?:calls?|use)(?:: .*)?|empty response|no assistant text[ \w]{0,20})[\])]"
    r"|Tool call|Agent response"
    r"|(?:Executed|Calling|Using tool:) (?P<tool>\S+)(?: \(no result\))?|Calling tools: .*|(?P<asked>\S+) requested"
    r"|All done! What's next on the agenda\?)\Z",
    "[tool call]",
    "[tool call: bash]",
    "(tool use)",
    "Using tool: bash",
    but_not=("Executed the tests, and they pass.",),
)
ONLY_USAGE = Wording(r"\ALLM response metadata\b", "LLM response metadata: m: input=1, output=2")
ERROR_AS_REPLY = Wording(r"\A(?:\[error\]|\(error\)) ", "[error] overloaded", but_not=("The log says [error] x",))
FAILED_EVENT = Wording(r"\A(?:step|turn|session|run)\.failed: ", "turn.failed: overloaded")

# Terminus
SCREEN_HEADING = Wording(r"(?m)^(?:(New Terminal Output)|Current Terminal Screen):$\n?", "New Terminal Output:\n")
REMARK_BELOW_SCREEN = Wording(r"(?s)\n\n\[[A-Z]{4,12}: .{0,4000}\]\Z", "$\n\n[WARNING: it is still running]")

SUBAGENTS_RESULT = Wording(r"(?i)\A\W{0,9}sub-?agent(?:'s)? (?:result|report|output)", "# Sub-Agent Result")

# What a terminal shows
JOB_STARTED = Wording(r"(?m)^\[\d+\] \d+$", "$ make &\n[1] 42\n")
JOB_ENDED = Wording(r"\[\d+\][+-]? +(?:Done|Exit \d|Killed|Terminated)", "[1]+  Done  make", but_not=("[1]+  Running",))
PAGER_LINE = Wording(
    r"\A(?::|.{0,80}\(END\)|--More--.{0,10}|lines \d+-\d+.{0,20}|.{0,80}\(press (?:h for help|RETURN).{0,20})\Z",
    ":",
    "notes.txt (END)",
    but_not=("Usage:",),
)
ASKS_FOR_MORE = Wording(
    r"\A(?:(?:(?:[a-z]{0,8}(?:quote|heredoc|subst)|pipe|cmdand|for|then)?> ?){1,200}(?<!\A>>>)"
    r"""|\w{0,40}['"`(-][#>]|\.{3,5}[>:])\Z""",
    "dquote>",
    "> >",
    "shop'#",
    "...>",
    but_not=(">>>", "shop=#", "sqlite>"),
)
"""The prompt at which a shell or a database's client waits for the rest of a command."""
ASKS_FOR_KEYS = Wording(
    r"(?:>>>|[\w\]]>|\(\w{2,10}\)|[\w~/\]] ?[#$]|^[#$]|login:)\Z", "sqlite>", "(gdb)", "box login:", but_not=("done",)
)
PROGRAM_PROMPT = Wording(r"\A(?:>>>|[A-Za-z][\w-]{1,20}(?:>|=[#>])|\([A-Za-z]{2,10}\))\Z", ">>>", "postgres=#", "(Pdb)")

STOP_NOTICE = Wording(
    r"(?i)\A\W{0,3}(?:(?:agent|run|session|task|execution|request) (?:was )?)?"
    r"(?:exit|abort|terminat|interrupt|cancell?|halt|stopp|kill)(?:ed|ing)?(?: (?:due to|by|after)\b|:|\W*\Z)",
    "Exit due to context window",
    "[Request interrupted by user]",
    but_not=("Stopped the old server.", "Exit codes are fixed."),
)

# What an agent types
FULL_SCREEN_PROGRAM = Wording(
    r"\A(?:sudo )?(?:vi|vim|nvim|nano|emacs|less|more|man|top|htop|tmux|screen)\b", "vim a.py", but_not=("make",)
)
OPENING_SLEEP = Wording(r"\A\s*sleep +([\d.smh]+) *(?:&&|;|\n)", "sleep 30 && ls", but_not=("sleep 30 &",))
ECHOES_STATUS = Wording(
    r"""(?:;|\n) *echo +["']?([\w :=-]{0,40})\$\?([\w :=-]{0,40})["']?\s*\Z""", 'make; echo "exit: $?"\n'
)
RELAYS_TEXT = Wording(
    r"\b(?:curl|wget|cat|head|tail|grep|jq|echo|printf|nc|requests|urllib|https?)\b", "curl host", but_not=("make",)
)

# mini-swe-agent
ONLY_FINISHES = Wording(
    r"""\Aecho +["']?(?:COMPLETE_TASK_AND_SUBMIT|MINI_SWE_AGENT)_FINAL_OUTPUT["']?"""
    r"(?: *(?:&&|;) *(?:cat|git add|git diff) [^>;&\n]*)*\Z",
    "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && cat patch.txt",
    but_not=("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && make",),
)
MINI_TIMEOUT = Wording(r"timed out after (\d{1,9}(?:\.\d{1,20})?) seconds\Z", "'make' timed out after 30 seconds")

# Codex
CHUNK_HEADER = Wording(r"(?m)^Chunk ID: \w+\nWall time: ", "Command: ls\nChunk ID: a1\nWall time: 1 seconds")

# pi, its subagent extensions and the agents built on it
REFUSED_BY_STATUS = Wording(
    r"\A(?:Validation failed for tool |Tool \S+ not found|(?:exec|Tool call) (?:denied|blocked))", "exec denied: no"
)
BACKGROUND_TASK = Wording(r"Background task (\w+): \*\*(.*?)\*\*", "Background task failed: **scout**")
CHILD_SESSION_FILE = Wording(r"(?m)^Session file: (.+)$", "Done.\nSession file: /logs/run-0/session.jsonl")
CHILD_FAILED = Wording(r"Output artifact:|\(failed\)|\(exit \d+\)", "scout (exit 1)", but_not=("Unknown agent: x",))

# Claude Code's notices of what ended in the background
NOTICE = Wording(r"\A\s*<(?:task|bash|agent)-notification>", "<task-notification>")
NOTICE_TASK = Wording(r"<(?:task|shell|agent)-id>([^<]+)<", "<task-id>b1</task-id>")
NOTICE_STATUS = Wording(r"<status>(\w+)<", "<status>completed</status>")
NOTICE_EXIT_CODE = Wording(r"exit code (-?\d{1,3})\)?\.?</summary>", "It completed (exit code 0)</summary>")
