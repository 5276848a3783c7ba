"""A report in the Common Test Report Format."""

import os

from parsers.files.folders import json_in
from parsers.files.json_values import dig, number, objects, string
from parsers.files.text import InputError
from parsers.testrun import TestResult, TestRun, short_name, status_of
from parsers.verifiers.base import VerifierFiles
from parsers.verifiers.pytest import explained


def read(left: VerifierFiles) -> TestRun | None:
    path = left.reports / "ctrf.json" if left.reports else None
    if path is None or not os.path.exists(path):
        return None
    try:
        report = json_in(left.trial, path, left.warnings)
    except InputError as error:
        left.warnings.append(error.within(path.parent))
        return None
    per_second = 1000 if dig(report, "reportFormat") else 1  # Early pytest-json-ctrf wrote seconds.
    tests = []
    for entry in objects(dig(report, "results", "tests")):
        seconds = number(entry.get("duration"))
        if seconds:
            seconds /= per_second
        name, status = short_name(string(entry.get("name"))), status_of(string(entry.get("status")))
        test = TestResult(name, status, string(entry.get("message")), seconds=seconds)
        tests.append(explained(test, string(entry.get("trace"))))
    return TestRun(file=str(path.relative_to(left.trial)), tests=tuple(tests)) if tests else None
