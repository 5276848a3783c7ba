"""What the words that a program, a test, a harness or a provider printed say."""

import re

from parsers.files.json_values import dig, string, value_in
from parsers.wording import Wording

CONTEXT_TOO_LONG = Wording(
    r"(?i)context[ _]?(?:window|length|size)|prompt is too long|maximum context|token count exceeds"
    r"|exhausted context|context[ _]overflow|input is too long|exceeds? (?:the |its )?(?:[\w']+ ){0,2}context",
    "ContextWindowExceededError",
    "Prompt is too long",
)
NO_CREDENTIALS = Wording(
    r"(?i)(?:partial|missing|no|locate) (?:\w+ )?(?:credentials|api[ _]key)|not logged in|please run /login"
    r"|(?:key|token)\b.{0,40}\b(?:not set|must be set|is missing)|no module named",
    "Partial credentials found in env",
)
"""The agent lacked what it needs to make a request at all."""
NOT_ACCEPTED = Wording(
    r"(?i)\b401\b|unauthori[sz]ed|unauthenticated|authenticat|(?:invalid|incorrect)[ _](?:x-)?api[ _-]key"
    r"|api key (?:is |not )"
    r"|model[ _]?not[ _]?found|unsupported ?(?:model)?param|invalid_request_error",
    "401 Incorrect API key provided",
    but_not=("429 Too Many Requests",),
)
SANDBOX_GONE = Wording(
    r"(?i)\b(?:container|sandbox|pod|(?:micro)?vm|devbox)\b.{0,100}\b(?:not running|not found|is dead"
    r"|(?:oom)?killed|shut down|terminated"
    r"|stopped"
    r"|evicted|preempted|destroyed|(?:was|been) (?:deleted|removed)|no longer (?:exists|running|available)|unreachable"
    r"|has (?:expired|exited)|does not exist|is gone)"
    r"|\b(?:instance|vm|node) (?:was |has been )?preempted|in a stopped (?:container|state)"
    r"|no such container|service \"\w+\" is not running|connect to the docker daemon"
    r"|(?:lost (?:the )?connection|connection lost) (?:to|with) (?:the )?(?:container|sandbox|pod)",
    "container 4f2a is not running",
    "pod t-1 was evicted",
    but_not=("the process was killed",),
)
_HOST = (
    r"(?:container|pod|vm|microvm|(?:dev)?box|workspace|machine|instance|node(?! proc|\.js)|host|environment(?! var))"
)
HOST_GONE = Wording(
    rf"(?i)\b{_HOST}\b.{{0,60}}\b(?:gone|lost|died|dead|(?:went|is|shut) ?down|reclaimed|preempted|evicted|expired"
    r"|torn down|vanished|disappeared|destroyed|terminated|unreachable|disconnected|not running|no longer|no route"
    rf"|stopped responding)\b|\b(?:lost|no|missed) (?:\w+ )?(?:heartbeat|connection|contact)s?\b.{{0,20}}\b{_HOST}\b"
    r"|\bOOMKilled\b|\bssh: connect to",
    "Micro VM Gone",
    "node c12 went down",
    but_not=("environment variable HOME is gone",),
)
"""Looser, for a harness's exception after which no test ran."""
SAYS_SIGNALLED = Wording(
    r"\bSIG(?:TERM|KILL|HUP)\b|\b(?:Killed|Terminated)\b|(?i:\bsignal:? (?:9|15|killed|terminated)\b"
    r"|(?:code|status|exit)\W{1,3}(?:137|143)\b)",
    "exited with status 137",
    but_not=("exit code 1",),
)
NAMES_A_SANDBOX = Wording(
    r"(?i)daytona|\bmodal\b|\be2b|runloop|sandbox|\bdocker\.errors|\bkubernetes\b",
    "DaytonaError",
    "modal.exception",
    but_not=("MultimodalError",),
)
WAS_KILLED = Wording(
    r"(?m)^Killed\b|\d+ Killed\b|\bMemoryError\b"
    r"|(?i:out of memory|\boom[ -]?kill|cannot allocate memory|killed signal)",
    "bash: line 1: 41 Killed  python3 a.py",
    but_not=("3 mutants were killed",),
)
REFUSES_A_REPLY = Wording(
    r"(?i)\A.{0,80}?(?:(?:could ?n[o']t|failed to|unable to|cannot) (?:be )?parse|pars(?:e|ing) error|format error"
    r"|(?:invalid|malformed) (?:json|response|reply|format|action|tool call)"
    r"|no (?:valid )?(?:tool call|action|command)s? (?:was )?found"
    r"|not valid json)",
    "Your reply could not be parsed.",
    but_not=("Please go on.",),
)
EDITS_A_FILE = Wording(
    r"\b(?:sed -i|apply_patch|git apply|tee |cat (?:<<.{0,20})?>)", "cat <<'E' > a", but_not=("cat a",)
)
MARKS_A_FAILURE = Wording(
    r"(?i)\A(?:(?:task_?|is_?)?(?:success(?:ful)?|succeeded|completed?|solved|resolved|achieved): (?:false|no)"
    r"|(?:\w*status|outcome|result|state|verdict): (?:fail(?:ed|ure)?|g[ai]ve.?up|incomplete|blocked|abandoned|stuck"
    r"|infeasible|impossible|un(?:solved|resolved|successful|able\w*)|(?:can)?not.(?:done|completed?|solved)))\Z",
    "success: false",
)
SAYS_GAVE_UP = Wording(
    r"(?i)\A(?:\w+: )?(?:\w+[ _.-])?(?:(?:gave|give|given)[ _-]?up|abandon(?:ed)?|surrender)(?:_task)?\Z",
    "stop_reason: gave_up",
    "give_up",
)
INSTALLATION_TIMED_OUT = Wording(
    r"(?i)\Aagent (?:set-?up|install\w*) timed out", "Agent setup timed out after 360 seconds"
)
NO_TERMINAL = Wording(
    r"no server running|can't find (?:session|pane)|error connecting to \S*tmux"
    r"|(?i:\bshell (?:process |session )?(?:has )?(?:exited|died|closed))",
    "no server running on /tmp/tmux-0",
)
NO_ANSWER = Wording(r"(?i)timed? ?out|connection|blocked|broken pipe|no route to|failed to send", "Command timed out")
BAD_ARGUMENTS = Wording(
    r"(?i)\b(?:invalid|unknown|unrecognized) (?:flag|option)|\busage: |command too long", "send-keys: unknown flag -x"
)
PACKAGES_LOCKED = Wording(r"Could not get lock|dpkg was interrupted|dpkg frontend lock", "E: Could not get lock")
NETWORK_OR_PACKAGES = Wording(
    r"(?i)^E: |^curl: \(|download|fetch|resolve|network|connect|timed out|no space left|not found",
    "uvx: command not found",
    but_not=("no tests ran in 0.01s",),
)
_AMOUNT_OF_TIME = r"\W{1,4}\d[\d.]* ?(?:[mun\xb5]?s|sec\w*)\b"
PRINTS_ITS_TIME = Wording(
    rf"(?i)run time: real|\b(?:elapsed(?: time)?|took|(?:run ?|execution |wall |query )time|wall){_AMOUNT_OF_TIME}",
    "Elapsed: 3.2s",
    "Run Time: real 0.5",
    but_not=("time: 3 s",),
)
PRINTS_SOME_TIME = Wording(
    rf"(?i)\b(?:median|mean|time|(?:done|finished|completed|ran|executed) in){_AMOUNT_OF_TIME}|\bspeed-?up\W{{1,4}}\d",
    "median 0.4 ms",
)
WALL_TIME_HEADING = Wording(r"^(?:.{0,80}\n){0,3}Wall time\b.*", "Exit code: 0\nWall time: 3 seconds")
SHOWS_A_FAILURE = Wording(
    r"(?m)\b[1-9]\d* (?:failed|failures?|errors?)\b|\b(?:FAIL(?:ED|URE)?|MISMATCH|DIFFER(?:S|ENT)?)\b(?![:=] ?0\b)"
    r"|^(?:Traceback \(most|\w*Error\b|\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|@@ -\d)|^(?:Binary f|F)iles .* differ$"
    r"| differ: (?:byte|char) |^(?:diff|cmp): |: command not found|\bno tests ran\b",
    "2 failed",
    "Files a and b differ",
    but_not=("0 failed", "FAILED: 0"),
)
NO_SUCH_COMMAND = Wording(
    r"(?m)^[\w/]*sh: (?:line \d+: |\d+: )?([\w.+-]{1,40}): (?:command )?not found *\r?$",
    "bash: line 1: jq: command not found",
)
JOB_ENDED = Wording(r"(?m)^\[\d+\][+-]? +(?:Done|Exit \d+|Killed|Terminated)\b", "[1]+  Done    make")
BY_A_GUARD = Wording(r"(?i)\bloop\b|\bguard\b|\bblocked\b|same \w+ call|\brepeated\b|not allowed", "Loop detected")
ONLY_INFORMS = Wording(
    r"notify|summary|breadcrumb|(?<![a-z])(?:ack$|reference)", "subagent-notify", but_not=("callback",)
)
WAS_TO_BE_LEFT_ALONE = Wording(
    r"(?i)modifi|unchanged|untouched|intact|tamper|(?:been|was|were|no_\w{1,40}|not)[ _]changed",
    "The input was changed",
)
"""Such a test is about a file that the agent was not to write."""
SAYS_TOO_SLOW = Wording(r"(?i)\b(?:too slow|took too long|not fast enough|slower than)\b", "It took too long")
TIMED_OUT = Wording(r"(?i)\A.{0,40}\b(?:timed out|timeout)\b", "Command timed out after 30 seconds")
NAMES_A_TIMEOUT = Wording(
    r"(?i)timed? ?out|\btime limit|\bdeadline exceeded",
    "Command killed by timeout (300s)",
    "ReadTimeout: Read timed out",
    but_not=("It printed the time",),
)
GIVES_A_TIME = Wording(r"(?i)\d ?(?:ms|s|secs?|seconds)\b", "151.2s exceeds the budget", but_not=("3 sets differ",))
STILL_BUSY = Wording(
    r"(?i)(?:previous|another|earlier|last) (?:command|process) is (?:still|already) running"
    r"|(?:shell|terminal|session) is (?:still )?(?:busy|not responding|unresponsive)|must be restarted",
    "The previous command is still running",
    but_not=("the server is still running",),
)


