"""The report on a job or a folder of jobs: the corrected scoreboard, the ledger and the reviewed trials."""

from parsers.files.text import one_line
from review.board.ledger import in_time_order, ledger_of
from review.board.row import Row
from review.board.totals import Totals, by_job, totals_of
from review.report.document import Bullets, Document, Heading, Link, Mono, Para, Strong, Table, Words, section
from review.text.english import capital, counted, ordinal
from review.text.times import iso, length


def jobs_report(name: str, rows: list[Row]) -> Document:
    document: Document = [Heading(f"{name}: {counted(len(rows), 'trial')}", 1), *scoreboard(rows)]
    document += section("Trials", trials_table(rows)) + section("Ledger", *ledger(rows))
    reviewed = [row for row in in_time_order(rows) if _has_summary(row)]
    return document + section("Reviewed trials", *(block for row in reviewed for block in row_summary(row)))


def scoreboard(rows: list[Row]) -> Document:
    jobs = [totals_of(members, job) for job, members in by_job(rows).items()]
    overall = totals_of(rows)
    jobs += [overall] if len(jobs) > 1 else []
    verdicts = ("job", "trials", "recorded", "corrected", "fail", "unknown", "running")
    costs = ("job", "delegated", "harness loss", "tokens", "cost", "reviewed")
    return section(
        "Scoreboard",
        Para(f"{capital(overall.sentence)}."),
        Table(verdicts, [_verdicts(each) for each in jobs], frozenset(range(1, 7))),
        Table(costs, [_costs(each) for each in jobs], frozenset(range(1, 6))),
        Para(
            "Corrected passes, fails, unknowns and running trials add up to the trials. Delegation is counted among"
            " the trials that have a transcript.",
            quiet=True,
        ),
    )


def _rate(count: int, among: int) -> str:
    return f"{count}/{among} ({count / among:.0%})" if among else "?"


def _verdicts(totals: Totals) -> list[Words]:
    rates = [_rate(count, totals.trials) for count in (totals.recorded_passes, totals.buckets["PASS"])]
    return [
        totals.job,
        str(totals.trials),
        *rates,
        *(str(totals.buckets[each]) for each in ("FAIL", "UNKNOWN", "RUNNING")),
    ]


def _costs(totals: Totals) -> list[Words]:
    loss = "?" if not totals.with_transcript else length(totals.harness_loss) if totals.harness_loss else "0"
    spent = [f"{totals.tokens:,}" if totals.tokens else "?", f"${totals.cost:.2f}" if totals.cost else "?"]
    return [totals.job, _rate(totals.delegated, totals.with_transcript), loss, *spent, str(totals.reviewed)]


def top_findings(row: Row) -> str:
    return f"unreadable: {row.error}" if row.error else ", ".join(dict.fromkeys(each["rule"] for each in row.serious))


def trials_table(rows: list[Row]) -> Table:
    cells: list[list[Words]] = [
        [
            _name(row),
            row.job or "",
            Strong(row.change, row.bucket),
            length(row.seconds) if row.seconds else "?",
            length(row.harness_loss_seconds) if row.harness_loss_seconds else "",
            top_findings(row),
            "yes" if row.reviewed else "",
        ]
        for row in rows
    ]
    return Table(("trial", "job", "verdict", "took", "lost", "findings", "reviewed"), cells, frozenset({3, 4}))


def ledger(rows: list[Row]) -> Document:
    document: Document = []
    for name, occurrences in ledger_of(rows).items():
        items: list[Words] = [
            [
                Strong(ordinal(n)),
                f" {(iso(each.row.started_at) or '')[:10]} ",
                _name(each.row),
                f": {one_line(each.text, 240)}",
            ]
            for n, each in enumerate(occurrences, 1)
        ]
        document += section(f"{name} ({len(occurrences)})", Bullets(items), level=3)
    return document


def _has_summary(row: Row) -> bool:
    return bool(row.reviewed or row.notes or row.verdict["basis"] == "reviewer")


def _name(row: Row) -> Link | str:
    return Link(row.trial, row.trial) if _has_summary(row) else row.trial


def row_summary(row: Row, brief: bool = False) -> Document:
    """`brief` is for the board, which has little room and shows trials that are not reviewed yet."""
    verdict = row.verdict
    if row.title is None:
        return section(row.trial, Para(row.error or "Not read yet."), level=3)
    if brief:
        about = ", ".join(filter(None, (row.trial, row.model, row.job)))
        serious: list[Words] = [
            [Strong(f"{capital(f['title'])}.", f["severity"]), f" {f['message']}"] for f in row.serious
        ]
        said = [f"Note: {note['text']}" for note in row.notes]
        title = Para([Strong(f"{row.change}:", row.bucket), f" {row.title}"])
        return [
            title,
            *section(
                about, Bullets([*serious[:20], *said, *row.warnings[:5]] or [" ".join(verdict["reasons"])]), level=3
            ),
        ]
    attribution = f" Attribution: {verdict['attribution']}." if verdict.get("attribution") else ""
    findings: list[Words] = [[Mono(each["rule"]), f" ({each['severity']}): {each['message']}"] for each in row.serious]
    notes: list[Words] = [
        [
            Strong(f"Note on call {note['call']}:" if note["call"] else "Note:"),
            f" {note['text']}",
            *(f" #{t}" for t in note["tags"]),
        ]
        for note in row.notes
    ]
    return section(
        row.trial,
        Para(
            [Strong(f"{row.change}: {row.title}.", row.bucket), f" {' '.join(verdict.get('reasons', ()))}{attribution}"]
        ),
        Bullets(findings + notes),
        level=3,
    )
