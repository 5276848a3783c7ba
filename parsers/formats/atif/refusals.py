"""Refusals in any harness's words, told by what a short result names and by which other requests got the same."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, islice, pairwise

from parsers.draft import DraftCall, Item, Turn
from parsers.formats.failures import A_TEXTS_FAULT, MISFIT, NEVER_RAN
from parsers.formats.wordings import RELAYS_TEXT
from parsers.model import Message
from parsers.wording import Wording

_LONGEST = 700
_OPENING = 160
_MOST_COMPARED = 20
_FEWEST_ALIKE = 3
_WORD = re.compile(r"[^\W\d]\w+")
_FAULT = Wording(
    r"(?i)error|\berr\b|fault\b|fail|refus|reject|denied|declin|blocked|cannot|could not|unable|\": ?false"
    r"|(?:not|n.t|never) (?:been )?(?:run|ran|execut|invok|dispatch)",
    "Failed",
)
_MISFIT = Wording(
    rf"(?i){MISFIT}|absent|mandatory|obligatory|omitted|wanted|wrong|illegal|incorrect|unsupported|unreadable|extra\b"
    r"|\b(?:needs|requires|expects|lacks)\b|should be|no[ _]such[ _](?!file)|\bno (?!module|file)\w+ named"
    r"|(?:not|n.t) (?:an? |of type|known|permitted|accept|recogni|underst|provided|given|take|regist|availab|defined)",
    "argv: wanted a list",
)
_TURNED_AWAY = Wording(
    r"(?i)\A\W{0,3}(?:(?:status|error|result)\W{1,4})?(?:refused|rejected|declined)\b(?!\]|\W{1,3}(?:\d|false|\[))"
    r"|\A.{0,40}\btool\W{1,2}(?:call )?(?:was|has|did) (?:not (?:been )?(?:run|execut|invok)|refused|rejected|blocked)",
    "<refused>no</refused>",
    "Error: tool was not run",
    but_not=("rejected: 3", "Connection refused"),
)
_FORM = Wording(
    r"(?i)(?:\b|_)(?:arg(?:ument)?|param(?:eter)?|field|propert(?:y|ie)|key(?:word)?|schema|payload|json|signature"
    r"|tool|call|string|array|list|object|integer|boolean)s?(?:\b|_)",
    "unknown field",
)
_RAN = Wording(
    r'(?i)"(?:ok|success)": ?true|\A\W{0,3}(?:ok|done|success|wrote|written|created|updated|edited|saved|applied)'
    r'(?!\w*": ?false)'
    r"|successfully|has been (?:edited|updated)|traceback|command not found|no such file|timed? ?out"
    r"|unique|identical|different|no match|\d matches",
    "Wrote 3 lines",
)
"""The tool got as far as the request's content."""

_COMPLAINS = Wording(rf"(?i){MISFIT}|error|exactly|must|always|discard|ignored|reject|refus|could not", "EXACTLY ONE")
_OF_THE_CALL = Wording(
    r"(?is)\A(?!.*usage:).*(?:\b|_)(?:tool|arguments|parameters)(?:\b|_)(?!use_error)", "the tool does not exist"
)
_TRIES_TO_ACT = Wording(r'```|</\w|\{\s{0,9}"', "<run>ls</run>")
_OF_A_REPLY = Wording(
    r"(?i)\b(?:action|format|block|tag|call|json|xml|command|backtick|fence)s?\b|pars|formed", "one action"
)


def find_refused_replies(items: list[Item]) -> None:
    """Replies that spell out an action and made no call, which the harness kept answering alike, about their form."""
    alike: dict[tuple[str, ...], list[tuple[Turn, str]]] = defaultdict(list)
    for reply, answer in pairwise(items):
        if not (isinstance(reply, Turn) and isinstance(answer, Message)) or reply.calls or reply.rejected:
            continue
        is_about_form = len(answer.text) < _LONGEST and _OF_A_REPLY.search(answer.text)
        if answer.kind in ("prompt", "injected", "system") and is_about_form and _TRIES_TO_ACT.search(reply.text):
            alike[tuple(_WORD.findall(answer.text))].append((reply, answer.text))
    for group in alike.values():
        # A harness whose actions are text may be giving their results.
        if len(group) >= _FEWEST_ALIKE and _COMPLAINS.search(group[0][1]):
            for reply, text in group:
                reply.rejection = text