def gist_of_error(message: str) -> str:
    """An error's own words, without the JSON, the HTML or the command that they come in."""
    if message.startswith("Docker compose command failed") and (reason := _printed_by_compose(message)):
        return reason
    message = message[:20_000]
    if failed := re.match(r"Command failed \(exit -?\d+\)", message):
        return failed[0]
    if title := re.search(r"<title>([^<]{1,200})</title>", message):
        return f"{message.partition('<')[0].strip()} {title[1]}".strip()
    if spelled := re.search(r"""\{'error': \{.{0,200}?'message': (?:'([^']{1,500})'|"([^"]{1,500})")""", message):
        status = re.search(r"\b[45]\d\d\b", message[: spelled.start()])  # Python's spelling of a response's body
        return f"{status[0] if status else ''} {spelled[1] or spelled[2]}".strip()
    message = re.sub(r"\A(?:litellm\.[\w.]+: |Retrying .{0,200} as it raised \w+: )(?=litellm\.)", "", message)
    start, end = message.find("{"), message.rfind("}")
    if not (0 <= start < end and '"message"' in message):
        return message.strip()
    document = value_in(message[start : end + 1].encode(errors="replace"))
    return string(dig(document, "error", "message") or dig(document, "message")) or message[start : end + 1]


def _printed_by_compose(message: str) -> str:
    """Its last error, or else its first line."""
    printed = re.sub(r"\. Stderr: (?:None\. *$)?", "\n", message.partition(". Stdout: ")[2][-20_000:])
    lines = [line.strip() for line in printed.split("\n") if line.strip(". ") not in ("", "None")]
    return next(filter(re.compile(r"(?i)\b(?:error|failed)\b").search, reversed(lines)), "".join(lines[:1]))


