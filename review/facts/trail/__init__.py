"""From what a failure names to where that entered the trial: the calls to open, each with its reason."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from review.facts.checks import is_code
from review.facts.failures import Failure
from review.facts.links import link_to
from review.facts.trail import deeds, files, shell, values
from review.facts.trail.inputs import LostInput, lost_input
from review.facts.trail.lead import EXPLAINS, MADE_THE_FILE, NEARBY, TELLING, Lead
from review.facts.trail.mishaps import mishaps
from review.facts.trail.terms import terms_of
from review.facts.workspace import MOST_ASKED, Workspace

SHOWED_THE_ERROR = "showed the error that the tests then met"
_MOST_FAILURES = 4
_A_LATER_FAILURE = 0.3
"""What a lead loses for each failure that comes before its own."""


class Trail:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[int, list[Lead]] = {}

    @cached_property
    def lost_input(self) -> LostInput | None:
        return lost_input(self._workspace)

    def of(self, failure: Failure) -> list[Lead]:
        """The most telling first, and each call once."""
        if id(failure) not in self._known:
            is_the_works = failure.symptom.nature not in ("outside", "verifier", "unclear")
            self._known[id(failure)] = _in_order(self._followed(failure)) if is_the_works else []
        return self._known[id(failure)]

    def best(self, failure: Failure) -> Lead | None:
        """A lost input comes before all that a failure names."""
        return self.lost_input.lead if self.lost_input else next(iter(self.of(failure)), None)

    def behind(self, failures: Sequence[Failure]) -> list[Lead]:
        """The first failure's best lead, if it is telling, and then those of every failure and of the work itself."""
        leads = [self.lost_input.lead] if self.lost_input else []
        for place, failure in enumerate(failures[:_MOST_FAILURES]):
            leads += [lead._replace(weight=lead.weight - place * _A_LATER_FAILURE) for lead in self.of(failure)]
        best = self.best(failures[0]) if failures else None
        leads = _in_order([*leads, *self._to_the_work])
        if best and best.weight >= EXPLAINS:
            leads = [lead for lead in leads if lead.weight >= NEARBY]
        elif best and best.weight > TELLING:
            leads = [lead for lead in leads if lead.weight >= NEARBY or lead.path]
        return (
            [best, *(each for each in leads if each.call is not best.call)] if best and best.weight > TELLING else leads
        )

    def _followed(self, failure: Failure) -> Iterator[Lead]:
        workspace, terms = self._workspace, terms_of(failure)
        yield from shell.serving(failure, workspace)
        yield from shell.set_in_its_shell(failure, workspace)
        yield from files.of_a_link(failure.link, workspace)
        if failure.symptom.nature == "missing" and failure.symptom.path.startswith("/"):
            yield from files.removing(failure.symptom.path, workspace)
        yield from files.named_by(terms, failure, workspace)
        yield from values.printing(terms, workspace)
        yield from deeds.holding([term for term in terms if not workspace.namesakes(term.text)], self._deeds)
        yield from self._mishaps
        if failure.seen_in:
            yield Lead(failure.seen_in, SHOWED_THE_ERROR, MADE_THE_FILE - 0.2)

    @cached_property
    def _mishaps(self) -> list[Lead]:
        return list(mishaps(self._workspace))

    @cached_property
    def _deeds(self) -> list[deeds.Deed]:
        return deeds.deeds_in(self._workspace)

    @cached_property
    def _to_the_work(self) -> list[Lead]:
        workspace = self._workspace
        leads = deeds.largest(self._deeds)
        for path in workspace.instruction.asked_for[:MOST_ASKED]:
            if workspace.history(path).last_change:
                leads += files.of_a_link(link_to(workspace, path), workspace, NEARBY + is_code(path) * 1.5)
        return leads


def _in_order(leads: Iterable[Lead]) -> list[Lead]:
    firsts: dict[str, Lead] = {}
    for lead in sorted(leads, key=lambda lead: -lead.weight):
        firsts.setdefault(lead.call.n, lead)
    return list(firsts.values())
