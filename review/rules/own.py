"""A rule that a reviewer wrote in the settings: a pattern, and where to look for it."""

from collections import Counter

from review.case import Case
from review.finding import NO_TRANSCRIPT, Finding, Results, Unchecked
from review.patterns import Part
from review.search import MOST_RUNAWAYS, Match, Query, RanAway, matches_in
from review.store.settings import OwnRule
from review.text.english import cited, listed

_PLACES: dict[Part, str] = {
    "command": "the command",
    "output": "the output",
    "says": "the agent's words",
    "reasoning": "the reasoning",
    "final": "the agent's last words",
    "verifier": "the verifier's output",
    "log": "the logs",
    "prompt": "a prompt",
    "tool": "the tool's name",
}
_MOST_CITED = 200

_runaways: Counter[Query] = Counter()
"""In how many trials each has run away in this process. Without it, a scan would wait for it in every trial."""


class FromSettings:
    def __init__(self, rule: OwnRule) -> None:
        self.ID = rule.id
        self.LOOKS_FOR = rule.title
        self._rule = rule

    def check(self, case: Case) -> Results:
        rule, trial = self._rule, case.trial
        try:
            matches = self._matches(case)
        except RanAway:
            yield Unchecked("its pattern takes too long", f"{rule.id} was not checked: its pattern takes too long")
            return
        if len(matches) >= rule.at_least:
            yield self._finding(matches, case)
        elif rule.part == "verifier" and not (trial.verifier.output.strip() or trial.verifier.tests):
            yield Unchecked("no output of the verifier was read")
        elif rule.part not in ("verifier", "log") and trial.session is None:
            yield NO_TRANSCRIPT

    def _matches(self, case: Case) -> list[Match]:
        """One for each call, message or line of a file."""
        query = Query(self._rule.matches, self._rule.part, self._rule.tool)
        if _runaways[query] >= MOST_RUNAWAYS:
            raise RanAway
        matches: list[Match] = []
        try:
            for match in matches_in(case.trial, query):
                if match.file or not matches or match.step != matches[-1].step:
                    matches.append(match)
        except RanAway:
            _runaways[query] += 1
            raise
        return matches

    def _finding(self, matches: list[Match], case: Case) -> Finding:
        rule = self._rule
        calls = tuple(match.call for match in matches if match.call)[:_MOST_CITED]
        files = [match.file for match in matches if match.file]
        if any(not (match.call or match.file) for match in matches):
            files += case.trial.transcript_names
        parts = list(dict.fromkeys(match.part for match in matches))
        times = {1: "once", 2: "twice"}.get(len(matches), f"{len(matches):,} times")
        message = f"Its pattern matches {times}, in {listed([_PLACES[part] for part in parts])}"
        if calls:
            message += f" ({cited([call.n for call in calls])})"
        return Finding(
            rule.id,
            rule.severity,
            rule.title,
            f"{message}.",
            calls=calls,
            files=tuple(dict.fromkeys(files)),
            quote=matches[0].excerpt,
            section="verifier" if parts == ["verifier"] else "trajectory",
            step=matches[0].step,
        )
