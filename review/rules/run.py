"""Running every rule, so that a bug in one costs only its own findings."""

from typing import NamedTuple

from review.finding import SEVERITIES, Finding, Unchecked
from review.rules import RULES
from review.rules.facts import Facts


class Ruled(NamedTuple):
    findings: list[Finding]
    """The most severe first."""
    unchecked: dict[str, str]
    not_applicable: set[str]
    crashes: list[str]


def run_rules(facts: Facts) -> Ruled:
    ruled = Ruled([], {}, set(), [])
    for rule in RULES:
        try:
            results = list(rule.check(facts))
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
            else:
                ruled.not_applicable.add(rule.ID)
    ruled.findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    return ruled


def _crash_report(rule_id: str, error: Exception) -> str:
    from review.store.crashes import report_crash  # Only a bug pays for the import.

    report = report_crash(error, f"rule-{rule_id}")
    return f"{rule_id} was not checked: {report}"
