"""A format made up for the tests: a heading, then a command and its output on each line."""

from parsers.draft import Draft, Turn
from parsers.files.body import Body
from parsers.files.text import read_text
from parsers.formats.base import Format, Header, Sample, Source
from parsers.formats.calls import new_call, record_output


def recognise(sample: Sample) -> Header | None:
    return Header() if sample.start.startswith(b"#toy\n") else None


def read(source: Source) -> Draft:
    draft = Draft()
    lines = read_text(source.file.path).splitlines()
    for number, line in enumerate(lines[1:], 1):
        command, _, output = line.partition(" => ")
        call = new_call(f"call-{number}", "bash", {"command": command})
        record_output(call, Body.of(output))
        call.done = True
        draft.items.append(Turn(calls=[call]))
    return draft


TOY = Format("toy", recognise, read, priority=15)
