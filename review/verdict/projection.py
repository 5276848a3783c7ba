"""How slow a submission can be before the verifier times out on it."""

from typing import NamedTuple

from parsers.model import Trial
from review.facts.thresholds import times_the_submission
from review.sql import Measurement
from review.text.times import length


class Projection(NamedTuple):
    runs: int
    limit: float | None
    per_run_seconds: float | None
    """The cost of one execution above which the verifier times out."""
    message: str


def project(runs: int, trial: Trial | None, measurement: Measurement | None) -> Projection:
    if trial is None or trial.task.verifier_limit is None:
        message = "No projection: the verifier's time limit is unknown. --tasks DIR gives it."
        return Projection(runs, None, None, message)
    limit = trial.task.verifier_limit
    other_work = _verifiers_other_work(trial)
    per_run = (limit - (other_work or 0)) / runs
    if measurement and measurement.golden_seconds:
        per_run -= measurement.golden_seconds
    per_run = max(per_run, 0.0)
    sentences = [
        f"With {runs} executions inside the verifier's limit of {length(limit)}, a FAIL turns into an ERR"
        f" above {per_run:.0f} s a run."
    ]
    if measurement and measurement.submitted_at_least:
        sentences.append(_headroom(measurement.submitted_at_least, measurement.reached_limit, per_run))
    sentences.append(_assumptions(other_work))
    sentences.append("This machine is not the container: its times are only a guide.")
    return Projection(runs, limit, per_run, " ".join(sentences))


def _headroom(seconds: float, is_lower_bound: bool, per_run: float) -> str:
    takes = f"{seconds:.3g} s"
    slower = f"{per_run / seconds:.3g}x slower"
    if is_lower_bound:
        takes = f"over {takes}"
        slower = f"at most {slower}"
    if seconds >= per_run:
        return f"Here the submission takes {takes}, so it is past that already."
    return f"Here the submission takes {takes}, so it reaches that in a container {slower}."


def _assumptions(other_work: float | None) -> str:
    opening = "This assumes that golden runs as often, and that set-up and the other tests take"
    if other_work is None:
        return f"{opening} no time, so the real threshold is lower."
    return f"{opening} {length(other_work)}, as they did in this trial."


def _verifiers_other_work(trial: Trial) -> float | None:
    """The verifier's time outside its timing tests, where it finished and reported each test's time."""
    timing = [test.seconds for test in trial.verifier.tests if test.seconds and times_the_submission(test)]
    if not (timing and trial.result and trial.result.verifier_spans):
        return None
    start, end = trial.result.verifier_spans[-1]
    return max(end - start - sum(timing), 0)
