"""A run's calls, tokens, cost and models in words, as far as they are known."""

from collections import Counter
from collections.abc import Sequence

from parsers.files.text import one_line
from parsers.layouts.config import hidden
from parsers.model import Call, Session, Trial, Usage
from review.review import Review
from review.secrets.configs import is_harmless
from review.text.english import capital, cited, counted, listed
from review.text.gaps import lacking
from review.text.numbers import context_of, dollars, fullest_call, tokens_in_words

_TOKENS_WORTH_TELLING = 1000
_MOST_TOLD = 8
_A_REGRADE = "This trial ran no agent, as in a regrade: its transcript is the earlier run's."


def run_in_numbers(review: Review) -> str:
    trial = review.trial
    told = (
        []
        if trial.session
        else [f"{key.partition('.')[2]} = {value}" for key, value in metadata_of(review).items() if value]
    )
    sentences = [f"The agent's own record has {listed(told[:_MOST_TOLD])}."] if told else []
    if trial.usage.input or trial.usage.output:
        sentences.append(_tokens_used(trial))
    if (more := review.case.termination.unrecorded_tokens) >= _TOKENS_WORTH_TELLING:
        sentences.append(
            f"The result counts {counted(more, 'more token')} out, so the transcript may lack its last steps."
        )
    elif recorded := _more_in_the_result(trial):
        sentences.append(f"That is by the transcript's steps. The result counts more: {recorded}.")
    return " ".join(sentences)


def metadata_of(review: Review) -> dict[str, str]:
    """An agent may report anything there, so its values are hidden as a config's are."""
    keeps = review.settings.keep_secrets
    fields = review.case.result.metadata
    return {key: value if keeps or is_harmless(key, value) else hidden(value) for key, value in fields.items()}


def other_models(trial: Trial) -> str:
    """A sentence, unless every response came from the model that the trial is recorded under."""
    models = trial.session.models if trial.session else ()
    asked = trial.model.rpartition("/")[2].lower()
    if len(models) < 2 and all(asked in name.lower() or name.lower() in asked for name, _ in models):
        return ""
    return f"Its responses came from {listed([f'{one_line(name, 60)} ({n:,})' for name, n in models[:_MOST_TOLD]])}."


def calls_made(review: Review) -> str:
    """Or why none is known, unless the agent never started."""
    trial = review.trial
    if trial.session:
        is_a_regrade = review.case.budget and review.case.budget.agent_from == "earlier run"
        return " ".join([*([_A_REGRADE] if is_a_regrade else []), *_calls_made(trial, trial.session)])
    if control := review.case.result.control:
        return "No agent ran: this control " + (
            "ran the task's own solution." if control == "oracle" else "did nothing."
        )
    gap = lacking(trial, "transcript")
    is_told = review.cause and (review.cause.kind == "setup-failed" or gap in review.cause.summary)
    return "" if is_told else f"{capital(gap)}."


def _calls_made(trial: Trial, session: Session) -> list[str]:
    own = session.calls
    words = counted(len(own), "tool call") if own else "No tool call was recognised"
    if own:
        commonest = Counter(call.tool for call in own).most_common(4)
        tools = [f"{count} {tool}" for tool, count in commonest]
        if others := len(own) - sum(count for _, count in commonest):
            tools.append(counted(others, "other"))
        words += f" ({', '.join(tools)})" if len(tools) > 1 else ""
    children = [child for call in trial.calls if call.kind == "delegate" for child in call.children]
    if seen := [child for child in children if child.has_a_transcript]:
        roles = listed(list(dict.fromkeys(child.role or "unnamed" for child in seen)))
        words += f", and {len(trial.calls) - len(own):,} more in {counted(len(seen), 'subagent')} ({roles})"
    if unseen := len(children) - len(seen):
        words += f"; the calls of {counted(unseen, 'other subagent' if seen else 'subagent')} are not known"
    return [f"{words}.", *_calls_set_aside(trial.calls)]


def _calls_set_aside(calls: Sequence[Call]) -> list[str]:
    kinds = {
        "never ran": [call.n for call in calls if call.state == "not-run"],
        "came after the agent's time was up": [call.n for call in calls if call.too_late],
        "belonged to a branch that the session left": [call.n for call in calls if call.abandoned],
    }
    return [f"{capital(cited(numbers))} {fate}." for fate, numbers in kinds.items() if numbers]


def _more_in_the_result(trial: Trial) -> str:
    """Requests that made no step, such as a summary or one that failed, are counted only there."""
    if trial.result is None:
        return ""
    recorded, by_steps = trial.result.usage, trial.usage
    if recorded.input <= by_steps.input and recorded.output <= by_steps.output:
        return ""
    return _tokens_and_cost(recorded)


def _tokens_and_cost(usage: Usage, cached: int | None = None, is_partial: bool = False) -> str:
    words = tokens_in_words(usage, cached)
    if usage.cost and is_partial:
        return f"{words}, for at least {dollars(usage.cost)}, as some responses have no price"
    return f"{words}, for {dollars(usage.cost)}" if usage.cost else words


def _most_are_counted(session: Session) -> bool:
    return 2 * sum(bool(context_of(call)) for call in session.calls) >= sum(1 / call.batch for call in session.calls)


def _tokens_used(trial: Trial) -> str:
    words = _tokens_and_cost(trial.usage, trial.cached_tokens, trial.cost_is_partial)
    # Where few responses have counts, each may be the sum of many requests.
    if trial.session and _most_are_counted(trial.session) and (fullest := fullest_call(trial.session)):
        words += f". The largest context before a call was {counted(context_of(fullest), 'token')}, at call {fullest.n}"
    return f"{words}."
