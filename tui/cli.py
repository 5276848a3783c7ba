"""The command line. Each command imports what it needs only when it runs."""

import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from review import __version__
from review.patterns import PARTS, Part

GC_THRESHOLDS = (100_000, 50, 100)
"""A trial is many objects and few cycles: the default's full collections would slow reading and stall keys."""


class _PathOrStdin(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert("/dev/stdin" if value == "-" else value, param, ctx)


_Command = TypeVar("_Command", bound=Callable[..., Any])
_PATH = _PathOrStdin(path_type=Path, readable=False)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SECONDS = click.FloatRange(0, 1e9, min_open=True)

_NOTES_DIR = click.option("--notes-dir", type=click.Path(file_okay=False, path_type=Path), help="Where notes are kept.")
_CONFIG = click.option("--config", type=_FILE, envvar="TRIALDESK_CONFIG", help="The settings file.")
_SHARED = (
    click.option("--golden", type=_FILE, help="The golden query."),
    click.option("--tasks", type=click.Path(exists=True, file_okay=False, path_type=Path), help="The folder of tasks."),
    click.option("--long", type=_SECONDS, metavar="SECONDS", help="A call this long is long.  [default: 60]"),
    _NOTES_DIR,
    _CONFIG,
    click.option("--reward", metavar="NAME", help="Which reward counts, in a trial that has several."),
    click.option("--pass-mark", type=float, metavar="X", help="The least reward that passes.  [default: 1]"),
)
_SQL = (
    click.option("--submission", metavar="FILE", help="Which of the agent's SQL files is the submission."),
    click.option("--schema", type=_FILE, help="CREATE statements to plan the SQL with."),
    click.option("--db", type=_FILE, help="The task's SQLite database. It is only read."),
    click.option("--dialect", metavar="NAME", help="The SQL dialect.  [default: sqlite]"),
    click.option("--pragma", "pragmas", multiple=True, metavar="NAME=VALUE", help="A setting to measure with."),
    click.option("--limit", type=_SECONDS, metavar="SECONDS", help="The time limit for each query.  [default: 10]"),
    click.option("--runs", type=click.IntRange(1, 10**9), metavar="N", help="How often the verifier runs the query."),
)
_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_KEEP = click.option("--keep-secrets", is_flag=True, help="Leave keys, tokens and passwords unmasked.")
_FILTER = click.option("--filter", "filter_text", default="", metavar="WORDS", help="Only the trials that match.")
_OUTPUT = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="The file to write.",
)
_OWN_OPTIONS = ("--help", "--version")
_SWITCHES = ("--json", "--keep-secrets")


