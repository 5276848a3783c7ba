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
    Wording(
        r"(?:can't open file|cannot (?:access|stat|open)|[Cc]annot find module|cannot open file) '([^'\n]{1,300})'",
        "Cannot find module 'b'",
    ),
    Wording(rf"(?<![\w./-])({FILE})'?: [Nn]o such file or directory", "cat: /app/a: No such file or directory"),
    Wording(
        rf"(?<![\w./-])({FILE})['\"`]? (?:file |directory )?{_ABSENT}",
        "out.json file was not created",
        but_not=("out.json is missing a key", "a.py not found in the listing"),
    ),
    Wording(
        rf"(?i:{_ABSENT}|missing(?: \w+)? file|could not find)(?: at| in|:)? ['\"`]?(/[\w./+-]{{1,300}}\w)",
        "Missing output file: /app/out",
    ),
    Wording(
        rf"(?i:\b(?:no|missing)(?: \w+){{0,2}} (?:file|directory|output|answer)(?: found)?(?: at| in|:)?|missing:?"
        rf"|not found:) ({FILE})(?<!\.)(?:\.?$| *[(;,])",
        "No answer file at /app/a.txt",
        "missing: out.csv",
        but_not=("no header in the file /app/a.csv is wrong",),
    ),
    Wording(
        r"(?:ENOENT: no such file or directory, \w+|Cannot find package) '([^'\n]{1,300})'", "Cannot find package 'b'"
    ),
    Wording(
        rf"(?:NoSuchFileException:|FileNotFoundException:|Failed to load url|cannot load such file --) ({FILE})",
        "Failed to load url ./a.js",
    ),
    Wording(r"No module named '([\w.]{1,200})'", "No module named 'tally'"),
    Wording(
        r"([\w.+-]{1,80})(?:: command not found| (?:is |was )?not (?:installed|found in PATH))", "jq is not installed"
    ),
)
NO_SERVICE = Wording(
    r"Connection ?[Rr]efused|Failed to (?:establish a new connection|connect to)|Couldn't connect to server"
    r"|ECONNREFUSED|connect: connection refused|\bHTTP(?: code| status)?:? 000\b",
    "ConnectionRefusedError",
)
FAILED_TO_BUILD = Wording(
    r"(?i)\b(?:compil\w+|build) (?:failed(?! in \d| with an exception)|error)|(?:failed to|could not) (?:compile"
    r"|build|import)\b",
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
    r"|\btoo (?:slow|large|big|low)\b|Expected: [<>]=? (?![01]\b(?!\.))|\d%? ?[<>]=? (?:the )?(?:required|threshold"
    r"|limit|minimum"
    r"|maximum)"
    r"|\d\w{0,2}%? (?:is )?(?:below|above|exceeds) (?:the )?(?:[a-z]+ ){0,2}\d|\btime limit exceeded\b",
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
    r"(?i)warning|\bretrying\b|^\s*(?:W: |debconf: |\+ |Get:|Setting up|Unpacking|Selecting|Preparing)",
    "Unpacking libgpg-error0",
)

