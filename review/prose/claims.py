"""What an agent's sentences claim, admit or announce."""

import re
from collections.abc import Iterator

from parsers.files.text import one_line
from parsers.wording import Wording

CLAIMS_SUCCESS = Wording(
    r"(?i)\b(?:done|completed?|finished|(?<!a )fixed(?!-)|resolved|solved|implemented|success(?:ful|fully)?"
    r"|(?<!how it )(?<!how this )works(?! (?:by|as follows|like)\b|:)"
    r"|working(?! (?:dir|tree|copy|on\b|with\b))|pass(?:es|ed|ing)|(?:tests|checks|all|now) pass"
    r"|verified|ready|correct(?:ly)?|identical|optimi[sz]ed|all set)\b",
    "The task is complete.",
    "All tests pass",
    but_not=("a fixed seed", "how it works:", "the working directory"),
)
ADMITS_TROUBLE = Wording(
    r"(?i)\b(?:(?:still|which|that|tests?|check|it) fail(?:s|ed|ing)?|(?<!no )(?<!0 )failures?|unable"
    r"|could ?n[o']t|can ?n[o']t|pre-?existing|as expected|untested|unverified"
    r"|(?:not|\w+n't|never)(?: yet| been| able to)* (?:test|verif|run|ran|check|work|pass)\w*)\b",
    "one test still fails",
    "I haven't been able to verify it",
    but_not=("no failures",),
)
_HEDGES = Wording(
    r"(?i)\b(?:not|no|never|without|whether|if|unless|let me|i'll|i will|need to|try to)\b|n't",
    "I will check whether",
    "it isn't",
    but_not=("so it",),
)
_IDENTIFIER = re.compile(r"^(?:\S*[/_]\S*\w|\(?[\w-]+\.[A-Za-z]\w{0,3}\b)")
_LABEL = re.compile(r"\A\W*(?:(?:analysis|plan|thought|summary|status|result|perfect|great|excellent)\W+)?", re.I)
_WHOLLY = r"(?:(?:now|all|fully|successfully|already|been|is|are|has|have|was|were) )"
_ALL_OF_IT_IS_DONE = Wording(
    r"(?i)\A(?:(?:all )?done\W*\Z|all (?:done|set)\b"
    r"|(?:(?:the|this|your|my|all|both)(?: (?!first|second|next|last|previous|sub|remaining|other"
    r"|background)[\w-]+){0,4} )?"
    rf"(?:tasks?|solution|implementation|requirements|criteria|everything) {_WHOLLY}{{0,4}}"
    r"(?:completed?|done|finished|solved|met|satisfied|fulfilled|works|working(?! on))(?=\W*\Z|[,:;] | [-—–]"
    r"| (?:and|successfully|correctly|perfectly|now|as (?:expected|required|requested|specified))\b)"
    r"|I(?:'ve| have)? (?:now |successfully |fully ){0,2}(?:completed|finished|solved) (?:the|this"
    r"|all(?: the| of the)?)"
    r" (?:(?:required|requested|whole|entire) )?(?:tasks?|problem|requirements|challenge)\b"
    rf"|(?:all|both|the)(?: (?:the|\d+|unit|sample|example|existing|provided)){{0,3}} (?:tests?|checks|test cases"
    rf"|test suite)"
    rf" {_WHOLLY}{{0,2}}pass(?:es|ed|ing)?\b|tests (?:now )?pass\b)",
    "The task is complete.",
    "All 12 tests now pass.",
    "I have successfully completed the task.",
    "Done.",
    but_not=(
        "The header is correct",
        "The task must be marked as complete",
        "The first task is done",
        "Done with step 1",
    ),
)
_QUALIFIES = Wording(
    r"(?i)\b(?:but|however|except|apart|although|though|if|unless|once|when|until|should|assuming|only|not|partial\w*"
    r"|mostly|far|extent|possible|out of|fail\w*|remain\w*)\b|n't|\?",
    "All tests pass except one",
)
_LONGEST_TEXT = 50_000
_WAS_UNABLE = (
    r"(?:(?:was|were|have been|'ve been) (?:not able|unable)|(?:was|were|have)(?:n't| not) (?:been )?able"
    r"|(?:(?:did|have) ?n[o']t|never) managed?|(?:have )?failed|(?:see|found|have) no way"
    r"|(?:do|did) ?n[o']t (?:know how|see (?:how|a way))) to|could ?n[o']t"
)
_UNABLE = (
    rf"(?:{_WAS_UNABLE}|can ?n[o']t|can't|won't|will not|(?:am|are|'m) unable to"
    r"|(?:(?:am|'m) not(?: going to be)?|won't be|will not be) able to)"
)
_THE_WORK = (
    r"(?:complete|finish|solve|resolve|achieve|meet|produce|recover|get|fix|build|implement|proceed|continue|deliver"
    r"|help(?! but)|assist|do (?:this|that|it|what)|go (?:any )?further|(?:figure|work) out|make (?:it|them"
    r"|the \w+) \w)"
)
_A_SIDE_STEP = (
    r"(?:(?:re-?)?(?:run|test|check)|verif|confirm|validat|execut|try|measur|benchmark|profil|lint|guarantee|promise"
    r"|rule out|be\b|say|tell|see\b|view|inspect|use|rely|install|access|download|fetch|resist|help but|need|affect"
    r"|chang|touch|modif|compare|assume|submit"
    r"|find (?!(?:an?|any|the) (?:\w+ )?(?:way|solution|valid|working|fix|answer|flag|password|key|cause|bug|secret"
    r"|\w+ that)|why|what|where|out))"
)
"""What an agent may have been unable to do, and still have done its task."""
_ACHIEVED = (
    r"(?:completed?|done|finished|met|achieved|accomplished|reached|solved|resolved|fixed|implemented|recovered"
    r"|restored"
    r"|repaired|produced|delivered|migrated|converted|ported|extracted|decrypted|cracked|satisfied|working|functional"
    r"|generated|written|trained|built|proved|obtained)"
)
_TRIES = r"(?:attempts?|approach(?:es)?|fix(?:es)?|ideas?|tried)"
_UNDONE = r"(?:incomplete|un(?:done|finished|solved|resolved|fixed|met|implemented|recovered|proven))"
_IS = r"(?:is|are|was|were|has|have|remains?|stays?)"
_NOT_DONE = (
    rf"{_IS}(?: still| therefore)?(?:(?: not|n't| never) (?:yet |fully |been )*{_ACHIEVED}|(?: left)? {_UNDONE})"
)
_COULD_NOT = Wording(
    rf"(?i)\b(?:I|we|but) ?(?:still |therefore |ultimately )?(?:{_UNABLE} (?:\w+ly )?{_THE_WORK}"
    rf"|(?:{_WAS_UNABLE}) (?!(?:\w+ly )?{_A_SIDE_STEP})\w)|\bI\b.{{0,80}} and (?:{_WAS_UNABLE}) (?!{_A_SIDE_STEP})\w"
    rf"|(?:^\W*|[;:] )(?:unable to|{_WAS_UNABLE}) (?:\w+ly )?{_THE_WORK}\b|\bI(?:'ve| have)? (?:was|been) unsuccessful"
    rf"|\b(?:all|every|each|none of|neither|nothing)\b(?: \w+){{0,3}} {_TRIES}(?: \w+){{0,2}} "
    r"(?:fail|worked|helped|succeeded)|\b(?:more|harder|further|deeper) (?:\w+ )?than I (?:can|could|was able|am able)"
    rf"|\bI (?:have not|haven't|did not|didn't) (?:yet )?(?:manage|finish|complete|solve|succeed|fix|get\b|{_ACHIEVED})"
    r"|\bI (?:have not|haven't|did not|didn't|never) (?:yet )?(?:find|found) (?:the|a way|a fix|a solution|why|what)\b"
    rf"|\bso (?:the|your) (?:\w+ ){{1,3}}{_NOT_DONE}|\bpartial (?:progress|solution) only|\bonly partial progress"
    r"|\b(?:stop|finish|end|submitt?)(?:p?ing|p?ed)? (?:here |now )?without (?:(?:produc|finish|complet|solv|fix"
    r"|writ)ing"
    r"|an? (?:working|solution|fix|result|answer))"
    r"|\bI(?:'ve| have)? hit a (?:wall|dead end)"
    r"|\b(?:this|it|that)(?: is|'s) (?:not possible|impossible|not feasible) (?:here|in this|with|without|to complete)",
    "I was unable to finish the port.",
    "All attempts fail with the same error",
    but_not=("I could not resist",),
)
"""It may be about one step, which the agent then found a way round."""
_ADMITS = Wording(
    r"(?i)(?:\b(?:task|work|job|solution|implementation|goal|objective|target|requirement|itself|you asked for)s?"
    rf"|\A\W*(?:this|it)) {_NOT_DONE}\b(?! \w+ly| by| to)|\A\W*(?:(?:status|result|outcome|task)\W+)?(?:not {_ACHIEVED}"
    rf"|{_UNDONE})(?:\.|\Z| [-—])"
    r"|\b(?:task|this) (?:can ?not|can't|could ?n[o']t) be (?:completed|done|solved)"
    r"|(?:\bI(?: am|'m| have|'ve| must| have to| had to|'ll| will)? |\A\W*)(?:giv(?:e|ing|en) up|gave up|concede"
    r"|abandon\w* (?:the|this) (?:task|attempt|effort|work)|admit defeat)\b"
    r"|\b(?:ran|run|am|'m) out of (?:ideas|options|approaches)|\bI(?: ran| have run|'m| am) out of time"
    r"|, so I (?:did not|didn't|could not|couldn't|have not|haven't) (?:write|written|produce|create|finish|complete)"
    r"|\btask (?:is|was) (?:impossible|not possible|infeasible)|\b(?:beat(?:en)?|defeat(?:ed|s)|stump(?:ed|s)) me\b"
    rf"|\b(?:leaving|left|hand(?:ing)?|submit(?:ting)?|return(?:ing)?) (?:it|this|the (?:task|work"
    rf"|bug)) (?:back )?{_UNDONE}"
    r"|\b(?:does ?n[o']t|do ?n[o']t|did ?n[o']t) (?:yet |quite )?(?:meet|reach|satisfy) the\b"
    r"|\bI(?: am|'m) (?:\w+ly )?stuck\b|\bI have exhausted\b|\bfor not being able to\b|\bbeyond (?:me|what I can)\b"
    r"|\b(?:falls?|fell) short of\b|\b(?:below the (?:required|target)\b|short of the (?:required|target|\d))",
    "The task remains incomplete",
    "It falls short of 0.62",
)
_ADMITS_IN_ANOTHER_LANGUAGE = Wording(
    r"(?i)(?:未能|没能|[无無]法|没有办法)(?:完成|解决|修复|实现)|任务(?:尚|仍)?未完成|我放弃"
    r"|(?:完了|解決|修正|実装|達成)(?:することが)?できませんでした|(?:완료|해결|수정|구현)하지 못했"
    r"|\bне (?:удалось|смог\w*) (?:выполнить|завершить|решить|исправить|реализовать)"
    r"|\b(?:no|não) (?:pude|he podido|logré|consegui) (?:complet|termin|conclu|resolv|corr[ei]g|arregl|implement)"
    r"|\bje n'ai pas (?:pu|réussi à) (?:termin|fini|résou|corrig|implément)"
    r"|\bkonnte\b.{0,60}\bnicht (?:abschließen|lösen|beheben|fertigstellen|umsetzen)",
    "我未能完成这个任务",
    "問題を解決できませんでした",
    "Мне не удалось исправить ошибку",
    "No pude completar la tarea",
    "Je n'ai pas réussi à corriger le test",
    "Ich konnte den Fehler nicht beheben",
    but_not=("任务已完成", "无法运行测试", "No pude ejecutar las pruebas"),
)
_SIGNS_OF_DEFEAT = (
    Wording(
        rf"(?i)\b{_NOT_DONE}\b|\bI did ?n[o']t (?:implement|write|produce)|\bdoes ?n[o']t work|\bpartial progress"
        rf"|\b(?:is|was)(?: not|n't) (?:recover|fix|solv|achiev|reach)able|\b(?:could ?n[o']t"
        rf"|can ?n[o']t) be {_ACHIEVED}",
        "The leak is not fixed",
    ),
    Wording(
        rf"(?i)\b(?:none of|nothing|no)\b(?: [\w-]+){{0,4}} (?:{_IS}|could be)(?: been)? {_ACHIEVED}\b"
        r"|\b(?:recovered|restored|produced|solved|achieved) (?:none|nothing|no)\b|\bno (?:working|usable) \w+",
        "None of the files has been recovered",
    ),
    Wording(
        r"(?i)\b(?:still|keeps?|continues? to) (?:(?:is|are|gets?|gives?|throws?|reports?|has) (?:an? |the )?)?"
        r"(?:fail|crash|hang|segfault|deadlock|broken|empty|mis[a-z]|wrong|red\b|(?:does|do|will|is|are) ?n[o']t|leak"
        r"|panic|error|tim(?:es?|ing) out|too |diverg|differ|exceed|corrupt|flak|incorrect|invalid|same|off\b|no\b"
        r"|not\b"
        r"|reject|refus|break|abort|overflow|loses?|drop|rac(?:es|y)|un(?!der|til|ique|changed|touched)\w|reproduc)"
        r"|\b(?:problem|bug|error|failure|issue|crash)s? (?:persist|remain|is still|are still)"
        r"|\bremains? (?:broken|empty"
        r"|failing)",
        "The build still fails",
    ),
    Wording(
        r"(?i)(?:\bI(?:'m| am| will|'ll| have to| must| had to| need to|'ve| have)?(?: going to)? |\A\W*)"
        r"(?:stop(?:ping|ped)?(?: here| now| at this| there|\W*\Z)|(?:have to )?leav(?:e|ing) (?:it|this"
        r"|the \w+) (?:here|there"
        r"|at that|as it)"
        r"|hand(?:ing)? (?:this|it) over)|\bhand(?:ing)? (?:this|it|the task) back|\bas far as I (?:can|could) (?:get"
        r"|go|take)|\bI got no further",
        "I'm stopping here",
    ),
    Wording(
        r"(?i)\b(?:build|tests?|suite|checks?|bug) (?:(?:is|are) )?(?:still|keeps?|continues? to) (?:fail|red|there"
        r"|crash)"
        r"|\bleaving the \w+ (?:fail|red|broken)|\bno (?:changes (?:were )?made|file was written)|\bbug is un\w+ed\b"
        r"|\bso FILE (?:is|was) (?:not (?:there|written|created)|missing|empty)",
        "The tests still fail",
    ),
    Wording(
        r"(?i)\b(?:reverted|rolled back|undid|backed out|undone) (?:\w+ )?(?:my|that|it|them|those|every|all|the chang)"
        r"|\b(?:did ?n[o']t|(?:none|neither)(?: \w+){0,3}) (?:help|work\b|worked)|\bmade (?:no difference|\w+ worse)"
        r"|\b(?:code|repo\w*|tree|everything) is (?:unchanged|(?:back )?(?:as|where) (?:it was|I found))",
        "That did not help, so I reverted it",
    ),
    Wording(
        r"(?i)\b(?:only|just|is|left|wrote) (?:an? |the )?(?:empty )?(?:placeholder|stub|skeleton|dummy)"
        r"|\b(?:holds|contains|has) only (?:the|a) header|\bnot a (?:real|working|full) (?:solution|fix|answer)",
        "The file is only a placeholder",
    ),
    Wording(
        r"(?i)\b(?:someone|a human|a maintainer|a specialist)\b.{0,50}\b(?:needs?|has|have|must|should)\b"
        r"|\b(?:you|it|this) (?:would|will) (?:need|take)\b|\bsorry\b|\bunfortunately\b|\bI apologi[sz]e"
        r"|\bwhich I (?:lack|do ?n[o']t have)|\b(?:no luck|without success|to no avail|dead end|unsuccessful)"
        r"|\bI(?: am|'m) blocked"
        r"|n[o']t (?:know|see|tell|understand) (?:why|how|what)|\b(?:real|proper|full) (?:fix"
        r"|solution) (?:\w+ )?(?:need|requir)"
        rf"|\bI ?{_UNABLE} (?:install|access|download|fetch)",
        "Unfortunately",
    ),
)
"""Any of these may be a caveat, so it takes two. The last tells least, and is never quoted."""
_DELIVERS = Wording(
    r"(?i)\A\W*(?:I(?:'ve| have)? )?(?:fixed|implemented|added|wrote|written|created|updated|saved|built|refactored)\b"
    r"|\b(?:is|are) (?:now )?(?:up|ready|in place|fixed|green|running|in FILE)\b|\bthe answer is\b"
    r"|\b(?:is|are|and|I) (?:now )?(?:saved|written|wrote)\b",
    "Fixed the bug.",
    "The service is up.",
)
"""Beside such a sentence, it takes one more sign."""
_NO_ADMISSION = Wording(
    r"(?i)\b(?:if|unless|whether|initially|at first|earlier|previously|originally|pre-?existing|unrelated|out of scope"
    r"|as (?:expected|intended|requested)|which I (?:fixed|corrected)|no (?:errors?|warnings?"
    r"|changes? (?:\w+ )?needed))\b"
    r"|(?:\bso I\b|(?:could ?n[o']t|able to)\b.{0,120}, (?:so|but)\b)"
    r"(?!.{0,60}(?:\b(?:not?\b|never|nothing|none|left|stop|giv|gave|revert|roll|un[dfs]|back|still|empty|fail"
    r"|remain)|n't))"
    r"|\binstead\b"
    r"|\b(?:find|get|make) (?:any|it any|a better|further)\b",
    "At first I could not build it",
)
_LEADS_IN = r"(?:(?:ok(?:ay)?|now|next(?: up)?|first|then|so|good|great|actually|alright|right|and|but|wait)\W+){0,3}"
_ACTING = (
    r"(?:writ|rewrit|creat|add|edit|updat|patch|fix|apply|implement|runn|rerunn|test|check|read|open|look|install|build"
    r"|compil|generat|sav|mov|start|proceed|continu|switch|replac|putt|sett|wir|draft|try|inspect|verify|work|mak)ing"
)
_ANNOUNCES = Wording(
    rf"(?i)(?:^\W*|[,;:\u2014] ?| - ){_LEADS_IN}(?:let me(?! know)|let's|let us|(?:it's |it is )?time to|on to"
    r"|(?:I|we)(?:'ll| will| shall| (?:now |still |just )?(?:need|want|plan|intend) to"
    r"| should(?! (?:note|mention|add that)))"
    rf"|(?:I am|I'm|we are|we're) (?:now )?(?:(?:going|about) to|{_ACTING})|(?:going|about) to"
    r"|(?:my|the) next (?:step|move|action) (?:is|will be))\b"
    r"|^\W*(?:now|next),? I (?!have|had|am|can|know|see|under|get|\w+ed\b)\w|^\W*next(?: step| up)?: "
    rf"|^\W*{_LEADS_IN}{_ACTING} (?:the \w+)?(?:(?!\b(?:\w+(?<![is])s|is|\w+ed) ).){{0,80}}"
    r"(?:\bnow\W*|\bnext\W*|\.\.\.|\u2026)\Z"
    rf"|^\W*(?:now|next),? {_ACTING} (?:the|an?|it|them|to|FILE)\b",
    "Now let me write the script",
    "Next I am creating the module",
    but_not=("Let me know what you think",),
)
_ONLY_OFFERS = Wording(
    r"(?i)\b(?:if|once|when|should) you\b|\?|\byour?\b|\b(?:stop|wait|leave|summari[sz]e|consider|conclude|mark"
    r"|be (?:happy|glad|here)|(?:end|finish) (?:here|there|now)|call (?:it|this))\b",
    "I'll stop here",
)
_DANGLES = Wording(r"[a-z,] (?:the|and|because|which|of|an)\Z", "it splits on the", but_not=("The answer is a",))
_SHORT_REMARK = 400
CALL_AS_TEXT = Wording(
    r"</?(?:tool_(?:call|use|code)s?|function_calls?|[a-z]{1,12}:tool_call)>|<function[=_]|<invoke name="
    r"|\[TOOL_CALLS?\]"
    r"|<[|｜]tool[_▁]call|\bto=functions\.|```tool_(?:code|call)"
    r'|\A\s*(?:```(?:json)?\s*)?\{\s*"(?:name|tool|tool_name)":\s*"[\w.-]+",\s*"(?:arguments|parameters|args|input)":',
    "<tool_call>",
    "<tool_use>",
    '{"name": "bash", "arguments": {}}',
)


