"""Parts of the post-mortem that are also shown by themselves."""

from parsers.files.text import one_line
from parsers.model import Duration, Trial
from review.board.neighbours import Neighbours
from review.evidence.budget import PARTS, Budget
from review.evidence.verifier_tests import describe_failure, failing, hang_of
from review.finding import Finding
from review.report.document import (
    GLYPHS,
    Bar,
    Bullets,
    Code,
    Document,
    Inline,
    Mono,
    Para,
    Strong,
    Table,
    Words,
    section,
)
from review.review import PlacedNote, Review
from review.rules import RULES
from review.text.english import capital, counted, listed
from review.text.steps import outcome, what
from review.text.times import TIMING_LEGEND, clock, length, took, took_in_words


def cause(review: Review) -> str:
    """The post-mortem's title, after the task's name."""
    verdict, trial = review.verdict, review.trial
    serious = [each for each in review.standing if each.severity == "high"] or [
        each for each in review.standing if each.severity == "medium"
    ]
    culprit = next((each.title for each in serious if each.rule == "sql-unselective-index"), "")
    looping = any(each.rule == "loop" and "." in each.numbers[0] for each in serious)
    titles = {each.rule: each.title for each in reversed(serious) if not (looping and each.rule == "child-failed")}
    if (children := sum(each.rule == "child-failed" for each in serious)) > 1 and not looping:
        titles["child-failed"] = f"{children} failed subagents"
    rules = dict.fromkeys(each.rule for each in serious if each.rule in titles and each.title != culprit)
    others = listed([titles[rule] for rule in rules][:2])
    failed = len(failing(trial))
    after = f" after {verdict.exception}" if verdict.exception else ""
    if trial.running:
        return "still running"
    if verdict.actual == "PASS":
        ending = f", but was recorded as {verdict.recorded}" if verdict.recorded in ("ERR", "FAIL") else ""
        return f"passed{ending}" + (f"{' after' if ending else ', despite'} {others}" if others else after)
    if trial.verifier.killed and verdict.too_slow and verdict.basis != "reviewer":
        return f"{culprit or 'a slow submission'} made the verifier time out"
    if trial.verifier.never_ran:
        return "the tests never ran"
    if verdict.actual == "UNKNOWN":
        return f"no verdict, with {listed([*filter(None, (culprit, others))])}" if serious else f"no verdict{after}"
    if verdict.near_miss or (verdict.too_slow and verdict.margin):
        opening = f"{'a near miss' if verdict.near_miss else 'too slow'} at {verdict.margin}"
    else:
        opening = f"failed {failed} of {counted(len(trial.verifier.tests), 'test')}" if failed else "failed"
    opening += ", out of time" if verdict.exception == "AgentTimeoutError" else ""
    if trial.session and not trial.calls:
        return f"{opening}, with no tool call at all"
    return opening + (f", with {culprit or others}" if serious else "")


def why(review: Review) -> Document:
    """The verdict's reasons, with the failing tests as a list."""
    starts = tuple(f"{test.name}: " for test in failing(review.trial))
    tests = [reason for reason in review.verdict.reasons if reason.startswith(starts)]
    prose = " ".join(reason for reason in review.verdict.reasons if reason not in tests)
    return [Para(prose), *([Bullets(tests)] if tests else [])]


def time_blocks(budget: Budget | None) -> Document:
    if budget is None or not budget.wall:
        return []
    shown = [part for part in budget.parts if (part.duration.seconds or 0) >= 0.05]
    rows: list[list[Words]] = []
    for part in shown:
        limit = length(part.limit) if part.limit else ""
        limit += " (agent)" if limit and part.name not in ("set-up", "verifier") else ""
        share = f"{(part.duration.seconds or 0) / budget.wall:.0%}"
        rows.append([f"{GLYPHS.get(part.name, ' ')} {PARTS[part.name]}", took(part.duration), share, limit])
    rows.append([Strong("wall time"), length(budget.wall), "100%", ""])
    losses = {"to failed subagents": budget.failed_children, "to the hang after the final answer": budget.hang}
    lost = [f"{took_in_words(duration)} {where}" for where, duration in losses.items() if duration.seconds]
    blocks: Document = [
        Bar([(part.name, part.duration.seconds or 0) for part in budget.parts]),
        Table(("part", "time", "share", "limit"), rows, frozenset({1, 2})),
    ]
    if lost:
        summary = f"{length(budget.harness_loss)} of the agent's {length(budget.agent_phase)} was lost to the harness"
        blocks.append(Para(f"{summary}: {listed(lost)}. The solve itself took {length(budget.solve)}."))
    if any(part.duration.timing != "measured" for part in shown):
        blocks.append(Para(TIMING_LEGEND, quiet=True))
    return blocks