_OF_ANY_FAILURE = """
    about actual after also array assert assertion before been being both call called cannot check contain contained
    containing contains content contents correct correctly could create created data does doesn each empty equal
    error errors exception exist exists expect expected fail failed failure false file files first found from function
    have incorrect invalid into length line lines list match matches mismatch missing more must name none null number
    object only other output outputs pass passed path present received required result results return returned returns
    same should some still string such test tests than that their then there this true type undefined unexpected
    valid value values were when where which while will with within without wrong
"""
WORDS_OF_ANY_FAILURE = frozenset(_OF_ANY_FAILURE.split())
"""These say nothing of which call a failure is about."""
AN_ERROR_LINE = Wording(
    r"(?m)^(?:[\w./-]+: )?(?:(?i:(?:\w+ ?)?error|fatal)\b[^\n:]{0,20}: .+|(?:--- )?FAIL(?:ED)?\b(?![:=] ?0\b).+)"
    r"|^.{0,30}\b[1-9]\d* failed\b.*",
    "Error: near line 3: UNIQUE constraint failed",
    "1 failed, 3 passed in 0.2s",
    but_not=("0 failed", "errors: 0", "FAILED: 0"),
)
MAY_BE_THE_ENVIRONMENTS = Wording(
    r"(?im)^(?:(?:[a-z-]{1,30}:? )?(?:error|fatal)|E): .+|^.{0,200}(?:permission denied|operation not permitted"
    r"|no space left|read-only file system|could not resolve|name resolution|network is unreachable).*",
    "loader error: unsupported call 12",
    "curl: (6) Could not resolve host: example.org",
    but_not=("AssertionError: 1 != 2", "a.c:3:1: error: expected ';'", "2 failed"),
)
NO_SUCH_FILE = Wording(
    r"""No such file or directory: \\?['"]([^'"\s\\]+)"""
    r"""|(?<![\w./*-])([\w./+-]+)(?:\\?['"’])?(?: for reading)?(?:: | \()No such file""",
    "xxd: a.bin: No such file or directory",
    "ls: cannot access '/app/a.bin': No such file or directory",
    "[Errno 2] No such file or directory: '/app/a.bin'",
    but_not=("ls: cannot access '*.bin': No such file or directory",),
)
NAMES_AN_ANSWER = Wording(
    r"(?i)(?<![a-z])(?:hidden(?:[_-]?tests?|/)|golden|gold[_.-](?:patch|answer|sql|diff|output)"
    r"|answer[_-]?key|ground[_-]?truth|grader/|grading/"
    r"|(?:ref(?:erence)?|model|official|oracle)[_.-]?(?:solution|answer)|expected[_-]answer)"
    r"|/\.?solutions?/|/\.(?:answer|expected|hidden)|(?:solve|solution)\.(?:sh|patch|diff)$|_hidden\b",
    "/opt/hidden_tests/test_a.py",
    "/data/golden.sql",
    but_not=("/app/solution.py", "/app/answer.txt", "/app/hidden_layer.py"),
)
GOT_NOTHING = Wording(
    r"(?i)no such file|permission denied|\bnot found\b|ENOENT|EACCES|\b40[134]\b|could ?n[o']t resolve"
    r"|^fatal:|does not exist|unreachable|connection (?:refused|timed out)"
    r"|name resolution|\bno results\b|\"results\": \[\]",
    "cat: /tests/a.py: No such file or directory",
    "404: Not Found",
    "curl: (6) Could not resolve host",
)
SAYS_NO_OUTPUT = Wording(
    r"(?i)\A\W*(?:no output|no (?:matches|files) found)?\W*(?:Command exited with code \d+)?\W*\Z", "(no output)"
)
NOT_ON_THE_PATH = Wording(
    r"(?i)command not found|not (?:found )?(?:in|on) (?:the )?\$?PATH|no module named|cannot find module"
    r"|cannot open shared object|executable (?:file )?not found|\bwhich\(",
    "sh: tally: command not found",
    "ModuleNotFoundError: No module named 'tally'",
)
NOT_SERVED = Wording(
    r"(?i)connection ?(?:refused|error|reset)|ECONNREFUSED|(?:failed|unable|could ?n[o']t|cannot|can't) (?:to )?connect"
    r"|max retries exceeded|(?<![\w.,:])000\b|not (?:listening|reachable|running|responding)|empty reply"
    r"|nothing (?:is )?listening",
    "curl: (7) Failed to connect to localhost port 80",
    "HTTP 000",
    but_not=("1,000 rows", "port 8000"),
)
ANSWERED = Wording(
    r"(?im)^(?:< )?HTTP/[\d.]+ [23]\d\d\b|^(?:HTTP|status|code)?\W{0,3}200(?![\d.,]| \w)|\b200 OK\b|^\+?PONG\b",
    "HTTP/1.1 200 OK",
    "200",
    but_not=("200 rows", "HTTP/1.1 502 Bad Gateway"),
)
