"""Each arm's score beside the harness's, and its time, tokens and cost, in words and in tables."""

from collections.abc import Mapping, Sequence

from review.jobs.arms import Arm, Plan
from review.jobs.row import Row, about_the_unread
from review.jobs.score import HarborMean, Rule, Score, Sum, Totals, models_of, totals_of
from review.jobs.survey import Scored, Survey
from review.report.document import Bullets, Document, Para, Strong, Table, Words
from review.report.job.names import heading_of
from review.text.english import counted, did_you_mean, listed
from review.text.numbers import dollars, percent, percent_range
from review.text.times import length

_RULES: dict[Rule, str] = {
    "valid": "as Harbor does from 0.26, over the valid rewards of {trials}",
    "all": "as Harbor does before 0.26, over {trials}, counting any missing reward as 0",
    "mixed": "over {trials}, each by the rule of its own job's Harbor",
}
_LEGENDS = {
    "unscored": "The score counts an unscored trial as not passed.",
    "at best": "“At best” counts it as passed.",
    "doubtful": "“Doubtful” counts the passes that are in doubt, and gives the score had they not passed.",
    "ERR": "ERR is what the trials recorded as ERR really are: pass, fail and unscored.",
    "pass@k": "pass@k is the chance that any of k trials of a task passes, and pass^k that all do.",
}


def fraction(score: Score) -> str:
    if score.mean is None or score.unscored == score.trials:
        return "no score"
    if score.partial:
        return f"mean {percent(score.mean)}"
    return f"{score.passed:,}/{score.trials:,} = {percent(score.mean)}"


def interval(score: Score) -> str:
    return percent_range(score.interval) if score.interval and score.unscored < score.trials else ""


def in_short(scored: Scored) -> list[str]:
    """Phrases for one line, the most needed first."""
    ours = scored.ours
    phrases = [f"{fraction(ours)} ({interval(ours)})" if interval(ours) else fraction(ours)]
    if not scored.arm.is_whole and ours.mean == 0:  # A filter may have picked them for having lost.
        phrases = [f"{counted(ours.trials, 'trial')}, all lost"]
    if scored.arm.plan and scored.arm.plan.missing:
        phrases.append(f"only {present_cell(scored)} planned trials")
    at_best = f": at best {cell}" if (cell := at_best_cell(ours)) else ""
    phrases += left_open([ours], at_best)
    if ours.errors["PASS"]:
        phrases.append(f"{counted(ours.errors['PASS'], 'ERR')} passed")
    if scored.harbor.value is not None and scored.arm.is_whole:
        phrases.append(f"{scored.harbor.harness} {harbor_cell(scored.harbor)}")
    if scored.arm.is_whole and (mixes := scored.arm.mixes):
        phrases.append(f"mixes values of {mixes[0]}")
    return phrases


def left_open(scores: Sequence[Score], at_best: str = "") -> list[str]:
    """The counts of the trials that could yet change the scores."""
    counts = {
        "running": sum(score.buckets["RUNNING"] for score in scores),
        f"unscored{at_best}": sum(score.unscored for score in scores),
        "doubtful": sum(score.doubtful for score in scores),
        "with no result": sum(score.loose for score in scores),
    }
    return [f"{count:,} {words}" for words, count in counts.items() if count]


def score_blocks(survey: Survey, scores: Sequence[Scored]) -> Document:
    if not scores:
        return [Para("No trial matches the filter."), *_unread_blocks(survey)]
    blocks = arm_blocks(scores[0]) if len(scores) == 1 else _table_blocks(scores)
    return [*blocks, *caveats(survey)]


def arm_blocks(scored: Scored) -> Document:
    ours = scored.ours
    opening: Words = [Strong(f"{scored.arm.in_full}: {fraction(ours)}"), _about_the_interval(ours)]
    items = [_harbor_words(scored.harbor) if ours.trials else "", _metrics_words(scored.harbor), _unscored_words(ours)]
    items += [
        _doubtful_words(scored),
        _error_words(ours),
        *_by_k_words(ours),
        _other_models(scored.arm),
        _pooled_words(scored.arm),
    ]
    if ours.partial:
        items.insert(0, f"{ours.passed:,} of {ours.trials:,} passed, and {ours.partial:,} had a partial reward.")
    items.insert(0, _plan_words(scored.arm.plan))
    if ours.loose:
        items.append(f"{counted(ours.loose, 'transcript has', 'transcripts have')} no result, so no pass and no loss.")
    if running := ours.buckets["RUNNING"]:
        items.append(f"{counted(running, 'trial is', 'trials are')} still running, and not counted.")
    return [Para(opening), Bullets([item for item in items if item])]


