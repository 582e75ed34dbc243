"""The power of the exact binomial test, for a study whose outcome is one count of right answers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from dprime.errors import InputError, option, unknown
from dprime.formulas.restrictions import Relation, parse_restriction, read_restrictions
from dprime.inference.ml.status import STATUSES
from dprime.planning.execution.jobs import Arrays
from dprime.planning.execution.seeds import Replicates
from dprime.planning.hypotheses import Test
from dprime.planning.rejections import Testing, rejection_rate
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.scenario import Scenario
from dprime.tasks.measures.binomial import at_least, effective_counts

MAX_NEEDED = 10_000_000
_TEETH = 20  # of the saw-tooth, searched on either side of the normal approximation


@dataclass(frozen=True)
class ExactTest:
    """One-sided. The rates are those of the answer that counts against the null hypothesis."""

    name: str  # of the null hypothesis
    answer: int  # 0 in a test of difference, where right answers count against it; 1 in one of similarity
    null_rate: float
    true_rate: float
    alpha: float

    def _at(self, trials: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The fewest such answers that are significant, and their chance if the null is false and true."""
        from scipy.stats import binom

        most = binom.isf(self.alpha, trials, self.null_rate)
        return most + 1, binom.sf(most, trials, self.true_rate), binom.sf(most, trials, self.null_rate)

    def outcome(self, trials: int) -> dict[str, Any]:
        """For independent trials. `critical` counts right answers, whichever side is tested."""
        fewest, power, size = map(float, self._at(trials))
        critical = trials - fewest if self.answer else fewest
        return {"method": "exact", "power": power, "error": 0.0, "size": size, "critical": critical}

    def trials_for(self, target: float) -> tuple[int, int] | None:
        """The fewest that reach this power, and the fewest from which on every number does."""
        gap, rates = self.true_rate - self.null_rate, np.array([self.null_rate, self.true_rate])
        reach = ndtri([1 - self.alpha, target]) @ np.sqrt(rates * (1 - rates))
        if gap <= 0 or (about := (reach / gap) ** 2) > MAX_NEEDED:
            return None
        trials = np.arange(max(math.floor(about - _TEETH / gap), 1), math.ceil(about + _TEETH / gap))
        is_enough = self._at(trials)[1] >= target
        return int(trials[is_enough][0]), int(trials[~is_enough].max(initial=0)) + 1


def exact_test(study: Scenario, test: Any, insisted: bool, alpha: float) -> ExactTest | None:
    """None unless the null hypothesis is one-sided by its nature, or the user has `insisted`."""
    model, statements = study.model, Test.read(test)
    parameter, *others = model.parameters
    relations = [
        one for text in read_restrictions(statements.restrictions) for one in parse_restriction(text)
    ]
    is_one_count = len(study.task.categories) == 2 and len(study.conditions) == 1
    is_one_limit = not statements.formulas and [len(one.names) for one in relations] in ([], [1])
    if others or study.restrictions or not (parameter.is_sensitivity and is_one_count and is_one_limit):
        if insisted:
            raise InputError(
                'The analysis "exact" tests one count of right answers, from one condition of a model such '
                f"as triangle, against one limit, as in {option('test', 'd >= 1')}."
            )
        return None

    def rate_at(value: float) -> float:
        return float(model.probabilities(**{parameter.name: value})[0])

    chance, true_rate = rate_at(0), rate_at(study.values.item())
    if not relations:
        return ExactTest(f"{parameter.name} = 0", 0, chance, true_rate, alpha)
    (relation,) = relations
    (name,), limit = relation.names, _limit(relation)
    is_equality = relation.operator == "="
    if is_equality and name == parameter.name and parameter.bounds[0] < 0 and not insisted:
        return None
    if name not in (known := [parameter.name, "discriminators", "accuracy"]):
        raise relation.error(unknown("quantity", name, known))
    least = chance * (name == "discriminators")
    rate = rate_at(limit) if name == parameter.name else least + (1 - least) * limit
    if not chance <= rate < 1:
        raise relation.error("The limit must lie between guessing and perfect performance.")
    if true_rate < rate if is_equality else relation.right == name:
        return ExactTest(relation.statement.text, 1, 1 - rate, 1 - true_rate, alpha)
    return ExactTest(relation.statement.text, 0, rate, true_rate, alpha)


def _limit(relation: Relation) -> float:
    return float(relation.right if isinstance(relation.left, str) else relation.left)


@dataclass(frozen=True, eq=False)
class ReplicatedTesting(Testing):
    """Where participants differ or repeat the test, it is put to the counts that their trials are worth."""

    layout: Allocation
    test: ExactTest

    @property
    def cells(self) -> int:
        return self.layout.cost() // 20 + 1

    def __call__(self, replicates: Replicates) -> Arrays:
        size, test = len(replicates), self.test
        counts = self.layout.draw_by_participant(replicates).reshape(-1, 2)
        worth = effective_counts(counts, np.arange(size).repeat(self.layout.participants), 0.95)
        p = at_least(worth[:, test.answer], worth[:, 1 - test.answer], test.null_rate)
        return {"rejected": p <= test.alpha, "tallies": np.zeros((size, len(STATUSES)), np.int64)}

    def outcome(self, arrays: Arrays, alpha: float) -> dict[str, float]:
        return rejection_rate(arrays["rejected"])