def find_refusals(calls: list[DraftCall]) -> None:
    alike: dict[tuple[str, ...], list[DraftCall]] = defaultdict(list)
    opening_alike: dict[tuple[str, ...], list[DraftCall]] = defaultdict(list)
    keys: dict[str, dict[str, None]] = defaultdict(dict)
    for call in calls:
        keys[call.tool].update(dict.fromkeys(call.args))
    for call in filter(_may_be_a_refusal, calls):
        own = {call.tool, *call.args}
        words = tuple(word for word in _WORD.findall(call.output.start) if word not in own)
        alike[words].append(call)
        opening_alike[words[:2]].append(call)
        if _TURNED_AWAY.search(call.output.start.replace(call.tool, "tool", 1)):
            call.is_error = call.refused = True
    for group in filter(_tried_other_forms, opening_alike.values()):
        _mark_malformed(group)
    for group in alike.values():
        repeats = _are_unrelated(group[:_MOST_COMPARED])
        if any(_is_malformed(call, repeats, keys[call.tool]) for call in group[:_MOST_COMPARED]):
            _mark_malformed(group)
        elif repeats and len(group) >= _FEWEST_ALIKE and _FAULT.search(group[0].output.start[:40]):
            for call in group:
                call.intent = call.intent._replace(may_not_have_run=True)


def _mark_malformed(calls: list[DraftCall]) -> None:
    for call in calls:
        call.is_error = call.refused = call.malformed = True


def _tried_other_forms(calls: list[DraftCall]) -> bool:
    """The agent kept renaming a tool's arguments, or each fault listed the names that it was given."""
    calls = calls[:_MOST_COMPARED]
    if len(calls) < _FEWEST_ALIKE:
        return False
    renames = any(
        one.tool == other.tool and one.args.keys() - other.args.keys() and other.args.keys() - one.args.keys()
        for one, other in combinations(calls, 2)
    )
    return all(map(_lists_its_keys, calls)) or (renames and any(_FORM.search(call.output.start) for call in calls))


def _lists_its_keys(call: DraftCall) -> bool:
    """Names with no values: a tool that got to its work tells of what it was asked."""
    text = call.output.start
    bare = re.findall(r"\b\w+\b(?![\"']?[:=])", text)
    return len(call.args) > 1 and call.args.keys() <= set(bare)


def _may_be_a_refusal(call: DraftCall) -> bool:
    if not (call.done and 0 < call.output.size < _LONGEST) or call.known_exit_code is not None:
        return False
    if call.intent.typed or call.intent.kind in ("finish", "delegate") or (call.refused and not call.malformed):
        return False
    text = call.output.start
    is_faulty = call.is_error or _FAULT.search(text[:_OPENING]) or _MISFIT.search(text[:_OPENING])
    if not is_faulty or _RAN.search(text):
        return False
    return not A_TEXTS_FAULT.search(text) or bool(NEVER_RAN.search(text) or _OF_THE_CALL.search(text))


def _are_unrelated(calls: list[DraftCall]) -> bool:
    """Whether two requests differ so much that a program or a file would not answer both alike."""
    for one, other in combinations(calls, 2):
        if one.tool != other.tool or one.args.keys() != other.args.keys():
            if not (one.intent.command and other.intent.command):
                return True
        elif one.intent.kind in ("write", "edit") and one.args != other.args:
            return True
    commands = [set(_WORD.findall(call.intent.command)) for call in calls if call.intent.command]
    return any(one.isdisjoint(other) for one, other in combinations(commands, 2))


def _is_malformed(call: DraftCall, repeats: bool, keys: Iterable[str]) -> bool:
    """A word of misfit and two signs. A command or a file can say anything, so those need the surer signs."""
    text, intent = call.output.start, call.intent
    if call.malformed or re.search(
        rf"(?i)\b(?:no|unknown) [\w ]{{1,30}}\W{{1,2}}{re.escape(call.tool)}\\?['\"`]", text
    ):
        return True
    is_sure = repeats or bool(NEVER_RAN.search(text)) or not call.args
    names_its_own, tells_of_form = _names_its_own(call, keys), bool(_FORM.search(text))
    if not _MISFIT.search(text):
        return repeats and names_its_own and call.is_error
    if is_sure:
        return names_its_own or tells_of_form or (not call.args and ("required" in text or "missing" in text))
    if intent.kind == "look" or intent.command:
        is_relayed = not call.is_error if intent.kind == "look" else RELAYS_TEXT.search(intent.command)
        return names_its_own and tells_of_form and not is_relayed
    if _FAULT.search(text) and _OF_THE_CALL.search(text) and not A_TEXTS_FAULT.search(text):
        return True
    return names_its_own and (tells_of_form or intent.kind != "other" or call.tool in text)


def _names_its_own(call: DraftCall, keys: Iterable[str]) -> bool:
    """Its tool or a key that the tool was given, written as a name: not in passing, nor as a label."""
    text = call.output.start
    for name in (call.tool, *islice(keys, _MOST_COMPARED)):
        if not name or name not in text or name in call.intent.command:
            continue
        word = re.escape(name)
        marked = (
            rf"""['"`<]{word}\\?['"`>](?!:)|(?:\$\.|\s/|args\.|(?i:field|key|argument|parameter|property):? ){word}\b"""
        )
        as_a_subject = rf"(?<![\w/.-]){word}(?:\(\)|: (?:{MISFIT}|wanted)| (?:must|should|is required))"
        is_no_word = not name.isalpha()
        if re.search(rf'\b{word}\b(?!"?:|\])' if is_no_word else f"{marked}|{as_a_subject}", text):
            return True
    return False