def caveats(survey: Survey) -> Document:
    said = [warning for job in survey.records.jobs.values() for warning in job.warnings]
    said += _about_rewards(survey) + _about_shared_plans(survey)
    for arm in survey.arms:
        if mixes := arm.mixes:
            said.append(f"{arm.title} mixes values of {listed(mixes)}. --by KEY, or b in the app, scores them apart.")
    if survey.copies:
        said.append(f"{counted(survey.copies, 'copy', 'copies')} of these trials left out: each trial counts once.")
    if survey.filter_text:
        said.append(
            f"Only the trials that match {survey.filter_text}: {len(survey.rows):,} of {len(survey.everything):,}."
        )
    return [*_unread_blocks(survey), *(Para(words, quiet=True) for words in said)]


def _unread_blocks(survey: Survey) -> Document:
    blocks: Document = []
    if words := about_the_unread(survey.rows):
        blocks.append(Para([Strong(words, "medium"), " Their causes may be wrong, and their findings missing."]))
    return [*blocks, Para(missed)] if (missed := missed_by_the_filter(survey)) else blocks


def missed_by_the_filter(survey: Survey) -> str:
    shown = {row.path for row in survey.rows}
    words = about_the_unread([row for row in survey.everything if row.path not in shown], "other trial")
    return words and f"{words} The filter may have missed them."


def about_the_range(rows: Sequence[Row]) -> list[str]:
    if rows and rows[0].pass_mark != 1:
        return [f"A reward of {rows[0].pass_mark:g} or more passes, and a lower one counts as 0 in our score."]
    if all(0 <= (row.verdict.reward or 0) <= 1 for row in rows):
        return []
    return ["Some rewards are outside 0 to 1. Our score takes one above 1 as a pass, and one below 0 as 0."]


def harness_heading(scores: Sequence[Scored]) -> str:
    return "Harbor" if all(each.harbor.is_harbors for each in scores) else "harness"


def _whose(scores: Sequence[Scored]) -> str:
    return "Harbor's" if all(each.harbor.is_harbors for each in scores) else "its harness's"


def harbor_cell(harbor: HarborMean) -> str:
    """A mark says that it was computed here."""
    if harbor.value is None:
        return "several" if harbor.means else "none"
    mean = percent(harbor.value) if 0 <= harbor.value <= 1 else f"{harbor.value:.3g}"
    return mean + ("" if harbor.is_recorded else "*")


def _errors_cell(score: Score) -> str:
    return "/".join(str(score.errors[bucket]) for bucket in ("PASS", "FAIL", "UNKNOWN")) if score.errors else ""


def at_best_cell(score: Score) -> str:
    return percent(score.at_best) if 0 < score.unscored < score.trials and score.at_best is not None else ""


def _about_rewards(survey: Survey) -> list[str]:
    said = []
    rewards = [row.scoring.rewards for row in survey.rows if row.scoring]
    names = sorted({name for each in rewards if len(each) > 1 for name, _ in each})
    if (chosen := survey.settings.reward) and names and chosen not in names:
        said.append(f"No reward is named {chosen}; {did_you_mean(chosen, names)}")
    is_graded = not any(row.bucket == "PASS" for row in survey.everything) and any(row.credit for row in survey.rows)
    if is_graded:
        said.append("No reward reaches 1. --pass-mark X, or pass_mark in the settings, sets the least that passes.")
    return said + about_the_range(survey.rows)


def _about_shared_plans(survey: Survey) -> list[str]:
    """Of the jobs that lack trials, where no arm's score can say so."""
    jobs = {row.job_folder: row.job for each in survey.scores if not each.arm.plan for row in each.arm.rows}
    plans = [(job, survey.job_plans.get(folder)) for folder, job in jobs.items()]
    short = [f"{plan.present:,} of {plan.planned:,} in {job}" for job, plan in plans if plan and plan.missing]
    return [f"Not every planned trial is here: {listed(short)}."] if short and not survey.filter_text else []


def present_cell(scored: Scored) -> str:
    plan = scored.arm.plan
    return f"{plan.present:,} of {plan.planned:,}" if plan and plan.missing else ""


def _plan_words(plan: Plan | None) -> str:
    if not (plan and plan.missing):
        return ""
    here = f"Only {plan.present:,} of the {plan.planned:,} planned trials {'is' if plan.present == 1 else 'are'} here"
    return f"{here}, and the score leaves out the rest."


