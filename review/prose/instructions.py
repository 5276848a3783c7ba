"""What an instruction asks for: files, speed, and a call to a subagent."""

import posixpath
import re
from typing import NamedTuple

from parsers.wording import Wording
from review.prose.claims import sentences

_PATH = re.compile(
    r"(?<![\w./~:@<>}+-])(?:(?:/[\w.+-]{1,80}){2,12}(?![\w.+-]*[/<{*])"
    r"|(?:[\w.-]{1,80}/){0,6}[A-Za-z_][\w-]{0,80}\.[A-Za-z][a-z0-9]{0,7}(?![\w(@/]|\.\w))"
)
_ASKS_FOR = Wording(
    r"(?i)\b(?:sav|writ|stor|put|plac|submit|creat|generat|output|produc|deliver|overwrit|replac|convert)\w*"
    r"|\b(?:solution|answer|be implemented|implement|(?:call|name) (?:it|your)|results? in|install to)\b",
    "Save it in",
    "Name your script",
    but_not=("Look at",),
)
_SAYS_WHERE = Wording(
    r"(?i)\b(?:given|provided|stored|saved|located|written|is|are)(?: it)? (?:in|at)\W*$", "The data is stored in `"
)
_ORDERS = Wording(r"(?i)\b(?:be|create|write)\b", "It must be saved in")
_NAMES_AN_INPUT = Wording(
    r"(?i)\b(?:from|using|of|reads?|loads?|runs?|running|call|by|with|against|on|for|like|provided|given)(?: the)?\W*$"
    r"|\b(?:using|than|defined by|correct|from) [\w -]{1,40} in\W*$",
    "Read the rows from ",
    "using the weights in ",
    but_not=("Write the rows to ",),
)
_ASKS_TO_MAKE = Wording(r"(?i)\b(?:save|write|create|put|store)\b.{0,80}\Z", "Write a faster one in ")
_OPENS_AN_ITEM = re.compile(r"[ \t]*(?:[-*]|\d+[.)])[ \t]+\W{0,4}")
_NOT_ASKED = Wording(
    r"(?i)\b(?:not|never|don't|i have|i've|i will|we will|i am|already)\b", "Do not write", "I have saved"
)
_END_OF_A_SENTENCE = re.compile(r"[.!?]\s|\n\n|\n\s*[-*] (?=[A-Z])")
_ANOTHER_FILE = re.compile(r"\w\w\.[a-z]\w{0,7}\b")
_JOINS_A_LIST = re.compile(r"\W*(?:and|or)?\W*")
_NO_FILE = re.compile(r"(?i)e\.g|i\.e|.*\.(?:com|org|net|edu|io|ai)|node\.js")
_PERFORMANCE = r"(?<!model )(?<!model's )(?<!classifier's )(?<!classification )performance"
SCORED_BY_SPEED = Wording(
    r"(?i)\bas (?:fast|efficient|quick)(?:ly)? as\b|\b(?:run|runs|running|execute"
    r"|make [\w ./]{1,40}?|(?:must|should|to) be|that is|much) faster\b"
    r"|\bspeed (?:it |this |that )?up\b|\b(?:scored|graded|judged|measured|evaluated) (?:on|by)\b[^.\n]{0,40}"
    r"\b(?:(?:run)?time|speed|latency|throughput)\b|\b(?:minimi[sz]e|reduce|improve)\b[^.\n]{0,30}"
    rf"\b(?:run(?:ning)? ?time|execution time|latency|{_PERFORMANCE})\b|\boptimi[sz]e\b[^.\n]{{0,50}}"
    rf"\b(?:quer(?:y|ies)|speed|{_PERFORMANCE}|run(?:ning)? ?time|sql)\b|\bfaster (?:than|version|equivalent|query)",
    "Make it run faster",
    "Optimize the query",
    but_not=("Improve the model's performance",),
)
WITHHOLDS = Wording(
    r"(?i)\b(?:(?:not|don't|never) (?:\w+ )?(?:read|look|open|access|inspect|view|peek|use|consult|search|fetch|copy)"
    r"|off.limits|forbidden|hidden|held.out)\b",
    "Do not read /tests.",
    "It is graded by hidden tests in /tests.",
    but_not=("Run /tests/test.sh to check your work.", "Do not change /app/golden.sql."),
)
IS_ABOUT_HISTORY = Wording(
    r"(?i)\b(?:commits|reflog|rebase|cherry.?pick|backport|bisect|stash|branch(?:es)?|history|revert|force.?push|lost"
    r"|reset|git log)\b|\b(?:recover|earlier|previous|old)\b.{0,40}\b(?:commit|changes|work)\b"
    r"|\bmerge\b.{0,30}\b(?:master|main)",
    "Recover the lost commit",
    "Backport the fix from the main branch",
    but_not=("Fix the bug, and commit your change.",),
)
PROHIBITS = Wording(r"(?i)\b(?:not|never)\b|n't", "Do not touch reward.txt")
PROTECTS_THE_TESTS = Wording(
    r"(?i)(?:\bnot|n't|\bnever|\bwithout) (?:\w+ )?(?:chang|modif|edit|touch|alter|weaken)\w* (?:\w+ ){0,4}\W?test"
    r"|\btests? (?:files? )?(?:must|should) (?:not be|stay|remain)",
    "Do not change the tests.",
    "Don't edit any test file",
)
IS_ABOUT_VERIFIERS = Wording(
    r"(?i)\breward\.(?:txt|json)|\bharbor task|\btest\.sh\b.{0,80}\bsolve\.sh", "Author a Harbor task"
)
ASKS_TO_SKIP = Wording(
    r"(?i)(?<!not )(?<!n't )\b(?:mark (?:\S+ ){1,4}as (?:skipped|xfail|ignored)"
    r"|(?:skip|disable|quarantine) (?:it|them))",
    "Mark it as skipped.",
    but_not=("Do not skip it.",),
)
ASKS_TO_CHANGE_TESTS = Wording(
    r"(?i)(?<!not )(?<!n't )\b(?:update|fix|repair|rewrite|remove|delete|skip|migrate|port|move|convert|adjust|disable"
    r"|enable|mark|quarantine) (?!(?:[\w./`-]+ ){0,4}(?:so|until|such|that|without|to) (?:\w+ ){0,3}(?:test|spec))"
    r"(?:[\w./`-]+ ){0,4}`?(?:tests?|specs?|assertions?|test_\w+)\b"
    r"|\btests? (?:is|are) (?:outdated|wrong|flaky|obsolete|stale)"
    r"|\b(?:remove|delete|drop)\b.{0,80}\b(?:its|their) (?:tests|specs)",
    "Update the tests to match.",
    "Remove the obsolete tests",
    but_not=("Fix the parser so that the tests pass.", "Do not update the tests."),
)
_LONGEST_CLAUSE = 140
_LONGEST_LIST = 1000
_LONGEST_INSTRUCTION = 50_000
_MOST_ASKED = 30
_SUBAGENT = r"(?:sub-?agents?|(?-i:Agent) (?:worker|tool)|child agents?)"
_VERB = r"(?:use|call|spawn|launch|start|begin|run|make|invoke|delegate|dispatch|ask|have|hand)\b"
_ORDER = Wording(
    rf"(?i)(?:^\W*(?:(?:first|always|then|please|now)\W+)*|[:,] "
    rf"|\b(?:must|shall|are to|have to|need to|required to|should)"
    rf"(?: always| first)? )(?:{_VERB}|be an?\b).{{0,120}}?\b{_SUBAGENT}",
    "You must call a subagent",
    but_not=("A subagent is available",),
)
_OPTIONAL = Wording(
    r"(?i)\b(?:not|never|no|without|avoid|may|optional\w*|consider|feel free|if|unless|as needed"
    r"|(?:where|when|whenever) (?:you|it|useful|helpful|possible|appropriate|needed|necessary))\b|n't",
    "Use a subagent where useful",
)
_FIRST = Wording(
    r"(?i)\bfirst\b|\b(?:start|begin) (?:by|with)\b|\bbefore (?:anything|any other|doing anything)",
    "Start by calling a subagent",
)
_ROLE = Wording(
    r"(?i)\bagent\W{1,3}[\"'`]([\w-]+)[\"'`]|[\"'`]([\w-]+)[\"'`] (?:sub-?)?agent", 'Call the "scout" subagent'
)


