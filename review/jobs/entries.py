"""What the settings' entries must agree with outside the file, and saving a search as one of them."""

from dataclasses import replace

from parsers.files.text import InputError
from review.jobs.filters import Filter
from review.rules import RULES
from review.search.matching import Query
from review.store.entries import OwnRule
from review.store.own_rules import save_rule
from review.store.settings import Settings, default_settings_file


def check_entries(settings: Settings) -> None:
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


def _refuse_our_id(rule_id: str, where: str = "") -> None:
    if any(rule_id.lower() == rule.ID for rule in RULES):
        raise InputError(f"{where}{rule_id} is the id of one of trialdesk's own rules; choose another")
