"""The post-mortem of one trial: about two pages, and then the appendices."""

import shlex
from collections import Counter

from review.board.neighbours import Neighbours
from review.finding import Finding
from review.report import sql as sql_parts
from review.report.document import Bullets, Code, Document, Heading, Inline, Mono, Para, Strong, Words, section
from review.report.parts import (
    cause,
    coverage,
    finding_words,
    note_words,
    time_blocks,
    trajectory_table,
    what_went_right,
    why,
)
from review.review import Review
from review.sql.measurement import project
from review.text.english import capital, counted, listed
from review.text.paths import shown
from review.text.times import length

_MOST_FINDINGS = 8
_MOST_DIFFERENCES = 3
_BASES = {
    "reward": "by the verifier's reward",
    "tests": "by the tests that ran",
    "measured": "by measurement",
    "inferred": "inferred, not measured",
    "reviewer": "as ruled by the reviewer",
    "none": "the files don't decide it",
}


def post_mortem(review: Review, neighbours: Neighbours) -> Document:
    return [*summary(review, neighbours), *_appendices(review)]


def summary(review: Review, neighbours: Neighbours) -> Document:
    trial, verdict = review.trial, review.verdict
    contrast = neighbours.contrast()
    proposed = "" if review.annotations.attribution else " This is the rules' proposal."
    attribution: Words = [Strong(f"{capital(verdict.attribution)}:"), f" {verdict.attribution_reason}.{proposed}"]
    return [
        Heading(f"{trial.task_name or trial.name}: {cause(review)}", 1),
        Para(_status(review)),
        Para([Strong(f"True verdict: {verdict.actual}", verdict.actual), f" ({_BASES[verdict.basis]})."]),
        *([Para([Strong("Contrast:"), f" {contrast}"])] if contrast else []),
        *section("Why", *why(review)),
        *section("Where the time went", *time_blocks(review.analysis.budget)),
        *_bug(review, neighbours),
        *section("Trajectory" if trial.session else "Findings", *_trajectory(review, neighbours)),
        *section("Attribution", Para(attribution) if verdict.attribution else None),
        *section("Follow-ups", Bullets([note_words(placed) for placed in review.notes])),
        *section("Reproduction", Bullets(_reproduction(review))),
        *section("Warnings", Bullets(review.warnings)),
    ]


def _appendices(review: Review) -> Document:
    rest = [finding_words(finding, Neighbours()) for finding in _told_in_trajectory(review)[_MOST_FINDINGS:]]
    document = section("Appendix: further findings", Bullets(rest))
    if sql := review.sql:
        measurement = review.analysis.measurement
        document += section(
            "Appendix: SQL",
            *section("Differences from golden", *sql_parts.differences(sql), level=3),
            *section("Join shapes", *sql_parts.shapes(sql), level=3),
            *section("Query plans", *sql_parts.plans(sql), level=3),
            *section("Measurement", *sql_parts.measured(measurement, sql), level=3),
            *section("Submitted SQL", *sql_parts.provenance(sql), *sql_parts.submitted_text(sql), level=3),
        )
    return document + section("Appendix: trajectory", *trajectory_table(review))


def _status(review: Review) -> list[Inline]:
    trial, verdict, budget = review.trial, review.verdict, review.analysis.budget
    agent = " with ".join(filter(None, (trial.result.agent if trial.result else "", trial.model)))
    words: list[Inline] = [Strong(f"Status: {'running' if trial.running else verdict.recorded}", verdict.recorded)]
    words += [f" ({verdict.exception})" if verdict.exception else " (no result)" if verdict.recorded == "NONE" else ""]
    words += [" for ", Mono(trial.name), " in " * bool(trial.job), Mono(trial.job)]
    return [*words, f", run by {agent}" * bool(agent), f", {length(budget.wall)} in all." if budget else "."]


def _told_in_trajectory(review: Review) -> list[Finding]:
    return [finding for finding in review.standing if finding.rule != "sql-unselective-index"]


def _bug(review: Review, neighbours: Neighbours) -> Document:
    sql, measurement = review.sql, review.analysis.measurement
    if sql is None:
        return []
    findings = [finding for finding in review.standing if finding.rule == "sql-unselective-index"]
    blocks: Document = [Para(finding_words(finding._replace(quote=""), neighbours)) for finding in findings]
    if findings and sql.plan:
        loops = sql.plan.loops if sql.hazards[0].step in sql.plan.loops else [hazard.step for hazard in sql.hazards]
        blocks.append(Code("\n".join(loops)))
    blocks += sql_parts.measured(measurement, sql, with_probes=False)
    if runs := review.settings.sql.runs:
        blocks.append(Para(project(runs, review.trial, measurement).message))
    if review.verdict.actual != "PASS" and sql.differences:
        blocks += [Para("How its join shape differs from golden's:"), *sql_parts.differences(sql, _MOST_DIFFERENCES)]
    if sql.error or sql.submission.stale:
        blocks += sql_parts.provenance(sql)
    is_bug = any(finding.severity != "info" for finding in findings) or bool(measurement and measurement.slow_join)
    return section("The bug" if is_bug else "The SQL", *blocks)


def _trajectory(review: Review, neighbours: Neighbours) -> Document:
    trial, usage = review.trial, review.trial.usage
    opening = "There is no transcript."
    if trial.session:
        own = trial.session.calls
        tools = ", ".join(f"{count} {tool}" for tool, count in Counter(call.tool for call in own).most_common(4))
        opening = f"{counted(len(own), 'tool call')}{f' ({tools})' * bool(own)}"
        if children := [child for call in trial.calls if call.kind == "delegate" for child in call.children]:
            roles = listed(list(dict.fromkeys(child.role or "unnamed" for child in children)))
            opening += f", and {len(trial.calls) - len(own):,} more in {counted(len(children), 'subagent')} ({roles})"
        opening += "."
    if usage.input or usage.output:
        opening += (
            f" {usage.input:,} tokens in and {usage.output:,} out{f', for ${usage.cost:.2f}' * bool(usage.cost)}."
        )
    findings = _told_in_trajectory(review)
    firsts = {finding.rule: finding for finding in reversed(findings)}  # Where a rule recurs is said once.
    told = [
        finding_words(each, neighbours if firsts[each.rule] is each else Neighbours())
        for each in findings[:_MOST_FINDINGS]
    ]
    items = [*told, *what_went_right(review)]
    more = [f"The appendix has {counted(len(findings) - _MOST_FINDINGS, 'more finding')}."]
    return [Para(opening), Bullets(items + more * (len(findings) > _MOST_FINDINGS)), *coverage(review)]


def _reproduction(review: Review) -> list[Words]:
    trial, submission = review.trial, review.context.submission
    items: list[Words] = []
    if trial.task_name:
        folder = shown(trial.task.folder) if trial.task.folder else ""
        items.append(["Task: ", Mono(trial.task_name), ", in " * bool(folder), Mono(folder)])
    if trial.task.image:
        items.append(["Image: ", Mono(trial.task.image)])
    elif trial.task.folder and (trial.task.folder / "environment/Dockerfile").is_file():
        items.append(["Image: built from the task's ", Mono("environment/Dockerfile")])
    items.append(
        ["Transcript: ", Mono(shown(trial.transcript))] if trial.transcript else ["Trial: ", Mono(shown(trial.path))]
    )
    if submission and submission.text:
        items.append(["Extract the SQL: ", Mono(f"trialdesk sql {shlex.quote(shown(trial.path))} --raw")])
    return items
