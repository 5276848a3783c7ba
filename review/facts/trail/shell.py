"""Leads to what lived only as long as the agent did: its shell's variables, and the servers that it started."""

import re
from collections.abc import Iterator

from parsers.shell.programs import is_a_client, only_looks, starts_a_service
from parsers.shell.script import Command
from parsers.shell.waits import Wait, expected_wait
from parsers.shell.words import words_in
from review.facts.activity import Activity
from review.facts.failures import Failure
from review.facts.trail.lead import EXPLAINS, GAVE_THE_VALUE, MADE_THE_FILE, Lead
from review.facts.workspace import Workspace
from review.prose.messages import ANSWERED, NOT_ON_THE_PATH, NOT_SERVED
from review.text.quoting import code
from review.text.times import length

_PORT = re.compile(r"(?i)(?:\bport\W{0,3}|(?:localhost|\d\.\d\.\d)['\"]?(?::|, ?))(\d{2,5})\b")
_SOCKET = re.compile(r"\.sock(?:et)?$")
_PROFILE = re.compile(r"(?:/\.(?:bashrc|bash_profile|profile|zshrc)|^/etc/(?:environment|profile.*|bash\.bashrc))$")
_STOPS = frozenset({"kill", "pkill", "killall", "fuser"})


def set_in_its_shell(failure: Failure, workspace: Workspace) -> Iterator[Lead]:
    """The first call to set a variable that the failure names. For what was not found, a path or its install."""
    symptom = failure.symptom
    said = " ".join([symptom.error, symptom.got, *(test.source_line for test in failure.tests[:1])])
    is_a_program = symptom.nature == "missing" and bool(re.fullmatch(r"[\w+-]+", symptom.path))
    was_not_found = is_a_program or bool(NOT_ON_THE_PATH.search(said))
    is_of_variables = re.search(r"(?i)\benv|getenv|variable|not set|unset|\$[A-Z]", said)
    wanted = set(re.findall(r"\b[A-Z][A-Z_\d]{2,}\b", said)) if is_of_variables else set()
    if not (was_not_found or wanted):
        return
    module = re.search(r"(?i)module (?:named )?'([\w-]+)", said)
    absent = (module[1] if module else symptom.path if is_a_program else "").lower()
    leads: dict[str, Lead] = {}
    for activity in workspace.recent:
        call = activity.call
        for name in activity.script.exports:
            if name in wanted or (was_not_found and name.endswith("PATH")):
                leads.setdefault(name, Lead(call, f"set {code(name)} in the agent's own shell", EXPLAINS))
        for command in activity.script.commands if was_not_found else ():
            if command.program in ("source", ".") and command.argv[-1].endswith("/activate"):
                role = f"ran {code(command.text)} in the agent's own shell"
                leads.setdefault("activate", Lead(call, role, MADE_THE_FILE + 1))
            if expected_wait(command) is Wait.INSTALL and absent and absent in " ".join(command.operands).lower():
                leads["install"] = Lead(call, f"ran {code(command.text)}", EXPLAINS + 0.1)
        for change in activity.changes:
            if _PROFILE.search(change.path) and (was_not_found or any(name in change.text for name in wanted)):
                leads[change.path] = Lead(call, f"changed {code(change.path)}", GAVE_THE_VALUE, change.path)
    yield from leads.values()


def serving(failure: Failure, workspace: Workspace) -> Iterator[Lead]:
    """Where the tests got no answer: the call that started a server, one that it answered, and any kill since."""
    symptom = failure.symptom
    if not (NOT_SERVED.search(f"{symptom.error} {symptom.got[:600]}") or _SOCKET.search(symptom.path)):
        return
    texts = (symptom.error, *(test.trace[:20_000] for test in failure.tests[:1]), workspace.instruction.text)
    ports = next(filter(None, map(_PORT.findall, texts)), [])
    port = ports[0] if len(set(ports)) == 1 else ""
    activities = workspace.recent
    starts = [(each, command) for each in activities for command in each.script.commands if starts_a_service(command)]
    if not starts:
        return
    start, command = next((each for each in reversed(starts) if port and _has_the_port(*each, port)), starts[-1])
    later = activities[activities.index(start) :]
    answers = [each.call for each in later if port and _was_answered(each, port, workspace)]
    since = [each for each in later[1:] if not answers or workspace.timeline.is_after(each.call, answers[-1])]
    role = f"started {code(command.text, 50)}"
    if command.limit:
        role += f" under a limit of {length(command.limit)}"
    if answers:
        role += f", and port {port} answered in call {answers[-1].n}"
    stops = [(each.call, stop) for each in since for stop in each.script.commands if _is_a_stop(stop)]
    for call, stop in [each for each in stops if _may_stop(each[1], command, port)][-1:]:
        yield Lead(call, f"ran {code(stop.text, 40)}, after call {start.call.n} {role}", EXPLAINS + 0.5)
    yield Lead(start.call, role, EXPLAINS, was_left_serving=bool(answers) and not (stops or command.limit))
    yield from (Lead(call, f"got an answer from port {port}", GAVE_THE_VALUE) for call in answers[-1:])


def _is_a_stop(command: Command) -> bool:
    is_a_kill = command.program in _STOPS and {"-0", "-HUP"}.isdisjoint(command.argv)
    return is_a_kill or (not only_looks(command) and not {"stop", "shutdown"}.isdisjoint(command.argv[1:5]))


def _may_stop(stop: Command, start: Command, port: str) -> bool:
    """It names the server or its port, or it names nothing but a job or a process id."""
    named = set(words_in(" ".join(stop.operands))) - {"pid", "cat", "pgrep", "stop", "tmp", "f"}
    return not named or not named.isdisjoint(words_in(start.text)) or bool(port and port in stop.text)


def _has_the_port(activity: Activity, command: Command, port: str) -> bool:
    texts = (command.text, *map(activity.script_text, activity.files_of(command)))
    return any(re.search(rf"(?<!\d){port}(?!\d)", text) for text in texts)


def _was_answered(activity: Activity, port: str, workspace: Workspace) -> bool:
    """Its only request was to that port, and its output or its exit code shows an answer."""
    call = activity.call
    requests = [each for each in activity.script.commands if is_a_client(each)]
    if not requests or not all(re.search(rf"[: ]{port}(?!\d)", each.text) for each in requests):
        return False
    output = workspace.timeline.screen_after(call)
    if call.failed or not activity.finished or NOT_SERVED.search(output):
        return False
    shows_its_exit = activity.script.commands[-1] is requests[-1] and not (call.intent.typed or call.intent.hides_exits)
    return shows_its_exit or bool(ANSWERED.search(output))
