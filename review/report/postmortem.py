"""The post-mortem of one trial: about two pages, and then the appendices."""

from pathlib import Path

from parsers.files.text import Harmless, one_line
from parsers.model import Opinion, Trial
from review.finding import Finding
from review.jobs.neighbours import Neighbours
from review.report import sql as sql_parts
from review.report.cause import evidence, lead, leads_the_report
from review.report.document import Bullets, Code, Document, Heading, Inline, Mono, Para, Strong, Words, section
from review.report.ending import ending_blocks
from review.report.findings import finding_words, note_words, unchecked, what_went_right
from review.report.other_trials import known_issues, other_trials, signs_in_its_task
from review.report.run_in_numbers import other_models, run_in_numbers
from review.report.time_budget import longest_waits, time_blocks
from review.report.trajectory import trajectory_table
from review.review import Review
from review.rules import sql_differs
from review.sql import SqlAnalysis
from review.text.english import capital, counted
from review.text.files import for_a_shell, shown
from review.text.quoting import quote
from review.text.times import length
from review.verdict.projection import project
from review.verdict.verdict import Basis, Verdict

_MOST_FINDINGS = 8
_MOST_DIFFERENCES = 3
_LONGEST_OPINION = 1200
_BASES: dict[Basis, str] = {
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
    follow_ups = [note_words(placed) for placed in review.notes if not leads_the_report(placed)]
    warnings = [warning for warning in review.warnings if not isinstance(warning, Harmless)]
    return [
        Heading(f"{trial.task_name or trial.name}: {review.title}", 1),
        *lead(review),
        Para(_status(review)),
        Para(_true_verdict(verdict)),
        *known_issues(neighbours, review.settings),
        *other_trials(review, neighbours),
        *signs_in_its_task(neighbours),
        *section("Evidence", *evidence(review)),
        *_sql_section(review, neighbours),
        *section("How it ended", *ending_blocks(review, review.cause)),
        *section("Where the time went", *time_blocks(review.case.budget), *longest_waits(review.timeline)),
        *section("Trajectory" if trial.session else "Findings", *_trajectory(review, neighbours)),
        *section("Attribution", *_attribution(review, neighbours)),
        *section("A model's opinion", *_opinion(trial.opinion)),
        *section("Follow-ups", Bullets(follow_ups)),
        *section("Reproduction", Bullets([*_reproduction(review), *_diff_offer(review, neighbours)])),
        *section("Warnings", Bullets(warnings)),
    ]


def _appendices(review: Review) -> Document:
    rest = [finding_words(finding) for finding in _told_in_trajectory(review)[_MOST_FINDINGS:]]
    document = section("Appendix: further findings", Bullets(rest))
    if sql := review.sql:
        measurement = review.case.measurement
        listed = sql.differences_to_report(review.case.sql_failure.on)
        stand_in = [] if _tells_differences(review, sql) else sql_parts.about_the_stand_in(sql)
        document += section(
            "Appendix: SQL",
            *section(f"Differences from {sql.other}", *stand_in, *sql_parts.differences(sql, listed), level=3),
            *section(
                "On a tiny database", *([] if _tells_the_example(review) else sql_parts.counterexample(sql)), level=3
            ),
            *section("Join shapes", *sql_parts.shapes(sql), level=3),
            *section("Query plans", *sql_parts.plans(sql), level=3),
            *section("Measurement", *sql_parts.measured(measurement, sql), level=3),
            *section("Submitted SQL", *sql_parts.provenance(sql), *sql_parts.submitted_text(sql), level=3),
        )
    document += section("Appendix: not checked", *unchecked(review))
    return document + section("Appendix: trajectory", *trajectory_table(review))


def _status(review: Review) -> list[Inline]:
    trial, verdict, budget = review.trial, review.verdict, review.case.budget
    status = "running" if trial.running else verdict.recorded
    words: list[Inline] = [Strong(f"Status: {status}", verdict.recorded)]
    if verdict.exception:
        words.append(f" ({verdict.exception})")
    elif verdict.recorded == "NONE":
        words.append(" (no score)" if trial.result else " (no result was read)")
    words += [" for ", Mono(trial.name)]
    if trial.job:
        words += [" in ", Mono(trial.job)]
    if agent := _agent(trial):
        words.append(f", run by {agent}")
    if budget:
        words.append(f", {length(budget.wall)} in all")
    return [*words, f". {other_models(trial)}".rstrip()]


def _agent(trial: Trial) -> str:
    agent = trial.result.agent if trial.result else ""
    if agent and trial.model:
        return f"{agent} with {trial.model}"
    return agent or trial.model


def _true_verdict(verdict: Verdict) -> list[Inline]:
    """The reasons are left out where they would only say that a FAIL has a reward of 0 and failing tests."""
    words: list[Inline] = [Strong(f"True verdict: {verdict.actual}", verdict.actual), f" ({_BASES[verdict.basis]})."]
    is_plain = verdict.basis == "reward" and verdict.reward == 0 and verdict.failures
    if not is_plain:
        words += [f" {reason}" for reason in verdict.reasons if reason not in verdict.failures]
    return words


def _diff_offer(review: Review, neighbours: Neighbours) -> list[Words]:
    is_tested = review.cause and review.cause.was_tested
    if not (is_tested and neighbours.passes and review.case.final_version and review.trial.folder):
        return []
    nearest = Path(neighbours.nearest_passes[0].path)
    command = f"trialdesk compare {for_a_shell(review.trial.folder)} {for_a_shell(nearest)}"
    return [["Diff its work against the nearest pass: ", Mono(command)]]


def _attribution(review: Review, neighbours: Neighbours) -> Document:
    verdict = review.verdict
    if not verdict.attribution_reason:
        return []
    words = f" {verdict.attribution_reason}."
    if verdict.attribution == "model" and not review.annotations.attribution:
        if neighbours.never_passed():
            words += " As no trial of this task passed, check the task before settling on that."
        elif review.case.termination.kind == "answer" and neighbours.fails_as_most_do:
            words += " As most other trials failed the same assertion, check the test before settling on that."
    return [Para([Strong(f"{capital(verdict.attribution or 'undecided')}:"), words])]


def _opinion(opinion: Opinion | None) -> Document:
    if opinion is None:
        return []
    checks: list[Words] = [
        [Strong(f"{one_line(name, 60)}, {one_line(outcome, 20)}:"), f" {one_line(why, _LONGEST_OPINION)}"]
        for name, outcome, why in opinion.checks[:_MOST_FINDINGS]
    ]
    source: Words = ["A language model wrote this, in ", Mono(opinion.file), ". Nothing else here rests on it."]
    said = [Para(quote(opinion.summary, _LONGEST_OPINION))] if opinion.summary else []
    return [Para(source, quiet=True), *said, Bullets(checks)]


def _told_with_sql(review: Review) -> list[Finding]:
    return [finding for finding in review.standing if finding.section == "sql"]


def _told_in_trajectory(review: Review) -> list[Finding]:
    findings = [finding for finding in review.standing if finding not in review.doubts]
    return [finding for finding in findings if finding.section != "sql" or review.sql is None]


def _sql_section(review: Review, neighbours: Neighbours) -> Document:
    sql, measurement = review.sql, review.case.measurement
    if sql is None:
        return []
    findings = _told_with_sql(review)
    blocks = _sql_findings(findings, sql, neighbours)
    blocks += sql_parts.measured(measurement, sql, with_probes=False)
    if runs := review.settings.sql.runs:
        blocks.append(Para(project(runs, review.trial, measurement).message))
    if _tells_differences(review, sql):
        blocks += [*sql_parts.about_the_stand_in(sql), *_first_differences(review, sql)]
    if _tells_the_example(review):
        blocks += sql_parts.counterexample(sql)
    if sql.error or sql.submission.stale:
        blocks += sql_parts.provenance(sql)
    return section("The bug" if _shows_a_bug(review) else "The SQL", *blocks)


def _tells_differences(review: Review, sql: SqlAnalysis) -> bool:
    return review.verdict.actual != "PASS" and bool(sql.differences)


def _first_differences(review: Review, sql: SqlAnalysis) -> Document:
    """Less the one that a finding tells."""
    listed = sql.leading(review.case.sql_failure.on)
    if any(finding.rule == sql_differs.ID for finding in review.standing):
        told = sql.likeliest(review.case.sql_failure.on)
        listed = [each for each in listed if each is not told]
    document = sql_parts.differences(sql, listed[:_MOST_DIFFERENCES]) if listed else []
    if len(listed) > _MOST_DIFFERENCES:
        document.append(Para(f"The appendix has {len(listed) - _MOST_DIFFERENCES} more.", quiet=True))
    return document


def _tells_the_example(review: Review) -> bool:
    return review.case.sql_failure.on == "rows"


def _shows_a_bug(review: Review) -> bool:
    measurement = review.case.measurement
    if measurement and measurement.slow_join:
        return True
    return any(finding.is_culprit and finding.severity != "info" for finding in _told_with_sql(review))


def _sql_findings(findings: list[Finding], sql: SqlAnalysis, neighbours: Neighbours) -> Document:
    """A finding that quotes a step of the plan is followed by that step among the plan's other loops."""
    steps = [hazard.step for hazard in sql.hazards]
    blocks: Document = []
    for finding in findings:
        recurs = neighbours.occurrence(finding)
        if sql.plan and finding.quote in steps:
            loops = sql.plan.loops if finding.quote in sql.plan.loops else steps
            blocks += [Para(finding_words(finding._replace(quote=""), recurs)), Code("\n".join(loops))]
        else:
            blocks.append(Para(finding_words(finding, recurs)))
    return blocks


def _trajectory(review: Review, neighbours: Neighbours) -> Document:
    findings = _told_in_trajectory(review)
    items: list[Words] = []
    told = set()
    for finding in findings[:_MOST_FINDINGS]:
        recurs = "" if finding.rule in told else neighbours.occurrence(finding)  # It is said once for each rule.
        told.add(finding.rule)
        if review.cause is None or finding.shows != review.cause.kind:
            items.append(finding_words(finding, recurs))
        elif recurs:
            items.append(finding_words(finding._replace(message="It is the cause.", files=()), recurs))
    items += what_went_right(review, only_known=True)
    if len(findings) > _MOST_FINDINGS:
        items.append(f"The appendix has {counted(len(findings) - _MOST_FINDINGS, 'more finding')}.")
    return [Para(run_in_numbers(review)), Bullets(items)]


def _reproduction(review: Review) -> list[Words]:
    trial, task, submission = review.trial, review.trial.task, review.case.workspace.submission
    items: list[Words] = []
    if trial.task_name and task.folder:
        items.append(["Task: ", Mono(trial.task_name), ", in ", Mono(shown(task.folder))])
    elif trial.task_name:
        items.append(["Task: ", Mono(trial.task_name)])
    if task.image:
        items.append(["Image: ", Mono(task.image)])
    elif task.dockerfile:
        items.append(["Image: built from the task's ", Mono(task.dockerfile)])
    if trial.transcript:
        items.append(["Transcript: ", Mono(shown(trial.transcript))])
    else:
        items.append(["Trial: ", Mono(shown(trial.path))])
    if submission and submission.text:
        items.append(["Extract the SQL: ", Mono(f"trialdesk sql {for_a_shell(trial.path)} --raw")])
    return items
