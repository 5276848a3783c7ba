"""The shapes of the lines that test runners print. Each pattern is matched from the start of a line.

A shape's groups are the test's `name`, the `word` for its outcome, and what it `said` of a failure.
"""

from typing import NamedTuple


class Runner(NamedTuple):
    name: str
    signs: tuple[str, ...]
    """One of these is in any output of its own, so that the other runners' patterns need not be tried."""
    totals: str = ""
    """Its summary, where it prints several that are to be added up, or others that are not. Else any summary does."""
    results: tuple[str, ...] = ()
    """One line for each test."""
    headings: tuple[str, ...] = ()
    """Above what it prints of a failed test, which a result may have named already, and more briefly."""
    begins: str = ""
    """Above what a test prints as it runs."""
    load_failure: str = ""
    """Above the reason why a file of tests could not be run."""
    other: str = ""
    """Any other line of the runner's that ends what it printed of a test."""
    needs: str = ""
    """Where its shapes are too common to tell it by, one that it always has."""


_COUNTS = r"\d+ [a-z]+(?:, \d+ [a-z]+)*"
_CTEST = r" *+\d+/\d+ Test +#\d+: (?P<name>.{1,300}?) "

RUNNERS = (
    Runner(
        "Jest",
        ("Test Suites: ", " ● ", "\nTests: "),
        totals=rf"Tests: +{_COUNTS}$",
        results=(r" ++(?P<word>[✓√✕×]) (?P<name>.+)", r" ++○ (?P<word>skipped) (?P<name>.+)"),
        headings=(r" {0,4}● (?!Console$|Validation |Deprecation |process\.exit|Cannot log )(?P<name>.+)",),
        load_failure=r" {0,4}● Test suite failed to run",
        other=r" ?(?:PASS|FAIL) +\S|Test Suites: |Summary of all failing| +● |-{5,}\|",
        needs=rf"Tests: +{_COUNTS}$| ?(?:PASS|FAIL) +\S+\.[cm]?[jt]sx?\b",
    ),
    Runner(
        "Vitest",
        ("Test Files ", " RUN  v", "⎯⎯"),
        totals=r" ++Tests +\d+ [a-z]+(?: \| \d+ [a-z]+)* \(\d+\)",
        results=(r" ++(?P<word>[✓×]) (?!.*\(\d+ tests?\b)(?:\S+\.[cm]?[jt]sx? > )?(?P<name>.+)",),
        headings=(r" ?FAIL +(?:\|\S+\| +)?\S+ > (?P<name>.+)",),
        load_failure=r" ?FAIL +(?:\|\S+\| +)?\S+ \[ \S+ \]",
        other=r"⎯⎯| Test Files |std(?:out|err) \| | ❯ \S+ \(\d+ tests?\b",
    ),
    Runner(
        "Mocha",
        (" passing",),
        results=(r" ++(?P<word>[✓✔]) (?P<name>.+)",),
        headings=(r"  \d+\) (?P<name>(?:.+\n {7,}+){0,8}?.+):$",),
        needs=r" ++\d+ passing(?: \(\w+\))?$",
    ),
    Runner(
        "node --test",
        ("ℹ tests ",),
        totals=r"ℹ tests \d+(?:\nℹ (?:suites|pass|fail|cancelled|skipped|todo) \d+)+",
        results=(r" *+(?P<word>[✔✖]) (?P<name>.+?) \([\d.]+ms\)$",),
        other=r" *+[▶﹣] |✖ failing tests|test at ",
    ),
    Runner(
        "cargo test",
        ("\nrunning ", "test result: "),
        totals=r"test result: \w+\. \d+ passed; \d+ failed(?:; \d+ ignored)?",
        results=(r"test (?P<name>.+?)(?: - should panic)? \.\.\. (?P<word>ok|FAILED|ignored)\b",),
        headings=(r"---- (?P<name>.+) stdout ----(?=\n)",),
        begins=r"test (?P<name>\S+) (?:\.\.\. ?$|has been running for over)",
        other=r"(?:failures|successes):$",
    ),
    Runner(
        "cargo nextest",
        (" Summary [",),
        totals=r" ++Summary \[.{0,20}\] [\d/]+ tests? run: .*",
        headings=(r" ++FAIL \[ *[\d.]+s\] (?:\(\S+\) )?\S+ (?P<name>\S+)",),
        other=r" ++PASS \[",
    ),
    Runner(
        "Maven",
        ("Tests run: ",),
        totals=r"(?:\[\w+\] )?Tests run: \d+, +Failures: \d+(?:, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?)? *$",
        headings=(
            r"(?:\[ERROR\] )?(?!Tests run)(?P<name>[^\s\[].{0,300}?)(?: --)? +Time elapsed: .{0,30}<<< (?:FAILURE"
            r"|ERROR)!",
            r"\[ERROR\]   (?P<name>[\w.$]+(?:\[\d+\])?)(?::\d+(?:->\S+)?)? (?:» )?(?P<said>.+)",
            r"\d+\) (?P<name>\w+\([\w.]+\))$",
        ),
        other=r"\[(?:INFO|ERROR|WARNING)\]|Results :|Running |Tests run: ",
    ),
    Runner(
        "unittest",
        ("\nRan ", ") ... "),
        totals=r"Ran \d+ tests? in [\d.]+s\n+(?:OK|FAILED)\b.*",
        results=(
            r"(?P<name>\w+) \((?!unittest\.loader)[\w.]+\)(?:\n.{1,300}?)?? \.\.\. (?P<word>ok|FAIL|ERROR|skipped"
            r"|expected failure)\b",
        ),
        headings=(r"={20,}\n(?:FAIL|ERROR): (?P<name>\S+) \(.+(?:\n.+)??\n-{20,}",),
        load_failure=r"={20,}\nERROR: \S+ \(unittest\.loader\..+\n-{20,}(?:\nImportError: Failed to import.*)?",
        begins=r"(?P<name>\w+) \([\w.]+\)(?:\n.{1,300}?)?? \.\.\.",
    ),
    Runner(
        "TAP",
        ("ok 1", "1..", "TAP version"),
        totals=r"# tests +\d+(?:\n# (?:suites|pass|fail|cancelled|skip|skipped|todo) +\d+)+",
        results=(
            r" *+(?:not )?ok \d+ ++(?:- )?(?P<name>.*?) ?# (?P<word>(?i:skip|todo)).*",
            r" *+(?P<word>not ok|ok) (?=\d)(?:\d+ +(?:- )?)?(?P<name>.+?)(?: # time=.*)?$",
        ),
        other=r" *+(?:1\.\.\d+|# Subtest: )",
    ),
    Runner(
        "RSpec, ExUnit, Minitest or Jasmine",
        (" failure",),
        totals=r"(?:\d+ doctests?, )?\d+ (?:example|test|run|spec)s?, (?:\d+ assertions?, )?\d+ failure.*",
        headings=(
            r" *+(?:\d+\) )?(?:Failure|Error):\n(?P<name>\S+#.+?)(?: \[.*\])?:$",
            r" {0,2}\d+\) (?:test )?(?P<name>.+)(?=\n +(?:Failure/Error|Message:|Got \d|\S+\.exs:\d))",
        ),
        other=r"Finished in |Failed examples:",
        needs=r"(?:\d+ \w+, ){1,4}\d+ failure",
    ),
    Runner(
        "PHPUnit",
        (" Assertions: ", " assertion"),
        headings=(r"\d+\) (?P<name>[\w\\]+::.+)",),
        other=r"FAILURES!|Tests: \d|ERRORS!|--$",
    ),
    Runner(
        "CTest",
        (" Test ",),
        results=(
            rf"{_CTEST}\.*+ *(?:\*\*\*)?(?P<word>Passed|Skipped|Not Run \(Disabled\))",
            rf"{_CTEST}\.*+(?:\*\*\*|Sub|Child )(?:Failed|(?P<said>\S.*?)) +[\d.]+ sec",
        ),
        other=r" ++Start +\d+: |\d+% tests ",
    ),
    Runner(
        "GoogleTest",
        ("[ RUN      ]",),
        totals=r"\[  (?:PASSED|FAILED|SKIPPED) +\] \d+ tests?",
        results=(r"\[ +(?P<word>OK|FAILED|SKIPPED) +\] (?P<name>[^\s,]+).* \(\d+ ms\)$",),
        begins=r"\[ RUN +\] (?P<name>\S+)",
        other=r"\[[-=]{10}\]",
    ),
    Runner(
        "dotnet test",
        ("! - Failed: ", "!  - Failed: ", "Total tests: "),
        results=(r"  (?P<word>Passed|Failed|Skipped) (?P<name>.+) \[[<\w .]+\]$",),
        other=r"(?:Passed|Failed)! |Total tests: ",
    ),
)
