"""`scan`."""

from dataclasses import fields
from pathlib import Path

from review.board.query import arranged
from review.board.row import Row
from review.board.scan import scan_in_order
from review.report.as_json import FORMAT
from review.report.document import section
from review.report.jobs import scoreboard, trials_table
from review.text.times import iso
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.output import print_document, print_json

_FIELDS = [each.name for each in fields(Row) if each.name != "complete"]


def print_board(path: Path, as_json: bool, options: Options) -> None:
    rows = scan_in_order(trials_at(path), settings_from(options))
    if as_json:
        for row in rows:
            print_json(
                {"format": FORMAT, **{name: getattr(row, name) for name in _FIELDS}, "started_at": iso(row.started_at)}
            )
    else:
        ordered = arranged(rows, "", "most suspect")
        print_document([*section("Trials", trials_table(ordered)), *scoreboard(ordered)])
