"""The measures of sensory tests, whose d′ depends on the protocol and is never negative."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dprime.checks import proportion
from dprime.errors import InputError, listing, option, unknown
from dprime.models.model import Model
from dprime.models.registry import get_model
from dprime.tasks.measures import formulas
from dprime.tasks.measures.binomial import at_least, effective_counts, exact_interval
from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings, with_error
from dprime.tasks.task import task_option

_UNSIGNED = ("triangle", "duotrio", "tetrad", "abx")
PROTOCOLS = (*_UNSIGNED, "2afc", "3afc")
_LIMITS = {"max_discriminators": "the share of discriminators", "max_dprime": "d′"}
_ADVICE = (
    "Picking the odd sample, or matching samples, is harder than picking the strongest, so the same accuracy "
    "means a far larger d′. For such a test, pass {} (or duotrio, tetrad or abx) instead of the alternatives."
)
_GRID = 20 * np.linspace(0, 1, 4001) ** 2  # of d′; close near 0, where accuracy is flat


@lru_cache(maxsize=8)
def _error_rates(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Along the grid: the chance of a wrong answer, and how fast its logarithm falls."""
    wrong = model.probabilities(d=_GRID)[:, 1]
    return wrong, -np.gradient(np.log(wrong), _GRID)


@dataclass(frozen=True)
class Protocol:
    """How accuracy, the share of discriminators and d′ translate into each other."""

    model: Model
    limit: tuple[str, float] | None  # of a test of similarity: its option, and the value

    @classmethod
    def of(cls, options: Mapping[str, Any], alternatives: int | None) -> "Protocol":
        return cls(_model(options, alternatives), _limit(options))

    @property
    def chance(self) -> float:
        return float(1 - _error_rates(self.model)[0][0])

    @property
    def most_accuracy(self) -> float:
        """That of the limit of similarity."""
        assert self.limit
        name, value = self.limit
        if name == "max_dprime":
            return float(self.model.probabilities(d=value)[0])
        return self.chance + (1 - self.chance) * value

    def discriminators(self, accuracy: np.ndarray) -> np.ndarray:
        return np.maximum(accuracy - self.chance, 0) / (1 - self.chance)

    def dprime(self, accuracy: np.ndarray) -> np.ndarray:
        """0 up to chance, and NaN for perfect accuracy."""
        rates = _error_rates(self.model)[0]
        # On this scale d′ is nearly straight.
        own, known = (np.sqrt(np.maximum(np.log(rates[0] / wrong), 0)) for wrong in (1 - accuracy, rates))
        return np.where(own < 1e-6, 0, np.interp(own, known, _GRID, right=np.nan))

    def dprime_se(self, accuracy: np.ndarray, trials: np.ndarray) -> np.ndarray:
        d = self.dprime(accuracy)
        slope = np.interp(d, _GRID, _error_rates(self.model)[1])
        return np.where(d > 0, np.sqrt(accuracy / ((1 - accuracy) * trials)) / slope, np.nan)


def _plain(protocol: object) -> str:
    return re.sub(r"[\W_]|test$", "", str(protocol).lower()).replace("two", "2").replace("three", "3")


