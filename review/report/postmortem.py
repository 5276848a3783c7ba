"""The post-mortem of one trial: a page that says each thing once, and the rest in folds."""

import re
import shlex
from pathlib import Path

from parsers.files.text import Harmless, one_line
from parsers.formats.prompts import split_prompt
from parsers.model import Opinion, Trial
from review.causes.phrases import spaced
from review.finding import Finding
from review.jobs.neighbours import Neighbours
from review.report import sql as sql_parts
from review.report.document import Block, Bullets, Code, Document, Heading, Mono, Para, Strong, Words, fold, section
from review.report.ending import how_it_ended, last_words_lines
from review.report.evidence import cause_and_evidence, checks_made, leads_the_report, reviewers_account
from review.report.findings import finding_words, note_words
from review.report.fitting import Part, fitted
from review.report.markdown import markdown
from review.report.masking import without_local_paths
from review.report.other_trials import known_issues, other_trials, signs_in_its_task
from review.report.run_in_numbers import calls_made, run_in_numbers
from review.report.status import at_fault, status
from review.report.time_budget import time_blocks
from review.report.trajectory import outline, trajectory_table
from review.review import Review
from review.rules import long_command_ignored, sql_differs, unfinished_call
from review.sql import Difference, SqlAnalysis
from review.text.quoting import quote
from review.verdict.projection import project

MOST_LINES = 60
_SET_ASIDE = 10
"""Of those lines: for the title, the line that opens each of three folds, and the count of secrets."""
_MOST_CHAPTERS = 8
_MOST_FINDINGS = 15
_MOST_CHECKS = 8
_MOST_DIFFERENCES = 3
_LONGEST_TASK = 400
_LONGEST_OPINION = 1200


def post_mortem(review: Review, neighbours: Neighbours) -> Document:
    calls = fold("Calls", *trajectory_table(review))
    return [*summary(review, neighbours), *without_local_paths(calls, review)]


def summary(review: Review, neighbours: Neighbours) -> Document:
    """All but the table of calls."""
    trial = review.trial
    others = [*known_issues(neighbours, review.settings), *other_trials(review, neighbours)]
    follow_ups = [note_words(placed) for placed in review.notes if not leads_the_report(placed)]
    warnings = [warning for warning in review.warnings if not isinstance(warning, Harmless)]
    if trial.session is None and trial.could_not_read("transcript"):  # The cause or the trajectory says so.
        warnings = [each for each in warnings if "transcript" not in each]
    others += signs_in_its_task(neighbours, was_tested=review.cause is None or review.cause.was_tested)
    evidence, findings = cause_and_evidence(review), list[Block]([Bullets(_findings(review, neighbours))])
    parts = [
        Part("Diagnosis", reviewers_account(review), 20, is_headed=False),
        Part("Status", status(review), 30, is_headed=False),
        Part("Evidence", [*evidence, Bullets(how_it_ended(review))], 24, is_headed=False),
        Part("At fault", at_fault(review, neighbours), 30, is_headed=False),
        Part("Other trials", others, 4, is_headed=False),
        Part("The bug" if _shows_a_bug(review) else "The SQL", _sql_blocks(review, neighbours), 12),
        Part("Trajectory", _trajectory(review), 30, is_headed=trial.session is not None),
        Part("Findings", findings, 8),
        Part("Where the time went", time_blocks(review.case.budget) if _time_was_the_cause(review) else [], 10),
        Part("Follow-ups", [Bullets(follow_ups)], 8),
        Part("Warnings", [Bullets(warnings)], 5),
        Part("The step to open", _where_to_look(review, [*evidence, *findings]), 30, is_headed=False),
    ]
    kept, rest = fitted(parts, MOST_LINES - _SET_ASIDE)
    document = [
        Heading(f"{trial.task_name or trial.name}: {review.title}", 1),
        *kept,
        *fold("More on this trial", *rest, *_details(review, neighbours)),
        *fold("More on the SQL", *_more_on_the_sql(review)),
    ]
    return without_local_paths(document, review)


def _time_was_the_cause(review: Review) -> bool:
    """Of its loss, or of the ERR on its pass. A table in which the agent's time is all unsplit would say nothing."""
    was_the_cause = review.cause.kind == "out-of-time" if review.cause else review.case.termination.timed_out
    budget = review.case.budget
    unsplit = sum(part.duration.seconds or 0 for part in budget.parts if part.name == "agent") if budget else 0
    return was_the_cause and budget is not None and unsplit < 0.9 * budget.agent_phase


