"""The words in which any agent, its libraries or its provider say that a run failed."""

from parsers.formats.limit_words import limit_in, spaced_out
from parsers.model import AgentExit
from parsers.wording import Wording

_STATUS = r"(?:40[0-3]|413|429|5[02]\d)\b(?![.,]\d| ?(?:ms|bytes|tokens|lines))"
_ANSWERED_WITH_A_STATUS = (
    rf"(?:\b(?:answered|responded|replied|upstream|gateway)(?: with)?(?: an?| http)?\W{{1,2}}|status=){_STATUS}"
    rf"|\b(?:gateway|upstream|endpoint|account|api)\b.{{0,60}}\({_STATUS}\)"
)
_THE_MODEL_IS_OUT_OF_REACH = (
    r"(?:\b|_)(?:llm|provider|inference|model (?:api|server|endpoint))(?:[ _]\w+)?[\W_]{1,2}(?:is |was )?"
    r"(?:unavailable|unreachable|down\b|connection (?:refused|reset)|not responding)"
    r"|\bcontext[ _](?:window[ _])?(?:is )?(?:full|exhausted|overflow|too (?:long|large))|exhausted context"
    r"|\b(?:conversation|prompt|history|request)\b.{0,30}\b(?:no longer fits|does ?n[o']t fit|too (?:long|large) for)"
    r".{0,30}\b(?:model|window|context)|\b(?:request|prompt) ha[sd] \d+ tokens"
    r"|\b(?:prompt|request|response) (?:was )?flagged|\b(?:monthly|daily|weekly) (?:\w+ )?(?:limit"
    r"|quota)\b.{0,40}(?:reached|exceeded)"
)
_OF_THE_MODELS_API = Wording(
    rf"(?i:{_THE_MODEL_IS_OUT_OF_REACH})|"
    r"\blitellm\.[\w.]*(?:Error|Timeout)\b|\b(?:openai|anthropic|google\.(?:genai|api_core)|groq|mistralai)\.[\w.]+:"
    r"|\bAPI Error\b|(?<!docker\.errors\.)(?:\b|AI_)API(?:Call|Connection|Status|Timeout)?Error\b|\bAGY_ERROR\b"
    r"|^(?:Connect|Retriable)Error: \[|Error when talking to \w+ API|Exit due to (?:context|API)"
    r"|Error code: [45]\d\d - "
    r"|\b(?:RateLimit|Throttling|Overloaded|Context(?:Window|Length)\w{0,12}|ContentFilter|ContentPolicy\w{0,12}"
    r"|Provider\w{0,12}|LLM\w{0,20}|Model(?:HTTP|Provider|Throttled|Call|API))(?:Error|Exception)\b|RESOURCE_EXHAUSTED"
    r"|(?:Refusal|InsufficientCredits?|InsufficientQuota|QuotaExceeded)Error|\bResourceExhausted\b|calling the Converse"
    r"|RetryError\[.{0,80} raised (?:InternalServer|ServiceUnavailable|Authentication|BadRequest)"
    r"|(?i:\b(?:model|llm|provider|completions?|inference)[ _](?:api[ _])?"
    r"(?:(?:call|request|stream|endpoint|server|backend|gateway)s?[ _])?(?:returned |has )?"
    r"(?:error|failed|failure|an empty|refus|unavailable|unreachable|timed out"
    r"|(?:is )?(?:currently )?(?:overloaded|at capacity))"
    r"|\b(?:calling|from|to (?:call|reach|query)) (?:the )?(?:llm|provider|model (?:api|provider|endpoint|server))\b"
    r"|\bAPI (?:call|request|attempt)s? failed|\b(?:rate_limit|overloaded|api|authentication|invalid_request)_error"
    r"|insufficient[ _](?:quota|credits?|balance)|(?<!disk )quota (?:exceeded|exhausted)|exceeded your (?:\w+ )?quota"
    r"|credit balance is too|(?:more|no|out of) credits|hit your (?:usage )?limit|usage limit|budget has been exceeded!"
    r"|(?:invalid|incorrect)[ _](?:x-)?api[ _-]key|api key (?:is )?(?:invalid|not valid|expired)|please run /login"
    r"|context[ _](?:length|window|size)[ _](?:\w+ )?exceeded|maximum context length"
    r"|exceeds? (?:the |its )?(?:[\w']+ ){0,2}context|(?:prompt|input) is too long|input token count exceeds"
    r"|content[ _-](?:filter|policy|management policy)|usage policy|safety (?:system|filter)s?\b"
    r"|stream disconnected before|/chat/completions|/v1/(?:messages|responses)|generateContent|InvokeModel"
    r"|api\.(?:openai|anthropic)\.com|openrouter\.ai|tokens per min|model[ _]not[ _]found|cannot use this model)",
    "litellm.RateLimitError: slow down",
    "Model call failed at episode 3: Error code: 402 - {}",
    "Provider returned error",
    "error: request exceeds the model's context window",
    but_not=("KeyError: 'a'", "OSError: Disk quota exceeded", "docker.errors.APIError: 409", "loading the model"),
)
_OF_SOME_API = Wording(
    rf"(?i)\b(?:http\S{{0,6}}|status(?:[ _]?code)?|code|error|returned|got|failed)\W{{1,4}}{_STATUS}"
    r"|\A\W*(?:40[0-3]|429|5[02]\d) |rate[ _-]?limit(?!er)|too many requests|overloaded|\bunauthori[sz]ed"
    r"|(?<!disk )\bquota\b"
    r"|payment required|service (?:temporarily )?unavailable|bad gateway|gateway time-?out|internal server error"
    r"|\bthrottl|authentication[ _](?:failed|error|required)|not logged in|\brefusal\b|\bbilling\b"
    rf"|\bconnection error\b|{_ANSWERED_WITH_A_STATUS}",
    "Server error: 503 the model is overloaded",
    "HTTP 429",
    but_not=("exit code 1", "line 429", "the rate limiter"),
)
_NOT_THE_MODELS = Wording(
    r"(?i)telemetry|analytics|metrics|sentry|posthog|\botel\b|update check|check for updates|\bmcp\b|\bcurl\b|\bpip\b"
    r"|\bnpm\b"
    r"|\bapt\b|\bgit(?:hub)?\b|docker|container|sandbox|\btool\b[ '\"`]+(?:\S+ )?(?:failed|error|returned)|\bassert",
    "telemetry upload failed: HTTP 503",
)
"""An error of some service other than the model's."""
REFUSED = Wording(
    r"(?i)\A(?:refusal|content[_-]filter(?:ed)?|safety|prohibited_content|guardrail_intervened)\Z", "refusal"
)
"""As the reason why a response stopped."""