def stated_protocol(columns: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """That of the first column with a protocol whose d′ is not a forced choice's."""
    for column, labels in columns.items():
        if own := [label for label in labels if _plain(label) in _UNSIGNED]:
            if len(set(map(_plain, labels))) > 1:
                raise InputError(
                    f'Column "{column}" has {listing(labels)}, and each has its own d′. Measure '
                    f"one at a time, as with {option('where', f'{column}={own[0]}')}."
                )
            return {"protocol": _plain(own[0])}
    return {}


def _model(options: Mapping[str, Any], alternatives: int | None) -> Model:
    given = options.get("protocol", f"{alternatives}afc" if alternatives else None)
    if given is None:
        raise InputError(f"Name the test's protocol too, as in {task_option('protocol', 'triangle')}.")
    name = _plain(given)
    if alternatives and name != f"{alternatives}afc":
        raise InputError(
            f"The protocol {given} is no choice of the strongest. Drop {option('alternatives')}."
        )
    rule = {"rule": options["rule"]} if "rule" in options else {}
    if choice := re.fullmatch(r"(\d+)afc", name):
        return get_model("sdt_mafc", m=choice[1], **rule)
    if name not in PROTOCOLS:
        raise unknown("protocol", given, PROTOCOLS)
    return get_model(name, **rule)


def _limit(options: Mapping[str, Any]) -> tuple[str, float] | None:
    given = [name for name in _LIMITS if name in options]
    if len(given) > 1:
        raise InputError(f"A test of similarity has one limit: {' or '.join(given)}.")
    for name in given:
        try:
            value = float(options[name])
        except (TypeError, ValueError):
            raise InputError(f"{name} is a number, such as 0.2, not {options[name]}.") from None
        if name == "max_discriminators":
            proportion(value, "limit on the share of discriminators", 0.2)
        elif not 0 < value <= 10:
            raise InputError(f"{name} lies between 0 and 10, such as 1, not {options[name]}.")
        return name, value
    return None


def discrimination(
    counts: np.ndarray, units: Iterable[tuple[np.ndarray, np.ndarray]], settings: MeasureSettings
) -> MeasureColumns:
    """`counts` is (rows, right and wrong), and `units` are as in `Task.clustered_measures`."""
    worth = np.min([counts, *(effective_counts(*own, settings.level) for own in units)], axis=0)
    protocol, (right, wrong) = Protocol.of(settings.options, settings.alternatives), counts.T
    accuracy, trials, (hits, misses) = formulas.proportion(right, wrong), worth.sum(axis=1), worth.T
    se = np.where(accuracy % 1 > 0, np.sqrt(accuracy * (1 - accuracy) / trials), np.nan)
    is_above = protocol.dprime(accuracy) != 0
    # Guessing already has a finite d′, so only a perfect score needs the correction.
    is_corrected = (settings.correction == "loglinear") | ((wrong == 0) & (settings.correction != "none"))
    rate = np.where(is_corrected, formulas.proportion(right, wrong, settings.correction), accuracy)

    values = {"correct": right, "incorrect": wrong, "effective_trials": trials, "corrected": is_corrected}
    values |= with_error("accuracy", accuracy, se)
    share_se = np.where(is_above, se / (1 - protocol.chance), np.nan)
    values |= with_error("discriminators", protocol.discriminators(accuracy), share_se)
    values |= with_error("dprime", protocol.dprime(rate), protocol.dprime_se(rate, trials))
    for end, limit in zip(("lower", "upper"), exact_interval(hits, misses, settings.level), strict=True):
        values[f"accuracy_{end}"] = limit
        values[f"discriminators_{end}"] = protocol.discriminators(limit)
        values[f"dprime_{end}"] = protocol.dprime(limit)
    values["p_difference"] = at_least(hits, misses, protocol.chance)
    if protocol.limit:
        values["p_similarity"] = at_least(misses, hits, 1 - protocol.most_accuracy)

    is_below = at_least(misses, hits, 1 - protocol.chance) < 0.01 / len(counts)
    notes = [
        (~is_above, "Accuracy is no better than guessing, so d′ is 0 and has no standard error."),
        (is_below, "It is clearly worse. Are right and wrong swapped, or is the protocol another?"),
        (wrong == 0, "No answer is wrong, so d′ has no upper limit, and no value but by a correction."),
    ]
    return MeasureColumns(values, notes)


def discrimination_methods(settings: Mapping[str, Any]) -> tuple[str, ...]:
    if not settings.get("options"):
        return (_ADVICE.format(task_option("protocol", "triangle")),) * (
            settings["alternatives"] in (None, 2, 3)
        )
    protocol = Protocol.of(settings["options"], settings["alternatives"])
    options = "".join(f", {name} = {value}" for name, value in protocol.model.options)
    text = [
        f"d′ is that of the model {protocol.model.name}{options}, where guessing is right "
        f"{protocol.chance:.1%} of the time.",
        "Intervals are Clopper and Pearson's, and the binomial tests are exact and one-sided.",
    ]
    if units := settings.get("clusters"):
        text.append(
            f"Trials of one {' or '.join(units)} may resemble each other, so both use the number of "
            "independent trials that they are worth (Korn & Graubard, 1998)."
        )
    if protocol.limit:
        name, value = protocol.limit
        return (
            *text,
            f"Similarity is tested against the hypothesis that {_LIMITS[name]} is {value:g} or more.",
        )
    example = task_option("max_discriminators", 0.2)
    return (*text, f"A large p does not show that the products are alike. To test that, add {example}.")
