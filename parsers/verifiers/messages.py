"""What an error's message says in words, whichever runner or program printed it."""

from parsers.verifiers.named_files import FILE
from parsers.wording import Wording

BREAKS_A_CALLER = (
    "SyntaxError",
    "IndentationError",
    "ImportError",
    "NameError",
    "RecursionError",
    "NotImplementedError",
)

_ABSENT = r"(?:does ?n[o']t exist|(?:was |is )?not (?:found(?! in)|created|generated|present)|(?:is )?missing(?! \w))"
_NAMES_WHAT_IS_MISSING = (
    Wording(r"No such file or directory: b?'([^'\n]{1,300})'", "[Errno 2] No such file or directory: 'a.csv'"),
    Wording(r"(?:can't open file|[Cc]annot find module|cannot open file) '([^'\n]{1,300})'", "Cannot find module 'b'"),
    Wording(rf"(?<![\w./-])({FILE})'?: No such file or directory", "cat: /app/a: No such file or directory"),
    Wording(
        rf"(?<![\w./-])({FILE})['\"`]? (?:file |directory )?{_ABSENT}",
        "out.json file was not created",
        but_not=("out.json is missing a key", "a.py not found in the listing"),
    ),
    Wording(
        rf"(?i:{_ABSENT}|missing(?: \w+)? file|could not find)(?: at| in|:)? ['\"`]?(/[\w./+-]{{1,300}}\w)",
        "Missing output file: /app/out",
    ),
    Wording(r"No module named '([\w.]{1,200})'", "No module named 'tally'"),
    Wording(
        r"([\w.+-]{1,80})(?:: command not found| (?:is |was )?not (?:installed|found in PATH))", "jq is not installed"
    ),
)
NO_SERVICE = Wording(
    r"Connection ?[Rr]efused|Failed to (?:establish a new connection|connect to)|Couldn't connect to server",
    "ConnectionRefusedError",
)
FAILED_TO_BUILD = Wording(
    r"(?i)\b(?:compil\w+|build) (?:failed|error)|(?:failed to|could not) (?:compile|build|import)\b",
    "Compilation failed",
    "could not import the module",
)
OPENS_AS_AN_ERROR = Wording(
    r"^(?:(?:ERROR|Error|error|fatal)(?::| in )|[\w.]+(?:Error|Exception): )", "fatal: no input", but_not=("0 errors",)
)
QUOTES_A_CRASH = Wording(
    r"Traceback \(most recent|\b(?!Assertion)[A-Z]\w+Error: |Segmentation fault|:\d+: (?:fatal )?error: ",
    "it printed KeyError: 'a'",
    but_not=("AssertionError: too few",),
)
WAS_MISUSED = Wording(
    r"unexpected keyword|positional argument|(?:module '\w+'|(?<!'NoneType)' object) has no attribute",
    "module 'tally' has no attribute 'count'",
    but_not=("'NoneType' object has no attribute 'group'",),
)
MISSED_A_BAR = Wording(
    r"(?i)\b(?:below|under|above|over|exceed\w*|than) (?:the )?(?:required|threshold|limit|minimum|maximum|target)"
    r"|\btoo (?:slow|large|big|low)\b|^Expected: [<>]",
    "recall 0.7 is below the required 0.8",
)

REPORTS_AN_ERROR = Wording(
    r"^E: |\b(?:error|ERROR|Error|fatal|FATAL|panic)(?:\[\w+\])?(?::| in )|\b\w{1,60}(?:Error|Exception): "
    r"|: (?:command )?not found|No such file or directory|Permission denied|Segmentation fault|core dumped"
    r"|undefined reference|Connection refused|Could not resolve|Temporary failure|^curl: \(\d+\)|\b[Ff]ailed to \w"
    r"|\bFAIL(?:ED)?\b[:! ]+\S|^not ok \d|panicked at|^Killed$|^\W{0,3}[\u2717\u274c] ",
    "error[E0425]: cannot find value",
    "FAIL: 41 words",
    but_not=("no errors",),
)
IS_NO_ERROR = Wording(
    r"(?i)warning|^\s*(?:W: |debconf: |\+ |Get:|Setting up|Unpacking|Selecting|Preparing)", "Unpacking libgpg-error0"
)

COULD_NOT_FETCH = Wording(
    r"^E: |^curl: \((?:6|28|35|56)\)(?!.*(?:localhost|127\.0))|Temporary failure (?:resolving|in name)"
    r"|\b(?:EAI_AGAIN|ENOTFOUND)\b|^npm (?:error|ERR!) network|Could not find a version|Could not transfer artifact"
    r"|dial tcp.{0,200}(?:i/o timeout|no such host)|^error: failed to (?:get|download|fetch) ",
    "curl: (6) Could not resolve host: a.test",
    but_not=("curl: (28) Failed to connect to localhost",),
)
NO_PROGRAM = Wording(r"(?<![\w.+-])([\w.+-]++): (?:command )?not found$", "test.sh: line 2: bc: command not found")
NO_INTERPRETER = Wording(
    r"(?m)^.{0,200}\b(?:uv|python3?|pip3?): (?:command )?not found.{0,200}$"
    r"|^ *(?:(?:error:|\xd7) (?:Failed to (?:download|fetch|install|prepare)|Request failed|No solution found)"
    r"|Caused by: |Current directory does not exist).{0,200}$",
    "sh: 1: python3: not found",
    "error: Failed to download a wheel",
)
IS_INSTALLING = Wording(
    r"(?i)^\s*(?:(?:Get|Hit|Ign):\d+|Reading package lists|Setting up(?= \S+ \()|Unpacking|Preparing to unpack"
    r"|Fetched \d+|Processing triggers|Collecting(?= \w)|Downloading|Installing|Building wheel"
    r"|Resolved \d+ packages?|\d+% \[\w+|Prepared \d+ packages?|Creating virtual environment)\b"
    r"|^[\u2800-\u28ff] (?:\S+==\S|Preparing packages)|^\S+ +-{10,} [\d.]+ [KM]?i?B/",
    "15% [41 libicu72 1,2 MB/9,3 MB]",
    "botocore   ------------ 8.75 MiB/13.33 MiB",
    "Setting up curl (8.5) ...",
    but_not=("Setting up the fixtures",),
)
SAYS_WHAT_IS_WRONG = Wording(
    r"(?i)\b(?:want(?:ed)?|got|expected|unexpected|error|fail\w*|mismatch|should|must|not equal)\b",
    "Fee(3) = 6, want 9",
    but_not=("loading the table",),
)


def missing_in(message: str) -> str:
    """The name of what it says is not there."""
    return next((found[1] for wording in _NAMES_WHAT_IS_MISSING if (found := wording.search(message))), "")