def _with(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _after_leading_options(args: list[str]) -> int:
    index = 0
    while index < len(args) and args[index].startswith("--") and args[index] not in _OWN_OPTIONS:
        if "=" not in args[index] and args[index] not in _SWITCHES:
            index += 1  # Its value follows.
        index += 1
    return index


class _OpensByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Anything but a command is for `open`. Options may also come before a command."""
        first = _after_leading_options(args)
        about_the_program = bool(args) and args[0] in (*_OWN_OPTIONS, "-h")
        completing_a_command = ctx.resilient_parsing and not args
        if first < len(args) and args[first] in self.commands:
            args = [args[first], *args[:first], *args[first + 1 :]]
        elif not about_the_program and not completing_a_command:
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        return super().shell_complete(ctx, incomplete) or _PATH.shell_complete(ctx, self.params[0], incomplete)


@click.group(
    cls=_OpensByDefault,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PATH] | COMMAND …",
)
@click.version_option(__version__, prog_name="trialdesk")
def cli() -> None:
    """Review AI-agent benchmark trials.

    PATH is a transcript, a trial's folder, a job, or any folder above jobs. With no command it is opened in the app,
    and --call N opens a trial at that call.
    A transcript may be gzipped, and - reads one from standard input.
    """


@cli.command("open")
@click.argument("path", type=_PATH, default=".")
@click.option("--call", metavar="N", help="Open a trial at this call, such as 13, or 3.1 for a subagent's.")
@_with(_KEEP, *_SHARED, *_SQL)
def open_(path: Path, **options: Any) -> None:
    """Open the app: one trial directly, several on the board."""
    from tui.commands.launch import launch

    launch(path, options)


@cli.command()
@_with(_KEEP, *_SHARED, *_SQL)
def demo(**options: Any) -> None:
    """Open two made-up jobs and four sample trials."""
    from tui.commands.launch import launch

    launch(None, options)


@cli.command()
@click.argument("path", type=_PATH)
@_with(_JSON, _KEEP, *_SHARED, *_SQL)
def show(path: Path, as_json: bool, **options: Any) -> None:
    """Review one trial without the app."""
    from tui.commands import trial

    trial.show(path, as_json, options)


@cli.command()
@click.argument("path", type=_PATH)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["markdown", "csv", "notes"], case_sensitive=False),
    help="A report; a row a trial, for a spreadsheet; or the notes, marks and labels, for `trialdesk import`."
    "  [default: markdown, or csv where FILE ends in .csv]",
)
@_with(_OUTPUT, _FILTER, _KEEP, *_SHARED, *_SQL)
def export(path: Path, kind: str | None, output: Path | None, filter_text: str, **options: Any) -> None:
    """Write a report, a CSV or the notes of a trial or of jobs."""
    from tui.commands import jobs, sharing

    kind = kind or ("csv" if output and output.suffix.lower() == ".csv" else "markdown")
    exporters = {"markdown": jobs.export_report, "csv": sharing.export_csv, "notes": sharing.export_notes}
    exporters[kind](path, output, filter_text, options)


@cli.command("import")
@click.argument("file", type=_PATH)
@click.option("--take", multiple=True, metavar="ID|all", help="Take their side of a conflict. May be repeated.")
@_with(_KEEP, _NOTES_DIR, _CONFIG)
def import_(file: Path, take: tuple[str, ...], **options: Any) -> None:
    """Merge in a file from `export --format notes`.

    It is safe to repeat. Where the file differs from what you wrote, yours stands and the conflict is listed.
    """
    from tui.commands.sharing import import_notes

    import_notes(file, take, options)


@cli.command()
@click.argument("path", type=_PATH)
@click.argument("text", default="")
@click.option("--call", metavar="N", help="The call, such as 13 or 3.1, or a range, such as 13-14.")
@click.option("--tag", "tags", multiple=True, metavar="T", help="A tag. May be repeated.")
@click.option("--verdict", metavar="V", help="Overrule the verdict: PASS, FAIL or UNKNOWN.")
@click.option("--cause", metavar="K", help="The cause of a lost trial, such as wrong-output.")
@click.option("--party", metavar="P", help="Whose fault it is: model, harness, provider, task or infrastructure.")
@click.option("--title", metavar="T", help="The report's title.")
@click.option("--diagnosis", metavar="D", help="Your diagnosis, which leads the report.")
@_with(*_SHARED)
def note(path: Path, text: str, call: str | None, tags: tuple[str, ...], **options: Any) -> None:
    """Add a note on a trial or a call, or set a trial's labels.

    An empty label, such as --cause=, goes back to the rules' value.
    """
    from tui.commands.note import annotate

    annotate(path, text, call, tags, options)


@cli.command()
@click.argument("path", type=_PATH)
@click.option("--measure", is_flag=True, help="Time and bisect it on the --db database.")
@click.option("--raw", is_flag=True, help="Print just the submitted text.")
@_with(_JSON, _KEEP, *_SHARED, *_SQL)
def sql(path: Path, measure: bool, raw: bool, as_json: bool, **options: Any) -> None:
    """Analyse the SQL of a trial, or of a .sql file."""
    from tui.commands import trial

    trial.analyse_sql(path, measure, raw, as_json, options)


@cli.command()
@click.argument("path", type=_PATH, default=".")
@_with(_JSON, _FILTER, _KEEP, *_SHARED)
def scan(path: Path, as_json: bool, filter_text: str, **options: Any) -> None:
    """Print each trial's verdict and cause, and the scores."""
    from tui.commands.jobs import print_board

    print_board(path, as_json, filter_text, options)


@cli.command()
@click.argument("path", type=_PATH, default=".")
@click.option("--by", metavar="KEY", help="A row for each value of a config key, such as environment.type.")
@_with(_JSON, _FILTER, _KEEP, *_SHARED)
def score(path: Path, by: str | None, as_json: bool, filter_text: str, **options: Any) -> None:
    """Print each job's score, and why its trials were lost."""
    from tui.commands.jobs import print_scores

    print_scores(path, by, as_json, filter_text, options)


@cli.command()
@click.argument("path", type=_PATH, default=".")
@_with(_JSON, _FILTER, _KEEP, *_SHARED)
def tasks(path: Path, as_json: bool, filter_text: str, **options: Any) -> None:
    """Print what tells each task's losses from its passes."""
    from tui.commands.jobs import print_tasks

    print_tasks(path, as_json, filter_text, options)


@cli.command()
@click.argument("pattern", metavar="REGEX")
@click.argument("path", type=_PATH, default=".")
@click.option("--in", "part", type=click.Choice(PARTS), help="The part to search.  [default: all]")
@click.option("--tag", "tags", multiple=True, metavar="T", help="Tag each trial that matches. May be repeated.")
@click.option("--save", "rule_id", metavar="ID", help="Save the search in the settings, as a rule with this id.")
@_with(_JSON, _FILTER, _KEEP, *_SHARED)
def grep(pattern: str, path: Path, part: Part | None, as_json: bool, filter_text: str, **options: Any) -> None:
    """Print the trials that match a regex, whatever its case."""
    from tui.commands.jobs import print_matches

    print_matches(pattern, part, path, as_json, filter_text, options)


@cli.command()
@click.argument("first", metavar="A", type=_PATH)
@click.argument("second", metavar="B", type=_PATH)
@_with(_JSON, _OUTPUT, _KEEP, *_SHARED, *_SQL)
def compare(first: Path, second: Path, as_json: bool, output: Path | None, **options: Any) -> None:
    """Compare two trials, two jobs or two folders of jobs."""
    from tui.commands.jobs import print_comparison

    print_comparison(first, second, as_json, output, options)


@cli.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in a shell."""
    from click.shell_completion import shell_complete

    shell_complete(cli, {}, "trialdesk", "_TRIALDESK_COMPLETE", f"{shell}_source")


def main() -> None:
    """Run a command. Any failure is one message on stderr, never a traceback."""
    gc.set_threshold(*GC_THRESHOLDS)
    from parsers.files.text import InputError, printable

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        cli.main(prog_name="trialdesk")
    except InputError as error:
        problem = str(error)
    except MemoryError:
        problem = "there is not enough memory for this input"
    except OSError as error:
        problem = f"{error.filename or 'cannot write the output'}: {error.strerror}"
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would try, and fail, to write it again at exit.
    except Exception as error:
        from review.store.crashes import report_crash

        problem = report_crash(error)
    from review.secrets.known import Secrets

    sys.exit(f"trialdesk: {Secrets().masked(printable(problem))}")