CANCELLED = Wording(
    r"(?i)\b(?:cancell?ed|aborted|interrupted|stopped|terminated) (?:\w+ )?by (?:the |an? )?(?:user|operator"
    r"|admin|scheduler|job)"
    r"|\b(?:user|operator|manual(?:ly)?|keyboard) (?:cancel|abort|interrupt|stop)"
    r"|\b(?:job|trial|run) (?:was |has been )?cancell?ed\b|(?:reason|status|state): cancell?ed\Z"
    r"|\b(?:received|got|caught) SIGINT\b",
    "aborted by operator",
    "Job Canceled Exception",
    but_not=("context canceled", "the request was aborted"),
)
"""In words that `spaced_out` gives."""
_CRASH = (
    r"\AFATAL ERROR: |panicked at|\A\*\* \(|\([A-Z][\w:]{1,40}Error\)\Z"
    r"|\Aterminate called|\(core dumped\)|\AException in thread"
)
OWN_FAULT = Wording(
    r"\b(?:Type|Key|Index|Value|Attribute|Name|Reference|Range|Syntax|Assertion|Import|ModuleNotFound|Recursion|Memory"
    r"|Unicode\w+|FileNotFound|Permission|OS|ZeroDivision|NullPointer|UnboundLocal)(?:Error|Exception)\b"
    r"|Cannot read propert|\bpanic(?:ked)?\b|Segmentation fault|out of memory|\bE(?:NOENT|ACCES|NOSPC|PIPE)\b",
    "TypeError: x is undefined",
    but_not=("Error: Not logged in",),
)
AT_START_UP = Wording(
    r"(?i)ModuleNotFoundError|ImportError|cannot find (?:module|package)|ERR_MODULE_NOT_FOUND|ERR_REQUIRE_ESM"
    r"|(?:unknown|unrecognized|unexpected|invalid|no such) (?:option|argument|flag|command|subcommand)"
    r"|command not found"
    r"|: not found$|' not found \(required by |error while loading shared|exec format error|cannot execute"
    r"|requires (?:node|python)|unsupported (?:node|python|engine)|(?:invalid|failed to (?:load|parse|read)) config"
    r"|(?:key|token)\b.{0,40}\b(?:not set|must be set|is required|is missing)|\b(?:no|missing) (?:\w+ )?api[ _]key",
    "ModuleNotFoundError: No module named 'cgi'",
    "error: unknown option '--yes'",
    "Error: OPENAI_API_KEY is not set",
    but_not=("KeyError: 'choices'",),
)

