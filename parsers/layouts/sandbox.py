"""Where the harnesses keep, inside a sandbox, what judges the agent, and what their benchmarks are called."""

import re

LOGS = "/logs"
VERIFIERS_FOLDER = "/logs/verifier/"
TESTS_FOLDER = "/tests/"
HIDDEN_FOLDERS = {
    TESTS_FOLDER: "the verifier's tests",
    "/solution/": "the task's solution",
    "/oracle/": "the task's solution",
}
"""They are filled only once the agent has ended, or for an oracle."""
USUAL_TESTS = "test_outputs.py"
A_REWARD = re.compile(r"/logs/(?:[\w.-]+/)*rewards?\.(?:txt|json)")
A_BENCHMARK = re.compile(
    r"(?i)(?<![a-z])(?:terminal[-_ ]?bench|t-?bench|swe[-_ ]?bench|harbor-?(?:framework|datasets))"
)
