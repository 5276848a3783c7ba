"""A report in XML: JUnit's, which most runners can write, or any other, which is read as JSON is."""

from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from parsers.files.json_values import number
from parsers.files.text import printable
from parsers.testrun import TestResult, TestRun
from parsers.verifiers import reports
from parsers.verifiers.explaining import ALSO_PRINTED
from parsers.verifiers.pytest import explained
from parsers.verifiers.traces import type_of

_NOT_LOADED = "error[@message='collection failure']"
"""pytest lists a file that it could not import as a test."""
_DEEPEST = 12


def read(text: str) -> TestRun | None:
    try:
        root = _parsed(text)
    except (expat.ExpatError, ValueError):
        return None
    if root.find(".//testcase") is None:
        return reports.run_in({root.tag: [_as_json(root, 0)]})
    cases = [case for case in root.iter("testcase") if case.find(_NOT_LOADED) is None]
    return TestRun("JUnit", tests=tuple(map(_test, cases))) if cases else None


def _as_json(element: Element, depth: int) -> dict[str, Any]:
    """A child that has no name and no children is a field of its parent, as an attribute is."""
    fields: dict[str, Any] = {_key(key): value for key, value in element.attrib.items()}
    if text := (element.text or "").strip():
        fields["text"] = text
    children: dict[str, list[dict[str, Any]]] = {}
    for child in element if depth < _DEEPEST else ():
        children.setdefault(_key(child.tag), []).append(_as_json(child, depth + 1))
    for tag, alike in children.items():
        if len(alike) == 1 and alike[0].keys() == {"text"}:
            fields[tag] = alike[0]["text"]
        elif len(alike) == 1 and tag in alike[0]:  # As in <status status="FAIL">.
            fields = alike[0] | fields
        else:
            fields[tag] = alike
    return fields


def _key(name: str) -> str:
    return name.rpartition(":")[2].lower().replace("testname", "name")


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
    faults = [child for child in case if child.tag in ("failure", "error")]
    if faults or case.get("status") in ("fail", "failed"):
        message = faults[0].get("message", "").strip() if faults else ""
        test = test._replace(status="failed", assertion=printable(message).partition("\n")[0].rstrip())
        test = explained(test, printable("\n".join(map(_all_of, faults))))
        logged = "\n".join(child.text or "" for child in case if child.tag.startswith("system-")).strip("\n")
        return test._replace(trace=test.trace + ALSO_PRINTED + printable(logged)) if logged.strip() else test
    was_skipped = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped")
    return test._replace(status="skipped") if was_skipped else test


def _all_of(fault: Element) -> str:
    """Its text mostly repeats its message, and the type of an error."""
    message, text = fault.get("message", "").strip(), "".join(fault.itertext()).strip("\n")
    kind = fault.get("type", "")
    if fault.tag == "error" and type_of(kind) and kind not in message + text:
        message = f"{kind}: {message}"
    return text if message.partition("\n")[0].rstrip() in text else f"{message}\n{text}".rstrip()