def _pooled_words(arm: Arm) -> str:
    folders = len({row.job_folder for row in arm.rows if row.job})
    return f"It pools {folders:,} folders of one task each." if folders > 1 and not arm.key else ""


def models_in_words(models: Mapping[str, int]) -> str:
    return f"Responses came from {listed([f'{name} ({count:,})' for name, count in models.items()])}."


def _other_models(arm: Arm) -> str:
    """Nothing where only the arm's own model answered, with or without its provider and its date."""
    models, own = models_of(arm.rows), arm.model.rpartition("/")[2].lower()
    names = {name.rpartition("/")[2].lower() for name in models}
    if len(names) < 2 and all(own in name or name in own for name in names):
        return ""
    return models_in_words(models)


def _metrics_words(harbor: HarborMean) -> str:
    figures = listed([f"{name} {value:g}" for name, value in harbor.metrics.items()])
    return figures and f"The dataset's metrics, as the job recorded them: {figures}."


def _table_blocks(scores: Sequence[Scored]) -> Document:
    columns: dict[str, list[str]] = {
        **_names([each.arm for each in scores]),
        "score": [fraction(each.ours) for each in scores],
        "of planned": [present_cell(each) for each in scores],
        "95%": [interval(each.ours) for each in scores],
        harness_heading(scores): [harbor_cell(each.harbor) for each in scores],
        "unscored": [str(each.ours.unscored or "") for each in scores],
        "at best": [at_best_cell(each.ours) for each in scores],
        "doubtful": [f"{each.ours.doubtful}: {cell}" if (cell := _without_cell(each.ours)) else "" for each in scores],
        "ERR": [_errors_cell(each.ours) for each in scores],
        "running": [str(each.ours.buckets["RUNNING"] or "") for each in scores],
        "no result": [str(each.ours.loose or "") for each in scores],
        "pass@k": [_passes_at(each.ours) for each in scores],
        "pass^k": [_passes_all(each.ours) for each in scores],
    }
    columns = {header: cells for header, cells in columns.items() if any(cells)}
    figures = frozenset(range(list(columns).index("score"), len(columns)))
    table = Table(list(columns), list(zip(*columns.values(), strict=True)), figures)
    legend = [words for header, words in _LEGENDS.items() if header in columns]
    if any(each.harbor.value is not None and not each.harbor.is_recorded for each in scores):
        legend.append(f"* marks a mean that no job recorded, computed here by {_whose(scores)} rule.")
    remarks = [Para(f"{each.arm.title}: {words}") for each in scores if (words := _beyond_its_cells(each))]
    return [table, *remarks, Para(" ".join(legend), quiet=True)] if legend else [table, *remarks]


def _names(arms: Sequence[Arm]) -> dict[str, list[str]]:
    heading = heading_of(arms)
    if arms[0].key or heading == "job":
        return {heading: [arm.short_title for arm in arms]}
    return {heading: [arm.setup for arm in arms], "job": ["" if arm.job == arm.setup else arm.job for arm in arms]}


def _beyond_its_cells(scored: Scored) -> str:
    harbor = scored.harbor
    is_odd = harbor.disagrees or (harbor.means and harbor.value is None)
    sentences = [_harbor_words(harbor) if is_odd else "", _metrics_words(harbor), _other_models(scored.arm)]
    return " ".join(filter(None, sentences))


def _about_the_interval(score: Score) -> str:
    if not interval(score):
        return "."
    repeats = f", allowing for repeats of its {score.tasks:,} tasks" if 1 < score.tasks < score.trials else ""
    return f", with a 95% interval of {interval(score)}{repeats}."


def _harbor_words(harbor: HarborMean) -> str:
    if not harbor.means:
        return f"{harbor.harness} has no mean for it: no reward counts."
    how = "as the job recorded it"
    if not harbor.is_recorded:
        rule = _RULES[harbor.rule] if harbor.is_harbors else "over {trials}, counting any missing reward as 0"
        how = "computed here " + rule.format(trials=counted(harbor.counted, "trial"))
    if harbor.value is None:
        means = listed([f"{name} {mean:.3f}" for name, mean in harbor.means.items()])
        return (
            f"Harbor's means are {means}, {how}. --reward NAME, or reward in the settings, names the one that counts."
        )
    words = f"{harbor.harness}'s mean is {harbor.value:.3f}, {how}."
    if harbor.disagrees:
        words += f" The {counted(harbor.counted, 'trial')} here would give {harbor.value_here:.3f}."
    return words