def _trajectory(review: Review) -> Document:
    task = split_prompt(review.trial.instruction).task.replace("**", "").strip().lstrip("# ")
    calls = calls_made(review)
    opening: Document = [Para(spaced(task and f"The task: {quote(task, _LONGEST_TASK)}", calls))] if calls else []
    return [
        *opening,
        *outline(review, _MOST_CHAPTERS),
        Bullets([*checks_made(review), *last_words_lines(review, review.cause)]),
    ]


def _findings(review: Review, neighbours: Neighbours) -> list[Words]:
    items: list[Words] = []
    told = set()
    for finding in _main_findings(review):
        recurs = "" if finding.rule in told else neighbours.occurrence(finding)  # It is said once for each rule.
        told.add(finding.rule)
        items.append(finding_words(finding, recurs, with_evidence=False))
    return items


def _main_findings(review: Review) -> list[Finding]:
    """The confirmed ones, and the first of each title above `info`."""
    found = _on_the_trajectory(review)
    firsts = {each.title: each for each in reversed(found) if each.severity != "info"}
    return [each for each in found if each.state == "confirmed" or firsts.get(each.title) is each]


def _on_the_trajectory(review: Review) -> list[Finding]:
    """Less those that are told as the cause, as a doubt, or with the SQL."""
    findings = [each for each in review.standing if each not in review.doubts and not _is_the_cause(each, review)]
    return [finding for finding in findings if finding.section != "sql" or review.sql is None]


def _is_the_cause(finding: Finding, review: Review) -> bool:
    cause = review.cause
    if cause is None or cause.summary == review.annotations.diagnosis:
        return False
    is_cited = len(finding.flagged) == 1 and finding.numbers[0] in cause.calls
    if is_cited and finding.rule == unfinished_call.ID and finding.calls[0] is review.case.termination.running:
        return True
    if is_cited and finding.rule == long_command_ignored.ID:
        return cause.kind == "terminal-stuck" or cause.detail == "commands"
    return cause.kind in (finding.shows, finding.rule)


def _where_to_look(review: Review, told: Document) -> Document:
    """The first of the telling calls that the report has given a reason to open."""
    flagged = [call.n for each in review.standing if each.severity != "info" for call in each.flagged[:1]]
    text = markdown(told)
    number = next(
        (n for n in (*review.why_calls, *flagged) if re.search(rf"(?i)\bcalls? {re.escape(n)}\b(?!\.\d)", text)), ""
    )
    if not number:
        return []
    command = f"trialdesk {_as_an_argument(review.trial)} --call {number}"
    return [Para([f"To open it at call {number}, from the folder that holds the trial: ", Mono(command)], quiet=True)]


def _as_an_argument(trial: Trial) -> str:
    name = trial.path.name
    return shlex.quote(f"./{name}" if name.startswith("-") or name.isalpha() else name)  # Or it may be a command's.


# The first fold.


def _details(review: Review, neighbours: Neighbours) -> Document:
    main = set(map(id, _main_findings(review)))
    rest = [each for each in _on_the_trajectory(review) if id(each) not in main and each.severity != "info"]
    noticed: list[Words] = [finding_words(finding, with_evidence=False) for finding in rest[:_MOST_FINDINGS]]
    if rest[_MOST_FINDINGS:]:
        noticed.append(f"And {len(rest) - _MOST_FINDINGS:,} more.")
    noticed += [mechanism.message for mechanism in review.case.mechanisms]
    return [
        *section("Further findings", Bullets(noticed), level=3),
        *section("A model's opinion", *_opinion(review.trial.opinion), level=3),
        *section("The run", Bullets(_about_the_run(review, neighbours)), level=3),
    ]


def _opinion(opinion: Opinion | None) -> Document:
    if opinion is None:
        return []
    checks: list[Words] = [
        [Strong(f"{one_line(name, 60)}, {one_line(outcome, 20)}:"), f" {one_line(why, _LONGEST_OPINION)}"]
        for name, outcome, why in opinion.checks[:_MOST_CHECKS]
    ]
    source: Words = ["A language model wrote this, in ", Mono(opinion.file), ". Nothing else here rests on it."]
    said = [Para(quote(opinion.summary, _LONGEST_OPINION))] if opinion.summary else []
    return [Para(source, quiet=True), *said, Bullets(checks)]


