"""A JUnit report, which most runners can write."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from parsers.files.json_values import number
from parsers.files.text import printable
from parsers.testrun import TestResult, TestRun
from parsers.verifiers.pytest import explained

_NOT_LOADED = "error[@message='collection failure']"
"""pytest lists a file that it could not import as a test."""


def read(text: str) -> TestRun | None:
    try:
        cases = [case for case in _parsed(text).iter("testcase") if case.find(_NOT_LOADED) is None]
    except (expat.ExpatError, ValueError):
        return None
    return TestRun("JUnit", tests=tuple(map(_test, cases))) if cases else None


def _parsed(text: str) -> Element:
    """Entities can be declared only in a DOCTYPE, so refusing one leaves nothing to expand or to fetch."""
    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _refuse
    parser.Parse(printable(text).lstrip(), True)  # Runners leave colours in it, which XML doesn't allow.
    return builder.close()


def _refuse(*_: object) -> None:
    raise ValueError("it has a DOCTYPE")


def _test(case: Element) -> TestResult:
    name = " ".join(printable(case.get("name") or case.get("classname", "")).split())
    test = TestResult(name, "passed", seconds=number(case.get("time")))
    fault = next((child for child in case if child.tag in ("failure", "error")), None)
    if fault is not None:
        message, trace = printable(fault.get("message", "")).strip(), printable(fault.text or "").strip("\n")
        return explained(test._replace(status="failed", assertion=message.partition("\n")[0]), trace or message)
    was_skipped = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped")
    return test._replace(status="skipped") if was_skipped else test
