"""How many causes are right: python -m benchmarks.causes CORPUS LABELS [--misses]

LABELS has a JSON line for each lost trial: its `path` in the corpus, its `kind` and `detail`, the kinds that are
`also` defensible and, optionally, the ids of the `calls` to open first and how many `tests` passed and failed.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.labelled import read_labels, read_options
from parsers.discover import discover
from parsers.files.json_values import Json
from review.jobs.copies import without_copies
from review.jobs.scan import scan
from review.review import Review, review_path
from review.store.settings import Settings


class Scored(NamedTuple):
    label: Json
    review: Review

    def accepts(self, kind: str) -> bool:
        return kind == self.label["kind"] or kind in self.label["also"]

    @property
    def is_right(self) -> bool:
        return self.review.cause is not None and self.accepts(self.review.cause.kind)

    @property
    def guess_is_right(self) -> bool:
        """The guess is `out-of-time` after an agent's timeout, and `wrong-output` otherwise."""
        timed_out = self.review.verdict.exception == "AgentTimeoutError"
        return self.accepts("out-of-time" if timed_out else "wrong-output")

    @property
    def has_its_detail(self) -> bool:
        return self.review.cause is not None and self.review.cause.detail == self.label["detail"]

    @property
    def counts_its_failures(self) -> bool:
        return bool(len(self.review.case.tests.failed) == self.label["tests"]["failed"])

    @property
    def cites_a_labelled_call(self) -> bool:
        numbers = self.review.cause.calls if self.review.cause else ()
        return any(self.review.timeline.call(number).id in self.label["calls"] for number in numbers)


def score(corpus: Path, labels: Path) -> list[Scored]:
    return [
        Scored({"detail": None, "calls": [], "tests": None} | label, review_path(corpus / label["path"], Settings()))
        for label in read_labels(labels)
    ]


def _print_row(name: str, results: list[bool]) -> None:
    share = f" ({sum(results) / len(results):.0%})" if results else ""
    print(f"| {name} | {sum(results)} of {len(results)}{share} |")


def _print_scores(scored: list[Scored]) -> None:
    print("| labelled trials | result |\n|---|---|")
    _print_row("kind right", [each.is_right for each in scored])
    _print_row("the guess right", [each.guess_is_right for each in scored])
    _print_row("kind right where the guess is wrong", [each.is_right for each in scored if not each.guess_is_right])
    _print_row("detail right", [each.has_its_detail for each in scored if each.label["detail"]])
    _print_row("failed tests counted", [each.counts_its_failures for each in scored if each.label["tests"]])
    _print_row("a labelled call is cited", [each.cites_a_labelled_call for each in scored if each.label["calls"]])


def _print_kinds(corpus: Path) -> None:
    rows = without_copies(list(scan(list(discover(corpus)), Settings())))
    kinds = Counter(row.cause.kind for row in rows if row.cause)
    print("\n| whole corpus | result |\n|---|---|")
    _print_row("passes that have a cause", [bool(row.cause) for row in rows if row.bucket == "PASS"])
    _print_row("losses that have none", [not row.cause for row in rows if row.is_lost])
    _print_row("losses whose cause is `unknown`", [kind == "unknown" for kind in kinds.elements()])
    print("\n" + ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))


def _print_misses(scored: list[Scored]) -> None:
    for each in scored:
        wrong_detail = each.label["detail"] and not each.has_its_detail
        if not each.is_right or wrong_detail or (each.label["calls"] and not each.cites_a_labelled_call):
            wanted = [call.n for call in each.review.trial.calls if call.id in each.label["calls"]]
            print(f"\n{each.label['path']}\n  labelled {each.label['kind']} {each.label['detail']} {wanted}")
            if cause := each.review.cause:
                print(f"  found    {cause.kind} {cause.detail or None} {list(cause.calls)}: {cause.summary}")


def main() -> None:
    options = read_options(__doc__)
    scored = score(options.corpus.absolute(), options.labels)
    _print_scores(scored)
    _print_kinds(options.corpus.absolute())
    if options.misses:
        _print_misses(scored)


if __name__ == "__main__":
    main()
