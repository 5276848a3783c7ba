"""Results that say that a call was refused or failed, where the transcript may have no flag for it."""

from parsers.draft import DraftCall
from parsers.formats.wordings import RELAYS_TEXT, Openings, initials_of
from parsers.wording import Wording

_BY_A_GUARD = r"(?i)(?:guard|detected)\b.{0,80}\b(?:tool use|tool calls?|same \S+ call)\b"
_MALFORMED = Openings(
    # pi and the agents built on it
    ("Tool ", r"(?P<tool>\S+) (?:not found\Z|is not available as a direct tool call)", "bash not found"),
    (
        'Tool call "',
        r'(?P<tool>[^"\n]+)" was not executed: the response hit',
        'edit" was not executed: the response hit',
    ),
    'Validation failed for tool "',
    # Claude Code
    ("<tool_use_error>", r"InputValidationError|Error: No such tool", "InputValidationError: no command"),
    # Codex
    ("unsupported ", r"(?:custom tool )?call: (?P<tool>\S+)", "call: run"),
    # Gemini CLI
    ('Tool "', r'(?P<tool>[^"\n]+)" not found', 'run" not found'),
    ("params", r"(?:/\w+)* must (?:have required property|be) ", "/path must be a string"),
    # opencode
    ("The ", r"(?P<tool>\w+) tool was called with invalid arguments", "edit tool was called with invalid arguments"),
    "The arguments provided to the tool are invalid",
    # OpenHands
    ("Error validating ", r"args |tool ", "args for edit"),
)
_MALFORMED_FOR_ANY = Wording(
    r"(?i)\A\W{0,2}(?:\w{0,20}error\W{1,4}){0,2}(?:(?:invalid|malformed|unknown|unrecognized|unsupported"
    r"|no such) (?:tool|function call)"
    r"|(?:invalid|malformed|bad) (?:json|arguments?|parameters?|input) (?:\w+ ){0,2}(?:tool|function)\b"
    r"|(?:failed to|could not|cannot|unable to) (?:parse|decode|validate) (?:the |your )?(?:tool"
    r"|function)[ _-](?:call|arg|input)"
    r"|(?:tool|function)[ _](?:call |arguments? |input ){0,2}(?:validation (?:failed|error)"
    r"|(?:was |is )?(?:malformed|invalid))"
    r"|tool call (?:was )?rejected\b.{0,80}\b(?:json|arguments?|schema|malformed|parse)"
    r"|(?:tool|function) \S+ (?:does not exist|is not (?:a valid|registered|defined)))",
    "Error: unknown tool 'sh'",
    "Invalid arguments for tool write: path is required",
    "Failed to parse tool call arguments",
    but_not=("Error: invalid argument --fast", "Invalid JSON in config.json"),
)
_OPENS_BADLY = Wording(
    r"(?i)\A\W{0,3}(?!traceback|(?:type|value|key|syntax|reference)error)(?:[\w.]{1,30}[^\w(\n]{1,5}){0,4}?"
    r"\w{0,20}(?:error|refus|reject|invalid|malformed|fail|bad|missing|unknown|unexpected|could not|cannot|unable"
    r"|not (?:valid|executed|run)|violation|mismatch|(?<!\w)4(?:00|22)\b)",
    "REFUSED: no",
    '{"ok": false, "error": "no"}',
    but_not=("TypeError: f() missing 1 required argument",),
)
_ARGUMENTS = r"(?:\b|_)(?:arg(?:ument)?s?|param(?:eter)?s?|schema|payload|(?:tool|function)[ _](?:call|input))(?:\b|_)"
MISFIT = (
    r"invalid|malformed|missing|required|unknown|expected|unrecogni[sz]ed|validat|violat|mismatch|must (?:be|have)"
    r"|bad(?![a-z])|pars(?:e|ing)|decod|(?:not|n.t) (?:fit|match|conform|satisfy|valid|allowed)"
)
_BAD_ARGUMENTS = Wording(
    rf"(?is){_ARGUMENTS}.{{0,80}}(?:{MISFIT})|(?:{MISFIT}).{{0,80}}{_ARGUMENTS}|\d validation errors? for"
    r"|required (?:field|property|key)|(?:field|property|key)\b.{0,40}\brequired|\A.{0,20}(?:invalid|malformed) json"
    r"|input should be an? ",
    "Error: missing required parameter 'path'",
    "arguments.files: expected array",
    "422 edits: Input should be a valid list",
)
"""A program that a call runs, or a file that it reads, may say this too."""
NEVER_RAN = Wording(
    r"(?i)\b(?:call|tool|action|request|it) (?:was|has) (?:not (?:been )?(?:executed|run|made)|ignored|discarded)"
    r"|\bnothing (?:was (?:done|run|executed)|ran)\b|\A\W{0,3}(?:call )?(?:refused|rejected|not executed)\b"
    r'|"(?:executed|ran|accepted|dispatched)": ?false|(?:[;,.]|\b(?:call|request)) not (?:executed|dispatched|run)\b',
    "request not dispatched",
    "The call was not executed.",
    "Nothing was done.",
)
_WAS_NOT_RUN = Wording(
    r"\A[^\n]{0,200}\bcommand was not (?:executed|run)\b[^\n]{0,200}\s*\Z",
    "No one answered in time. The command was not run.",
)
A_TEXTS_FAULT = Wording(
    r"(?i)\bline \d|:\d+:\d|not (?:be )?(?:found|find|appear|exist)|occurrences|already exists|\bHTTP\b|usage:",
    "Invalid `path` parameter: /app/a does not exist.",
)
"""The call was well formed, and what it named or held was at fault."""
_A_BAN = Wording(
    r"(?i)\A(?!.{0,200}(?:connection|\bHTTP|\b40\d\b|operation not|timed? ?out))(?:\W{0,6}(?:do not|don't) "
    r"|.{0,80}\b(?:blocked|forbidden|prohibited|disallowed|denied by|not (?:allowed|permitted|re-?run))\b)",
    "Access to that site is blocked",
    "Do not use heredocs to write files.",
    but_not=("curl: (22) 403 Forbidden", "mount: Operation not permitted"),
)
_BANNING_WORDS = ("not ", "n't ", "blocked", "forbidden", "prohibited", "disallowed", "denied")
_LONGEST_REFUSAL = 2000
_MENTIONS = ("tool", "function", "arg", "param", "json", "required", "valid", "schema", "payload")
_REFUSALS = Openings(
    # pi, its guards and the agents built on it
    ("Tool ", r"(?:call|execution|use) (?:was )?(?:blocked|denied|rejected)\b", "execution was blocked"),
    ("Loop ", _BY_A_GUARD, "guard: no more tool calls"),
    ("LOOP ", _BY_A_GUARD, "DETECTED: the same bash call"),
    "Skipped due to queued user message",
    "Command aborted before execution.",
    # Claude Code
    ("<tool_use_error>", r"Sibling tool call|Cancelled: parallel|Blocked:", "Blocked: sleep 60"),
    ("The user doesn't want to ", r"proceed with this tool use|take this action", "take this action"),
    ("Permission to use ", r"(?s)(?P<tool>\w+) .*has been denied", "Bash with command make has been denied"),
    "Claude requested permissions to ",
    ("PreToolUse:", r"\w+ hook (?:blocking )?error", "Bash hook error"),
    # Codex
    "exec command rejected",
    ("patch rejected", r" by user|: ", " by user"),
    # Gemini CLI
    "Command injection detected: command substitution",
    "Command was cancelled by user before it could start",
    # opencode
    ("The user ", r"rejected permission|has specified a rule which prevents you", "rejected permission"),
    # mini-swe-agent
    "<exception>action was not executed",
)
_FILE_ERRORS = Openings(
    "<tool_use_error>",
    "Path not found: ",
    "File not found: ",
    "File does not exist.",
    "Read only supports ",
    "ENOENT: ",
    "EACCES: ",
    "EISDIR: ",
)
# A tool that changes a file doesn't begin its result with the file's text, so looser wordings are safe here.
_CHANGE_ERRORS = Openings(
    ("Error", r"\b", ": no such file"),
    ("ERROR", r"\b", ":\nInvalid path"),
    "[An error occurred during execution.]",
    "Failed to ",
    "Could not ",
    "Cannot ",
    "Invalid ",
    ("Found ", r"(?:\d+|multiple) (?:occurrences|matches) (?:of|for) ", "2 occurrences of the text"),
    "No replacement was performed",
    "Your proposed edit has introduced new syntax error",
    ("oldString ", r"(?:was )?not found|matched multiple|found multiple", "not found in the file"),
    "apply_patch verification failed",
)
# Nor does a tool that is neither a shell nor a reader of files, such as one that looks at an image.
_OWN_ERRORS = Openings("ERROR: ", "Error: ")
_HARNESS_ERRORS = Openings(
    "<tool_use_error>",
    "Script failed\nWall time",
    ("Wall time: ", r".*\naborted by user", "3 seconds\naborted by user"),
    "Jina Reader request failed",
    "Markdown fetch failed",
    "exec_command failed",
    "write_stdin failed",
    ("Exit code: none\n", r"Signal: |Aborted\.", "Signal: SIGSEGV"),
)
_TERMINAL_IS_BUSY = '" is NOT executed. The previous command is still running'
_FLAGGED_BY_HARBOR = "[error] tool reported failure"
_INITIALS = initials_of(_MALFORMED, _REFUSALS, _FILE_ERRORS, _CHANGE_ERRORS, _OWN_ERRORS, _HARNESS_ERRORS)


