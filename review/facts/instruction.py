"""What a trial's instruction asks for."""

import re
from functools import cached_property

from parsers.model import Trial
from review.prose.instructions import SCORED_BY_SPEED, asked_for


class Instruction:
    def __init__(self, trial: Trial) -> None:
        self.text = trial.instruction
        self._both_texts = f"{trial.instruction}\n{trial.task.instruction}"
        """As the agent was given it, and as the task's folder has it."""

    @cached_property
    def asked_for(self) -> list[str]:
        """The files that the agent is to make or change."""
        return asked_for(self._both_texts)

    @cached_property
    def scored_by_speed(self) -> bool:
        return bool(SCORED_BY_SPEED.search(self._both_texts))

    def names(self, file_name: str) -> bool:
        return file_name in self._named_files

    @cached_property
    def _named_files(self) -> frozenset[str]:
        return frozenset(re.findall(r"(?<![\w+-])[\w+-]++(?:\.\w+)+", self._both_texts))
