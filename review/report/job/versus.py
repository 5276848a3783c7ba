"""B against A in words and tables."""

from collections.abc import Callable, Sequence

from parsers.files.text import one_line
from review.jobs.losses import count_of_kinds
from review.jobs.row import Row, about_the_unread
from review.jobs.score import Sum, models_of, score_of, totals_of
from review.jobs.versus import ConfigChange, Pairing, Side, TaskPair, Versus
from review.report.document import Bullets, Document, Heading, Mono, Para, Strong, Table, Words, section, with_code
from review.report.job.losses import kinds_of
from review.report.job.score import about_the_range, cached_share, fraction, models_in_words
from review.text.english import counted, listed
from review.text.numbers import dollars, p_words, percent, points, signed
from review.text.times import length

_MOST_VALUES = 3


def versus_report(result: Versus, level: int = 1) -> Document:
    pairing = result.all
    heading = Heading(f"B: {result.b.title} against A: {result.a.title}", level)
    document: Document = [heading, Para(Strong(conclusion(pairing)))]
    document += what_moved(result, level + 1)
    for title, pairs in (("Gained", pairing.gained), ("Lost", pairing.lost)):
        if pairs:
            document += section(f"{title} ({len(pairs)})", _flipped(pairs), level=level + 1)
    return document


def conclusion(pairing: Pairing) -> str:
    if pairing.difference is None or pairing.interval is None or pairing.p_value is None:
        return "No task has a trial on both sides."
    low, high = pairing.interval
    moved = f"B gained {len(pairing.gained)} and lost {len(pairing.lost)} of {counted(len(pairing.pairs), 'task')}"
    size = f"{points(pairing.difference)} points (95% interval {points(low)} to {points(high)})"
    return f"{moved}: {size}. {_verdict(pairing)} ({p_words(pairing.p_value)})."


def _verdict(pairing: Pairing) -> str:
    if not (pairing.is_significant and pairing.difference):
        return "That could be noise"
    return f"B is {'better' if pairing.difference > 0 else 'worse'}, and that is unlikely to be noise"


def what_moved(result: Versus, level: int = 2) -> Document:
    if not result.all.pairs:
        return []
    first, second = result.all.rows
    remarks = [_without_unscored(result), _without_doubtful(result), *_remarks(result)]
    return [
        *(Para(words) for words in remarks if words),
        *section("Config", *_config(result), level=level),
        *section("What moved", _figures(first, second), level=level),
        *section("Causes", _causes(first, second), level=level),
    ]


def side_words(rows: Sequence[Row]) -> str:
    """How one task went on one side."""
    score = score_of(rows)
    if len(rows) == 1 and not score.partial:
        return kinds_of(rows) or "passed"
    words = fraction(score) if score.partial else f"{score.passed}/{score.trials}"
    return f"{words}: {kinds_of(rows)}" if kinds_of(rows) else words


def pair_detail(pair: TaskPair) -> Document:
    items: list[Words] = []
    for side, rows in (("A", pair.a), ("B", pair.b)):
        for row in rows:
            items.append([Strong(f"{side} {row.change}", row.bucket), f" {row.trial}: ", *with_code(row.in_short)])
    return [Bullets(items)]


def _without_unscored(result: Versus) -> str:
    in_a, in_b = (sum(row.bucket == "UNKNOWN" for row in rows) for rows in result.all.rows)
    if not in_a + in_b:
        return ""
    counts = f"Unscored trials count as not passed: {in_a} in A and {in_b} in B."
    if not result.scored.pairs:
        return f"{counts} With them left out, no task has a trial on both sides."
    return f"{counts} With them left out, {_in_brief(result.scored, result.all)}"


def _without_doubtful(result: Versus) -> str:
    in_a, in_b = (sum(bool(row.doubts) for row in rows) for rows in result.all.rows)
    if not in_a + in_b:
        return ""
    counts = f"Doubtful passes count as passed: {in_a} in A and {in_b} in B."
    return f"{counts} Had they failed, {_in_brief(result.undoubted, result.all)}"


def _in_brief(pairing: Pairing, whole: Pairing) -> str:
    """Its conclusion is spelled out only where it is not that of the whole."""
    if pairing.difference is None or pairing.p_value is None or _verdict(pairing) != _verdict(whole):
        return conclusion(pairing)
    return f"the difference is {points(pairing.difference)} points ({p_words(pairing.p_value)})."


def _remarks(result: Versus) -> list[str]:
    remarks = []
    if any(len(pair.a) > 1 or len(pair.b) > 1 for pair in result.all.pairs):
        remarks.append("A task's repeats are averaged, and count as one task.")
    if twice := result.on_both_sides:
        remarks.append(f"{counted(twice, 'trial is', 'trials are')} on both sides, which hides a difference.")
    first, second = result.all.rows
    remarks += about_the_range([*first, *second])
    for name, side, only in (("A", result.a, result.only_in_a), ("B", result.b, result.only_in_b)):
        remarks += _about_a_side(name, side, only)
    return remarks


