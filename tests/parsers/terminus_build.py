"""Small Terminus trials: steps with their screens, and recordings."""

import json

from parsers.trial import load_trial
from tests.build import START, atif_file, iso

PS1 = "root@box:/app# "
ON, OFF = "\x1b[?2004h", "\x1b[?2004l\r"


def step(at, screen, *keys, new=True, **fields):
    """Each of `keys` is a text, or a text and its wait."""
    waits = [(each, 1) if isinstance(each, str) else each for each in keys]
    calls = [
        {
            "tool_call_id": f"{at}-{i}",
            "function_name": "bash_command",
            "arguments": {"keystrokes": text, "duration": wait},
        }
        for i, (text, wait) in enumerate(waits)
    ]
    heading = "New Terminal Output" if new else "Current Terminal Screen"
    return {
        "source": "agent",
        "timestamp": iso(START + at),
        "message": "",
        "tool_calls": calls,
        "observation": {"results": [{"content": f"{heading}:\n{screen}\n\n"}]},
        **fields,
    }


def trajectory(folder, *steps, prompt=PS1):
    opening = {"source": "user", "timestamp": iso(START), "message": f"Do it.\nCurrent Terminal Screen:\n{prompt}\n\n"}
    return atif_file(folder / "trajectory.json", opening, *steps, agent={"name": "terminus-2"})


def calls_of(folder, *steps, prompt=PS1):
    return load_trial(trajectory(folder, *steps, prompt=prompt)).calls


def entered(at, line):
    """A line that is typed at a waiting prompt."""
    return [(at, "i", f"{line}\n"), (at, "o", f"{line}\r\n{OFF}")]


def prompt_at(at, prompt=PS1):
    return at, "o", ON + prompt


def record(folder, *events, **header):
    lines = [{"version": 2, "timestamp": int(START), **header}, prompt_at(0), *events]
    path = folder / "recording.cast"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def timed(call):
    seconds = call.duration.seconds
    return call.duration.timing, seconds and round(seconds, 1)
