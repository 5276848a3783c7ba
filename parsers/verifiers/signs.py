"""The nature of a failure, from small classes of words and shapes that combine, in any language or script."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parsers.verifiers.named_files import FILE
from parsers.wording import Wording

_CANNOT = r"(?:can(?:no|')t|could ?n[o']t|unable to|failed to)"

# What is not there.

_PATH = rf"(?<![\w./-])(?P<path>{FILE})(?![\w/(]|\.\w)"
_FILLER = (
    r"(?:[ :'\"`(=,>-]|\b(?:the|an?|is|was|do|has|been|still|at|or empty|such|found|required|expected|output|input"
    r"|answer"
    r"|results?|report|compressed|file|directory|folder|path|binary|executable|script|artifact|url)\b){0,16}+"
)
_MADE = r"(?:found|created|generated|written|produced|saved|built|present|there|exist(?:s|ing)?)"
_ABSENT = rf"(?:\b(?:missing|absent|non-?existent)|(?:not|n't|\bnever) (?:been |be )?{_MADE})\b"
_THE_SYSTEM_SAYS_SO = Wording(
    r"(?i)no such file|\benoent\b|NoSuchFile|(?:File|Directory|Path)NotFound|kind: NotFound|cannot load such file"
    rf"|{_CANNOT} find (?:the |a part of the )?(?:file|path)\b",
    "open a.csv: no such file or directory",
)
_NAMES_WHAT_IS_ABSENT = (
    Wording(
        r"(?:No such file or directory: b?|Cannot find (?:module|package) |No module named )'(?P<path>[^'\n]{1,300})'",
        "No module named 'a'",
    ),
    Wording(
        rf"(?i)(?:fail\w* (?:to )?assert\w*|not met: \w+) that{_FILLER}{_PATH}\W+exists",
        "Failed asserting that b.csv exists",
        "Not met: Check that out/b.csv exists",
    ),
    Wording(
        rf"(?i){_PATH}{_FILLER}(?:(?:(?:does|did|could|can|is|was) ?)?{_ABSENT}(?! (?!or |at |on disk|after |and "
        rf"|but )['\"`\w])|(?:to|should|must) exist)",
        "a.csv is absent",
    ),
    Wording(
        rf"(?i)(?:{_ABSENT}|{_CANNOT} (?:find|stat|locate|load url)|\bno(?: \w+)? (?:file|directory|output|answer)\b"
        r"|\b(?:there (?:is|was)|found|see|holds|(?:folder|directory|workspace) \w+) no\b|\blooked for)"
        rf"{_FILLER}{_PATH}(?!['\"`]? (?:in(?! the (?:work|folder|dir|sub))|from|is|has)\b|:\d)",
        "Missing output file: /app/out",
    ),
    Wording(
        r"(?<![\w.+-])(?P<path>[\w.+-]{1,80})(?:: command not found| (?:is |was )?not (?:installed|found in PATH))",
        "jq is not installed",
    ),
)
_IS_NO_FILE = Wording(r"\b(?:setting|key|field|column|property|route|endpoint|link to|GET|POST|PUT) \W?$", "GET ")
_CHECKS_EXISTENCE = Wording(
    r"(?i)(?:\[|\btest) -[efsd] |(?:(?<=[._:])|\b(?:file|dir|path)_?)(?:exists?(?:Sync)?|is_?(?:regular)?(?:file"
    r"|dir(?:ectory)?))\b",
    "[ -s /app/a ]",
    "fs.existsSync(out)",
    but_not=("the user exists",),
)
_IS_NOT_A_PLAIN_CHECK = Wording(
    r"(?i)&&|\|\||! |\(!|\bif\b|\band\b|refute|assert_?(?:false|not)|(?:assert |[._])not[\W_]|not_to|(?:be"
    r"|equal)[( _]?fals|expect_false",
    "[ ! -f /app/a ]",
)
_IS_WHAT_WAS_WANTED = Wording(
    r"(?i)^\W*(?:expected\b[\w ]{0,20}:|want|warning: )|^[-+<>] ?\S|\bto (?:throw|raise)|\b(?:ignor|skipp)(?:ed|ing)\b",
    "Expected: ENOENT",
)
_IS_A_FRAME = Wording(
    r"^\W*at \S+ ?\(|^\W*(?:from|at) \S+:\d|\bin (?:test )?file \S+ line \d|^File \"|^\S+:\d+:in ",
    "(from function `assert_file_exists' in file /opt/file.bash, line 118,",
)
_TESTS_AN_ERROR = Wording(
    r"(?i)missing|exist|absent|error|invalid|reject|unknown|remov|delet", "rejects a missing input"
)
NO_SERVICE = Wording(
    rf"(?i)connection[ _]?refused|ECONNREFUSED|\bConnectException|{_CANNOT} (?:establish a new connection|connect to)"
    r"|\bHTTP(?: code| status)?:? 000\b|\b(?:not|nothing(?: is)?|no \w+(?: is)?) listening|n't listening"
    r"|\b(?:server|service|daemon|port)\b[^.,;]{0,30}(?:(?:\bnot|n't|\bnever) (?:running|up|open|reachable|start(?:ed)?"
    r"|c[ao]me up|bec[ao]me ready)|unreachable|is down)\b",
    "nothing is listening on 8080",
)


def missing_in(line: str) -> str:
    """The name of what it says is not there."""
    if re.search(r"asserting that .{1,300} does not exist", line):
        return ""  # It was to be gone.
    first, *others = _NAMES_WHAT_IS_ABSENT
    if found := first.search(line):
        return found["path"]
    if (sign := _THE_SYSTEM_SAYS_SO.search(line)) and (path := _nearest_path(line, sign)):
        return path
    found = next(filter(None, (wording.search(line) for wording in others)), None)
    return found["path"].rstrip(".") if found and not _IS_NO_FILE.search(line[: found.start("path")]) else ""


def is_the_verifiers(path: str) -> bool:
    """One of its own files, or a device that its machine lacks."""
    return path.startswith(("/tests/", "/dev/", "/sys/"))


def _nearest_path(line: str, sign: re.Match[str]) -> str:
    """Not a place in some code, nor a dotted name of a class or a function."""
    paths = [
        found
        for found in re.finditer(
            rf"(?<![\w/.-])(?:\.{{1,2}}(?=/))?{FILE}(?![\w/(]|\.\w|:\d|[:,]? line \d|: \d+:)", line
        )
        if "/" in found[0] or not re.search(r"\.[A-Z]|\.\w{8}", found[0])
    ]
    nearest = min(paths, key=lambda found: max(found.start() - sign.end(), sign.start() - found.end()), default=None)
    return nearest[0].rstrip(".") if nearest else ""


def absent_in(message: str, others: Sequence[str] = (), name: str = "") -> tuple[str, str] | None:
    """What was not there, which a service has no name for, and the line that shows it.

    Of the failure's `others` lines only the system's own words and a failed check count: the rest may be any text.
    """
    if (path := missing_in(message)) or NO_SERVICE.search(message):
        return path, message
    for line in (message, *others):
        if _IS_WHAT_WAS_WANTED.search(line) or _IS_A_FRAME.search(line):
            continue
        if (check := _CHECKS_EXISTENCE.search(line)) and re.search("(?i)assert|expect|fail|true|require", line):
            path = _nearest_path(line[check.end() :], check) or _nearest_path(line.replace(check[0], "("), check)
            if not _IS_NOT_A_PLAIN_CHECK.search(line) and (
                "/" in path or "-" in check[0] or re.search("(?i)file|path|fs|dir", line)
            ):
                return path if "/" in path or re.search(rf"""['" ]{re.escape(path)}['" ]""", line) else "", line
        elif (_THE_SYSTEM_SAYS_SO.search(line) or NO_SERVICE.search(line)) and not _TESTS_AN_ERROR.search(name):
            return missing_in(line), line
    return None