def _about_the_run(review: Review, neighbours: Neighbours) -> list[Words]:
    trial, task = review.trial, review.trial.task
    items: list[Words] = list(filter(None, [run_in_numbers(review)]))
    if task.image:
        items.append(["Image: ", Mono(task.image)])
    elif task.dockerfile:
        items.append(["Image: built from the task's ", Mono(task.dockerfile)])
    if trial.transcript and trial.folder and trial.transcript.is_relative_to(trial.folder):
        items.append(["Transcript: ", Mono(str(trial.transcript.relative_to(trial.folder)))])
    if review.cause and neighbours.passes:
        nearest = neighbours.nearest_passes[0]
        job = nearest.job or Path(nearest.path).parent.name
        items.append(["The nearest pass: ", Mono(nearest.trial), " in ", Mono(job)])
    return items


# The SQL.


def _sql_blocks(review: Review, neighbours: Neighbours) -> Document:
    sql, measurement = review.sql, review.case.measurement
    if sql is None:
        return []
    blocks = _sql_findings(review, sql, neighbours)
    blocks += sql_parts.measured(measurement, sql, with_probes=False)
    if runs := review.settings.sql.runs:
        blocks.append(Para(project(runs, review.trial, measurement).message))
    if first := _first_differences(review, sql):
        may_change = "rows" if review.case.sql_failure.on == "rows" else "cost"
        opening = Para(f"Where it differs from {sql.other} in a way that may change the {may_change}:")
        blocks += [*sql_parts.about_the_stand_in(sql), opening, sql_parts.difference_list(first)]
    if review.case.sql_failure.on == "rows":
        blocks += sql_parts.counterexample(sql)
    if _is_in_doubt(review, sql):
        blocks += sql_parts.provenance(sql)
    return blocks


def _is_in_doubt(review: Review, sql: SqlAnalysis) -> bool:
    """The query that the tests failed could not be read, or may not be its last version."""
    return bool(review.case.sql_failure.on and (sql.error or sql.submission.stale))


def _first_differences(review: Review, sql: SqlAnalysis) -> list[Difference]:
    """Those that fit how it failed. None where the plan shows the bug itself."""
    failed_on = review.case.sql_failure.on
    if not failed_on or (failed_on == "time" and _shows_a_bug(review)):
        return []
    fitting = [each for each in sql.leading(failed_on) if each.changes_rows == (failed_on == "rows")]
    likeliest = filter(None, [sql.likeliest(failed_on)])
    return list(dict.fromkeys([*likeliest, *fitting]))[:_MOST_DIFFERENCES]


def _shows_a_bug(review: Review) -> bool:
    measurement = review.case.measurement
    if measurement and measurement.slow_join:
        return True
    return any(each.section == "sql" and each.is_culprit and each.severity != "info" for each in review.standing)


def _sql_findings(review: Review, sql: SqlAnalysis, neighbours: Neighbours) -> Document:
    """A finding that quotes a step of the plan is followed by that step among the plan's other loops."""
    steps = [hazard.step for hazard in sql.hazards]
    blocks: Document = []
    for finding in review.standing:
        if finding.section != "sql" or finding.rule == sql_differs.ID:  # The differences follow.
            continue
        recurs = neighbours.occurrence(finding)
        if sql.plan and finding.quote in steps:
            loops = sql.plan.loops if finding.quote in sql.plan.loops else steps
            words = finding_words(finding._replace(quote=""), recurs, with_evidence=False)
            blocks += [Para(words), Code("\n".join(loops))]
        else:
            blocks.append(Para(finding_words(finding, recurs, with_evidence=False)))
    return blocks


def _more_on_the_sql(review: Review) -> Document:
    sql, measurement = review.sql, review.case.measurement
    if sql is None:
        return []
    first = _first_differences(review, sql)
    rest = [each for each in sql.differences_to_report(review.case.sql_failure.on) if each not in first]
    if review.case.sql_failure.on == "time":  # Its rows are not in doubt.
        rest = [each for each in rest if not each.changes_rows]
    differences: Document = []
    if rest and review.verdict.actual != "PASS":
        differences = [*([] if first else sql_parts.about_the_stand_in(sql)), *sql_parts.differences(sql, rest)]
    probes = [sql_parts.probe_table(measurement)] if measurement and measurement.probes else []
    origin = [] if _is_in_doubt(review, sql) else sql_parts.provenance(sql)
    command = Mono(f"trialdesk sql {_as_an_argument(review.trial)}")
    return [
        *section(f"{'Other differences' if first else 'Differences'} from {sql.other}", *differences, level=3),
        *section("Measurement", *probes, level=3),
        *section("Submitted SQL", *origin, *sql_parts.submitted_text(sql), level=3),
        Para([command, " has its join shapes and query plans."], quiet=True),
    ]