def _about_a_side(name: str, side: Side, only: list[str]) -> list[str]:
    remarks = []
    if only:
        remarks.append(f"Left out, since only {name} has a finished trial: {listed(only)}.")
    if unread := about_the_unread(side.rows):
        remarks.append(f"In {name}, {unread}")
    if running := sum(row.running for row in side.rows):
        remarks.append(f"{name} has {counted(running, 'running trial')}, left out.")
    if loose := sum(row.has_no_outcome for row in side.rows):
        remarks.append(f"{name} has {counted(loose, 'transcript')} with no result, left out.")
    if len(models := models_of(side.rows)) > 1:
        remarks.append(f"In {name}: {models_in_words(models)}")
    if len(side.setups) > 1:
        remarks.append(f"{name} pools more than one agent or model: {listed(side.setups)}.")
    return remarks


def _config(result: Versus) -> Document:
    rows = [_config_row(change, len(result.all.pairs)) for change in (*result.unconfigured, *result.config)]
    document: Document = [Table(("key", "A", "B"), rows)] if rows else []
    if not all(any(row.config for row in rows) for rows in result.all.rows):
        document.append(Para("The trials of one side, or of both, record no config."))
    elif not result.config:
        same = "The recorded configs are the same. A change to the agent's own code or prompt may not show there."
        document.append(Para(same))
    return document


def _config_row(change: ConfigChange, tasks: int) -> list[Words]:
    where = f" (on {change.tasks} of {tasks} tasks)" if 0 < change.tasks < tasks else ""
    return [[Mono(change.key), where], _values(change.a), _values(change.b)]


def _values(values: list[str]) -> str:
    return f"{len(values)} values" if len(values) > _MOST_VALUES else ", ".join(one_line(each, 80) for each in values)


def _figures(first: list[Row], second: list[Row]) -> Table:
    """A figure that neither side records is left out."""
    a, b = totals_of(first), totals_of(second)

    def figure(name: str, in_a: Sum, in_b: Sum, words: Callable[[float], str]) -> list[str]:
        change = f"{in_b.each / in_a.each - 1:+.0%}" if in_a.each and in_b.each is not None else ""
        return [name, _mean(in_a, a.trials, words), _mean(in_b, b.trials, words), change]

    cost = figure("cost per trial", a.cost, b.cost, dollars)
    for column, side in enumerate((a, b), 1):
        if side.has_unpriced_tokens:
            cost[column], cost[-1] = f"≥{cost[column]}", ""
    rows = [
        ["score", fraction(score_of(first)), fraction(score_of(second)), ""],
        figure("delegated", a.delegated, b.delegated, percent),
        figure("time per trial", a.seconds, b.seconds, length),
        figure("input tokens per trial", a.tokens_in, b.tokens_in, "{:,.0f}".format),
        figure("output tokens per trial", a.tokens_out, b.tokens_out, "{:,.0f}".format),
        ["cached input", cached_share(a), cached_share(b), ""],
        cost,
    ]
    return Table(("", "A", "B", "change"), [row for row in rows if row[1:3] != ["?", "?"]], frozenset({1, 2, 3}))


def _mean(spent: Sum, trials: int, words: Callable[[float], str]) -> str:
    if spent.each is None:
        return "?"
    return words(spent.each) + (f" (in {spent.among:,} of {trials:,})" if spent.among < trials else "")


def _causes(first: list[Row], second: list[Row]) -> Table | None:
    """Where the sides have unequal trials, counts can't be compared, and shares are."""
    in_a, in_b = count_of_kinds(first), count_of_kinds(second)
    changes = {kind: in_b[kind] / len(second) - in_a[kind] / len(first) for kind in in_a + in_b}
    rows: list[list[Words]] = []
    for kind in sorted(changes, key=lambda kind: (-round(abs(changes[kind]), 9), kind)):
        change = signed(in_b[kind] - in_a[kind]) if len(first) == len(second) else f"{points(changes[kind])} points"
        rows.append([Mono(kind), str(in_a[kind]), str(in_b[kind]), change])
    headers = ("cause", f"A, of {len(first)}", f"B, of {len(second)}", "change")
    return Table(headers, rows, frozenset({1, 2, 3})) if rows else None


def _flipped(pairs: list[TaskPair]) -> Table:
    return Table(("task", "A", "B"), [[pair.task, side_words(pair.a), side_words(pair.b)] for pair in pairs])
