"""An ordered list of rules: how it answers, and how it reads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ensemblist.arrays import Flags, Matrix
from ensemblist_training.methods.method import Job


class Condition(NamedTuple):
    """`x <= value` or, for a category, `x == value`; with `is_negated`, `>` or `!=`."""

    feature: int
    value: float
    is_category: bool
    is_negated: bool
    takes_gaps: bool

    def holds(self, matrix: Matrix) -> Flags:
        cells = matrix[:, self.feature]
        passes = cells == self.value if self.is_category else cells <= self.value
        return np.where(np.isnan(cells), self.takes_gaps, passes != self.is_negated)

    def words(self, job: Job) -> str:
        name = job.feature_names[self.feature]
        if self.is_category:
            level = job.level_names[self.feature][int(self.value)]
            return f"{name} is {'not ' * self.is_negated}{level}"
        if self.value == np.inf:
            return f"{name} is {'missing' if self.is_negated else 'known'}"
        comparison = f"{name} {'>' if self.is_negated else '<='} {self.value:.15g}"
        return f"({comparison} or missing)" if self.takes_gaps else comparison


Rule = list[Condition]


def covered(rule: Rule, matrix: Matrix) -> Flags:
    flags = np.ones(len(matrix), bool)
    for condition in rule:
        flags &= condition.holds(matrix)
    return flags


@dataclass(frozen=True)
class RuleList:
    """The first rule whose conditions all hold gives the answer. The last has no conditions."""

    rules: list[Rule]
    answers: Matrix
    """For each rule: each class's probability, or the value."""

    def predict(self, matrix: Matrix) -> Matrix:
        flags = np.array([covered(rule, matrix) for rule in self.rules])
        return np.asarray(self.answers[flags.argmax(axis=0)])

    def words(self, job: Job) -> list[str]:
        lines: list[str] = []
        for rule, answer in zip(self.rules, self.answers, strict=True):
            if job.task == "regression":
                outcome = f"{answer[0]:.6g}"
            else:
                best = int(answer.argmax())
                name = job.class_names[best] if job.class_names else f"class {best}"
                outcome = f"{name} ({answer[best]:.0%})"
            conditions = " and ".join(condition.words(job) for condition in rule)
            line = f"if {conditions} then {outcome}" if rule else outcome
            lines.append(f"else {line}" if lines else line)
        return lines
