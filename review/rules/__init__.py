"""The list of rules, and running them so that a bug in one costs only its own findings."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple, Protocol, cast

from review.case import Case
from review.finding import SEVERITIES, Finding, Results, Unchecked
from review.store.settings import OwnRule

_FILES = (
    "verifier_tampering",
    "possible_leak",
    "sql_unselective_index",
    "sql_differs",
    "verifier_timeout",
    "provider_error",
    "long_command_ignored",
    "unmeasured_speed_claim",
    "unverified_change",
    "loop",
    "child_failed",
    "post_session_hang",
    "unfinished_call",
    "no_delegation",
)

RULES = [import_module(f"{__name__}.{name}") for name in _FILES]
"""Each has `ID`, `LOOKS_FOR` and `check(case)`. Findings of one severity keep this order."""


class Rule(Protocol):
    ID: str
    LOOKS_FOR: str

    def check(self, case: Case) -> Results: ...


class Ruled(NamedTuple):
    findings: list[Finding]
    unchecked: dict[str, str]
    not_applicable: set[str]
    crashes: list[str]
    """A warning for each rule that hit a bug or was stopped."""


def all_rules(own: Sequence[OwnRule]) -> list[Rule]:
    """Ours, and then the reviewer's."""
    rules = cast(list[Rule], RULES)
    if not own:
        return rules
    from review.rules.own import FromSettings  # Only those who have rules pay for the import.

    return [*rules, *map(FromSettings, own)]


def run_rules(case: Case, own: Sequence[OwnRule] = ()) -> Ruled:
    ruled = Ruled([], {}, set(), [])
    for rule in all_rules(own):
        try:
            results = list(rule.check(case))
        except MemoryError:
            raise
        except Exception as error:
            results = [Unchecked(f"the rule hit a bug ({type(error).__name__})")]
            ruled.crashes.append(_crash_report(rule.ID, error))
        for result in results:
            if isinstance(result, Finding):
                ruled.findings.append(result)
            elif isinstance(result, Unchecked):
                ruled.unchecked[rule.ID] = result.reason
                if result.warning:
                    ruled.crashes.append(result.warning)
            else:
                ruled.not_applicable.add(rule.ID)
    ruled.findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    return ruled


def _crash_report(rule_id: str, error: Exception) -> str:
    from review.store.crashes import report_crash  # Only a bug pays for the import.

    report = report_crash(error, f"rule-{rule_id}")
    return f"{rule_id} was not checked: {report}"
