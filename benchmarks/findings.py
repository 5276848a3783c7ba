"""How many findings are wrong: python -m benchmarks.findings CORPUS [--seed N] [--labels FILE]

It draws findings above `info` at random, from each rule in turn. Without labels it prints them, one JSON line each,
to be read against the raw files. A labels file has those lines with `"right": true` or `false` added; the trial, the
rule and the calls are all that it needs to keep.
"""

import argparse
import json
import random
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from parsers.discover import discover
from parsers.trial import load_trial
from review.review import review_trial
from review.store.settings import Settings


class Raised(NamedTuple):
    trial: str
    rule: str
    calls: tuple[str, ...]
    severity: str
    message: str
    quote: str


def findings_in(corpus: Path) -> list[Raised]:
    raised = []
    for path in sorted(discover(corpus)):
        for finding in review_trial(load_trial(path), Settings()).findings:
            if finding.severity != "info":
                trial, calls = str(path.relative_to(corpus)), tuple(finding.numbers)
                raised.append(Raised(trial, finding.rule, calls, finding.severity, finding.message, finding.quote))
    return raised


def spread_over_rules(raised: list[Raised], size: int, seed: int) -> list[Raised]:
    by_rule: dict[str, list[Raised]] = {}
    for each in random.Random(seed).sample(raised, len(raised)):
        by_rule.setdefault(each.rule, []).append(each)
    rounds = zip_longest(*by_rule.values())
    return [each for one_of_each in rounds for each in one_of_each if each][:size]


def _print_scores(raised: list[Raised], labels_file: Path) -> None:
    labels = [json.loads(line) for line in labels_file.read_text().splitlines()]
    current = {(each.trial, each.rule, each.calls) for each in raised}
    wrong = [label for label in labels if not label["right"]]
    standing = [label for label in wrong if (label["trial"], label["rule"], tuple(label["calls"])) in current]
    columns = [Counter(each.rule for each in raised)]
    columns += [Counter(label["rule"] for label in some) for some in (labels, wrong, standing)]
    print("| rule | raised | read | wrong | wrong, and still raised |")
    print("|---|---|---|---|---|")
    for rule in sorted(columns[0] | columns[1]):
        print(f"| `{rule}` | {' | '.join(str(column[rule]) for column in columns)} |")
    print(f"| all | {' | '.join(str(column.total()) for column in columns)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=60)
    parser.add_argument("--labels", type=Path)
    options = parser.parse_args()
    if not options.corpus.is_dir():
        parser.error(f"{options.corpus} is not a folder: unpack the corpus there first")
    raised = findings_in(options.corpus.absolute())
    if options.labels:
        _print_scores(raised, options.labels)
        return
    for each in spread_over_rules(raised, options.size, options.seed):
        print(json.dumps(each._asdict(), ensure_ascii=False))


if __name__ == "__main__":
    main()