def read_failure(call: DraftCall, start: str, end: str) -> None:
    """Mark the call as refused or failed, if a result that starts and ends so says that it was."""
    if len(start) < _LONGEST_REFUSAL and _is_malformed_in_any_words(call, start):
        call.malformed = call.refused = call.is_error = True
        return
    if _reads_like_a_ban(call, start):
        call.intent = call.intent._replace(may_not_have_run=True)
    if call.intent.runs_code and call.known_exit_code is None and _WAS_NOT_RUN.search(start[:500]):
        call.refused = call.is_error = True
    if start[:2] not in _INITIALS and not end.endswith(("]", _FLAGGED_BY_HARBOR)):
        return
    call.malformed = _is_about(call, _MALFORMED, start)
    is_busy = call.intent.kind == "shell" and _TERMINAL_IS_BUSY in end
    call.refused |= call.malformed or is_busy or _is_about(call, _REFUSALS, start)
    if call.refused or _is_failure(call, start, end):
        call.is_error = True


def _reads_like_a_ban(call: DraftCall, start: str) -> bool:
    """A program may print the same, so it only raises a doubt."""
    if not call.intent.runs_code or call.intent.typed or call.known_exit_code is not None:
        return False
    opening = start[:100].lower()
    is_short = call.output.size < _LONGEST_REFUSAL and not RELAYS_TEXT.search(call.intent.command)
    return any(map(opening.__contains__, _BANNING_WORDS)) and is_short and bool(_A_BAN.search(start))