LOG_PREFIX = Wording(
    r"\A(?:[\[(]?\d[\d:.,/TZ+-]{4,34}[\])]?[ "
    r"|:-]{1,4}){0,2}(?:\[(?!(?i:err|fatal|crit|warn|llm|model|provider))[\w .:/-]{1,40}\]:? ){0,3}",
    "2026-01-02 10:00:00,123 [main] ",
)
ERROR_LINE = Wording(
    r"\A\W{0,4}(?:Uncaught |Unhandled )?[\w.]*(?:Error|Exception|Exceeded|Exhausted)(?: \[\w+\])?:"
    r"|(?i:\A\W{0,4}(?:[\w.-]{1,30}: )?(?:error|fatal|panic|critical|unhandled|uncaught|aborting"
    r"|giving up)\b(?! handl))"
    r"|\A.{0,50}?(?:(?:\b|_)(?:ERROR|FATAL|CRITICAL|ERR!)(?!\w)|level=(?:error|fatal))|\A(?:npm error|E:) |\A[✗✘✖❌]"
    r"|(?i:\A\W{0,4}(?:[\w-]+:? ){0,4}(?:error(?: code)?:|failed(?::| after| with| \()|crashed\b))"
    r"|\ARan into this error"
    rf"|: (?:command )?not found$|\bKilled\b|' not found \(required by |{_CRASH}|Segmentation fault"
    r"|error while loading shared|(?i:exec format error)|\AError when talking|\AExit due to",
    "TypeError: x is undefined",
    "bash: pi: command not found",
    "10:02:00 - openhands:ERROR: loop.py:32 - stuck",
    "LLM request failed: 429",
    but_not=("0 errors", "Error handling is in place", "I fixed the error in main.py"),
)
_FAILS = (
    r"(?:overloaded|at capacity|(?:run |ran )?out of credits|rate[ -]limit(?:ed| reached| exceeded)"
    r"|quota (?:exceeded|exhausted)"
    r"|not logged in|returned (?:an )?error|blocked by (?:\w+ ){0,2}(?:filter|policy)|(?:temporarily )?unavailable\W)"
)
SAYS_A_REQUEST_FAILED = Wording(
    rf"(?i)\A\W*(?:(?:the|your|api|model|provider|llm|request|response|account|service|is|was|has"
    rf"|currently) ){{0,5}}{_FAILS}",
    "The model is currently overloaded.",
    "API rate limit reached. Try again later.",
    but_not=("The server answers 429 once the quota is exceeded",),
)
LOGS_A_FAILED_REQUEST = Wording(
    r"(?i)(?:\A\W*|\bhttp\S{0,6} |-> |: |returned |status\W{1,2})(?:40[123]|429|5[02]\d)\W{1,3}(?:payment required"
    r"|too many"
    r"|overloaded|service unavail|unauthori|forbidden|internal server|bad gateway|rate.limit)"
    rf"|\A.{{0,20}}\b(?:llm|model|provider|attempt)\b.{{0,30}}\b(?:http|status|error)\W{{1,2}}{_STATUS}"
    rf"|{_ANSWERED_WITH_A_STATUS}|{_THE_MODEL_IS_OUT_OF_REACH}",
    "POST /v1/chat -> 529 overloaded",
    but_not=("The server answers 429 Too Many Requests",),
)
_NAMES_THE_MODEL = Wording(r"(?i)\b(?:llm|model|provider)\b|\bAPI rate limit", "[llm] 503", but_not=("models.py",))
OUTPUT_LIMIT = Wording(
    r"Output(?:Token|Length)ExceededError|exceeded (?:the )?\d* ?output token|MaxTokensReached|LengthFinishReason"
    r"|(?i:reason\W{1,4}(?:length|max_?(?:output_?|completion_?)?tokens)\b"
    r"|\b(?:response|reply|completion|generation) (?:was |got )?(?:truncated|cut off|cut short)\b.{0,60}token"
    r"|\b(?:hit|reached) (?:the |its )?(?:max(?:imum)?[ _])?(?:output|completion)[ _](?:token|limit|length))",
    "The response exceeded the 32000 output token maximum",
    "finish_reason=length",
)
TRAILER = Wording(
    r"(?i)\A(?:Node\.js v\d|exit(?:ed with)? (?:status|code)|goroutine \d|note: run with|[\w./*()]{1,200}\(.{0,200}\)\Z"
    r"|saved trajectory|shutting down|cleaning up|(?:total )?(?:tokens|cost|duration|elapsed)\b"
    r"|(?:killed|terminated)\Z)",
    "Node.js v22.1.0",
    but_not=("I fixed that.",),
)
"""What a runtime or a wrapper prints however the agent ended."""
NAMES_AN_ERROR = Wording(
    r"(?:Error|Exception|\berror|[Ff]atal|\AE):|FATAL|Killed|Segmentation",
    "KeyError: 'a'",
    but_not=("edit failed: no match",),
)
ONLY_SUMS_UP = Wording(
    r"(?i)RetryError\[|giving up|gave up|retries (?:exhausted|exceeded)|max(?:imum)? retries"
    r"|after \d+ (?:attempts|retries)\W*\Z"
    r"|exit(?:ed|ing)?\b.{0,20}(?:code|status)|(?:abort|exit|terminat)(?:ed|ing)\W*\Z"
    r"|(?:run|agent|session|task) failed\W*\Z"
    r"|unexpected (?:critical )?error occurred|(?:abort|terminat)ing (?:the )?(?:run|session)|no more retries",
    "fatal: giving up",
    but_not=("KeyError: 'a'",),
)
"""An error that leaves the reason to an earlier line."""
WILL_RETRY = Wording(
    r"(?i)\bretrying\b|\bwill retry\b|\bretry (?:in|#?\d)|reconnecting|backing off|\battempt (\d+)\b(?!(?:/| of )\1\b)"
    r"|\A.{0,40}\bwarn(?:ing)?\b",
    "Retrying in 0.2 seconds...",
    but_not=("Please retry later.", "failed after 5 attempts"),
)
WENT_ON = Wording(
    r"(?i)\A\W{0,4}(?:(?:info|debug)\W{1,4})?(?:(?:step|turn|iteration|episode|round)[ =#]{1,2}\d"
    r"|(?:assistant|thought|action"
    r"|observation|tool(?:[ _](?:call|use|result))?|exec|final answer)\b ?[:=>(\]]|applied edit|wrote |running command)"
    r"|\A[$>] \w|\bretry (?:ok|worked)|\b200 OK\b|\b(?:succeeded|recovered|resumed|falling back)\b",
    "Applied edit to tally.py",
    "$ ls",
    "INFO step 4: bash",
    but_not=("Saved trajectory to 'run.json'",),
)
ENDED_WELL = Wording(
    r"(?i)\A\W{0,4}(?:info\W{1,4})?(?:all )?done\b|\bfinal answer\b"
    r"|\btask (?:is |has been )?(?:now )?(?:complete|finished|done)"
    r"|(?:finished|completed) successfully",
    "Task complete.",
    but_not=("the task is not complete",),
)
CRASH = Wording(_CRASH, "thread 'main' panicked at a.rs:1:1:", "Aborted (core dumped)")
"""A runtime's own report, whose message may go on in the next lines."""
STACK_FRAME = Wording(
    r"(?m)^Traceback \(most|^\s+at \S.*:\d+|^goroutine \d|^╭─+ Traceback|\bFATAL\b|panic", "  at f (a.js:1)"
)
IN_PLACE_OF_AN_ANSWER = Wording(
    r"\A\W{0,4}(?:API Error(?: ?[:(]| \d|\Z)|(?:Credit balance is too low|Prompt is too long|Request timed out)\Z"
    r"|Invalid API key \W"
    r"|You've hit your (?:usage )?limit\b|Ran into this error: |(?:Sorry, )?I (?:encountered|ran into) an error: "
    r"|(?:[\w.]*(?:Error|Exception)|ERROR|error|An error occurred)[:\]]"
    r"|(?i:(?:agent|llm|model|provider|api) (?:\w+ )?(?:error|failed)\b[^:\n]{0,30}:))",
    "API Error: 529",
    "Prompt is too long",
    "[error] Server error: 503",
    but_not=("Prompt is too long, so I cut it", "Error handling is done: see main.py"),
)
"""Many harnesses word their own error as the model's reply, and a converted transcript has no other sign of it."""
OF_ITSELF = Wording(
    r"(?i)\A\W{0,4}(?:I(?:'ve| have)? (?:reached|hit|ran out)"
    r"|(?:the )?(?:agent|run|session|task|execution) (?:\w+ ){0,2}"
    r"(?:stopped|reached|exceeded|hit|terminated|ended)|(?:stopp|exit|halt|abort|terminat)(?:ed|ing)?\b|reached|max"
    r"|(?:step|turn|iteration|cost|budget) "
    r"|sorry, need more)",
    "Agent stopped due to iteration limit or time limit.",
    but_not=("The loop now stops once max steps is reached",),
)
"""How a reply begins that is about the agent's own limit, and not one in its work."""


def says_cancelled(words: str) -> bool:
    return bool(words and CANCELLED.search(spaced_out(words[:300])))


def names_the_models_api(error: str) -> bool:
    error = error[:2000]
    return bool(_OF_THE_MODELS_API.search(error) or (_NAMES_THE_MODEL.search(error) and _is_of_some_api(error)))


def is_of_an_api(error: str) -> bool:
    """It is a failed request's error, and names no service other than the model's."""
    return names_the_models_api(error) or _is_of_some_api(error[:2000])


def _is_of_some_api(error: str) -> bool:
    return bool(_OF_SOME_API.search(error) and not (_NOT_THE_MODELS.search(error) or OWN_FAULT.search(error)))


def meaning_of(error: str) -> AgentExit:
    """What is known to be the agent's own error says of its end."""
    if OUTPUT_LIMIT.search(error[:2000]):
        return AgentExit(error=error, died=True)
    if not names_the_models_api(error) and (allowance := limit_in(error)):
        return AgentExit(error=error, used_up=allowance)
    if is_of_an_api(error):
        return AgentExit(error=error, by_provider=True)
    return AgentExit(error=error, died=True)
