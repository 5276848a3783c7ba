"""Tools of no known kind that type into a live terminal, known by the screens that they give back."""

from collections import defaultdict

from parsers.draft import DraftCall
from parsers.files.body import Body
from parsers.files.json_values import obj, value_in
from parsers.formats.shapes import snake_case
from parsers.wording import Wording

_AN_ECHO = Wording(
    r"(?m)^(?:\(\S{1,40}\) )?(?:\[?[\w.-]{1,40}@[^\n#$%]{1,200}|(?:ba|z)?sh-[\d.]{1,8}|[~/]\S{0,100} ?)?[#$%] (\S.*)",
    "root@7be1:/app# ls",
    "[me@box app]$ ls",
    "bash-5.2$ ls",
    but_not=("costs 5$ each",),
)
_OF_A_TERMINAL = {"tty", "pty", "pane", "tmux", "term", "terminal", "console", "shell", "keys", "type", "send", "input"}
_ENTERS = ("enter", "press_enter", "submit", "newline", "append_newline", "execute")


def find_terminals(calls: list[DraftCall]) -> None:
    """A tool is one if a result echoes one of its arguments after a shell's prompt."""
    by_tool: defaultdict[str, list[DraftCall]] = defaultdict(list)
    for call in calls:
        if call.intent.kind == "other" and not (call.intent.handle or call.intent.path):
            by_tool[call.tool].append(call)
    for tool, uses in by_tool.items():
        if _OF_A_TERMINAL.isdisjoint(snake_case(tool).split("_")):
            continue
        if name := next(filter(None, map(_echoed_argument, uses)), ""):
            for call in uses:
                _as_typed(call, name)


def _screen(call: DraftCall) -> str:
    text = call.output.read()
    fields = obj(value_in(text.encode())) if text.startswith("{") else {}
    return max((value for value in fields.values() if isinstance(value, str)), key=len, default=text)


def _echoed_argument(call: DraftCall) -> str:
    echoes = {found[1].strip() for found in _AN_ECHO.finditer(_screen(call))}
    texts = {name: value for name, value in call.args.items() if isinstance(value, str)}
    return next((name for name, text in texts.items() if text.partition("\n")[0].strip() in echoes), "")


def _as_typed(call: DraftCall, name: str) -> None:
    """Where no argument says whether Enter follows, a line that lacks it is taken to get it from the tool."""
    keys = call.args.get(name)
    if not isinstance(keys, str):
        return
    flags = [value for key, value in call.args.items() if snake_case(key) in _ENTERS]
    is_a_key = len(keys) < 2 or keys.startswith(("C-", "^")) or (not keys.isprintable() and len(keys) < 4)
    if not keys.endswith("\n") and (any(flags) if flags else not is_a_key):
        keys += "\n"
    call.intent = call.intent._replace(kind="shell", command=keys, keys=keys, typed=True, sends_input=True)
    call.output = Body.of(_screen(call))
