"""`scan`."""

from pathlib import Path

from review.board.query import arranged
from review.board.scan import scan_in_order
from review.report.as_json import row_json
from review.report.document import section
from review.report.jobs import scoreboard, trials_table
from tui.commands.inputs import Options, settings_from, trials_at
from tui.commands.output import print_document, print_json


def print_board(path: Path, as_json: bool, options: Options) -> None:
    rows = scan_in_order(trials_at(path), settings_from(options))
    if as_json:
        for row in rows:
            print_json(row_json(row))
    else:
        ordered = arranged(rows, "", "most suspect")
        print_document([*section("Trials", trials_table(ordered)), *scoreboard(ordered)])