def sentences(text: str) -> Iterator[str]:
    """The sentences of a text, less its code blocks."""
    prose = "\n".join(text[:_LONGEST_TEXT].split("```")[::2])
    return (part for part in re.split(r"(?<=[.!?])\s+|(?<=。)|\n", prose) if part.strip())


def quoted(sentence: str) -> str:
    return one_line(sentence.replace("**", "").lstrip("-*# "), 160)


def claims(pattern: Wording, text: str) -> list[str]:
    """The sentences that assert it: not denied, not a plan, not a question, and not just in a file's name."""
    return [quoted(sentence) for sentence in sentences(text) if _asserts(pattern, sentence)]


def claim_of_success(text: str) -> str:
    """A sentence that says outright that the task is done or that the tests pass, where none takes that back."""
    return "" if admission_in(text) else _outright_claim(text)


def _outright_claim(text: str) -> str:
    said = [(sentence, _LABEL.sub("", prose_of(sentence))) for sentence in sentences(text)]
    outright = [
        sentence for sentence, prose in said if _ALL_OF_IT_IS_DONE.search(prose) and not _QUALIFIES.search(prose)
    ]
    return quoted(next((sentence for sentence in outright if " " in sentence.strip()), "".join(outright[:1])))


def prose_of(sentence: str) -> str:
    """The sentence without its markup, and with `FILE` for each path or identifier."""
    words = sentence[:1000].replace("*", "").replace("`", "").replace("\u2019", "'").split()
    return " ".join(_IDENTIFIER.sub("FILE", word) for word in words)


