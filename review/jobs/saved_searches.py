"""Keeping a search: as a rule in the settings, or as a tag on each trial that it matched."""

from collections.abc import Collection
from dataclasses import replace

from parsers.files.text import InputError
from parsers.model import Trial
from review.jobs.filters import Filter
from review.jobs.row import Row
from review.jobs.scan import trial_of
from review.jobs.search import Hit
from review.review import notebook_for
from review.rules import RULES
from review.search import Query
from review.secrets.of_a_trial import secrets_of
from review.store.notes import Note
from review.store.save_rule import save_rule
from review.store.settings import OwnRule, Settings, default_settings_file
from review.text.quoting import code


def check_entries(settings: Settings) -> None:
    """Refuse a rule in the settings that takes one of our ids, and a known issue whose filter is wrong."""
    for rule in settings.rules:
        _refuse_our_id(rule.id, f"{settings.source}: ")
    for issue in settings.known:
        try:
            Filter(issue.filter).check(None)
        except InputError as error:
            raise InputError(f"{settings.source}: [[known]] {issue.name}: {error}") from error


def with_saved_search(settings: Settings, query: Query, name: str) -> Settings:
    """Save it as a rule whose title is `name`, and whose id is that with dashes for its spaces."""
    rule_id = "-".join(name.lower().split())
    if not rule_id:
        raise InputError("the rule needs a name")
    _refuse_our_id(rule_id)
    path = settings.source or default_settings_file()
    rules = save_rule(OwnRule(rule_id, name.strip(), query.pattern, query.part), path)
    return replace(settings, rules=rules, source=path)


def tag_match(
    row: Row, hit: Hit, query: Query, tags: tuple[str, ...], settings: Settings, fingerprints: Collection[str]
) -> Trial:
    """Save a note on the call that matched, or on the trial, unless the trial has those tags already.

    Notes are shared, so the trial's secrets are masked in it, and those of other trials by their `fingerprints`.
    """
    trial = trial_of(row, settings)
    notebook = notebook_for(trial, settings)
    has = {tag for each in notebook.read().notes if not each.earlier_attempt for tag in each.tags}
    if not has.issuperset(tags):
        call_id = next((call.id for call in trial.calls if call.n == hit.call), "")
        secrets = secrets_of(trial)
        secrets.fingerprints.update(fingerprints)
        text = secrets.masked(f"Matches {code(query.pattern, 200)}: {code(hit.excerpt, 160)}")
        notebook.save(Note(text, tags, call_id))
    return trial


def _refuse_our_id(rule_id: str, where: str = "") -> None:
    if any(rule_id.lower() == rule.ID for rule in RULES):
        raise InputError(f"{where}{rule_id} is the id of one of trialdesk's own rules; choose another")