def _unscored_words(score: Score) -> str:
    if not score.unscored or score.at_best is None:
        return ""
    unscored = f"{counted(score.unscored, 'trial is', 'trials are')} unscored, with no verdict or no fair test"
    if score.unscored == score.trials:
        return f"{unscored}."
    return f"{unscored}. Had {'it' if score.unscored == 1 else 'they all'} passed: {percent(score.at_best)}."


def _doubtful_words(scored: Scored) -> str:
    score = scored.ours
    if not score.doubtful or score.without_doubtful is None:
        return ""
    names = listed([row.trial for row in scored.arm.rows if row.doubts])
    doubtful = counted(score.doubtful, "pass is", "passes are")
    return f"{doubtful} doubtful: {names}. Without {'it' if score.doubtful == 1 else 'them'}: {_without_cell(score)}."


def _without_cell(score: Score) -> str:
    return percent(score.without_doubtful) if score.doubtful and score.without_doubtful is not None else ""


def _error_words(score: Score) -> str:
    if not score.errors:
        return ""
    errors = score.errors
    really = {"passed": errors["PASS"], "failed": errors["FAIL"], "went unscored": errors["UNKNOWN"]}
    fates = listed([f"{count:,} {fate}" for fate, count in really.items() if count])
    return f"Of {counted(errors.total(), 'trial')} recorded as ERR, {fates}."


def _passes_at(score: Score) -> str:
    return ", ".join(f"@{k} {percent(share)}" for k, share in score.pass_at.items())


def _passes_all(score: Score) -> str:
    """Only for the largest k, to keep the table narrow."""
    k = max(score.pass_all, default=0)
    return f"^{k} {percent(score.pass_all[k])}" if k else ""


def _by_k_words(score: Score) -> list[str]:
    if not score.pass_at:
        return []
    any_passes = [f"pass@{k} is {percent(share)}" for k, share in score.pass_at.items()]
    all_pass = [f"pass^{k} is {percent(share)}" for k, share in score.pass_all.items() if k > 1]
    return [f"{listed(any_passes)}.", f"{listed(all_pass)}: the chance that so many trials of a task all pass."]


def spending(scores: Sequence[Scored], named: bool = True) -> Document:
    if not scores:
        return []
    spent = [(each.arm.short_title, totals_of(each.arm.rows)) for each in scores]
    if len(scores) > 1:
        spent.append(("all", totals_of([row for each in scores for row in each.arm.rows])))
    rows = [[name, *_spent(totals)] for name, totals in spent]
    heading = heading_of([each.arm for each in scores])
    headers = (heading, "time", "wasted", "delegated", "tokens", "cached", "cost", "reviewed")
    legend = "Delegation is counted among the trials with a transcript, and cached input among those that record it."
    if any(totals.harness_loss.total for _, totals in spent):
        legend += " “Wasted” is the wait for subagents that failed, or for an agent to exit once it had answered."
    if any("?" in row for row in rows):
        legend += " ? is not recorded."
    if any(totals.harness_loss_is_at_most for _, totals in spent):
        legend += " ≤ marks an upper bound, and ~ one that leaves out some trials."
    if any(totals.is_partial for _, totals in spent):
        legend += " ≥ marks a lower bound: some trials don't record the figure, or only a part of it."
    first = 0 if named else 1
    table = Table(headers[first:], [row[first:] for row in rows], frozenset(range(1 - first, len(headers) - first)))
    return [table, Para(legend, quiet=True)]


def summed(spent: Sum, trials: int, words: str, is_a_floor: bool = False) -> str:
    if not spent.among:
        return "?"
    return words if spent.among == trials and not is_a_floor else f"≥{words}"


def cached_share(totals: Totals) -> str:
    return percent(totals.cached_share) if totals.cached_share else "?"


def _harness_loss(totals: Totals) -> str:
    """A sum of upper bounds that lacks some trials is a bound neither way."""
    loss = totals.harness_loss
    if totals.harness_loss_is_at_most:
        return ("≤" if loss.among == totals.trials else "~") + length(loss.total)
    return summed(loss, totals.trials, length(loss.total) if loss.total else "0")


def _spent(totals: Totals) -> list[str]:
    tokens = Sum(totals.tokens_in.total + totals.tokens_out.total, totals.tokens_out.among)
    delegated = totals.delegated
    return [
        summed(totals.seconds, totals.trials, length(totals.seconds.total)),
        _harness_loss(totals),
        f"{delegated.total:.0f}/{delegated.among}" if delegated.among else "?",
        summed(tokens, totals.trials, f"{tokens.total:,.0f}"),
        cached_share(totals),
        summed(totals.cost, totals.trials, dollars(totals.cost.total), totals.has_unpriced_tokens),
        str(totals.reviewed),
    ]
