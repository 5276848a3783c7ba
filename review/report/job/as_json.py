"""The JSON that `score`, `tasks`, `compare` and `grep` print. Add fields, and never remove or rename one."""

from collections.abc import Sequence

from parsers.files.json_values import Json
from review.jobs.arms import Arm
from review.jobs.ledger import History
from review.jobs.losses import Group, LostTo, count_of_kinds, failing_tools, losses_of
from review.jobs.row import Row, count_unread, reasons_of
from review.jobs.score import Score, models_of, score_of, totals_of
from review.jobs.search import Searched
from review.jobs.signs import Sign, TaskSigns, signs_of_a_cause
from review.jobs.survey import Scored, Survey
from review.jobs.versus import Pairing, Side, Versus
from review.report import FORMAT
from review.report.job.versus import conclusion


def score_json(scored: Scored, survey: Survey) -> Json:
    arm, harbor = scored.arm, scored.harbor
    paths = {row.path for row in arm.rows}
    reruns = survey.reruns.of(arm.rows)
    grouped = {"by": arm.key, "value": arm.name} if arm.key else {}
    return {
        "format": FORMAT,
        "job": arm.job or None,
        "agent": arm.agent or None,
        "model": arm.model or None,
        "label": arm.label,
        "title": arm.title,
        **grouped,
        "mixes": arm.mixes,
        "control": arm.control or None,
        "planned": scored.arm.plan.planned if scored.arm.plan else None,
        "pass_mark": survey.settings.pass_mark,
        "harbor_mean": harbor.value,
        "harbor_recorded": harbor.is_recorded,
        "harbor_computed": harbor.value_here,
        "harbor_rule": harbor.rule,
        "harbor_means": harbor.means,
        "metrics": harbor.metrics,
        **_figures(scored.ours, arm.rows),
        "copies": sum(len(row.copies) for row in arm.rows),
        "run_again": list(reruns.due),
        "already_run_again": list(reruns.done),
        "shared": [{"kind": lost.kind, **_group(each)} for lost in losses_of(arm.rows) for each in lost.shared],
        "signs": [_of_a_cause(lost, sign) for lost in losses_of(arm.rows) for sign in _signs_in(lost, arm)],
        "tools": [{"tool": each.tool, **_group(each.group)} for each in failing_tools(arm.rows)],
        "known": [_known(history, paths) for history in survey.known],
    }


def _signs_in(lost: LostTo, arm: Arm) -> list[Sign]:
    return signs_of_a_cause(lost.group.rows, arm.rows)


def _of_a_cause(lost: LostTo, sign: Sign) -> Json:
    counts = dict(zip(("trials", "of", "others", "of_others"), (*sign.inside, *sign.outside), strict=True))
    return {
        "kind": lost.kind,
        "what": sign.trait.name,
        **counts,
        "p_value": sign.p_value,
        "filter": f"{lost.group.term} {sign.term}",
    }


def task_json(task: TaskSigns) -> Json:
    return {
        "format": FORMAT,
        "task": task.task,
        "passed": len(task.passed),
        "lost": len(task.lost),
        "unscored": len(task.unscored),
        "doubtful_passes": sum(bool(row.doubts) for row in task.passed),
        "trials": [row.trial for row in task.rows],
        "signs": [{**sign_json(sign), "filter": task.term_of(sign)} for sign in task.signs],
        "shared": [{**sign_json(sign), "filter": task.term_of(sign)} for sign in task.shared],
    }


def sign_json(sign: Sign) -> Json:
    return {
        "what": sign.trait.name,
        "kind": sign.trait.kind,
        "losses": sign.inside[0],
        "of_losses": sign.inside[1],
        "passes": sign.outside[0],
        "of_passes": sign.outside[1],
        "p_value": sign.p_value,
    }


def versus_json(result: Versus) -> Json:
    first, second = result.all.rows
    return {
        "format": FORMAT,
        **_pairing(result.all),
        "config": [{"key": each.key, "a": each.a, "b": each.b} for each in result.config],
        "without_unscored": _pairing(result.scored),
        "without_doubtful": _pairing(result.undoubted),
        "a": _side(result.a, first, result.only_in_a),
        "b": _side(result.b, second, result.only_in_b),
    }


def searched_json(row: Row, searched: Searched) -> Json:
    return {
        "format": FORMAT,
        "trial": row.trial,
        "path": row.path,
        "task": row.task,
        "job": row.job,
        "actual": row.verdict.actual,
        "running": row.running,
        "matches": [
            {"part": hit.part, "call": hit.call or None, "text": hit.excerpt, "file": hit.file or None}
            for hit in searched.hits
        ],
    }


def _figures(score: Score, rows: Sequence[Row]) -> Json:
    totals = totals_of(rows)
    spent = {"seconds": totals.seconds, "input": totals.tokens_in, "output": totals.tokens_out, "cost": totals.cost}
    return {
        "trials": score.trials,
        "tasks": score.tasks,
        "passed": score.passed,
        "failed": score.buckets["FAIL"],
        "unscored": score.unscored,
        "running": score.buckets["RUNNING"],
        "mean": score.mean,
        "interval": score.interval,
        "at_best": score.at_best,
        "doubtful_passes": score.doubtful,
        "without_doubtful": score.without_doubtful,
        "errors": {"passed": score.errors["PASS"], "failed": score.errors["FAIL"], "unscored": score.errors["UNKNOWN"]},
        "pass_at": score.pass_at,
        "pass_all": score.pass_all,
        "loose": score.loose,
        "models": models_of(rows),
        "causes": dict(count_of_kinds(rows).most_common()),
        "unread": count_unread(rows),
        "unread_why": dict(reasons_of(rows).most_common()),
        "delegated": totals.delegated.each,
        "per_trial": {name: each.each for name, each in spent.items()},
        "cost_is_partial": totals.has_unpriced_tokens or 0 < totals.cost.among < totals.trials,
    }


def _group(group: Group) -> Json:
    return {"words": group.words, "trials": len(group.rows), "filter": group.term}


def _known(history: History, paths: set[str]) -> Json:
    return {
        "name": history.issue.name,
        "trials": sum(row.path in paths for row in history.rows),
        "back": any(row.path in paths for job in history.back_in for row in job.rows),
        "problem": history.problem or None,
    }


def _pairing(pairing: Pairing) -> Json:
    return {
        "tasks": len(pairing.pairs),
        "gained": [pair.task for pair in pairing.gained],
        "lost": [pair.task for pair in pairing.lost],
        "difference": pairing.difference,
        "interval": pairing.interval,
        "p_value": pairing.p_value,
        "summary": conclusion(pairing),
    }


def _side(side: Side, paired: list[Row], only: list[str]) -> Json:
    return {"name": side.name, "title": side.title, **_figures(score_of(paired), paired), "unpaired": only}
