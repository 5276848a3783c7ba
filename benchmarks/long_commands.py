"""How many ignored long commands are flagged: python -m benchmarks.long_commands CORPUS LABELS [--misses]

LABELS has a JSON line for each trial: its `path` in the corpus, the ids of the calls whose time was `ignored`, whether
it is surely `clean` of those, the ids of calls that were `not_long`, and `why`.
"""

from pathlib import Path
from typing import NamedTuple

from benchmarks.labelled import read_labels, read_options
from parsers.files.json_values import Json
from parsers.model import Call
from review.finding import Finding
from review.review import Review, review_path
from review.rules import long_command_ignored
from review.store.settings import Settings


class Scored(NamedTuple):
    label: Json
    review: Review

    @property
    def alarms(self) -> list[Finding]:
        found = self.review.findings
        return [each for each in found if each.rule == long_command_ignored.ID and each.severity != "info"]

    @property
    def is_flagged(self) -> bool:
        """An alarm cites a call that is labelled as ignored."""
        return any(call.id in self.label["ignored"] for alarm in self.alarms for call in alarm.calls)

    @property
    def wrongly_long(self) -> list[Call]:
        return [call for call in self.labelled("not_long") if self.review.timeline.is_long(call)]

    def labelled(self, key: str) -> list[Call]:
        return [call for call in self.review.trial.calls if call.id in self.label[key]]


def score(corpus: Path, labels: Path) -> list[Scored]:
    return [Scored(label, review_path(corpus / label["path"], Settings())) for label in read_labels(labels)]


def _print_scores(scored: list[Scored]) -> None:
    flagged = [each.is_flagged for each in scored if each.label["ignored"]]
    alarmed = [bool(each.alarms) for each in scored if each.label["clean"]]
    marked = sum(len(each.wrongly_long) for each in scored)
    print("| labels | result |\n|---|---|")
    print(f"| `ignored` trials flagged | {sum(flagged)} of {len(flagged)} |")
    print(f"| `clean` trials flagged | {sum(alarmed)} of {len(alarmed)} |")
    print(f"| `not_long` calls marked long | {marked} of {sum(len(each.label['not_long']) for each in scored)} |")


def _print_misses(scored: list[Scored]) -> None:
    for each in scored:
        misses = [f"marked call {call.n}: {call.duration}" for call in each.wrongly_long]
        if each.label["ignored"] and not each.is_flagged:
            misses.append(f"not flagged: calls {', '.join(call.n for call in each.labelled('ignored'))}")
        if each.label["clean"]:
            misses += [f"flagged: {alarm.message}" for alarm in each.alarms]
        if misses:
            print(f"\n{each.label['path']}", f"labelled: {each.label['why']}", *misses, sep="\n  ")


def main() -> None:
    options = read_options(__doc__)
    scored = score(options.corpus.absolute(), options.labels)
    _print_scores(scored)
    if options.misses:
        _print_misses(scored)


if __name__ == "__main__":
    main()