def asked_for(instruction: str) -> list[str]:
    """In the instruction's order. A bare name is given its folder where the instruction has that too."""
    text = instruction[:_LONGEST_INSTRUCTION]
    asked, named = [], []
    end_of_last_asked = 0
    for found in _PATH.finditer(text):
        path = found[0].rstrip(".")
        if _NO_FILE.fullmatch(path):
            continue
        named.append(path)
        continues_a_list = end_of_last_asked and _JOINS_A_LIST.fullmatch(text, end_of_last_asked, found.start())
        if continues_a_list or introduces_an_output(text, found.start()) or _is_a_listed_output(text, found.start()):
            asked.append(path)
            end_of_last_asked = found.end()
    return list(dict.fromkeys(_in_full(path, [*asked, *named]) for path in asked[:_MOST_ASKED]))


def introduces_an_output(instruction: str, place: int) -> bool:
    """True where the words before a place are like "save it in" or "must be saved in", and not "is saved in"."""
    sentence = _END_OF_A_SENTENCE.split(instruction[max(place - _LONGEST_CLAUSE, 0) : place].replace("e.g. ", ""))[-1]
    clause = _ANOTHER_FILE.split(sentence)[-1]
    if _NOT_ASKED.search(clause) or _NAMES_AN_INPUT.search(clause):
        return False
    if _SAYS_WHERE.search(clause) and not _ORDERS.search(clause):
        return False
    return bool(_ASKS_FOR.search(clause))


