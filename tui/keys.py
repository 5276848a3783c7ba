"""Every action, with its id and default keys. The bindings, help, hints and palette are all made from this."""

from collections.abc import Mapping
from typing import NamedTuple


class Action(NamedTuple):
    id: str
    """Its name under `[keys]` in the settings."""
    keys: str
    call: str
    """The method that the screen runs, as a Textual action."""
    hint: str
    help: str


def _actions(*rows: tuple[str, str, str, str, str]) -> tuple[Action, ...]:
    return tuple(Action(*row) for row in rows)


EVERYWHERE = _actions(
    ("down", "j,down", "move(1)", "move", "Move down"),
    ("up", "k,up", "move(-1)", "move", "Move up"),
    ("page-down", "pagedown,ctrl+d", "page(1)", "page", "Move a page down"),
    ("page-up", "pageup,ctrl+u", "page(-1)", "page", "Move a page up"),
    ("top", "g,home", "edge(-1)", "top", "Go to the top"),
    ("bottom", "G,end", "edge(1)", "bottom", "Go to the bottom"),
    ("back", "escape", "back", "back", "Cancel the work in progress, clear the search or filter, or go back"),
    ("help", "question_mark", "help", "help", "Show the keys and marks"),
    ("quit", "q", "app.quit", "quit", "Quit"),
)
PANES = _actions(
    ("switch", "tab", "switch", "detail", "Move the keys between the list and the detail"),
    ("detail-down", "J", "scroll_detail(1)", "scroll", "Scroll the detail down"),
    ("detail-up", "K", "scroll_detail(-1)", "scroll", "Scroll the detail up"),
    ("zoom", "z", "zoom", "zoom", "Give the detail the whole screen, or give it back"),
    ("open", "enter", "open", "open", "Open what is selected: a trial, a subagent, or the evidence"),
    ("export", "e", "export", "export", "Export to Markdown"),
)
TRIAL = _actions(
    ("trajectory", "1", "tab(0)", "trajectory", "Show the trajectory"),
    ("findings", "2", "tab(1)", "findings", "Show the findings"),
    ("sql", "3", "tab(2)", "SQL", "Show the SQL"),
    ("verifier", "4", "tab(3)", "verifier", "Show the verifier's tests and output"),
    ("notes", "5", "tab(4)", "notes", "Show the notes"),
    ("report", "6", "tab(5)", "report", "Show the post-mortem"),
    ("next-flagged", "right_square_bracket", "flagged(1)", "next flag", "Go to the next flagged call"),
    ("previous-flagged", "left_square_bracket", "flagged(-1)", "flagged", "Go to the previous flagged call"),
    ("follow-up", "o", "follow_up", "follow-up", "Go to a long call's follow-up"),
    ("search", "slash", "search", "search", "Search"),
    ("next-match", "n", "match(1)", "next", "Go to the next match"),
    ("previous-match", "N", "match(-1)", "previous", "Go to the previous match"),
    ("filter", "f", "filter", "filter", "Show only flagged calls, errors or one tool"),
    ("note", "a", "note(False)", "note", "Add a note on the call or the range"),
    ("trial-note", "A", "note(True)", "trial note", "Add a note on the trial"),
    ("range", "v", "range", "range", "Start or drop a range of calls for a note"),
    ("edit-note", "E", "edit_note", "edit", "Edit the note"),
    ("delete-note", "d", "delete_note", "delete", "Delete the note"),
    ("confirm", "c", "mark('confirmed')", "confirm", "Confirm the finding, or open it again"),
    ("dismiss", "x", "mark('dismissed')", "dismiss", "Dismiss the finding, or open it again"),
    ("undo", "u", "undo", "undo", "Undo the last change to notes, marks or verdict"),
    ("overrule", "V", "overrule", "verdict", "Overrule the verdict, or set the attribution"),
    ("reviewed", "r", "reviewed", "reviewed", "Mark the trial reviewed, and open the next from the board"),
    ("copy", "y", "copy(False)", "copy", "Copy the command, finding, note or SQL"),
    ("copy-output", "Y", "copy(True)", "copy output", "Copy the call's output"),
    ("text-diff", "t", "text_diff", "text diff", "Switch the SQL between its shape and its text"),
    ("submission", "s", "submission", "other file", "Choose another SQL file as the submission"),
    ("measure", "m", "measure", "measure", "Time and bisect the SQL on a database"),
)
BOARD = _actions(
    ("trials", "1", "tab(0)", "trials", "Show the trials"),
    ("grid", "2", "tab(1)", "grid", "Show the grid of tasks by jobs"),
    ("jobs", "3", "tab(2)", "jobs", "Show each job's totals"),
    ("ledger", "4", "tab(3)", "ledger", "Show what recurs"),
    ("matches", "5", "tab(4)", "matches", "Show the search's matches"),
    ("left", "h,left", "sideways(-1)", "job", "Move left in the grid"),
    ("right", "l,right", "sideways(1)", "job", "Move right in the grid"),
    ("search", "slash", "search", "search", "Search the text of all transcripts"),
    ("filter", "f", "filter", "filter", "Filter by text, verdict, rule or tag"),
    ("sort", "s", "sort", "sort", "Sort the trials"),
    ("next-unreviewed", "n", "next_unreviewed", "next", "Open the most suspect unreviewed trial"),
    ("reviewed", "r", "reviewed", "reviewed", "Mark the trial reviewed, or unreviewed"),
    ("mark", "space,m", "mark", "mark", "Mark a trial for comparing"),
    ("compare", "c", "compare", "compare", "Compare the two marked trials, or the marked one with this one"),
)
ACTIONS = {action.id: action for action in (*EVERYWHERE, *PANES, *BOARD, *TRIAL)}

_SHOWN = {"question_mark": "?", "slash": "/", "right_square_bracket": "]", "left_square_bracket": "[", "escape": "esc"}


def keys_of(action: Action, remapped: Mapping[str, str]) -> list[str]:
    """The action's keys as a person would write them."""
    return [_SHOWN.get(key.strip(), key.strip()) for key in remapped.get(action.id, action.keys).split(",")]