# A program that died.

DIED = Wording(
    r"^(?:panic|fatal error|(?:PHP )?Fatal (?:Python )?error): |\w{4}Sanitizer(?::| has )"
    r"|(?:^\w+|:\d+:) runtime error: |WARNING: DATA RACE"
    r"|(?i:segmentation (?:fault|violation)|\bsegfault|\bbus error|illegal instruction|floating point exception)\b"
    r"|\bSIG(?:SEGV|ABRT|BUS|FPE|ILL)\b|\bsignal:? (?:4|6|8|11|aborted)\b|core dumped|terminate called"
    r"|overflowed its stack"
    r"|stack smashing|double free or|(?:free|malloc)\(\): |== Invalid (?:read|write|free)"
    r"|(?i:\b(?:exit(?:ed)?|return)(?: with)?(?: ?(?:code|status))?|\bstatus)[ :=]{1,3}(?:13[469]|-11|-6)\b",
    "==7==ERROR: AddressSanitizer: heap-buffer-overflow",
    but_not=("cc -fsanitize=address", "exit code 1"),
)

# A measured number against a bar.

_UNIT = r"(?:%|[x×]|[mµun]?s|secs?|seconds|min|[kKMG]i?B|bytes|dB|fps|[rq]ps|(?:req|ops)?/s)(?![A-Za-z])"
_NUMBER = Wording(
    rf"(?<![\w./])(?<!p\()(\d{{1,12}}(?:,\d{{3}})*(?:\.\d+)?)(?: ?({_UNIT})|[LfdM]?(?![\w/]|\.\d))",
    "1,200 ms",
    but_not=("p95", "f1"),
)
_SCALES = {
    **{unit: ("s", scale) for unit, scale in (("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("min", 60))},
    **dict.fromkeys(("sec", "secs", "seconds"), ("s", 1)),
    **{unit: ("bytes", 1000**power) for power, unit in enumerate(("kb", "mb", "gb"), 1)},
}
_HIGHER_IS_BETTER = """accuracy acc score similarity rate wins coverage precision recall f1 iou auc auroc r2 bleu
    rouge psnr ssim ndcg mrr dice correlation speedup quality throughput fps qps rps faster"""
_LOWER_IS_BETTER = """size bytes kb mb memory rss cost loss rmse mse mae mape wer perplexity latency elapsed took
    duration runtime ms seconds slow slower cycles allocations allocs gas p50 p90 p95 p99"""
_HIGHER, _LOWER = frozenset(_HIGHER_IS_BETTER.split()), frozenset(_LOWER_IS_BETTER.split())
_MEASURES = _HIGHER | _LOWER | {"ratio", "percent", "percentage", "threshold", "budget", "fast", "speed"}
_AT_LEAST = frozenset({"min", "minimum", "least", "floor"})
_AT_MOST = frozenset({"max", "maximum", "most", "limit", "limits", "budget", "allowed", "allowance", "cap", "ceiling"})
_BOUNDS = (
    _AT_LEAST
    | _AT_MOST
    | {"required", "need", "needs", "needed", "threshold", "thresholds", "target", "goal", "bar", "cutoff", "sla"}
)
_ORDERS = Wording(
    r"(?<![-=<>])(?:(?<=[\s(:])|^)[<>]=?(?= ?[\d.]+(?![\d.]*>)| [\w(]|\n)|[\w)][<>]=? ?\d+(?![\d.]*[<>])|[≤≥]"
    r"| -[lg][te] |_[LG][TE]\b|_[lg]te?\("
    r"|(?i:(?:less|greater|more|fewer|larger|bigger|smaller|higher|lower|slower|faster|longer)[ _]?(?:than|equal|or)"
    r"|assert_?(?:less|greater)|\b(?:at (?:least|most)|up to|below|above|under|over|exceed\w*|short of)\b"
    r"|\bor (?:better|more|less)\b"
    r"|\btoo (?:slow|large|big|low|high|long)\b|\b(?:threshold|budget|limit)s?\b.{0,80}\b(?:crossed|breached|not met"
    r"|missed)|(?:not|n't|fails? to) (?:meet|reach)\b)",
    "2.8 >= 4.0",
    but_not=("expected: <3> but was: <4>", "a -> 3"),
)
_WANTS_THE_RIGHT_ANSWER = Wording(
    r"(?i)\bf?abs\(|\b(?:tol(?:erance)?|[ar]tol|eps(?:ilon)?|delta"
    r"|diff(?:ers?|erence)?(?!\||(?: of|:) [\d.-]+(?:\)|\n|$))"
    r"|between|mismatch\w*)\b|close[ _]?to|approx|almost"
    r"|\de-\d|(?:[<>]=?|than|least|above) [01](?![\d%]|[.,]\d| ?[a-z]{1,2}\b)"
    r"|\b(?:want|expected):? [\d.]{1,20}+%?(?:,|$| (?!to |or |[<>]))|\b(?:are|is|was|be) (?:rejected|refused|skipped"
    r"|dropped)",
    "abs(a - b) < 0.01",
)
_COUNTS_NOTHING = Wording(
    rf"\A\D*+(?<![\w.])0(?! ?{_UNIT})(?: [a-z<>]|[,)] |\D*$)",
    "0 files under /app",
    but_not=("0.4 is below 0.9", "0 fps"),
)
_LEADS_TO_A_BOUND = Wording(
    r"(?i)(?:[<>≤≥]=?|\b(?:than|or equal(?: to)?|at (?:least|most)|below|above|under|over|exceeds?|limit|budget"
    r"|threshold|m(?:in|ax)imum|needs?(?=\W+\d+\.\d)))(?: of| is)?[ :=<]*\d",
    "0.7, need 0.8",
    but_not=("3 columns, need 4",),
)

_A_COMPARISON = Wording(
    r"(?<![\w.])(\d{1,12}(?:\.\d{1,20})?) +([<>])=? ?(\d{1,12}(?:\.\d{1,20})?)(?![\w.])", "5.3 >= 8"
)
_SAYS_IT_FELL_SHORT = Wording(
    r"(?i)\b(?:below|above|exceed(?:s|ed)|too \w+|not (?:less|greater|mee?t|reach)|short of|fail\w*)\b|[✗✘❌]"
    r"|\d\S{0,3} (?:< [^<>=]{0,12}(?:required|minimum)|> [^<>=]{0,12}(?:limit|allowed|maximum))",
    "too slow",
)


class _Figure(NamedTuple):
    words: set[str]
    """Of its label."""
    value: float
    unit: str
    scale: float
    text: str


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])", text)}


def is_measured(text: str) -> bool:
    return not _MEASURES.isdisjoint(_words(text)) or any(found[2] for found in _NUMBER.finditer(text))


def misses_a_bar(text: str, name: str = "") -> bool:
    """Of a check that is known to have failed."""
    numbers = list(_NUMBER.finditer(text))
    if _WANTS_THE_RIGHT_ANSWER.search(text) or _COUNTS_NOTHING.search(text):
        return False
    if _ORDERS.search(text) and numbers:
        is_labelled = bool(re.search("Expected: [<>]", text))
        return is_labelled or is_measured(f"{name} {text}") or any("." in found[1] for found in numbers)
    if _ORDERS.search(name) and _NUMBER.search(name) and is_measured(name):  # The name states the bar.
        return is_measured(text) or not re.sub(
            r"(?i)\W|assert\w*|expected|but|was|got|true|false|fail\w*|to be", "", text
        )
    return bool(missed_bound(text, name))


def is_one_sided(text: str, name: str) -> bool:
    """It holds one number to another as a bound, whatever they measure. With 0 or 1 it only asks if there is any."""
    values = [float(found[1].replace(",", "")) for found in _NUMBER.finditer(text)]
    if len(values) != 2 or len({0, 1, *values}) != 4 or _WANTS_THE_RIGHT_ANSWER.search(text):
        return False
    is_of_a_sequence = re.search(r"(?i)sort|order|monoton|[ia][ns]c(?:reas|end)|de(?:creas|scend)", f"{name} {text}")
    return bool(_LEADS_TO_A_BOUND.search(re.sub(r"[-=]>|<([\d.]+)>", r" \1", text))) and not is_of_a_sequence


def may_be_a_bar(text: str) -> bool:
    """It orders a number against another, whatever they measure."""
    return bool(_ORDERS.search(text) and _NUMBER.search(text)) and not _WANTS_THE_RIGHT_ANSWER.search(text)


def says_a_bar_was_missed(line: str) -> bool:
    """Of a line that is not known to be a failure's: it says so, or its own numbers do."""
    typed = _A_COMPARISON.search(line)
    is_false = typed and (float(typed[1]) < float(typed[3])) != (typed[2] == "<") and typed[1] != typed[3]
    return bool(missed_bound(line, line) or ((is_false or _SAYS_IT_FELL_SHORT.search(line)) and misses_a_bar(line)))


def missed_bound(text: str, name: str = "") -> str:
    """The words that give a measure and a bound that it is on the wrong side of, in one line or in a few fields."""
    figures, start = [], 0
    for found in _NUMBER.finditer(text):
        label = re.split(r"[\n,;{]", text[start : found.start()][-60:])[-1]
        shown = " ".join(f"{label}{found[0]}".replace('"', "").split()).lstrip("() ")
        unit, scale = _SCALES.get((found[2] or "").lower().replace("ib", "b"), (found[2] or "", 1))
        figures.append(_Figure(_words(label), float(found[1].replace(",", "")), unit, scale, shown))
        start = found.end()
    for place, bound in enumerate(figures):
        if bound.words & _BOUNDS:
            nearby = [*reversed(figures[max(place - 4, 0) : place]), *figures[place + 1 : place + 3]]
            alike = [each for each in nearby if not each.words & _BOUNDS and bound.unit in (each.unit, "")]
            measure = max(alike, key=lambda each: (len(each.words & bound.words), is_measured(each.text)), default=None)
            if measure and _is_beyond(measure, bound, name) and not _is_a_statistic(bound, measure, nearby):
                return f"{measure.text}, {bound.text}"
    return ""


def _is_a_statistic(bound: _Figure, measure: _Figure, nearby: list[_Figure]) -> bool:
    """`min` and `max` may only describe a sample, or be part of another quantity's name."""
    if not (extreme := bound.words & {"min", "max"}):
        return False
    has_both = any(each.unit == bound.unit and each.words == {"min", "max"} - extreme for each in nearby)
    return has_both or bool(bound.words - _BOUNDS - _MEASURES - measure.words)


def _is_beyond(measure: _Figure, bound: _Figure, name: str) -> bool:
    words = measure.words | bound.words | _words(name)
    if not (words & _MEASURES or measure.unit):
        return False
    if bound.words & (_AT_LEAST | _AT_MOST):
        is_a_minimum = bool(bound.words & _AT_LEAST)
    elif words & _HIGHER or words & _LOWER or measure.unit:
        is_a_minimum = not words & _LOWER and "error" not in words and bool(words & _HIGHER or measure.unit in "%x×")
    else:
        return False
    limit = bound.value * bound.scale / measure.scale if bound.unit else bound.value
    return measure.value < limit if is_a_minimum else measure.value > limit


# A judge or a site that failed.

_NO_ANSWER = Wording(
    r"(?i)\b(?:429|50[0234]|529)\b(?!\.\d)|service (?:temporarily )?unavailable|bad gateway|timed? ?out"
    r"|connection ?(?:error|reset)|name resolution|not known|could not resolve|no such host|UnknownHost"
    r"|ENOTFOUND|EAI_AGAIN"
    rf"|ECONNRESET|max retries exceeded|{_CANNOT} (?:download|fetch|reach)|network is unreachable|too many requests",
    "503 Server Error",
    but_not=("404 Not Found",),
)
_AN_API_REFUSED = Wording(
    r"(?i)rate.?limit|overloaded|quota|credit balance|api.?key|authenticat|\b40[123]\b|unauthorized|unavailable"
    r"|(?:request|call) failed|\bAPI\w*Error|InternalServerError|Error code: [45]\d\d|model.?not.?found"
    r"|context.(?:length|window)",
    "Error code: 404",
)
_AN_APIS_BODY = Wording(
    r"""(?i)\b(?:40[0-4]|429|5[0-2]\d)\b.{0,80}\{.{0,40}['"](?:error|type)\\?['"] ?:.{0,300}(?:api.?key|rate.?limit"""
    r"|quota|overloaded|credit|billing|\bmodel|deployment|(?:server|api|authentication|permission|request)_error"
    r"|RESOURCE_EXHAUSTED|UNAVAILABLE)",
    "Error code: 401 - {'error': {'message': 'Incorrect API key provided'}}",
    but_not=('404 {"error": "no such coupon"}',),
)
_ANY_ERROR = Wording(
    r"\w(?:Error|Exception)\b|(?i:\b(?:http|status|code|error|returned)\b\D{0,12}[45]\d\d\b|\b[45]\d\d (?:client|bad"
    r"|not)\b"
    rf"|\b(?:raised|threw|crashed|errored)\b|(?:{_CANNOT} parse|unpars\w+|empty|no|invalid|malformed) (?:\w+ ){{0,2}}"
    r"(?:response|reply|verdict|completion))",
    "HTTP 400",
)
_A_JUDGE = Wording(
    r"(?i)(?<![a-z])(?:judge|llm|grad(?:ing|er) (?:model|api|call|request))(?![a-z])",
    "llm_judge.py",
    but_not=("judgement",),
)
_A_GRADER = Wording(r"(?i)(?<![a-z])(?:grader|evaluator|scorer)(?![a-z])", "[grader]")
_A_MODELS_API = Wording(
    r"(?i)openai|anthropic|litellm|openrouter|gemini|\b(?:gpt|claude)-\w|/chat/completions", "gpt-4o"
)
BY_DEFAULT = Wording(
    r"(?i)\bdefault(?:s|ed|ing)?\b(?! \w+ (?:is|was))|\bfall(?:ing |s )?back\b|\b(?:scor|treat"
    r"|count)ing (?:it )?(?:as )?(?:0|fail)",
    "FAIL (default)",
)
_IS_OF_THE_WORK = Wording(
    r"(?i)/app/|\b(?:solution|submission|candidate|program|your|case \d)|AssertionError|\b(?:GET|PUT|DELETE"
    r"|POST) /(?!v1)",
    "the solution raised",
)
_AN_OUTSIDE_HOST = Wording(
    r"(?:https?://|host=['\"]|(?:ENOTFOUND|EAI_AGAIN|resolve host:|HostException:|lookup) )(?:[\w-]{1,63}\.){1,6}"
    r"(?!(?:local|localhost|internal|test|invalid|svc)\b)[a-z]{2,12}\b(?![.\w-]\w)",
    "for url: https://rates.example.org/get",
    but_not=("http://localhost:8080/a", "http://127.0.0.1/", "http://web:80/", "http://db.internal/"),
)
IS_THE_SANDBOX = Wording(r"localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?i:\bmock)", "http://localhost:80")


def is_outside(message: str, around: str = "") -> bool:
    """`around` is what was printed near it, which may show whom it asked.

    A check that speaks of such things, as of a client that was to retry, is not itself an outage.
    """
    message = message[:2000]
    if re.search(r"(?i)\bassert .* (?:==|in) |\b(?:expect(?:ed)?|should|must|did not)\b", message):
        return False
    body = _AN_APIS_BODY.search(message)  # Its own words may speak of "your" quota.
    is_the_works = body and (
        _IS_OF_THE_WORK.search(message[: body.start()]) or re.search(r"(?i)\b(?:got|want)\b", message)
    )
    if body and not (is_the_works or IS_THE_SANDBOX.search(f"{message} {around}")):
        return True
    if _a_judge_failed(message, around):
        return True
    if not _NO_ANSWER.search(message) or IS_THE_SANDBOX.search(f"{message} {around}"):
        return False
    if not re.search(r"(?i)http|url|connect|curl|request|socket|fetch", message):
        around = ""
    return bool(_AN_OUTSIDE_HOST.search(f"{message} {around}") or _A_JUDGE.search(around) or _A_GRADER.search(around))


def _a_judge_failed(message: str, around: str) -> bool:
    """A grader may be any script, so its error is a judge's only where it then gave a score by default."""
    is_named = _A_JUDGE.search(message) or _A_GRADER.search(message)
    if (is_named or _A_MODELS_API.search(message)) and (_NO_ANSWER.search(message) or _AN_API_REFUSED.search(message)):
        is_a_check = message.startswith("AssertionError") and not is_named and "Error" not in message[15:]
        return not is_a_check and not re.search(r"(?i)\b(?:solution|submission|case \d)", message)
    text = f"{message}\n{around}"
    if (
        not _ANY_ERROR.search(message)
        or _IS_OF_THE_WORK.search(message)
        or IS_THE_SANDBOX.search(text)
        or missing_in(message)
    ):
        return False
    if _A_JUDGE.search(message) or re.match(r"(?:openai|anthropic|litellm)\.", message):
        return True
    is_of_a_request = re.search(r"(?i)http|error code|choices|completion|reply|response", message)
    asks_a_model = _A_JUDGE.search(around) or _A_MODELS_API.search(text)
    return bool(is_of_a_request and (asks_a_model or (_A_GRADER.search(text) and BY_DEFAULT.search(text))))
