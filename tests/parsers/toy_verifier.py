"""A throwaway reader, for a runner that prints `yes NAME` or `no NAME: ERROR` for each test."""

import re

from parsers.testrun import TestResult, TestRun


def read(left):
    lines = re.findall(r"(?m)^(yes|no) (\w+)(?:: (.*))?$", left.output)
    tests = [TestResult(name, "passed" if word == "yes" else "failed", error) for word, name, error in lines]
    return TestRun("toy", left.output_file, "finished", tuple(tests)) if tests else None
