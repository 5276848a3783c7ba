"""Drive an installed trialdesk in a terminal, outside the checkout: python -m tests.installed PROGRAM"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.terminal import Terminal


def main(program):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.pop("PYTHONPATH", None)
        os.environ.update({f"XDG_{kind}_HOME": f"{folder}/{kind}" for kind in ("DATA", "CACHE", "CONFIG", "STATE")})
        with Terminal([program, "demo"]) as terminal:
            terminal.until("17 of 36")
            terminal.press("1\r")
            terminal.until("elapsed")
            terminal.press("]atyped ahead\re\r")
            terminal.until("Exported")
        (report,) = Path(folder).glob("*.md")
        assert "typed ahead" in report.read_text(encoding="utf-8")
    print("the installed demo opens, takes a note and exports it")


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]))
