"""A disguise may cost a trial its cause. It never gives it another, and nothing that it hides is called absent."""

import re
import shutil
from itertools import combinations
from pathlib import Path
from random import Random

import pytest

from review.jobs.neighbours import Neighbours
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from tests.build import first_is_quick, review_of
from tests.disguises import DISGUISES, transcript_unreadable

ROOT = Path(__file__).parents[1]
TRIALS = list({str(path).rpartition("__")[0]: path for path in sorted(ROOT.glob("demo_runs/*/*__*"))}.values())
MIXES = [mix for count in range(1, len(DISGUISES) + 1) for mix in combinations(DISGUISES, count)]
OF_AN_ABSENCE = re.compile(
    r"there is no transcript|no output of the verifier was found|missing or empty|no result is recorded"
    r"|never written|no call is seen"
    r"|\b0 (?:tool calls|calls|tokens)|before any call|never (?:ran|answered|started)|no test ran",
    re.I,
)


def report_of(review):
    return markdown(post_mortem(review, Neighbours()))


@pytest.mark.parametrize("every_mix", first_is_quick([False, True]), ids=["one mix", "every mix"])
@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.name)
def test_the_cause_stays_or_becomes_unknown(tmp_path, trial, every_mix):
    """With one mix each, the trials take the mixes in turn."""
    plain = review_of(trial)
    truly_absent = set(OF_AN_ABSENCE.findall(report_of(plain).lower()))
    numbers = range(len(MIXES)) if every_mix else [TRIALS.index(trial) % len(MIXES)]
    for number in numbers:
        mix = MIXES[number]
        copy = Path(shutil.copytree(trial, tmp_path / str(number) / trial.name))
        for disguise in mix:
            disguise(copy, Random(f"{trial.name} {number}"))
        review, names = review_of(copy), [disguise.__name__ for disguise in mix]
        assert (review.cause is None) == (plain.cause is None), names
        if plain.cause:
            assert review.cause.kind in (plain.cause.kind, "unknown"), names
        is_unread = transcript_unreadable in mix
        assert review.trial.could_not_read("transcript") == is_unread, names
        allowed = truly_absent - {"never written", "no call is seen"} if is_unread else truly_absent
        assert set(OF_AN_ABSENCE.findall(report_of(review).lower())) <= allowed, names
        if review.cause and review.cause.kind == "unknown":
            assert any(each.file in review.cause.summary for each in review.trial.unread), names


def test_only_one_module_has_words_for_a_part_that_was_not_read():
    sources = [path for package in ("review", "tui") for path in (ROOT / package).rglob("*.py")]
    words = re.compile(r"there is no transcript|has no transcript|missing or empty", re.I)
    assert [path.name for path in sources if words.search(path.read_text())] == ["gaps.py"]
