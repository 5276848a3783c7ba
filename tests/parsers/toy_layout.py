"""A throwaway layout: a folder with `outcome.ini`, the transcript in `logs/` and the tests' output in `checks.out`."""

from configparser import ConfigParser

from parsers.layouts.base import Layout, Record
from parsers.model import Result, TrialFiles


class Toy(Layout):
    files = TrialFiles(harness="Toy", result="outcome.ini", agent="logs", test_output="checks.out")

    def is_trial(self, folder, names):
        return self.files.result in names

    def read_record(self, folder):
        parser = ConfigParser()
        parser.read(folder / self.files.result)
        outcome = parser["outcome"]
        score = outcome.getfloat("score")
        result = Result(id=folder.name, reward=score, rewards=(("reward", score),))
        return Record(self, folder, folder.name, outcome["task"], result)
