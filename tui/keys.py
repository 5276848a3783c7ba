"""Every action, with its id and default keys. The bindings, help, hints and palette are all made from this."""

from typing import NamedTuple


class Action(NamedTuple):
    id: str
    """Its name under `[keys]` in the settings, and in the table of handlers of a screen or a pane."""
    keys: str
    hint: str
    help: str
    group: str = ""
    """The heading that the help gives it under."""


def _group(name: str, *actions: Action) -> tuple[Action, ...]:
    return tuple(action._replace(group=name) for action in actions)


EVERYWHERE = (
    *_group(
        "Move",
        Action("down", "j,down", "move", "Move down"),
        Action("up", "k,up", "move", "Move up"),
        Action("page-down", "pagedown,ctrl+d", "page", "Move a page down"),
        Action("page-up", "pageup,ctrl+u", "page", "Move a page up"),
        Action("top", "g,home", "top", "Go to the top"),
        Action("bottom", "G,end", "bottom", "Go to the bottom"),
    ),
    *_group(
        "The app",
        Action("back", "escape", "back", "Cancel, clear the search or filter, or go back"),
        Action("help", "question_mark", "help", "Show the keys and marks"),
        Action("palette", "ctrl+p", "palette", "Find any command or theme by name"),
        Action("quit", "q", "quit", "Quit"),
        Action("interrupt", "ctrl+c", "stop", "Stop waiting, or else quit"),
        Action("suspend", "ctrl+z", "suspend", "Suspend to the shell"),
    ),
)
PANES = (
    *_group(
        "Move",
        Action("open", "enter", "open", "Open, fold or unfold what is selected"),
        Action("switch", "tab", "detail", "Move between the list and the detail"),
        Action("detail-down", "J", "scroll", "Scroll the detail down"),
        Action("detail-up", "K", "scroll", "Scroll the detail up"),
        Action("zoom", "z", "zoom", "Give the detail the whole screen"),
    ),
    *_group("Finish", Action("export", "e", "export", "Export to Markdown")),
)
TRIAL_TABS = _group(
    "Tabs",
    Action("trajectory", "1", "trajectory", "Show the trajectory"),
    Action("findings", "2", "findings", "Show the findings"),
    Action("sql", "3", "SQL", "Show the SQL"),
    Action("verifier", "4", "verifier", "Show the verifier's tests and output"),
    Action("notes", "5", "notes", "Show the notes"),
    Action("report", "6", "report", "Show the post-mortem"),
    Action("files", "7", "files", "Show the agent's files and the trial's own"),
)
TRIAL = (
    *_group(
        "Read",
        Action("read", "space", "read", "Read the trial as a story, or go back to the list"),
        Action("outline", "O", "outline", "Fold the story into its chapters, or unfold it all"),
        Action("why", "w", "why", "Go to the next call behind the loss or the doubt"),
        Action("next-flagged", "right_square_bracket", "next flag", "Go to the next flagged call"),
        Action("previous-flagged", "left_square_bracket", "flagged", "Go to the previous flagged call"),
        Action("follow-up", "o", "follow-up", "Go to a long call's follow-up"),
    ),
    *_group(
        "Find",
        Action("search", "slash", "search", "Search"),
        Action("next-match", "n", "next", "Go to the next match"),
        Action("previous-match", "N", "previous", "Go to the previous match"),
        Action("filter", "f", "filter", "Show only flagged calls, errors or one tool"),
    ),
    *_group(
        "Note",
        Action("note", "a", "note", "Add a note on the call, the chapter or the range"),
        Action("trial-note", "A", "trial note", "Add a note on the trial"),
        Action("range", "v", "range", "Start or drop a range of calls for a note"),
        Action("edit-note", "E", "edit", "Edit the note"),
        Action("delete-note", "d", "delete", "Delete the note"),
        Action("undo", "u", "undo", "Undo the last change to notes, marks or verdict"),
    ),
    *_group(
        "Judge",
        Action("diagnosis", "D", "diagnosis", "Write the diagnosis that leads the report"),
        Action("title", "T", "title", "Write the report's title"),
        Action("cause", "C", "cause", "Set the cause"),
        Action("overrule", "V", "verdict", "Overrule the verdict, or say whose fault it was"),
        Action("confirm", "c", "confirm", "Confirm the finding, or open it again"),
        Action("dismiss", "x", "dismiss", "Dismiss the finding, or open it again"),
    ),
    *_group(
        "Finish",
        Action("reviewed", "r", "reviewed", "Mark the trial reviewed, and open the next"),
        Action("copy", "y", "copy", "Copy the command, finding, note or SQL"),
        Action("copy-output", "Y", "copy output", "Copy the call's output"),
    ),
    *TRIAL_TABS,
    *_group(
        "Files and SQL",
        Action("against-pass", "p", "vs pass", "Diff the work against the nearest passing trial's"),
        Action("text-diff", "t", "text diff", "Switch the SQL between its shape and its text"),
        Action("submission", "s", "other file", "Choose another SQL file as the submission"),
        Action("measure", "m", "measure", "Time and bisect the SQL on a database"),
    ),
)
BOARD = (
    *_group(
        "Tabs",
        Action("trials", "1", "trials", "Show the trials"),
        Action("grid", "2", "grid", "Show the grid of tasks by jobs"),
        Action("jobs", "3", "jobs", "Show each job's score"),
        Action("ledger", "4", "ledger", "Show the known issues, and what recurs"),
        Action("matches", "5", "matches", "Show the search's matches"),
        Action("causes", "6", "causes", "Show why the trials were lost"),
        Action("tasks", "7", "tasks", "Show what tells each task's losses from its passes"),
    ),
    *_group(
        "Find",
        Action("filter", "f", "filter", "Filter by text, verdict, cause, rule, tag or config"),
        Action("sort", "s", "sort", "Sort the trials"),
        Action("search", "slash", "search", "Search the trials for a regular expression"),
        Action("save-search", "S", "save as rule", "Save the search as a rule in the settings"),
        Action("tag-matches", "t", "tag all", "Tag every trial that the search matched"),
    ),
    *_group(
        "Compare",
        Action("mark", "space,m", "mark", "Mark a trial or a job for comparing"),
        Action("compare", "c", "compare", "Compare the marked two, or the marked one with this"),
        Action("group", "b", "by config", "Score by the values of a config key"),
        Action("differences", "d", "differences", "In the grid, show only tasks whose outcomes differ"),
        Action("left", "h,left", "job", "Move left in the grid"),
        Action("right", "l,right", "job", "Move right in the grid"),
    ),
    *_group(
        "Finish",
        Action("next-unreviewed", "n", "next", "Open the most suspect unreviewed trial"),
        Action("reviewed", "r", "reviewed", "Mark the trial reviewed, or unreviewed"),
    ),
)
VERSUS = _group(
    "Tabs",
    Action("flips", "1", "tasks", "Show the tasks that B gained and lost"),
    Action("moved", "2", "what moved", "Show how the configs, causes and costs differ"),
)
ACTIONS = {action.id: action for action in (*EVERYWHERE, *PANES, *BOARD, *VERSUS, *TRIAL)}
MOVES = {"down", "up", "page-down", "page-up", "top", "bottom", "next-flagged", "previous-flagged", "why", "back"}
"""Nobody misses these where they were typed during a wait that is then given up."""