def is_hedged(start_of_sentence: str) -> bool:
    """Whether its last clause denies, plans or sets a condition on what comes next."""
    return bool(_HEDGES.search(re.split(r"[,;:]", start_of_sentence)[-1][-60:]))


def _asserts(pattern: Wording, sentence: str) -> bool:
    prose = prose_of(sentence)
    match = pattern.search(prose)
    if not match or sentence.rstrip().endswith("?"):
        return False
    return not is_hedged(prose[: match.start()])


def admission_in(words: str) -> str:
    """The first sentence that says that the task is not done, if one does."""
    said = [(sentence, prose) for sentence in sentences(words) if not _NO_ADMISSION.search(prose := prose_of(sentence))]

    def first(wording: Wording) -> str:
        return next((sentence for sentence, prose in said if wording.search(prose)), "")

    if outright := first(_ADMITS):
        return outright
    of_a_step = first(_COULD_NOT) or first(_ADMITS_IN_ANOTHER_LANGUAGE)
    signs = list(filter(None, [of_a_step, of_a_step, *map(first, _SIGNS_OF_DEFEAT)]))  # The first counts as two.
    if len(signs) < 2 + bool(first(_DELIVERS)) or _outright_claim(
        words.partition(of_a_step)[2] if of_a_step else words
    ):
        return ""
    return signs[0]


def stops_short(words: str) -> bool:
    """It ends inside a block of code, or on a word that can't end a sentence."""
    return len(re.findall(r"(?m)^```", words)) % 2 == 1 == words.count("```") % 2 or bool(_DANGLES.search(words[-40:]))


def announces_more(words: str) -> bool:
    """Its last sentence says what it is about to do, and nothing before that says that the work is done."""
    *before, last = ["", *sentences(words[-2000:])]
    found = _ANNOUNCES.search(prose_of(last))
    if not found or _ONLY_OFFERS.search(last) or admission_in(words):
        return False
    is_plain = len(words) < _SHORT_REMARK and found.start() == 0 and "next step" not in found[0].lower()
    return is_plain or not (claims(CLAIMS_SUCCESS, words) or any(map(_DELIVERS.search, before)))