COULD_NOT_FETCH = Wording(
    r"^E: |^curl: \((?:6|28|35|56)\)(?!.*(?:localhost|127\.0))|Temporary failure (?:resolving|in name)"
    r"|\b(?:EAI_AGAIN|ENOTFOUND)\b|^npm (?:error|ERR!) (?:network|code (?:E5\d\d|ETIMEDOUT|ECONNRESET))"
    r"|Could not find a version|Could not transfer artifact"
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
DOES_NOT_COMPILE = Wording(
    r"^(?:\[ERROR\] |e: (?:file://)?)?[\w./+-]{1,300}\.(?!go:|py:|exs:)[A-Za-z]{1,6}"
    r"(?:[:(]\[?|: \()\d{1,7}(?:[:,] ?\d+)?[)\]]?"
    r"(?:(?::| -) (?:fatal |syntax )?[Ee]rror\b(?!.*(?:XCTAssert|has failed))|(?<=\]) \S)"
    r"|^[\w./+-]{1,300}\.go:\d+:\d+: |^e: \S+\.kts?:|^error: \S+\.\w+:\d+:\d+: |^error(?:\[E\d+\]: |: (?:expected"
    r"|unexpected|mismatched|cannot"
    r"|this file))"
    r"|\bundefined reference to |^\*\* \((?:Compile|Syntax|TokenMissing)Error\)|^(?:PHP )?Parse error: "
    r"|^\S+: line \d+: syntax error|^syntax error at \S+ line |: ERROR: (?:Expected|Unexpected) ",
    "src/a.c:3:9: error: expected ';'",
    "[ERROR] /app/src/Fare.java:[7,16] cannot find symbol",
    "src/a.ts(3,9): error TS2322: Type 'string' is not assignable",
    "./a.go:3:25: undefined: x",
    "error[E0425]: cannot find value",
    but_not=("src/a.c:3:9: warning: unused", "a_test.go:9: got 1; want 2", "error: test failed, to rerun pass"),
)
ONLY_SUMS_UP = Wording(
    r"(?i)\bexit(?:ed with| status| code)?:? \(?(?:code:? )?\d+\)?\W*$|^make(?:\[\d+\])?: \*\*\*|^npm (?:ERR!|error) "
    r"|^\W*(?:(?:fail(?:ed|ure)?|error|result)\W+)?(?:(?:some|the|one or more|\d+) )?(?:\w+ )?"
    r"(?:tests?|checks?|task|build|verification|validation)(?:\(s\))? (?:have )?(?:failed|did not pass)"
    r"(?:\W*$|, to rerun| with an exception| in \d|: \d)|there (?:are|were) (?:test failures|failing tests)"
    r"|^FAIL\w*:? (?:install|set-?up)\w*$|^error: could not compile |compilation error :",
    "FAIL: Tests failed (exit code: 4)",
    "error: test failed, to rerun pass '--lib'",
    but_not=("FAIL: 41 words", "check failed: the header is wrong"),
)
IS_ABOUT_THE_WHOLE_RUN = Wording(
    r"(?i)^(?:(?:all|some|the|final|overall|unit|\d+) )*(?:(?:tests?|checks?|task|build|results?|verdict|status|overall"
    r"|summary|verification|verifier|validation|suite|reward|score|outcome|grade)\b ?)+"
    r"(?:(?:have |has )?(?:passed|failed|complete\w*|succe\w+)\b.*|[!.]?)$|^(?:not|to|with)\b|^\d+ \w+ (?:pass|fail)ed"
    r"|^\S+\.(?:test|spec)\.\w+(?: \(.*\))?$",
    "Tests failed (exit code: 1)",
    "Overall result",
    "to open the port",
    but_not=("test 3", "results are sorted"),
)
TIMED_OUT = Wording(
    r"(?i)\btimed out after \d|\btime limit exceeded\b|\bTLE\b|\btimeout (?:after|expired)",
    "it timed out after 30 seconds",
)
RUNNER_STOPPED_IT = Wording(
    r"(?i)\btest timed out (?:after|in) \d|Exceeded timeout of \d|Timeout of \d+ms exceeded|Failed: Timeout (?:\(?>|>)"
    r"|TestTimedOutException|^Timeout$",
    "panic: test timed out after 10m0s",
    "Failed: Timeout >30.0s",
)
SAYS_IT_DIFFERS = Wording(
    r"(?i)\bexpected\b.{1,200}\b(?:got|found|but|received|actual)\b|\bgot\b.{1,200}\b(?:want|expected)|\bmismatch\b"
    r"(?!\W+0)"
    r"|\b(?:wrong|incorrect) (?:answer|output|result)|\bdoes ?n[o']t match\b|^Files .{1,300} differ$| differ: (?:byte"
    r"|char) "
    r"|^incorrect\W*$|\b(?:verdict|grade|judge?ment)\W{1,4}(?:incorrect|wrong|fail|reject)",
    "expected 42 rows, found 41",
    "Wrong answer",
    but_not=("as expected",),
)
IS_A_CHECK = Wording(
    r"(?i)assert|\bexpect|(?-i:\bFAIL)|\b(?:test|check|validation|verification)\b.{0,60}\bfailed|verdict"
    r"|[\u2717\u2718\u274c]|\b(?:got|want(?:ed)?|mismatch\w*|differs?|wrong|incorrect"
    r"|should|must)\b"
    r"|does ?n[o']t match|\bnot (?:equal|sorted|valid)\b|^[-+]\S",
    "FAIL: 41 words",
    but_not=("KeyError: 'rows'",),
)
_NO_ANSWER = (
    r"\b(?:429|50[0234]|529)\b(?!\.\d)|service (?:temporarily )?unavailable|bad gateway|timed? ?out|connection ?"
    r"(?:error|reset)"
    r"|name resolution|not known|could not resolve|no such host|ENOTFOUND|EAI_AGAIN|ECONNRESET|max retries exceeded"
    r"|(?:could not|failed to|unable to) (?:download|fetch|reach)|network is unreachable|too many requests"
)
GOT_NO_ANSWER = Wording(rf"(?i){_NO_ANSWER}", "503 Server Error", but_not=("404 Not Found",))
A_JUDGE_FAILED = Wording(
    r"(?i)^(?=.*(?:\b(?:judge|grader|grading (?:model|api)|llm)(?:\b|_)|openai|anthropic|litellm|openrouter|gemini))"
    rf".*(?:{_NO_ANSWER}|rate.?limit|overloaded|quota|credit balance|api.?key|authenticat|\b40[123]\b|unauthorized"
    r"|(?:request|call) failed|APIConnectionError|InternalServerError|unavailable)",
    "judge request failed: HTTP Error 503",
    "KeyError: 'OPENAI_API_KEY'",
    but_not=("the judge gave 2 of 5", "503 rows are missing"),
)
AN_OUTSIDE_HOST = Wording(
    r"(?:https?://|host=['\"]|(?:ENOTFOUND|EAI_AGAIN|resolve host:|lookup) )(?:[\w-]{1,63}\.){1,6}"
    r"(?!(?:local|localhost|internal|test|invalid|svc)\b)[a-z]{2,12}\b(?![.\w-]\w)",
    "for url: https://rates.example.org/get",
    but_not=("http://localhost:8080/a", "http://127.0.0.1/", "http://web:80/", "http://db.internal/"),
)
IS_THE_SANDBOX = Wording(r"localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?i:\bmock)", "http://localhost:80")
NAMES_A_JUDGE = Wording(r"(?i)(?<![a-z])(?:judge|grader)(?![a-z])", "/tests/llm_judge.py", but_not=("judgement",))
HAS_ONE_BOUND = Wording(
    r"(?i)\d\S{0,8} [<>]=? \d|\b(?:limit|threshold|budget|minimum|maximum|at least|at most|(?:less|greater|more) than"
    r"|below|under|above|over|exceeds?)\b\D{0,12}\d|\b(?:expected|need(?:ed)?|required?|want):? [<>]",
    "p95 = 212ms (limit 200ms)",
    but_not=("expected 4, got 3",),
)
STATES_ITS_BOUND = Wording(
    r"(?i)(?<![\w.])(?P<value>\d{1,12}(?:\.\d+)?) ?(?P<unit>[a-z%]{0,5}),? \(?(?:(?P<least>required|minimum|min|need"
    r"(?:ed)?)"
    r"|limit|maximum|max|budget)[:= ]{1,3}(?P<bound>\d{1,12}(?:\.\d+)?) ?(?P=unit)(?![a-z.\d])",
    "speedup: 1.3x (required: 2.0x)",
    but_not=("took 900ms (limit 2s)",),
)
THE_SCRIPT_BROKE = Wording(
    r"/tests/\S+: (?:line \d+: \$'\\r'|Permission denied|\S+ bad interpreter|cannot execute)|^fixture '\w+' not found"
    r"|Executable doesn't exist at \S+ms-playwright|No space left on device|ENOSPC",
    "bash: /tests/test.sh: Permission denied",
    "OSError: [Errno 28] No space left on device",
)
REFUSES_AN_OPTION = Wording(
    r"(?i)(?:unknown|unrecognized|unexpected|invalid|bad|no such) (?:option|argument|flag)s?:? \W?-"
    r"|flag provided but not defined",
    "CACError: Unknown option `--verbose`",
)
NAMES_A_RUNNER = Wording(
    r"(?i)node_modules/(?:\.bin/)?(?:vitest|jest|mocha|@?playwright)|usage: (?:pytest|py\.test|__main__\.py|cargo"
    r"|go test|mvn|jest)"
    r"|^(?:pytest|node|jest|vitest|mocha): ",
    "usage: pytest [options]",
)
NO_RUNNER = Wording(
    r"(?<![\w./+-])(?:jest|vitest|mocha|npx|npm|node|yarn|pnpm|cargo|go|mvn|gradle|bats|rspec|bundle|dotnet|ctest"
    r"|phpunit|mix)"
    r": (?:command )?not found$|^No test(?:s| files) found\b",
    "test.sh: line 4: cargo: command not found",
)


def missing_in(message: str) -> str:
    """The name of what it says is not there."""
    return next((found[1] for wording in _NAMES_WHAT_IS_MISSING if (found := wording.search(message))), "")
