"""What an error's message says in words, whichever runner or program printed it."""

from parsers.wording import Wording

BREAKS_A_CALLER = (
    "SyntaxError",
    "IndentationError",
    "ImportError",
    "NameError",
    "RecursionError",
    "NotImplementedError",
    "ReferenceError",
    "NoSuchMethodError",
    "UndefinedFunctionError",
    "FunctionClauseError",
    "UndefVarError",
    "StackOverflowError",
    "SystemStackError",
)

FAILED_TO_BUILD = Wording(
    r"(?i)\b(?:compil\w+|build) (?:failed(?! in \d| with an exception)|error)|(?:failed to|could not) (?:compile"
    r"|build|import)\b|\b(?:module|source code|script) could not be parsed",
    "The module could not be parsed",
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
    r"(?i)warning|(?-i:\bWARN\b(?! \d)|\[W[:\] ]|^W\d{4} |: W )|\[warn\]|\bretrying\b"
    r"|^\s*(?:W: |debconf: |\+ |Get:|Setting up|Unpacking|Selecting|Preparing)",
    "Unpacking libgpg-error0",
)

COULD_NOT_FETCH = Wording(
    r"^E: |^curl: \((?:6|28|35|56)\)(?!.*(?:localhost|127\.0))|Temporary failure (?:resolving|in name)"
    r"|\b(?:EAI_AGAIN|ENOTFOUND)\b|^npm (?:error|ERR!) (?:network|code (?:E5\d\d|ETIMEDOUT|ECONNRESET))"
    r"|Could not find a version|Could not transfer artifact"
    r"|(?i:(?:unable to|failed to|could ?n[o']t|cannot) (?:load|fetch|download|access|retrieve|reach|update)\b.{0,60}"
    r"\b(?:index|registry|repository|packages?|specs|metadata)\b.{0,60}https://(?!localhost|127\.))"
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
    r"|char) ",
    "expected 42 rows, found 41",
    "Wrong answer",
    but_not=("as expected",),
)
ONLY_A_VERDICT = Wording(
    r"(?i)^incorrect\W*$|\b(?:verdict|grade|judge?ment)\W{1,4}(?:incorrect|wrong|fail|reject)", "Verdict: WRONG"
)
A_CHECK_PASSED = Wording(
    r"^(?:\[[\w :./-]{1,30}\] |\d{1,4}[.)] )?\W{0,3}(?:PASS|OK\b|ok\b|[✓✔✅])"
    r"|^(?!\W*(?i:expected|got|want|actual|received|not ok|fail|error|[\w.]*(?:error|exception):))(?:(?!FAIL"
    r"|[✗✘❌]).){1,200}?"
    r"(?:\.\.\. ?(?i:ok|pass(?:ed)?|yes)|(?::|\s\s|->|\|) ?\[?(?:OK|PASS(?:ED)?)|\s[✓✔✅])(?!\w|:? ?\d+(?:$"
    r"|[,/ ]))(?!.*FAIL)",
    "[3/4] boundary ..... OK (saw TypeError: x)",
    but_not=("Expected: OK", "FAIL status: OK"),
)
IS_A_CHECK = Wording(
    r"(?i)assert|\bexpect|(?-i:\bFAIL)|\b(?:test|check|validation|verification)\b.{0,60}\bfailed|verdict"
    r"|[\u2717\u2718\u274c]|\b(?:got|want(?:ed)?|mismatch\w*|differs?|wrong|incorrect"
    r"|should|must)\b"
    r"|does ?n[o']t match|\bnot (?:equal|sorted|valid)\b|^[-+]\S",
    "FAIL: 41 words",
    but_not=("KeyError: 'rows'",),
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