def _is_malformed_in_any_words(call: DraftCall, start: str) -> bool:
    opening = start[:160].lower()
    if call.known_exit_code is not None or not any(map(opening.__contains__, _MENTIONS)):
        return False
    if _MALFORMED_FOR_ANY.search(start):
        return True
    if not (_OPENS_BADLY.search(opening) and _BAD_ARGUMENTS.search(start[:400])):
        return False
    ran_nothing = call.intent.kind in ("write", "edit") or not (call.intent.command or call.intent.path)
    return (ran_nothing and not A_TEXTS_FAULT.search(start)) or bool(NEVER_RAN.search(start))


def _is_about(call: DraftCall, openings: Openings, start: str) -> bool:
    found = openings.match(start)
    return found is not None and found.groupdict().get("tool", call.tool) == call.tool


def _is_failure(call: DraftCall, start: str, end: str) -> bool:
    if end.endswith(_FLAGGED_BY_HARBOR):
        return True
    kind = call.intent.kind
    if kind == "look":
        return bool(_FILE_ERRORS.match(start))
    if kind in ("write", "edit") and (_FILE_ERRORS.match(start) or _CHANGE_ERRORS.match(start)):
        return True
    if kind == "other" and _OWN_ERRORS.match(start):
        return True
    return bool(_HARNESS_ERRORS.match(start))