def finding_words(finding: Finding, neighbours: Neighbours, with_evidence: bool = True) -> list[Inline]:
    state = ", confirmed" if finding.state == "confirmed" else ""
    words: list[Inline] = [Strong(f"{capital(finding.title)} ({finding.severity}{state}).", finding.severity)]
    words.append(f" {finding.message}")
    if finding.quote:
        words += [" ", Mono(finding.quote)] if finding.rule == "sql-unselective-index" else [f" “{finding.quote}”"]
    elif finding.rule == "long-command-ignored" and with_evidence:
        words += [" ", Mono(what(finding.calls[0], 100))]
    if not finding.calls:
        words.append(f" See {listed(finding.files)}.")
    if recurs := neighbours.occurrence(finding):
        words.append(f" {recurs}")
    return [*words, " ", Mono(finding.rule)] if with_evidence else words


def coverage(review: Review) -> Document:
    """Which rules found nothing, and which could not tell."""
    analysis = review.analysis
    spoke = {finding.rule for finding in analysis.findings} | analysis.unchecked.keys()
    skipped = {"sql-unselective-index"} if review.context.submission is None else set()
    clear = [rule.LOOKS_FOR for rule in RULES if rule.ID not in spoke | skipped]
    by_reason: dict[str, list[str]] = {}
    for rule in (rule for rule in RULES if rule.ID in analysis.unchecked):
        by_reason.setdefault(analysis.unchecked[rule.ID], []).append(rule.LOOKS_FOR)
    lines = [f"Nothing found: {', '.join(clear)}."] if clear else []
    lines += [f"Could not be checked, as {reason}: {', '.join(names)}." for reason, names in by_reason.items()]
    return [Para(line, quiet=True) for line in lines]


def what_went_right(review: Review) -> list[Words]:
    analysis = review.analysis
    if review.trial.session is None:
        return []
    fired = " ".join(mechanism.message for mechanism in analysis.mechanisms)
    quiet = "No harness mechanism fired: no guard, compaction, truncation, retry or nudge is in the transcript."
    speed = [analysis.speed.message] if review.context.scored_by_speed or analysis.speed.answer == "yes" else []
    return [analysis.correctness.message, *speed, fired or quiet]


def note_words(placed: PlacedNote) -> list[Inline]:
    note = placed.note
    about = f" ({', '.join(note.tags)})" if note.tags else ""
    # The reviewer's own `code` stays code.
    pieces = note.text.split("`") if note.text.count("`") % 2 == 0 and "``" not in note.text else [note.text]
    text = [Mono(piece) if index % 2 and "\n" not in piece else piece for index, piece in enumerate(pieces)]
    return [Strong(f"On {placed.place}{about}:"), " ", *text, f" — {note.author}" if note.author else ""]


def trajectory_table(review: Review) -> Document:
    flagged = {call.n: each for each in reversed(review.standing) if each.severity != "info" for call in each.flagged}
    noted = {placed.first.n for placed in review.notes if placed.first}
    rows: list[list[Words]] = []
    for call in review.trial.calls:
        follow_up = review.follow_ups.get(call.n)
        remarks = [
            "long" if review.context.is_long(call) else "",
            (follow_up.how if follow_up.step is call else f"followed up {follow_up.place}") if follow_up else "",
            outcome(call),
            flagged[call.n].title if call.n in flagged else "",
            "note" if call.n in noted else "",
        ]
        cells = [call.n, clock(call.started_at), took(call.duration), one_line(call.tool, 24)]
        rows.append([*cells, Mono(what(call, 70)), ", ".join(filter(None, remarks))])
    headers = ("#", "time (UTC)", "took", "tool", "what", "")
    return [Table(headers, rows, frozenset({0, 2})), Para(TIMING_LEGEND, quiet=True)] if rows else []


def verifier_document(review: Review) -> Document:
    trial, verdict = review.trial, review.verdict
    verifier, result = trial.verifier, trial.result
    document: Document = [Para([Strong(verdict.summary, verdict.actual), "  ", " ".join(verdict.reasons)])]
    if result and result.exception:
        document.append(Para([Strong(f"{result.exception}:"), " ", one_line(result.exception_message, 400)]))
    rows = _test_rows(trial)
    document += section("Tests", Table(("result", "test", "took"), rows, frozenset({2})) if rows else None)
    document += section("Failures", Bullets(_failures(trial)))
    return document + section("Output", Code(verifier.output) if verifier.output.strip() else Para("There is none."))


def _failures(trial: Trial) -> list[Words]:
    return [
        [describe_failure(test), "\n" * bool(test.source_line), Mono(one_line(test.source_line, 300))]
        for test in failing(trial)[:100]
    ]


def _test_rows(trial: Trial) -> list[list[Words]]:
    tones = {"passed": "PASS", "failed": "FAIL", "killed": "FAIL"}
    tests = [(str(test.status), test.name, test.seconds) for test in trial.verifier.tests]
    if not tests and trial.verifier.killed and hang_of(trial).test:
        marks = [{".": "passed", "F": "failed", "E": "failed"}.get(mark, "skipped") for mark in trial.verifier.progress]
        statuses = [*marks, "killed", *["not run"] * len(trial.task.tests)]
        tests = [(status, test.name, None) for status, test in zip(statuses, trial.task.tests, strict=False)]
    return [
        [
            Strong(status, tones.get(status, "info")),
            name,
            "" if seconds is None else took(Duration(seconds, "measured")),
        ]
        for status, name, seconds in tests[:500]
    ]