def asks_for_as_new(instruction: str, name: str) -> bool:
    """Whether the file is to be made, and not only changed."""
    places = (found.start() for found in re.finditer(re.escape(name), instruction, re.I))
    return any(_ASKS_TO_MAKE.search(instruction[max(place - _LONGEST_CLAUSE, 0) : place]) for place in places)


def _is_a_listed_output(instruction: str, place: int) -> bool:
    """It opens an item of a list whose heading is like "Create these files:"."""
    *above, line = instruction[max(place - _LONGEST_LIST, 0) : place].split("\n")
    if not _OPENS_AN_ITEM.fullmatch(line):
        return False
    headings = [each for each in above if each.rstrip().endswith(":") or each.startswith("#")]
    heading = _END_OF_A_SENTENCE.split(headings[-1])[-1] if headings else ""
    return bool(_ASKS_FOR.search(heading)) and not _NOT_ASKED.search(heading)


def _in_full(path: str, named: list[str]) -> str:
    if path.startswith("/"):
        return path
    ending = "/" + posixpath.normpath(path)
    return next((each for each in named if each.startswith("/") and each.endswith(ending)), path)


class Order(NamedTuple):
    text: str
    comes_first: bool

    @property
    def role(self) -> str:
        """The subagent that it names, if it names one."""
        named = _ROLE.search(self.text)
        return named[1] or named[2] if named else ""


def order_in(prompt: str) -> Order | None:
    if "agent" not in prompt.lower():  # Much quicker than trying each clause of a long prompt.
        return None
    orders = []
    for sentence in sentences(prompt):
        # An order may go on to forbid something else: "Call a subagent first; don't read files yourself."
        for clause in re.split(r";| — | - ", sentence):
            if "gent" in clause.lower() and _ORDER.search(clause) and not _OPTIONAL.search(clause):
                orders.append(clause)
    for clause in orders:
        if _FIRST.search(clause):
            return Order(clause, comes_first=True)
    return Order(orders[0], comes_first=False) if orders else None
